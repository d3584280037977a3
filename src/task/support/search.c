/* Column generation with a heuristic oracle: a scout looks for assignments that score high in the
 * residual, and the least squares take them in and reweight. */
#include "task/support/search.h"

#include <math.h>

#include "network/chains/local_search.h"
#include "proof/options.h"
#include "task/support/nnls.h"

enum {
    WALKS_PER_CANDIDATE = 2,
    LEAST_SWEEPS = 2,
    MOST_SWEEPS = 512,
    PATIENCE = 200 /* rounds in which the squared residual must fall by a tenth */
};

/* If the cells are consistent, some assignment gains at least the squared residual. So while none
 * such is found the walks grow longer, and after the longest the cells look inconsistent. */
static margent_error search(margent_context *ctx, mg_nnls *nnls, mg_scout *scout, double goal)
{
    double milestone = INFINITY;
    scout->sweeps = LEAST_SWEEPS;
    for (int round = 0; nnls->error > goal && scout->sweeps <= MOST_SWEEPS; round++) {
        if (mg_progress(ctx, "searching for rows", NAN, NAN, nnls->error)) break;
        if (round % PATIENCE == 0) {
            if (nnls->squares > 0.9 * milestone) break;
            milestone = nnls->squares;
        }
        MG_TRY(mg_scout_search(ctx, scout, nnls->residual, nnls->threshold, &nnls->rows,
                               WALKS_PER_CANDIDATE * mg_nnls_batch(nnls)));
        double gain = 0;
        for (size_t r = 0; r < scout->found.count; r++)
            gain = fmax(gain, scout->found.weight[r] - nnls->threshold);
        if (gain < nnls->squares / 2)
            scout->sweeps *= 2;
        else if (scout->sweeps > LEAST_SWEEPS)
            scout->sweeps -= 1 + scout->sweeps / 8;
        if (scout->sweeps <= MOST_SWEEPS) MG_TRY(mg_nnls_sift(ctx, nnls, &scout->found, goal, 1));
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
        (*direction)[c] = targets->p[c] == 0 ? -penalty : nnls->residual[c];
    return MARGENT_OK;
}

margent_error mg_search_witness(margent_context *ctx, const mg_targets *targets,
                                const margent_options *options, mg_proof *proof)
{
    margent_error err;
    mg_nnls nnls = {0};
    mg_scout scout = {0};
    proof->method = "local-search";
    MG_CHECK(mg_nnls_init(ctx, &nnls, targets->layout, targets->p));
    MG_CHECK(mg_scout_init(ctx, targets->layout, targets->space.base, options->seed, &scout));
    scout.shunned = targets->p;
    MG_CHECK(search(ctx, &nnls, &scout, mg_tolerance(options, NAN) / 16));
    if (nnls.error > mg_tolerance(options, NAN))
        MG_CHECK(record_miss(ctx, targets, &nnls, &proof->certificate));
    mg_nnls_take_rows(&nnls, &proof->rows);
done:
    mg_nnls_free(&nnls);
    mg_scout_free(&scout);
    return err;
}
