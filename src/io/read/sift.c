#include "io/read/sift.h"

#include <math.h>

#include "io/read/number.h"
#include "io/read/words.h"

/* Labels are compared in pairs, which only a table of few variables can afford or need. */
enum { MOST_SIFTED = 32 };

/* A table made for margent is in doubt only where chance would seldom come as near. */
static const double TIDY_SPREAD = 1.0 / 256;

typedef struct sieve {
    margent_context *ctx;
    mg_draft *draft;
    const mg_sheet *sheet;
    mg_shape *shape;
    mg_classes classes[MOST_SIFTED]; /* per label column */
    bool dropped[MOST_SIFTED];
    int *image; /* scratch, a place per row */
    bool tidy;  /* the values have one of margent's own names, so each column is there on purpose */
} sieve;

static const char *name_of(const sieve *s, int i)
{
    return mg_column_name(s->sheet, s->shape->labels[i]);
}

static bool is_zone(const sieve *s, int i)
{
    return s->draft->settings->by && mg_same_label(s->draft->settings->by, name_of(s, i));
}

static bool is_wanted(const sieve *s, int i)
{
    int stack = s->shape->stack;
    return is_zone(s, i) || mg_find_listed(s->draft->settings->labels, name_of(s, i)) ||
           (stack >= 0 && (i == stack || i == stack + 1));
}

static bool determines(const sieve *s, int i, int j)
{
    const mg_classes *from = &s->classes[i], *to = &s->classes[j];
    if (from->count < to->count) return false;
    memset(s->image, 0, from->count * sizeof *s->image);
    for (size_t r = 0; r < s->sheet->height; r++) {
        int *image = &s->image[from->of_row[r]];
        if (*image && *image != to->of_row[r] + 1) return false;
        *image = to->of_row[r] + 1;
    }
    return true;
}

/* How much a column looks like codes rather than names. */
static int code_likeness(const sieve *s, int i)
{
    const char *field = mg_field(s->sheet, s->sheet->height - 1, s->shape->labels[i]);
    return 2 * mg_is_code_name(name_of(s, i)) +
           (strpbrk(field, "0123456789") && !strchr(field, ' '));
}

/* Whether column j says nothing that column i does not. A sparse table of two variables may look
 * the same, so a tidy one loses only codes. */
static bool is_redundant(const sieve *s, int j, int i)
{
    if (is_wanted(s, j) || !determines(s, i, j)) return false;
    size_t count = s->classes[j].count;
    int likeness = code_likeness(s, j) - code_likeness(s, i);
    if (count < s->classes[i].count) return !s->tidy && 2 * count <= s->classes[i].count;
    bool coded = mg_is_code_name(name_of(s, i)) != mg_is_code_name(name_of(s, j));
    bool many = count > 2 || count < s->sheet->height || s->shape->value_count > 1;
    return (coded || (!s->tidy && many)) &&
           (is_wanted(s, i) || likeness > 0 || (!likeness && j > i));
}

/* Whether the columns that are left tell all rows apart. */
static margent_error is_key_without(const sieve *s, const bool *without, bool *key)
{
    mg_classes classes = {0};
    for (int i = 0; i < s->shape->label_count; i++) {
        if (without[i] || s->dropped[i]) continue;
        MG_TRY(
            mg_split_classes(s->ctx, &s->draft->scratch, s->sheet, s->shape->labels[i], &classes));
    }
    *key = classes.count == s->sheet->height;
    return MARGENT_OK;
}

static bool has_blank(const sieve *s, int i)
{
    for (size_t r = 0; r < s->sheet->height; r++)
        if (!*mg_field(s->sheet, r, s->shape->labels[i])) return true;
    return false;
}

static bool is_serial(const sieve *s, int i)
{
    return !s->tidy && s->classes[i].count == s->sheet->height;
}

static bool is_flag(const sieve *s, int i)
{
    return s->shape->labels[i] > s->shape->values[0] && (!s->tidy || has_blank(s, i));
}

