#include "task/repair/repair.h"

#include <math.h>
#include <stdlib.h>

#include "space/records/rows.h"
#include "task/repair/routes.h"
#include "task/repair/slopes.h"
#include "task/support/support.h"

static const double CLOSED = 1e-7; /* a tenth of what a verdict allows */
static const double SHARP = 1e-9;  /* closed so far, a certificate tells all closest repairs */
static const double FIRST_STRENGTH = 1e-4, FALL = 100, FAR_STRONGER = 1e6, LEAST_CHANGE = 1e-13;
static const double FIRST_RISE = 3, RISE = 6, FINE_GRAIN = 2e-16;
static const double EVEN_ENOUGH = 1e-4; /* the share of the unevenness that a stall may leave */
static const double NEARLY_CONSISTENT = 1e-5;
enum { MOST_RISES = 16, MOST_FALLS = 7 };

typedef struct repair {
    mg_targets targets;
    mg_bracket bracket;
    margent_options options;
    mg_rows columns; /* carried from one program to the next */
    mg_guide guide;  /* only its arrays */
    bool relaxation_is_loose, passes_are_slow, careful;
    mg_pool pool;
} repair;

static margent_error open_repair(margent_context *ctx, const mg_targets *targets, mg_oracle *oracle,
                                 const margent_options *options, mg_proof *proof, repair *r)
{
    *r = (repair){
        .targets = *targets, .options = *options, .columns.width = targets->layout->variable_count};
    r->guide.cells = MG_NEW(&r->pool, double, targets->layout->cell_count);
    r->guide.weights = MG_NEW(&r->pool, double, targets->layout->cell_count);
    return mg_bracket_init(ctx, &r->targets, oracle, options, &r->pool, proof, &r->bracket);
}

static void free_repair(repair *r)
{
    mg_rows_free(&r->columns);
    mg_pool_free(&r->pool);
}

/* Column generation takes about this many times the steps of one program. */
static const double STEPS_FOR_COLUMNS = 6;
static const double SHARE_FOR_RELAXING = 0.25, LEAST_STEP = 1e5;
/* A sifted tree is about so many times as quick as a whole one, unless that is small. */
static const double SIFTING_GAIN = 10, SMALL_TREE = 2e6;
static const double PASSES_PER_PAIR = 50, LONG_WORK = 2e8;

/* Passes are not tried with less time than this. Each pair of tables slows them. */
static double least_work_for_passes(const mg_bracket *b)
{
    double tables = b->layout->table_count;
    return fmax(LONG_WORK, PASSES_PER_PAIR * tables * tables * mg_pass_work(b));
}

/* With many cells and few records for each, as in joined zones, columns would take more rounds than
 * one program over all records takes steps. */
static bool has_few_records(const mg_bracket *b)
{
    const mg_targets *targets = b->targets;
    enum { MANY_CELLS = 1000, RECORDS_PER_CELL = 100 };
    if (!mg_space_is_listed(&targets->space) || !targets->layout->features ||
        !mg_total_is_fixed(targets) || mg_sources(targets->layout)->table_count < 3)
        return false;
    size_t known = mg_known_cells(targets);
    return known > MANY_CELLS && mg_rows_oracle_rows(b->oracle)->count <= RECORDS_PER_CELL * known;
}

static bool has_only_ties_left(const mg_bracket *b)
{
    return b->proof->ties_unsettled && mg_network_exists(&b->proof->network) &&
           mg_bracket_is_closed(b, SHARP);
}

