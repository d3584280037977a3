#include "task/job.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/stop.h"
#include "proof/centres.h"
#include "space/open.h"
#include "task/areas/guide.h"
#include "task/areas/join.h"
#include "task/balance.h"
#include "task/conflict/blame.h"
#include "task/conflict/cause.h"
#include "task/finish.h"
#include "task/inquiry.h"
#include "task/loglinear/deviance.h"
#include "task/masses.h"
#include "task/rounding.h"
#include "task/sampling/estimated.h"
#include "task/seed.h"
#include "task/smooth.h"
#include "task/vacant.h"

static bool is_sampled(const margent_result *result)
{
    return result->options.method == MARGENT_METHOD_SAMPLING;
}

static bool wants_fit(const margent_result *result)
{
    return (result->task == MARGENT_FIT && !is_sampled(result)) || result->task == MARGENT_POPULATE;
}

static bool gives_distribution(const margent_result *result)
{
    return wants_fit(result) || result->task == MARGENT_SUPPORT;
}

static bool may_repair(const margent_result *result)
{
    return result->task == MARGENT_REPAIR ||
           (result->options.repair && result->task != MARGENT_CHECK);
}

/* The conflict's certificate becomes the proof, and no witness stays beside it. If a stop leaves no
 * time to check it, the certificate that was checked before stands, with all its tables. */
static margent_error refuse(mg_inquiry *inquiry, const mg_targets *blamed, margent_result *result)
{
    mg_proof *proof = &inquiry->proof;
    mg_proof_drop_witness(proof);
    size_t bytes = blamed->layout->cell_count * sizeof *proof->certificate;
    margent_error err = mg_blame(inquiry->ctx, blamed, proof->certificate, inquiry->flaw, result);
    mg_inquiry narrowed = *inquiry;
    narrowed.proof.certificate = result->conflict_weights;
    if (!err) err = mg_inquiry_verify(&narrowed, NULL);
    bool cut_short =
        err == MARGENT_ERROR_STOPPED ||
        (!err && narrowed.verdict.status != MARGENT_INCONSISTENT && mg_should_stop(inquiry->ctx));
    if (cut_short && blamed == &inquiry->targets) {
        memcpy(result->conflict_weights, proof->certificate, bytes);
        result->conflict_count =
            mg_weighed_tables(blamed->layout, proof->certificate, result->conflict);
        result->conflict_irreducible = false;
        result->claimed = inquiry->verdict.certificate.claimed;
        result->reachable = inquiry->verdict.certificate.reachable;
        return MARGENT_OK;
    }
    MG_TRY(err);
    memcpy(proof->certificate, result->conflict_weights, bytes);
    inquiry->verdict = narrowed.verdict;
    return MARGENT_OK;
}

/* No repair exists if the held cells conflict among themselves. */
static margent_error check_held_cells(mg_inquiry *inquiry, margent_result *result, bool *conflict)
{
    const mg_targets *targets = &inquiry->targets;
    size_t count = targets->layout->cell_count, first = 0;
    while (first < count && targets->sigma[first] != 0) first++;
    if (first == count) return MARGENT_OK;
    mg_inquiry held = *inquiry;
    held.proof = (mg_proof){0};
    held.targets = mg_held_targets(targets, &result->pool);
    MG_TRY(mg_pool_check(inquiry->ctx, &result->pool));
    margent_error err = mg_inquiry_decide(&held, MG_ANY_WITNESS);
    *conflict = !err && held.verdict.status == MARGENT_INCONSISTENT;
    if (!*conflict) {
        mg_proof_free(&held.proof);
        return err;
    }
    mg_proof_free(&inquiry->proof);
    inquiry->proof = held.proof;
    inquiry->flaw = held.flaw;
    return refuse(inquiry, &held.targets, result);
}

/* Rounding in the witness's marginals must not show as a change, or as mass in an empty cell. The
 * threshold is far below what the distance or the tolerance can tell. */
