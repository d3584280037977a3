/* The normal equations A D A' y = b of an interior-point method, by sparse Cholesky.
 *
 * Near a degenerate optimum the matrix is singular to working precision. An equation whose pivot is
 * lost in rounding is then left out, and its unknown is 0 (S. Wright, "Modified Cholesky
 * factorizations in interior-point algorithms for linear programming", 1999). CHOLMOD can only
 * stop at such a pivot or bound it. Nor can it be interrupted, and its allocator and its BLAS are
 * the host's. */
#ifndef MG_NUMERIC_NORMAL_H
#define MG_NUMERIC_NORMAL_H

#include "numeric/fronts.h"

/* {0} may be freed. */
typedef struct mg_normal {
    const mg_sparse *matrix;
    mg_fronts shape;
    double **panels;  /* per front, its columns of the factor, one after the other */
    double **updates; /* per front, scratch for what it adds to its border x border */
    double *diagonal; /* of A D A', in the order of elimination */
    double *vector, *gathered;
    int *run_end;
    mg_pool pool;
} mg_normal;

/* Borrows the matrix, which has at least one row. If a factorisation would take more than
 * `most_work` nanoseconds, shape.work says so and nothing else may be called. The caller frees it,
 * also after a failure. */
margent_error mg_normal_open(margent_context *ctx, const mg_sparse *matrix, int row_count,
                             double most_work, mg_normal *normal);
/* Takes up a change in a few of the matrix's columns, and keeps the order of elimination. */
margent_error mg_normal_renew(margent_context *ctx, mg_normal *normal);
void mg_normal_free(mg_normal *normal);

/* `weights` is D. False if the context stopped first. */
bool mg_normal_factor(margent_context *ctx, mg_normal *normal, const double *weights);

/* Overwrites b with y. */
void mg_normal_solve(const mg_normal *normal, double *b);

#endif
