/* Numbers rounded for a reader. */
#ifndef MG_IO_WRITE_NUMBER_H
#define MG_IO_WRITE_NUMBER_H

#include "base/digits.h"

/* Removes rounding noise, moving x by at most `slack`: 700.0000000000001 becomes 700. */
double mg_tidy(double x, double slack);

/* A number in a sentence, as in printf("%s", mg_figure(x).text). */
typedef struct mg_digits {
    char text[MG_NUMBER_SIZE];
} mg_digits;

/* Rounded to this many significant digits, at most 17, but never short of the units digit. */
mg_digits mg_significant(double x, int digits);

static inline mg_digits mg_figure(double x)
{
    return mg_significant(x, 6);
}

/* x with enough digits to show how it differs from `other`. */
mg_digits mg_figure_beside(double x, double other);

#endif