static void tidy(const mg_inquiry *inquiry, double *cells)
{
    const mg_targets *targets = &inquiry->targets;
    double dust = 1e-8 * mg_distance(targets, cells, inquiry->options.norm) /
                  (double)targets->layout->cell_count;
    for (size_t c = 0; c < targets->layout->cell_count; c++) {
        double most = targets->sigma[c] == 0
                          ? inquiry->options.tolerance
                          : fmin(dust * targets->sigma[c], 1e-3 * inquiry->options.tolerance);
        if (fabs(mg_miss(targets, c, cells[c])) <= most)
            cells[c] = mg_nearest(mg_ends(targets, c), cells[c]);
        else if (cells[c] <= most && !mg_is_signed(targets->layout, c))
            cells[c] = 0;
    }
    mg_keep_ranges(targets, cells);
}

/* What was wrong is a courtesy beside a repair, so it gets no more time than the repair took. */
static margent_error blame_briefly(const mg_inquiry *inquiry, const double *certificate,
                                   margent_result *result)
{
    margent_context brief;
    mg_context_extend(inquiry->ctx, 1, &brief);
    brief.deadline = fmin(brief.deadline, mg_now() + fmax(1, mg_now() - brief.began));
    margent_error err = mg_blame(&brief, &inquiry->targets, certificate, inquiry->flaw, result);
    if (err) result->conflict_irreducible = false;
    if (!result->conflict_irreducible && (err || result->conflict_count > 2)) {
        result->conflict = NULL;
        result->conflict_weights = NULL;
        result->conflict_count = 0;
        result->claimed = result->reachable = NAN;
    }
    return mg_context_join(&brief, mg_unless_stopped(err));
}

/* A repair that was stopped may prove less than the certificate that called for it. */
static margent_error verify_repair(mg_inquiry *inquiry, const double *cells, const double *earlier)
{
    MG_TRY(mg_inquiry_verify(inquiry, cells));
    if (!earlier || inquiry->verdict.status != MARGENT_UNDECIDED) return MARGENT_OK;
    mg_certificate_facts facts;
    MG_TRY(mg_examine_certificate(inquiry->ctx, &inquiry->targets, inquiry->oracle,
                                  &inquiry->options, earlier, &facts));
    if (facts.bound <= inquiry->verdict.certificate.bound) return MARGENT_OK;
    size_t count = inquiry->targets.layout->cell_count;
    if (!inquiry->proof.certificate)
        MG_TRY(mg_doubles(inquiry->ctx, count, &inquiry->proof.certificate));
    memcpy(inquiry->proof.certificate, earlier, count * sizeof *earlier);
    return mg_inquiry_verify(inquiry, cells);
}

/* A repair that proves no more than the tolerance can explain may be of consistent tables, and then
 * gives way to their witness. */
static margent_error drop_needless_repair(mg_inquiry *inquiry, const margent_result *result,
                                          bool *dropped)
{
    mg_inquiry trial = *inquiry;
    trial.proof = (mg_proof){0};
    margent_error err =
        mg_inquiry_settle(&trial, wants_fit(result) ? MG_MAXIMUM_ENTROPY : MG_ANY_WITNESS);
    *dropped = !err && trial.verdict.status == MARGENT_CONSISTENT;
    mg_proof_free(*dropped ? &inquiry->proof : &trial.proof);
    if (*dropped) *inquiry = trial;
    return err;
}

