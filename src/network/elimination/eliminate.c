#include "network/elimination/eliminate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/cost.h"
#include "base/heap.h"
#include "base/stop.h"

/* A variable with more neighbours than this is not worth the count of its missing edges. */
enum { MOST_COUNTED = 64 };
static const double CROWDED = 1e30;
static const double WORK_PER_VARIABLE = 30; /* for the heap and the lists, in looked-up edges */

typedef struct vertex {
    int first;   /* of its links, or 0; links to eliminated variables are dropped when met */
    int degree;  /* neighbours left */
    int touched; /* the last step, from 1, that changed its key */
    int covered; /* the most variables in an earlier clique's remainder that it is part of */
    double own_bits, bits; /* log2 of its states, and of its clique's cells */
    double noise;
} vertex;

typedef struct link {
    int to, next;
} link;

typedef struct graph {
    const int *states;
    mg_rule rule;
    double most_bits, work;
    vertex *vertices;
    link *links; /* link 0 is unused; the two directions of an edge are adjacent */
    size_t link_count, link_capacity;
    uint64_t *edges; /* a hash set */
    size_t edge_mask;
    mg_heap heap; /* of the variables that are left */
    int *stale, stale_count, step;
} graph;

static uint64_t edge_key(int a, int b)
{
    return a < b ? (uint64_t)a << 32 | (uint64_t)b : (uint64_t)b << 32 | (uint64_t)a;
}

static uint64_t *edge_slot(graph *g, uint64_t key)
{
    size_t at = (key * 0x9e3779b97f4a7c15U >> 32) & g->edge_mask;
    while (g->edges[at] && g->edges[at] != key) at = (at + 1) & g->edge_mask;
    g->work++;
    return &g->edges[at];
}

static bool adjacent(graph *g, int a, int b)
{
    return *edge_slot(g, edge_key(a, b)) != 0;
}

static margent_error resize_edges(margent_context *ctx, graph *g, size_t size)
{
    free(g->edges);
    g->edges = calloc(size, sizeof *g->edges);
    if (!g->edges) return mg_out_of_memory(ctx);
    g->edge_mask = size - 1;
    for (size_t l = 1; l < g->link_count; l += 2) {
        uint64_t key = edge_key(g->links[l].to, g->links[l + 1].to);
        *edge_slot(g, key) = key;
    }
    return MARGENT_OK;
}

static void add_link(graph *g, int from, int to)
{
    vertex *v = &g->vertices[from];
    g->links[g->link_count] = (link){to, v->first};
    v->first = (int)g->link_count++;
    v->degree++;
    v->bits += g->vertices[to].own_bits;
}

static margent_error add_edge(margent_context *ctx, graph *g, int a, int b)
{
    if (2 * g->link_count > g->edge_mask) MG_TRY(resize_edges(ctx, g, 4 * (g->edge_mask + 1)));
    MG_TRY(MG_RESERVE(ctx, g->links, g->link_capacity, g->link_count + 2));
    *edge_slot(g, edge_key(a, b)) = edge_key(a, b);
    add_link(g, a, b);
    add_link(g, b, a);
    return MARGENT_OK;
}

static void list_neighbours(graph *g, int v, int *list)
{
    for (int *at = &g->vertices[v].first; *at;) {
        link *l = &g->links[*at];
        if (g->heap.place[l->to] < 0) {
            *at = l->next;
        } else {
            *list++ = l->to;
            at = &l->next;
        }
    }
}

static double fill_of(graph *g, int v)
{
    int list[MOST_COUNTED] = {0}, degree = g->vertices[v].degree;
    bool weighted = g->rule.measure == MG_LEAST_WEIGHTED_FILL;
    double fill = 0;
    list_neighbours(g, v, list);
    for (int i = 0; i < degree; i++)
        for (int j = 0; j < i; j++)
            if (!adjacent(g, list[i], list[j]))
                fill += weighted ? (double)g->states[list[i]] * g->states[list[j]] : 1;
    return fill;
}

static double key_of(graph *g, int v)
{
    const vertex *x = &g->vertices[v];
    if (g->rule.measure == MG_LEAST_RANK) return x->degree < 2 ? -1 : g->rule.rank[v];
    if (x->degree > MOST_COUNTED || x->bits > g->most_bits) return CROWDED * (1 + x->bits);
    if (g->rule.measure == MG_LEAST_CELLS) return x->bits + x->noise;
    /* Rounding keeps sums of logarithms from breaking ties by chance. */
    return fill_of(g, v) * (1 + x->noise / 2) + (round(64 * x->bits) / 64 + 4 * x->noise) / 256;
}

static mg_heap_entry entry_of(graph *g, int v)
{
    return (mg_heap_entry){.key = key_of(g, v), .item = v, .rank = -v};
}

static void touch(graph *g, int v)
{
    if (g->vertices[v].touched == g->step) return;
    g->vertices[v].touched = g->step;
    g->stale[g->stale_count++] = v;
}

/* A new edge lowers the fill of the variables next to both its ends. */
static void touch_common(graph *g, int a, int b)
{
    if (g->rule.measure >= MG_LEAST_CELLS) return;
    int few = g->vertices[a].degree < g->vertices[b].degree ? a : b, other = a + b - few;
    for (int l = g->vertices[few].first; l; l = g->links[l].next) {
        const vertex *x = &g->vertices[g->links[l].to];
        if (g->heap.place[g->links[l].to] >= 0 && x->touched != g->step &&
            adjacent(g, g->links[l].to, other))
            touch(g, g->links[l].to);
    }
}

