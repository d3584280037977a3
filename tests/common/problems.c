#include "common/problems.h"

#include <stdio.h>

#include "common/testing.h"

static const char *numeral(mg_pool *pool, int number)
{
    char text[16];
    (void)snprintf(text, sizeof text, "%d", number);
    return mg_pool_text(pool, text);
}

margent_problem *problem_of(margent_context *ctx, const mg_layout *layout, const double *p,
                            const double *sigma)
{
    margent_problem *problem = calloc(1, sizeof *problem);
    if (!problem) fail_test("no memory");
    mg_pool *pool = &problem->pool;
    assert_ok(ctx, mg_layout_copy(ctx, layout, &problem->layout));
    problem->total = NAN;
    problem->p = MG_COPY(pool, double, p, layout->cell_count);
    problem->sigma = MG_NEW(pool, double, layout->cell_count);
    problem->scale = MG_NEW(pool, double, layout->table_count);
    problem->tables = MG_NEW(pool, mg_table_info, layout->table_count);
    problem->variables = MG_NEW(pool, mg_variable, layout->variable_count);
    for (size_t c = 0; c < layout->cell_count; c++) problem->sigma[c] = sigma ? sigma[c] : 1;
    for (int t = 0; t < layout->table_count; t++) {
        problem->tables[t] = (mg_table_info){
            .name = numeral(pool, t), .unit = MG_UNIT_PROBABILITY, .has_sigma = sigma};
        problem->scale[t] = 1;
    }
    for (int v = 0; v < layout->variable_count; v++) {
        const char **states = MG_NEW(pool, const char *, layout->states[v]);
        for (int s = 0; s < layout->states[v]; s++) states[s] = numeral(pool, s);
        problem->variables[v] = (mg_variable){.name = numeral(pool, v), .states = states};
    }
    return problem;
}

margent_result *answer(margent_context *ctx, const margent_problem *problem, margent_task task,
                       const margent_options *options, margent_status status)
{
    margent_result *result;
    assert_ok(ctx, margent_solve(ctx, problem, task, options, &result));
    if (result->status != status)
        fail_test("task %d is %s, wanted %s (error %g, distance %.12g, bound %.12g)", task,
                  margent_status_name(result->status), margent_status_name(status),
                  result->max_error, result->distance, result->lower_bound);
    return result;
}
