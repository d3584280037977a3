/* Separation of cycle inequalities (Barahona and Mahjoub, 1986), which describe MET on any graph.
 *
 * A cut crosses a cycle an even number of times. So for any odd subset F of a cycle's edges, the
 * sum of x over F, less the sum over the other edges, is at most |F| - 1. */
#ifndef MG_NETWORK_ISING_CYCLES_H
#define MG_NETWORK_ISING_CYCLES_H

#include "network/ising/graph.h"

typedef struct mg_cycle {
    int length;
    const int *edges;
    const double *signs; /* 1 in F, else -1 */
    double limit;        /* |F| - 1 */
    double excess;       /* by how much the point breaks the inequality */
} mg_cycle;

typedef struct mg_cycle_finder mg_cycle_finder;

/* Borrows the graph, which has no loops and no parallel edges. */
margent_error mg_cycle_finder_new(margent_context *ctx, const mg_graph *graph,
                                  mg_cycle_finder **finder);
void mg_cycle_finder_free(mg_cycle_finder *finder);

/* Finds distinct inequalities that `x`, a value in [0, 1] per edge, breaks by more than
 * `tolerance`: at most one per edge and one per vertex, the most broken first. None means that
 * there is none, unless the context was stopped. They last until the next call. */
margent_error mg_find_cycles(margent_context *ctx, mg_cycle_finder *finder, const double *x,
                             double tolerance, const mg_cycle **cycles, size_t *count);

/* The most broken inequality of the triangle with these edges. Sets its signs and limit, and
 * returns its excess. */
double mg_triangle_excess(const double *values, const int edges[static 3], double signs[static 3],
                          double *limit);

/* The cut that follows a spanning forest of the edges on which `x` is surest. `sides` gets 0 or 1
 * for each vertex but the last, whose side is 0. */
margent_error mg_round_cut(margent_context *ctx, const mg_graph *graph, const double *x,
                           int *sides);

#endif
