/* What the records give for each cell, before and after they are weighted. */
#ifndef MG_TASK_BALANCE_H
#define MG_TASK_BALANCE_H

#include "task/result.h"

/* For a result with record weights. Both have a place per cell, and get figures in the unit of its
 * table; a mean of nobody is NaN. `before` has the design weights, scaled to the total if one is
 * stated. */
margent_error mg_before_and_after(margent_context *ctx, const margent_result *result,
                                  double *before, double *after);

#endif
