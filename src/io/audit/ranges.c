#include "io/audit/ranges.h"

#include <float.h>
#include <math.h>

#include "space/open.h"
#include "task/bounds/bounds.h"

/* An end moves with each cell by that cell's weight, and the cells hold only to the tolerance. The
 * cap keeps inflated weights from buying room. */
static const double MOST_LEVERAGE = 100, ROUNDING = 1e-13;

typedef struct examiner {
    const mg_targets *targets;
    double tolerance;
    mg_layout layout; /* the tables, and last the cross-classification */
    mg_oracle *oracle;
    double *theta;
} examiner;

/* *end is NaN if the weights are unsound. */
static margent_error prove_end(margent_context *ctx, examiner *e, const mg_end_proof *proof,
                               double *end, double *allowance)
{
    const double *p = e->targets->p;
    size_t cells = e->targets->layout->cell_count;
    double claimed = 0, size = 0, largest = 0;
    for (size_t c = 0; c < e->layout.cell_count; c++)
        e->theta[c] = c < cells && p[c] <= 0 ? -INFINITY : 0;
    e->theta[cells + proof->cell] = -proof->sign;
    for (size_t i = 0; i < proof->count; i++) {
        e->theta[proof->places[i]] += proof->weights[i];
        claimed += proof->weights[i] * p[proof->places[i]];
        size += fabs(proof->weights[i]);
        largest = fmax(largest, fabs(proof->weights[i]));
    }
    *end = NAN;
    *allowance = ROUNDING + e->tolerance * fmin(1 + size, MOST_LEVERAGE);
    if (!isfinite(claimed) || DBL_EPSILON * largest > *allowance) return MARGENT_OK;
    mg_best best = {0};
    MG_TRY(mg_maximise(ctx, e->oracle, e->theta, &best));
    if (mg_should_stop(ctx))
        return mg_fail(ctx, MARGENT_ERROR_STOPPED, "stopped before every range was checked");
    *end = proof->sign * (claimed - best.bound);
    return MARGENT_OK;
}

margent_error mg_count_false_ends(const mg_claims *claims, const mg_claim *claim,
                                  const mg_targets *targets, double tolerance, size_t *count)
{
    margent_context *ctx = claims->ctx;
    margent_error err = MARGENT_OK;
    margent_options over = {.over = claims->over, .over_count = claims->over_count};
    size_t cells = claims->over_cells;
    mg_pool pool = {0};
    examiner e = {.targets = targets,
                  .tolerance = tolerance,
                  .theta = MG_NEW(&pool, double, targets->layout->cell_count + cells)};
    double *ends = MG_NEW(&pool, double, 2 * cells), *allowances = MG_NEW(&pool, double, 2 * cells);
    MG_CHECK(mg_pool_check(ctx, &pool));
    MG_CHECK(mg_bounds_by_arithmetic(ctx, targets, &over, ends, ends + cells));
    if (claim->end_proofs) {
        MG_CHECK(mg_layout_copy(ctx, targets->layout, &e.layout));
        MG_CHECK(mg_layout_add(ctx, &e.layout, over.over, over.over_count));
        MG_CHECK(
            mg_map_oracle_open(ctx, &e.layout, &targets->space, MARGENT_INFERENCE_AUTO, &e.oracle));
    }
    for (const mg_end_proof *proof = claim->end_proofs; proof; proof = proof->next) {
        size_t i = proof->cell + (proof->sign > 0 ? 0 : cells);
        MG_CHECK(prove_end(ctx, &e, proof, &ends[i], &allowances[i]));
    }
    *count = 0;
    for (size_t i = 0; i < 2 * cells; i++) {
        /* Ends that cross, as they may within the tolerance, are written as equal. */
        if (i < cells && ends[i] > ends[cells + i]) ends[i] = ends[cells + i];
        double allowance = fmax(allowances[i], i < cells ? allowances[cells + i] : 0);
        *count += !(fabs(claim->ends[i] - ends[i]) <= fmax(allowance, 2 * tolerance));
    }
done:
    mg_oracle_free(e.oracle);
    mg_layout_free(&e.layout);
    mg_pool_free(&pool);
    return err;
}
