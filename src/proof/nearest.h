/* Whether weights that have the tables are the nearest such to the design weights.
 *
 * They are if some multipliers y on the known cells make each record's ratio to its design weight
 * exp(y(record) + y0), clipped to the bounds: these are the optimality conditions of raking. */
#ifndef MG_PROOF_NEAREST_H
#define MG_PROOF_NEAREST_H

#include "task/problem.h"

/* `weights` has a place per record, and keeps to the targets' space within the tolerance. */
margent_error mg_weights_are_nearest(margent_context *ctx, const mg_targets *targets,
                                     const mg_records *records, const double *weights,
                                     double tolerance, bool *holds);

#endif
