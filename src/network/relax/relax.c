#include "network/relax/relax.h"

#include <math.h>
#include <string.h>

#include "network/approx/logs.h"
#include "network/ising/ising.h"

bool mg_is_tight(const mg_best *best)
{
    return best->bound == -INFINITY ||
           (isfinite(best->score) && best->bound - best->score <= 1e-9 + 1e-12 * fabs(best->score));
}

void mg_offer_trial(mg_incumbent *incumbent)
{
    double score = mg_climb(&incumbent->rounder, incumbent->trial);
    if (!(score > incumbent->best->score)) return;
    incumbent->best->score = score;
    memcpy(incumbent->best->assignment, incumbent->trial,
           (size_t)incumbent->network->layout.variable_count * sizeof(int));
}

bool mg_offer_bound(margent_context *ctx, mg_incumbent *incumbent, double bound)
{
    incumbent->rounds++;
    incumbent->best->bound = fmin(incumbent->best->bound, bound);
    if (mg_is_tight(incumbent->best)) return false;
    incumbent->stopped |= mg_progress(ctx, "relaxation", NAN, NAN, NAN);
    return !incumbent->stopped;
}

double mg_sum_of_maxima(const mg_network *network)
{
    double sum = 0;
    for (int t = 0; t < network->layout.table_count; t++) {
        const mg_table *table = &network->layout.tables[t];
        sum += mg_largest(network->log + table->first_cell, table->cell_count);
    }
    return sum;
}

margent_error mg_relax(margent_context *ctx, const mg_network *network, int level, mg_best *best,
                       int *rounds, bool *finished)
{
    mg_pool pool = {0};
    mg_incumbent incumbent = {.network = network,
                              .best = best,
                              .trial = MG_NEW(&pool, int, network->layout.variable_count)};
    best->score = -INFINITY;
    best->bound = mg_sum_of_maxima(network);
    margent_error err;
    MG_CHECK(mg_pool_check(ctx, &pool));
    MG_CHECK(mg_rounder_init(ctx, network, &incumbent.rounder));

    bool as_cut = mg_is_binary_pairwise(&network->layout) && !incumbent.rounder.domains.any_zero;
    if (as_cut) MG_CHECK(mg_relax_cuts(ctx, &incumbent, level > 2));
    if (!as_cut || (level > 3 && !mg_is_tight(best) && !incumbent.stopped))
        MG_CHECK(mg_relax_clusters(ctx, &incumbent, level));
    if (mg_is_tight(best)) best->bound = best->score;
    *rounds = incumbent.rounds;
    *finished = mg_is_tight(best) || !incumbent.stopped;
done:
    mg_rounder_free(&incumbent.rounder);
    mg_pool_free(&pool);
    return err;
}
