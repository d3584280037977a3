#include "io/read/body.h"

#include <limits.h>
#include <math.h>

#include "io/read/caps.h"
#include "io/read/column.h"
#include "io/read/number.h"
#include "io/read/titles.h"
#include "io/read/words.h"

enum { SAMPLE = 200 }; /* indentation and blanks show within so many rows */

static const char **row_of(const mg_sheet *sheet, size_t row)
{
    return sheet->fields + row * (size_t)sheet->width;
}

static mg_csv_row as_row(const mg_sheet *sheet, size_t row)
{
    return (mg_csv_row){.fields = row_of(sheet, row), .count = sheet->width};
}

void mg_keep_columns(mg_sheet *sheet, const int *kept, int count)
{
    const char **next = sheet->fields;
    for (size_t r = 0; r < sheet->height; r++)
        for (int i = 0; i < count; i++) *next++ = mg_field(sheet, r, kept[i]);
    for (int i = 0; i < count; i++) sheet->names[i] = sheet->names[kept[i]];
    sheet->width = count;
}

/* Most fields are, and this is much quicker than reading a number. */
static bool is_digits(const char *text)
{
    while ((*text >= '0' && *text <= '9') || *text == '.') text++;
    return !*text;
}

/* Whether the row's first `count` fields are those of the row above. */
static bool same_labels(const mg_sheet *sheet, size_t row, int count)
{
    for (int c = 0; c < count; c++)
        if (strcmp(mg_field(sheet, row, c), mg_field(sheet, row - 1, c)) != 0) return false;
    return true;
}

/* Labels such as "5 b" look like flagged figures, so a column needs more to show for itself: to be
 * `sure` from its place or name, or to be mostly bare numbers that the rows differ without. */
static margent_error strip_column(margent_context *ctx, mg_store *store, mg_sheet *sheet,
                                  int column, bool sure, bool *of_figures)
{
    size_t flagged = 0, numbers = 0, words = 0, length;
    for (size_t r = 0; r < sheet->height && words <= sheet->height / 2; r++) {
        const char *field = mg_field(sheet, r, column);
        if (is_digits(field) || mg_is_number(field))
            numbers += *field != 0;
        else if (mg_is_flagged(field, &length))
            flagged++;
        else
            words += !mg_is_unknown(field);
        if (!sure && r && column < MG_MOST_ARITY && same_labels(sheet, r, column))
            words = sheet->height;
    }
    *of_figures =
        words < sheet->height && words <= numbers + flagged && (sure || flagged <= numbers);
    for (size_t r = 0; *of_figures && flagged && r < sheet->height; r++) {
        const char **field = &row_of(sheet, r)[column];
        char *bare;
        if (!mg_is_flagged(*field, &length)) continue;
        MG_TRY(MG_TAKE(ctx, store, bare, length + 1));
        *field = memcpy(bare, *field, length);
        sheet->flagged++;
    }
    return MARGENT_OK;
}

margent_error mg_strip_flags(margent_context *ctx, mg_store *store, mg_sheet *sheet)
{
    int last = sheet->width - 1, named = last;
    bool more = true;
    while (named >= 0 && !(mg_suggests_values(sheet->names[named]) && sheet->names[named][1]) &&
           !(named == last && mg_is_value_name(sheet->names[named])))
        named--;
    if (named >= 0 && !sheet->tiers && (named == last || mg_is_value_name(sheet->names[named])))
        return strip_column(ctx, store, sheet, named, true, &more);
    for (int c = last; c > 0 && c >= sheet->stub && more; c--)
        MG_TRY(strip_column(ctx, store, sheet, c,
                            c == last || sheet->tiers || mg_is_number(sheet->names[c]), &more));
    return MARGENT_OK;
}

/* The first column has become `more` + 1. */
static void widen(mg_sheet *sheet, const char **names, const char **fields, int more)
{
    sheet->names = names;
    sheet->fields = fields;
    sheet->width += more;
    sheet->banner_column += more;
}

static int count_commas(const char *text)
{
    int count = 0;
    for (; (text = strchr(text, ',')); text++) count++;
    return count;
}

