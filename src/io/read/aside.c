#include "io/read/aside.h"

#include <math.h>
#include <strings.h>

#include "io/read/number.h"
#include "io/read/words.h"

enum { FIRST_YEAR = 1800, LAST_YEAR = 2200, SAMPLE = 64 };
static const char YEAR_WORDS[] = "year|date|time|jahr|";

static bool has_stem(const char *text, const char *stem)
{
    while (*text && strncasecmp(text, stem, strlen(stem)) != 0) text++;
    return *text;
}

/* The Romance languages share the stems with English. */
bool mg_is_margin_of_error(const char *name)
{
    return mg_has_word(name, "moe|\u00b1|fehlermarge|foutmarge|") || !strcmp(name, "+/-") ||
           (has_stem(name, "marg") && has_stem(name, "err"));
}

static bool number_at(const mg_sheet *sheet, size_t row, int column, double *value)
{
    return mg_parse_either(mg_field(sheet, row, column), value);
}

/* With one decimal mark or the other, as 1.234 is. */
static bool is_whole(const char *field)
{
    double value;
    return (mg_parse_number(field, '.', &value) && value == floor(value)) ||
           (mg_parse_number(field, ',', &value) && value == floor(value));
}

/* Whether a column has words, and is mostly empty. */
static bool holds_remarks(const mg_sheet *sheet, int column)
{
    size_t blanks = 0, words = 0;
    for (size_t r = 0; r < sheet->height; r++) {
        const char *field = mg_field(sheet, r, column);
        if (mg_is_number(field) || mg_is_range(field)) return false;
        blanks += !*field;
        words += !mg_is_unknown(field);
    }
    return words && 2 * blanks >= sheet->height;
}

static bool read_year(const char *field, double *year)
{
    return mg_parse_number(field, '.', year) && *year >= FIRST_YEAR && *year <= LAST_YEAR;
}

/* Under any name, years recur as counts of that size would not. A last column may well count those
 * who work "Part time". */
bool mg_holds_years(const mg_sheet *sheet, int column)
{
    bool seen[LAST_YEAR - FIRST_YEAR + 1] = {0}, beside_figures = false;
    bool last = column + 1 == sheet->width;
    size_t distinct = 0;
    for (size_t r = 0; r < sheet->height; r++) {
        double year;
        if (!read_year(mg_field(sheet, r, column), &year)) return false;
        distinct += !seen[(int)year - FIRST_YEAR];
        seen[(int)year - FIRST_YEAR] = true;
        beside_figures |= !last && !read_year(mg_field(sheet, r, column + 1), &year);
    }
    if (last) return mg_is_one_of(sheet->names[column], YEAR_WORDS);
    return mg_has_word(sheet->names[column], YEAR_WORDS) ||
           (beside_figures && 3 * distinct <= sheet->height);
}

bool mg_holds_ends(const mg_sheet *sheet, int column)
{
    bool ends = column > 0 && sheet->height > 2;
    double low, high = 0;
    for (size_t r = 0; r < sheet->height && ends; r++) {
        bool starts = mg_parse_number(mg_field(sheet, r, column - 1), '.', &low);
        ends = !r || (starts && low == high + 1);
        if (mg_parse_number(mg_field(sheet, r, column), '.', &high))
            ends &= !starts || low <= high;
        else
            ends &= r + 1 == sheet->height;
    }
    return ends;
}

/* Two columns that may be counts and their shares. */
typedef struct restating {
    const mg_sheet *sheet;
    int counts, shares;
    bool named;          /* the shares are headed by a unit */
    double whole;        /* what all shares of a group add up to */
    double *sums, *most; /* scratch, a place per row */
} restating;

/* Whether each share is that of its group's sum, or each that of a total in its group. */
static bool restates(const restating *x, const mg_classes *groups, char decimal)
{
    const mg_sheet *sheet = x->sheet;
    double count, share;
    for (size_t g = 0; !g || g < groups->count; g++) x->sums[g] = x->most[g] = 0;
    for (size_t r = 0; r < sheet->height; r++) {
        const char *field = mg_field(sheet, r, x->counts);
        int g = groups->count ? groups->of_row[r] : 0;
        if (mg_is_unknown(field)) continue;
        if (!mg_parse_number(field, decimal, &count)) return false;
        x->sums[g] += count;
        x->most[g] = fmax(x->most[g], count);
    }
    bool of_sum = true, of_most = true, telling = false;
    for (size_t r = 0; r < sheet->height && (of_sum || of_most); r++) {
        const char *field = mg_field(sheet, r, x->shares);
        int g = groups->count ? groups->of_row[r] : 0;
        if (!mg_parse_number(mg_field(sheet, r, x->counts), decimal, &count) || !count) continue;
        if (!mg_parse_number(field, decimal, &share)) return false;
        double reach = 0.51 * mg_last_digit(field, decimal) + 1e-9;
        of_sum &= fabs(x->whole * count / x->sums[g] - share) <= reach;
        of_most &= fabs(x->whole * count / x->most[g] - share) <= reach;
        /* Codes run up to the number of rows. */
        telling |= count < x->most[g] && x->most[g] > (double)sheet->height;
    }
    return telling && (of_sum || of_most);
}

static bool restates_in_groups(const restating *x, const mg_classes *groups)
{
    return restates(x, groups, '.') || restates(x, groups, ',');
}

/* The groups may be those of the first few columns of labels, or of any one. Numbers that the rows
 * need to differ are a variable. */
