/* Weights for the records of a prior. */
#ifndef MG_TASK_FIT_WEIGHTS_H
#define MG_TASK_FIT_WEIGHTS_H

#include "proof/proof.h"
#include "task/problem.h"

/* Shares each fitted row out among its records in proportion to their design weights. The fit has
 * some of the problem's distinct rows, with probabilities. `weights` has a place per record; they
 * sum to its total or, if the problem has none, to that of the design weights. */
margent_error mg_record_weights(margent_context *ctx, const margent_problem *problem,
                                const mg_space *space, const mg_proof *fit, double *weights);

#endif
