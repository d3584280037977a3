/* Give an edge the length 1 - x if it is in F and x otherwise: an inequality is broken when its
 * cycle is shorter than 1. Triangles are tried directly. Longer cycles are shortest paths in the
 * graph doubled by parity, where node 2 v + p is vertex v after p (mod 2) edges of F. */
#include "network/ising/cycles.h"

#include <math.h>
#include <stdlib.h>

#include "base/heap.h"
#include "base/random.h"
#include "base/vector.h"

/* Makes the path of fewer edges win a tie, so that cycles have no needless detours. */
static const double HOP = 1e-12;
static const double NO_DISTANCE = 1e-10;

typedef struct step {
    int edge;
    bool in_f;
} step;

typedef struct found {
    size_t first;
    int length;
    double excess;
    uint64_t key; /* the same for equal inequalities */
} found;

struct mg_cycle_finder {
    const mg_graph *graph;
    const double *x;
    double tolerance;

    double *distance; /* per node; INFINITY between searches */
    step *reached_by;
    int *touched, touched_count;
    mg_heap heap;
    bool *cleared; /* per vertex: on no broken cycle */
    int *mark;     /* per vertex; 0 between uses */
    step *walk;
    int *walk_vertices;

    found *found;
    mg_cycle *cycles;
    size_t found_count;
    int *edges;
    double *signs;
    size_t step_count, edge_capacity, sign_capacity;
    mg_pool pool;
};

margent_error mg_cycle_finder_new(margent_context *ctx, const mg_graph *graph,
                                  mg_cycle_finder **finder)
{
    mg_cycle_finder *f = *finder = calloc(1, sizeof *f);
    if (!f) return mg_out_of_memory(ctx);
    size_t vertices = (size_t)graph->vertex_count, edges = (size_t)graph->edge_count;
    f->graph = graph;
    f->distance = MG_NEW(&f->pool, double, 2 * vertices);
    f->reached_by = MG_NEW(&f->pool, step, 2 * vertices);
    f->touched = MG_NEW(&f->pool, int, 2 * vertices);
    f->heap.entries = MG_NEW(&f->pool, mg_heap_entry, 8 * edges + 1);
    f->cleared = MG_NEW(&f->pool, bool, vertices);
    f->mark = MG_NEW(&f->pool, int, vertices);
    f->walk = MG_NEW(&f->pool, step, 4 * vertices);
    f->walk_vertices = MG_NEW(&f->pool, int, vertices + 1);
    f->found = MG_NEW(&f->pool, found, vertices + edges);
    f->cycles = MG_NEW(&f->pool, mg_cycle, vertices + edges);
    MG_TRY(mg_pool_check(ctx, &f->pool));
    for (size_t node = 0; node < 2 * vertices; node++) f->distance[node] = INFINITY;
    return MARGENT_OK;
}

void mg_cycle_finder_free(mg_cycle_finder *finder)
{
    if (!finder) return;
    mg_pool_free(&finder->pool);
    free(finder->edges);
    free(finder->signs);
    free(finder);
}

static double length_of(const mg_cycle_finder *f, step s)
{
    double length = s.in_f ? 1 - f->x[s.edge] : f->x[s.edge];
    return length > 0 ? length : 0;
}

static margent_error record(margent_context *ctx, mg_cycle_finder *f, const step *steps, int length)
{
    MG_TRY(MG_RESERVE(ctx, f->edges, f->edge_capacity, f->step_count + (size_t)length));
    MG_TRY(MG_RESERVE(ctx, f->signs, f->sign_capacity, f->step_count + (size_t)length));
    found cycle = {f->step_count, length, 1, 0};
    for (int i = 0; i < length; i++) {
        f->edges[f->step_count] = steps[i].edge;
        f->signs[f->step_count++] = steps[i].in_f ? 1 : -1;
        cycle.excess -= length_of(f, steps[i]);
        cycle.key += mg_random_bits(&(mg_random){2 * (uint64_t)steps[i].edge + steps[i].in_f});
    }
    f->found[f->found_count++] = cycle;
    return MARGENT_OK;
}

double mg_triangle_excess(const double *values, const int edges[static 3], double signs[static 3],
                          double *limit)
{
    double x[3] = {values[edges[0]], values[edges[1]], values[edges[2]]};
    double sum = x[0] + x[1] + x[2];
    int longest = x[0] >= x[1] && x[0] >= x[2] ? 0 : x[1] >= x[2] ? 1 : 2;
    bool all = sum - 2 > 2 * x[longest] - sum;
    for (int i = 0; i < 3; i++) signs[i] = all || i == longest ? 1 : -1;
    *limit = all ? 2 : 0;
    return all ? sum - 2 : 2 * x[longest] - sum;
}

