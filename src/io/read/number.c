#include "io/read/number.h"

#include <float.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/digits.h"
#include "io/read/caps.h"
#include "io/read/label.h"

enum { MOST_DIGITS = 120, HUGE_EXPONENT = 100000 };
enum { WORD_DIGITS = 19 }; /* so many fit in 64 bits */

/* The digits of a number without its marks, to be multiplied by ten to the exponent. */
typedef struct decimal_number {
    char digits[MOST_DIGITS + 16];
    int count;
    long exponent;
} decimal_number;

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool skip(const char **at, const char *prefix)
{
    if (**at != *prefix || strncmp(*at, prefix, strlen(prefix)) != 0) return false;
    *at += strlen(prefix);
    return true;
}

static bool skip_space(const char **at)
{
    return skip(at, " ") || skip(at, "\u00a0") || skip(at, "\u202f") || skip(at, "\u2009");
}

static bool skip_group_mark(const char **at, char decimal)
{
    return skip(at, decimal == '.' ? "," : ".") || skip(at, "'") || skip(at, "\u2019") ||
           skip_space(at);
}

/* Returns whether the sign is a minus. */
static bool skip_sign(const char **at)
{
    return !skip(at, "+") && (skip(at, "-") || skip(at, "\u2212"));
}

/* Returns how many digits there were. */
static long take_digits(const char **at, decimal_number *number)
{
    const char *start = *at, *next = start;
    int count = number->count;
    for (; is_digit(*next); next++) {
        if (count == MOST_DIGITS)
            number->exponent++;
        else if (count || *next != '0')
            number->digits[count++] = *next;
    }
    number->count = count;
    *at = next;
    return next - start;
}

/* The groups after the first have three digits, or two before the last as in 1,23,456. */
static bool take_groups(const char **at, char decimal, decimal_number *number)
{
    long length = 3;
    for (const char *next = *at; skip_group_mark(&next, decimal) && is_digit(*next); *at = next) {
        length = take_digits(&next, number);
        if (length != 2 && length != 3) return false;
    }
    return length == 3;
}

static bool take_exponent(const char **at, decimal_number *number)
{
    if (!skip(at, "e") && !skip(at, "E")) return true;
    bool negative = skip_sign(at);
    if (!is_digit(**at)) return false;
    long exponent = 0;
    for (; is_digit(**at); ++*at)
        if (exponent < HUGE_EXPONENT) exponent = exponent * 10 + (**at - '0');
    number->exponent += negative ? -exponent : exponent;
    return true;
}

/* Correctly rounded. strtod() sees no decimal mark, so the locale cannot matter. */
static double to_double(decimal_number *number)
{
    if (!number->count) return 0;
    if (number->count <= WORD_DIGITS && labs(number->exponent) <= MG_MOST_EXACT_POWER) {
        uint64_t whole = 0;
        for (int i = 0; i < number->count; i++)
            whole = whole * 10 + (uint64_t)(number->digits[i] - '0');
        return mg_times_power_of_ten(whole, (int)number->exponent);
    }
    (void)snprintf(number->digits + number->count, sizeof number->digits - (size_t)number->count,
                   "e%ld", number->exponent);
    return strtod(number->digits, NULL);
}

static bool scan(const char *at, char decimal, decimal_number *number)
{
    number->count = 0;
    number->exponent = 0;
    bool may_group = *at != '0';
    long length = take_digits(&at, number);
    if (*at && may_group && length >= 1 && length <= 3 && !take_groups(&at, decimal, number))
        return false;
    if (*at == decimal) {
        at++;
        long fraction = take_digits(&at, number);
        number->exponent -= fraction;
        length += fraction;
    }
    if (!length || !take_exponent(&at, number)) return false;
    if (!*at) return true;
    skip_space(&at);
    return strcmp(at, "%") == 0;
}

/* Most numbers are a few digits with at most a decimal mark. The digits and the power of ten are
 * then exact, so that their quotient is correctly rounded. */
static bool parse_plain(const char *text, char decimal, double *value)
{
    const char *at = text;
    uint64_t whole = 0, power = 1;
    for (; is_digit(*at); at++) whole = whole * 10 + (uint64_t)(*at - '0');
    if (at == text) return false;
    if (*at == decimal)
        for (at++; is_digit(*at); at++, power *= 10) whole = whole * 10 + (uint64_t)(*at - '0');
    if (*at || at - text > DBL_DIG) return false;
    *value = (double)(int64_t)whole / (double)(int64_t)power;
    return true;
}

bool mg_parse_number(const char *text, char decimal, double *value)
{
    if (parse_plain(text, decimal, value)) return true;
    decimal_number number;
    bool negative = skip_sign(&text);
    if (!scan(text, decimal, &number)) return false;
    *value = negative && number.count ? -to_double(&number) : to_double(&number);
    return true;
}

double mg_leading_number(const char *text)
{
    decimal_number number;
    number.count = 0;
    number.exponent = 0;
    bool negative = skip(&text, "-");
    take_digits(&text, &number);
    if (skip(&text, ".")) {
        long fraction = take_digits(&text, &number);
        number.exponent -= fraction;
    }
    take_exponent(&text, &number);
    return negative ? -to_double(&number) : to_double(&number);
}

