#include "task/inquiry.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "space/open.h"
#include "task/conflict/wide.h"
#include "task/fit/fit.h"
#include "task/repair/repair.h"

static const double ROOM_TO_FIT = 1e-12;
static const double LEAST_BLUR = 1e-10; /* a true fit has far less rounding in its potentials */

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
    mg_pool pool = {0};
    mg_flaws flaws = {0};
    margent_error err =
        mg_screen(inquiry->ctx, &inquiry->targets, inquiry->oracle, inquiry->options.tolerance,
                  &pool, &flaws, &inquiry->proof.certificate);
    inquiry->flaw = flaws.worst.kind;
    mg_pool_free(&pool);
    MG_TRY(err);
    return mg_inquiry_verify(inquiry, NULL);
}

/* An exact oracle may need for ever on the search's weights, so it gets as long as the search took.
 */
static margent_error try_without_tree(mg_inquiry *inquiry, mg_wanted wanted)
{
    margent_context *ctx = inquiry->ctx, brief;
    mg_proof_free(&inquiry->proof);
    if (!inquiry->targets.layout->features)
        MG_TRY(mg_refute_by_cycle(ctx, &inquiry->targets, inquiry->options.tolerance,
                                  &inquiry->proof));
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

/* On tables a hair outside, the potentials run off, and may pass within the tolerance on their way.
 * Their last bits then decide the cells, and no file could hold such a model. */
static bool has_run_off(const mg_inquiry *inquiry)
{
    const mg_layout *layout = inquiry->targets.layout;
    const double *theta = layout->features ? NULL : inquiry->proof.multipliers;
    double largest = 0;
    for (size_t c = 0; theta && c < layout->cell_count; c++)
        if (isfinite(theta[c])) largest = fmax(largest, fabs(theta[c]));
    return MG_ROUNDING * largest > fmax(inquiry->options.tolerance, LEAST_BLUR);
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
        return mg_space_is_opaque(&inquiry->targets.space) ? MARGENT_OK
                                                           : try_without_tree(inquiry, wanted);
    mg_proof_free(&inquiry->proof);
    mg_fit_hints hints = {.any_witness = wanted == MG_ANY_WITNESS};
    MG_TRY(mg_fit(inquiry->ctx, &inquiry->targets, inquiry->oracle, &inquiry->options, &hints,
                  &inquiry->proof));
    if (has_run_off(inquiry)) mg_proof_drop_witness(&inquiry->proof);
    return mg_inquiry_verify(inquiry, NULL);
}

static margent_error tabulate_witness(const mg_inquiry *inquiry, double *cells)
{
    const mg_targets *targets = &inquiry->targets;
    mg_witness_facts facts;
    MG_TRY(
        mg_examine_witness(inquiry->ctx, targets, inquiry->oracle, &inquiry->proof, cells, &facts));
    for (size_t c = 0; c < targets->layout->cell_count && !facts.valid; c++) cells[c] = NAN;
    mg_drop_rounding(targets, inquiry->options.tolerance, cells);
    mg_keep_ranges(targets, cells);
    return MARGENT_OK;
}

margent_error mg_inquiry_repair(mg_inquiry *inquiry, double *cells)
{
    mg_proof_free(&inquiry->proof);
    MG_TRY(mg_repair(inquiry->ctx, &inquiry->targets, inquiry->oracle, &inquiry->options,
                     &inquiry->proof));
    return tabulate_witness(inquiry, cells);
}

margent_error mg_inquiry_refit(mg_inquiry *inquiry, const double *cells, double tolerance)
{
    mg_targets targets = inquiry->targets;
    targets.p = cells;
    margent_options options = inquiry->options;
    options.tolerance = tolerance;
    mg_proof fit = {0};
    mg_fit_hints hints = {.start = inquiry->proof.multipliers}; /* a repair may leave them */
    margent_error err = mg_fit(inquiry->ctx, &targets, inquiry->oracle, &options, &hints, &fit);
    free(fit.certificate);
    fit.certificate = inquiry->proof.certificate;
    fit.ties_unsettled = inquiry->proof.ties_unsettled;
    mg_proof_drop_witness(&inquiry->proof);
    inquiry->proof = fit;
    return err;
}

/* Decides by the l1 distance from `targets`, and leaves the witness's cells. Whether tables are
 * consistent does not depend on their own sigmas, holds, the norm or ties. */
static margent_error decide_by_distance(mg_inquiry *inquiry, const mg_targets *targets,
                                        double tolerance, double *cells)
{
    margent_options options = inquiry->options;
    options.norm = MARGENT_NORM_L1;
    options.ties = MARGENT_TIES_ANY;
    options.tolerance = tolerance;
    mg_proof_free(&inquiry->proof);
    MG_TRY(mg_repair(inquiry->ctx, targets, inquiry->oracle, &options, &inquiry->proof));
    MG_TRY(tabulate_witness(inquiry, cells));
    return mg_inquiry_verify(inquiry, NULL);
}

static bool lacks_room(const mg_inquiry *inquiry, double room)
{
    return !settled(inquiry) || (room > 0 && inquiry->verdict.status == MARGENT_CONSISTENT &&
                                 inquiry->options.tolerance - inquiry->verdict.max_error < room);
}

margent_error mg_inquiry_settle(mg_inquiry *inquiry, mg_wanted wanted)
{
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    mg_targets targets = inquiry->targets;
    size_t count = targets.layout->cell_count;
    double tolerance = inquiry->options.tolerance;
    double *ones = MG_NEW(&pool, double, count), *cells = MG_NEW(&pool, double, count);
    double *unknown = MG_NEW(&pool, double, count);
    mg_range *widened = MG_NEW(&pool, mg_range, count);
    MG_CHECK(mg_pool_check(inquiry->ctx, &pool));
    for (size_t c = 0; c < count; c++) {
        unknown[c] = NAN;
        ones[c] = 1;
    }
    targets.sigma = ones;
    MG_CHECK(decide_by_distance(inquiry, &targets, tolerance, cells));
    /* That decides all but tables that miss by about the tolerance in each of many cells. They are
     * consistent if they are so as ranges. Narrower ones come first, which leave a fit room. */
    targets.p = unknown;
    targets.ranges = widened;
    double spare = wanted == MG_MAXIMUM_ENTROPY ? fmin(tolerance / 2, ROOM_TO_FIT) : 0;
    while (lacks_room(inquiry, spare) && !mg_should_stop(inquiry->ctx)) {
        spare = spare > DBL_EPSILON ? spare / 8 : 0;
        double width = tolerance - 2 * spare;
        for (size_t c = 0; c < count; c++) {
            mg_range ends = mg_ends(&inquiry->targets, c);
            widened[c] = (mg_range){ends.low - width, ends.high + width};
        }
        MG_CHECK(decide_by_distance(inquiry, &targets, DBL_EPSILON, cells));
        if (spare == 0) break;
    }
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
