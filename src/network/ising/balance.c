/* One vertex of any frustrated cycle must go, so the search branches on such a cycle. */
#include "network/ising/balance.h"

#include <string.h>

enum { MOST_REMOVED = 2, UNSEEN = -1 };

/* The search may look at this many arcs, and at each arc this many times more. */
static const double FREE_WORK = 2e7, MOST_PASSES = 50;

typedef struct balancer {
    const mg_ising *ising;
    bool *removed, *side;
    int *parent, *depth, *queue;
    int *cycles[MOST_REMOVED + 1]; /* by the number of vertices that may still go */
    int *hits;
    double work_left;
} balancer;

static int cycle_through(const balancer *s, int a, int b, int *cycle)
{
    int length = 0;
    while (a != b) {
        int *deeper = s->depth[a] > s->depth[b] ? &a : &b;
        cycle[length++] = *deeper;
        *deeper = s->parent[*deeper];
    }
    cycle[length++] = a;
    return length;
}

static int cycle_in_component(balancer *s, int start, int *cycle)
{
    const mg_graph *graph = &s->ising->graph;
    s->depth[s->queue[0] = start] = 0;
    for (int done = 0, count = 1; done < count; done++) {
        int v = s->queue[done];
        s->work_left -= (double)(graph->first_arc[v + 1] - graph->first_arc[v]);
        for (size_t a = graph->first_arc[v]; a < graph->first_arc[v + 1]; a++) {
            int u = graph->arcs[a].to;
            double weight = s->ising->weight[graph->arcs[a].edge];
            if (weight == 0 || s->removed[u]) continue;
            bool side = s->side[v] != (weight > 0);
            if (s->depth[u] != UNSEEN) {
                if (s->side[u] != side) return cycle_through(s, u, v, cycle);
                continue;
            }
            s->side[u] = side;
            s->parent[u] = v;
            s->depth[s->queue[count++] = u] = s->depth[v] + 1;
        }
    }
    return 0;
}

/* Lists the vertices of a frustrated cycle, and returns how many; 0 if there is none. */
static int frustrated_cycle(balancer *s, int *cycle)
{
    int count = s->ising->graph.vertex_count, length = 0;
    s->work_left -= count;
    for (int v = 0; v < count; v++) s->depth[v] = UNSEEN;
    for (int v = count - 1; v >= 0 && !length; v--)
        if (s->depth[v] == UNSEEN && !s->removed[v]) length = cycle_in_component(s, v, cycle);
    return length;
}

/* A vertex that balances the graph alone is on every frustrated cycle, so each failure strikes out
 * all the candidates that its cycle avoids. */
static bool balance_by_one(balancer *s, int *vertex)
{
    int *candidates = s->cycles[1], count = frustrated_cycle(s, candidates);
    while (count && s->work_left > 0) {
        *vertex = candidates[count / 2];
        s->removed[*vertex] = true;
        int length = frustrated_cycle(s, s->cycles[0]), kept = 0;
        s->removed[*vertex] = false;
        if (!length) return true;
        for (int i = 0; i < length; i++) s->hits[s->cycles[0][i]] = 1;
        for (int i = 0; i < count; i++)
            if (s->hits[candidates[i]]) candidates[kept++] = candidates[i];
        for (int i = 0; i < length; i++) s->hits[s->cycles[0][i]] = 0;
        count = kept;
    }
    return false;
}

static bool has_three_disjoint_cycles(balancer *s)
{
    int length = 1;
    for (int round = 0; round <= MOST_REMOVED && length; round++) {
        length = frustrated_cycle(s, s->cycles[0]);
        for (int i = 0; i < length; i++) s->removed[s->cycles[0][i]] = true;
    }
    memset(s->removed, 0, (size_t)s->ising->graph.vertex_count);
    return length > 0;
}

static int fewest_removed(balancer *s, int *vertices)
{
    int *cycle = s->cycles[2], length = frustrated_cycle(s, cycle);
    if (!length) return 0;
    if (has_three_disjoint_cycles(s)) return MOST_REMOVED + 1;
    if (balance_by_one(s, &vertices[0])) return 1;
    for (int i = 0; i < length && s->work_left > 0; i++) {
        s->removed[vertices[0] = cycle[i]] = true;
        if (balance_by_one(s, &vertices[1])) return 2;
        s->removed[cycle[i]] = false;
    }
    return MOST_REMOVED + 1;
}

margent_error mg_find_balance(margent_context *ctx, const mg_ising *ising, margent_balance *balance)
{
    int count = ising->graph.vertex_count;
    mg_pool pool = {0};
    balancer s = {.ising = ising,
                  .removed = MG_NEW(&pool, bool, count),
                  .side = MG_NEW(&pool, bool, count),
                  .parent = MG_NEW(&pool, int, count),
                  .depth = MG_NEW(&pool, int, count),
                  .queue = MG_NEW(&pool, int, count),
                  .hits = MG_NEW(&pool, int, count),
                  .work_left = FREE_WORK + MOST_PASSES * (count + 2.0 * ising->graph.edge_count)};
    for (int i = 0; i <= MOST_REMOVED; i++) s.cycles[i] = MG_NEW(&pool, int, count);
    margent_error err = mg_pool_check(ctx, &pool);
    if (!err) {
        int fewest = fewest_removed(&s, balance->variables);
        bool known = fewest <= MOST_REMOVED || s.work_left > 0;
        balance->kind = known ? MARGENT_BALANCED + fewest : MARGENT_BALANCE_UNKNOWN;
        balance->count = fewest <= MOST_REMOVED ? fewest : 0;
    }
    mg_pool_free(&pool);
    return err;
}

const char *margent_balance_text(margent_balance_kind kind)
{
    switch (kind) {
    case MARGENT_BALANCED:
        return "balanced";
    case MARGENT_ALMOST_BALANCED:
        return "almost balanced";
    case MARGENT_2_ALMOST_BALANCED:
        return "2-almost balanced";
    case MARGENT_UNBALANCED:
        return "not 2-almost balanced";
    default:
        return "unknown";
    }
}
