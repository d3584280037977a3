/* Verdicts that use no junction tree. */
#include <string.h>

#include "common/brute.h"
#include "common/full_lp.h"
#include "common/problems.h"
#include "common/testing.h"

enum { WIDE = 36 }; /* binary variables whose joint no oracle may list */

static void forced_branch_and_cut_agrees_with_the_full_program(void **state)
{
    margent_context *ctx = *state;
    margent_options options = margent_options_default();
    options.inference = MARGENT_INFERENCE_BRANCH_AND_CUT;
    for (int seed = 0; seed < 30; seed++) {
        mg_random random = mg_random_new(21, (uint64_t)seed);
        mg_layout layout =
            seed % 2 ? pairs_layout(ctx, 6, 2) : random_layout(ctx, &random, 5, 3, 8, 3);
        double *p = random_marginals(&random, &layout, seed % 3 ? 200 : 6);
        margent_problem *problem = problem_of(ctx, &layout, p, NULL);
        margent_result *result =
            answer(ctx, problem, MARGENT_SUPPORT, &options, MARGENT_CONSISTENT);
        mg_targets targets = mg_problem_targets(problem);
        double *cells = brute_witness(&targets, &result->proof);
        assert_true(mg_max_error(&targets, cells) <= 1e-9);
        assert_string_equal(result->inference, "branch-and-cut");
        free(cells);
        margent_result_free(result);

        for (size_t c = 0; c < layout.cell_count; c++)
            problem->p[c] += 0.05 * mg_random_normal(&random);
        result = answer(ctx, problem, MARGENT_REPAIR, &options, MARGENT_REPAIRED);
        assert_close(result->distance, full_lp_distance(ctx, &targets), 1e-6 * result->distance);
        margent_result_free(result);
        margent_problem_free(problem);
        mg_layout_free(&layout);
        free(p);
    }
}

/* Fair, independent coins, but any two of the first few differ with this probability. */
static margent_problem *clique_among_coins(margent_context *ctx, int size, double differ)
{
    mg_layout layout = pairs_layout(ctx, WIDE, 2);
    double *p = filled(layout.cell_count, 0.25);
    for (int t = 0; t < layout.table_count; t++)
        for (size_t c = 0;
             c < 4 && mg_scope(&layout, t)[0] < size && mg_scope(&layout, t)[1] < size; c++)
            p[4 * (size_t)t + c] = (c == 1 || c == 2 ? differ : 1 - differ) / 2;
    margent_problem *problem = problem_of(ctx, &layout, p, NULL);
    mg_layout_free(&layout);
    free(p);
    return problem;
}

/* At most 2 of 3 pairs differ, and 6 of 10. The second breaks no cycle inequality. */
static void local_conflicts_are_found_on_a_wide_graph(void **state)
{
    margent_context *ctx = *state;
    for (int size = 3; size <= 5; size += 2) {
        margent_problem *problem = clique_among_coins(ctx, size, size == 3 ? 0.7 : 0.66);
        margent_result *result = answer(ctx, problem, MARGENT_CHECK, NULL, MARGENT_INCONSISTENT);
        assert_true(result->conflict_irreducible);
        assert_int_equal(result->conflict_count, size * (size - 1) / 2);
        for (int i = 0; i < result->conflict_count; i++)
            for (int end = 0; end < 2; end++)
                assert_true(mg_scope(&problem->layout, result->conflict[i])[end] < size);
        margent_result_free(result);
        margent_problem_free(problem);
    }
}

static void a_wide_graph_gets_a_small_support_but_no_exact_fit(void **state)
{
    margent_context *ctx = *state;
    margent_problem *problem = clique_among_coins(ctx, 5, 0.58);
    margent_result *result = answer(ctx, problem, MARGENT_SUPPORT, NULL, MARGENT_CONSISTENT);
    const mg_rows *rows = &result->proof.rows;
    assert_in_range(rows->count, 1, 1 + WIDE * (WIDE + 1) / 2);
    for (int t = 0; t < problem->layout.table_count; t++) {
        const int *pair = mg_scope(&problem->layout, t);
        double cells[4] = {0};
        for (size_t r = 0; r < rows->count; r++)
            cells[2 * mg_row(rows, r)[pair[0]] + mg_row(rows, r)[pair[1]]] += rows->weight[r];
        for (int c = 0; c < 4; c++) assert_close(cells[c], problem->p[4 * t + c], 1e-9);
    }
    margent_result_free(result);
    assert_int_equal(margent_solve(ctx, problem, MARGENT_FIT, NULL, &result),
                     MARGENT_ERROR_TOO_WIDE);
    assert_non_null(strstr(margent_context_message(ctx), "--method sampling"));
    margent_problem_free(problem);
}

typedef struct countdown {
    margent_context *ctx;
    int polls;
} countdown;

static bool count_down(const margent_progress *progress, void *user)
{
    countdown *c = user;
    c->ctx->progress_due = 0; /* so that it hears of every poll */
    return progress->stage && !strcmp(progress->stage, "repair") && c->polls-- <= 0;
}

/* The relaxation's rounds each start afresh, so one that is cut short has poor weights. */
static void a_later_stop_keeps_the_bound_of_an_earlier_round(void **state)
{
    margent_context *ctx = *state;
    mg_random random = mg_random_new(22, 0);
    mg_layout layout = pairs_layout(ctx, 12, 2);
    double *p = filled(layout.cell_count, 0), best = 0;
    for (double *cells = p; cells < p + layout.cell_count; cells += 4) {
        cells[0] = cells[3] = mg_random_uniform(&random) / 2;
        cells[1] = cells[2] = 0.5 - cells[0];
    }
    margent_problem *problem = problem_of(ctx, &layout, p, NULL);
    margent_result *result, *full = answer(ctx, problem, MARGENT_REPAIR, NULL, MARGENT_REPAIRED);
    for (int polls = 0; polls < 60; polls++) {
        countdown c = {margent_context_new(), polls};
        margent_context_set_progress(c.ctx, count_down, &c);
        c.ctx->progress_due = 0;
        assert_ok(c.ctx, margent_solve(c.ctx, problem, MARGENT_REPAIR, NULL, &result));
        best = fmax(best, result->lower_bound);
        assert_true(best <= full->distance * (1 + 1e-6));
        if (best > full->distance / 2) assert_true(result->lower_bound >= best / 2);
        margent_result_free(result);
        margent_context_free(c.ctx);
    }
    assert_true(best > full->distance / 2);
    margent_result_free(full);
    margent_problem_free(problem);
    mg_layout_free(&layout);
    free(p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(forced_branch_and_cut_agrees_with_the_full_program),
        cmocka_unit_test(local_conflicts_are_found_on_a_wide_graph),
        cmocka_unit_test(a_wide_graph_gets_a_small_support_but_no_exact_fit),
        cmocka_unit_test(a_later_stop_keeps_the_bound_of_an_earlier_round),
    };
    return run_tests_with_context(tests);
}
