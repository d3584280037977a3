/* Fewer rows with the same cells: Caratheodory's theorem, applied a batch at a time. */
#ifndef MG_TASK_SUPPORT_THIN_H
#define MG_TASK_SUPPORT_THIN_H

#include "base/rows.h"

/* Batches start at this size, at which a dense factorisation costs next to nothing. */
enum { MG_FIRST_BATCH = 512 };

/* Replaces each batch of up to `batch` similar rows by an independent subset with the same total
 * weight and the same cells. A batch touches few cells, so this is far cheaper than all rows at
 * once, which leaves at most rank + 1. Cells where `known` is NaN may change; NULL keeps them all.
 * No cell moves by more than `slack` times the rows' total weight. */
margent_error mg_thin(margent_context *ctx, const mg_layout *layout, const double *known,
                      size_t batch, double slack, mg_rows *rows);

#endif
