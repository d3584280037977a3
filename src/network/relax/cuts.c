#include "network/relax/cuts.h"

#include <string.h>

#include "network/relax/relax.h"

static bool is_same_graph(const mg_graph *a, const mg_graph *b)
{
    return a->edges && a->vertex_count == b->vertex_count && a->edge_count == b->edge_count &&
           memcmp(a->edges, b->edges, (size_t)a->edge_count * sizeof *a->edges) == 0;
}

margent_error mg_cut_program_load(margent_context *ctx, mg_cut_program *cuts,
                                  const mg_network *network, bool all_fields)
{
    mg_ising former = cuts->ising;
    mg_cycle_finder_free(cuts->finder);
    cuts->finder = NULL;
    margent_error err = mg_ising_init(ctx, network, all_fields, &cuts->ising);
    const mg_graph *graph = &cuts->ising.graph;
    bool keep = !err && is_same_graph(&former.graph, graph) &&
                cuts->program.column_count == graph->edge_count;
    mg_ising_free(&former);
    MG_TRY(err);
    if (!keep) {
        mg_lazy_lp_free(&cuts->program);
        MG_TRY(mg_lazy_lp_init(ctx, &cuts->program));
    }
    for (int e = 0; e < graph->edge_count; e++) {
        if (keep)
            mg_lazy_lp_set_gain(&cuts->program, e, cuts->ising.weight[e]);
        else
            MG_TRY(mg_lazy_lp_add_column(ctx, &cuts->program, cuts->ising.weight[e], 0));
    }
    return mg_cycle_finder_new(ctx, graph, &cuts->finder);
}

void mg_cut_program_free(mg_cut_program *cuts)
{
    mg_cycle_finder_free(cuts->finder);
    mg_lazy_lp_free(&cuts->program);
    mg_ising_free(&cuts->ising);
}

static margent_error add_rooted_triangles(margent_context *ctx, const mg_ising *ising,
                                          mg_lazy_lp *program)
{
    for (int e = 0; e < ising->graph.edge_count; e++) {
        mg_edge edge = ising->graph.edges[e];
        if (edge.b == mg_added_vertex(ising)) continue;
        int edges[3] = {e, ising->field_edge[edge.a], ising->field_edge[edge.b]};
        double signs[3], limit;
        if (mg_triangle_excess(program->x, edges, signs, &limit) > MG_ROW_TOLERANCE)
            MG_TRY(mg_lazy_lp_add_row(ctx, program, 3, edges, signs, false, limit));
    }
    return MARGENT_OK;
}

margent_error mg_add_cycles(margent_context *ctx, mg_cut_program *cuts)
{
    mg_lazy_lp *program = &cuts->program;
    const mg_cycle *cycles;
    size_t count;
    MG_TRY(mg_find_cycles(ctx, cuts->finder, program->x, MG_ROW_TOLERANCE, &cycles, &count));
    for (const mg_cycle *cycle = cycles; cycle < cycles + count; cycle++)
        MG_TRY(mg_lazy_lp_add_row(ctx, program, cycle->length, cycle->edges, cycle->signs, false,
                                  cycle->limit));
    return MARGENT_OK;
}

margent_error mg_relax_cuts(margent_context *ctx, mg_incumbent *incumbent, bool triplets)
{
    mg_cut_program cuts = {0};
    mg_lazy_lp *program = &cuts.program;
    margent_error err;
    MG_CHECK(mg_cut_program_load(ctx, &cuts, incumbent->network, !triplets));
    for (int rows = -1; rows < program->row_count;) {
        double bound;
        MG_CHECK(mg_lazy_lp_solve(ctx, program, &bound, &incumbent->stopped));
        MG_CHECK(mg_round_cut(ctx, &cuts.ising.graph, program->x, incumbent->trial));
        mg_offer_trial(incumbent);
        if (!mg_offer_bound(ctx, incumbent, cuts.ising.constant + bound)) break;
        rows = program->row_count;
        MG_CHECK(triplets ? mg_add_cycles(ctx, &cuts)
                          : add_rooted_triangles(ctx, &cuts.ising, program));
        incumbent->stopped = mg_should_stop(ctx);
    }
done:
    mg_cut_program_free(&cuts);
    return err;
}
