#include "common/brute.h"
#include "common/full_lp.h"
#include "common/problems.h"
#include "common/testing.h"

static margent_result *bounded(margent_context *ctx, const margent_problem *problem,
                               const int *over, int count)
{
    margent_options options = margent_options_default();
    options.over = over;
    options.over_count = count;
    return answer(ctx, problem, MARGENT_BOUNDS, &options, MARGENT_CONSISTENT);
}

static void compare_with_full_program(margent_context *ctx, const margent_problem *problem,
                                      const int *over, int count)
{
    margent_result *result = bounded(ctx, problem, over, count);
    mg_targets targets = mg_problem_targets(problem);
    mg_layout cross;
    assert_ok(ctx,
              mg_layout_init(ctx, &cross, problem->layout.variable_count, problem->layout.states));
    assert_ok(ctx, mg_layout_add(ctx, &cross, over, count));
    for (size_t c = 0; c < cross.cell_count; c++) {
        int assignment[BRUTE_MOST_VARIABLES] = {0};
        double low, high;
        mg_cell_states(&cross, 0, c, assignment);
        full_lp_range(ctx, &targets, over, count, assignment, &low, &high);
        assert_close(result->low[c], low, 1e-9);
        assert_close(result->high[c], high, 1e-9);
    }
    mg_layout_free(&cross);
    margent_result_free(result);
}

/* Forbids the combinations of two variables that none of the rows has. */
static void forbid_unseen(margent_context *ctx, const mg_rows *rows, const int *pair,
                          margent_problem *problem)
{
    mg_layout layout;
    assert_ok(ctx, mg_layout_init(ctx, &layout, rows->width, problem->layout.states));
    assert_ok(ctx, mg_layout_add(ctx, &layout, pair, 2));
    assert_ok(ctx, mg_network_init(ctx, &problem->base, &layout, NULL));
    mg_rows_tabulate(rows, &layout, problem->base.log);
    for (size_t c = 0; c < layout.cell_count; c++)
        problem->base.log[c] = problem->base.log[c] > 0 ? 0 : -INFINITY;
    mg_layout_free(&layout);
}

static void ranges_match_the_full_program(void **state)
{
    margent_context *ctx = *state;
    for (uint64_t seed = 0; seed < 120; seed++) {
        mg_random random = mg_random_new(seed, 0);
        int n = 4 + (int)seed % 3, people = 3 + (int)seed % 17, row[BRUTE_MOST_VARIABLES];
        mg_layout layout =
            random_layout(ctx, &random, n, 3, 2 + (int)seed % 7, 2 + (seed % 5 == 0));
        mg_rows rows = {.width = n};
        for (int r = 0; r < people; r++) {
            for (int v = 0; v < n; v++)
                row[v] = (int)mg_random_below(&random, (size_t)layout.states[v]);
            assert_ok(ctx, mg_rows_add(ctx, &rows, row, 1.0 / people));
        }
        double *p = filled(layout.cell_count, 0);
        mg_rows_tabulate(&rows, &layout, p);
        for (size_t c = 0; seed % 2 && c < layout.cell_count; c++)
            if (mg_random_uniform(&random) < 0.25) p[c] = NAN;
        margent_problem *problem = problem_of(ctx, &layout, p, NULL);
        if (seed % 4 < 2) forbid_unseen(ctx, &rows, (int[]){n - 2, 0}, problem);
        compare_with_full_program(ctx, problem, (int[]){n - 1, 0, 1}, 1 + (int)(seed / 3 % 3));
        margent_problem_free(problem);
        mg_rows_free(&rows);
        mg_layout_free(&layout);
        free(p);
    }
}

/* Along a chain whose neighbours differ with probability d, the ends of a stretch of k links differ
 * with at most k d. The rest of the chain plays no part. */
static void a_long_chain_has_its_closed_form(void **state)
{
    enum { LENGTH = 3000, LINKS = 40 };
    margent_context *ctx = *state;
    static int states[LENGTH];
    const double d = 0.01;
    for (int v = 0; v < LENGTH; v++) states[v] = 2;
    mg_layout layout;
    assert_ok(ctx, mg_layout_init(ctx, &layout, LENGTH, states));
    for (int v = 1; v < LENGTH; v++)
        assert_ok(ctx, mg_layout_add(ctx, &layout, (int[]){v - 1, v}, 2));
    double *p = filled(layout.cell_count, d / 2);
    for (size_t c = 0; c < layout.cell_count; c += 4) p[c] = p[c + 3] = (1 - d) / 2;
    margent_problem *problem = problem_of(ctx, &layout, p, NULL);
    margent_result *result = bounded(ctx, problem, (int[]){1000, 1000 + LINKS}, 2);
    assert_close(result->low[1], 0, 1e-9);
    assert_close(result->high[1], LINKS * d / 2, 1e-9);
    assert_close(result->low[0], (1 - LINKS * d) / 2, 1e-9);
    margent_result_free(result);
    margent_problem_free(problem);
    mg_layout_free(&layout);
    free(p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_match_the_full_program),
        cmocka_unit_test(a_long_chain_has_its_closed_form),
    };
    return run_tests_with_context(tests);
}
