/* Rechecks a result folder against a problem. It believes no figure in the folder. */
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/spelling.h"
#include "base/sum.h"
#include "base/vector.h"
#include "io/audit/claims.h"
#include "io/audit/ranges.h"
#include "io/write/figures.h"
#include "io/write/files.h"
#include "io/write/words.h"
#include "proof/centres.h"
#include "proof/face.h"
#include "proof/maximal.h"
#include "proof/options.h"
#include "proof/smoothing.h"
#include "proof/whole.h"
#include "task/areas/group.h"
#include "task/conflict/irreducible.h"
#include "task/fit/recheck.h"
#include "task/gaps.h"
#include "task/job.h"
#include "task/loglinear/deviance.h"
#include "task/refit.h"
#include "task/rounding.h"
#include "task/seed.h"
#include "task/smooth.h"
#include "task/unspread.h"
#include "task/vacant.h"

enum { MOST_FAULTS = 12 };
/* Files round their numbers a little. */
static const double TOLERANCE_ALLOWANCE = 1.01, WHOLE = 1e-9;
static const double REFIT_SIGMAS = 0.3; /* twice what a chi-square gap of 0.01 allows a cell */

typedef struct audit {
    margent_context *ctx;
    const mg_claims *claims;
    margent_options asked, options; /* the second has the tolerance of the zone at hand */
    mg_writer lines;
    size_t faults, unproved; /* the second counts the faults that claim no proof */

    mg_claim *claim; /* the zone at hand */
    mg_targets given, met;
    double *cells, *pinned;
    int witnesses;
    double entropy; /* of the first of them */
    mg_primal last;
    mg_network factors; /* see spread_seed() */
    mg_pool pool;
} audit;