static margent_error remove_vertex(margent_context *ctx, graph *g, int v, const int *list)
{
    vertex *x = &g->vertices[v];
    mg_heap_pop(&g->heap);
    g->stale_count = 0;
    for (int i = 0; i < x->degree; i++) {
        vertex *y = &g->vertices[list[i]];
        y->degree--;
        y->bits -= x->own_bits;
        touch(g, list[i]);
    }
    for (int i = 0; i < x->degree; i++)
        for (int j = 0; j < i; j++) {
            if (adjacent(g, list[i], list[j])) continue;
            touch_common(g, list[i], list[j]);
            MG_TRY(add_edge(ctx, g, list[i], list[j]));
        }
    /* A neighbour left with no other neighbours has a clique inside v's. */
    for (int i = 0; i < x->degree; i++) {
        vertex *y = &g->vertices[list[i]];
        y->covered = y->degree == x->degree - 1 || y->covered == y->degree + 2 ? y->degree + 1 : 0;
    }
    for (int i = 0; i < g->stale_count; i++)
        mg_heap_replace(&g->heap, (size_t)g->heap.place[g->stale[i]], entry_of(g, g->stale[i]));
    return MARGENT_OK;
}

static margent_error fill_graph(margent_context *ctx, graph *g, const mg_layout *layout)
{
    for (int v = 0; v < layout->variable_count; v++) {
        double bits = log2(layout->states[v]);
        double noise = g->rule.random ? mg_random_uniform(g->rule.random) : 0;
        g->vertices[v] = (vertex){.own_bits = bits, .bits = bits, .noise = noise};
    }
    MG_TRY(resize_edges(ctx, g, 128));
    for (int t = 0; t < layout->table_count; t++) {
        const int *scope = mg_scope(layout, t);
        for (int i = 0; i < layout->tables[t].arity; i++)
            for (int j = 0; j < i; j++)
                if (!adjacent(g, scope[i], scope[j])) MG_TRY(add_edge(ctx, g, scope[i], scope[j]));
    }
    for (int v = 0; v < layout->variable_count; v++) mg_heap_push(&g->heap, entry_of(g, v));
    return MARGENT_OK;
}

static margent_error run(margent_context *ctx, graph *g, double most_cells, mg_elimination *e)
{
    size_t given_links = g->link_count;
    mg_pacer pacer = {.ctx = ctx, .patient = true};
    for (int step = 0; g->heap.count; step++) {
        int v = g->heap.entries[0].item;
        const vertex *x = &g->vertices[v];
        if (x->degree > e->width) e->width = x->degree;
        if (x->covered != x->degree + 1) e->cells += round(exp2(x->bits));
        if (e->cells > most_cells) return MARGENT_OK;
        e->order[step] = v;
        e->start[step + 1] = e->start[step] + (size_t)x->degree;
        MG_TRY(MG_RESERVE(ctx, e->joined, e->capacity, e->start[step + 1]));
        list_neighbours(g, v, e->joined + e->start[step]);
        g->step = step + 1;
        /* All that is left becomes one clique, in which any order will do. */
        if ((size_t)x->degree + 1 == g->heap.count) g->rule.measure = MG_LEAST_CELLS;
        double before = g->work;
        MG_TRY(remove_vertex(ctx, g, v, e->joined + e->start[step]));
        MG_TRY(mg_pace(&pacer, MG_LOOKUP_COST * (g->work - before + WORK_PER_VARIABLE)));
    }
    e->complete = true;
    e->perfect = g->link_count == given_links;
    return MARGENT_OK;
}

margent_error mg_eliminate(margent_context *ctx, const mg_layout *layout, mg_rule rule,
                           double most_cells, mg_elimination *elimination)
{
    margent_error err = MARGENT_OK;
    size_t count = (size_t)layout->variable_count;
    mg_pool pool = {0};
    graph g = {.states = layout->states,
               .rule = rule,
               .most_bits = log2(most_cells) + 1e-9,
               .vertices = MG_NEW(&pool, vertex, count),
               .link_count = 1,
               .heap = {MG_NEW(&pool, mg_heap_entry, count), MG_NEW(&pool, int, count), 0},
               .stale = MG_NEW(&pool, int, count)};
    *elimination = (mg_elimination){.order = calloc(count + 1, sizeof(int)),
                                    .start = calloc(count + 1, sizeof(size_t))};
    pool.failed |= !elimination->order || !elimination->start;
    MG_CHECK(mg_pool_check(ctx, &pool));
    MG_CHECK(fill_graph(ctx, &g, layout));
    MG_CHECK(run(ctx, &g, most_cells, elimination));
    elimination->work = g.work + WORK_PER_VARIABLE * (double)count;
done:
    free(g.links);
    free(g.edges);
    mg_pool_free(&pool);
    return err;
}

void mg_elimination_free(mg_elimination *elimination)
{
    free(elimination->order);
    free(elimination->start);
    free(elimination->joined);
    *elimination = (mg_elimination){0};
}
