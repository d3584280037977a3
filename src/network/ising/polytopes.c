/* The marginal and cut polytopes for users' own points. The uprooted graph has an edge per value of
 * a point: first from each variable to the added vertex, then the user's. */
#include <limits.h>
#include <math.h>

#include "margent/ising.h"
#include "network/ising/cycles.h"

static margent_error check_graph(margent_context *ctx, const margent_graph *graph)
{
    int n = graph->variable_count;
    if (n < 0 || graph->edge_count < 0 || graph->edge_count >= INT_MAX / 2 - n)
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "a graph cannot have %d variables and %d edges", n,
                       graph->edge_count);
    for (int e = 0; e < graph->edge_count; e++) {
        int a = graph->ends[2 * e], b = graph->ends[2 * e + 1];
        if (a < 0 || b < 0 || a >= n || b >= n || a == b)
            return mg_fail(ctx, MARGENT_ERROR_USAGE,
                           "edge %d joins %d and %d, which are not two of the %d variables", e, a,
                           b, n);
    }
    return MARGENT_OK;
}

/* Both directions keep the variables' values, and give an edge `ends` times their sum plus `own`
 * times its value. */
static margent_error map_point(margent_context *ctx, const margent_graph *graph, double ends,
                               double own, const double *from, double *to)
{
    MG_TRY(check_graph(ctx, graph));
    int n = graph->variable_count;
    for (int v = 0; v < n; v++) to[v] = from[v];
    for (int e = 0; e < graph->edge_count; e++)
        to[n + e] =
            ends * (from[graph->ends[2 * e]] + from[graph->ends[2 * e + 1]]) + own * from[n + e];
    return MARGENT_OK;
}

margent_error margent_marginals_to_cut(margent_context *ctx, const margent_graph *graph,
                                       const double *marginals, double *cut)
{
    MG_CHARGE_TO(ctx);
    return map_point(ctx, graph, 1, -2, marginals, cut);
}

margent_error margent_cut_to_marginals(margent_context *ctx, const margent_graph *graph,
                                       const double *cut, double *marginals)
{
    MG_CHARGE_TO(ctx);
    return map_point(ctx, graph, 0.5, -0.5, cut, marginals);
}

static margent_error uproot_graph(margent_context *ctx, const margent_graph *given, mg_pool *pool,
                                  mg_graph *graph)
{
    int n = given->variable_count, *seen_from = MG_NEW(pool, int, n + 1);
    *graph = (mg_graph){.vertex_count = n + 1, .edge_count = n + given->edge_count};
    graph->edges = MG_NEW(pool, mg_edge, graph->edge_count);
    MG_TRY(mg_pool_check(ctx, pool));
    for (int v = 0; v < n; v++) graph->edges[v] = (mg_edge){v, n};
    for (int e = 0; e < given->edge_count; e++)
        graph->edges[n + e] = (mg_edge){given->ends[2 * e], given->ends[2 * e + 1]};
    MG_TRY(mg_graph_link(ctx, pool, graph));
    for (int v = 0; v < n; v++)
        for (size_t a = graph->first_arc[v]; a < graph->first_arc[v + 1]; a++) {
            int to = graph->arcs[a].to;
            if (seen_from[to] == v + 1)
                return mg_fail(ctx, MARGENT_ERROR_USAGE, "two edges join %d and %d", v, to);
            seen_from[to] = v + 1;
        }
    return MARGENT_OK;
}

/* An inequality of at most three terms, with room for them. */
typedef struct short_inequality {
    int length, edges[3];
    double signs[3], limit, excess;
} short_inequality;

/* The most broken of RMET's inequalities: the rooted triangles, and 0 <= x <= 1. */
static short_inequality worst_rooted(const mg_graph *graph, const double *cut)
{
    short_inequality worst = {0};
    for (int e = 0; e < graph->edge_count; e++) {
        bool high = cut[e] > 0.5;
        short_inequality it = {1, {e}, {high ? 1 : -1}, high, high ? cut[e] - 1 : -cut[e]};
        if (it.excess > worst.excess) worst = it;
        if (e < graph->vertex_count - 1) continue;
        it = (short_inequality){.length = 3, .edges = {e, graph->edges[e].a, graph->edges[e].b}};
        it.excess = mg_triangle_excess(cut, it.edges, it.signs, &it.limit);
        if (it.excess > worst.excess) worst = it;
    }
    return worst;
}

margent_error margent_cut_violation(margent_context *ctx, const margent_graph *graph,
                                    margent_polytope polytope, const double *cut, double tolerance,
                                    double *coefficients, double *limit, double *excess)
{
    MG_CHARGE_TO(ctx);
    *limit = *excess = 0;
    MG_TRY(check_graph(ctx, graph));
    if (!(tolerance >= 0)) return mg_fail(ctx, MARGENT_ERROR_USAGE, "the tolerance is 0 or more");
    for (int e = 0; e < graph->variable_count + graph->edge_count; e++) {
        if (!isfinite(cut[e]))
            return mg_fail(ctx, MARGENT_ERROR_USAGE, "value %d of the cut is not finite", e);
        coefficients[e] = 0;
    }
    mg_pool pool = {0};
    mg_graph uprooted;
    mg_cycle_finder *finder = NULL;
    margent_error err;
    MG_CHECK(uproot_graph(ctx, graph, &pool, &uprooted));
    short_inequality rooted = worst_rooted(&uprooted, cut);
    const mg_cycle *worst =
        &(mg_cycle){rooted.length, rooted.edges, rooted.signs, rooted.limit, rooted.excess};
    size_t count = rooted.excess > tolerance;
    if (!count && polytope == MARGENT_MET) {
        MG_CHECK(mg_cycle_finder_new(ctx, &uprooted, &finder));
        MG_CHECK(mg_find_cycles(ctx, finder, cut, tolerance, &worst, &count));
        if (!count && mg_should_stop(ctx))
            err = mg_fail(ctx, MARGENT_ERROR_STOPPED, "stopped before every cycle was tried");
    }
    if (!count) goto done;
    for (int i = 0; i < worst->length; i++) {
        coefficients[worst->edges[i]] = worst->signs[i];
        *excess += worst->signs[i] * cut[worst->edges[i]];
    }
    *excess -= *limit = worst->limit;
done:
    mg_cycle_finder_free(finder);
    mg_pool_free(&pool);
    return err;
}