/* Records the most broken triangle on an arc. `mark` has 1 + the edge to the arc's other end. */
static margent_error try_triangles(margent_context *ctx, mg_cycle_finder *f, mg_arc base)
{
    const mg_graph *graph = f->graph;
    double most = f->tolerance, signs[3], limit;
    step best[3] = {0};
    for (size_t a = graph->first_arc[base.to]; a < graph->first_arc[base.to + 1]; a++) {
        int edges[3] = {base.edge, graph->arcs[a].edge, f->mark[graph->arcs[a].to] - 1};
        if (edges[2] < 0) continue;
        double excess = mg_triangle_excess(f->x, edges, signs, &limit);
        /* Ties are common, and always taking the first would crowd the cuts on a few vertices. */
        mg_random noise = {(uint64_t)edges[0] << 32 | (uint64_t)edges[1]};
        if (excess <= f->tolerance || (excess += 1e-9 * mg_random_uniform(&noise)) <= most)
            continue;
        most = excess;
        for (int i = 0; i < 3; i++) best[i] = (step){edges[i], signs[i] > 0};
    }
    return most > f->tolerance ? record(ctx, f, best, 3) : MARGENT_OK;
}

/* Each edge is tried from the end with more arcs, so that a hub's are not scanned many times. */
static margent_error find_triangles(margent_context *ctx, mg_cycle_finder *f, int v)
{
    const mg_graph *graph = f->graph;
    const mg_arc *first = graph->arcs + graph->first_arc[v], *end = first + mg_arc_count(graph, v);
    margent_error err = MARGENT_OK;
    for (const mg_arc *arc = first; arc < end; arc++) f->mark[arc->to] = arc->edge + 1;
    for (const mg_arc *arc = first; arc < end && !err; arc++) {
        size_t here = mg_arc_count(graph, v), there = mg_arc_count(graph, arc->to);
        if (there < here || (there == here && arc->to < v)) err = try_triangles(ctx, f, *arc);
    }
    for (const mg_arc *arc = first; arc < end; arc++) f->mark[arc->to] = 0;
    return err;
}

static void reach(mg_cycle_finder *f, int node, double distance, step by)
{
    if (f->distance[node] == INFINITY) f->touched[f->touched_count++] = node;
    f->distance[node] = distance;
    f->reached_by[node] = by;
    mg_heap_push(&f->heap, (mg_heap_entry){.key = distance, .item = node});
}

/* Dijkstra's method from the source. A closed odd walk is two paths to one vertex, of different
 * parity, so only half its length is searched. Returns that vertex, or -1 if no walk is short. */
static int meeting_vertex(mg_cycle_finder *f, int source)
{
    const mg_graph *graph = f->graph;
    double shortest = 1 - f->tolerance;
    int meeting = -1;
    f->heap.count = 0;
    reach(f, 2 * source, 0, (step){-1, false});
    while (f->heap.count) {
        mg_heap_entry at = mg_heap_pop(&f->heap);
        if (2 * at.key >= shortest) break;
        if (at.key > f->distance[at.item]) continue;
        for (size_t a = graph->first_arc[at.item / 2]; a < graph->first_arc[at.item / 2 + 1]; a++) {
            mg_arc arc = graph->arcs[a];
            for (int in_f = 0; in_f < 2 && !f->cleared[arc.to]; in_f++) {
                int node = 2 * arc.to + ((at.item ^ in_f) & 1);
                double distance = at.key + length_of(f, (step){arc.edge, in_f}) + HOP;
                if (distance >= shortest || distance >= f->distance[node]) continue;
                reach(f, node, distance, (step){arc.edge, in_f});
                if (distance + f->distance[node ^ 1] >= shortest) continue;
                shortest = distance + f->distance[node ^ 1];
                meeting = arc.to;
            }
        }
    }
    return meeting;
}

static int other_end(const mg_graph *graph, int edge, int v)
{
    return graph->edges[edge].a + graph->edges[edge].b - v;
}

/* Lists the steps from a node back to the source, and returns how many. */
static int trace_back(const mg_cycle_finder *f, int node, step *steps)
{
    int count = 0;
    for (step s = f->reached_by[node]; s.edge >= 0; s = f->reached_by[node]) {
        steps[count++] = s;
        node = 2 * other_end(f->graph, s.edge, node / 2) + ((node ^ s.in_f) & 1);
    }
    return count;
}

