/* Sums between the cells of a layout and a fixed list of rows.
 *
 * Small tables that share variables are gathered into bundles, each a table over the union of
 * their scopes, so that a pass over the rows costs one look-up per bundle and not per table. */
#ifndef MG_SPACE_RECORDS_ROWS_INDEX_H
#define MG_SPACE_RECORDS_ROWS_INDEX_H

#include "base/memory.h"
#include "space/oracle.h"

/* {0} may be freed. An index borrows its layout, and serves one caller at a time. */
typedef struct mg_row_index {
    const mg_layout *layout;
    size_t row_count;
    mg_layout bundles;
    int *home;      /* per table, its bundle */
    int **cell_map; /* per table and cell of its bundle, the table's cell */
    int *row_cells; /* bundle after bundle, each row's cell in it */
    size_t parts;   /* into which the rows are cut for threads */
    double *sums;   /* scratch: `parts` arrays over the bundles' cells */
    mg_pool pool;
} mg_row_index;

margent_error mg_row_index_build(margent_context *ctx, const mg_layout *layout, const mg_rows *rows,
                                 mg_row_index *index);
void mg_row_index_free(mg_row_index *index);

/* For each row, its offset (0 if `offsets` is NULL) plus theta(row). Returns the largest. */
double mg_row_scores(margent_context *ctx, mg_row_index *index, const double *theta,
                     const double *offsets, double *scores);

/* For each cell, the sum of the weights of its rows. */
void mg_row_sums(margent_context *ctx, mg_row_index *index, const double *weights, double *cells);

/* For each cell, the largest of the scores of its rows; -INFINITY if it has none. */
void mg_row_maxima(mg_row_index *index, const double *scores, double *cells);

/* For each pair of events, the sum of the weights (none negative) of the rows in both: the lower
 * triangle of a row-major matrix. These events may mention any state. */
margent_error mg_row_pairs(margent_context *ctx, const mg_row_index *index, const mg_events *events,
                           const double *weights, double *pairs);
/* Its estimated nanoseconds. */
double mg_row_pairs_cost(const mg_row_index *index, int event_count);

#endif
