/* A closed interval. An open end is infinite. */
#ifndef MG_BASE_RANGE_H
#define MG_BASE_RANGE_H

#include <math.h>

typedef struct mg_range {
    double low, high;
} mg_range;

#define MG_ANY_VALUE ((mg_range){-INFINITY, INFINITY})

/* The point of the range that is nearest to x. NaN stays NaN. */
static inline double mg_nearest(mg_range range, double x)
{
    return x < range.low ? range.low : x > range.high ? range.high : x;
}

#endif
