/* Rerooting: fixing one vertex of the uprooted graph at 0, and mapping answers back.
 *
 * The root is a variable of the original network. In the rerooted one its place holds the added
 * vertex, and every other variable says whether it differs from the root. */
#ifndef MG_NETWORK_ISING_REROOT_H
#define MG_NETWORK_ISING_REROOT_H

#include "margent/ising.h"
#include "network/ising/ising.h"

enum { MG_UPROOTED = -1 };

/* The network rerooted at `root`, or for MG_UPROOTED the uprooted one, whose Z is twice as large.
 * Table e belongs to edge e. A table with a zero also gains the added vertex, unless flipping all
 * of its variables leaves it the same. The caller frees *network, also after a failure. */
margent_error mg_reroot(margent_context *ctx, const mg_ising *ising, int root, mg_network *network);

/* The vertex with the largest sum over its edges of |W|, or if `saturate` of tanh |W / 4|. A tie
 * goes to the added vertex, which leaves the network as it is, and then to the first. */
int mg_heaviest_vertex(const mg_ising *ising, bool saturate);

/* The variable at which rerooting is likeliest to narrow the junction tree, or MARGENT_ROOT_NONE if
 * none can. Takes one pass over the edges. */
int mg_narrowing_root(const mg_ising *ising);

/* Turns an assignment of the rerooted network into the original's, in place. */
void mg_unroot_assignment(const mg_ising *ising, int root, int *assignment);

/* From the rerooted network's marginals, the probability that each edge's ends differ (Lemma 5). */
void mg_cut_of_marginals(const mg_ising *ising, const mg_layout *rerooted, const double *marginals,
                         double *cut);

/* Whether there is no field and no zero, so that each variable is 1 half of the time. */
bool mg_is_symmetric(const mg_ising *ising);

/* The original network's marginals, per cell (Lemmas 2 and 5). Unless the network is symmetric,
 * every variable needs a field's edge. An approximate cut can ask for a negative cell; that pair's
 * chance of differing is then moved to the nearest possible value. */
void mg_marginals_of_cut(const mg_ising *ising, const double *cut, double *marginals);

/* The four cells of a pair, from p(a = 1), p(b = 1) and p(a != b). */
void mg_pair_cells(double a, double b, double differ, double cells[static 4]);

#endif