/* Drops all columns of a kind, if the others make a table without them. */
static margent_error drop_spare(sieve *s, bool (*is_spare)(const sieve *, int))
{
    bool spare[MOST_SIFTED] = {0}, any = false, key = false;
    for (int i = 0; i < s->shape->label_count; i++)
        any |= spare[i] = !s->dropped[i] && !is_wanted(s, i) && is_spare(s, i);
    if (any) MG_TRY(is_key_without(s, spare, &key));
    for (int i = 0; key && i < s->shape->label_count; i++) s->dropped[i] |= spare[i];
    return MARGENT_OK;
}

static void drop_redundant(sieve *s, bool serials)
{
    int count = s->shape->label_count;
    for (int j = 0; j < count; j++)
        for (int i = 0; i < count && !s->dropped[j]; i++)
            s->dropped[j] =
                i != j && !s->dropped[i] && (serials || !is_serial(s, i)) && is_redundant(s, j, i);
}

/* How far apart the sums of groups of rows, or of columns, are, as a share of the largest.
 * Small sums are equal by chance, so `slack` is added to their difference. */
static margent_error find_spread(margent_context *ctx, mg_store *store, const mg_sheet *sheet,
                                 const mg_shape *shape, const mg_classes *groups, int level,
                                 double slack, double *spread)
{
    double *sums, least = INFINITY, most = 0;
    bool *real;
    MG_TRY(MG_TAKE(ctx, store, sums, groups->count));
    MG_TRY(MG_TAKE(ctx, store, real, groups->count));
    for (size_t r = 0; r < sheet->height; r++)
        for (int v = 0; v < shape->value_count; v++) {
            const char *field = mg_field(sheet, r, shape->values[v]);
            const char *label =
                level < 0 ? sheet->names[shape->values[v]] : mg_field(sheet, r, level);
            int group = groups->of_row[level < 0 ? (size_t)v : r];
            double value;
            if (mg_is_total(label)) continue;
            real[group] = true;
            if (mg_parse_either(field, &value)) sums[group] += value;
        }
    int count = 0;
    for (size_t g = 0; g < groups->count; g++) {
        if (!real[g]) continue;
        count++;
        least = fmin(least, sums[g]);
        most = fmax(most, sums[g]);
    }
    *spread = count > 1 && most > 0 ? (most - least + slack) / most : 1;
    return MARGENT_OK;
}

/* Groups that each have their own levels, and the same sum, are tables of different variables. */
static margent_error find_stack(sieve *s, int i)
{
    const int *labels = s->shape->labels;
    size_t groups = s->classes[i].count, levels = s->classes[i + 1].count;
    if (groups < 2 || levels < 4 || is_wanted(s, i) || is_zone(s, i + 1)) return MARGENT_OK;
    if (4 * groups > 3 * levels) return MARGENT_OK; /* the pairs would be too few or too many */
    mg_classes pairs = {0};
    for (int j = i; j < i + 2; j++)
        MG_TRY(mg_split_classes(s->ctx, &s->draft->scratch, s->sheet, labels[j], &pairs));
    if (pairs.count < 2 * groups || 5 * pairs.count > 3 * groups * levels ||
        2 * pairs.count > 3 * levels)
        return MARGENT_OK;
    double spread;
    MG_TRY(find_spread(s->ctx, &s->draft->scratch, s->sheet, s->shape, &s->classes[i],
                       labels[i + 1], s->tidy, &spread));
    if (spread > (s->tidy ? TIDY_SPREAD : MG_MOST_DRIFT)) return MARGENT_OK;
    s->shape->stack = i;
    if (spread < 1e-9 && !s->tidy) return MARGENT_OK;
    return mg_fail_at(
        s->ctx, s->sheet->path, s->sheet->header_line,
        "the groups of \"%s\" have about the same sum, so they may be separate tables "
        "or parts of one; say which with `layout=stacked` or `layout=%s`",
        name_of(s, i), mg_is_crosstab(s->shape) ? "crosstab" : "plain");
}

