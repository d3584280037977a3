/* Walks over the assignments of a network of any width, a variable at a time. */
#ifndef MG_NETWORK_CHAINS_GIBBS_H
#define MG_NETWORK_CHAINS_GIBBS_H

#include "base/incidence.h"
#include "base/random.h"
#include "network/chains/pairs.h"
#include "network/network.h"

/* A network laid out for walking; many walkers may share it. A cell of probability 0 becomes a
 * large penalty, so that a walker which starts in one can find its way out. */
typedef struct mg_gibbs {
    const mg_network *network;
    mg_pairs pairs;
    mg_incidence incidence; /* only the tables that `coupling` does not cover */
    double *log;            /* per cell */
    double *coupling;       /* levels x levels, if the pairs are dense */
    double penalty;
    /* Tables so full of zeros, such as lookups, that their variables must also move together. */
    int *rigid;
    int rigid_count;
    double sweep_cost; /* about how many nanoseconds a sweep takes */
} mg_gibbs;

typedef struct mg_walker {
    int *state;
    mg_random random;
    double *field;  /* per level, what the couplings give it beside the other variables' states */
    double *scores; /* scratch, per state of one variable */
    int *other;     /* scratch, per variable */
} mg_walker;

/* Borrows the network. */
margent_error mg_gibbs_init(margent_context *ctx, mg_pool *pool, const mg_network *network,
                            mg_gibbs *gibbs);
/* Takes in changes to the network's values. Walkers must then be placed again. */
void mg_gibbs_refresh(mg_gibbs *gibbs);

margent_error mg_walkers_new(margent_context *ctx, mg_pool *pool, const mg_gibbs *gibbs,
                             size_t count, mg_walker **walkers);

/* Puts the walker on an assignment, which may be its own state. */
void mg_walker_place(const mg_gibbs *gibbs, mg_walker *walker, const int *assignment);

/* Whether the walker's assignment has a positive probability. */
bool mg_walker_is_possible(const mg_gibbs *gibbs, const mg_walker *walker);

/* Puts the walker on a random assignment and anneals it out of the zeros, for up to about
 * 2^effort sweeps. Returns whether it got out. */
bool mg_walker_scatter(const mg_gibbs *gibbs, mg_walker *walker, int effort);

/* Draws each variable in turn given the others, from the network to the power `beta`. */
void mg_walker_sweep(const mg_gibbs *gibbs, mg_walker *walker, double beta);

/* Moves uphill until no single step gains. */
void mg_walker_climb(const mg_gibbs *gibbs, mg_walker *walker);

#endif
