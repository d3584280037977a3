/* Sums of a few exponentials. They are too short for the vector kernels to pay. */
#ifndef MG_NETWORK_APPROX_LOGS_H
#define MG_NETWORK_APPROX_LOGS_H

#include <math.h>
#include <stddef.h>

#include "base/vector.h"

/* Sets `chances` in proportion to exp of `logs`, some of which is finite, and returns the logarithm
 * of the divisor. The arrays may be the same. */
static inline double mg_softmax(const double *logs, size_t count, double *chances)
{
    double largest = mg_largest(logs, count), sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += chances[i] = logs[i] == largest ? 1 : exp(logs[i] - largest);
    for (size_t i = 0; i < count; i++) chances[i] /= sum;
    return largest + log(sum);
}

/* ln(e^a + e^b), where one of them is finite. */
static inline double mg_log_add(double a, double b)
{
    return (a > b ? a : b) + log(1 + exp(-fabs(a - b)));
}

#endif
