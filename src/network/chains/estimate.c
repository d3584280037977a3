#include "network/chains/estimate.h"

#include <math.h>
#include <stdlib.h>

/* Estimated nanoseconds of work on one core. Counting work, not time, keeps results repeatable. */
static const double RUN_IN_BUDGET = 1e10, ESTIMATE_BUDGET = 3e10;

margent_error mg_estimate_marginals(margent_context *ctx, const mg_network *network,
                                    const mg_layout *wanted, uint64_t seed, double precision,
                                    mg_estimate *estimate)
{
    margent_error err;
    mg_chains chains;
    MG_CHECK(mg_chains_init(ctx, &chains, network, wanted, seed, MG_CHAINS_ESTIMATE));
    mg_chains_space(&chains, mg_chains_run_in(ctx, &chains, RUN_IN_BUDGET, estimate));
    double most = ESTIMATE_BUDGET / mg_chains_cost(&chains);
    while (estimate->chains_agree && estimate->standard_error > precision &&
           (double)chains.length < most &&
           !mg_progress(ctx, "estimating", NAN, NAN, estimate->standard_error)) {
        double length = (double)chains.length;
        double needed = 1.05 * length * pow(estimate->standard_error / precision, 2);
        mg_chains_run(ctx, &chains, (size_t)(fmin(fmin(needed, most), 4 * length) - length) + 1, 0,
                      NULL);
        mg_chains_summarise(&chains, estimate);
    }
done:
    mg_chains_free(&chains);
    return err;
}

struct mg_draws {
    mg_chains chains;
    mg_layout variables; /* a table for each */
    int next;            /* the chain whose state is the next draw */
    long gap;
};

/* The chains' mixing is judged on the one-way margins, which the slow modes show in. */
static margent_error start_draws(margent_context *ctx, const mg_network *network, uint64_t seed,
                                 mg_draws *draws, bool *chains_agree)
{
    mg_layout *variables = &draws->variables;
    mg_chains *chains = &draws->chains;
    MG_TRY(mg_layout_init(ctx, variables, network->layout.variable_count, network->layout.states));
    for (int v = 0; v < variables->variable_count; v++)
        MG_TRY(mg_layout_add(ctx, variables, &v, 1));
    MG_TRY(mg_chains_init(ctx, chains, network, variables, seed, MG_CHAINS_DRAW));
    mg_estimate estimate = {.marginals = MG_NEW(&chains->pool, double, variables->cell_count)};
    MG_TRY(mg_pool_check(ctx, &chains->pool));
    /* After twice the integrated autocorrelation time, about e^-4 of a correlation is left. */
    draws->gap = lround(2 * mg_chains_run_in(ctx, chains, RUN_IN_BUDGET, &estimate));
    *chains_agree = estimate.chains_agree;
    return MARGENT_OK;
}

margent_error mg_draws_new(margent_context *ctx, const mg_network *network, uint64_t seed,
                           mg_draws **draws, bool *chains_agree)
{
    *draws = calloc(1, sizeof **draws);
    if (!*draws) return mg_out_of_memory(ctx);
    margent_error err = start_draws(ctx, network, seed, *draws, chains_agree);
    if (!err) return MARGENT_OK;
    mg_draws_free(*draws);
    *draws = NULL;
    return err;
}

margent_error mg_draws_next(margent_context *ctx, mg_draws *draws, size_t count, mg_rows *rows)
{
    for (size_t i = 0; i < count; i++) {
        if (draws->next == 0) {
            if (mg_should_stop(ctx))
                return mg_fail(ctx, MARGENT_ERROR_STOPPED, "stopped before all rows were drawn");
            mg_chains_sweep(&draws->chains, draws->gap);
        }
        MG_TRY(mg_rows_add(ctx, rows, draws->chains.walkers[draws->next].state, 1));
        draws->next = (draws->next + 1) % MG_CHAINS;
    }
    return MARGENT_OK;
}

void mg_draws_free(mg_draws *draws)
{
    if (!draws) return;
    mg_chains_free(&draws->chains);
    mg_layout_free(&draws->variables);
    free(draws);
}
