/* The best assignment of a network of any width, by whichever search suits it. */
#ifndef MG_SPACE_BRANCH_SEARCH_H
#define MG_SPACE_BRANCH_SEARCH_H

#include "network/relax/cuts.h"

/* The network is reduced (network/reduce/reduce.h). `best` has room for an assignment, and comes
 * with one and its score, or with -INFINITY. It gets a bound that holds even after a stop. `cuts`
 * starts as {0}, and keeps inequalities for later calls on the same graph. */
margent_error mg_branch_and_cut(margent_context *ctx, const mg_network *network,
                                mg_cut_program *cuts, mg_best *best);

#endif