static margent_error split_first(margent_context *ctx, mg_store *store, const char **from,
                                 int width, const char **to)
{
    char *copy;
    MG_TRY(MG_TAKE(ctx, store, copy, strlen(*from) + 1));
    stpcpy(copy, *from);
    while (copy) *to++ = strsep(&copy, ",");
    for (int c = 1; c < width; c++) *to++ = from[c];
    return MARGENT_OK;
}

/* As in "age,sex,geo\time", where another mark separates the columns. Prose has a space after its
 * commas. */
static margent_error unpack(margent_context *ctx, mg_store *store, mg_sheet *sheet)
{
    const char *name = sheet->names[0], **names, **fields;
    int more = count_commas(name);
    if (!more || sheet->separator == ',' || sheet->tiers || strstr(name, ", ")) return MARGENT_OK;
    if (sheet->separator != '\t' && !strchr(name, '\\')) return MARGENT_OK;
    for (size_t r = 0; r < sheet->height; r++)
        if (count_commas(mg_field(sheet, r, 0)) != more) return MARGENT_OK;
    size_t width = (size_t)sheet->width + (size_t)more;
    MG_TRY(MG_TAKE(ctx, store, names, width));
    MG_TRY(MG_TAKE(ctx, store, fields, width * sheet->height));
    MG_TRY(split_first(ctx, store, sheet->names, sheet->width, names));
    for (size_t r = 0; r < sheet->height; r++)
        MG_TRY(split_first(ctx, store, row_of(sheet, r), sheet->width, fields + r * width));
    widen(sheet, names, fields, more);
    return MARGENT_OK;
}

/* A first column that only says, beside the first state, what the second one holds. */
static margent_error lift_name(margent_context *ctx, mg_store *store, mg_sheet *sheet, int *stub)
{
    if (*stub != 2 || *sheet->names[0] || *sheet->names[1] || sheet->height < 2 ||
        !*mg_field(sheet, 0, 0) || *mg_field(sheet, 1, 0))
        return MARGENT_OK;
    for (size_t r = 1; r < sheet->height; r++)
        if (*mg_field(sheet, r, 0) && *mg_field(sheet, r, 1)) return MARGENT_OK;
    for (size_t r = 1; r < sheet->height; r++)
        if (*mg_field(sheet, r, 0)) row_of(sheet, r)[1] = mg_field(sheet, r, 0);
    int *kept, count = sheet->width - 1;
    MG_TRY(MG_TAKE(ctx, store, kept, (size_t)count));
    for (int i = 0; i < count; i++) kept[i] = i + 1;
    for (size_t i = 0; i < (size_t)sheet->tiers * (size_t)count; i++)
        sheet->upper[i] = sheet->upper[i + i / (size_t)count + 1];
    sheet->names[1] = mg_field(sheet, 0, 0);
    mg_keep_columns(sheet, kept, count);
    sheet->banner_column--;
    sheet->stub -= sheet->tiers > 0;
    --*stub;
    return MARGENT_OK;
}

/* A blank may also be a missing label. It stands for the one above only in a column that never
 * writes a label twice running, and where blanks are the rule. */
static bool omits_repeats(const mg_sheet *sheet, int column)
{
    size_t blanks = 0;
    const char *first = mg_field(sheet, 0, column);
    if (!*first || (column && mg_is_number(first) && *mg_field(sheet, 1, 0))) return false;
    for (size_t r = 1; r < sheet->height; r++) {
        const char *field = mg_field(sheet, r, column);
        if (*field && strcmp(field, mg_field(sheet, r - 1, column)) == 0) return false;
        blanks += !*field;
        if (r == SAMPLE && !blanks) return false;
    }
    return sheet->height > 2 && 3 * blanks >= sheet->height;
}

/* Numbers are labels if they start over with the next group of the column before them. */
static bool starts_over(const mg_sheet *sheet, int column)
{
    if (!column || column + 1 >= sheet->width) return false;
    size_t r = 1;
    while (r < sheet->height && !*mg_field(sheet, r, column - 1)) r++;
    return r > 1 && r < sheet->height &&
           strcmp(mg_field(sheet, r, column), mg_field(sheet, 0, column)) == 0;
}

