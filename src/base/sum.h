/* A compensated sum, which is as good as one in twice the precision (Ogita, Rump and Oishi). Start
 * it as {0}. */
#ifndef MG_BASE_SUM_H
#define MG_BASE_SUM_H

#include <math.h>
#include <stddef.h>

typedef struct mg_sum {
    double rounded, lost;
} mg_sum;

/* Knuth's two-sum. */
static inline void mg_sum_add(mg_sum *sum, double term)
{
    double rounded = sum->rounded + term, taken = rounded - sum->rounded;
    sum->lost += (sum->rounded - (rounded - taken)) + (term - taken);
    sum->rounded = rounded;
}

/* The product is not rounded either. */
static inline void mg_sum_add_product(mg_sum *sum, double a, double b)
{
    double product = a * b;
    mg_sum_add(sum, product);
    sum->lost += fma(a, b, -product);
}

/* An infinite term leaves NaN in `lost`. */
static inline double mg_sum_value(mg_sum sum)
{
    return isfinite(sum.rounded) ? sum.rounded + sum.lost : sum.rounded;
}

static inline double mg_sum_of(const double *terms, size_t count)
{
    mg_sum sum = {0};
    for (size_t i = 0; i < count; i++) mg_sum_add(&sum, terms[i]);
    return mg_sum_value(sum);
}

#endif
