/* What the records give for each cell, before and after they are weighted. */
#ifndef MG_TASK_BALANCE_H
#define MG_TASK_BALANCE_H

#include "task/result.h"

/* Gives a result with record weights its `before` and `after`, unless it has them. The figures are
 * in the unit of their table; a mean of nobody is NaN. `before` has the design weights, scaled to
 * the total if one is stated. */
margent_error mg_before_and_after(margent_context *ctx, margent_result *result);

#endif