/* Follows the closed walk from `v`, cuts out its even loops, and records the first odd one. */
static margent_error record_odd_loop(margent_context *ctx, mg_cycle_finder *f, int v, int length)
{
    int kept = 0, start = 0;
    bool odd = false;
    f->mark[f->walk_vertices[0] = v] = 1;
    for (int i = 0; i < length && !odd; i++) {
        v = other_end(f->graph, f->walk[i].edge, v);
        f->walk[kept++] = f->walk[i];
        f->walk_vertices[kept] = v;
        if (!f->mark[v]) {
            f->mark[v] = kept + 1;
            continue;
        }
        start = f->mark[v] - 1;
        for (int j = start; j < kept; j++) odd ^= f->walk[j].in_f;
        if (odd) break;
        while (--kept > start) f->mark[f->walk_vertices[kept]] = 0;
    }
    for (int j = 0; j <= kept; j++) f->mark[f->walk_vertices[j]] = 0;
    /* Going along an edge and back has length 1, so only rounding can make it look broken. */
    return odd && kept - start > 2 ? record(ctx, f, f->walk + start, kept - start) : MARGENT_OK;
}

static margent_error find_long_cycle(margent_context *ctx, mg_cycle_finder *f, int source)
{
    int meeting = meeting_vertex(f, source), length = 0;
    if (meeting >= 0) {
        int back = trace_back(f, 2 * meeting, f->walk);
        length = back + trace_back(f, 2 * meeting + 1, f->walk + back);
        for (int i = back, j = length - 1; i < j; i++, j--) {
            step swapped = f->walk[i];
            f->walk[i] = f->walk[j];
            f->walk[j] = swapped;
        }
    }
    while (f->touched_count) {
        int node = f->touched[--f->touched_count];
        /* A broken cycle through a vertex at no distance would have been found from here. */
        if (meeting < 0 && f->distance[node] <= NO_DISTANCE) f->cleared[node / 2] = true;
        f->distance[node] = INFINITY;
    }
    return length ? record_odd_loop(ctx, f, meeting, length) : MARGENT_OK;
}

static int by_key(const void *left, const void *right)
{
    uint64_t a = ((const found *)left)->key, b = ((const found *)right)->key;
    return (a > b) - (a < b);
}

static int most_broken_first(const void *left, const void *right)
{
    const mg_cycle *a = left, *b = right;
    if (a->excess != b->excess) return a->excess < b->excess ? 1 : -1;
    return a->length - b->length;
}

static size_t list_distinct(mg_cycle_finder *f)
{
    size_t count = 0;
    qsort(f->found, f->found_count, sizeof *f->found, by_key);
    for (size_t i = 0; i < f->found_count; i++) {
        found it = f->found[i];
        if (i && it.key == f->found[i - 1].key) continue;
        mg_cycle cycle = {it.length, f->edges + it.first, f->signs + it.first, -1, it.excess};
        for (int j = 0; j < it.length; j++) cycle.limit += cycle.signs[j] > 0;
        f->cycles[count++] = cycle;
    }
    qsort(f->cycles, count, sizeof *f->cycles, most_broken_first);
    return count;
}

margent_error mg_find_cycles(margent_context *ctx, mg_cycle_finder *finder, const double *x,
                             double tolerance, const mg_cycle **cycles, size_t *count)
{
    int vertices = finder->graph->vertex_count;
    finder->x = x;
    finder->tolerance = tolerance;
    finder->found_count = finder->step_count = 0;
    for (int v = 0; v < vertices; v++) {
        finder->cleared[v] = false;
        MG_TRY(find_triangles(ctx, finder, v));
    }
    /* Paths give at most one cycle per vertex, which is not worth it when triangles abound. */
    bool enough = finder->found_count >= (size_t)vertices;
    for (int v = 0; v < vertices && !enough && !mg_should_stop(ctx); v++)
        if (!finder->cleared[v]) MG_TRY(find_long_cycle(ctx, finder, v));
    *count = list_distinct(finder);
    *cycles = finder->cycles;
    return MARGENT_OK;
}

margent_error mg_round_cut(margent_context *ctx, const mg_graph *graph, const double *x, int *sides)
{
    mg_pool pool = {0};
    mg_heap_entry *edges = MG_NEW(&pool, mg_heap_entry, graph->edge_count);
    mg_side *forest = MG_NEW(&pool, mg_side, graph->vertex_count);
    margent_error err;
    MG_CHECK(mg_pool_check(ctx, &pool));
    for (int e = 0; e < graph->edge_count; e++)
        edges[e] = (mg_heap_entry){.key = fmin(x[e], 1 - x[e]), .item = e};
    qsort(edges, (size_t)graph->edge_count, sizeof *edges, mg_compare_doubles /* their keys */);
    mg_sides_reset(forest, graph->vertex_count);
    for (int i = 0; i < graph->edge_count; i++) {
        int e = edges[i].item;
        mg_sides_join(forest, graph->edges[e].a, graph->edges[e].b, x[e] > 0.5);
    }
    bool last = mg_sides_find(forest, graph->vertex_count - 1).flipped;
    for (int v = 0; v < graph->vertex_count - 1; v++)
        sides[v] = mg_sides_find(forest, v).flipped != last;
done:
    mg_pool_free(&pool);
    return err;
}
