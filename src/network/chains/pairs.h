/* Tables over two variables as blocks of one matrix. Where most pairs have a table, a row of that
 * matrix or a BLAS call replaces a walk over the tables. */
#ifndef MG_NETWORK_CHAINS_PAIRS_H
#define MG_NETWORK_CHAINS_PAIRS_H

#include "base/layout.h"
#include "base/memory.h"

/* A level is one state of one variable; the matrix has a row and a column for each. */
typedef struct mg_pairs {
    const mg_layout *layout;
    size_t levels;
    size_t *first_level; /* per variable, and `levels` at the end */
    size_t table_count;  /* tables over two variables ... */
    size_t cell_count;   /* ... and their cells */
    bool dense;          /* whether the matrix is in use; its user decides */
} mg_pairs;

margent_error mg_pairs_init(margent_context *ctx, mg_pool *pool, const mg_layout *layout,
                            mg_pairs *pairs);

static inline size_t mg_pairs_entries(const mg_pairs *pairs)
{
    return pairs->levels * pairs->levels;
}

static inline bool mg_pairs_cover(const mg_pairs *pairs, int table)
{
    return pairs->dense && pairs->layout->tables[table].arity == 2;
}

/* Sets the symmetric matrix to the sum of the covered tables. */
void mg_pairs_spread(const mg_pairs *pairs, const double *cells, double *matrix);

/* Sets the covered tables' cells from the matrix's lower triangle. */
void mg_pairs_gather(const mg_pairs *pairs, const double *matrix, double *cells);

#endif
