#include "task/inquiry.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "space/open.h"
#include "task/conflict/wide.h"
#include "task/fit/fit.h"
#include "task/minimax.h"
#include "task/repair/repair.h"
#include "task/support/support.h"

static const double ROOM_TO_FIT = 1e-12, MOST_SIGMA = 1e3;
/* With few cells the simplex method is quick at once. */
enum { FEW_CELLS = 100, MOST_REWEIGHTINGS = 100 };

margent_error mg_open_if_narrow(margent_context *ctx, const mg_targets *targets,
                                margent_inference inference, mg_oracle **oracle)
{
    margent_error err = mg_oracle_open(ctx, targets->layout, &targets->space, inference, oracle);
    return err == MARGENT_ERROR_TOO_WIDE && inference == MARGENT_INFERENCE_AUTO ? MARGENT_OK : err;
}

margent_error mg_inquiry_verify(mg_inquiry *inquiry, const double *repaired)
{
    return mg_verify(inquiry->ctx, &inquiry->targets, inquiry->oracle, &inquiry->options,
                     &inquiry->proof, repaired, &inquiry->verdict);
}

static bool settled(const mg_inquiry *inquiry)
{
    return inquiry->verdict.status != MARGENT_UNDECIDED;
}

margent_error mg_inquiry_screen(mg_inquiry *inquiry)
{
    mg_proof_free(&inquiry->proof);
    inquiry->proof.method = "arithmetic";
    MG_TRY(mg_screen(inquiry->ctx, &inquiry->targets, inquiry->oracle, inquiry->options.tolerance,
                     &inquiry->flaw, &inquiry->proof.certificate));
    return mg_inquiry_verify(inquiry, NULL);
}

/* An exact oracle may need for ever on the search's weights, so it gets as long as the search took.
 */
static margent_error try_without_tree(mg_inquiry *inquiry, mg_wanted wanted)
{
    margent_context *ctx = inquiry->ctx, brief;
    mg_proof_free(&inquiry->proof);
    MG_TRY(mg_refute_by_cycle(ctx, &inquiry->targets, inquiry->options.tolerance, &inquiry->proof));
    MG_TRY(mg_inquiry_verify(inquiry, NULL));
    if (settled(inquiry) || !inquiry->oracle || wanted != MG_ANY_WITNESS) return MARGENT_OK;
    double began = mg_now();
    mg_proof_free(&inquiry->proof);
    MG_TRY(mg_decide_by_search(ctx, &inquiry->targets, &inquiry->options, &inquiry->proof));
    mg_context_fork(ctx, &brief);
    brief.deadline = fmin(brief.deadline, 2 * mg_now() - began);
    inquiry->ctx = &brief;
    margent_error err = mg_inquiry_verify(inquiry, NULL);
    inquiry->ctx = ctx;
    return mg_context_join(&brief, err);
}

margent_error mg_inquiry_try(mg_inquiry *inquiry, mg_wanted wanted)
{
    MG_TRY(mg_inquiry_screen(inquiry));
    bool ellipsoid = inquiry->options.method == MARGENT_METHOD_ELLIPSOID;
    if (ellipsoid && (inquiry->flaw || wanted == MG_ANY_WITNESS)) {
        /* The paper answers these by (D-close). */
        mg_proof_free(&inquiry->proof);
        inquiry->flaw = MG_FLAW_NONE;
        return mg_inquiry_verify(inquiry, NULL);
    }
    if (settled(inquiry)) return MARGENT_OK;
    if (!inquiry->oracle || !inquiry->oracle->ops->partition)
        return inquiry->targets.space.user ? MARGENT_OK : try_without_tree(inquiry, wanted);
    mg_proof_free(&inquiry->proof);
    mg_fit_hints hints = {.any_witness = wanted == MG_ANY_WITNESS};
    MG_TRY(mg_fit(inquiry->ctx, &inquiry->targets, inquiry->oracle, &inquiry->options, &hints,
                  &inquiry->proof));
    return mg_inquiry_verify(inquiry, NULL);
}

static margent_error tabulate_witness(const mg_inquiry *inquiry, double *cells)
{
    const mg_targets *targets = &inquiry->targets;
    mg_witness_facts facts;
    MG_TRY(
        mg_examine_witness(inquiry->ctx, targets, inquiry->oracle, &inquiry->proof, cells, &facts));
    for (size_t c = 0; c < targets->layout->cell_count; c++)
        if (!facts.valid || isnan(targets->p[c])) cells[c] = NAN;
    return MARGENT_OK;
}

margent_error mg_inquiry_repair(mg_inquiry *inquiry, double *cells)
{
    margent_context *ctx = inquiry->ctx;
    const mg_targets *targets = &inquiry->targets;
    mg_proof_free(&inquiry->proof);
    MG_TRY(mg_repair(ctx, targets, inquiry->oracle, &inquiry->options, &inquiry->proof));
    MG_TRY(tabulate_witness(inquiry, cells));
    mg_drop_rounding(targets, inquiry->options.tolerance, cells);
    return MARGENT_OK;
}

margent_error mg_inquiry_refit(mg_inquiry *inquiry, const double *cells, double tolerance)
{
    mg_targets targets = inquiry->targets;
    targets.p = cells;
    margent_options options = inquiry->options;
    options.tolerance = tolerance;
    mg_proof fit = {0};
    margent_error err = mg_fit(inquiry->ctx, &targets, inquiry->oracle, &options, NULL, &fit);
    free(fit.certificate);
    fit.certificate = inquiry->proof.certificate;
    fit.ties_unsettled = inquiry->proof.ties_unsettled;
    mg_proof_drop_witness(&inquiry->proof);
    inquiry->proof = fit;
    return err;
}

