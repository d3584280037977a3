/* For spins s and any diagonal U, s' A s is at most trace U + n lambda, if lambda + U - A is
 * positive definite (Delorme and Poljak, 1993). */
#include <math.h>

#include "numeric/dense.h"
#include "space/branch/searches.h"

enum { BISECTIONS = 14 };
static const double ROUNDING = 1e-12;

static bool is_definite(const mg_ising *ising, const double *diagonal, double lambda,
                        double *matrix)
{
    const mg_graph *graph = &ising->graph;
    size_t n = (size_t)graph->vertex_count;
    for (size_t i = 0; i < n * n; i++) matrix[i] = i % (n + 1) ? 0 : lambda + diagonal[i / n];
    for (int e = 0; e < graph->edge_count; e++) {
        size_t a = (size_t)graph->edges[e].a, b = (size_t)graph->edges[e].b;
        matrix[a * n + b] = matrix[b * n + a] = ising->weight[e] / 4;
    }
    return mg_cholesky((int)n, matrix);
}

margent_error mg_bound_by_spectrum(margent_context *ctx, const mg_ising *ising, mg_best *best)
{
    const mg_graph *graph = &ising->graph;
    size_t n = (size_t)graph->vertex_count;
    mg_pool pool = {0};
    double *diagonal = MG_NEW(&pool, double, n), *matrix = MG_NEW(&pool, double, (n * n));
    margent_error err;
    MG_CHECK(mg_pool_check(ctx, &pool));
    /* The norms of A's rows suit U, as lambda + U is near twice them for random couplings. */
    double constant = ising->constant, low = 0, high = 0;
    for (int e = 0; e < graph->edge_count; e++) {
        double weight = ising->weight[e];
        constant += weight / 2;
        diagonal[graph->edges[e].a] += weight * weight / 16;
        diagonal[graph->edges[e].b] += weight * weight / 16;
    }
    for (size_t v = 0; v < n; v++) {
        diagonal[v] = 2 * sqrt(diagonal[v]);
        constant += diagonal[v];
        low = fmin(low, -diagonal[v]);
        high = fmax(high, sqrt((double)n) * diagonal[v]); /* enough, by Gershgorin's theorem */
    }
    double slack = ROUNDING * (double)n * high;
    for (int i = 0; i < BISECTIONS && !mg_should_stop(ctx); i++) {
        double middle = (low + high) / 2;
        *(is_definite(ising, diagonal, middle, matrix) ? &high : &low) = middle;
    }
    best->bound = fmin(best->bound, constant + (double)n * (high + slack));
done:
    mg_pool_free(&pool);
    return err;
}
