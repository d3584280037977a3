/* (D-ME): the distribution with the targets that is closest, in KL divergence, to the space's
 * measure. Over all assignments that is the one of maximum entropy. */
#ifndef MG_TASK_FIT_FIT_H
#define MG_TASK_FIT_FIT_H

#include "proof/proof.h"
#include "proof/targets.h"
#include "space/oracle.h"

typedef struct mg_fit_hints {
    /* Any distribution within the tolerance will do, so forced zeros need not be found. */
    bool any_witness;
    /* NULL, or a log potential per cell to add to the starting point. */
    const double *start;
} mg_fit_hints;

/* Fills `proof` with the best witness found (rows over records, otherwise a network), or with a
 * certificate if the dual diverges. Where the cells miss by too little to tell, it gives up
 * promptly and leaves the question to (D-close). Sigmas play no part. `oracle` is open on the
 * margins' layout and space; `hints` may be NULL. */
margent_error mg_fit(margent_context *ctx, const mg_targets *targets, mg_oracle *oracle,
                     const margent_options *options, const mg_fit_hints *hints, mg_proof *proof);

#endif
