/* Fits over records that start from the fit of a neighbouring problem. The chord method keeps that
 * fit's factored Hessian, and Anderson's acceleration makes up for the difference. */
#ifndef MG_TASK_FIT_WARM_H
#define MG_TASK_FIT_WARM_H

#include "proof/proof.h"
#include "proof/targets.h"
#include "space/oracle.h"

#define MG_CHORD "chord" /* the method, in a proof */

/* {0} has nothing to start from. Several threads may use one at once. */
typedef struct mg_warm {
    double *theta;  /* per cell, and finite */
    int rank;       /* of the Hessian; 0 if it was not worth factoring */
    size_t *cells;  /* so many independent ones */
    double *factor; /* rank x rank */
    mg_pool pool;
} mg_warm;

/* Replaces `warm` by what a fit of these targets has to offer. Free its pool. */
margent_error mg_warm_up(margent_context *ctx, const mg_targets *targets, mg_oracle *oracle,
                         const mg_proof *fit, mg_warm *warm);

/* As mg_fit(), but it leaves the proof empty unless the way is short. */
margent_error mg_warm_fit(margent_context *ctx, const mg_warm *warm, const mg_targets *targets,
                          mg_oracle *oracle, const margent_options *options, mg_proof *proof);

#endif
