#include "base/vector.h"

#include "base/platform.h"

int mg_compare_ints(const void *left, const void *right)
{
    int a = *(const int *)left, b = *(const int *)right;
    return (a > b) - (a < b);
}

int mg_compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Sixteen sums keep the adders busy, and round alike whatever the width of the registers. */
MG_VECTORISED
double mg_dot(size_t count, const double *a, const double *b)
{
    enum { SUMS = 16 };
    double sum = 0;
    size_t whole = count - count % SUMS;
    if (whole) {
        double sums[SUMS] = {0};
        for (size_t i = 0; i < whole; i += SUMS) {
#pragma omp simd
            for (size_t k = 0; k < SUMS; k++) sums[k] += a[i + k] * b[i + k];
        }
        for (size_t k = 0; k < SUMS / 4; k++)
            sum += (sums[k] + sums[k + 4]) + (sums[k + 8] + sums[k + 12]);
    }
    for (size_t i = whole; i < count; i++) sum += a[i] * b[i];
    return sum;
}
