/* Weights for the records of a prior. */
#ifndef MG_TASK_FIT_WEIGHTS_H
#define MG_TASK_FIT_WEIGHTS_H

#include "proof/proof.h"
#include "task/problem.h"

/* Shares each fitted row out among its records in proportion to their design weights. `fitted` is
 * some of the problem's distinct rows, with probabilities. `weights` has a place per record; they
 * sum to the problem's total or, if it has none, to that of the design weights. */
margent_error mg_record_weights(margent_context *ctx, const margent_problem *problem,
                                const mg_rows *fitted, double *weights);

#endif
