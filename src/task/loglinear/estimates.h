/* A fitted network's log-linear parameters and their standard errors. */
#ifndef MG_TASK_LOGLINEAR_ESTIMATES_H
#define MG_TASK_LOGLINEAR_ESTIMATES_H

#include "task/loglinear/terms.h"
#include "task/result.h"

/* The terms are those of the sources of the fit's layout, and both arrays have a place per cell of
 * theirs. An estimate is infinite where the zeros drive it one way, and NaN where they leave it
 * open. A standard error is NaN without a finite estimate and a `total`, and if the errors would
 * take more than `budget` nanoseconds. */
margent_error mg_estimate_parameters(margent_context *ctx, const margent_result *fit,
                                     const mg_terms *terms, double total, double budget,
                                     double *estimates, double *errors);

#endif