double mg_last_digit(const char *text, char decimal)
{
    decimal_number number;
    skip_sign(&text);
    return scan(text, decimal, &number) ? pow(10, (double)number.exponent) : INFINITY;
}

static bool parse_one_end(const char *at, char decimal, bool whole, mg_range *range)
{
    bool up_to = skip(&at, "<=") || skip(&at, "\u2264"), below = !up_to && skip(&at, "<");
    bool is_high = up_to || below;
    bool from = !is_high && (skip(&at, ">=") || skip(&at, "\u2265"));
    bool above = !is_high && !from && skip(&at, ">");
    double end;
    skip_space(&at);
    if (!(is_high || from || above) || !mg_parse_number(at, decimal, &end)) return false;
    if (whole && end == floor(end)) end += above - below;
    *range = is_high ? (mg_range){-INFINITY, end} : (mg_range){end, INFINITY};
    return true;
}

bool mg_parse_range(const char *text, char decimal, bool whole, mg_range *range)
{
    if (parse_one_end(text, decimal, whole, range)) return true;
    char low[MOST_DIGITS];
    for (size_t length = 1; length < sizeof low && text[length - 1]; length++) {
        const char *at = text + length;
        skip_space(&at);
        if (!skip(&at, "-") && !skip(&at, "\u2013") && !skip(&at, "to")) continue;
        skip_space(&at);
        memcpy(low, text, length);
        low[length] = '\0';
        if (mg_parse_number(low, decimal, &range->low) &&
            mg_parse_number(at, decimal, &range->high))
            return true;
    }
    return false;
}

const char *mg_range_fault(mg_range range)
{
    if (range.low > range.high) return "has its ends crossed";
    bool huge = (range.low != -INFINITY && fabs(range.low) > MG_MOST_MAGNITUDE) ||
                (range.high != INFINITY && fabs(range.high) > MG_MOST_MAGNITUDE);
    return huge ? "has an end beyond the limit of 1e+100" : NULL;
}

bool mg_is_range(const char *text)
{
    mg_range range;
    return mg_parse_range(text, '.', false, &range) || mg_parse_range(text, ',', false, &range);
}

bool mg_is_number_with(const char *text, char decimal)
{
    decimal_number number;
    skip_sign(&text);
    return scan(text, decimal, &number);
}

bool mg_is_number(const char *text)
{
    return mg_is_number_with(text, '.') || mg_is_number_with(text, ',');
}

bool mg_is_unknown(const char *text)
{
    if (skip(&text, "<=") || skip(&text, "<") || skip(&text, "\u2264")) {
        skip_space(&text);
        return mg_is_number(text);
    }
    return mg_is_one_of(text, "|na|n/a|n.a.|#n/a|nan|null|-|--|\u2013|\u2014|.|..|...|\u2026|:|"
                              "x|c|*|**|***|[x]|[c]|(x)|(c)|suppressed|");
}

/* No flag may be a multiplier, such as k, m or bn, or a letter mistyped for a digit. */
static bool is_flag(const char *at, bool alone)
{
    static const char *const signs[] = {"*",      "#",      "\u2020", "\u2021", "\u00b9",
                                        "\u00b2", "\u00b3", "\u2074", "\u2075", "\u207d",
                                        "\u207e", "\u1d49", "\u1d31", "\u1d56", "\u02b3"};
    bool spaced = skip_space(&at);
    size_t length = strlen(at);
    if (length > 2 && strchr("([", *at) && strchr(")]", at[length - 1]))
        return (alone || !mg_is_one_of(at + 1, "k)|m)|bn)|")) && !strchr("0'%-", at[1]) &&
               !(alone && is_digit(at[1])) && strcspn(at, ")]") == length - 1 &&
               (length <= 5 || *at == '[');
    if (alone) return mg_is_one_of(at, "/|np|n.p.|nd|n.d.|") || (length == 1 && strchr("Fs", *at));
    if (length == 1 && strchr(spaced ? "ACDEPR" : "Eepr", *at)) return true;
    if (spaced && length == 2 && is_digit(*at) && at[1] == ')') return true;
    if (spaced && length && length <= 3 && strspn(at, "bcdefiprsuz") == length)
        return strcmp(at, "pc") != 0;
    for (size_t i = 0; *at && i < sizeof signs / sizeof *signs;)
        i = skip(&at, signs[i]) ? 0 : i + 1;
    return length && !*at;
}

bool mg_is_flagged(const char *text, size_t *length)
{
    char figure[48];
    size_t end = strlen(text);
    if (!end || end >= sizeof figure || is_digit(text[end - 1]) || mg_is_unknown(text))
        return false;
    for (*length = 0; *length < end; ++*length) {
        memcpy(figure, text, *length);
        figure[*length] = '\0';
        if (*length && !is_digit(text[*length - 1]) && !strchr("%:.", text[*length - 1])) continue;
        if (is_flag(text + *length, !*length) && (mg_is_number(figure) || mg_is_unknown(figure)))
            return true;
    }
    return false;
}
