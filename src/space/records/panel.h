/* What each row adds to each cell, as a dense matrix for BLAS. Numeric totals fill it. */
#ifndef MG_SPACE_RECORDS_PANEL_H
#define MG_SPACE_RECORDS_PANEL_H

#include "base/features.h"
#include "base/rows.h"

typedef struct mg_panel {
    size_t rows, cells;
    double *values; /* in blocks of rows, each column-major; NULL where the sparse map is quicker */
} mg_panel;

/* Check the pool after. */
mg_panel mg_panel_new(const mg_layout *layout, const mg_rows *rows, mg_pool *pool);

/* Whether the panel exists and can score rows by these potentials, which must be finite for it. */
bool mg_panel_takes(const mg_panel *panel, const double *theta);

/* As mg_row_scores() and mg_row_sums(). */
double mg_panel_scores(const mg_panel *panel, const double *theta, const double *offsets,
                       double *scores);
void mg_panel_sums(const mg_panel *panel, const double *weights, double *cells);

/* Returns ln Z and sets the marginals, in one pass over the panel. */
double mg_panel_partition(const mg_panel *panel, const double *theta, const double *log_measure,
                          double *marginals);

/* Adds the weighted sums of `count` cells to `sums`, and those of their products to the lower
 * triangle of `matrix`. No weight is negative. */
margent_error mg_panel_products(margent_context *ctx, const mg_panel *panel, const double *weights,
                                const size_t *cells, int count, double *sums, double *matrix);

#endif
