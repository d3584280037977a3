#include "common/census.h"

#include "common/brute.h"
#include "common/testing.h"

mg_rows random_people(margent_context *ctx, mg_random *random, const mg_layout *layout,
                      const mg_network *base, int count)
{
    mg_rows people = {.width = layout->variable_count};
    int person[BRUTE_MOST_VARIABLES];
    while (people.count < (size_t)count) {
        for (int v = 0; v < people.width; v++) {
            bool copies = v > 0 && mg_random_uniform(random) < 0.4;
            person[v] = copies ? person[v - 1] % layout->states[v]
                               : (int)mg_random_below(random, (size_t)layout->states[v]);
        }
        if (base && mg_score(&base->layout, base->log, person) == -INFINITY) continue;
        assert_ok(ctx, mg_rows_add(ctx, &people, person, 1));
    }
    return people;
}

margent_problem *census_of(margent_context *ctx, mg_layout layout, const mg_rows *people)
{
    static const char *digits[] = {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"};
    margent_problem *problem = calloc(1, sizeof *problem);
    if (!problem) fail_test("no memory");
    mg_pool *pool = &problem->pool;
    problem->layout = layout;
    problem->variables = MG_NEW(pool, mg_variable, (size_t)layout.variable_count);
    problem->tables = MG_NEW(pool, mg_table_info, (size_t)layout.table_count);
    problem->scale = MG_NEW(pool, double, (size_t)layout.table_count);
    problem->p = MG_NEW(pool, double, layout.cell_count);
    problem->sigma = MG_NEW(pool, double, layout.cell_count);
    assert_ok(ctx, mg_pool_check(ctx, pool));
    for (size_t r = 0; r < people->count; r++) problem->total += people->weight[r];
    for (int v = 0; v < layout.variable_count; v++)
        problem->variables[v] = (mg_variable){.name = "answer", .states = digits};
    for (int t = 0; t < layout.table_count; t++) {
        problem->tables[t].name = "census";
        problem->scale[t] = problem->total;
    }
    mg_rows_tabulate(people, &layout, problem->p);
    for (size_t c = 0; c < layout.cell_count; c++) {
        problem->p[c] /= problem->total;
        problem->sigma[c] = 1;
    }
    return problem;
}

void give_records(margent_context *ctx, margent_problem *problem, const mg_rows *records)
{
    size_t count = records->count;
    problem->has_prior = true;
    problem->records =
        (mg_records){.count = count,
                     .row_of = MG_NEW(&problem->pool, size_t, count),
                     .design_weight = MG_COPY(&problem->pool, double, records->weight, count)};
    assert_ok(ctx, mg_pool_check(ctx, &problem->pool));
    problem->distinct.width = records->width;
    for (size_t r = 0; r < count; r++)
        assert_ok(ctx,
                  mg_rows_add(ctx, &problem->distinct, mg_row(records, r), records->weight[r]));
    assert_ok(ctx, mg_rows_merge(ctx, &problem->distinct, problem->records.row_of));
}

margent_result *solved(margent_context *ctx, const margent_problem *problem, margent_task task,
                       const margent_options *options)
{
    margent_result *result;
    assert_ok(ctx, margent_solve(ctx, problem, task, options, &result));
    return result;
}
