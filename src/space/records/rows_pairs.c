/* Second moments over rows: pair by pair where a row is in few events, and by BLAS otherwise. */
#include "space/records/rows_index.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/cost.h"
#include "numeric/dense.h"

enum { PANEL_ROWS = 256 };

/* For each cell of the bundles, the events at home in that bundle that hold in it. */
typedef struct event_lists {
    size_t *start;
    int *events;
    size_t capacity;
} event_lists;

/* Whether each variable of the event has its state in `assignment`, or any state but -1. */
static bool event_matches(const mg_events *events, int event, const int *assignment, bool any_state)
{
    for (int i = events->start[event]; i < events->start[event + 1]; i++) {
        int state = assignment[events->variable[i]];
        if (any_state ? state < 0 : state != events->state[i]) return false;
    }
    return true;
}

static margent_error list_events(margent_context *ctx, const mg_layout *bundles,
                                 const mg_events *events, mg_pool *pool, event_lists *lists)
{
    int *assignment = MG_NEW(pool, int, (size_t)bundles->variable_count);
    int *order = MG_NEW(pool, int, (size_t)events->count); /* those that have a home come first */
    lists->start = MG_NEW(pool, size_t, bundles->cell_count + 1);
    MG_TRY(mg_pool_check(ctx, pool));
    MG_TRY(MG_RESERVE(ctx, lists->events, lists->capacity, (size_t)events->count));
    for (int v = 0; v < bundles->variable_count; v++) assignment[v] = -1;
    for (int e = 0; e < events->count; e++) order[e] = e;

    size_t length = 0;
    for (int b = 0, housed = 0; b < bundles->table_count; b++) {
        int first = housed;
        mg_cell_states(bundles, b, 0, assignment);
        for (int i = first; i < events->count; i++) {
            int event = order[i];
            if (!event_matches(events, event, assignment, true)) continue;
            order[i] = order[housed];
            order[housed++] = event;
        }
        for (size_t c = 0; c < bundles->tables[b].cell_count; c++) {
            mg_cell_states(bundles, b, c, assignment);
            MG_TRY(MG_RESERVE(ctx, lists->events, lists->capacity, length + housed - first));
            for (int i = first; i < housed; i++)
                if (event_matches(events, order[i], assignment, false))
                    lists->events[length++] = order[i];
            lists->start[bundles->tables[b].first_cell + c + 1] = length;
        }
        for (int i = 0; i < bundles->tables[b].arity; i++) assignment[mg_scope(bundles, b)[i]] = -1;
    }
    return MARGENT_OK;
}

static int events_of_row(const mg_row_index *index, const event_lists *lists, size_t row, int *held)
{
    int count = 0;
    for (int b = 0; b < index->bundles.table_count; b++) {
        int cell = index->row_cells[(size_t)b * index->row_count + row];
        for (size_t i = lists->start[cell]; i < lists->start[cell + 1]; i++)
            held[count++] = lists->events[i];
    }
    return count;
}

static void add_scattered(const mg_row_index *index, const event_lists *lists, size_t n,
                          const double *weights, int *held, double *pairs)
{
    for (size_t r = 0; r < index->row_count; r++) {
        double weight = weights[r];
        if (weight == 0) continue;
        int count = events_of_row(index, lists, r, held);
        for (int i = 0; i < count; i++) {
            double *line = pairs + (size_t)held[i] * n;
            for (int j = 0; j <= i; j++) line[held[j]] += weight;
        }
    }
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++) pairs[i * n + j] += pairs[j * n + i];
}

static void add_dense(int threads, const mg_row_index *index, const event_lists *lists, int n,
                      const double *weights, int *held, double *panel, double *pairs)
{
    for (size_t r = 0; r < index->row_count;) {
        int filled = 0;
        for (; filled < PANEL_ROWS && r < index->row_count; r++) {
            if (weights[r] == 0) continue;
            double *line = panel + (size_t)filled++ * (size_t)n, root = sqrt(weights[r]);
            memset(line, 0, (size_t)n * sizeof *line);
            int count = events_of_row(index, lists, r, held);
            for (int i = 0; i < count; i++) line[held[i]] = root;
        }
        mg_add_products(threads, &(mg_rank_update){n, filled, n, 1, panel, pairs, true});
    }
}

static double row_cost(double events, double ns_per_entry)
{
    return ns_per_entry * events * (events + 1) / 2;
}

/* Judged on a few evenly spaced rows. */
static bool scattered_is_cheaper(const mg_row_index *index, const event_lists *lists, int n,
                                 int *held)
{
    double saving = 0;
    for (size_t r = 0; r < index->row_count; r += 1 + index->row_count / 64)
        saving += n + row_cost(n, MG_PRODUCT_COST) -
                  row_cost(events_of_row(index, lists, r, held), MG_RECORD_PAIR_COST);
    return saving >= 0;
}

margent_error mg_row_pairs(margent_context *ctx, const mg_row_index *index, const mg_events *events,
                           const double *weights, double *pairs)
{
    margent_error err = MARGENT_OK;
    size_t n = (size_t)events->count;
    if (!n) return MARGENT_OK;
    mg_pool pool = {0};
    event_lists lists = {0};
    int *held = MG_NEW(&pool, int, n);
    MG_CHECK(list_events(ctx, &index->bundles, events, &pool, &lists));
    memset(pairs, 0, n * n * sizeof *pairs);
    if (scattered_is_cheaper(index, &lists, events->count, held)) {
        add_scattered(index, &lists, n, weights, held, pairs);
    } else {
        size_t height = index->row_count < PANEL_ROWS ? index->row_count : PANEL_ROWS;
        double *panel = MG_NEW(&pool, double, height *n);
        MG_CHECK(mg_pool_check(ctx, &pool));
        add_dense(ctx->threads, index, &lists, events->count, weights, held, panel, pairs);
    }
done:
    free(lists.events);
    mg_pool_free(&pool);
    return err;
}

double mg_row_pairs_cost(const mg_row_index *index, int event_count)
{
    double n = event_count, held = fmin(n, (double)index->layout->scope_length);
    double per_row =
        2 * held + fmin(row_cost(held, MG_RECORD_PAIR_COST), n + row_cost(n, MG_PRODUCT_COST));
    return (double)index->row_count * per_row + n * n;
}
