/* Passes over mini-buckets. At temperature 1 they bound ln Z, and at 0 the best score.
 *
 * From above (Liu and Ihler, 2011): each part of a split bucket sends w ln(sum of exp(score / w)).
 * By Hölder's inequality that bounds the whole bucket's message, for any weights w that sum to the
 * temperature, and any shifts of the parts' scores that sum to 0.
 *
 * From below: each part sends its mean under a distribution of the bucket's variable, which by
 * Jensen's inequality may add its entropy. That is mean field for the variables of split buckets,
 * and an exact sum over the others. */
#ifndef MG_NETWORK_BUCKETS_PASSES_H
#define MG_NETWORK_BUCKETS_PASSES_H

#include <stdint.h>

#include "base/stop.h"
#include "network/buckets/partition.h"
#include "network/network.h"

typedef enum mg_side { MG_FROM_ABOVE, MG_FROM_BELOW } mg_side;

/* {0} may be freed. */
typedef struct mg_passes {
    const mg_network *network;     /* reduced; borrowed */
    const mg_minibuckets *buckets; /* borrowed */
    mg_pacer pacer;
    double temperature; /* of the last forward pass */

    double *messages; /* per cell of the separators, as logarithms */
    /* Per cell of the separators, from the last backward pass. From below it is the cell's belief.
     * From above it is what the rest of the network adds to the mini-bucket's scores. */
    double *replies;
    double *shifts, *matched;     /* per cell of `shared`; the second is scratch */
    double *shares, *entropies;   /* per mini-bucket; a weight is its share of the temperature */
    double *chances;              /* per state, the distributions from below */
    double *block, *spare, *work; /* scratch: two cliques and a separator */
    double *scores;               /* scratch: a variable's states */
    uint32_t *strides, *offsets;  /* scratch */
    mg_pool pool;
} mg_passes;

margent_error mg_passes_init(margent_context *ctx, const mg_network *network,
                             const mg_minibuckets *buckets, mg_passes *passes);
void mg_passes_free(mg_passes *passes);

/* Sends every message, and sets *bound unless it is stopped. With a `step` above 0 and up to 1,
 * which needs a positive temperature, it first tightens each split bucket by the replies. */
margent_error mg_pass_forward(mg_passes *passes, mg_side side, double temperature, double step,
                              double *bound);

/* Follows a forward pass from the same side, at a positive temperature and with a finite bound.
 * `beliefs` is NULL, or gets a probability per cell of the network, table by table. */
margent_error mg_pass_backward(mg_passes *passes, mg_side side, double *beliefs);

/* Gives each variable, the last eliminated first, the state that its bucket favours. */
void mg_pass_decode(const mg_passes *passes, int *assignment);

#endif