static margent_error minimise(repair *r)
{
    mg_bracket *b = &r->bracket;
    bool ellipsoid = r->options.method == MARGENT_METHOD_ELLIPSOID;
    b->proof->method = ellipsoid ? "ellipsoid" : "interior-point";
    if (ellipsoid && !r->careful) return mg_repair_by_ellipsoid(b);
    if (mg_has_bounded_weights(b)) return mg_repair_on_records(b);
    if (ellipsoid) return mg_repair_by_columns(b, &r->columns);
    if (has_few_records(b)) return mg_repair_on_records(b);
    double by_columns = STEPS_FOR_COLUMNS * mg_columns_work(b) + LEAST_STEP, on_tree;
    bool solved = false;
    MG_TRY(mg_tree_work(b, SIFTING_GAIN * by_columns, &on_tree));
    bool sifts = !r->careful && mg_can_be_relaxed(b) && b->oracle->ops->partition &&
                 isfinite(on_tree) && on_tree >= SMALL_TREE;
    mg_guide guide = {0};
    if (sifts && mg_sifting_work(b) <= SIFTING_GAIN * on_tree) guide = r->guide;
    double allowance = SHARE_FOR_RELAXING * MG_USUAL_STEPS * fmin(by_columns, on_tree);
    if (!r->relaxation_is_loose)
        MG_TRY(mg_repair_by_relaxing(b, allowance, &r->columns, &guide, &solved));
    r->relaxation_is_loose = !solved;
    if (!solved && !r->passes_are_slow && allowance >= least_work_for_passes(b)) {
        MG_TRY(mg_repair_by_passes(b, allowance, &solved));
        r->passes_are_slow = !solved;
        if (solved) b->proof->method = "proximal";
    }
    if (sifts && has_only_ties_left(b)) guide = mg_guide_to_ties(b);
    if (!solved && guide.product > 0) MG_TRY(mg_repair_by_sifting(b, &guide, by_columns, &solved));
    if (!solved && on_tree <= by_columns) MG_TRY(mg_repair_on_tree(b, by_columns, &solved));
    return solved ? MARGENT_OK : mg_repair_by_columns(b, &r->columns);
}

/* The l1 repair of other cells, all with a sigma of 1. The caller frees `plain`. */
static margent_error solve_plainly(const repair *r, const mg_targets *targets, mg_proof *proof,
                                   repair *plain)
{
    const mg_bracket *b = &r->bracket;
    margent_options options = r->options;
    options.norm = MARGENT_NORM_L1;
    MG_TRY(open_repair(b->ctx, targets, b->oracle, &options, proof, plain));
    double *ones = MG_NEW(&plain->pool, double, b->layout->cell_count);
    MG_TRY(mg_pool_check(b->ctx, &plain->pool));
    for (size_t c = 0; c < b->layout->cell_count; c++) ones[c] = 1;
    plain->targets.sigma = ones;
    mg_penalise_distance(&plain->bracket, 1);
    return minimise(plain);
}

/* Asks whether the held cells are consistent among themselves. If not, the proof of that replaces
 * all else. If so, they may still miss by a hair, which no steepness would mend, so the cells of
 * their witness become the targets. */
static margent_error examine_held_cells(repair *r, bool *conflict)
{
    mg_bracket *b = &r->bracket;
    mg_targets targets = mg_held_targets(b->targets, &r->pool);
    MG_TRY(mg_pool_check(b->ctx, &r->pool));
    mg_proof proof = {0};
    repair held;
    margent_error err = MARGENT_OK;
    MG_CHECK(solve_plainly(r, &targets, &proof, &held));
    *conflict = held.bracket.error > b->tolerance && proof.certificate;
    if (*conflict) {
        mg_proof_free(b->proof);
        *b->proof = (mg_proof){.certificate = proof.certificate, .method = proof.method};
        proof.certificate = NULL;
    } else if (held.bracket.error <= b->tolerance) {
        for (size_t c = 0; c < b->layout->cell_count; c++) {
            double miss = mg_miss(&targets, c, held.bracket.cells[c]);
            mg_range *ends = &b->penalties[c].ends;
            *ends = (mg_range){ends->low + miss, ends->high + miss};
        }
    }
done:
    mg_proof_free(&proof);
    free_repair(&held);
    return err;
}

/* For the programs that follow. The relaxation and the ellipsoid are too coarse for them. */
static void take_care(repair *r)
{
    r->bracket.grain = FINE_GRAIN;
    r->relaxation_is_loose = r->careful = true;
}

/* One program nearly always does. But a steep cell magnifies the rounding in its target, until the
 * certificate weighs little else; and a held cell may not be steep enough. So the next ones climb
 * to the gentlest penalties that give the same repair. */
