/* The dual's exact Hessian, the covariance of the features, factored. Directions in which the model
 * hardly varies are left out: those that are constant on the space, and those that lead off a face
 * which the fit has all but reached. */
#ifndef MG_TASK_FIT_HESSIAN_H
#define MG_TASK_FIT_HESSIAN_H

#include "task/fit/basis.h"
#include "task/fit/sparse_hessian.h"

/* Starts as {0}. */
typedef struct mg_hessian {
    mg_basis basis;
    double *factor; /* as mg_cholesky_pivoted() leaves it */
    int *pivots;
    int rank;
    double *pairs;    /* of events; the same array as `factor` if all features are plain */
    double *features; /* scratch, three per feature or event */
    double *cells;    /* scratch, two per cell */
    /* If the caller sets this, there is only `sparse`: it can be updated and solved, but shows no
     * directions without variance. */
    bool is_sparse;
    mg_sparse_hessian sparse;
    mg_pool pool;
} mg_hessian;

/* The estimated nanoseconds of one update, or INFINITY if it would not fit in memory. */
double mg_hessian_cost(const mg_dual *dual, const mg_hessian *hessian);

/* Computes and factors the Hessian at an evaluated point, with `ridge` added to the diagonal. It
 * needs no more of the oracle than `partition`. When the context stops, the rank is 0. */
margent_error mg_hessian_update(const mg_dual *dual, const mg_point *point, double ridge,
                                mg_hessian *hessian);

/* How many pivots have more than this variance. The rank may be lowered to that. */
int mg_hessian_rank_above(const mg_hessian *hessian, double variance);

/* These multiply a vector over the cells, or over the features, by the inverse. */
void mg_hessian_solve(const mg_hessian *hessian, double *vector);
void mg_hessian_solve_features(const mg_hessian *hessian, double *features);

/* Changes the features that are pivots so that the combination has no variance. */
void mg_hessian_flatten(const mg_hessian *hessian, double *features);

/* The transpose: leaves 0 on the pivots, and elsewhere what the pivots do not account for. */
void mg_hessian_residual(const mg_hessian *hessian, double *features);

void mg_hessian_free(mg_hessian *hessian);

#endif