margent_error mg_sift_labels(margent_context *ctx, mg_draft *draft, const mg_sheet *sheet,
                             mg_shape *shape)
{
    int count = shape->label_count, kept = 0;
    if (count < 2 || count > MOST_SIFTED || sheet->height < 2) return MARGENT_OK;
    sieve s = {.ctx = ctx, .draft = draft, .sheet = sheet, .shape = shape};
    s.tidy = shape->high >= 0 || draft->settings->layout == MG_LAYOUT_PLAIN ||
             (!mg_is_crosstab(shape) && mg_is_tidy_name(sheet->names[shape->values[0]]));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, s.image, sheet->height));
    for (int i = 0; i < count; i++)
        MG_TRY(mg_split_classes(ctx, &draft->scratch, sheet, shape->labels[i], &s.classes[i]));
    for (int i = 0; i + 1 < count && shape->stack < 0 && !draft->settings->layout; i++)
        MG_TRY(find_stack(&s, i));
    MG_TRY(drop_spare(&s, is_flag));
    drop_redundant(&s, false);
    MG_TRY(drop_spare(&s, is_serial));
    drop_redundant(&s, true);
    for (int i = 0, stack = shape->stack; i < count; i++) {
        if (i == stack) shape->stack = kept;
        if (s.dropped[i])
            mg_phrase_list(&shape->left_out, name_of(&s, i));
        else
            shape->labels[kept++] = shape->labels[i];
    }
    shape->label_count = kept;
    return MARGENT_OK;
}

static margent_error group_as_told(margent_context *ctx, mg_draft *draft, const mg_sheet *sheet,
                                   mg_shape *shape)
{
    const char **groups;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, groups, (size_t)shape->value_count));
    for (int v = 0; v < shape->value_count; v++) {
        const mg_listed *entry =
            mg_find_listed(draft->settings->columns, mg_column_name(sheet, shape->values[v]));
        groups[v] = entry ? entry->variable : "";
        if (entry) shape->groups = groups;
    }
    return MARGENT_OK;
}

margent_error mg_group_columns(margent_context *ctx, mg_draft *draft, const mg_sheet *sheet,
                               mg_shape *shape)
{
    const mg_sheet *across = &shape->across;
    mg_csv_layout layout = draft->settings->layout;
    if (draft->settings->columns && across->width == 1)
        return group_as_told(ctx, draft, sheet, shape);
    if (across->width != 2 || layout == MG_LAYOUT_CROSSTAB) return MARGENT_OK;
    mg_classes groups = {0}, states = {0};
    double spread;
    MG_TRY(mg_split_classes(ctx, &draft->scratch, across, 0, &groups));
    MG_TRY(mg_split_classes(ctx, &draft->scratch, across, 1, &states));
    MG_TRY(find_spread(ctx, &draft->scratch, sheet, shape, &groups, -1, 0, &spread));
    size_t real = groups.count, plain = states.count, cells = 0;
    bool total_above = false, total_below = false;
    for (size_t v = 0; v < across->height; v++) {
        bool above = mg_is_total(mg_field(across, v, 0)),
             below = mg_is_total(mg_field(across, v, 1));
        total_above |= above;
        total_below |= below;
        cells += !above && !below;
    }
    bool crossed = cells >= (real - total_above) * (plain - total_below);
    if (layout != MG_LAYOUT_STACKED) {
        if (*across->names[0] || (crossed && spread > 1e-9)) return MARGENT_OK;
        if (crossed || spread > MG_MOST_DRIFT)
            return mg_fail_at(ctx, sheet->path, sheet->header_line,
                              "\"%s\" may be a variable with a table of its own, or a state; say "
                              "which with `layout=stacked` or `layout=crosstab`",
                              mg_field(across, 0, 0));
    }
    MG_TRY(MG_TAKE(ctx, &draft->scratch, shape->groups, across->height));
    for (size_t v = 0; v < across->height; v++) shape->groups[v] = mg_field(across, v, 0);
    return MARGENT_OK;
}
