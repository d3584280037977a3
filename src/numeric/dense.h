/* Dense linear algebra: CBLAS as GSL declares it, and the factorisations of LAPACK, both served by
 * OpenBLAS on the calling thread. Matrices are row-major; of a symmetric one only the lower
 * triangle is read. */
#ifndef MG_NUMERIC_DENSE_H
#define MG_NUMERIC_DENSE_H

#include <gsl/gsl_cblas.h>
#include <stdbool.h>

#include "base/context.h"
#include "base/cost.h"

/* C += scale A A' on the lower triangle, where C is n x n and A is n x depth. */
typedef struct mg_rank_update {
    int n, depth, stride; /* both arrays have this stride */
    double scale;
    const double *a;
    double *c;
    bool transposed; /* `a` holds A' */
} mg_rank_update;

void mg_add_products(int threads, const mg_rank_update *update);

/* Overwrites the lower triangle of the n x n matrix with L, where A = L L'. False unless A is
 * positive definite. */
bool mg_cholesky(int n, double *a);
/* Also false if the context stops first. */
bool mg_cholesky_until(margent_context *ctx, int n, double *a);

/* Overwrites b with the solution of L L' x = b. */
void mg_cholesky_solve(int n, const double *l, double *b);

/* For a semidefinite A: P' A P = L L', stopping at the first pivot not above `tolerance`. Returns
 * the rank. Row i of L belongs to row pivots[i] of A; only L's first `rank` columns are valid.
 * `scratch` has n places. The rank is 0 if the context stops first. */
int mg_cholesky_pivoted(margent_context *ctx, int n, double *a, int *pivots, double tolerance,
                        double *scratch);

#endif
