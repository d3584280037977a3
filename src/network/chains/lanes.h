/* The tuned twin of mg_walker_sweep() for networks of binary variables and pairs: it moves several
 * walkers at once, one in each lane of the vector registers. */
#ifndef MG_NETWORK_CHAINS_LANES_H
#define MG_NETWORK_CHAINS_LANES_H

#include "network/chains/gibbs.h"

enum { MG_LANES = 16 };

/* The log odds of each variable's state 1: a bias, plus a weight for each neighbour in state 1. */
typedef struct mg_spins {
    const mg_network *network;
    mg_incidence incidence;
    float *bias;
    int *neighbour; /* beside incidence.tables, as a place in the lanes' states */
    float *weight;
    double sweep_cost; /* about how many nanoseconds a sweep takes, per walker */
} mg_spins;

typedef struct mg_lanes {
    uint32_t random[4][MG_LANES];
    float *state; /* variables x lanes, 0 or 1 */
} mg_lanes;

bool mg_lanes_apply(const mg_gibbs *gibbs);

/* Borrows the network. */
margent_error mg_spins_init(margent_context *ctx, mg_pool *pool, const mg_network *network,
                            mg_spins *spins);
/* Takes in changes to the network's values. */
void mg_spins_refresh(mg_spins *spins);

/* Copies the states of MG_LANES walkers, which must be possible, and draws a seed from each. */
void mg_lanes_load(const mg_spins *spins, mg_walker *walkers, mg_lanes *lanes);
/* Sweeps, and writes the states back. The walkers' fields are not kept up. */
void mg_lanes_sweep(const mg_spins *spins, mg_lanes *lanes, long sweeps, mg_walker *walkers);

#endif
