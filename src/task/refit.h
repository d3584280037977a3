/* A problem over records under other design weights or targets, and its fit from a warm start. */
#ifndef MG_TASK_REFIT_H
#define MG_TASK_REFIT_H

#include "task/fit/warm.h"
#include "task/result.h"

/* Makes a shallow copy without replicates, whose design weights are one of every `stride` in
 * `design`. Only records that have a row may have one. The pool gets the memory. */
margent_error mg_reweigh(margent_context *ctx, const margent_problem *problem, const double *design,
                         size_t stride, mg_pool *pool, margent_problem *copy);

/* Answers result->problem as mg_job_run() does. `prepared` is an oracle over the same rows. */
margent_error mg_refit(margent_context *ctx, const mg_oracle *prepared, const mg_warm *warm,
                       margent_result *result);

#endif
