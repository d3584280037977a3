/* Exact answers for a reduced network (network/reduce/reduce.h). */
#ifndef MG_TASK_INFER_EXACT_H
#define MG_TASK_INFER_EXACT_H

#include "network/network.h"
#include "space/oracle.h"

/* ln Z and, unless `marginals` is NULL, each cell's probability. */
margent_error mg_exact_partition(margent_context *ctx, const mg_network *network,
                                 margent_inference inference, double *ln_z, double *marginals);

/* The best assignment. If the search is stopped, its bound is above its score. */
margent_error mg_exact_maximum(margent_context *ctx, const mg_network *network,
                               margent_inference inference, mg_best *best);

/* Whether a junction tree for `layout` is within reach, and smaller than one for `other`. */
margent_error mg_is_narrower(margent_context *ctx, const mg_layout *layout, const mg_layout *other,
                             bool *narrower);

#endif
