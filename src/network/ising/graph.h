/* Undirected graphs, and sets of vertices that know which side of a cut each is on. */
#ifndef MG_NETWORK_ISING_GRAPH_H
#define MG_NETWORK_ISING_GRAPH_H

#include "base/memory.h"

typedef struct mg_edge {
    int a, b;
} mg_edge;

typedef struct mg_arc {
    int to, edge;
} mg_arc;

typedef struct mg_graph {
    int vertex_count, edge_count;
    mg_edge *edges;
    size_t *first_arc; /* per vertex and one more, into `arcs` */
    mg_arc *arcs;
} mg_graph;

/* Makes the arcs from the counts and the edges. They belong to the pool. */
margent_error mg_graph_link(margent_context *ctx, mg_pool *pool, mg_graph *graph);

static inline size_t mg_arc_count(const mg_graph *graph, int vertex)
{
    return graph->first_arc[vertex + 1] - graph->first_arc[vertex];
}

/* A union-find forest, with a place per vertex. */
typedef struct mg_side {
    int parent;
    bool flipped; /* the vertex is on the other side from its parent */
} mg_side;

void mg_sides_reset(mg_side *sides, int count);
/* The set's representative as `parent`, and the vertex's side relative to it. */
mg_side mg_sides_find(mg_side *sides, int vertex);
/* Puts two vertices on the same side or apart. Does nothing if they are in one set already. */
void mg_sides_join(mg_side *sides, int a, int b, bool apart);

#endif
