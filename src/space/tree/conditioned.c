#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/cost.h"
#include "space/tree/moments.h"

/* Each event as cells of the smallest table that has its variables. */
typedef struct hosts {
    int *table;
    size_t *start, *cells, capacity;
    int *assignment;
} hosts;

double mg_conditioned_cost(const mg_program *tree, int event_count)
{
    return event_count * (tree->cost + MG_CONDITIONED_PAIR_COST * event_count / 2);
}

static bool has_event(const mg_layout *layout, int table, const mg_events *events, int e)
{
    for (int k = events->start[e]; k < events->start[e + 1]; k++) {
        bool found = false;
        for (int i = 0; i < layout->tables[table].arity; i++)
            found |= mg_scope(layout, table)[i] == events->variable[k];
        if (!found) return false;
    }
    return true;
}

static margent_error find_host(margent_context *ctx, const mg_layout *layout,
                               const mg_events *events, int e, hosts *h)
{
    int host = -1;
    for (int t = 0; t < layout->table_count; t++)
        if ((host < 0 || layout->tables[t].cell_count < layout->tables[host].cell_count) &&
            has_event(layout, t, events, e))
            host = t;
    if (host < 0) return mg_fail(ctx, MARGENT_ERROR_USAGE, "an event lies within no table");
    const mg_table *table = &layout->tables[host];
    size_t end = h->start[e];
    MG_TRY(MG_RESERVE(ctx, h->cells, h->capacity, end + table->cell_count));
    for (size_t c = 0; c < table->cell_count; c++) {
        bool holds = true;
        mg_cell_states(layout, host, c, h->assignment);
        for (int k = events->start[e]; k < events->start[e + 1]; k++)
            holds &= h->assignment[events->variable[k]] == events->state[k];
        if (holds) h->cells[end++] = table->first_cell + c;
    }
    h->table[e] = host;
    h->start[e + 1] = end;
    return MARGENT_OK;
}

static double probability(const hosts *h, int e, const double *marginals)
{
    double sum = 0;
    for (size_t i = h->start[e]; i < h->start[e + 1]; i++) sum += marginals[h->cells[i]];
    return sum;
}

/* The marginals given event e. `clamped` starts and ends as a copy of `theta`. */
static margent_error condition(margent_context *ctx, mg_program *tree, const hosts *h, int e,
                               const double *theta, double *clamped, double *given)
{
    const mg_table *table = &tree->layout->tables[h->table[e]];
    for (size_t c = 0; c < table->cell_count; c++) clamped[table->first_cell + c] = -INFINITY;
    for (size_t i = h->start[e]; i < h->start[e + 1]; i++)
        clamped[h->cells[i]] = theta[h->cells[i]];
    MG_TRY(mg_program_sum(ctx, tree, clamped));
    MG_TRY(mg_program_backward(ctx, tree, given));
    memcpy(clamped + table->first_cell, theta + table->first_cell,
           table->cell_count * sizeof *theta);
    return MARGENT_OK;
}

margent_error mg_conditioned_pairs(margent_context *ctx, mg_program *tree, const double *theta,
                                   const double *marginals, const mg_events *events, double *pairs)
{
    margent_error err = MARGENT_OK;
    const mg_layout *layout = tree->layout;
    mg_pool pool = {0};
    hosts h = {.table = MG_NEW(&pool, int, (size_t)events->count),
               .start = MG_NEW(&pool, size_t, (size_t)events->count + 1),
               .assignment = MG_NEW(&pool, int, (size_t)layout->variable_count)};
    double *clamped = MG_COPY(&pool, double, theta, layout->cell_count);
    double *given = MG_NEW(&pool, double, layout->cell_count);
    MG_CHECK(mg_pool_check(ctx, &pool));
    mg_pacer pacer = {.ctx = ctx};
    for (int e = 0; e < events->count; e++, pairs += events->count) {
        MG_CHECK(mg_pace(&pacer, tree->cost + MG_CONDITIONED_PAIR_COST * e));
        MG_CHECK(find_host(ctx, layout, events, e, &h));
        double own = pairs[e] = probability(&h, e, marginals);
        if (own > 0 && e > 0) MG_CHECK(condition(ctx, tree, &h, e, theta, clamped, given));
        for (int f = 0; f < e; f++) pairs[f] = own * probability(&h, f, given);
    }
done:
    free(h.cells);
    mg_pool_free(&pool);
    return err;
}