static margent_error find_distance(repair *r, bool *conflict)
{
    mg_bracket *b = &r->bracket;
    mg_penalise_distance(b, mg_ample_steepness(b));
    MG_TRY(minimise(r));
    if (mg_should_stop(b->ctx) || isinf(b->upper)) return MARGENT_OK;
    if (b->error <= b->tolerance ||
        (mg_bracket_is_closed(b, CLOSED) && b->rounding <= CLOSED * b->lower))
        return MARGENT_OK;
    if (!mg_keeps_held_cells(b)) MG_TRY(examine_held_cells(r, conflict));
    take_care(r);
    double paid = INFINITY, steepness = 0;
    for (int rise = 0; rise < MOST_RISES && !*conflict && !mg_should_stop(b->ctx); rise++) {
        if (mg_paid_steepness(b) < paid / RISE) { /* the last witness was far off */
            paid = mg_paid_steepness(b);
            steepness = FIRST_RISE * paid;
        }
        bool capped = mg_penalise_distance(b, steepness);
        MG_TRY(minimise(r));
        if (mg_bracket_is_closed(b, CLOSED) || (!capped && paid <= mg_least_steepness(b))) break;
        /* A witness that stalled may have paid for steep cells that the closest leaves alone. */
        if (!capped) paid = mg_least_steepness(b);
        steepness = capped ? RISE * steepness : FIRST_RISE * paid;
    }
    return MARGENT_OK;
}

static double fitting_strength(const mg_bracket *b)
{
    return FIRST_STRENGTH / fmax(mg_relative_change(b), LEAST_CHANGE);
}

/* The bracket turns down a witness for which the evenness was bought with distance. The first one
 * may fill small cells, and so suggest a strength that is lost in rounding among the large ones. */
static margent_error spread_ties(repair *r)
{
    mg_bracket *b = &r->bracket;
    double strength = fitting_strength(b), steepness = 2 * mg_proved_steepness(b);
    for (int attempt = 0; attempt < MOST_FALLS && b->proof->ties_unsettled; attempt++) {
        b->took_latest = false;
        b->shortfall = 0;
        mg_penalise_distance(b, steepness);
        mg_penalise_unevenness(b, strength);
        MG_TRY(minimise(r));
        if (mg_should_stop(b->ctx)) break;
        bool weak = !attempt && b->took_latest && fitting_strength(b) > FAR_STRONGER * strength;
        bool stalled = b->shortfall > EVEN_ENOUGH * strength * mg_relative_change(b);
        b->proof->ties_unsettled = weak || stalled || !b->took_latest;
        strength = weak ? fitting_strength(b) : strength / FALL;
        if (attempt) take_care(r);
    }
    return MARGENT_OK;
}

/* An interior point ends at no vertex. */
static margent_error keep_few_rows(repair *r)
{
    mg_bracket *b = &r->bracket;
    if (!b->proof->rows.count || mg_has_bounded_weights(b)) return MARGENT_OK;
    return mg_support(b->ctx, b->targets, b->oracle, &r->options, b->proof);
}

/* Squares vanish in rounding long before the changes do, so l1 has the last word on consistency. */
static margent_error try_consistency(repair *r)
{
    mg_bracket *b = &r->bracket;
    mg_proof proof = {0};
    repair linear;
    margent_error err = solve_plainly(r, b->targets, &proof, &linear);
    if (!err && linear.bracket.error <= b->tolerance)
        mg_offer_witness(b, &proof, linear.bracket.cells);
    mg_proof_free(&proof);
    free_repair(&linear);
    return err;
}

static margent_error run(repair *r)
{
    mg_bracket *b = &r->bracket;
    bool conflict = false;
    MG_TRY(find_distance(r, &conflict));
    if (conflict) return MARGENT_OK;
    if (b->norm == MARGENT_NORM_L2 && !mg_bracket_is_closed(b, CLOSED) &&
        b->error < NEARLY_CONSISTENT)
        MG_TRY(try_consistency(r));
    if (b->error <= b->tolerance) {
        free(b->proof->certificate);
        b->proof->certificate = NULL;
    } else if (b->norm == MARGENT_NORM_L1 && r->options.ties == MARGENT_TIES_SPREAD) {
        b->proof->ties_unsettled = true;
        if (mg_bracket_is_closed(b, 10 * CLOSED) && !mg_should_stop(b->ctx)) MG_TRY(spread_ties(r));
    }
    return r->options.method == MARGENT_METHOD_ELLIPSOID ? keep_few_rows(r) : MARGENT_OK;
}

margent_error mg_repair(margent_context *ctx, const mg_targets *targets, mg_oracle *oracle,
                        const margent_options *options, mg_proof *proof)
{
    repair r;
    margent_error err = open_repair(ctx, targets, oracle, options, proof, &r);
    if (!err) err = run(&r);
    free_repair(&r);
    return err;
}
