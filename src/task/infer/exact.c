#include "task/infer/exact.h"

#include <math.h>

#include "network/elimination/plan.h"
#include "network/relax/relax.h"
#include "space/open.h"

margent_error mg_exact_partition(margent_context *ctx, const mg_network *network,
                                 margent_inference inference, double *ln_z, double *marginals)
{
    mg_oracle *oracle = NULL;
    margent_error err = mg_oracle_open(ctx, &network->layout, NULL, inference, &oracle);
    if (!err) err = mg_partition(ctx, oracle, network->log, ln_z, marginals);
    mg_oracle_free(oracle);
    return err;
}

margent_error mg_exact_maximum(margent_context *ctx, const mg_network *network,
                               margent_inference inference, mg_best *best)
{
    mg_oracle *oracle = NULL;
    margent_error err = mg_map_oracle_open(ctx, &network->layout, NULL, inference, &oracle);
    if (!err) err = mg_maximise(ctx, oracle, network->log, best);
    if (!err && mg_is_tight(best)) best->bound = best->score;
    mg_oracle_free(oracle);
    return err;
}

/* INFINITY if they are more than `most`. */
static margent_error count_tree_cells(margent_context *ctx, const mg_layout *layout, double most,
                                      double *cells)
{
    mg_plan plan = {0};
    margent_error err = mg_plan_build(ctx, layout, NULL, most, &plan);
    *cells = err ? INFINITY : (double)plan.cliques.cell_count;
    mg_plan_free(&plan);
    return err == MARGENT_ERROR_TOO_WIDE ? MARGENT_OK : err;
}

margent_error mg_is_narrower(margent_context *ctx, const mg_layout *layout, const mg_layout *other,
                             bool *narrower)
{
    double cells, other_cells;
    MG_TRY(count_tree_cells(ctx, other, mg_memory_left(ctx), &other_cells));
    MG_TRY(count_tree_cells(ctx, layout, fmin(other_cells, mg_memory_left(ctx)), &cells));
    *narrower = cells < other_cells;
    return MARGENT_OK;
}
