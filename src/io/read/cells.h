/* Places the rows of plain tables in the cells of a layout, once their labels are matched. */
#ifndef MG_IO_READ_CELLS_H
#define MG_IO_READ_CELLS_H

#include <math.h>

#include "io/read/draft.h"

/* The table's variables but for the zone, and the number of cells that they span. */
margent_error mg_plain_scope(margent_context *ctx, const mg_draft *draft, const mg_plain *table,
                             int scope[static MG_MOST_ARITY], int *arity, double *cells);

/* The cell of a row within its table, plus `zone_stride` times its zone. */
size_t mg_plain_cell(const mg_draft *draft, const mg_plain *table, size_t row, size_t zone_stride);

/* No value is infinite, so that can mark a cell that no row fills. */
#define MG_LEFT_OUT INFINITY

/* Puts the table's values in their cells, of which each of `zones` zones has `cells`, `stride`
 * apart. Fails if two rows have the same cell. */
margent_error mg_scatter(margent_context *ctx, const mg_draft *draft, const mg_plain *table,
                         size_t zones, size_t stride, size_t cells, double *values);

/* Fails on a row that an earlier one repeats. */
margent_error mg_fail_twice(margent_context *ctx, const mg_plain *table, size_t row,
                            size_t earlier);

/* Fails if a table, or the tables up to it, have more cells than the limit. */
margent_error mg_require_cells(margent_context *ctx, const mg_plain *table, double cells);

/* Makes `count` ranges that allow any value. */
margent_error mg_open_ranges(margent_context *ctx, mg_store *store, size_t count,
                             mg_range **ranges);

/* Gives the problem such ranges for all its cells and zones, unless it has some. */
margent_error mg_need_ranges(margent_context *ctx, mg_draft *draft);

/* Adds the draft's tables to the problem's layout, and fills `p` and `sigma` with their values as
 * given, for one zone after the other. A sigma that is not given is NaN. */
margent_error mg_place_tables(margent_context *ctx, mg_draft *draft);

#endif