static margent_error repair(mg_inquiry *inquiry, const double *first_certificate,
                            margent_result *result)
{
    size_t count = inquiry->targets.layout->cell_count;
    double *cells = MG_NEW(&result->pool, double, count), tolerance = inquiry->options.tolerance;
    if (!cells) return mg_out_of_memory(inquiry->ctx);
    MG_TRY(mg_inquiry_repair(inquiry, cells));
    if (!first_certificate && !mg_should_stop(inquiry->ctx)) {
        MG_TRY(mg_inquiry_verify(inquiry, NULL));
        bool dropped = false;
        if (inquiry->verdict.status != MARGENT_INCONSISTENT &&
            !(inquiry->verdict.max_error < tolerance * (1 - MG_AGREEMENT)))
            MG_TRY(drop_needless_repair(inquiry, result, &dropped));
        if (dropped) return MARGENT_OK;
    }
    double error = mg_max_error(&inquiry->targets, cells);
    if (isinf(error)) return verify_repair(inquiry, cells, first_certificate); /* no witness */
    bool consistent = error <= tolerance;
    if (consistent) {
        free(inquiry->proof.certificate);
        inquiry->proof.certificate = NULL;
    }
    if (wants_fit(result))
        MG_TRY(mg_inquiry_refit(inquiry, cells, consistent ? tolerance - error : tolerance / 2));
    if (consistent) return mg_inquiry_verify(inquiry, NULL);
    tidy(inquiry, cells);
    result->repaired = cells;
    MG_TRY(verify_repair(inquiry, cells, first_certificate));
    if (!inquiry->verdict.certificate.valid || mg_is_joint(result->problem)) return MARGENT_OK;
    return blame_briefly(
        inquiry, first_certificate ? first_certificate : inquiry->proof.certificate, result);
}

static margent_error decide_or_repair(mg_inquiry *inquiry, mg_wanted wanted, margent_result *result)
{
    MG_TRY(mg_inquiry_try(inquiry, wanted));
    if (inquiry->verdict.status == MARGENT_CONSISTENT) return MARGENT_OK;
    bool held_conflict = false;
    MG_TRY(check_held_cells(inquiry, result, &held_conflict));
    if (held_conflict) return MARGENT_OK;
    if (!inquiry->oracle) return MARGENT_ERROR_TOO_WIDE;
    double *certificate = NULL;
    if (inquiry->verdict.certificate.decisive) {
        certificate = inquiry->proof.certificate;
        inquiry->proof.certificate = NULL;
    }
    margent_error err = repair(inquiry, certificate, result);
    free(certificate);
    return err;
}

/* The closest repair may move one share past its rounding to spare several others. It then gives
 * way to the closest within the rounding, whose witness is still to be found. */
static margent_error keep_within_rounding(mg_inquiry *inquiry, margent_result *result,
                                          const double **pinned)
{
    mg_inquiry box = *inquiry;
    const double *centres;
    mg_widen_shares(result->problem, &result->pool, &box.targets, &centres);
    MG_TRY(mg_pool_check(inquiry->ctx, &result->pool));
    if (mg_max_error(&box.targets, result->repaired) <= inquiry->options.tolerance)
        return MARGENT_OK;
    bool found;
    mg_verdict *verdict = &inquiry->verdict;
    MG_TRY(
        mg_nearest_to_centres(&box, centres, result->repaired, inquiry->proof.certificate, &found));
    if (!found) return mg_fail(inquiry->ctx, MARGENT_ERROR_STOPPED, "the repair was cut short");
    MG_TRY(mg_examine_folded(inquiry->ctx, &box.targets, centres, &box.options,
                             inquiry->proof.certificate, &verdict->certificate));
    verdict->distance = mg_distance(&inquiry->targets, result->repaired, box.options.norm);
    if (!(verdict->distance <=
          (1 + MG_AGREEMENT) * verdict->certificate.bound + verdict->certificate.rounding))
        verdict->status = MARGENT_UNDECIDED;
    *pinned = result->repaired;
    return MARGENT_OK;
}

