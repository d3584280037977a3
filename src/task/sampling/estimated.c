#include "task/sampling/estimated.h"

#include <math.h>

#include "network/chains/estimate.h"
#include "task/sampling/fit.h"

/* No noise explains an error of more than this many standard errors, of the fit and its estimate.
 */
static const double MOST_ERROR = 10;

margent_error mg_fit_approximately(mg_inquiry *inquiry, mg_ridge *ridge, margent_result *result)
{
    margent_context *ctx = inquiry->ctx;
    mg_targets targets = ridge ? ridge->targets : inquiry->targets;
    if (result->repaired) targets.p = result->repaired;
    const mg_layout *layout = targets.layout, *sources = mg_sources(layout);
    double *cells = MG_NEW(&result->pool, double, layout->cell_count);
    double *errors = MG_NEW(&result->pool, double, sources->cell_count);
    mg_estimate estimate = {.marginals = MG_NEW(&result->pool, double, sources->cell_count),
                            .standard_errors = errors};
    MG_TRY(mg_pool_check(ctx, &result->pool));
    MG_TRY(mg_fit_by_sampling(ctx, &targets, ridge, &inquiry->options, &inquiry->proof));
    MG_TRY(mg_estimate_marginals(ctx, &inquiry->proof.network, sources, inquiry->options.seed,
                                 MG_SAMPLING_PRECISION, &estimate));
    for (size_t s = 0; s < sources->cell_count; s++) errors[s] *= errors[s];
    mg_derive_squares(layout, errors, cells);
    estimate.standard_error = 0;
    for (size_t c = 0; c < layout->cell_count; c++)
        estimate.standard_error = fmax(estimate.standard_error, sqrt(cells[c]));
    mg_derive_cells(layout, estimate.marginals, cells);
    mg_verdict *verdict = &inquiry->verdict;
    verdict->status = MARGENT_UNDECIDED;
    verdict->entropy = NAN;
    verdict->max_error = mg_max_error(&targets, cells);
    for (size_t c = 0; ridge && c < layout->cell_count; c++) {
        if (!(ridge->penalties[c].curvature > 0)) continue;
        double wanted = mg_conjugate_of(&ridge->penalties[c], inquiry->proof.multipliers[c]).z;
        verdict->max_error = fmax(verdict->max_error, fabs(cells[c] - wanted));
    }
    if (ridge) result->repaired = cells;
    result->standard_error = estimate.standard_error;
    result->inference = "gibbs";
    if (mg_should_stop(ctx)) return MARGENT_OK;
    if (!estimate.chains_agree)
        result->reason = "independent chains disagree, so sampling cannot tell this model's cells";
    else if (verdict->max_error > MOST_ERROR * fmax(estimate.standard_error, MG_SAMPLING_PRECISION))
        result->reason = "the sampled fit misses the tables by more than its noise; a check "
                         "tells whether they are consistent";
    else
        verdict->status = MARGENT_APPROXIMATE;
    return MARGENT_OK;
}
