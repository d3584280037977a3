/* A sparse matrix, built a column at a time. */
#ifndef MG_BASE_SPARSE_H
#define MG_BASE_SPARSE_H

#include "base/stop.h"

/* Packed, since passes over a matrix wait for memory. */
typedef struct __attribute__((packed, aligned(4))) mg_entry {
    int row;
    double value;
} mg_entry;

/* Starts as {.ctx = ...}. A failure is remembered in `err`, and later calls do nothing. */
typedef struct mg_sparse {
    margent_context *ctx;
    margent_error err;
    int column_count;
    size_t *ends; /* per column, where its entries end */
    mg_entry *entries;
    size_t entry_count, end_capacity, entry_capacity;
} mg_sparse;

static inline const mg_entry *mg_column_begin(const mg_sparse *matrix, size_t column)
{
    return matrix->entries + (column ? matrix->ends[column - 1] : 0);
}

static inline const mg_entry *mg_column_end(const mg_sparse *matrix, size_t column)
{
    return matrix->entries + matrix->ends[column];
}

static inline double mg_column_dot(const mg_sparse *matrix, size_t column, const double *rows)
{
    double sum = 0;
    const mg_entry *end = mg_column_end(matrix, column);
    for (const mg_entry *e = mg_column_begin(matrix, column); e < end; e++)
        sum += e->value * rows[e->row];
    return sum;
}

/* Adds `times` the column to `rows`. */
static inline void mg_column_add(const mg_sparse *matrix, size_t column, double times, double *rows)
{
    const mg_entry *end = mg_column_end(matrix, column);
    for (const mg_entry *e = mg_column_begin(matrix, column); e < end; e++)
        rows[e->row] += e->value * times;
}

/* These two extend the open column, in which a row may appear only once. */
void mg_sparse_put(mg_sparse *matrix, int row, double value);
void mg_sparse_put_column(mg_sparse *matrix, const mg_sparse *source, size_t column, double times);

/* Ends the open column. */
void mg_sparse_close(mg_sparse *matrix);

/* Fills an empty matrix with a column per row of another. Its rows count from `first_row`. */
margent_error mg_sparse_transpose(const mg_sparse *matrix, size_t row_count, int first_row,
                                  mg_sparse *turned);
void mg_sparse_free(mg_sparse *matrix);

#endif
