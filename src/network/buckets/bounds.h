/* Weighted mini-buckets: bounds on ln Z, or on the best score, of a reduced network of any width.
 */
#ifndef MG_NETWORK_BUCKETS_BOUNDS_H
#define MG_NETWORK_BUCKETS_BOUNDS_H

#include "margent/infer.h"
#include "network/network.h"

/* Sets the answer's bounds, which hold even if it is stopped, and `exact`, `finished` and
 * `iterations`. For MAP it fills `assignment`, whose score is the lower bound, and for MAR
 * `factor_marginals`. */
margent_error mg_bucket_bounds(margent_context *ctx, const mg_network *network,
                               const margent_infer_options *options, margent_answer *answer);

#endif
