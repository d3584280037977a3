/* The Hessian over records as sparse normal equations, for many cells of which each record adds to
 * few. Zones that only a few tables tie together then cost no more than they would apart.
 *
 * With a column of A for each record and its probability in D, the covariance is A D A' less the
 * square of the means. A last row of ones takes that off, as its Schur complement. */
#ifndef MG_TASK_FIT_SPARSE_HESSIAN_H
#define MG_TASK_FIT_SPARSE_HESSIAN_H

#include "numeric/normal.h"
#include "task/fit/dual.h"

/* Starts as {0}. */
typedef struct mg_sparse_hessian {
    mg_sparse matrix; /* a row per cell; after the records, a column per cell for the diagonal */
    mg_normal normal;
    size_t cells;
    double *weights, *vector;
    bool factored;
    mg_pool pool;
} mg_sparse_hessian;

bool mg_sparse_hessian_applies(const mg_dual *dual);
/* The estimated nanoseconds of one update. */
double mg_sparse_hessian_cost(const mg_dual *dual);

/* Factors it at an evaluated point, with `ridge` and the penalties on the diagonal. */
margent_error mg_sparse_hessian_update(const mg_dual *dual, const mg_point *point, double ridge,
                                       double blur, mg_sparse_hessian *hessian);
/* Multiplies a vector over the cells by the inverse. */
void mg_sparse_hessian_solve(const mg_sparse_hessian *hessian, double *vector);
void mg_sparse_hessian_free(mg_sparse_hessian *hessian);

#endif
