/* Short loops over arrays of doubles, and orders for qsort(). */
#ifndef MG_BASE_VECTOR_H
#define MG_BASE_VECTOR_H

#include <stddef.h>

static inline void mg_fill(double *values, size_t count, double value)
{
    for (size_t i = 0; i < count; i++) values[i] = value;
}

static inline void mg_scale(double *values, size_t count, double factor)
{
    for (size_t i = 0; i < count; i++) values[i] *= factor;
}

static inline double mg_largest(const double *values, size_t count)
{
    double largest = values[0];
    for (size_t i = 1; i < count; i++) largest = values[i] > largest ? values[i] : largest;
    return largest;
}

double mg_dot(size_t count, const double *a, const double *b);

/* Ascending. */
int mg_compare_ints(const void *left, const void *right);
int mg_compare_doubles(const void *left, const void *right);

#endif