static margent_error find_shares(margent_context *ctx, mg_store *store, restating *x,
                                 const int *labels, int count, bool *found)
{
    mg_classes leading = {0};
    MG_TRY(MG_TAKE(ctx, store, x->sums, x->sheet->height));
    MG_TRY(MG_TAKE(ctx, store, x->most, x->sheet->height));
    for (int i = 0; i < count && i < MG_MOST_ARITY && leading.count < x->sheet->height; i++) {
        mg_classes alone = {0};
        if (x->named && labels[i] < x->sheet->numbering) continue;
        if (leading.count) MG_TRY(mg_split_classes(ctx, store, x->sheet, labels[i], &alone));
        *found = *found || restates_in_groups(x, &leading) ||
                 (alone.count && restates_in_groups(x, &alone));
        MG_TRY(mg_split_classes(ctx, store, x->sheet, labels[i], &leading));
    }
    *found &= leading.count == x->sheet->height;
    return MARGENT_OK;
}

/* By the first rows, since every column of a wide table is asked. Unless its name says so, a column
 * of shares has fractions, and their counts have none. */
static bool may_be_shares(const restating *x)
{
    const mg_sheet *sheet = x->sheet;
    bool marked = x->named || strchr(sheet->names[x->shares], '%');
    for (size_t r = 0; r < sheet->height && r < SAMPLE; r++) {
        double count, share;
        if (!number_at(sheet, r, x->counts, &count) || !number_at(sheet, r, x->shares, &share))
            continue;
        if (share < 0 || share > x->whole) return false;
        if (!x->named && !is_whole(mg_field(sheet, r, x->counts))) return false;
        marked |= share != floor(share);
    }
    return marked;
}

bool mg_has_namesake(const mg_sheet *sheet, int column)
{
    for (int c = 0; c < sheet->width; c++)
        if (c != column && strcmp(sheet->names[column], sheet->names[c]) == 0) return true;
    return false;
}

margent_error mg_is_spare(margent_context *ctx, mg_store *store, const mg_sheet *sheet,
                          const int *kept, int count, int column, bool *spare)
{
    mg_unit unit, before;
    restating x = {sheet, kept[count - 1], column,
                   .named = mg_unit_of(sheet->names[column], &unit)};
    mg_unit_of(sheet->names[x.counts], &before);
    *spare = holds_remarks(sheet, column);
    if (*spare || sheet->tiers || before != MG_UNIT_COUNT || (x.named && unit == MG_UNIT_COUNT))
        return MARGENT_OK;
    x.whole = unit == MG_UNIT_PROBABILITY ? 1 : 100;
    *spare = unit == MG_UNIT_PERCENT && mg_has_namesake(sheet, column);
    if (*spare || !may_be_shares(&x)) return MARGENT_OK;
    return find_shares(ctx, store, &x, kept, count - 1, spare);
}

int mg_count_parts(const mg_sheet *sheet, const int *columns, int count)
{
    enum { MOST_PARTS = 128 };
    double missed[MOST_PARTS] = {0}, all[MOST_PARTS] = {0}, whole, part;
    for (size_t r = 0; count > 2 && r < sheet->height && r < SAMPLE; r++) {
        if (!number_at(sheet, r, columns[count - 1], &whole)) continue;
        double rest = whole;
        for (int n = 1; n < count && n < MOST_PARTS; n++) {
            if (!number_at(sheet, r, columns[count - 1 - n], &part)) break;
            rest -= part;
            missed[n] += fabs(rest) <= MG_PERTURBATION * sqrt(n + 1) ? fabs(rest) : INFINITY;
            all[n] += whole;
        }
    }
    for (int n = MOST_PARTS - 1; n > 1; n--)
        if (missed[n] < MG_LIKELY_DRIFT * all[n]) return n;
    return 0;
}

bool mg_has_interval(const mg_sheet *sheet, int column)
{
    double chance = 1, middle, low, high;
    for (size_t r = 0; r < sheet->height; r++) {
        if (!number_at(sheet, r, column, &middle) || !number_at(sheet, r, column + 1, &low) ||
            !number_at(sheet, r, column + 2, &high))
            continue;
        double skew = fabs(low + high - 2 * middle);
        if (low > middle || high < middle || skew > 1 + (high - low) / 4) return false;
        /* A state, another half its size and their total are also evenly spaced. */
        if (low < high && 4 * (high - low) < 3 * middle)
            chance *= fmin(1, (1 + skew) / (high - low));
    }
    return chance < 1.0 / 2048;
}

int mg_only_varying(const mg_sheet *sheet)
{
    int varying = -1, constant = 0;
    bool zeros = true;
    if (sheet->height < 3 || sheet->tiers || sheet->banner) return -1;
    for (int c = sheet->width - 1; c >= 0; c--)
        if (strchr(sheet->names[c], '\\')) return -1;
    for (int c = sheet->width - 1; c > 0; c--) {
        double first;
        if (!number_at(sheet, 0, c, &first)) {
            if (constant || varying >= 0) break;
            continue;
        }
        size_t r = 1;
        while (r < sheet->height && !strcmp(mg_field(sheet, r, c), mg_field(sheet, 0, c))) r++;
        if (r < sheet->height && varying >= 0) return -1;
        if (r < sheet->height) varying = c;
        constant += r == sheet->height;
        zeros &= r < sheet->height || first == 0;
    }
    return constant > 1 && !zeros ? varying : -1;
}
