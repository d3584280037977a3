#include "task/fit/fit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "proof/face.h"
#include "space/open.h"
#include "space/witness.h"
#include "task/fit/mask.h"
#include "task/fit/proximal.h"

static margent_error write_witness(const mg_dual *dual, const double *theta, const double *face,
                                   mg_proof *proof)
{
    MG_TRY(mg_space_witness(dual->ctx, &dual->targets->space, dual->oracle, theta, &proof->network,
                            &proof->rows));
    if (face && !proof->rows.count) return mg_mask_network(dual, face, &proof->network);
    if (face) mg_mask_rows(dual, face, &proof->rows);
    mg_rows_drop_empty(&proof->rows);
    return MARGENT_OK;
}

/* A face holds only to within rounding, so it could cut off a given cell that is smaller still. */
static margent_error keeps_cells(const mg_dual *dual, const mg_proof *proof, double *cells,
                                 bool *keeps)
{
    if (proof->rows.count)
        mg_rows_tabulate(&proof->rows, dual->layout, cells);
    else
        MG_TRY(mg_network_marginals(dual->ctx, &proof->network, dual->layout, NULL, cells));
    *keeps = mg_max_error(dual->targets, cells) <= dual->tolerance;
    for (size_t c = 0; c < dual->layout->cell_count; c++)
        if (dual->targets->p[c] > 0 && cells[c] == 0) *keeps = false;
    return MARGENT_OK;
}

static margent_error write_proof(const mg_dual *dual, mg_fitted *fitted, mg_proof *proof)
{
    proof->method = fitted->method;
    proof->certificate = fitted->certificate;
    fitted->certificate = NULL;
    if (proof->certificate || fitted->point.value == -INFINITY) return MARGENT_OK;
    if (!fitted->face) return write_witness(dual, fitted->point.theta, NULL, proof);
    bool sound = false;
    proof->faces = fitted->face;
    proof->face_count = 1;
    fitted->face = NULL;
    MG_TRY(write_witness(dual, fitted->point.theta, proof->faces, proof));
    MG_TRY(keeps_cells(dual, proof, fitted->point.marginals, &sound));
    if (sound) MG_TRY(mg_zeros_are_forced(dual->ctx, dual->targets, 0, proof, &sound));
    if (sound) return MARGENT_OK;
    mg_proof_drop_witness(proof);
    return write_witness(dual, fitted->point.theta, NULL, proof);
}

/* A complete table leaves one total, though the targets may allow many. */
static mg_range possible_totals(const mg_targets *targets)
{
    for (int t = 0; t < targets->layout->table_count && !mg_total_is_fixed(targets); t++) {
        bool complete;
        double sum = mg_nearest(targets->totals, mg_table_sum(targets, t, &complete));
        if (complete && sum > 0) return (mg_range){sum, sum};
    }
    return mg_totals(targets);
}

margent_error mg_fit(margent_context *ctx, const mg_targets *targets, mg_oracle *oracle,
                     const margent_options *options, const mg_fit_hints *hints, mg_proof *proof)
{
    margent_error err = MARGENT_OK;
    size_t cells = targets->layout->cell_count;
    mg_pool pool = {0};
    mg_targets exact = *targets;
    mg_dual dual = {ctx, &exact, targets->layout, oracle, .tolerance = options->tolerance};
    mg_request request = {.method = options->method,
                          .any_witness = hints && hints->any_witness,
                          .start = hints ? hints->start : NULL};
    mg_fitted ranged = {0}, fitted = {0}, *last = &fitted;
    mg_range totals = possible_totals(targets);
    bool has_ranges = totals.low < totals.high;
    for (size_t c = 0; c < cells && targets->ranges; c++)
        has_ranges |= isnan(targets->p[c]) && mg_is_known(targets, c);
    double total = totals.low, *pinned = NULL;
    if (has_ranges || total != 1) pinned = MG_NEW(&pool, double, cells);
    MG_CHECK(mg_pool_check(ctx, &pool));
    if (has_ranges) { /* then the ends that bind are fitted as exact cells, for the forced zeros */
        if (!mg_total_is_fixed(targets)) exact.totals = totals;
        MG_CHECK(mg_optimise_in_ranges(&dual, &request, &ranged, pinned));
        total = 1 / ranged.point.scale;
        request.resume = ranged.point.theta;
        if (request.any_witness || !isfinite(ranged.point.value)) last = &ranged;
    }
    for (size_t c = 0; c < cells && pinned && !has_ranges; c++) pinned[c] = targets->p[c] / total;
    if (last == &fitted) {
        exact =
            (mg_targets){targets->layout, pinned ? pinned : targets->p, .space = targets->space};
        dual.tolerance /= fmax(1, total);
        MG_CHECK(mg_optimise(&dual, &request, &fitted));
    }
    MG_CHECK(write_proof(&dual, last, proof));
    proof->total = mg_nearest(totals, total);
    if (request.any_witness || !mg_proof_has_witness(proof)) goto done;
    MG_CHECK(mg_doubles(ctx, cells, &proof->multipliers));
    memcpy(proof->multipliers, (has_ranges ? &ranged : &fitted)->point.theta,
           cells * sizeof(double));
done:
    mg_fitted_free(&ranged);
    mg_fitted_free(&fitted);
    mg_pool_free(&pool);
    return err;
}
