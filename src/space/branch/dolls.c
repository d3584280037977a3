/* Russian doll search (Verfaillie, Lemaitre and Schiex, 1996) for spins s = +-1 that maximise the
 * sum of coupling * s * s. It solves the last vertex, the last two, and so on. With some spins set,
 * the rest can gain no more than their own optimum plus the sizes of the fields on them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "space/branch/searches.h"

enum { N = MG_MOST_DOLLS, LANES = 4, NODES_PER_POLL = 1 << 16 };

typedef struct dolls {
    double coupling[N][N];  /* by place in the order; a row has only the places after its own */
    double field[N + 1][N]; /* per depth */
    double optimum[N + 1];  /* of the places from this one on */
    double spin[N], best_spin[N], best;
    int vertex[N], count, padded;
    long nodes;
    margent_context *ctx;
    bool stopped;
} dolls;

static double strength_of(const mg_ising *ising, int vertex)
{
    const mg_graph *graph = &ising->graph;
    double sum = 0;
    for (size_t a = graph->first_arc[vertex]; a < graph->first_arc[vertex + 1]; a++)
        sum += fabs(ising->weight[graph->arcs[a].edge]);
    return sum;
}

/* The strongest vertices come first, where they decide most. Returns the score of a cut less the
 * sum of coupling * s * s. */
static double arrange(dolls *d, const mg_ising *ising)
{
    const mg_graph *graph = &ising->graph;
    double strength[N], constant = ising->constant;
    int place[N] = {0};
    for (int v = 0; v < d->count; v++) strength[v] = strength_of(ising, v);
    for (int v = 0; v < d->count; v++) {
        for (int u = 0; u < d->count; u++)
            place[v] += strength[u] > strength[v] || (strength[u] == strength[v] && u < v);
        d->vertex[place[v]] = v;
    }
    for (int e = 0; e < graph->edge_count; e++) {
        int a = place[graph->edges[e].a], b = place[graph->edges[e].b];
        d->coupling[a < b ? a : b][a < b ? b : a] = -ising->weight[e] / 2;
        constant += ising->weight[e] / 2;
    }
    return constant;
}

/* Writes the fields on the later places once this one has its spin, and returns their sizes. */
static inline double pass_on(dolls *d, int at, double spin)
{
    const double *restrict before = d->field[at], *restrict coupling = d->coupling[at];
    double *restrict after = d->field[at + 1], sizes[LANES] = {0}, passed = 0;
    int first = (at + 1) / LANES * LANES;
    for (int j = first; j < d->padded; j += LANES)
#pragma omp simd
        for (int l = 0; l < LANES; l++)
            sizes[l] += fabs(after[j + l] = before[j + l] + spin * coupling[j + l]);
    for (int j = first; j <= at; j++) passed += fabs(after[j]);
    return (sizes[0] + sizes[1]) + (sizes[2] + sizes[3]) - passed;
}

/* Sets the spin at a place, and searches the later ones. `value` is that of the earlier ones. */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than there are dolls
MG_VECTORISED static void search(dolls *d, int at, double value, int sides)
{
    if (at == d->count) {
        d->best = value;
        memcpy(d->best_spin, d->spin, sizeof d->spin);
        return;
    }
    if (++d->nodes % NODES_PER_POLL == 0) d->stopped = mg_should_stop(d->ctx);
    double spin = copysign(1, d->field[at][at]);
    for (int side = 0; side < sides && !d->stopped; side++, spin = -spin) {
        double reached = value + spin * d->field[at][at];
        d->spin[at] = spin;
        if (reached + pass_on(d, at, spin) + d->optimum[at + 1] > d->best)
            search(d, at + 1, reached, 2);
    }
}

static double field_on(const dolls *d, int first, int at)
{
    double field = 0;
    for (int j = first; j < d->count; j++)
        field += (d->coupling[at][j] + d->coupling[j][at]) * d->best_spin[j];
    return field;
}

/* Starts from the last doll's optimum, improved by single flips. */
static void open_doll(dolls *d, int first)
{
    d->best_spin[first] = 1;
    for (int flips = 1, round = 0; flips && round < N; round++) {
        flips = 0;
        d->best = 0;
        for (int at = first; at < d->count; at++) {
            double gain = field_on(d, first, at) * d->best_spin[at];
            d->best += gain / 2;
            if (gain >= 0 || round == N - 1) continue;
            d->best_spin[at] *= -1;
            flips++;
        }
    }
    memset(d->field[first], 0, sizeof d->field[first]);
}

/* A doll that was not solved gains no more over the next than its first vertex's couplings. */
static void solve(dolls *d)
{
    for (int first = d->count - 1; first >= 0; first--) {
        open_doll(d, first);
        search(d, first, 0, 1); /* flipping every spin changes nothing */
        d->optimum[first] = d->stopped ? d->optimum[first + 1] : d->best;
        for (int j = first; d->stopped && j < d->count; j++)
            d->optimum[first] += fabs(d->coupling[first][j]);
    }
}

margent_error mg_search_dolls(margent_context *ctx, const mg_ising *ising, mg_incumbent *incumbent)
{
    mg_pool pool = {0};
    dolls *d = MG_NEW(&pool, dolls, 1);
    if (!d) return mg_out_of_memory(ctx);
    d->ctx = ctx;
    d->count = ising->graph.vertex_count;
    d->padded = (d->count + LANES - 1) / LANES * LANES;
    double constant = arrange(d, ising), spin_of[N] = {0};
    solve(d);
    for (int at = 0; at < d->count; at++) spin_of[d->vertex[at]] = d->best_spin[at];
    for (int v = 0; v < mg_added_vertex(ising); v++)
        incumbent->trial[v] = spin_of[v] != spin_of[mg_added_vertex(ising)];
    mg_offer_trial(incumbent);
    mg_best *best = incumbent->best;
    best->bound = d->stopped ? fmin(best->bound, constant + d->optimum[0]) : best->score;
    incumbent->stopped = d->stopped;
    mg_pool_free(&pool);
    return MARGENT_OK;
}
