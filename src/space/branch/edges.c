#include <math.h>

#include "space/branch/searches.h"
#include "space/branch/tree.h"

enum { MOST_PASSES = 20 };

/* The edges that leave a set of vertices. */
typedef struct border {
    double total; /* of their |weights| */
    double largest;
    int heaviest;
} border;

static void measure_borders(const mg_ising *ising, mg_side *sides, border *borders)
{
    const mg_graph *graph = &ising->graph;
    for (int v = 0; v < graph->vertex_count; v++) borders[v] = (border){0};
    for (int e = 0; e < graph->edge_count; e++) {
        int ends[] = {mg_sides_find(sides, graph->edges[e].a).parent,
                      mg_sides_find(sides, graph->edges[e].b).parent};
        double size = fabs(ising->weight[e]);
        for (int i = 0; i < 2 && ends[0] != ends[1]; i++) {
            border *b = &borders[ends[i]];
            b->total += size;
            if (size > b->largest) *b = (border){b->total, size, e};
        }
    }
}

/* If one edge outweighs all others that leave a set of vertices, every optimum satisfies it: else
 * flipping the set would gain. Its ends then form one set, and the test goes on. With the added
 * vertex at one end, this is the persistency of a variable with a strong field. */
static margent_error fix_persistent_edges(margent_context *ctx, mg_cut_program *cuts)
{
    const mg_ising *ising = &cuts->ising;
    const mg_graph *graph = &ising->graph;
    mg_pool pool = {0};
    mg_side *sides = MG_NEW(&pool, mg_side, graph->vertex_count);
    border *borders = MG_NEW(&pool, border, graph->vertex_count);
    margent_error err;
    MG_CHECK(mg_pool_check(ctx, &pool));
    mg_sides_reset(sides, graph->vertex_count);
    for (int pass = 0, joined = 1; joined && pass < MOST_PASSES; pass++) {
        measure_borders(ising, sides, borders);
        joined = 0;
        for (const border *b = borders; b < borders + graph->vertex_count; b++) {
            if (!(b->largest > (0.5 + 1e-9) * b->total)) continue;
            mg_edge edge = graph->edges[b->heaviest];
            mg_sides_join(sides, edge.a, edge.b, ising->weight[b->heaviest] > 0);
            joined++;
        }
    }
    for (int e = 0; e < graph->edge_count; e++) {
        mg_side a = mg_sides_find(sides, graph->edges[e].a);
        mg_side b = mg_sides_find(sides, graph->edges[e].b);
        mg_lazy_lp_fix(&cuts->program, e, a.parent == b.parent ? a.flipped != b.flipped : MG_FREE);
    }
done:
    mg_pool_free(&pool);
    return err;
}

static margent_error examine(margent_context *ctx, mg_incumbent *incumbent, void *state)
{
    mg_cut_program *cuts = state;
    MG_TRY(mg_round_cut(ctx, &cuts->ising.graph, cuts->program.x, incumbent->trial));
    mg_offer_trial(incumbent);
    return mg_add_cycles(ctx, cuts);
}

margent_error mg_branch_on_edges(margent_context *ctx, mg_cut_program *cuts,
                                 mg_incumbent *incumbent)
{
    MG_TRY(fix_persistent_edges(ctx, cuts));
    mg_branching branching = {&cuts->program, cuts->ising.constant, cuts->ising.graph.edge_count,
                              examine, cuts};
    return mg_branch(ctx, &branching, incumbent);
}
