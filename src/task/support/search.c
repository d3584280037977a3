/* Column generation with a heuristic oracle: a scout looks for assignments that score high in the
 * hull's residual, and the hull takes them in and reweights. */
#include "task/support/search.h"

#include <math.h>

#include "network/chains/local_search.h"
#include "proof/options.h"
#include "task/support/nnls.h"

enum {
    WALKS_PER_APPETITE = 2,
    LEAST_SWEEPS = 2,
    MOST_SWEEPS = 512,
    PATIENCE = 200 /* rounds in which the squared residual must fall by a tenth */
};

/* If the cells are consistent, some assignment gains at least the squared residual. So while none
 * such is found the walks grow longer, and after the longest the cells look inconsistent. */
static margent_error search(margent_context *ctx, mg_hull *hull, mg_scout *scout, double goal)
{
    double milestone = INFINITY;
    scout->sweeps = LEAST_SWEEPS;
    for (int round = 0; hull->error > goal && scout->sweeps <= MOST_SWEEPS; round++) {
        if (mg_progress(ctx, "searching for rows", NAN, NAN, hull->error)) break;
        if (round % PATIENCE == 0) {
            if (hull->squares > 0.9 * milestone) break;
            milestone = hull->squares;
        }
        MG_TRY(mg_scout_search(ctx, scout, hull->residual, hull->threshold, &hull->rows,
                               WALKS_PER_APPETITE * mg_hull_appetite(hull)));
        double gain = 0;
        for (size_t r = 0; r < scout->found.count; r++)
            gain = fmax(gain, scout->found.weight[r] - hull->threshold);
        if (gain < hull->squares / 2)
            scout->sweeps *= 2;
        else if (scout->sweeps > LEAST_SWEEPS)
            scout->sweeps -= 1 + scout->sweeps / 8;
        if (scout->sweeps <= MOST_SWEEPS) MG_TRY(mg_hull_sift(ctx, hull, &scout->found, goal, 1));
    }
    return MARGENT_OK;
}

/* The walks kept out of the empty cells, so the direction must make those unattractive. */
static margent_error record_miss(margent_context *ctx, const mg_targets *targets,
                                 const mg_hull *hull, double **direction)
{
    MG_TRY(mg_doubles(ctx, targets->layout->cell_count, direction));
    double penalty = 2 * hull->error * targets->layout->table_count;
    for (size_t c = 0; c < targets->layout->cell_count; c++)
        (*direction)[c] = targets->p[c] == 0 ? -penalty : hull->residual[c];
    return MARGENT_OK;
}

margent_error mg_search_witness(margent_context *ctx, const mg_targets *targets,
                                const margent_options *options, mg_proof *proof)
{
    margent_error err;
    mg_hull hull = {0};
    mg_scout scout = {0};
    proof->method = "local-search";
    MG_CHECK(mg_hull_init(ctx, &hull, targets->layout, targets->p));
    MG_CHECK(mg_scout_init(ctx, targets->layout, targets->space.base, options->seed, &scout));
    scout.shunned = targets->p;
    MG_CHECK(search(ctx, &hull, &scout, mg_tolerance(options, NAN) / 16));
    if (hull.error > mg_tolerance(options, NAN))
        MG_CHECK(record_miss(ctx, targets, &hull, &proof->certificate));
    mg_hull_take_rows(&hull, &proof->rows);
done:
    mg_hull_free(&hull);
    mg_scout_free(&scout);
    return err;
}
