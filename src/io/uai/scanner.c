#include "io/uai/scanner.h"

#include <math.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/digits.h"

enum { LONGEST_QUOTE = 40, EXACT_POWERS = 22 };

/* Keeps a model's total score finite however many factors it has. */
static const double LARGEST_EXPONENT = 1e290;

mg_scanner mg_scanner_new(margent_context *ctx, const char *name, const char *text, size_t length)
{
    return (mg_scanner){ctx, name, text, text + length, text, text};
}

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool ends_word(char c)
{
    return is_space(c) || c == '\0' || c == '#';
}

static const char *start_word(mg_scanner *scanner)
{
    const char *at = scanner->next;
    for (;;) {
        while (is_space(*at)) at++;
        if (*at != '#') return scanner->word = at;
        at += strcspn(at, "\r\n");
    }
}

/* Whether the word really ends at `at`. Either way the scanner moves past it. */
static bool finish_word(mg_scanner *scanner, const char *at)
{
    bool whole = ends_word(*at);
    while (!ends_word(*at)) at++;
    scanner->next = at;
    return whole;
}

bool mg_scan_word(mg_scanner *scanner)
{
    return !finish_word(scanner, start_word(scanner));
}

bool mg_scan_integer(mg_scanner *scanner, long low, long high, long *value)
{
    const char *at = start_word(scanner);
    long number = 0;
    for (; is_digit(*at) && number <= high; at++) number = 10 * number + (*at - '0');
    *value = number;
    return finish_word(scanner, at) && at > scanner->word && number >= low && number <= high;
}

/* A decimal number as digits * 10^exponent. Digits past a double's precision are dropped. */
typedef struct decimal {
    uint64_t digits;
    double exponent;
    bool valid;
} decimal;

static const char *take_digits(const char *at, bool fraction, decimal *number)
{
    long shift = 0;
    for (; is_digit(*at); at++) {
        bool fits = number->digits < UINT64_MAX / 10 - 1;
        if (fits) number->digits = 10 * number->digits + (uint64_t)(*at - '0');
        shift += !fits - fraction;
        number->valid = true;
    }
    number->exponent += (double)shift;
    return at;
}

static const char *take_exponent(const char *at, decimal *number)
{
    double sign = *at == '-' ? -1 : 1, size = 0;
    if (*at == '-' || *at == '+') at++;
    number->valid &= is_digit(*at);
    for (; is_digit(*at); at++) size = 10 * size + (*at - '0');
    number->valid &= size <= LARGEST_EXPONENT;
    number->exponent += sign * size;
    return at;
}

static double logarithm_of(decimal number)
{
    static const double POWERS[EXACT_POWERS + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (!number.digits) return -INFINITY;
    /* Dividing first avoids the cancellation of two logarithms, so that 1.000 gives exactly 0. */
    int places = number.exponent >= 0              ? 0
                 : number.exponent < -EXACT_POWERS ? EXACT_POWERS
                                                   : (int)-number.exponent;
    return log((double)number.digits / POWERS[places]) + (number.exponent + places) * M_LN10;
}

/* strtod() would round 1e-400 to an impossible state, obey the locale, and be most of the time
 * that a small model takes. */
bool mg_scan_logarithm(mg_scanner *scanner, double *value)
{
    const char *at = start_word(scanner);
    bool negative = *at == '-';
    decimal number = {0};
    at = take_digits(at + (negative || *at == '+'), false, &number);
    if (*at == '.') at = take_digits(at + 1, true, &number);
    if (*at == 'e' || *at == 'E') at = take_exponent(at + 1, &number);
    *value = logarithm_of(number);
    return finish_word(scanner, at) && number.valid && !(negative && number.digits);
}

bool mg_scanned(const mg_scanner *scanner, const char *word)
{
    size_t length = (size_t)(scanner->next - scanner->word);
    return length == strlen(word) && strncasecmp_l(scanner->word, word, length, mg_c_locale()) == 0;
}

static long line_of_word(const mg_scanner *scanner)
{
    const char *word = scanner->word;
    if (word == scanner->end)
        while (word > scanner->text && is_space(word[-1])) word--;
    long line = 1;
    for (const char *at = scanner->text; at < word; at++)
        line += *at == '\n' || (*at == '\r' && at[1] != '\n');
    return line;
}

void mg_scanner_complain(const mg_scanner *scanner, const char *format, ...)
{
    char cause[MG_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    mg_vformat(cause, sizeof cause, format, arguments);
    va_end(arguments);
    mg_set_message(scanner->ctx, "%s:%ld: %s", scanner->name, line_of_word(scanner), cause);
}

void mg_scanner_expected(const mg_scanner *scanner, const char *format, ...)
{
    char wanted[MG_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    mg_vformat(wanted, sizeof wanted, format, arguments);
    va_end(arguments);

    /* The quote stops short of control characters, and of bytes that it might cut in two. */
    int length = 0;
    const char *word = scanner->word;
    while (word + length < scanner->next && length < LONGEST_QUOTE && word[length] > ' ' &&
           word[length] <= '~')
        length++;
    if (word == scanner->end)
        mg_scanner_complain(scanner, "expected %s, but the file ends", wanted);
    else
        mg_scanner_complain(scanner, "expected %s, but found \"%.*s%s\"", wanted, length, word,
                            word + length < scanner->next ? "..." : "");
}
