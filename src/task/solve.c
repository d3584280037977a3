/* The public entry point: checks the request, then runs one job or one per zone. */
#include <math.h>
#include <stdlib.h>

#include "margent/oracle.h"
#include "proof/options.h"
#include "space/open.h"
#include "task/gaps.h"
#include "task/job.h"
#include "task/populate/population.h"
#include "task/replicates.h"
#include "task/smooth.h"
#include "task/unspread.h"

static const double MOST_TOLERANCE = 0.1;
static const double MOST_BOUNDED_CELLS = 1e6;

static margent_error check_over(margent_context *ctx, const margent_problem *problem,
                                const margent_options *options)
{
    if (options->over_count < 0 || (options->over_count && !options->over))
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "`over` must have `over_count` variables");
    if (options->whole && isnan(problem->zone_count ? problem->zones->total : problem->total))
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "`whole=` needs counts, or shares with `total=`");
    if (options->whole && options->repair)
        return mg_fail(ctx, MARGENT_ERROR_USAGE,
                       "`whole=` does not go with `repair=true`, whose tables need not be whole");
    for (int i = 0; i < options->over_count; i++) {
        int variable = options->over[i];
        if (variable < 0 || variable >= problem->layout.variable_count)
            return mg_fail(ctx, MARGENT_ERROR_USAGE, "there is no variable %d", variable);
        for (int j = 0; j < i; j++)
            if (options->over[j] == variable)
                return mg_fail(ctx, MARGENT_ERROR_USAGE, "`over=` names '%s' twice",
                               problem->variables[variable].name);
    }
    double cells = mg_scope_cells(problem->layout.states, options->over, options->over_count);
    if (cells > MOST_BOUNDED_CELLS)
        return mg_fail(ctx, MARGENT_ERROR_TOO_WIDE, "`over=` crosses %.3g cells; the limit is %.0f",
                       cells, MOST_BOUNDED_CELLS);
    return MARGENT_OK;
}

static margent_error check_method(margent_context *ctx, margent_task task,
                                  const margent_options *options)
{
    bool sampled = options->method == MARGENT_METHOD_SAMPLING;
    if (sampled && task != MARGENT_FIT)
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "`method=sampling` applies only to fit");
    if (options->inference == MARGENT_INFERENCE_BRANCH_AND_CUT && !sampled &&
        (task == MARGENT_FIT || task == MARGENT_POPULATE))
        return mg_fail(ctx, MARGENT_ERROR_USAGE,
                       "branch and cut finds best assignments, which is not enough for a fit; on a "
                       "wide graph use `fit()` with `method=sampling`");
    return MARGENT_OK;
}

static margent_error check_callbacks(margent_context *ctx, const margent_oracle *oracle,
                                     margent_task task, const margent_options *options)
{
    if (!oracle) return MARGENT_OK;
    if (task == MARGENT_BOUNDS || options->method == MARGENT_METHOD_SAMPLING)
        return mg_fail(ctx, MARGENT_ERROR_USAGE,
                       "bounds and sampling do not work with a user's oracle");
    if (task == MARGENT_FIT && !oracle->partition)
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "a fit needs the oracle's partition callback");
    if ((task == MARGENT_REPAIR || task == MARGENT_SUPPORT || options->repair) && !oracle->maximise)
        return mg_fail(ctx, MARGENT_ERROR_USAGE,
                       "a repair or a support needs the oracle's maximise callback");
    return MARGENT_OK;
}

static margent_error check_weighting(margent_context *ctx, const margent_problem *problem,
                                     margent_task task, const margent_options *options)
{
    if (!mg_calibrates(options)) return MARGENT_OK;
    double low = options->weight_low, high = options->weight_high;
    const char *name = mg_has_limits(options)    ? "weight-limits"
                       : low == 0 && isinf(high) ? "distance"
                                                 : "weight-bounds";
    if (!(low >= 0 && low <= 1 && high >= 1))
        return mg_fail(
            ctx, MARGENT_ERROR_USAGE,
            "`weight-bounds=` LO,HI needs 0 <= LO <= 1 <= HI, because the design weights "
            "are scaled to the total");
    if (!(options->weight_min >= 0 && isfinite(options->weight_min) &&
          options->weight_min <= options->weight_max))
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "`weight-limits=` LO,HI needs 0 <= LO <= HI");
    if (options->distance == MARGENT_DISTANCE_LOGIT && !(low < 1 && high > 1 && isfinite(high)))
        return mg_fail(ctx, MARGENT_ERROR_USAGE,
                       "`distance=logit` needs `weight-bounds=` LO,HI with LO < 1 < HI");
    if (!problem->distinct.count ||
        ((mg_has_limits(options) || options->distance) && !problem->records.count))
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "`%s=` needs records as the `prior=`", name);
    bool unbounded = low == 0 && isinf(high) && !mg_has_limits(options);
    bool scaled = true;
    for (size_t z = 0; z < (problem->zone_count ? problem->zone_count : 1); z++) {
        const margent_problem *zone = problem->zone_count ? &problem->zones[z] : problem;
        scaled &= zone->totals.high == 0 || (zone->own_scale && unbounded);
    }
    if (!scaled)
        return mg_fail(ctx, MARGENT_ERROR_USAGE,
                       "`%s=` needs an exact total to scale the design weights to; give `total=`",
                       name);
    if (task != MARGENT_CHECK && task != MARGENT_REPAIR && task != MARGENT_FIT)
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "`%s=` applies to check, repair and fit", name);
    return MARGENT_OK;
}

