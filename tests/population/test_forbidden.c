/* A forbidden combination appears in no answer, also where the tables ask for it. */
#include "common/brute.h"
#include "common/census.h"
#include "common/testing.h"
#include "io/write/frame.h"
#include "margent/model.h"

enum { DRAWS = 500 };

/* The first two variables may not both be in their first state. */
static margent_problem *forbidding(margent_context *ctx, mg_random *random, int variables,
                                   bool obeyed)
{
    mg_layout layout = random_layout(ctx, random, variables, 3, variables + 1, 2), pair = {0};
    mg_network base = {0};
    assert_ok(ctx, mg_layout_init(ctx, &pair, variables, layout.states));
    assert_ok(ctx, mg_layout_add(ctx, &pair, (int[]){0, 1}, 2));
    assert_ok(ctx, mg_network_init(ctx, &base, &pair, NULL));
    base.log[0] = -INFINITY;
    mg_rows people = random_people(ctx, random, &layout, obeyed ? &base : NULL, 80);
    margent_problem *problem = census_of(ctx, layout, &people);
    problem->base = base;
    mg_rows_free(&people);
    mg_layout_free(&pair);
    return problem;
}

static void assert_rows_allowed(const mg_rows *rows)
{
    for (size_t r = 0; r < rows->count; r++) assert_true(mg_row(rows, r)[0] || mg_row(rows, r)[1]);
}

static void assert_draws_allowed(margent_context *ctx, const margent_result *result)
{
    margent_model *model;
    margent_sampler *sampler;
    margent_frame *draws;
    assert_ok(ctx, margent_result_model(ctx, result, &model));
    assert_ok(ctx, margent_sampler_new(ctx, model, &(margent_query){0}, &sampler));
    assert_ok(ctx, margent_sampler_draw(ctx, sampler, DRAWS, &draws));
    for (size_t r = 0; r < DRAWS; r++)
        assert_true(mg_frame_codes(draws, r)[0] || mg_frame_codes(draws, r)[1]);
    margent_frame_free(draws);
    margent_sampler_free(sampler);
    margent_model_free(model);
}

static void assert_task_obeys(margent_context *ctx, const margent_problem *problem,
                              margent_task task, bool repair)
{
    static const int over[] = {0, 1};
    margent_options options = margent_options_default();
    options.repair = repair;
    if (task == MARGENT_BOUNDS) {
        options.over = over;
        options.over_count = 2;
    }
    margent_result *result = solved(ctx, problem, task, &options);
    assert_true(result->status == MARGENT_CONSISTENT || result->status == MARGENT_REPAIRED);
    assert_rows_allowed(&result->proof.rows);
    assert_rows_allowed(&result->population);
    if (mg_network_exists(&result->proof.network)) assert_draws_allowed(ctx, result);
    if (task == MARGENT_BOUNDS) assert_close(result->high[0], 0, 0);
    margent_result_free(result);
}

static void test_no_answer_has_a_forbidden_combination(void **state)
{
    margent_context *ctx = *state;
    static const margent_task tasks[] = {MARGENT_FIT, MARGENT_SUPPORT, MARGENT_POPULATE,
                                         MARGENT_BOUNDS};
    for (int trial = 0; trial < 30; trial++) {
        mg_random random = mg_random_new(1, (uint64_t)trial);
        bool obeyed = trial % 2;
        margent_problem *problem = forbidding(ctx, &random, trial % 3 ? 4 : 13, obeyed);
        assert_task_obeys(ctx, problem, obeyed ? MARGENT_CHECK : MARGENT_REPAIR, false);
        for (size_t t = 0; t < sizeof tasks / sizeof *tasks; t++)
            assert_task_obeys(ctx, problem, tasks[t], !obeyed);
        margent_problem_free(problem);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_no_answer_has_a_forbidden_combination),
    };
    return run_tests_with_context(tests);
}
