#include "io/read/aside.h"

#include <math.h>
#include <strings.h>

#include "io/read/number.h"
#include "io/read/words.h"

enum { FIRST_YEAR = 1800, LAST_YEAR = 2200 };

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

/* Under any name, years recur as counts of that size would not. */
bool mg_holds_years_or_ends(const mg_sheet *sheet, int column)
{
    bool years = true, named = mg_has_word(sheet->names[column], "year|date|time|jahr|");
    bool seen[LAST_YEAR - FIRST_YEAR + 1] = {0}, beside_figures = false;
    size_t distinct = 0;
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
    for (size_t r = 0; r < sheet->height && years; r++) {
        years = read_year(mg_field(sheet, r, column), &low);
        if (!years) break;
        distinct += !seen[(int)low - FIRST_YEAR];
        seen[(int)low - FIRST_YEAR] = true;
        beside_figures |= !read_year(mg_field(sheet, r, column + 1), &low);
    }
    return ends || (years && (named || (beside_figures && 3 * distinct <= sheet->height)));
}

/* Whether a column gives the one before it as percentages of its sum, or of a total in it. */
static bool restates_as_shares(const mg_sheet *sheet, int column, char decimal)
{
    double sum = 0, most = 0, count, share;
    bool marked = strchr(sheet->names[column], '%');
    if (sheet->height < 2 || sheet->tiers || mg_is_value_name(sheet->names[column])) return false;
    for (size_t r = 0; r < sheet->height; r++) {
        if (!mg_parse_number(mg_field(sheet, r, column - 1), decimal, &count) ||
            count != floor(count))
            return false;
        sum += count;
        most = fmax(most, count);
    }
    bool of_sum = sum > 0, of_most = sum > 0;
    for (size_t r = 0; r < sheet->height && (of_sum || of_most); r++) {
        const char *field = mg_field(sheet, r, column);
        if (!mg_parse_number(mg_field(sheet, r, column - 1), decimal, &count) ||
            !mg_parse_number(field, decimal, &share))
            return false;
        double reach = 0.51 * mg_last_digit(field, decimal);
        of_sum &= fabs(100 * count / sum - share) <= reach;
        of_most &= fabs(100 * count / most - share) <= reach;
        marked |= share != floor(share);
    }
    return marked && (of_sum || of_most);
}

bool mg_is_spare(const mg_sheet *sheet, int column)
{
    return holds_remarks(sheet, column) || restates_as_shares(sheet, column, '.') ||
           restates_as_shares(sheet, column, ',');
}

static bool number_at(const mg_sheet *sheet, size_t row, int column, double *value)
{
    const char *field = mg_field(sheet, row, column);
    return mg_parse_number(field, '.', value) || mg_parse_number(field, ',', value);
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
