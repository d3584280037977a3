/* Exact searches for the best assignment of a reduced network (network/reduce/reduce.h). Each
 * improves the incumbent, and lowers its bound as far as it gets before the context stops. */
#ifndef MG_SPACE_BRANCH_SEARCHES_H
#define MG_SPACE_BRANCH_SEARCHES_H

#include "network/relax/cuts.h"
#include "network/relax/relax.h"
#include "space/oracle.h"

/* Leaves *tree alone unless a junction tree fits in memory, and takes at most so many estimated
 * nanoseconds to build and use once. */
margent_error mg_open_tree_within(margent_context *ctx, const mg_layout *layout, double nanoseconds,
                                  mg_oracle **tree);

/* For any network: coordinate descent on the dual of the local polytope, elimination, and branching
 * on states or a junction tree. It gives up once it has branched for `allowance` estimated
 * nanoseconds. The incumbent needs no rounder. */
margent_error mg_branch_on_states(margent_context *ctx, double allowance, mg_incumbent *incumbent);

/* For a binary pairwise one with no zero, which `cuts` has loaded: cycle inequalities on the
 * uprooted graph, branching on edges. */
margent_error mg_branch_on_edges(margent_context *ctx, mg_cut_program *cuts,
                                 mg_incumbent *incumbent);

/* For the same, if its graph has at most so many vertices. On a dense graph cycles bound poorly,
 * and plain branching on nested subgraphs is faster by orders of magnitude. */
enum { MG_MOST_DOLLS = 64 };
margent_error mg_search_dolls(margent_context *ctx, const mg_ising *ising, mg_incumbent *incumbent);

/* Lowers the bound of such a network by an eigenvalue, in cubic time. On a large dense graph that
 * proves far more than a search that had to stop. */
margent_error mg_bound_by_spectrum(margent_context *ctx, const mg_ising *ising, mg_best *best);

#endif
