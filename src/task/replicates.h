/* Replicate weights: each is calibrated, in place of the design weights, to the same targets. */
#ifndef MG_TASK_REPLICATES_H
#define MG_TASK_REPLICATES_H

#include "space/oracle.h"
#include "task/result.h"

/* Adds the replicates' weights to a finished job, whose oracle this is. They meet the repaired
 * targets if there are any. If some cannot, the result is undecided, and its reason names them. */
margent_error mg_fit_replicates(margent_context *ctx, mg_oracle *oracle, margent_result *result);

#endif