/* A label carries on only while those to its left do, and only above a finer one. */
static void fill_down(mg_sheet *sheet, int stub)
{
    for (int c = 0; c + 1 < stub && c < MG_MOST_ARITY && sheet->height > 1; c++) {
        if (mg_is_value_name(sheet->names[c]) || !omits_repeats(sheet, c)) continue;
        for (size_t r = 1; r < sheet->height; r++) {
            const char **row = row_of(sheet, r), **above = row_of(sheet, r - 1);
            int finer = c + 1;
            if (*row[c]) continue;
            while (finer < stub && !*row[finer]) finer++;
            if (finer == stub || !same_labels(sheet, r, c)) continue;
            row[c] = above[c];
            sheet->repeated++;
        }
    }
}

/* From the text, since the parser trims what is not in quotes. */
static unsigned char indent_of(const char *at)
{
    int depth = 0;
    for (at += *at == '"'; depth < UCHAR_MAX; depth++) {
        if (*at != ' ' && strncmp(at, "\u00a0", 2) != 0) break;
        at += *at == ' ' ? 1 : 2;
    }
    return (unsigned char)depth;
}

/* Returns whether the first `count` rows differ in depth. */
static bool measure_depths(const char *at, const mg_sheet *sheet, size_t count,
                           unsigned char *depths)
{
    bool differ = false;
    unsigned line = 1;
    for (size_t r = 0; r < count; r++) {
        for (; line < sheet->lines[r] && *at; line++) {
            at += strcspn(at, "\r\n");
            at += *at == '\r';
            at += *at == '\n';
        }
        depths[r] = indent_of(at);
        differ = differ || depths[r] != depths[0];
    }
    return differ;
}

static margent_error find_depths(margent_context *ctx, mg_store *store, const mg_text *text,
                                 mg_sheet *sheet)
{
    unsigned char sample[SAMPLE], *depths;
    size_t count = sheet->height < SAMPLE ? sheet->height : SAMPLE;
    /* Numbers are indented to line them up. */
    if (mg_is_number(mg_field(sheet, 0, 0)) || !measure_depths(text->data, sheet, count, sample))
        return MARGENT_OK;
    MG_TRY(MG_TAKE(ctx, store, depths, sheet->height));
    measure_depths(text->data, sheet, sheet->height, depths);
    sheet->depths = depths;
    return MARGENT_OK;
}

/* Sets each row's level in the outline, and returns how many levels there are. That is 0 unless all
 * rows without parts are at the deepest. */
static int find_levels(const mg_sheet *sheet, unsigned char *levels)
{
    int open[MG_MOST_ARITY], count = 0, deepest = 0;
    for (size_t r = 0; r < sheet->height; r++) {
        while (count && open[count - 1] + MG_LEAST_INDENT > sheet->depths[r]) count--;
        if (count == MG_MOST_ARITY) return 0;
        levels[r] = (unsigned char)count;
        open[count++] = sheet->depths[r];
        if (r + 1 < sheet->height && sheet->depths[r + 1] >= sheet->depths[r] + MG_LEAST_INDENT)
            continue;
        if (deepest && deepest != count) return 0;
        deepest = count;
    }
    return deepest;
}

static double first_figure(const mg_sheet *sheet, size_t row)
{
    double value;
    return mg_parse_either(mg_field(sheet, row, 1), &value) ? value : NAN;
}

/* Whether each row with parts is their sum, as far as they are known. Sections that each count
 * everybody are not parts of one table, so the outermost rows must differ. */
static bool adds_up(const mg_sheet *sheet, const unsigned char *levels, int count)
{
    double sums[MG_MOST_ARITY + 1] = {0}, least = INFINITY, most = 0;
    size_t outermost = 0;
    for (size_t r = sheet->height; r--;) {
        double own = first_figure(sheet, r), *parts = &sums[levels[r] + 1];
        if (levels[r] + 1 < count && (isnan(own) || fabs(own - *parts) > MG_MOST_DRIFT * own))
            return false;
        *parts = 0;
        sums[levels[r]] += own;
        if (levels[r]) continue;
        outermost++;
        least = fmin(least, own);
        most = fmax(most, own);
    }
    return outermost == 1 || most - least > MG_LIKELY_DRIFT * most;
}

