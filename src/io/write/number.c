#include "io/write/number.h"

#include <math.h>
#include <stdbool.h>

/* x rounded to this many decimal places, where a power of ten is exact. */
static double to_places(double x, int places)
{
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (places > 22) return x;
    double power = powers[places < 0 ? 0 : places];
    return rint(x * power) / power;
}

/* A much shorter number within reach is no coincidence. Rounding every number by the whole slack
 * would instead add up over a table. */
double mg_tidy(double x, double slack)
{
    if (!(slack > 0) || !isfinite(x)) return x;
    double tidy = to_places(x, -mg_magnitude(slack) - 4);
    if (fabs(tidy - x) > slack) tidy = to_places(x, 13 - mg_magnitude(fabs(x)));
    return fabs(tidy - x) <= slack ? tidy : x;
}

mg_digits mg_significant(double x, int digits)
{
    mg_digits figure;
    bool whole = fabs(x) < 1e15 && fabs(x) >= pow(10, digits - 1);
    mg_format_digits(whole ? round(x) : x, whole ? 0 : digits, figure.text);
    return figure;
}

mg_digits mg_figure_beside(double x, double other)
{
    double needed = ceil(log10(fabs(x) / fabs(x - other))) + 2;
    return mg_significant(x, x == other || !(needed > 6) ? 6 : (int)fmin(needed, 15));
}