/* Records one finding. Of zones, only faults are listed. */
__attribute__((format(printf, 3, 4))) static bool find(audit *a, bool holds, const char *format,
                                                       ...)
{
    const char *zone = a->claim ? a->claim->problem->zone_label : NULL;
    if (holds ? zone != NULL : a->faults++ >= MOST_FAULTS) return holds;
    char text[MG_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    mg_put(&a->lines, holds ? "  true   " : "  FALSE  ");
    if (zone) {
        mg_put_label(&a->lines, zone);
        mg_put(&a->lines, ": ");
    }
    mg_put_label(&a->lines, text);
    mg_put(&a->lines, "\n");
    return holds;
}

static void compare_figure(audit *a, const char *name, double stated, double found)
{
    if (!isnan(stated) && !(fabs(stated - found) <= 2 * MG_AGREEMENT * fmax(fabs(found), 1e-6)))
        find(a, false, "the %s is %s as stated (it is %s)", name,
             mg_figure_beside(stated, found).text, mg_figure_beside(found, stated).text);
}

/* Only the records can show the test of a fit, and not their tables. */
static margent_error check_test(audit *a)
{
    const mg_claim *claim = a->claim;
    margent_result fit = mg_result_empty(claim->problem, MARGENT_FIT, &a->options);
    fit.status = claim->status;
    fit.proof = claim->proof;
    MG_TRY(mg_test_fit(a->ctx, &fit));
    if (isnan(fit.deviance)) return MARGENT_OK;
    /* The model's rounding shows in a deviance of 0. */
    if (fabs(claim->deviance - fit.deviance) > WHOLE * claim->problem->total)
        compare_figure(a, "deviance", claim->deviance, fit.deviance);
    if (isnan(fit.df)) return MARGENT_OK;
    compare_figure(a, "df", claim->df, fit.df);
    compare_figure(a, "p-value", claim->p_value, fit.p_value);
    return MARGENT_OK;
}

/* `share` is the witness's mass over the problem's total. */
static margent_error check_witness(audit *a, const char *file, const mg_proof *witness,
                                   double share)
{
    mg_witness_facts facts;
    MG_TRY(mg_examine_witness(a->ctx, &a->given, NULL, witness, a->cells, &facts));
    if (!facts.valid) {
        find(a, false, "%s is a distribution that the problem allows", file);
        return MARGENT_OK;
    }
    for (size_t c = 0; c < a->given.layout->cell_count; c++) a->cells[c] *= share;
    double error = mg_max_error(&a->met, a->cells);
    find(a, error <= a->options.tolerance, "%s has the %s tables (the largest error is %s)", file,
         a->met.p == a->given.p                 ? "given"
         : a->claim->status == MARGENT_SMOOTHED ? "smoothed"
                                                : "repaired",
         mg_significant(error, 2).text);
    a->last = (mg_primal){a->cells, share * mg_proof_total(witness), facts.divergence};
    if (!a->witnesses++) a->entropy = facts.entropy;
    if (fabs(facts.entropy - a->entropy) > MG_AGREEMENT * fmax(1, a->entropy))
        find(a, false, "%s is the same distribution as the other files", file);
    return MARGENT_OK;
}

/* What the weights of a file must add up to. Without a total, fitted weights keep the design's. */
static double mass_of(const mg_claim *claim, margent_part part)
{
    const margent_problem *problem = claim->problem;
    if (part != MARGENT_PART_POPULATION && part != MARGENT_PART_WEIGHTS) return 1;
    if (!isnan(problem->total)) return problem->total * mg_proof_total(&claim->proof);
    double sum = 0;
    for (size_t r = 0; r < problem->records.count; r++) sum += problem->records.design_weight[r];
    return sum;
}

static margent_error check_rows(audit *a, margent_part part)
{
    mg_rows *rows = &a->claim->rows[part];
    const char *file = mg_part_file_name(part);
    double sum = mg_sum_of(rows->weight, rows->count);
    bool whole = true, positive = true;
    for (size_t r = 0; r < rows->count; r++) {
        positive &= rows->weight[r] > 0;
        whole &= rows->weight[r] == floor(rows->weight[r]);
    }
    double total = mass_of(a->claim, part);
    double mass = part == MARGENT_PART_POPULATION ? round(total) : total;
    if (!positive || !(fabs(sum - mass) <= fmin(WHOLE, a->options.tolerance) * mass)) {
        find(a, false, "%s has positive weights that add up to %s", file, mg_figure(mass).text);
        return MARGENT_OK;
    }
    if (part == MARGENT_PART_POPULATION) find(a, whole, "%s has whole numbers", file);
    if (part == MARGENT_PART_SUPPORT && a->claims->task == MARGENT_SUPPORT)
        find(a, rows->count <= mg_known_cells(&a->given) + 1,
             "%s has at most one row more than there are known cells", file);
    for (size_t r = 0; r < rows->count; r++) rows->weight[r] /= (double)sum;
    MG_TRY(mg_rows_merge(a->ctx, rows, NULL));
    return check_witness(a, file, &(mg_proof){.rows = *rows, .total = a->claim->proof.total},
                         mass / total);
}

static margent_error check_maximal(audit *a)
{
    const mg_proof *proof = &a->claim->proof;
    bool holds, forced = false;
    MG_TRY(mg_weighs_known_cells(a->ctx, &a->met, &proof->network, &holds));
    if (holds) MG_TRY(mg_zeros_are_forced(a->ctx, &a->met, a->options.tolerance, proof, &forced));
    if (holds && !forced) {
        /* Tables that are met only within the tolerance get the fit of the cells that are met. */
        mg_targets own = a->met;
        own.p = a->cells;
        for (size_t c = 0; c < own.layout->cell_count; c++)
            if (isnan(a->met.p[c])) a->cells[c] = NAN;
        MG_TRY(mg_zeros_are_forced(a->ctx, &own, 0, proof, &forced));
    }
    find(a, forced, "the model is the fit: it weighs only known cells, and has only forced zeros");
    return MARGENT_OK;
}

static margent_error check_gap(audit *a)
{
    bool holds;
    const double *weights = a->claim->record_weights;
    /* the answer is the model, not the file that was checked last */
    if (!mg_space_is_listed(&a->met.space)) {
        mg_witness_facts facts;
        MG_TRY(mg_examine_witness(a->ctx, &a->given, NULL, &a->claim->proof, a->cells, &facts));
        a->last = (mg_primal){a->cells, mg_proof_total(&a->claim->proof), facts.divergence};
    }
    MG_TRY(mg_is_best_fit(a->ctx, a->claim->problem, &a->met, a->options.tolerance, a->last,
                          weights, a->claim->proof.multipliers, &holds));
    find(a, holds, "%s: there is no duality gap",
         weights                             ? "the weights are the nearest to the design weights"
         : mg_space_is_listed(&a->met.space) ? "the rows are the nearest to the prior"
                                             : "the model is the fit");
    return MARGENT_OK;
}

/* Scaling a cell for its file and back rounds it. The distance is a norm, so it moves by at most
 * the sum of those roundings over their sigmas, which shows if the cells hardly moved. */
static void compare_smoothed_distance(audit *a)
{
    double distance = mg_distance(&a->given, a->met.p, a->options.norm), rounding = 0;
    for (size_t c = 0; c < a->given.layout->cell_count; c++)
        if (a->given.sigma[c] > 0 && !isnan(a->given.p[c]))
            rounding += MG_ROUNDING * fabs(a->given.p[c]) / a->given.sigma[c];
    if (!(fabs(a->claim->distance - distance) <= rounding))
        compare_figure(a, "distance", a->claim->distance, distance);
}

static margent_error check_smoothed(audit *a)
{
    const mg_claim *claim = a->claim;
    margent_options options = a->options;
    options.smoothing = 1;
    MG_TRY(mg_check_smoothing(a->ctx, claim->problem, MARGENT_FIT, &options));
    mg_proof witness = {.network = claim->proof.network,
                        .rows = claim->filled,
                        .multipliers = claim->proof.multipliers};
    for (int part = 0; part < MG_ROW_FILES && !mg_proof_has_witness(&witness); part++)
        witness.rows = claim->rows[part];
    mg_smoothing smoothing;
    double entropy;
    bool holds;
    margent_error err = mg_smoothing_open(a->ctx, &a->given, claim->problem->noisy,
                                          claim->problem->has_prior, &smoothing);
    if (!err)
        err = mg_is_smoothed(a->ctx, &smoothing, NULL, claim->smoothing, options.tolerance,
                             &witness, a->cells, &entropy, &holds);
    mg_smoothing_free(&smoothing);
    MG_TRY(err);
    compare_smoothed_distance(a);
    find(a, holds, "the fit is the best at a smoothing of %s: there is no duality gap",
         mg_figure(claim->smoothing).text);
    return holds && claim->record_weights ? check_gap(a) : MARGENT_OK;
}

/* A population's folder has no model, so the fit is found again. Two fits that both count as the
 * best may differ a little, by what the duality gap allows. */
static margent_error check_followed(audit *a)
{
    const mg_claim *claim = a->claim;
    margent_options options = a->asked;
    margent_result *fit;
    options.smoothing = claim->smoothing;
    if (!(claim->smoothing > 0)) {
        find(a, false, "the report has the strength of the smoothing");
        return MARGENT_OK;
    }
    MG_TRY(margent_solve(a->ctx, claim->problem, MARGENT_FIT, &options, &fit));
    bool stopped = fit->status == MARGENT_UNDECIDED, near = fit->status == MARGENT_SMOOTHED;
    double unit = claim->problem->noisy ? 1 : 1 / claim->problem->total;
    for (size_t c = 0; near && c < a->given.layout->cell_count; c++) {
        if (isnan(a->given.p[c])) continue;
        double sigma = a->given.sigma[c] * unit;
        double allowed = sigma > 0 ? claim->max_error + REFIT_SIGMAS * sigma : 0;
        near = fabs(a->cells[c] - fit->repaired[c]) <= allowed + a->options.tolerance;
    }
    margent_result_free(fit);
    if (stopped) return mg_fail(a->ctx, MARGENT_ERROR_STOPPED, "the smoothed fit was cut short");
    compare_smoothed_distance(a);
    find(a, near, "the population has the held cells, and is within %s of a new smoothed fit",
         mg_significant(claim->max_error, 2).text);
    return MARGENT_OK;
}

static margent_error check_ranges(audit *a)
{
    size_t count;
    if (!a->claims->has_end_proofs && !a->claims->whole) return MARGENT_OK;
    MG_TRY(mg_count_wrong_ends(a->claims, a->claim, &a->met, a->options.tolerance, &count));
    if (a->claim->status == MARGENT_NO_POPULATION)
        find(a, !count, "a new search finds no whole-number population");
    else if (a->claims->whole)
        find(a, !count, "a new search over whole numbers finds the ranges in bounds.csv");
    else if (count)
        find(a, false, "each end in bounds.csv is the one that is proved (%zu are not)", count);
    else
        find(a, true, "no distribution with the tables leaves the ranges in bounds.csv");
    return MARGENT_OK;
}

static bool has_the_answer(const audit *a)
{
    const mg_claim *claim = a->claim;
    margent_task task = a->claims->task;
    if (task == MARGENT_POPULATE) return claim->rows[MARGENT_PART_POPULATION].count;
    if (task == MARGENT_SUPPORT) return claim->rows[MARGENT_PART_SUPPORT].count;
    if (task == MARGENT_BOUNDS && !claim->ends && !a->claims->audit) return false;
    if (task == MARGENT_FIT && claim->problem->records.count)
        return claim->rows[MARGENT_PART_WEIGHTS].count;
    if (task == MARGENT_FIT && !mg_space_is_listed(&a->given.space))
        return mg_network_exists(&claim->proof.network);
    return a->witnesses;
}

/* A fit of rounded figures is that of the tables nearest to them, which are found again. From here
 * on it must be the fit of its own such cells. */
static margent_error check_centres(audit *a)
{
    size_t count = a->met.layout->cell_count;
    const double *printed = a->claim->problem->printed;
    mg_inquiry box = {.ctx = a->ctx, .targets = a->met, .options = a->options};
    box.options.norm = MARGENT_NORM_L2;
    bool found;
    if (!a->pinned) MG_TRY(mg_doubles(a->ctx, count, &a->pinned));
    MG_TRY(mg_nearest_to_centres(&box, printed, a->pinned, NULL, &found));
    if (!found) return mg_fail(a->ctx, MARGENT_ERROR_STOPPED, "the repair was cut short");
    mg_targets centres = {.layout = a->met.layout, .p = printed, .sigma = a->met.sigma};
    double least = mg_distance(&centres, a->pinned, MARGENT_NORM_L2), slack = 0;
    for (size_t c = 0; c < count; c++) {
        if (isnan(printed[c])) continue;
        slack = hypot(slack, a->options.tolerance / centres.sigma[c]);
        if (fabs(a->cells[c] - a->pinned[c]) > a->options.tolerance) a->pinned[c] = a->cells[c];
    }
    find(a,
         mg_distance(&centres, a->cells, MARGENT_NORM_L2) <= (1 + 2 * MG_AGREEMENT) * least + slack,
         "the tables are the nearest to the printed figures");
    a->met.p = a->pinned;
    return MARGENT_OK;
}

/* Its witness has been checked, and its rows add up to 1 by now. */
static margent_error check_balanced(audit *a)
{
    const mg_claim *claim = a->claim;
    const margent_problem *problem = claim->problem;
    size_t count = problem->seed->height * problem->seed->width;
    mg_proof witness = {.network = claim->proof.network};
    for (int part = 0; part < MG_ROW_FILES && !witness.rows.count; part++)
        if (!mg_network_exists(&witness.network)) witness.rows = claim->rows[part];
    double *cells, scale = mg_common_scale(problem), miss = 0;
    MG_TRY(mg_doubles(a->ctx, count, &cells));
    margent_error err =
        mg_balance(a->ctx, problem, &witness, scale * mg_proof_total(&claim->proof), cells);
    for (size_t c = 0; c < count; c++)
        miss =
            fmax(miss, isnan(claim->balanced[c]) ? INFINITY : fabs(claim->balanced[c] - cells[c]));
    free(cells);
    MG_TRY(err);
    find(a, miss <= a->options.tolerance * scale, "balanced.csv has the cells of the fit");
    return MARGENT_OK;
}

static margent_error check_witnesses(audit *a)
{
    mg_claim *claim = a->claim;
    size_t faults = a->faults;
    bool network = mg_network_exists(&claim->proof.network);
    if (network) MG_TRY(check_witness(a, "the model", &claim->proof, 1));
    if (claim->filled.count)
        MG_TRY(check_witness(a, "the model",
                             &(mg_proof){.rows = claim->filled, .total = claim->proof.total}, 1));
    if (mg_network_exists(&claim->uai))
        MG_TRY(check_witness(a, "model.uai",
                             &(mg_proof){.network = claim->uai, .total = claim->proof.total}, 1));
    for (int part = 0; part < MG_ROW_FILES; part++)
        if (claim->rows[part].count) MG_TRY(check_rows(a, (margent_part)part));
    if (a->faults > faults) return MARGENT_OK;
    if (!has_the_answer(a)) {
        find(a, false, "the folder has the answer that its report calls for");
        return MARGENT_OK;
    }
    if (a->witnesses) compare_figure(a, "entropy", claim->entropy, a->entropy);
    if (a->claims->task == MARGENT_BOUNDS) return check_ranges(a);
    if (a->claims->task == MARGENT_POPULATE && claim->status == MARGENT_SMOOTHED)
        return check_followed(a);
    if (a->claims->task != MARGENT_FIT) return MARGENT_OK;
    MG_TRY(check_test(a));
    if (claim->balanced) MG_TRY(check_balanced(a));
    if (claim->status == MARGENT_SMOOTHED) return check_smoothed(a);
    if (mg_has_centres(claim->problem)) MG_TRY(check_centres(a));
    /* The factors of a plain model are its multipliers, so it is checked by its form. */
    return network && mg_targets_are_plain(&a->met) ? check_maximal(a) : check_gap(a);
}

static void check_copy(audit *a, const char *file, const double *cells)
{
    bool same = true;
    for (size_t c = 0; cells && c < a->met.layout->cell_count; c++)
        same &= isnan(a->met.p[c]) || fabs(cells[c] - a->met.p[c]) <= a->options.tolerance;
    if (!same) find(a, false, "%s agrees with the verdict's tables", file);
}

/* Only an integer program proves something of all whole-number populations, and it leaves no file.
 */
static margent_error populate_again(audit *a, double distance)
{
    margent_options options = a->options;
    margent_result *result;
    bool repaired = a->claim->status == MARGENT_REPAIRED;
    options.repair = repaired && !a->claim->within_rounding;
    if (a->claim->smoothing > 0) options.smoothing = a->claim->smoothing;
    MG_TRY(margent_solve(a->ctx, a->claim->problem, MARGENT_POPULATE, &options, &result));
    bool holds = result->status == a->claim->status &&
                 (!repaired || distance <= (1 + 2 * MG_AGREEMENT) * result->distance);
    bool stopped = result->status == MARGENT_UNDECIDED || result->status == MARGENT_NEAR;
    margent_result_free(result);
    if (stopped)
        return mg_fail(a->ctx, MARGENT_ERROR_STOPPED, "the search for populations was cut short");
    find(a, holds, "a new search finds no %s population", repaired ? "closer" : "whole-number");
    return MARGENT_OK;
}

/* Raises the bound to what the certificate proves of repairs within the rounding of shares. */
static margent_error bound_within_rounding(audit *a, mg_certificate_facts *facts)
{
    mg_pool pool = {0};
    mg_targets box = a->given;
    const double *centres, *weights = a->claim->proof.certificate;
    mg_certificate_facts within = {0};
    mg_widen_shares(a->claim->problem, &pool, &box, &centres);
    margent_error err = mg_pool_check(a->ctx, &pool);
    if (!err && find(a, centres && weights && mg_max_error(&box, a->met.p) <= a->options.tolerance,
                     "the repair stays within the rounding"))
        err = mg_examine_folded(a->ctx, &box, centres, &a->options, weights, &within);
    if (within.bound > facts->bound) *facts = within;
    mg_pool_free(&pool);
    return err;
}

static margent_error check_repair(audit *a)
{
    const double *repaired = a->met.p;
    mg_verdict verdict;
    MG_TRY(mg_verify(a->ctx, &a->given, NULL, &a->options,
                     &(mg_proof){.certificate = a->claim->proof.certificate}, repaired, &verdict));
    if (a->claim->within_rounding && a->claims->task != MARGENT_POPULATE)
        MG_TRY(bound_within_rounding(a, &verdict.certificate));
    double distance = verdict.distance, bound = verdict.certificate.bound;
    if (isnan(distance)) {
        find(a, false, "the repaired tables have every known cell, and leave held ones alone");
        return MARGENT_OK;
    }
    double rounding = 2 * verdict.certificate.rounding;
    if (!(fabs(a->claim->distance - distance) <= rounding))
        compare_figure(a, "distance", a->claim->distance, distance);
    if (a->claim->lower_bound > distance + rounding)
        compare_figure(a, "lower bound", a->claim->lower_bound, distance);
    if (a->claim->status == MARGENT_NEAR) {
        bound = mg_whole_bound(&a->given, a->claim->problem->total, bound);
        find(a,
             a->claims->task == MARGENT_POPULATE &&
                 a->claim->lower_bound <= (1 + 2 * MG_AGREEMENT) * bound + rounding,
             "no population is nearer than the lower bound (%s is proved)", mg_figure(bound).text);
        return MARGENT_OK;
    }
    bool meet = distance <= (1 + 2 * MG_AGREEMENT) * bound + rounding;
    if (!meet && a->claims->task == MARGENT_POPULATE) return populate_again(a, distance);
    find(a, meet,
         "the repair is the closest (its %s distance is %s, and the certificate's bound %s)",
         mg_norm_name(a->options.norm), mg_figure(distance).text, mg_figure(bound).text);
    return MARGENT_OK;
}

static bool keeps_to_conflict(const mg_claim *claim)
{
    const mg_layout *layout = &claim->problem->layout;
    for (int t = 0; t < layout->table_count; t++)
        for (size_t i = 0; !claim->in_conflict[t] && i < layout->tables[t].cell_count; i++)
            if (claim->proof.certificate[layout->tables[t].first_cell + i] != 0) return false;
    return true;
}

static margent_error check_irreducible(audit *a)
{
    bool holds;
    if (!a->claim->irreducible) return MARGENT_OK;
    margent_options options = a->options; /* tables may conflict at one tolerance and not another */
    if (a->claims->tolerance >= MG_LEAST_TOLERANCE)
        options.tolerance = fmin(options.tolerance, a->claims->tolerance);
    mg_pool pool = {0}; /* what no repair can mend is the held cells */
    mg_targets targets =
        isinf(a->claim->lower_bound) ? mg_held_targets(&a->given, &pool) : a->given;
    margent_error err = mg_pool_check(a->ctx, &pool);
    if (!err)
        err =
            mg_is_irreducible(a->ctx, a->claim->problem, &targets, &options, a->claim->in_conflict,
                              a->claim->status == MARGENT_INCONSISTENT, &holds);
    mg_pool_free(&pool);
    MG_TRY(err);
    find(a, holds, "the conflict needs each of its tables");
    return MARGENT_OK;
}

static margent_error check_certificate(audit *a)
{
    const mg_claim *claim = a->claim;
    mg_certificate_facts facts;
    margent_options options = a->options; /* here the allowance goes the other way */
    options.tolerance /= TOLERANCE_ALLOWANCE * TOLERANCE_ALLOWANCE;
    MG_TRY(mg_examine_certificate(a->ctx, &a->given, NULL, &options, claim->proof.certificate,
                                  &facts));
    if (!find(a, facts.decisive, "a certificate shows that no distribution has the tables"))
        return MARGENT_OK;
    if (claim->lower_bound > facts.bound)
        compare_figure(a, "lower bound", claim->lower_bound, facts.bound);
    if (claim->in_conflict && claim->status == MARGENT_INCONSISTENT)
        find(a, keeps_to_conflict(claim), "it weighs only the tables of the conflict");
    return check_irreducible(a);
}

/* A replicate is audited as if its weights were the only ones. `own` is a copy, for that. */
static margent_error check_replicate(audit own, size_t k, const double *met, bool *holds)
{
    const mg_records *records = &own.claim->problem->records;
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    margent_problem problem;
    mg_claim claim = {.problem = &problem,
                      .entropy = NAN,
                      .record_weights = own.claim->replicate_weights + k * records->count};
    mg_rows *rows = &claim.rows[MARGENT_PART_WEIGHTS];
    own.lines = (mg_writer){0};
    own.pinned = NULL;
    own.faults = own.witnesses = 0;
    MG_CHECK(mg_reweigh(own.ctx, own.claim->problem, records->replicates + k,
                        (size_t)records->replicate_count, &pool, &problem));
    own.claim = &claim;
    own.met = own.given = mg_targets_for(&problem, &own.options);
    own.met.p = met;
    rows->width = problem.distinct.width;
    for (size_t r = 0; r < records->count; r++) {
        double weight = claim.record_weights[r];
        if (weight == 0) continue;
        if (!(weight > 0) || problem.records.design_weight[r] == 0) goto done;
        if (!mg_total_is_fixed(&own.given)) claim.proof.total += weight / problem.total;
        MG_CHECK(mg_rows_add(own.ctx, rows, mg_row(&problem.distinct, records->row_of[r]), weight));
    }
    mg_range totals = mg_totals(&own.given);
    claim.proof.total = mg_nearest(totals, claim.proof.total);
    MG_CHECK(check_witnesses(&own));
    *holds = !own.faults;
done:
    mg_writer_drop(&own.lines, &(mg_writer){0});
    free(own.pinned);
    mg_rows_free(rows);
    mg_pool_free(&pool);
    return err;
}

static margent_error check_replicates(audit *a, const double *met)
{
    const mg_records *records = &a->claim->problem->records;
    size_t faults = a->faults;
    for (int k = 0; k < records->replicate_count; k++) {
        bool holds = false;
        MG_TRY(check_replicate(*a, (size_t)k, met, &holds));
        if (!holds)
            find(a, false, "fitted_%s has the tables, and is the nearest to its replicate",
                 records->replicate_names[k]);
    }
    if (records->replicate_count && a->faults == faults)
        find(a, true, "each replicate's weights have the tables, and are the nearest to it");
    return MARGENT_OK;
}

static margent_error check_answer(audit *a)
{
    mg_claim *claim = a->claim;
    mg_claim_fill_gaps(claim);
    MG_TRY(mg_claims_weigh_ratios(a->ctx, claim, a->cells));
    if (claim->status != MARGENT_CONSISTENT)
        a->met.p = claim->repaired ? claim->repaired : claim->restated;
    if (!a->met.p) {
        find(a, false, "the folder has the %s tables",
             a->claim->status == MARGENT_SMOOTHED ? "smoothed" : "repaired");
        return MARGENT_OK;
    }
    if (claim->status == MARGENT_REPAIRED || claim->status == MARGENT_NEAR) {
        MG_TRY(check_repair(a));
        MG_TRY(check_irreducible(a));
    }
    check_copy(a, "tables/", claim->repaired);
    check_copy(a, "marginals.json", claim->restated);
    const double *met = a->met.p;
    MG_TRY(check_witnesses(a));
    return claim->replicate_weights ? check_replicates(a, met) : MARGENT_OK;
}

/* A model is checked against a sparse seed as a factor, which is how a folder may have it. */
static margent_error spread_seed(audit *a)
{
    const margent_problem *problem = a->claim->problem;
    if (!problem->seed || !problem->seed->cell_of || mg_has_signs(problem) ||
        mg_calibrates(&a->options))
        return MARGENT_OK;
    if (!mg_network_exists(&a->factors)) {
        MG_TRY(mg_add_rows_as_factor(a->ctx, &problem->layout, &problem->distinct, &a->factors));
        MG_TRY(mg_network_append(a->ctx, &a->factors, a->given.space.base));
    }
    a->given.space = (mg_space){.base = &a->factors};
    return MARGENT_OK;
}

/* Where nobody lives, the verdict follows from the distance of the figures from 0. */
static void check_vacant(audit *a, double least)
{
    const mg_claim *claim = a->claim;
    bool repaired = claim->status == MARGENT_REPAIRED || claim->status == MARGENT_SMOOTHED;
    find(a,
         least == 0 ? claim->status == MARGENT_CONSISTENT
         : repaired ? isfinite(least)
                    : claim->status == MARGENT_INCONSISTENT,
         "nobody lives here, and the verdict is \"%s\"", margent_status_name(claim->status));
    bool zeros = true;
    for (size_t c = 0; repaired && claim->repaired && c < claim->problem->layout.cell_count; c++)
        zeros &= !(fabs(claim->repaired[c]) > 0);
    if (!zeros) find(a, false, "tables/ counts nobody here");
    if (claim->lower_bound > least) compare_figure(a, "lower bound", claim->lower_bound, least);
    compare_figure(a, "distance", claim->distance,
                   mg_vacant_distance(claim->problem, a->options.norm));
}

static margent_error check_zone(audit *a, mg_claim *claim)
{
    a->claim = claim;
    a->options.tolerance = TOLERANCE_ALLOWANCE * mg_tolerance(&a->asked, claim->problem->total);
    a->given = mg_targets_for(claim->problem, &a->options);
    if (mg_network_exists(&claim->proof.network)) MG_TRY(spread_seed(a));
    a->met = a->given;
    a->witnesses = 0;
    bool vacant = mg_is_vacant(claim->problem, a->claims->task);
    if (!claim->stated ||
        (claim->problem->zone_fault && !vacant && claim->status != MARGENT_UNDECIDED)) {
        find(a, false, "the folder has a verdict that suits this zone");
        return MARGENT_OK;
    }
    if (vacant && claim->status != MARGENT_UNDECIDED) {
        check_vacant(a, mg_vacant_distance(claim->problem, a->options.norm));
        return MARGENT_OK;
    }
    switch (claim->status) {
    case MARGENT_CONSISTENT:
    case MARGENT_REPAIRED:
    case MARGENT_NEAR:
    case MARGENT_SMOOTHED:
        return check_answer(a);
    case MARGENT_INCONSISTENT:
        return check_certificate(a);
    case MARGENT_NO_POPULATION:
        return a->claims->whole ? check_ranges(a) : populate_again(a, NAN);
    default:
        a->unproved++;
        find(a, false, "the verdict has a proof (it is \"%s\")",
             margent_status_name(claim->status));
        return MARGENT_OK;
    }
}

/* A group of zones, and what they claim together of its joint. */
typedef struct tied {
    mg_group joint;
    mg_claim claim;
    double *cells, *unknown; /* per cell of the joint, and of a zone */
    mg_primal witness;
} tied;

static mg_claim *claim_of(const audit *a, const tied *g, size_t member)
{
    return &a->claims->zones[g->joint.members[member]];
}

static void turn_to_group(audit *a, tied *g)
{
    a->claim = &g->claim;
    a->options.tolerance = TOLERANCE_ALLOWANCE * mg_tolerance(&a->asked, g->joint.problem.total);
    a->met = a->given = mg_targets_for(&g->joint.problem, &a->options);
    if (g->claim.repaired) a->met.p = g->claim.repaired;
}

/* Adds a zone's witness, of a file of rows or else the model, to the group's. It has no figures of
 * its own to meet. */
static margent_error add_witness(audit *a, tied *g, size_t member, int part)
{
    mg_claim *claim = a->claim = claim_of(a, g, member);
    const mg_layout *layout = &claim->problem->layout;
    a->met = a->given = mg_targets_for(claim->problem, &a->options);
    a->met.p = g->unknown;
    a->met.ranges = NULL;
    a->witnesses = 0;
    if (part < MG_ROW_FILES ? !claim->rows[part].count : !mg_network_exists(&claim->proof.network))
        return MARGENT_OK;
    MG_TRY(part < MG_ROW_FILES ? check_rows(a, (margent_part)part)
                               : check_witness(a, "the model", &claim->proof, 1));
    if (!a->witnesses) return MARGENT_OK;
    if (!has_the_answer(a)) find(a, false, "the folder has the answer that its report calls for");
    double factor = claim->problem->total / g->joint.problem.total, share = factor * a->last.total;
    for (int t = 0; t < layout->table_count; t++)
        for (size_t i = 0; i < layout->tables[t].cell_count; i++)
            g->cells[mg_joint_cell(&g->joint, member, t) + i] +=
                factor * a->cells[layout->tables[t].first_cell + i];
    g->cells[mg_total_cell(&g->joint, member)] = share;
    g->witness.total += share;
    g->witness.divergence += share * (a->last.divergence + log(share) - g->joint.log_size[member]);
    return MARGENT_OK;
}

static margent_error check_tied_witnesses(audit *a, tied *g)
{
    size_t faults = a->faults;
    bool any = false, holds = true;
    for (int part = 0; part <= MG_ROW_FILES && a->faults == faults; part++) {
        mg_fill(g->cells, g->joint.problem.layout.cell_count, 0);
        g->witness = (mg_primal){.cells = g->cells};
        for (size_t m = 0; m < g->joint.count; m++) MG_TRY(add_witness(a, g, m, part));
        turn_to_group(a, g);
        if (g->witness.total == 0) continue;
        any = true;
        double error = mg_max_error(&a->met, g->cells);
        if (!find(a, error <= a->options.tolerance,
                  "in %s, its zones together have the %s tables (the largest error is %s)",
                  part < MG_ROW_FILES ? mg_part_file_name((margent_part)part) : "the model",
                  g->claim.repaired ? "repaired" : "given", mg_significant(error, 2).text) ||
            a->claims->task != MARGENT_FIT)
            continue;
        g->witness.divergence = g->witness.divergence / g->witness.total - log(g->witness.total);
        MG_TRY(mg_is_best_fit(a->ctx, &g->joint.problem, &a->met, a->options.tolerance, g->witness,
                              NULL, NULL, &holds));
        find(a, holds, "its zones together are the fit: there is no duality gap");
    }
    if (!any && a->faults == faults)
        find(a, false, "the folder has the answer that its report calls for");
    return MARGENT_OK;
}

/* Zones that fail by themselves have bounds of their own, and the others none. */
static margent_error gather_claims(audit *a, tied *g)
{
    margent_problem *joint = &g->joint.problem;
    mg_claim *all = &g->claim;
    size_t cells = joint->layout.cell_count;
    double *weights = all->proof.certificate = MG_NEW(&joint->pool, double, cells);
    g->cells = MG_NEW(&joint->pool, double, cells);
    g->unknown = MG_NEW(&joint->pool, double, g->joint.whole->layout.cell_count);
    if (all->status == MARGENT_REPAIRED || all->status == MARGENT_NEAR)
        all->repaired = MG_COPY(&joint->pool, double, joint->p, cells);
    MG_TRY(mg_pool_check(a->ctx, &joint->pool));
    mg_fill(g->unknown, g->joint.whole->layout.cell_count, NAN);
    bool certified = false;
    for (size_t m = 0; m < g->joint.count; m++) {
        mg_claim *claim = claim_of(a, g, m);
        mg_claim_fill_gaps(claim);
        if (claim->problem->total > 0) MG_TRY(mg_claims_weigh_ratios(a->ctx, claim, a->cells));
        const double *repaired = claim->repaired ? claim->repaired : claim->restated;
        if (all->repaired && repaired)
            mg_gather_cells(&g->joint, m, MG_FIGURES, repaired, all->repaired);
        if (claim->proof.certificate)
            mg_gather_cells(&g->joint, m, MG_WEIGHTS, claim->proof.certificate, weights);
        certified |= claim->proof.certificate != NULL;
        all->distance = mg_add_distance(a->options.norm, all->distance, claim->distance);
        if (all->status != MARGENT_INCONSISTENT)
            all->lower_bound = fmax(all->lower_bound, claim->lower_bound);
        else if (claim->lower_bound != all->lower_bound || claim->irreducible)
            all->lower_bound = NAN;
    }
    return certified ? mg_complete_certificate(a->ctx, &g->joint, weights) : MARGENT_OK;
}

/* The group's distance is checked as a whole, which would let one zone state another's part. */
static void check_parts_of_distance(audit *a, const tied *g)
{
    for (size_t m = 0; m < g->joint.count; m++) {
        const mg_claim *claim = a->claim = claim_of(a, g, m);
        if (!claim->repaired) continue;
        mg_targets own = mg_problem_targets(claim->problem);
        double distance = mg_distance(&own, claim->repaired, a->options.norm);
        if (fabs(claim->distance - distance) > MG_AGREEMENT * fmax(g->claim.distance, 1))
            compare_figure(a, "distance", claim->distance, distance);
    }
}

static margent_error check_tied(audit *a, tied *g)
{
    const margent_problem *joint = &g->joint.problem;
    const mg_claim *first = claim_of(a, g, 0);
    g->claim = (mg_claim){joint, true, first->status, .lower_bound = first->lower_bound};
    for (size_t m = 0; m < g->joint.count; m++)
        g->claim.stated &= claim_of(a, g, m)->stated && claim_of(a, g, m)->status == first->status;
    if (!g->claim.stated || joint->zone_fault || first->status == MARGENT_UNDECIDED)
        return check_zone(a, &g->claim);
    if (joint->total == 0) {
        double least = mg_vacant_group_distance(&g->joint, a->options.norm);
        for (size_t m = 0; m < g->joint.count; m++) {
            a->claim = claim_of(a, g, m);
            check_vacant(a, least);
        }
        return MARGENT_OK;
    }
    MG_TRY(gather_claims(a, g));
    for (size_t m = 0; m < g->joint.count && first->status == MARGENT_INCONSISTENT; m++)
        if (isnan(g->claim.lower_bound) && claim_of(a, g, m)->irreducible)
            MG_TRY(check_zone(a, claim_of(a, g, m)));
    if (!g->claim.repaired && first->status != MARGENT_CONSISTENT) return check_zone(a, &g->claim);
    if (g->claim.repaired) check_parts_of_distance(a, g);
    turn_to_group(a, g);
    if (g->claim.repaired) MG_TRY(check_repair(a));
    return check_tied_witnesses(a, g);
}

static margent_error check_group(audit *a, const mg_groups *groups, size_t group)
{
    tied g;
    if (!mg_bucket_size(&groups->zones, group)) return MARGENT_OK;
    margent_error err = mg_join(a->ctx, a->claims->problem, groups, group, &g.joint);
    if (!err) err = check_tied(a, &g);
    a->claim = NULL;
    mg_group_free(&g.joint);
    return err;
}

/* The report has the loosest of the zones' tolerances. */
static bool was_made_with_other_tolerance(const audit *a)
{
    double own = 0;
    for (size_t z = 0; z < a->claims->zone_count; z++)
        own = fmax(own, mg_tolerance(&a->asked, a->claims->zones[z].problem->total));
    return fabs(a->claims->tolerance - own) > MG_AGREEMENT * own && a->claims->tolerance > 0;
}

static void put_verdict(mg_writer *writer, const audit *a)
{
    const mg_claims *claims = a->claims;
    if (a->faults)
        mg_put(writer, "Not verified: the folder does not prove its verdict for this problem.\n");
    else if (claims->problem->zone_count)
        mg_putf(writer, "Verified: the proofs hold in all %zu zones.\n", claims->zone_count);
    else
        mg_putf(writer, "Verified: the folder proves the verdict \"%s\".\n",
                margent_status_name(claims->zones->status));
    mg_put_bytes(writer, a->lines.data, a->lines.length);
    if (a->faults > MOST_FAULTS)
        mg_putf(writer, "  And %zu more faults.\n", a->faults - MOST_FAULTS);
    char hint[MG_MESSAGE_SIZE] = "", spelled[MG_MESSAGE_SIZE];
    if (a->faults && a->faults == a->unproved)
        stpcpy(hint, "An approximate or undecided result claims no proof.");
    else if (a->faults && was_made_with_other_tolerance(a))
        snprintf(hint, sizeof hint,
                 "The result was made with `tol=%s`; give that too if you accept it.",
                 mg_figure(claims->tolerance).text);
    else if (a->faults)
        stpcpy(
            hint,
            "If the result was made with options such as `hold=` or `prior=`, give them here too.");
    else if (claims->task == MARGENT_BOUNDS && !claims->has_end_proofs && !claims->whole)
        stpcpy(hint, "bounds.csv was not checked, as the folder has no bounds.json; `bounds()` "
                     "writes both.");
    mg_spell(a->ctx->spelling, hint, spelled, sizeof spelled);
    if (*hint) mg_putf(writer, "\n%s\n", spelled);
}

static margent_error check_parameters(audit *a, mg_claims *claims)
{
    mg_row_tally rows = {0};
    a->claim = NULL;
    margent_error err = mg_claims_check_parameters(claims, &a->asked, &rows);
    if (err == MARGENT_ERROR_INPUT)
        rows.wrong++;
    else
        MG_TRY(err);
    if (rows.wrong || rows.right)
        find(a, !rows.wrong, "parameters.csv has the parameters of the model");
    if (rows.unmatched)
        mg_putf(&a->lines,
                "  Not checked: %zu row%s of parameters.csv, which this problem names otherwise.\n",
                rows.unmatched, mg_plural(rows.unmatched));
    return MARGENT_OK;
}

static margent_error check_folder(audit *a, mg_claims *claims)
{
    margent_error err = mg_claims_read_json(claims);
    if (!claims->spread && mg_spreads_records(claims->problem)) {
        const char *folder = claims->folder;
        const margent_problem *unspread;
        bool populates = claims->task == MARGENT_POPULATE;
        MG_TRY(mg_unspread(a->ctx, claims->problem, &a->pool, &unspread));
        mg_claims_free(claims);
        MG_TRY(mg_claims_open(a->ctx, unspread, folder, claims));
        if (!populates)
            mg_put(&a->lines,
                   "  The folder takes a missing answer for a state, and is checked so. Run it "
                   "again to give such records a fair weight.\n");
        err = mg_claims_read_json(claims);
    }
    if (!err) err = mg_claims_read_csv(claims);
    if (!err) err = mg_claims_read_end_proofs(claims);
    if (err == MARGENT_ERROR_INPUT) {
        find(a, false, "the files are well formed and belong to this problem: %s", a->ctx->message);
        return MARGENT_OK;
    }
    MG_TRY(err);
    a->options.norm = claims->norm;
    MG_TRY(mg_doubles(a->ctx, claims->problem->layout.cell_count, &a->cells));
    mg_groups groups = {.count = claims->zone_count};
    bool has_ties = mg_tying_level(claims->problem) > 0;
    if (has_ties) MG_TRY(mg_list_groups(a->ctx, claims->problem, &a->pool, &groups));
    for (size_t z = 0; z < groups.count; z++) {
        if (mg_should_stop(a->ctx))
            return mg_fail(a->ctx, MARGENT_ERROR_STOPPED, "stopped before every proof was checked");
        MG_TRY(has_ties ? check_group(a, &groups, z) : check_zone(a, &claims->zones[z]));
    }
    return a->faults ? MARGENT_OK : check_parameters(a, claims);
}

margent_error margent_verify(margent_context *ctx, const margent_problem *problem,
                             const margent_options *options, const char *folder, bool *holds,
                             char **text)
{
    MG_CHARGE_TO(ctx);
    mg_claims claims;
    mg_writer writer = {0};
    audit a = {.ctx = ctx, .claims = &claims};
    a.options = options ? *options : margent_options_default();
    *holds = false;
    *text = NULL;
    MG_TRY(mg_check_options(ctx, problem, MARGENT_CHECK, &a.options));
    a.asked = a.options;
    margent_error err = mg_claims_open(ctx, problem, folder, &claims);
    if (!err) err = check_folder(&a, &claims);
    if (!err) put_verdict(&writer, &a);
    mg_writer_drop(&a.lines, &writer);
    free(a.cells);
    mg_network_free(&a.factors);
    free(a.pinned);
    mg_claims_free(&claims);
    mg_pool_free(&a.pool);
    err = mg_writer_take(ctx, &writer, err, text);
    *holds = !err && !a.faults;
    return err;
}
