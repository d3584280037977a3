#include "numeric/anderson.h"

#include <math.h>

#include "numeric/dense.h"

static const double RIDGE = 1e-13;
static const double LEAST_DEPTH = 4, MOST_VALUES = 0x1p22;

mg_anderson mg_anderson_new(size_t size, mg_pool *pool)
{
    size_t depth = (size_t)fmin(MG_MOST_DEPTH, LEAST_DEPTH + MOST_VALUES / ((double)size + 1));
    return (mg_anderson){.size = size,
                         .depth = (int)depth,
                         .value = MG_NEW(pool, double, size),
                         .step = MG_NEW(pool, double, size),
                         .values = MG_NEW(pool, double, (depth * size)),
                         .steps = MG_NEW(pool, double, (depth * size))};
}

void mg_anderson_mix(mg_anderson *a, const double *x, double *value)
{
    size_t slot = (size_t)((a->seen + a->depth - 1) % a->depth);
    double *values = a->values + slot * a->size, *steps = a->steps + slot * a->size;
    for (size_t i = 0; i < a->size; i++) {
        values[i] = value[i] - a->value[i];
        steps[i] = value[i] - x[i] - a->step[i];
        a->value[i] = value[i];
        a->step[i] = value[i] - x[i];
    }
    int count = a->seen < a->depth ? a->seen : a->depth, size = (int)a->size;
    if (!a->seen++) return;
    double matrix[MG_MOST_DEPTH * MG_MOST_DEPTH], shares[MG_MOST_DEPTH];
    for (int k = 0; k < count; k++) {
        const double *other = a->steps + (size_t)k * a->size;
        a->products[slot][k] = a->products[k][slot] = cblas_ddot(size, steps, 1, other, 1);
        shares[k] = cblas_ddot(size, a->step, 1, other, 1);
    }
    for (int k = 0; k < count; k++)
        for (int j = 0; j <= k; j++)
            matrix[k * count + j] = a->products[k][j] * (j == k ? 1 + RIDGE : 1);
    if (!mg_cholesky(count, matrix)) {
        a->seen = 0;
        return;
    }
    mg_cholesky_solve(count, matrix, shares);
    if (!isfinite(cblas_dasum(count, shares, 1))) return;
    cblas_dgemv(CblasRowMajor, CblasTrans, count, size, -1, a->values, size, shares, 1, 1, value,
                1);
}
