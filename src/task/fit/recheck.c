#include "task/fit/recheck.h"

#include <stdlib.h>

#include "base/sum.h"
#include "space/open.h"
#include "space/records/calibration.h"
#include "space/witness.h"
#include "task/fit/fit.h"
#include "task/fit/weights.h"

/* In nats. A true fit to plain targets leaves only rounding, or the mass off a face. */
static const double MOST_GAP = 1e-10;
/* In nats. Multipliers whose rounding is more than this prove nothing. */
static const double MOST_ROUNDING = 1e-6;
/* Of a weight, or of the mean weight if that is more. */
static const double MOST_SHIFT = 1e-6;

/* The space's distance between shares, less ln sum q. For raking that is the relative entropy. */
static double divergence_of(const mg_records *records, const mg_space *space, const double *weights)
{
    mg_sum sum = {0};
    double ln_mass = log(mg_space_mass(space)), total = mg_sum_of(weights, records->count);
    for (size_t r = 0; r < records->count; r++) {
        size_t row = records->row_of[r];
        double design =
            row == SIZE_MAX
                ? 0
                : exp(mg_record_log_measure(space, row, records->design_weight[r]) - ln_mass);
        if (design > 0)
            mg_sum_add(&sum, design * mg_ratio_distance(space, weights[r] / total / design));
        else if (weights[r] != 0)
            return INFINITY;
    }
    return mg_sum_value(sum) - ln_mass;
}

/* The gap has only the square of a weight's error, times its share, so each is compared too. */
static margent_error compare_weights(margent_context *ctx, const margent_problem *problem,
                                     const mg_space *space, const mg_proof *fit,
                                     const double *weights, double slack, bool *same)
{
    size_t count = problem->records.count;
    double *best, sum = 0, best_sum = 0;
    MG_TRY(mg_doubles(ctx, count, &best));
    margent_error err = mg_record_weights(ctx, problem, space, fit, best);
    for (size_t r = 0; !err && r < count; r++) {
        sum += weights[r];
        best_sum += best[r];
    }
    for (size_t r = 0; !err && r < count; r++) {
        double share = best[r] / best_sum;
        *same &=
            fabs(weights[r] / sum - share) <= MOST_SHIFT * fmax(share, 1 / (double)count) + slack;
    }
    free(best);
    return err;
}

/* The closer the fit, the better its bound. But a witness meets a range only within the tolerance,
 * and rounding may hold a fit back, so one that fails is asked for less. */
static margent_error fit_closely(margent_context *ctx, const mg_targets *targets, mg_oracle *oracle,
                                 double tolerance, mg_proof *fit)
{
    margent_options options = margent_options_default();
    options.tolerance = fmin(tolerance, MOST_GAP / 1000);
    for (;;) {
        MG_TRY(mg_fit(ctx, targets, oracle, &options, NULL, fit));
        if (fit->multipliers || options.tolerance >= tolerance || mg_should_stop(ctx))
            return MARGENT_OK;
        mg_proof_free(fit);
        options.tolerance = fmin(tolerance, 100 * options.tolerance);
    }
}

margent_error mg_is_best_fit(margent_context *ctx, const margent_problem *problem,
                             const mg_targets *met, double tolerance, mg_primal witness,
                             const double *weights, const double *multipliers, bool *holds)
{
    margent_error err;
    mg_pool pool = {0};
    mg_proof fit = {0};
    mg_oracle *oracle = NULL;
    mg_targets own = *met;
    double *p = MG_NEW(&pool, double, met->layout->cell_count), gap = INFINITY;
    double *usable = MG_NEW(&pool, double, met->layout->cell_count);
    MG_CHECK(mg_pool_check(ctx, &pool));
    own.p = p;
    for (size_t c = 0; c < met->layout->cell_count; c++) {
        bool pinned = !isnan(met->p[c]) || (problem->printed && !isnan(problem->printed[c]));
        p[c] = pinned ? witness.cells[c] : NAN;
    }
    if (weights) witness.divergence = divergence_of(&problem->records, &met->space, weights);
    MG_CHECK(mg_oracle_open(ctx, own.layout, &own.space, MARGENT_INFERENCE_AUTO, &oracle));
    double most = MOST_GAP + (mg_targets_are_plain(met) ? 0 : 10 * tolerance);
    if (multipliers)
        MG_CHECK(mg_duality_gap(ctx, &own, oracle, tolerance, &witness, multipliers, &gap, NULL));
    *holds = fabs(gap) <= most;
    if (*holds && weights) {
        mg_usable_multipliers(&own, tolerance, witness.cells, multipliers, usable);
        MG_CHECK(mg_space_witness(ctx, &own.space, oracle, usable, &fit.network, &fit.rows));
        MG_CHECK(compare_weights(ctx, problem, &own.space, &fit, weights, 0, holds));
        mg_proof_free(&fit);
    }
    if (!*holds) MG_CHECK(fit_closely(ctx, &own, oracle, tolerance, &fit));
    if (fit.multipliers) {
        /* A gap of 0 comes out as up to twice the rounding. A folder could inflate that with its
         * multipliers, but these are as large as the problem makes them. */
        double rounding;
        MG_CHECK(mg_duality_gap(ctx, &own, oracle, tolerance, &witness, fit.multipliers, &gap,
                                &rounding));
        *holds = fabs(gap) <= most + fmin(2 * rounding, MOST_ROUNDING);
        if (*holds && weights)
            MG_CHECK(compare_weights(ctx, problem, &own.space, &fit, weights, most, holds));
    }
    if (!*holds && mg_should_stop(ctx))
        err = mg_fail(ctx, MARGENT_ERROR_STOPPED, "stopped before the fit was checked");
done:
    mg_proof_free(&fit);
    mg_oracle_free(oracle);
    mg_pool_free(&pool);
    return err;
}
