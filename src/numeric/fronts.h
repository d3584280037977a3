/* The shape of the Cholesky factor of A D A', for any diagonal D: an order of A's rows that keeps
 * it sparse, and a tree of dense blocks (Duff and Reid's multifrontal method). */
#ifndef MG_NUMERIC_FRONTS_H
#define MG_NUMERIC_FRONTS_H

#include "base/buckets.h"
#include "base/sparse.h"

/* A run of `width` columns of the factor, which have entries in the same `height` rows: their own,
 * and then a border. Rows and columns are numbered in the order of elimination. */
typedef struct mg_front {
    int first, width, height;
    int parent; /* the front that holds the whole border; -1 if that is empty */
    int *rows;
    int *in_parent; /* per row of the border, its place among the parent's rows */
} mg_front;

/* {0} may be freed. */
typedef struct mg_fronts {
    int row_count;
    int *order; /* the rows of A, in the order of elimination */
    int count;
    mg_front *fronts; /* each subtree is a run that ends with its root */
    /* A column of A belongs to the front of its earliest row. `entries` mirrors those of A, with
     * each column's rows given as places in that front, ascending. */
    mg_buckets columns;
    mg_entry *entries;
    double factor_size; /* entries */
    double work;        /* estimated nanoseconds of one factorisation */
    mg_pool pool;
} mg_fronts;

/* Gives up early, with infinite `work`, if that would exceed `most_work`. `order` is NULL, or that
 * of a similar matrix, which saves finding one. The caller frees the fronts, also after a failure.
 */
margent_error mg_fronts_build(margent_context *ctx, const mg_sparse *matrix, int row_count,
                              const int *order, double most_work, mg_fronts *fronts);
void mg_fronts_free(mg_fronts *fronts);

#endif
