/* Fewer rows with the same cells, where the cells are too many for a dense factor. */
#ifndef MG_TASK_SUPPORT_PRUNE_H
#define MG_TASK_SUPPORT_PRUNE_H

#include "base/rows.h"

/* Up to this many cells that are not 0, dense least squares are quick and give the fewest rows. */
enum { MG_FEW_CELLS = 1000 };

/* Reweights the rows so that at most `most` remain, in time and memory for each step that are
 * linear in them. It needs `most` to be some way above the rank of the cells, as it is wherever
 * tables share a margin; otherwise it leaves more rows, or all. `known` and `slack` are as in
 * mg_thin(). */
margent_error mg_prune(margent_context *ctx, const mg_layout *layout, const double *known,
                       size_t most, double slack, mg_rows *rows);

#endif