/* A column for each level from `first` on, in which a row with parts is their total. */
static margent_error spell_out(margent_context *ctx, mg_store *store, const unsigned char *levels,
                               int first, int count, mg_sheet *sheet)
{
    int more = count - first - 1;
    size_t width = (size_t)sheet->width + (size_t)more;
    const char **names, **fields, *path[MG_MOST_ARITY] = {0};
    MG_TRY(MG_TAKE(ctx, store, names, width));
    MG_TRY(MG_TAKE(ctx, store, fields, width * sheet->height));
    for (int c = 0; c < (int)width; c++) names[c] = c > more ? sheet->names[c - more] : "";
    for (size_t r = 0; r < sheet->height; r++) {
        const char *label = mg_field(sheet, r, 0), **to = fields + r * width;
        size_t length = strlen(label);
        char *bare;
        MG_TRY(MG_TAKE(ctx, store, bare, length + 1));
        path[levels[r]] = memcpy(bare, label, length - (length && label[length - 1] == ':'));
        for (int l = first; l < count; l++) *to++ = l <= levels[r] ? path[l] : "Total";
        for (int c = 1; c < sheet->width; c++) *to++ = mg_field(sheet, r, c);
    }
    widen(sheet, names, fields, more);
    sheet->depths = NULL;
    return MARGENT_OK;
}

/* Indented labels that recur, as ages do under each sex, are a variable for each level, if those
 * tell the rows apart. A single row above all others needs no variable. */
static margent_error unfold(margent_context *ctx, mg_store *store, mg_sheet *sheet)
{
    mg_classes labels = {0}, paths = {0};
    unsigned char *levels;
    MG_TRY(mg_split_classes(ctx, store, sheet, 0, &labels));
    MG_TRY(MG_TAKE(ctx, store, levels, sheet->height));
    int count = find_levels(sheet, levels), first = 1;
    for (size_t r = 1; r < sheet->height; r++) first &= levels[r] > 0;
    size_t repeats = sheet->height - labels.count;
    if (repeats < 2 || 4 * repeats < sheet->height || count - first < 2 ||
        !adds_up(sheet, levels, count))
        return MARGENT_OK;
    mg_sheet wide = *sheet;
    MG_TRY(spell_out(ctx, store, levels, first, count, &wide));
    for (int c = 0; c < count - first; c++) MG_TRY(mg_split_classes(ctx, store, &wide, c, &paths));
    if (paths.count == sheet->height) *sheet = wide;
    return MARGENT_OK;
}

/* Words among the figures, in a row without a label, head rows that count something else. */
static margent_error check_one_kind(margent_context *ctx, const mg_sheet *sheet, int stub)
{
    for (size_t r = 0; stub && r + 1 < sheet->height; r++) {
        if (*mg_field(sheet, r, 0)) continue;
        mg_csv_row row = as_row(sheet, r);
        mg_extent e = mg_extent_of(&row);
        if (e.first < stub || mg_has_figure(&row)) continue;
        return mg_fail_at(ctx, sheet->path, sheet->lines[r],
                          "\"%s\" heads rows of another kind, from \"%s\" on; remove them, or give "
                          "them a file of their own",
                          row.fields[e.first], mg_field(sheet, r + 1, 0));
    }
    return MARGENT_OK;
}

margent_error mg_restore_labels(margent_context *ctx, mg_store *store, const mg_text *text,
                                mg_sheet *sheet)
{
    MG_TRY(unpack(ctx, store, sheet));
    mg_csv_row first = as_row(sheet, 0);
    int stub = sheet->tiers ? sheet->stub : mg_stub_of(&first);
    if (sheet->unit || sheet->titles) MG_TRY(check_one_kind(ctx, sheet, stub));
    MG_TRY(lift_name(ctx, store, sheet, &stub));
    fill_down(sheet, stub + starts_over(sheet, stub));
    MG_TRY(find_depths(ctx, store, text, sheet));
    if (!sheet->depths || sheet->tiers || sheet->width < 2) return MARGENT_OK;
    return mg_is_numeric(sheet, 1) ? unfold(ctx, store, sheet) : MARGENT_OK;
}
