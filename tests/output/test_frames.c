#include <string.h>

#include "common/testing.h"
#include "io/write/frame.h"
#include "margent/model.h"
#include "margent/problem.h"
#include "margent/result.h"

static char *csv_of(margent_context *ctx, const margent_frame *frame, int threads)
{
    mg_writer writer = {0};
    char *text;
    mg_put_csv(&writer, frame, true, threads);
    assert_ok(ctx, mg_writer_take(ctx, &writer, MARGENT_OK, &text));
    return text;
}

/* Frees the frame. */
static void assert_csv(margent_context *ctx, margent_frame *frame, const char *wanted)
{
    assert_non_null(frame);
    char *text = csv_of(ctx, frame, 1);
    assert_string_equal(text, wanted);
    free(text);
    margent_frame_free(frame);
}

static margent_frame *cycling_frame(margent_context *ctx, size_t rows)
{
    static const char *const levels[] = {"plain",
                                         "a,b",
                                         "say \"hi\"",
                                         "=1+1",
                                         "-1",
                                         "Total",
                                         "a label that is longer than a short copy"};
    enum { LEVELS = sizeof levels / sizeof *levels };
    margent_frame *frame;
    assert_ok(ctx, mg_frame_new(ctx, 2, &frame));
    mg_frame_add_labels(frame, "p", levels, LEVELS);
    mg_frame_add_numbers(frame, "p");
    assert_ok(ctx, mg_frame_grow(ctx, frame, rows));
    for (size_t row = 0; row < rows; row++) {
        *mg_frame_codes(frame, row) = (int)(row % LEVELS);
        *mg_frame_numbers(frame, row) = row == 1 ? NAN : (double)row / 4;
    }
    return frame;
}

static void csv_is_the_same_at_any_size_and_with_any_threads(void **state)
{
    margent_context *ctx = *state;
    static const char start[] =
        "p,p_\nplain,0\n\"a,b\",\n\"say \"\"hi\"\"\",0.5\n'=1+1,0.75\n-1,1\n"
        "'Total,1.25\na label that is longer than a short copy,1.5\n";
    assert_csv(ctx, cycling_frame(ctx, 7), start);
    margent_frame *frame = cycling_frame(ctx, 200000);
    char *alone = csv_of(ctx, frame, 1), *together = csv_of(ctx, frame, 3);
    assert_memory_equal(alone, start, strlen(start));
    assert_true(strcmp(alone, together) == 0);
    free(alone);
    free(together);
    margent_frame_free(frame);
}

static margent_problem *two_tables(margent_context *ctx, const char *first, const char *second)
{
    margent_input *input;
    margent_problem *problem;
    assert_ok(ctx, margent_input_new(ctx, &input));
    assert_ok(ctx, margent_input_add_text(ctx, input, MARGENT_TABLES, "age", first, strlen(first)));
    assert_ok(ctx,
              margent_input_add_text(ctx, input, MARGENT_TABLES, "sex", second, strlen(second)));
    assert_ok(ctx, margent_input_read(ctx, input, &problem));
    margent_input_free(input);
    return problem;
}

static void a_fit_gives_its_joint_and_a_model_that_outlives_it(void **state)
{
    margent_context *ctx = *state;
    margent_problem *problem = two_tables(ctx, "age,n\nyoung,20\nold,80\n", "sex,n\nf,100\nm,0\n");
    margent_result *result;
    margent_frame *frame;
    margent_model *model;
    margent_options options = margent_options_default();
    options.tolerance = 1e-14;
    assert_ok(ctx, margent_solve(ctx, problem, MARGENT_FIT, &options, &result));
    assert_close(margent_result_figure(result, "entropy"), -0.2 * log(0.2) - 0.8 * log(0.8), 1e-9);
    assert_true(isnan(margent_result_figure(result, "no such figure")));
    assert_ok(ctx, margent_result_frame(ctx, result, MARGENT_PART_JOINT, &frame));
    assert_int_equal(margent_frame_row_count(frame), 2);
    const margent_column *count = margent_frame_column(frame, 3);
    assert_string_equal(count->name, "count");
    assert_close(count->numbers[count->stride], 80, 1e-9);
    assert_null(margent_frame_column(frame, 4));
    margent_frame_free(frame);
    assert_ok(ctx, margent_result_frame(ctx, result, MARGENT_PART_POPULATION, &frame));
    assert_null(frame);
    assert_ok(ctx, margent_result_model(ctx, result, &model));
    margent_result_free(result);
    margent_problem_free(problem);
    assert_close(margent_model_total(model), 100, 0);
    assert_ok(ctx, margent_model_query(ctx, model, &(margent_query){.over = "SEX"}, &frame));
    assert_csv(ctx, frame, "sex,p\nf,1\nm,0\n");
    margent_model_free(model);
}

static void a_repair_gives_its_tables_and_its_certificate(void **state)
{
    margent_context *ctx = *state;
    margent_problem *problem = two_tables(ctx, "age,n\nyoung,20\nold,80\n", "sex,n\nf,103\nm,-3\n");
    margent_result *result;
    margent_frame *frame;
    assert_ok(ctx, margent_solve(ctx, problem, MARGENT_REPAIR, NULL, &result));
    assert_ok(ctx, margent_problem_table(ctx, problem, 1, &frame));
    assert_csv(ctx, frame, "sex,count\nf,103\nm,-3\n");
    assert_ok(ctx, margent_result_table(ctx, result, 1, &frame));
    assert_csv(ctx, frame, "sex,count\nf,100\nm,0\n");
    assert_ok(ctx, margent_result_certificate(ctx, result, 0, &frame));
    assert_csv(ctx, frame, "age,weight\nyoung,0\nold,0\n");
    assert_ok(ctx, margent_result_certificate(ctx, result, 1, &frame));
    assert_true(*mg_frame_numbers(frame, 1) < *mg_frame_numbers(frame, 0));
    margent_frame_free(frame);
    assert_int_equal(margent_result_table(ctx, result, 2, &frame), MARGENT_ERROR_USAGE);
    margent_result_free(result);
    margent_problem_free(problem);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(csv_is_the_same_at_any_size_and_with_any_threads),
        cmocka_unit_test(a_fit_gives_its_joint_and_a_model_that_outlives_it),
        cmocka_unit_test(a_repair_gives_its_tables_and_its_certificate)};
    return run_tests_with_context(tests);
}
