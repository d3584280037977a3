/* The range of each cell, of a cross-classification or of the tables themselves, over all
 * distributions that meet the targets. */
#ifndef MG_TASK_BOUNDS_BOUNDS_H
#define MG_TASK_BOUNDS_BOUNDS_H

#include "proof/end_proof.h"
#include "proof/ends.h"
#include "proof/targets.h"

/* The targets must be consistent. `total` is their nominal one, which options->whole needs. The
 * ranges enclose the true ones, and come from the pool. */
margent_error mg_bounds(margent_context *ctx, const mg_targets *targets, double total,
                        const margent_options *options, mg_pool *pool, mg_ranges *found);

#endif
