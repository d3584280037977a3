/* Numbers as text, the same in every locale. */
#ifndef MG_BASE_DIGITS_H
#define MG_BASE_DIGITS_H

#include <locale.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

enum { MG_NUMBER_SIZE = 32, MG_MOST_EXACT_POWER = 27 /* five to this power fits in 63 bits */ };

/* For the C library's functions in _l, so that the host program's locale has no say. */
locale_t mg_c_locale(void);

/* vsnprintf() and snprintf() in that locale. */
int mg_vformat(char *text, size_t size, const char *format, va_list arguments);
int mg_format(char *text, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Writes x with this many significant digits, and returns the length. */
size_t mg_format_digits(double x, int digits, char text[static MG_NUMBER_SIZE]);

/* The same for a short decimal that reads back as exactly x. */
static inline size_t mg_format_number(double x, char text[static MG_NUMBER_SIZE])
{
    return mg_format_digits(x, 0, text);
}

/* Correctly rounded, for a positive number and an exponent within MG_MOST_EXACT_POWER of 0. */
double mg_times_power_of_ten(uint64_t whole, int exponent);

/* floor(log10(x)) or one less, for a positive normal x. */
int mg_magnitude(double x);

#endif