/* Sets *pinned to the cells that the answer must have, if rounding says more than the targets. */
static margent_error pin_rounded_cells(mg_inquiry *inquiry, margent_result *result,
                                       const double **pinned)
{
    if (!gives_distribution(result)) return MARGENT_OK;
    if (result->within_rounding && result->task != MARGENT_POPULATE)
        return result->repaired ? keep_within_rounding(inquiry, result, pinned) : MARGENT_OK;
    if (!mg_has_centres(result->problem)) return MARGENT_OK;
    mg_inquiry box = *inquiry;
    if (result->repaired) box.targets.p = result->repaired;
    box.options.norm = MARGENT_NORM_L2;
    double *cells = MG_NEW(&result->pool, double, box.targets.layout->cell_count);
    if (!cells) return mg_out_of_memory(inquiry->ctx);
    bool found;
    MG_TRY(mg_nearest_to_centres(&box, result->problem->printed, cells, NULL, &found));
    if (!found) return mg_fail(inquiry->ctx, MARGENT_ERROR_STOPPED, "the repair was cut short");
    *pinned = cells;
    return MARGENT_OK;
}

/* The pinned cells lie within those that the verdict is about, so their witness proves it too. A
 * population takes that only as its guide. */
static margent_error finish_pinned(mg_inquiry *inquiry, const double *pinned,
                                   margent_result *result)
{
    mg_inquiry inner = *inquiry;
    inner.proof = (mg_proof){0};
    inner.targets.p = pinned;
    margent_error err =
        mg_inquiry_decide(&inner, wants_fit(result) ? MG_MAXIMUM_ENTROPY : MG_ANY_WITNESS);
    bool guide = result->task == MARGENT_POPULATE;
    if (!err && inner.verdict.status == MARGENT_CONSISTENT && !guide) {
        double *repaired = result->repaired;
        result->repaired = NULL;
        err = mg_finish(&inner, result);
        result->repaired = repaired;
    }
    free(inner.proof.certificate);
    inner.proof.certificate = inquiry->proof.certificate;
    inquiry->proof.certificate = NULL;
    mg_proof_free(&inquiry->proof);
    inquiry->proof = inner.proof;
    MG_TRY(err);
    inquiry->verdict.max_error = inner.verdict.max_error;
    inquiry->verdict.entropy = inner.verdict.entropy;
    if (inner.verdict.status == MARGENT_CONSISTENT)
        return guide ? mg_finish(inquiry, result) : MARGENT_OK;
    inquiry->verdict.status = MARGENT_UNDECIDED;
    return MARGENT_OK;
}

/* Sets *guided unless the tables are to be refused, which takes the usual way. The status only
 * tells the rounding what it starts from, and gives way to the population's own. */
static margent_error guide_population(mg_inquiry *inquiry, margent_result *result, bool *guided)
{
    double *cells = MG_NEW(&result->pool, double, inquiry->targets.layout->cell_count);
    if (!cells) return mg_out_of_memory(inquiry->ctx);
    MG_TRY(mg_guide(inquiry, result->problem, cells));
    const mg_certificate_facts *facts = &inquiry->verdict.certificate;
    *guided = !facts->valid || (may_repair(result) && isfinite(facts->bound));
    if (!*guided) return MARGENT_OK;
    inquiry->verdict.status = facts->valid ? MARGENT_REPAIRED : MARGENT_CONSISTENT;
    if (!may_repair(result)) return MARGENT_OK;
    if (!facts->valid)
        memcpy(cells, inquiry->targets.p, inquiry->targets.layout->cell_count * sizeof *cells);
    result->repaired = cells;
    return MARGENT_OK;
}