margent_error mg_check_options(margent_context *ctx, const margent_problem *problem,
                               margent_task task, const margent_options *options)
{
    if ((unsigned)task > MARGENT_BOUNDS || (unsigned)options->method > MARGENT_METHOD_SAMPLING ||
        (unsigned)options->inference > MARGENT_INFERENCE_BRANCH_AND_CUT ||
        (unsigned)options->norm > MARGENT_NORM_L2 || (unsigned)options->ties > MARGENT_TIES_ANY ||
        (unsigned)options->distance > MARGENT_DISTANCE_LOGIT)
        return mg_fail(ctx, MARGENT_ERROR_USAGE,
                       "unknown task, method, inference, norm, ties or distance");
    double tolerance = mg_tolerance(options, problem->total);
    if (!(tolerance >= MG_LEAST_TOLERANCE && tolerance <= MOST_TOLERANCE))
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "the tolerance must lie between %g and %g",
                       MG_LEAST_TOLERANCE, MOST_TOLERANCE);
    MG_TRY(check_method(ctx, task, options));
    MG_TRY(check_callbacks(ctx, problem->user_oracle, task, options));
    return check_weighting(ctx, problem, task, options);
}

static margent_error check_areas(margent_context *ctx, const margent_problem *problem,
                                 margent_task task, const margent_options *options)
{
    const char *what = task == MARGENT_BOUNDS                       ? "`bounds()`"
                       : options->method == MARGENT_METHOD_SAMPLING ? "`method=sampling`"
                       : options->distance                          ? "`distance=`"
                       : mg_has_limits(options)                     ? "`weight-limits=`"
                       : problem->records.replicate_count           ? "`replicates=`"
                                                                    : NULL;
    for (int t = 0; t < problem->layout.table_count; t++) {
        const mg_table_info *table = &problem->tables[t];
        if (table->level && what)
            return mg_fail(ctx, MARGENT_ERROR_USAGE,
                           "%s does not go with a table by a larger area, such as %s", what,
                           table->name);
    }
    return MARGENT_OK;
}

static margent_error check_request(margent_context *ctx, const margent_problem *problem,
                                   margent_task task, const margent_options *options)
{
    MG_TRY(mg_check_options(ctx, problem, task, options));
    MG_TRY(mg_check_smoothing(ctx, problem, task, options));
    if (problem->zone_count) MG_TRY(check_areas(ctx, problem, task, options));
    if (problem->records.replicate_count &&
        (task != MARGENT_FIT || options->method == MARGENT_METHOD_SAMPLING))
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "`replicates=` applies only to an exact `fit()`");
    if (task == MARGENT_BOUNDS) return check_over(ctx, problem, options);
    if (task == MARGENT_POPULATE) return mg_population_check(ctx, problem, options);
    return MARGENT_OK;
}

static margent_error prepare(margent_context *ctx, margent_result *result)
{
    margent_options *options = &result->options;
    if (result->task != MARGENT_BOUNDS) options->over_count = 0;
    options->over = MG_COPY(&result->pool, int, options->over, (size_t)options->over_count);
    result->trace = MG_NEW(&result->pool, mg_trace, 1);
    MG_TRY(mg_pool_check(ctx, &result->pool));
    if (result->task == MARGENT_POPULATE && mg_spreads_records(result->problem))
        MG_TRY(mg_unspread(ctx, result->problem, &result->pool, &result->problem));
    return MARGENT_OK;
}

margent_error mg_result_new(margent_context *ctx, const margent_problem *problem, margent_task task,
                            const margent_options *options, margent_result **result)
{
    margent_options chosen = options ? *options : margent_options_default();
    MG_TRY(check_request(ctx, problem, task, &chosen));
    margent_result *answer = malloc(sizeof *answer);
    if (!answer) return mg_out_of_memory(ctx);
    *answer = mg_result_empty(problem, task, &chosen);
    margent_error err = prepare(ctx, answer);
    if (err)
        margent_result_free(answer);
    else
        *result = answer;
    return err;
}

static margent_error run(margent_context *ctx, margent_result *result)
{
    ctx->trace = result->trace;
    if (result->problem->zone_count) return mg_zones_run(ctx, result);
    mg_oracle *oracle = NULL;
    margent_error err = mg_job_run(ctx, &oracle, result);
    if (!err) err = mg_fit_replicates(ctx, oracle, result);
    mg_oracle_free(oracle);
    return err;
}

margent_error margent_solve(margent_context *ctx, const margent_problem *problem, margent_task task,
                            const margent_options *options, margent_result **result)
{
    MG_CHARGE_TO(ctx);
    margent_result *answer = *result = NULL;
    MG_TRY(mg_result_new(ctx, problem, task, options, &answer));

    ctx->began = mg_now();
    ctx->oracle_calls = 0;
    margent_error err = run(ctx, answer);
    ctx->trace = NULL;

    answer->oracle_calls = ctx->oracle_calls;
    answer->seconds = mg_now() - ctx->began;
    if (err)
        margent_result_free(answer);
    else
        *result = answer;
    return err;
}
