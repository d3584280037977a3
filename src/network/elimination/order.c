#include "network/elimination/order.h"

#include <math.h>
#include <string.h>

#include "base/incidence.h"

/* A tree is worth this many looked-up edges of search for each of its cells. */
static const double WORK_PER_CELL = 0.06;
/* The most search in all: for a better tree, and for any tree at all. */
static const double MOST_WORK = 5e7, MOST_WORK_IN_VAIN = 2e6;
enum { PATIENCE = 36 }; /* attempts in a row that find nothing better */

/* The tables that each variable is in, and a breadth-first search through them. */
typedef struct sweep {
    mg_incidence incidence;
    int *queue, *rank;
    int *seen, *table_seen, search; /* the last search that came by */
} sweep;

typedef struct contest {
    margent_context *ctx;
    const mg_layout *layout;
    double most_cells, work;
    int fruitless; /* attempts since the best order was found */
    mg_elimination *best;
} contest;

static margent_error open_sweep(margent_context *ctx, const mg_layout *layout, mg_pool *pool,
                                sweep *s)
{
    size_t count = (size_t)layout->variable_count;
    *s = (sweep){.queue = MG_NEW(pool, int, count),
                 .rank = MG_NEW(pool, int, count),
                 .seen = MG_NEW(pool, int, count),
                 .table_seen = MG_NEW(pool, int, (size_t)layout->table_count)};
    MG_TRY(mg_pool_check(ctx, pool));
    return mg_incidence_build(ctx, layout, pool, &s->incidence);
}

/* Queues the component of `origin` from place `first` on, nearest first. Returns where it ends. */
static int visit(const mg_layout *layout, sweep *s, int origin, int first)
{
    int end = first;
    s->seen[s->queue[end++] = origin] = ++s->search;
    for (int at = first; at < end; at++)
        for (int k = 0; k < mg_degree(&s->incidence, s->queue[at]); k++) {
            int t = mg_tables_with(&s->incidence, s->queue[at])[k];
            if (s->table_seen[t] == s->search) continue;
            s->table_seen[t] = s->search;
            for (int i = 0; i < layout->tables[t].arity; i++) {
                int v = mg_scope(layout, t)[i];
                if (s->seen[v] != s->search) s->seen[s->queue[end++] = v] = s->search;
            }
        }
    return end;
}

/* Ranks each component from one far end to the other. On a grid or a band, where the greedy rules
 * leave ragged borders that meet in a wide clique, this front stays as short as it can be. */
static void rank_by_distance(const mg_layout *layout, sweep *s, mg_random *random)
{
    int count = layout->variable_count, earlier = s->search, first = 0;
    int offset = (int)mg_random_below(random, (size_t)count);
    for (int i = 0; i < count; i++) {
        int v = (i + offset) % count;
        if (s->seen[v] > earlier) continue;
        int end = visit(layout, s, v, first);
        first = visit(layout, s, s->queue[end - 1], first);
    }
    for (int at = 0; at < count; at++) s->rank[s->queue[at]] = count - at;
}

static margent_error attempt(contest *s, mg_rule rule)
{
    mg_elimination trial;
    const mg_elimination *best = s->best;
    margent_error err =
        mg_eliminate(s->ctx, s->layout, rule, best->complete ? best->cells : s->most_cells, &trial);
    s->work += trial.work;
    s->fruitless++;
    if (!err && trial.complete && (!best->complete || trial.cells < best->cells)) {
        mg_elimination_free(s->best);
        *s->best = trial;
        s->fruitless = 0;
    } else {
        mg_elimination_free(&trial);
    }
    return err;
}

static bool worth_more(const contest *s)
{
    if (s->work > MOST_WORK_IN_VAIN && mg_should_stop(s->ctx)) return false;
    if (!s->best->complete) return s->work < fmin(WORK_PER_CELL * s->most_cells, MOST_WORK_IN_VAIN);
    return !s->best->perfect && s->work < fmin(WORK_PER_CELL * s->best->cells, MOST_WORK);
}

margent_error mg_find_order(margent_context *ctx, const mg_layout *layout, double most_cells,
                            mg_elimination *best)
{
    static const int MEASURES[] = {MG_LEAST_RANK, MG_LEAST_WEIGHTED_FILL, MG_LEAST_CELLS,
                                   MG_LEAST_FILL, MG_LEAST_WEIGHTED_FILL, MG_LEAST_FILL};
    enum { CYCLE = sizeof MEASURES / sizeof *MEASURES };
    MG_TRY(mg_eliminate(ctx, layout, (mg_rule){.measure = MG_LEAST_FILL}, most_cells, best));
    contest s = {ctx, layout, most_cells, best->work, 0, best};
    if (best->complete && !worth_more(&s)) return MARGENT_OK;
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    mg_random random = mg_random_new(0, 0);
    sweep levels;
    MG_CHECK(open_sweep(ctx, layout, &pool, &levels));
    for (int i = 0; !i || (s.fruitless < PATIENCE && worth_more(&s)); i++) {
        mg_rule rule = {MEASURES[i % CYCLE], levels.rank, i > 2 ? &random : NULL};
        if (rule.measure == MG_LEAST_RANK) rank_by_distance(layout, &levels, &random);
        MG_CHECK(attempt(&s, rule));
    }
done:
    mg_pool_free(&pool);
    return err;
}
