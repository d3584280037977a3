#include "margent/workspace.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "space/open.h"
#include "space/records/rows.h"
#include "task/balance.h"
#include "task/job.h"
#include "task/refit.h"

struct margent_workspace {
    margent_problem problem; /* a shallow copy, with its own targets and design weights */
    margent_options options;
    mg_oracle *oracle; /* over the original */
    mg_warm warm;
    margent_result result;
    mg_pool pool, design_pool;
};

margent_error margent_workspace_new(margent_context *ctx, const margent_problem *problem,
                                    const margent_options *options, margent_workspace **workspace)
{
    MG_CHARGE_TO(ctx);
    margent_options chosen = options ? *options : margent_options_default();
    size_t cells = problem->layout.cell_count;
    *workspace = NULL;
    if (!problem->records.count || problem->zone_count || chosen.method == MARGENT_METHOD_SAMPLING)
        return mg_fail(ctx, MARGENT_ERROR_USAGE,
                       "a workspace needs records as the `prior=`, and neither `by=` nor sampling");
    MG_TRY(mg_check_options(ctx, problem, MARGENT_FIT, &chosen));
    margent_workspace *w = calloc(1, sizeof *w);
    if (!w) return mg_out_of_memory(ctx);
    w->options = chosen;
    w->options.over_count = 0;
    w->problem = *problem;
    w->problem.records.replicate_count = 0;
    w->problem.p = MG_COPY(&w->pool, double, problem->p, cells);
    w->problem.scale =
        MG_COPY(&w->pool, double, problem->scale, (size_t)problem->layout.table_count);
    if (problem->ranges) w->problem.ranges = MG_COPY(&w->pool, mg_range, problem->ranges, cells);
    mg_targets targets = mg_targets_for(problem, &chosen);
    margent_error err = mg_pool_check(ctx, &w->pool);
    if (!err)
        err = mg_oracle_open(ctx, targets.layout, &targets.space, chosen.inference, &w->oracle);
    if (err)
        margent_workspace_free(w);
    else
        *workspace = w;
    return err;
}

void margent_workspace_free(margent_workspace *workspace)
{
    if (!workspace) return;
    mg_result_clear(&workspace->result);
    mg_oracle_free(workspace->oracle);
    mg_pool_free(&workspace->warm.pool);
    mg_pool_free(&workspace->design_pool);
    mg_pool_free(&workspace->pool);
    free(workspace);
}

margent_error margent_workspace_set_design(margent_context *ctx, margent_workspace *workspace,
                                           const double *weights, size_t count)
{
    MG_CHARGE_TO(ctx);
    const mg_records *records = &workspace->problem.records;
    if (count != records->count)
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "there are %zu weights for %zu records", count,
                       records->count);
    double sum = 0;
    for (size_t r = 0; r < count; sum += weights[r++])
        if (!(weights[r] >= 0) || (weights[r] > 0 && records->row_of[r] == SIZE_MAX))
            return mg_fail(ctx, MARGENT_ERROR_INPUT, "record %zu cannot have the weight %g", r + 1,
                           weights[r]);
    if (sum == 0 || isinf(sum))
        return mg_fail(ctx, MARGENT_ERROR_INPUT, "the design weights add up to %g", sum);
    mg_pool pool = {0};
    margent_problem copy;
    margent_error err = mg_reweigh(ctx, &workspace->problem, weights, 1, &pool, &copy);
    mg_pool_free(err ? &pool : &workspace->design_pool);
    MG_TRY(err);
    workspace->design_pool = pool;
    workspace->problem = copy;
    return MARGENT_OK;
}

margent_error margent_workspace_set_table(margent_context *ctx, margent_workspace *workspace,
                                          int table, const double *cells, size_t count)
{
    margent_problem *problem = &workspace->problem;
    if (table < 0 || table >= problem->layout.table_count ||
        count != problem->layout.tables[table].cell_count)
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "there is no table %d of %zu cells", table, count);
    if (problem->has_gaps)
        return mg_fail(ctx, MARGENT_ERROR_USAGE,
                       "a workspace cannot change tables that stand in for missing answers");
    const mg_table_info *info = &problem->tables[table];
    size_t first = problem->layout.tables[table].first_cell;
    for (size_t i = 0; i < count; i++) {
        if (mg_is_ratio(problem, first + i) ||
            (problem->printed && !isnan(problem->printed[first + i])))
            return mg_fail(ctx, MARGENT_ERROR_USAGE,
                           "%s has ratios or rounded figures, which a workspace cannot change",
                           info->name);
        if (isinf(cells[i]) || (cells[i] < 0 && !mg_is_moment(info->unit)))
            return mg_fail(ctx, MARGENT_ERROR_INPUT, "a cell of %s cannot be %g", info->name,
                           cells[i]);
    }
    for (size_t i = 0; i < count; i++) {
        problem->p[first + i] = cells[i] / problem->scale[table];
        if (problem->ranges) problem->ranges[first + i] = MG_ANY_VALUE;
    }
    return MARGENT_OK;
}

margent_error margent_workspace_set_total(margent_context *ctx, margent_workspace *workspace,
                                          double total)
{
    margent_problem *problem = &workspace->problem;
    if (problem->totals.high > 0)
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "a workspace can change only an exact total");
    if (!(total > 0 && isfinite(total)))
        return mg_fail(ctx, MARGENT_ERROR_INPUT, "the total cannot be %g", total);
    for (int t = 0; t < problem->layout.table_count && !isnan(problem->total); t++)
        if (problem->tables[t].unit == MG_UNIT_COUNT || problem->tables[t].unit == MG_UNIT_SUM)
            problem->scale[t] = problem->scale[t] / problem->total * total;
    problem->total = total;
    return MARGENT_OK;
}

/* The start is renewed whenever its Hessian did not serve. */
static margent_error renew_start(margent_context *ctx, margent_workspace *w)
{
    mg_targets targets = mg_targets_for(&w->problem, &w->options);
    mg_oracle *oracle;
    margent_error err = mg_rows_oracle_fork(ctx, w->oracle, &targets.space, &oracle);
    if (!err) err = mg_warm_up(ctx, &targets, oracle, &w->result.proof, &w->warm);
    mg_oracle_free(oracle);
    return err;
}

margent_error margent_workspace_solve(margent_context *ctx, margent_workspace *workspace,
                                      const margent_result **result)
{
    MG_CHARGE_TO(ctx);
    margent_result *answer = &workspace->result;
    *result = NULL;
    mg_result_clear(answer);
    *answer = mg_result_empty(&workspace->problem, MARGENT_FIT, &workspace->options);
    ctx->began = mg_now();
    ctx->oracle_calls = 0;
    MG_TRY(mg_refit(ctx, workspace->oracle, &workspace->warm, answer));
    MG_TRY(mg_before_and_after(ctx, answer));
    if (answer->status == MARGENT_CONSISTENT && strcmp(answer->proof.method, MG_CHORD) != 0)
        MG_TRY(renew_start(ctx, workspace));
    answer->oracle_calls = ctx->oracle_calls;
    answer->seconds = mg_now() - ctx->began;
    *result = answer;
    return MARGENT_OK;
}
