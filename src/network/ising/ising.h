/* A binary pairwise network, uprooted into a weighted graph (Weller, "Uprooting and Rerooting
 * Graphical Models", 2016).
 *
 * The graph has a vertex per variable and an added one, last, that stands for state 0. An
 * assignment's score is `constant` plus the weights of the edges whose ends differ, so the best
 * assignment is a maximum cut. An edge's weight is -W / 2 in the paper's terms. */
#ifndef MG_NETWORK_ISING_ISING_H
#define MG_NETWORK_ISING_ISING_H

#include "network/ising/graph.h"
#include "network/network.h"

/* {0} may be freed. */
typedef struct mg_ising {
    const mg_network *network; /* borrowed */
    mg_graph graph;            /* one edge per pair that shares a table, then the fields' edges */
    double *weight;            /* per edge */
    double constant;
    int *table_edge; /* per table over two variables, its edge */
    int *field_edge; /* per variable, its edge to the added vertex; -1 if it has none */
    /* Tables with a zero have no finite weights. They are left out of the score above. */
    int *hard_tables;
    int hard_count;
    mg_pool pool;
} mg_ising;

bool mg_is_binary_pairwise(const mg_layout *layout);

/* The network must be binary pairwise. With `all_fields`, a field of 0 has an edge too. */
margent_error mg_ising_init(margent_context *ctx, const mg_network *network, bool all_fields,
                            mg_ising *ising);
void mg_ising_free(mg_ising *ising);

static inline int mg_added_vertex(const mg_ising *ising)
{
    return ising->graph.vertex_count - 1;
}

#endif