static margent_error decide(mg_inquiry *inquiry, margent_result *result)
{
    bool guided = false;
    if (result->task == MARGENT_POPULATE && mg_can_guide(result->problem))
        MG_TRY(guide_population(inquiry, result, &guided));
    if (guided) return MARGENT_OK;
    mg_wanted wanted =
        wants_fit(result) && !mg_has_centres(result->problem) ? MG_MAXIMUM_ENTROPY : MG_ANY_WITNESS;
    if (!may_repair(result)) {
        MG_TRY(mg_inquiry_decide(inquiry, wanted));
        if (inquiry->verdict.status != MARGENT_INCONSISTENT) return MARGENT_OK;
        MG_TRY(mg_is_within_rounding(inquiry, result->problem, &result->within_rounding));
        if (!result->within_rounding || !gives_distribution(result))
            return refuse(inquiry, &inquiry->targets, result);
        inquiry->options.repair = true;
    }
    MG_TRY(decide_or_repair(inquiry, wanted, result));
    if (inquiry->verdict.status != MARGENT_CONSISTENT) return MARGENT_OK;
    result->repaired =
        MG_COPY(&result->pool, double, inquiry->targets.p, inquiry->targets.layout->cell_count);
    return mg_pool_check(inquiry->ctx, &result->pool);
}

static void record_verdict(const mg_inquiry *inquiry, margent_result *result)
{
    const mg_verdict *verdict = &inquiry->verdict;
    result->status = verdict->status;
    result->max_error = verdict->max_error;
    result->distance = verdict->distance;
    /* A borrowed seed's would cost a logarithm per cell. */
    if (result->task == MARGENT_FIT && !mg_borrows_seed(result->problem))
        result->entropy = verdict->entropy;
    if (verdict->status == MARGENT_CONSISTENT && result->repaired)
        result->distance = result->lower_bound = 0;
    else if (verdict->certificate.valid || result->repaired)
        result->lower_bound = verdict->certificate.bound;
    if (inquiry->oracle && isnan(result->standard_error))
        result->inference =
            mg_borrows_seed(result->problem) ? "matrix" : inquiry->oracle->ops->name;
}

static const char *why_undecided(margent_context *ctx)
{
    if (mg_now() >= ctx->deadline) return "the time limit was reached";
    if (mg_should_stop(ctx)) return "the work was interrupted";
    return "rounding errors kept the solvers from a proof at this tolerance";
}

/* Only a MAP oracle has no limit on width. A task that needs more gets none on a wide graph, and
 * can then only find a conflict. */
static margent_error open_oracle(const mg_inquiry *inquiry, const margent_result *result,
                                 mg_oracle **oracle)
{
    const mg_targets *targets = &inquiry->targets;
    margent_inference inference = result->options.inference;
    if (*oracle || (is_sampled(result) && !result->options.repair)) return MARGENT_OK;
    if (wants_fit(result) || result->task == MARGENT_BOUNDS)
        return mg_open_if_narrow(inquiry->ctx, targets, inference, oracle);
    return mg_map_oracle_open(inquiry->ctx, targets->layout, &targets->space, inference, oracle);
}

/* Sampling is refused only the tables that are quickly shown inconsistent. */
static margent_error decide_for_sampling(mg_inquiry *inquiry, margent_result *result)
{
    if (result->options.repair) {
        MG_TRY(decide(inquiry, result));
        if (inquiry->verdict.status == MARGENT_INCONSISTENT || mg_should_stop(inquiry->ctx) ||
            !result->repaired)
            return MARGENT_OK;
    } else {
        MG_TRY(mg_inquiry_try(inquiry, MG_ANY_WITNESS));
        if (inquiry->verdict.certificate.decisive)
            return refuse(inquiry, &inquiry->targets, result);
        inquiry->verdict.certificate.valid = false;
    }
    return mg_fit_approximately(inquiry, NULL, result);
}

static margent_error smooth(mg_inquiry *inquiry, margent_result *result)
{
    bool conflict = false;
    if (!is_sampled(result)) MG_TRY(check_held_cells(inquiry, result, &conflict));
    return conflict ? MARGENT_OK : mg_smooth(inquiry, result);
}

