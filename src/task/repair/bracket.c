#include "task/repair/bracket.h"

#include <math.h>
#include <string.h>

#include "proof/options.h"

static const double EQUALLY_CLOSE = 1e-9, STILL_PROVED = 2e-7; /* relative */
static const double ROUNDING_USED = 0.75;                      /* of what a verdict allows */
/* Bounds compete less this share of their rounding. Less all of it, the light weights of a program
 * that is half solved would beat the optimal ones, and never meet the distance. */
static const double USUAL_ROUNDING = 0.125;
static const double CELL_NOISE = 1e-15, USUAL_GRAIN = 3e-14;

margent_error mg_bracket_init(margent_context *ctx, const mg_targets *targets, mg_oracle *oracle,
                              const margent_options *options, mg_pool *pool, mg_proof *proof,
                              mg_bracket *bracket)
{
    const mg_layout *layout = targets->layout;
    double tolerance = mg_tolerance(options, NAN);
    *bracket = (mg_bracket){.ctx = ctx,
                            .targets = targets,
                            .layout = layout,
                            .oracle = oracle,
                            .norm = options->norm,
                            .tolerance = tolerance,
                            .grain = fmin(USUAL_GRAIN, tolerance / 100),
                            .penalties = MG_NEW(pool, mg_penalty, layout->cell_count)};
    MG_TRY(mg_bracket_restart(bracket, pool, proof));
    for (size_t c = 0; c < layout->cell_count; c++)
        bracket->penalties[c].ends = mg_ends(targets, c);
    return MARGENT_OK;
}

margent_error mg_bracket_restart(mg_bracket *bracket, mg_pool *pool, mg_proof *proof)
{
    mg_proof_free(proof);
    bracket->proof = proof;
    bracket->lower = bracket->rounding = 0;
    bracket->upper = bracket->error = bracket->held_error = INFINITY;
    bracket->cells = MG_NEW(pool, double, bracket->layout->cell_count);
    return mg_pool_check(bracket->ctx, pool);
}

margent_error mg_offer_weights(mg_bracket *bracket, const double *weights, double reach)
{
    size_t count = bracket->layout->cell_count;
    double size = mg_dual_norm(bracket->targets, weights, bracket->norm);
    double bound =
        (mg_claimed(bracket->targets, weights) - mg_reach(bracket->targets, reach)) / size;
    double to_beat = bracket->lower - USUAL_ROUNDING * bracket->rounding;
    if (!(bound > to_beat) || isinf(bound)) return MARGENT_OK;
    double rounding = MG_ROUNDING * mg_claim_terms(bracket->targets, weights) / size;
    if (!(bound > rounding && bound - USUAL_ROUNDING * rounding > to_beat)) return MARGENT_OK;
    double **certificate = &bracket->proof->certificate;
    if (!*certificate) MG_TRY(mg_doubles(bracket->ctx, count, certificate));
    memcpy(*certificate, weights, count * sizeof *weights);
    bracket->lower = bound;
    bracket->rounding = rounding;
    return MARGENT_OK;
}

margent_error mg_try_weights(mg_bracket *bracket, const double *weights)
{
    mg_best best = {0};
    MG_TRY(mg_maximise(bracket->ctx, bracket->oracle, weights, &best));
    return mg_offer_weights(bracket, weights, best.bound);
}

static double allowed_held_error(const mg_bracket *bracket)
{
    return fmin(1e-12, bracket->tolerance / 2);
}

/* A witness that is nearer than the proved bound owes that to its errors in held cells. */
static bool keeps_held_cells(const mg_bracket *bracket, double held_error, double distance)
{
    return held_error == 0 ||
           (held_error <= allowed_held_error(bracket) &&
            distance >= bracket->lower * (1 - STILL_PROVED) - ROUNDING_USED * bracket->rounding);
}

bool mg_keeps_held_cells(const mg_bracket *bracket)
{
    return keeps_held_cells(bracket, bracket->held_error, bracket->upper);
}

void mg_offer_witness(mg_bracket *bracket, mg_proof *offer, double *cells)
{
    const mg_targets *targets = bracket->targets;
    double error = mg_max_error(targets, cells);
    mg_drop_rounding(targets, bracket->tolerance, cells);
    double distance = mg_distance(targets, cells, bracket->norm), held_error = 0, noise = 0;
    for (size_t c = 0; c < bracket->layout->cell_count; c++) {
        if (!mg_is_known(targets, c)) continue;
        if (targets->sigma[c] == 0)
            held_error =
                fmax(held_error, fabs(cells[c] - mg_nearest(bracket->penalties[c].ends, cells[c])));
        else
            noise += CELL_NOISE / targets->sigma[c];
    }
    double slack = fmin(EQUALLY_CLOSE * distance + noise, STILL_PROVED * distance);
    bool better =
        !mg_keeps_held_cells(bracket) || !keeps_held_cells(bracket, held_error, distance)
            ? held_error < bracket->held_error
            : distance <=
                  fmax(bracket->upper, bracket->lower + ROUNDING_USED * bracket->rounding) + slack;
    if (fmin(error, bracket->error) <= bracket->tolerance) better = error < bracket->error;
    bracket->took_latest = better && !isinf(error);
    if (!bracket->took_latest) return;
    mg_proof_drop_witness(bracket->proof);
    bracket->proof->network = offer->network;
    bracket->proof->rows = offer->rows;
    bracket->proof->total = offer->total;
    offer->network = (mg_network){0};
    offer->rows = (mg_rows){0};
    memcpy(bracket->cells, cells, bracket->layout->cell_count * sizeof *cells);
    bracket->upper = distance;
    bracket->error = error;
    bracket->held_error = held_error;
}

margent_error mg_offer_rows(mg_bracket *bracket, const mg_rows *rows)
{
    mg_pool pool = {0};
    mg_proof offer = {.rows.width = rows->width};
    double *cells = MG_NEW(&pool, double, bracket->layout->cell_count), total = 0;
    margent_error err = MARGENT_OK;
    MG_CHECK(mg_pool_check(bracket->ctx, &pool));
    for (size_t r = 0; r < rows->count; r++) total += fmax(0, rows->weight[r]);
    for (size_t r = 0; r < rows->count; r++)
        if (rows->weight[r] > 0)
            MG_CHECK(
                mg_rows_add(bracket->ctx, &offer.rows, mg_row(rows, r), rows->weight[r] / total));
    mg_rows_tabulate(&offer.rows, bracket->layout, cells);
    offer.total = mg_nearest(mg_totals(bracket->targets), total);
    for (size_t c = 0; c < bracket->layout->cell_count; c++) cells[c] *= offer.total;
    if (offer.rows.count) mg_offer_witness(bracket, &offer, cells);
done:
    mg_proof_free(&offer);
    mg_pool_free(&pool);
    return err;
}

bool mg_bracket_is_closed(const mg_bracket *bracket, double share)
{
    return bracket->error <= bracket->tolerance ||
           (mg_keeps_held_cells(bracket) && bracket->lower > MG_LEAST_EXCESS * bracket->rounding &&
            bracket->upper <= bracket->lower * (1 + share) + ROUNDING_USED * bracket->rounding);
}

bool mg_bracket_progress(const mg_bracket *bracket)
{
    double upper = mg_keeps_held_cells(bracket) ? bracket->upper : NAN;
    return mg_progress(bracket->ctx, "repair", bracket->lower, upper, NAN);
}
