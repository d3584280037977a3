/* A workspace against post-stratification, whose weights have a closed form. */
#include <string.h>

#include "common/testing.h"
#include "margent/margent.h"

enum { RECORDS = 5 };
static const int STRATUM[RECORDS] = {0, 0, 1, 1, 1};

static margent_problem *read_problem(margent_context *ctx)
{
    const char *table = "sex,count\nf,60\nm,40\n", *records = "sex,w\nf,1\nf,2\nm,3\nm,4\nm,0\n";
    margent_input *input;
    margent_problem *problem;
    assert_ok(ctx, margent_input_new(ctx, &input));
    assert_ok(ctx, margent_input_add_text(ctx, input, MARGENT_TABLES, "sex", table, strlen(table)));
    assert_ok(ctx,
              margent_input_add_text(ctx, input, MARGENT_PRIOR, "s", records, strlen(records)));
    assert_ok(ctx, margent_input_set(ctx, input, "weight", "w"));
    assert_ok(ctx, margent_input_read(ctx, input, &problem));
    margent_input_free(input);
    return problem;
}

static void assert_weights(margent_context *ctx, margent_workspace *workspace, const double *design,
                           const double *counts)
{
    const margent_result *result;
    margent_frame *frame;
    double sums[2] = {0};
    assert_ok(ctx, margent_workspace_solve(ctx, workspace, &result));
    assert_int_equal(margent_result_status(result), MARGENT_CONSISTENT);
    assert_ok(ctx, margent_result_frame(ctx, result, MARGENT_PART_WEIGHTS, &frame));
    const margent_column *fitted = margent_frame_column(frame, 2);
    for (size_t r = 0; r < RECORDS; r++) sums[STRATUM[r]] += design[r];
    for (size_t r = 0; r < RECORDS; r++)
        assert_close(fitted->numbers[r * fitted->stride],
                     design[r] * counts[STRATUM[r]] / sums[STRATUM[r]], 1e-6);
    margent_frame_free(frame);
}

static void solves_again_after_each_change(void **state)
{
    margent_context *ctx = *state;
    margent_problem *problem = read_problem(ctx);
    margent_workspace *workspace;
    const margent_result *result;
    const double first[] = {1, 2, 3, 4, 0}, second[] = {0, 2, 5, 1, 0}, men[] = {0, 0, 1, 1, 0};
    assert_ok(ctx, margent_workspace_new(ctx, problem, NULL, &workspace));
    assert_weights(ctx, workspace, first, (double[]){60, 40});
    assert_ok(ctx, margent_workspace_set_design(ctx, workspace, second, RECORDS));
    assert_weights(ctx, workspace, second, (double[]){60, 40});
    assert_ok(ctx, margent_workspace_set_total(ctx, workspace, 200));
    assert_weights(ctx, workspace, second, (double[]){120, 80});
    const double counts[][2] = {{90, 110}, {0, 200}, {199, 1}};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        assert_ok(ctx, margent_workspace_set_table(ctx, workspace, 0, counts[i], 2));
        assert_weights(ctx, workspace, second, counts[i]);
    }
    assert_ok(ctx, margent_workspace_set_design(ctx, workspace, men, RECORDS));
    assert_ok(ctx, margent_workspace_solve(ctx, workspace, &result));
    assert_int_equal(margent_result_status(result), MARGENT_INCONSISTENT);
    assert_ok(ctx, margent_workspace_set_design(ctx, workspace, first, RECORDS));
    assert_weights(ctx, workspace, first, counts[2]);
    assert_close(margent_problem_cell(problem, 0, 0), 60, 1e-12);
    margent_workspace_free(workspace);
    margent_problem_free(problem);
}

static void a_refused_change_leaves_it_as_it_was(void **state)
{
    margent_context *ctx = *state;
    margent_problem *problem = read_problem(ctx);
    margent_workspace *workspace;
    const double bad[][RECORDS] = {{1, 1, 1, 1, 1}, {1, -1, 1, 1}, {1, NAN, 1, 1}, {0}};
    assert_ok(ctx, margent_workspace_new(ctx, problem, NULL, &workspace));
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_int_equal(margent_workspace_set_design(ctx, workspace, bad[i], RECORDS),
                         MARGENT_ERROR_INPUT);
    assert_int_equal(margent_workspace_set_design(ctx, workspace, bad[0], 4), MARGENT_ERROR_USAGE);
    assert_int_equal(margent_workspace_set_table(ctx, workspace, 1, bad[0], 2),
                     MARGENT_ERROR_USAGE);
    assert_int_equal(margent_workspace_set_table(ctx, workspace, 0, bad[1], 2),
                     MARGENT_ERROR_INPUT);
    assert_int_equal(margent_workspace_set_total(ctx, workspace, 0), MARGENT_ERROR_INPUT);
    assert_weights(ctx, workspace, (double[]){1, 2, 3, 4, 0}, (double[]){60, 40});
    margent_workspace_free(workspace);
    margent_problem_free(problem);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(solves_again_after_each_change),
        cmocka_unit_test(a_refused_change_leaves_it_as_it_was),
    };
    return run_tests_with_context(tests);
}
