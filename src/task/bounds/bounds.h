/* The range of each cell of a cross-classification over all distributions with given tables. */
#ifndef MG_TASK_BOUNDS_BOUNDS_H
#define MG_TASK_BOUNDS_BOUNDS_H

#include "base/memory.h"
#include "proof/end_proof.h"
#include "proof/targets.h"

/* `low` and `high` have a place per cell of options->over. */
typedef struct mg_ranges {
    double *low, *high;
    mg_end_proof *proofs;
    bool sharp; /* distributions attain every end to within the tolerance, as only a limit prevents
                 */
} mg_ranges;

/* The margins must be consistent. The ranges enclose the true ones, and come from the pool. */
margent_error mg_bounds(margent_context *ctx, const mg_targets *targets,
                        const margent_options *options, mg_pool *pool, mg_ranges *found);

/* What the tables say one at a time. */
margent_error mg_bounds_by_arithmetic(margent_context *ctx, const mg_targets *targets,
                                      const margent_options *options, double *low, double *high);

#endif
