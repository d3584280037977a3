/* Upper bounds on the best score of a reduced network (network/reduce/reduce.h), by the linear
 * programs of Sherali and Adams's hierarchy, and the assignments rounded from them. */
#ifndef MG_NETWORK_RELAX_RELAX_H
#define MG_NETWORK_RELAX_RELAX_H

#include "network/reduce/rounding.h"

/* The best that is known so far. */
typedef struct mg_incumbent {
    const mg_network *network;
    mg_rounder rounder;
    mg_best *best;
    int *trial;   /* a place per variable */
    int rounds;   /* linear programs solved */
    bool stopped; /* by a limit, before the relaxation's optimum was reached */
} mg_incumbent;

/* Whether the bound proves the score optimal, up to the simplex method's rounding. */
bool mg_is_tight(const mg_best *best);

/* The crudest bound: each table's largest value. */
double mg_sum_of_maxima(const mg_network *network);

/* Improves the assignment in `trial` by single changes, and keeps it if it is the best so far. */
void mg_offer_trial(mg_incumbent *incumbent);

/* Takes a bound from a solved program, and says whether there is reason and time for another. */
bool mg_offer_bound(margent_context *ctx, mg_incumbent *incumbent, double bound);

/* LOC or TRI as RMET or MET, for a binary pairwise network with no zero. */
margent_error mg_relax_cuts(margent_context *ctx, mg_incumbent *incumbent, bool triplets);
/* Any level, for any network. */
margent_error mg_relax_clusters(margent_context *ctx, mg_incumbent *incumbent, int level);

/* L_level by the quicker of the two. Sets all of `best`, whose assignment must not be NULL. The
 * bound holds even if *finished is false; it is -INFINITY if no assignment is possible. */
margent_error mg_relax(margent_context *ctx, const mg_network *network, int level, mg_best *best,
                       int *rounds, bool *finished);

#endif
