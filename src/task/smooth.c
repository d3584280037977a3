#include "task/smooth.h"

#include "space/open.h"
#include "task/fit/ridge.h"
#include "task/sampling/estimated.h"

/* A problem without zones, and a zone, count as their own single zone. */
static const margent_problem *zone_of(const margent_problem *problem, size_t zone)
{
    return problem->zone_count ? &problem->zones[zone] : problem;
}

const char *mg_smoothing_obstacle(const margent_problem *problem, margent_task task,
                                  const margent_options *options)
{
    if (task != MARGENT_FIT && task != MARGENT_POPULATE) return "tasks other than fit and populate";
    if (options->repair) return "`repair=true`; choose one of them";
    if (mg_calibrates(options)) return "bounds or limits on weights, or `distance=`";
    if (problem->records.replicate_count) return "`replicates=`";
    if (mg_tying_level(problem)) return "a table by a larger area";
    for (size_t z = 0; !z || z < problem->zone_count; z++) {
        mg_targets targets = mg_problem_targets(zone_of(problem, z));
        for (size_t c = 0; c < problem->layout.cell_count; c++)
            if (isnan(targets.p[c]) && mg_is_known(&targets, c))
                return "ranges or rounded figures; give a figure and a sigma for each cell";
        if (!mg_total_is_fixed(&targets)) return "a total that is not exact; give `total=`";
    }
    return NULL;
}

margent_error mg_check_smoothing(margent_context *ctx, const margent_problem *problem,
                                 margent_task task, const margent_options *options)
{
    if (!mg_smooths(options)) return MARGENT_OK;
    if (!(options->smoothing >= 0 && isfinite(options->smoothing)))
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "`smoothing=` needs a positive number");
    const char *obstacle = mg_smoothing_obstacle(problem, task, options);
    if (obstacle)
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "smoothing does not go with %s", obstacle);
    if (options->smoothing == 0 && !problem->noisy)
        return mg_fail(
            ctx, MARGENT_ERROR_USAGE,
            "`smooth=true` chooses its strength from sigmas, and these tables have none. "
            "Add a column sigma, or give a strength such as `smoothing=1`");
    return MARGENT_OK;
}

static margent_error fit_exactly(mg_inquiry *inquiry, mg_ridge *ridge, margent_result *result)
{
    margent_context *ctx = inquiry->ctx;
    const margent_options *options = &inquiry->options;
    const mg_smoothing *smoothing = ridge->smoothing;
    mg_verdict *verdict = &inquiry->verdict;
    mg_oracle *oracle = NULL;
    margent_error err = MARGENT_OK;
    bool choose = options->smoothing == 0 && result->problem->noisy, holds;
    double *cells = MG_NEW(&result->pool, double, inquiry->targets.layout->cell_count);
    MG_CHECK(mg_pool_check(ctx, &result->pool));
    MG_CHECK(mg_oracle_open(ctx, smoothing->targets.layout, &smoothing->targets.space,
                            options->inference, &oracle));
    MG_CHECK(mg_ridge_fit(ctx, ridge, oracle, options, choose, &inquiry->proof));
    MG_CHECK(mg_is_smoothed(ctx, smoothing, oracle, ridge->gauge.strength, options->tolerance,
                            &inquiry->proof, cells, &verdict->entropy, &holds));
    if (!holds) goto done;
    verdict->status = MARGENT_SMOOTHED;
    result->repaired = cells;
done:
    mg_oracle_free(oracle);
    return err;
}

/* Held cells show as they were given, and unknown ones stay so. */
static void tidy(mg_inquiry *inquiry, double *cells)
{
    const mg_targets *given = &inquiry->targets;
    for (size_t c = 0; c < given->layout->cell_count; c++)
        if (given->sigma[c] == 0 || isnan(given->p[c])) cells[c] = given->p[c];
    inquiry->verdict.distance = mg_distance(given, cells, inquiry->options.norm);
}

margent_error mg_smooth(mg_inquiry *inquiry, margent_result *result)
{
    margent_context *ctx = inquiry->ctx;
    margent_error err = MARGENT_OK;
    mg_smoothing smoothing;
    mg_ridge ridge = {0};
    mg_proof_free(&inquiry->proof);
    inquiry->verdict = (mg_verdict){MARGENT_UNDECIDED, NAN, NAN, NAN, {.bound = NAN}};
    MG_CHECK(mg_smoothing_open(ctx, &inquiry->targets, result->problem->noisy,
                               result->problem->has_prior, &smoothing));
    MG_CHECK(mg_ridge_open(ctx, &smoothing, inquiry->options.smoothing, &ridge));
    MG_CHECK(inquiry->options.method == MARGENT_METHOD_SAMPLING
                 ? mg_fit_approximately(inquiry, &ridge, result)
                 : fit_exactly(inquiry, &ridge, result));
    result->smoothing = ridge.gauge.strength;
    if (inquiry->verdict.status == MARGENT_UNDECIDED) result->repaired = NULL;
    if (result->repaired) tidy(inquiry, result->repaired);
done:
    mg_pool_free(&ridge.pool);
    mg_smoothing_free(&smoothing);
    return err;
}