/* Whether tables are consistent does not depend on their own sigmas, holds, the norm or ties. */
static margent_error decide_by_distance(mg_inquiry *inquiry, margent_norm norm, const double *sigma,
                                        double *cells)
{
    mg_inquiry plain = *inquiry;
    plain.proof = (mg_proof){0};
    plain.targets.sigma = sigma;
    plain.options.norm = norm;
    plain.options.ties = MARGENT_TIES_ANY;
    margent_error err = mg_inquiry_repair(&plain, cells);
    mg_proof_free(&inquiry->proof);
    inquiry->proof = plain.proof;
    MG_TRY(err);
    return mg_inquiry_verify(inquiry, NULL);
}

/* Whether a better witness is needed and may be had. A fit of its cells needs some room too. */
static bool needs_closer_witness(const mg_inquiry *inquiry, mg_wanted wanted)
{
    double tolerance = inquiry->options.tolerance, error = inquiry->verdict.max_error;
    if (isnan(error) || inquiry->verdict.status == MARGENT_INCONSISTENT ||
        mg_should_stop(inquiry->ctx))
        return false;
    return !settled(inquiry) ||
           (wanted == MG_MAXIMUM_ENTROPY && tolerance - error < fmin(tolerance / 2, ROOM_TO_FIT));
}

/* Lawson's algorithm: least squares, with ever more weight where the error is large. */
static margent_error decide_by_reweighting(mg_inquiry *inquiry, mg_wanted wanted, double *sigma,
                                           double *cells)
{
    const mg_targets *targets = &inquiry->targets;
    size_t count = targets->layout->cell_count;
    for (int i = 0; i < MOST_REWEIGHTINGS && needs_closer_witness(inquiry, wanted); i++) {
        MG_TRY(decide_by_distance(inquiry, MARGENT_NORM_L2, sigma, cells));
        double least = INFINITY;
        for (size_t c = 0; c < count; c++) {
            sigma[c] /= sqrt(fmax(fabs(cells[c] - targets->p[c]), inquiry->options.tolerance / 4));
            least = fmin(least, sigma[c]);
        }
        for (size_t c = 0; c < count; c++) sigma[c] = fmin(sigma[c] / least, MOST_SIGMA);
    }
    return MARGENT_OK;
}

/* Starts from the witness, whose marginals are `cells`, and leaves the new one's there. */
static margent_error decide_by_minimax(mg_inquiry *inquiry, double *cells)
{
    mg_proof *proof = &inquiry->proof;
    mg_targets met = inquiry->targets;
    met.p = cells;
    if (!proof->rows.count)
        MG_TRY(mg_support(inquiry->ctx, &met, inquiry->oracle, &inquiry->options, proof));
    if (!proof->rows.count) return MARGENT_OK;
    MG_TRY(mg_minimax(inquiry->ctx, &inquiry->targets, inquiry->oracle, inquiry->options.tolerance,
                      proof));
    MG_TRY(tabulate_witness(inquiry, cells));
    return mg_inquiry_verify(inquiry, NULL);
}

margent_error mg_inquiry_settle(mg_inquiry *inquiry, mg_wanted wanted)
{
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    size_t count = inquiry->targets.layout->cell_count;
    double *sigma = MG_NEW(&pool, double, count), *cells = MG_NEW(&pool, double, count);
    MG_CHECK(mg_pool_check(inquiry->ctx, &pool));
    for (size_t c = 0; c < count; c++) sigma[c] = 1;
    /* This decides all but tables that miss by about the tolerance in each of many cells. */
    MG_CHECK(decide_by_distance(inquiry, MARGENT_NORM_L1, sigma, cells));
    bool bounded = mg_space_is_bounded(&inquiry->targets.space);
    if (count > FEW_CELLS || bounded)
        MG_CHECK(decide_by_reweighting(inquiry, wanted, sigma, cells));
    if (!bounded && needs_closer_witness(inquiry, wanted))
        MG_CHECK(decide_by_minimax(inquiry, cells));
    if (wanted == MG_ANY_WITNESS || inquiry->verdict.status != MARGENT_CONSISTENT) goto done;
    /* The given cells lie a hair outside. The witness's lie inside, and leave the fit some room. */
    free(inquiry->proof.certificate);
    inquiry->proof.certificate = NULL;
    double room = inquiry->options.tolerance - inquiry->verdict.max_error;
    MG_CHECK(mg_inquiry_refit(inquiry, cells, fmax(room, 2 * DBL_EPSILON)));
    MG_CHECK(mg_inquiry_verify(inquiry, NULL));
done:
    mg_pool_free(&pool);
    return err;
}

margent_error mg_inquiry_decide(mg_inquiry *inquiry, mg_wanted wanted)
{
    MG_TRY(mg_inquiry_try(inquiry, wanted));
    if (settled(inquiry) || mg_should_stop(inquiry->ctx)) return MARGENT_OK;
    if (!inquiry->oracle) return MARGENT_ERROR_TOO_WIDE;
    return inquiry->oracle->ops->maximise ? mg_inquiry_settle(inquiry, wanted) : MARGENT_OK;
}
