/* The range of each cell, of a cross-classification or of the tables themselves, over all
 * distributions that meet the targets. */
#ifndef MG_TASK_BOUNDS_BOUNDS_H
#define MG_TASK_BOUNDS_BOUNDS_H

#include "proof/end_proof.h"
#include "proof/targets.h"

/* `low` and `high` have a place per cell of options->over or, without that, of the tables. */
typedef struct mg_ranges {
    double *low, *high;
    mg_end_proof *proofs; /* none over whole numbers */
    bool sharp;           /* every end is attained within the tolerance, as only a limit prevents */
    bool empty;           /* no whole numbers meet the targets */
} mg_ranges;

/* The targets must be consistent. `total` is their nominal one, which options->whole needs. The
 * ranges enclose the true ones, and come from the pool. */
margent_error mg_bounds(margent_context *ctx, const mg_targets *targets, double total,
                        const margent_options *options, mg_pool *pool, mg_ranges *found);

#endif
