/* (D-ME) with a ridge, which is the dual of a smoothed fit, and the choice of its strength. */
#ifndef MG_TASK_FIT_RIDGE_H
#define MG_TASK_FIT_RIDGE_H

#include "proof/smoothing.h"
#include "task/fit/gauge.h"

/* It points into itself, and so cannot be copied. */
typedef struct mg_ridge {
    const mg_smoothing *smoothing;
    /* Here a cell that gives is a range that binds nothing, so that it has a potential whatever its
     * sign, and its table is no partition. Its figure is in its penalty. */
    mg_targets targets;
    mg_penalty *penalties;
    mg_gauge gauge; /* has the strength */
    mg_pool pool;
} mg_ridge;

/* A strength of 0 stands for a first guess from the sigmas. Free the pool, also after a failure. */
margent_error mg_ridge_open(margent_context *ctx, const mg_smoothing *smoothing, double strength,
                            mg_ridge *ridge);

/* Fills `proof` with a witness and its multipliers. With `choose`, it first moves the strength to
 * where the estimated risk is least. The held cells must be consistent. */
margent_error mg_ridge_fit(margent_context *ctx, mg_ridge *ridge, mg_oracle *oracle,
                           const margent_options *options, bool choose, mg_proof *proof);

#endif
