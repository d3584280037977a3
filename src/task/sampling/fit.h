/* (D-ME) by Monte Carlo, for tables that are too wide for an exact oracle. */
#ifndef MG_TASK_SAMPLING_FIT_H
#define MG_TASK_SAMPLING_FIT_H

#include "proof/proof.h"
#include "task/fit/ridge.h"

/* Puts in `proof` a network whose cells are near the known ones, as near as sampling noise allows,
 * and claims nothing: mg_estimate_marginals() judges it. When stopped, or when the cells are out of
 * reach, it leaves its best network so far. It respects the space's base, and refuses records,
 * users' oracles and totals in a range with MARGENT_ERROR_USAGE. `ridge` is NULL, or has these
 * targets, and then the proof gets multipliers too. */
margent_error mg_fit_by_sampling(margent_context *ctx, const mg_targets *targets, mg_ridge *ridge,
                                 const margent_options *options, mg_proof *proof);

/* For each cell, the sum over its source's cells of `values` times the squared feature. With the
 * sources' marginals that is its second moment, and with their variances about its own. */
void mg_derive_squares(const mg_layout *layout, const double *values, double *cells);

#endif
