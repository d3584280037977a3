#include "base/digits.h"

#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__extension__ typedef unsigned __int128 wide;

/* The C library keeps this one ready, so it neither fails nor needs freeing. */
locale_t mg_c_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

int mg_vformat(char *text, size_t size, const char *format, va_list arguments)
{
    locale_t before = uselocale(mg_c_locale());
    int length = vsnprintf(text, size, format, arguments);
    uselocale(before);
    return length;
}

int mg_format(char *text, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = mg_vformat(text, size, format, arguments);
    va_end(arguments);
    return length;
}

/* digits x 10^exponent */
typedef struct decimal {
    uint64_t digits;
    int exponent;
} decimal;

/* 78913 / 2^18 is log10(2). */
int mg_magnitude(double x)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return ((int)(bits >> 52) - 1023) * 78913 >> 18;
}

static wide power_of_five(int exponent)
{
    wide power = 1;
    for (uint64_t base = 5; exponent; exponent /= 2, base *= base)
        if (exponent % 2) power *= base;
    return power;
}

double mg_times_power_of_ten(uint64_t whole, int exponent)
{
    uint64_t five = (uint64_t)power_of_five(abs(exponent));
    if (exponent >= 0) return ldexp((double)((wide)whole * five), exponent);
    /* The quotient has 62 or 63 bits. A remainder sets the last, which then decides only a tie. */
    int shift = 62 + __builtin_clzll(whole) - __builtin_clzll(five);
    wide scaled = (wide)whole << shift;
    int64_t quotient = (int64_t)(scaled / five);
    return ldexp((double)(quotient | ((wide)quotient * five != scaled)), exponent - shift);
}

/* The shortest decimal that is nearer to x than to any other double. From 1e-14 to 1e15 the ends of
 * that interval, scaled to 17 digits, fit in 128 bits. This is what makes large files quick: the C
 * library has no shortest form, and finding it by trial takes twenty times as long. */
static decimal shortest_in_range(double x)
{
    const uint64_t leading = (uint64_t)1 << 52;
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    uint64_t mantissa = bits % leading + leading;
    int scale = 16 - mg_magnitude(x), shift = 1075 - (int)(bits >> 52) - scale + 2;
    wide step = power_of_five(scale), middle = step * 4 * mantissa;
    uint64_t low = (uint64_t)((middle - (mantissa == leading ? step : 2 * step)) >> shift) + 1;
    uint64_t high = (uint64_t)((middle + 2 * step - 1) >> shift), unit = 1;
    for (; (low + 9) / 10 <= high / 10; unit *= 10, scale--) {
        low = (low + 9) / 10;
        high /= 10;
    }
    uint64_t nearest = ((uint64_t)(middle >> (shift - 1)) + unit) / (2 * unit);
    return (decimal){nearest < low ? low : nearest > high ? high : nearest, -scale};
}

/* Takes the digits of printf's %e, whatever the locale puts between them. */
static decimal from_scientific(const char *text)
{
    decimal number = {0, 1};
    for (; *text != 'e'; text++) {
        if (!isdigit((unsigned char)*text)) continue;
        number.digits = 10 * number.digits + (uint64_t)(*text - '0');
        number.exponent--;
    }
    number.exponent += (int)strtol(text + 1, NULL, 10);
    for (; number.digits % 10 == 0; number.digits /= 10) number.exponent++;
    return number;
}

static decimal shortest(double x)
{
    if (x >= 1e-14 && x < 1e15)
        return x == (double)(int64_t)x ? (decimal){(uint64_t)x, 0} : shortest_in_range(x);
    char text[2 * MG_NUMBER_SIZE];
    for (int places = 14; places <= 16; places++) {
        snprintf(text, sizeof text, "%.*e", places, x);
        if (strtod(text, NULL) == x) break;
    }
    return from_scientific(text);
}

enum { MOST_DIGITS = 20 };

/* Writes the digits just before `end`, and returns the first. Four at a time do not wait on one
 * another's divisions. */
static char *digits_before(char *end, uint64_t number)
{
    for (; number; number /= 10000) {
        unsigned high = (unsigned)(number % 10000) / 100, low = (unsigned)(number % 100);
        const char four[] = {(char)('0' + high / 10), (char)('0' + high % 10),
                             (char)('0' + low / 10), (char)('0' + low % 10)};
        end = memcpy(end - sizeof four, four, sizeof four);
    }
    while (*end == '0') end++;
    return end;
}

/* Copies of a fixed size need no call, so it works in buffers with room to spare. */
static char *spell(decimal number, char *out)
{
    char buffer[3 * MOST_DIGITS], text[2 * MG_NUMBER_SIZE] = "0.000";
    memset(buffer, '0', sizeof buffer);
    const char *digits = digits_before(buffer + MOST_DIGITS, number.digits);
    int count = (int)(buffer + MOST_DIGITS - digits), point = count + number.exponent;
    bool scientific = point < -3 || point > 17;
    int before = scientific ? 1 : point, zeros = before > 0 ? 0 : 2 - before;
    int length = before <= 0 ? zeros + count : count > before ? count + 1 : before;
    memcpy(text + zeros, digits, MOST_DIGITS);
    if (before > 0) {
        text[before] = '.';
        memcpy(text + before + 1, digits + before, MOST_DIGITS);
    }
    if (scientific) length += snprintf(text + length, 8, "e%d", (point - 1) % 1000);
    memcpy(out, text, MG_NUMBER_SIZE - 1);
    out[length] = '\0';
    return out + length;
}

size_t mg_format_digits(double x, int digits, char text[static MG_NUMBER_SIZE])
{
    char *out = text;
    if (x < 0) *out++ = '-';
    x = fabs(x);
    if (x == 0 || !isfinite(x)) return stpcpy(out, x == 0 ? "0" : x > 0 ? "inf" : "nan") - text;
    if (!digits) return spell(shortest(x), out) - text;
    char scientific[2 * MG_NUMBER_SIZE];
    snprintf(scientific, sizeof scientific, "%.*e", digits - 1, x);
    return spell(from_scientific(scientific), out) - text;
}
