/* A list of weighted assignments: a support, a population, records, or a pool of columns. */
#ifndef MG_BASE_ROWS_H
#define MG_BASE_ROWS_H

#include "base/layout.h"

/* Starts as {.width = the number of variables}. */
typedef struct mg_rows {
    int width;
    size_t count;
    int *states; /* count x width */
    double *weight;
    size_t state_capacity, weight_capacity;
} mg_rows;

static inline int *mg_row(const mg_rows *rows, size_t row)
{
    return rows->states + row * (size_t)rows->width;
}

/* Makes room for `count` rows in all. */
margent_error mg_rows_reserve(margent_context *ctx, mg_rows *rows, size_t count);
/* `assignment` must not point into `rows`. */
margent_error mg_rows_add(margent_context *ctx, mg_rows *rows, const int *assignment,
                          double weight);
/* Leaves the rows empty, with their width. */
void mg_rows_free(mg_rows *rows);

/* Keeps the rows of positive weight, in order. */
void mg_rows_drop_empty(mg_rows *rows);

/* Merges equal rows into the first of them, adding their weights, in linear time. If `merged_into`
 * is given, it gets each former row's new index. */
margent_error mg_rows_merge(margent_context *ctx, mg_rows *rows, size_t *merged_into);

/* Sorts the rows by their states, the first variable slowest. */
margent_error mg_rows_sort(margent_context *ctx, mg_rows *rows);

/* The sum of the weights in each cell of the layout. */
void mg_rows_tabulate(const mg_rows *rows, const mg_layout *layout, double *cells);

#endif
