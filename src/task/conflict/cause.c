#include "task/conflict/cause.h"

#include "proof/selection.h"
#include "task/inquiry.h"

static int table_with_total(const mg_targets *targets, const margent_result *result)
{
    const margent_problem *problem = result->problem;
    for (int t = 0; t < problem->layout.table_count; t++) {
        bool complete;
        double sum = mg_table_sum(targets, t, &complete);
        if (problem->tables[t].unit == MG_UNIT_COUNT && problem->scale[t] == problem->total &&
            complete && fabs(sum - 1) <= 2 * result->options.tolerance)
            return t;
    }
    return -1;
}

/* A selection numbers its tables and its variables anew. */
static void renumber(const mg_selection *part, const margent_result *result, mg_flaw *flaw)
{
    if (mg_space_is_opaque(&part->targets.space)) return;
    const int *own = mg_scope(&part->layout, flaw->table);
    flaw->table = result->conflict[flaw->table];
    if (flaw->other >= 0) flaw->other = result->conflict[flaw->other];
    for (int i = 0; i < flaw->arity; i++) {
        int place = 0;
        while (own[place] != flaw->scope[i]) place++;
        flaw->scope[i] = mg_scope(&result->problem->layout, flaw->table)[place];
    }
}

static margent_error find_points(margent_context *ctx, mg_selection *part, mg_oracle *oracle,
                                 margent_result *result, mg_cause *cause)
{
    size_t cells = part->layout.cell_count;
    mg_points points = {MG_NEW(&part->pool, double, cells), result->claimed, result->reachable};
    double *whole = MG_NEW(&result->pool, double, result->problem->layout.cell_count);
    if (!whole || !points.weights) return mg_out_of_memory(ctx);
    for (size_t c = 0; c < cells; c++)
        points.weights[c] = result->conflict_weights[part->source[c]];
    MG_TRY(mg_simplify_points(ctx, &part->targets, oracle, result->options.tolerance, &points));
    if (!(points.claimed > points.reachable)) return MARGENT_OK;
    for (size_t c = 0; c < cells; c++) cause->flaws.marked[c] = fabs(points.weights[c]) > 1e-12;
    mg_selection_scatter(part, points.weights, whole);
    cause->points = (mg_points){whole, points.claimed, points.reachable};
    return MARGENT_OK;
}

margent_error mg_find_cause(margent_context *ctx, const mg_targets *targets, margent_result *result)
{
    if (!result->conflict_count) return MARGENT_OK;
    margent_error err = MARGENT_OK;
    mg_selection part;
    mg_oracle *oracle = NULL;
    mg_cause *cause = MG_NEW(&result->pool, mg_cause, 1);
    bool *marked = MG_NEW(&result->pool, bool, targets->layout->cell_count);
    MG_TRY(mg_pool_check(ctx, &result->pool));
    MG_CHECK(mg_select(ctx, targets, result->conflict, result->conflict_count, &part));
    cause->flaws.marked = MG_NEW(&part.pool, bool, part.layout.cell_count);
    MG_CHECK(mg_pool_check(ctx, &part.pool));
    if (!mg_space_is_opaque(
            &targets->space)) /* an oracle that is out of reach only leaves the cause less plain */
        MG_CHECK(mg_unless_stopped(
            mg_open_if_narrow(ctx, &part.targets, MARGENT_INFERENCE_AUTO, &oracle)));
    MG_CHECK(mg_screen(ctx, &part.targets, oracle, result->options.tolerance, &result->pool,
                       &cause->flaws, NULL));
    if (!cause->flaws.count) MG_CHECK(find_points(ctx, &part, oracle, result, cause));
    for (size_t i = 0; i < cause->flaws.count && i < MG_LISTED_FLAWS; i++)
        renumber(&part, result, &cause->flaws.listed[i]);
    for (size_t c = 0; c < part.layout.cell_count; c++)
        marked[part.source[c]] = cause->flaws.marked[c];
    cause->flaws.marked = marked;
    cause->flaws.worst = cause->flaws.listed[0];
    cause->table_with_total = table_with_total(targets, result);
    result->cause = cause;
done:
    mg_oracle_free(oracle);
    mg_selection_free(&part);
    return mg_unless_stopped(err);
}
