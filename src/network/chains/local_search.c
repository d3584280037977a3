#include "network/chains/local_search.h"

#include <math.h>
#include <string.h>

#include "base/cost.h"
#include "base/features.h"
#include "base/stop.h"
#include "base/threads.h"
#include "network/lookup.h"

/* A walk starts at an inverse temperature between the first two, and ends at the last. */
static const double HOTTEST = 0.5, COLDEST = 4;
static const double FRESH_SHARE = 0.125; /* of the walks, which start anywhere */
static const double AVERSION = 4;        /* to a shunned cell */
enum { SCATTER_EFFORT = 8, LATER_SCATTER_EFFORT = 3 };

margent_error mg_annealer_init(margent_context *ctx, const mg_layout *layout,
                               const mg_network *base, uint64_t seed, mg_annealer *s)
{
    *s = (mg_annealer){.layout = layout, .found.width = layout->variable_count, .seed = seed};
    MG_TRY(mg_network_init(ctx, &s->network, mg_sources(layout), NULL));
    MG_TRY(mg_append_as_tables(ctx, &s->network, base));
    for (size_t c = mg_sources(layout)->cell_count; c < s->network.layout.cell_count; c++)
        if (isfinite(s->network.log[c])) s->network.log[c] = 0;
    MG_TRY(mg_gibbs_init(ctx, &s->pool, &s->network, &s->gibbs));
    return mg_walkers_new(ctx, &s->pool, &s->gibbs, (size_t)ctx->threads, &s->walkers);
}

void mg_annealer_free(mg_annealer *annealer)
{
    mg_network_free(&annealer->network);
    mg_rows_free(&annealer->found);
    mg_pool_free(&annealer->pool);
}

static double finite_variance(const double *values, size_t count)
{
    double sum = 0, squares = 0, finite = 0;
    for (size_t c = 0; c < count; c++) {
        if (!isfinite(values[c])) continue;
        sum += values[c];
        squares += values[c] * values[c];
        finite++;
    }
    return finite > 0 ? fmax(0, squares - sum * sum / finite) / finite : 0;
}

/* Scales the scores so that a variable's differ by about 1 at a random assignment. */
static void load(mg_annealer *s, const double *theta)
{
    const mg_layout *layout = mg_sources(s->layout);
    mg_source_potentials(s->layout, theta, s->network.log);
    theta = s->network.log;
    double variance = 0;
    for (const mg_table *t = layout->tables; t < layout->tables + layout->table_count; t++)
        variance += t->arity * finite_variance(theta + t->first_cell, t->cell_count);
    double scale = variance > 0 ? sqrt(layout->variable_count / variance) : 1;
    for (size_t c = 0; c < layout->cell_count; c++)
        s->network.log[c] = scale * theta[c] - (s->shunned && s->shunned[c] == 0 ? AVERSION : 0);
    mg_gibbs_refresh(&s->gibbs);
}

/* Returns whether the walk ended on a possible assignment. */
static bool walk(const mg_annealer *s, const mg_rows *starts, mg_walker *walker)
{
    const mg_gibbs *gibbs = &s->gibbs;
    double first = HOTTEST * pow(COLDEST / HOTTEST, mg_random_uniform(&walker->random));
    if (starts->count && mg_random_uniform(&walker->random) >= FRESH_SHARE)
        mg_walker_place(gibbs, walker,
                        mg_row(starts, mg_random_below(&walker->random, starts->count)));
    else if (!mg_walker_scatter(gibbs, walker,
                                starts->count ? LATER_SCATTER_EFFORT : SCATTER_EFFORT))
        return false;
    for (int i = 0; i < s->sweeps; i++)
        mg_walker_sweep(gibbs, walker, first + (COLDEST - first) * i / s->sweeps);
    mg_walker_climb(gibbs, walker);
    return mg_walker_is_possible(gibbs, walker);
}

typedef struct outing {
    margent_context *ctx;
    mg_annealer *annealer;
    const double *theta;
    double threshold;
    const mg_rows *starts;
} outing;

static void record_walk(void *data, size_t i, int seat)
{
    const outing *o = data;
    mg_annealer *s = o->annealer;
    double spent = (double)i * (s->sweeps + SCATTER_EFFORT) * s->gibbs.sweep_cost;
    s->found.weight[i] = 0;
    if (spent > MG_POLL_INTERVAL && mg_should_stop(o->ctx)) return;
    mg_walker *walker = &s->walkers[seat];
    walker->random = mg_random_new(s->seed, s->walks + i);
    s->found.weight[i] =
        walk(s, o->starts, walker) && mg_score(s->layout, o->theta, walker->state) > o->threshold;
    memcpy(mg_row(&s->found, i), walker->state, (size_t)s->found.width * sizeof(int));
}

margent_error mg_anneal(margent_context *ctx, mg_annealer *s, const double *theta, double threshold,
                        const mg_rows *starts, size_t count)
{
    mg_rows *found = &s->found;
    MG_TRY(mg_rows_reserve(ctx, found, count));
    load(s, theta);
    bool heavy = (double)count * s->sweeps * s->gibbs.sweep_cost > 2 * MG_THREAD_COST;
    mg_parallel(heavy ? ctx->threads : 1, count, record_walk,
                &(outing){ctx, s, theta, threshold, starts});
    s->walks += count;
    found->count = count;
    mg_rows_drop_empty(found);
    MG_TRY(mg_rows_merge(ctx, found, NULL));
    for (size_t r = 0; r < found->count; r++)
        found->weight[r] = mg_score(s->layout, theta, mg_row(found, r));
    return MARGENT_OK;
}

void mg_keep_best_found(const mg_annealer *s, double *score, int *assignment)
{
    for (size_t r = 0; r < s->found.count; r++) {
        if (!(s->found.weight[r] > *score)) continue;
        *score = s->found.weight[r];
        memcpy(assignment, mg_row(&s->found, r), (size_t)s->found.width * sizeof *assignment);
    }
}
