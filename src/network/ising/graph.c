#include "network/ising/graph.h"

margent_error mg_graph_link(margent_context *ctx, mg_pool *pool, mg_graph *graph)
{
    size_t *first = graph->first_arc = MG_NEW(pool, size_t, (size_t)graph->vertex_count + 2);
    graph->arcs = MG_NEW(pool, mg_arc, 2 * (size_t)graph->edge_count);
    MG_TRY(mg_pool_check(ctx, pool));
    for (int e = 0; e < graph->edge_count; e++) {
        first[graph->edges[e].a + 2]++;
        first[graph->edges[e].b + 2]++;
    }
    for (int v = 0; v < graph->vertex_count; v++) first[v + 2] += first[v + 1];
    for (int e = 0; e < graph->edge_count; e++) {
        mg_edge edge = graph->edges[e];
        graph->arcs[first[edge.a + 1]++] = (mg_arc){edge.b, e};
        graph->arcs[first[edge.b + 1]++] = (mg_arc){edge.a, e};
    }
    return MARGENT_OK;
}

void mg_sides_reset(mg_side *sides, int count)
{
    for (int v = 0; v < count; v++) sides[v] = (mg_side){v, false};
}

mg_side mg_sides_find(mg_side *sides, int vertex)
{
    bool flipped = false;
    while (sides[vertex].parent != vertex) {
        mg_side above = sides[sides[vertex].parent];
        sides[vertex] = (mg_side){above.parent, sides[vertex].flipped != above.flipped};
        flipped ^= sides[vertex].flipped;
        vertex = above.parent;
    }
    return (mg_side){vertex, flipped};
}

void mg_sides_join(mg_side *sides, int a, int b, bool apart)
{
    mg_side left = mg_sides_find(sides, a), right = mg_sides_find(sides, b);
    if (left.parent != right.parent)
        sides[left.parent] = (mg_side){right.parent, (left.flipped != right.flipped) != apart};
}
