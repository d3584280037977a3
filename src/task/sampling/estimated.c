#include "task/sampling/estimated.h"

#include <math.h>

#include "network/chains/estimate.h"
#include "task/sampling/fit.h"

/* No noise explains an error of more than this many standard errors, of the fit and its estimate.
 */
static const double MOST_ERROR = 10;

margent_error mg_fit_approximately(mg_inquiry *inquiry, margent_result *result)
{
    margent_context *ctx = inquiry->ctx;
    mg_targets targets = inquiry->targets;
    if (result->repaired) targets.p = result->repaired;
    mg_estimate estimate = {.marginals = MG_NEW(&result->pool, double, targets.layout->cell_count)};
    MG_TRY(mg_pool_check(ctx, &result->pool));
    MG_TRY(mg_fit_by_sampling(ctx, &targets, &inquiry->options, &inquiry->proof));
    MG_TRY(mg_estimate_marginals(ctx, &inquiry->proof.network, targets.layout,
                                 inquiry->options.seed, MG_SAMPLING_PRECISION, &estimate));
    mg_verdict *verdict = &inquiry->verdict;
    verdict->status = MARGENT_UNDECIDED;
    verdict->entropy = NAN;
    verdict->max_error = mg_max_error(&targets, estimate.marginals);
    result->standard_error = estimate.standard_error;
    result->inference = "gibbs";
    if (mg_should_stop(ctx)) return MARGENT_OK;
    if (!estimate.chains_agree)
        result->reason = "independent chains disagree, so sampling cannot tell this model's cells";
    else if (verdict->max_error > MOST_ERROR * fmax(estimate.standard_error, MG_SAMPLING_PRECISION))
        result->reason =
            "the sampled fit misses the tables by more than its noise; `margent check` "
            "tells whether they are consistent";
    else
        verdict->status = MARGENT_APPROXIMATE;
    return MARGENT_OK;
}
