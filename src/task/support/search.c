/* Column generation with a heuristic oracle: annealing looks for assignments that score high in the
 * residual, and the least squares take them in and reweight. */
#include "task/support/search.h"

#include <math.h>
#include <stdlib.h>

#include "network/chains/local_search.h"
#include "proof/options.h"
#include "task/support/nnls.h"

enum {
    WALKS_PER_CANDIDATE = 2,
    PROJECTIONS = 16, /* per round; they cost far less than its walks */
    LEAST_SWEEPS = 2,
    MOST_SWEEPS = 512,
    PATIENCE = 200 /* rounds in which the squared residual must fall by a tenth */
};

/* The largest miss of the rows' cells. Each range's target moves to the nearest point of it, as in
 * alternating projections, but a little inside, so that they end in finitely many steps. */
static double project_onto_ranges(const mg_targets *targets, const mg_nnls *nnls, double *target)
{
    double largest = 0;
    for (size_t c = 0; c < targets->layout->cell_count; c++) {
        if (isnan(target[c])) continue;
        mg_range ends = mg_ends(targets, c);
        double value = target[c] - nnls->residual[c];
        double margin = fmin((ends.high - ends.low) / 4, nnls->error / 4);
        bool floored = ends.low <= 0 && !mg_is_signed(targets->layout, c);
        largest = fmax(largest, fabs(mg_miss(targets, c, value / (1 + nnls->threshold))));
        target[c] =
            mg_nearest((mg_range){ends.low + (floored ? 0 : margin), ends.high - margin}, value);
    }
    return largest;
}

/* If the cells are consistent, some assignment gains at least the squared residual. So while none
 * such is found the walks grow longer, and after the longest the cells look inconsistent. */
static margent_error generate_columns(margent_context *ctx, const mg_targets *targets,
                                      double *target, mg_nnls *nnls, mg_annealer *annealer,
                                      double goal)
{
    double milestone = INFINITY;
    annealer->sweeps = LEAST_SWEEPS;
    for (int round = 0; nnls->error > goal && annealer->sweeps <= MOST_SWEEPS; round++) {
        if (mg_progress(ctx, "searching for rows", NAN, NAN, nnls->error)) break;
        if (round % PATIENCE == 0) {
            if (nnls->squares > 0.9 * milestone) break;
            milestone = nnls->squares;
        }
        MG_TRY(mg_anneal(ctx, annealer, nnls->residual, nnls->threshold, &nnls->rows,
                         WALKS_PER_CANDIDATE * mg_nnls_batch(nnls)));
        double gain = 0;
        for (size_t r = 0; r < annealer->found.count; r++)
            gain = fmax(gain, annealer->found.weight[r] - nnls->threshold);
        if (gain < nnls->squares / 2)
            annealer->sweeps *= 2;
        else if (annealer->sweeps > LEAST_SWEEPS)
            annealer->sweeps -= 1 + annealer->sweeps / 8;
        if (annealer->sweeps <= MOST_SWEEPS)
            MG_TRY(mg_nnls_sift(ctx, nnls, &annealer->found, goal, 1));
        double before = nnls->squares;
        for (int i = 0; targets->ranges && nnls->rows.count && i < PROJECTIONS; i++) {
            if (project_onto_ranges(targets, nnls, target) <= goal) {
                nnls->error = 0;
                return MARGENT_OK;
            }
            MG_TRY(mg_nnls_retarget(ctx, nnls));
        }
        /* Then it was the target that held the rows back, and not the walks. */
        if (nnls->squares < 0.9 * before && annealer->sweeps >= 2 * LEAST_SWEEPS)
            annealer->sweeps /= 2;
    }
    return MARGENT_OK;
}

/* The walks kept out of the empty cells, so the direction must make those unattractive. */
static margent_error record_miss(margent_context *ctx, const mg_targets *targets,
                                 const mg_nnls *nnls, double **direction)
{
    MG_TRY(mg_doubles(ctx, targets->layout->cell_count, direction));
    double penalty = 2 * nnls->error * targets->layout->table_count;
    for (size_t c = 0; c < targets->layout->cell_count; c++)
        (*direction)[c] = mg_is_zero(targets, c)
                              ? -penalty
                              : mg_usable_weight(mg_ends(targets, c), nnls->residual[c]);
    return MARGENT_OK;
}

margent_error mg_search_witness(margent_context *ctx, const mg_targets *targets,
                                const margent_options *options, mg_proof *proof)
{
    margent_error err;
    mg_nnls nnls = {0};
    mg_annealer annealer = {0};
    proof->method = "local-search";
    double *target;
    MG_TRY(mg_doubles(ctx, targets->layout->cell_count, &target));
    for (size_t c = 0; c < targets->layout->cell_count; c++) {
        mg_range ends = mg_ends(targets, c);
        double centre = (ends.low + ends.high) / 2;
        target[c] = isinf(centre) ? mg_nearest(ends, 0) : centre;
    }
    MG_CHECK(mg_nnls_init(ctx, &nnls, targets->layout, target));
    MG_CHECK(mg_annealer_init(ctx, targets->layout, targets->space.base, options->seed, &annealer));
    if (!targets->layout->features) annealer.shunned = targets->p;
    MG_CHECK(
        generate_columns(ctx, targets, target, &nnls, &annealer, mg_tolerance(options, NAN) / 16));
    if (nnls.error > mg_tolerance(options, NAN))
        MG_CHECK(record_miss(ctx, targets, &nnls, &proof->certificate));
    mg_nnls_take_rows(&nnls, &proof->rows);
done:
    free(target);
    mg_nnls_free(&nnls);
    mg_annealer_free(&annealer);
    return err;
}