static margent_error run(mg_inquiry *inquiry, mg_oracle **oracle, margent_result *result)
{
    MG_TRY(open_oracle(inquiry, result, oracle));
    inquiry->oracle = *oracle;
    MG_TRY(mg_smooths(&result->options) ? smooth(inquiry, result)
           : is_sampled(result)         ? decide_for_sampling(inquiry, result)
                                        : decide(inquiry, result));
    mg_proof *proof = &inquiry->proof;
    if (!inquiry->verdict.certificate.valid || inquiry->verdict.status == MARGENT_CONSISTENT) {
        free(proof->certificate);
        proof->certificate = NULL;
    }
    bool solvable = inquiry->verdict.status == MARGENT_CONSISTENT ||
                    inquiry->verdict.status == MARGENT_REPAIRED ||
                    inquiry->verdict.status == MARGENT_SMOOTHED;
    /* The closest population has a proof of its own, and takes the repair only as a guide. */
    solvable |= result->task == MARGENT_POPULATE && result->repaired &&
                inquiry->verdict.status == MARGENT_UNDECIDED &&
                !isnan(inquiry->verdict.max_error) && !mg_should_stop(inquiry->ctx);
    const double *pinned = NULL;
    if (solvable) MG_TRY(pin_rounded_cells(inquiry, result, &pinned));
    if (solvable)
        MG_TRY(pinned ? finish_pinned(inquiry, pinned, result) : mg_finish(inquiry, result));
    if (result->problem->ratios && result->repaired) {
        result->masses = MG_NEW(&result->pool, double, result->problem->layout.cell_count);
        MG_TRY(mg_pool_check(inquiry->ctx, &result->pool));
        MG_TRY(mg_group_masses(inquiry->ctx, result->problem, proof, &result->population,
                               result->masses));
    }
    record_verdict(inquiry, result);
    if (result->status == MARGENT_UNDECIDED && !result->reason)
        result->reason = why_undecided(inquiry->ctx);
    if (mg_is_joint(result->problem)) return MARGENT_OK; /* its zones explain it */
    mg_targets met = inquiry->targets;
    if (pinned || result->repaired) met.p = pinned ? pinned : result->repaired;
    if (result->task == MARGENT_FIT && !mg_space_is_opaque(&met.space) &&
        mg_network_exists(&proof->network))
        MG_TRY(mg_find_forced_zeros(inquiry->ctx, &met, &proof->network, &result->forced_zeros));
    return mg_find_cause(inquiry->ctx, &inquiry->targets, result);
}

/* A stop left no time to check what was found, so none of it is reported. */
static margent_error give_up(mg_inquiry *inquiry, margent_result *result)
{
    margent_result empty = mg_result_empty(result->problem, result->task, &result->options);
    empty.pool = result->pool;
    empty.trace = result->trace;
    empty.reason = why_undecided(inquiry->ctx);
    mg_rows_free(&result->population);
    mg_proof_free(&inquiry->proof);
    *result = empty;
    return MARGENT_OK;
}

margent_error mg_job_run(margent_context *ctx, mg_oracle **oracle, margent_result *result)
{
    if (mg_is_vacant(result->problem, result->task))
        return mg_answer_vacant(ctx, mg_vacant_distance(result->problem, result->options.norm),
                                result);
    double began = mg_now();
    long calls = ctx->oracle_calls;
    mg_inquiry inquiry = {.ctx = ctx,
                          .targets = mg_targets_for(result->problem, &result->options),
                          .options = result->options};
    margent_error err = run(&inquiry, oracle, result);
    if (err == MARGENT_ERROR_STOPPED) err = give_up(&inquiry, result);
    if (err == MARGENT_ERROR_TOO_WIDE && result->task == MARGENT_FIT && !is_sampled(result))
        mg_set_message(ctx, "%s; `method=sampling` gives an approximate fit", ctx->message);
    result->proof = inquiry.proof;
    if (!result->proof.method) result->proof.method = "none";
    if (!err) err = mg_before_and_after(ctx, result);
    if (!err) err = mg_unless_stopped(mg_test_fit(ctx, result));
    result->oracle_calls = ctx->oracle_calls - calls;
    result->seconds = mg_now() - began;
    return err;
}
