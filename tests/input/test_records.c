/* Priors, allowed and forbidden combinations, tabulating, and input from memory. */
#include "common/reading.h"
#include "common/testing.h"
#include "task/problem.h"

#define TABLES "a.csv", "a,n\nx,4\ny,6\n", "b.csv", "b,n\nu,5\nv,5\n"

/* q(a, b) for the four assignments, in row-major order. */
static void assert_base(margent_context *ctx, const char *const *pairs, const double q[static 4])
{
    margent_problem *problem;
    assert_ok(ctx, read_texts(ctx, pairs, &problem));
    assert_int_equal(problem->layout.variable_count, 2);
    assert_int_equal(problem->layout.cell_count, 4);
    assert_int_equal(problem->records.count, 0);
    for (int i = 0; i < 4; i++)
        assert_close(exp(mg_score(&problem->base.layout, problem->base.log, (int[]){i / 2, i % 2})),
                     q[i], 1e-12);
    margent_problem_free(problem);
}

static void seeds_in_any_layout_become_the_base(void **state)
{
    static const char *const seeds[] = {
        "b,a,count\nv,y,9\nu,x,12\nu,y,5\n", "a,b,people\nx,u,12\ny,u,5\ny,v,9\n",
        "a,u,v,Total\nx,12,0,12\ny,5,9,14\n", "\"\",\"v\",\"u\"\n\"x\",0,12\n\"y\",9,5\n",
        "Seed\na,b,n\nx,u,12\ny,u,5\ny,v,9\nTotal,,26\n"};
    for (size_t i = 0; i < sizeof seeds / sizeof *seeds; i++)
        assert_base(*state, TEXTS(TABLES, "prior.csv", seeds[i]), (double[]){12, 0, 5, 9});
    assert_refuses(*state, TEXTS(TABLES, "prior.csv", "a,b,n\nx,u,1\nx,u,2\n"), "--weight");
    assert_refuses(*state, TEXTS(TABLES, "prior.csv", "a,b,n\nx,u,1\nx,v,NA\n"), "line 3");
    assert_refuses(*state, TEXTS(TABLES, "prior.csv", "a,b,n\nx,u,0\n"), "0 throughout");
}

static void a_seed_must_be_linked_to_the_tables(void **state)
{
    margent_context *ctx = *state;
    margent_problem *problem;
    assert_refuses(ctx, TEXTS(TABLES, "prior.csv", "c\\d,u,v\nx,1,2\ny,3,4\n"),
                   "prior.csv: the prior shares no variable");
    assert_refuses(ctx, TEXTS(TABLES, "prior.csv", "c,n\ns,1\nt,2\n", "allowed.csv", "c,d\ns,k\n"),
                   "prior.csv: the prior shares no variable");
    assert_ok(ctx, read_texts(ctx,
                              TEXTS(TABLES, "prior.csv", "c,n\ns,1\nt,2\n", "allowed.csv",
                                    "c,a\ns,x\nt,y\n"),
                              &problem));
    margent_problem_free(problem);
}

static void whole_numbers_match_their_floats_unless_a_file_has_both(void **state)
{
    margent_context *ctx = *state;
    const char *seconds[] = {"a,n\n-2.0,6\n1.0,4\n", "a,n\n1.0,3\n1,1\n-2,6\n",
                             "a,n\n1.00,4\n-2,6\n"};
    for (int i = 0; i < 3; i++) {
        margent_problem *problem;
        assert_ok(ctx, read_texts(ctx, TEXTS("s.csv", "a,n\n1,4\n-2,6\n", "t.csv", seconds[i]),
                                  &problem));
        assert_int_equal(problem->layout.states[0], i ? 3 : 2);
        assert_int_equal(
            margent_label_find(problem->variables[0].states, problem->layout.states[0], "1.0"),
            i == 1 ? 2 : 0);
        margent_problem_free(problem);
    }
}

static void combinations_become_zeros_of_the_base(void **state)
{
    assert_base(*state, TEXTS(TABLES, "allowed.csv", ",B,A\n0,u,x\n1,v,y\n2,v,y\n"),
                (double[]){1, 0, 0, 1});
    assert_base(*state, TEXTS(TABLES, "forbidden.csv", "a,b\nx,v\nx,typo\n"),
                (double[]){1, 0, 1, 1});
    assert_refuses(*state, TEXTS(TABLES, "forbidden.csv", "a,c\nx,v\n"),
                   "no table has the variable \"c\"");
}

static void records_are_merged_and_kept(void **state)
{
    margent_context *ctx = *state;
    margent_problem *problem;
    assert_ok(ctx,
              read_texts(ctx,
                         TEXTS(TABLES, "--weight", "W", "prior.csv",
                               "id;b;w;a\n'=1;v;0;x\nr2;u;1,5;y\nr3;U;2;y\nr4;u;0;y\nr5;;1;x\n"),
                         &problem));
    assert_int_equal(problem->distinct.count, 2);
    assert_memory_equal(problem->distinct.states, ((int[]){1, 0, 1, 0, 2, 2}), 6 * sizeof(int));
    assert_close(problem->distinct.weight[0], 3.5, 0);
    assert_memory_equal(problem->records.row_of, ((size_t[]){SIZE_MAX, 0, 0, SIZE_MAX, 1}),
                        5 * sizeof(size_t));
    assert_string_equal(problem->records.fields[0], "=1");
    assert_notes(problem, "Answers are missing in 1 record (b in 1)");
    margent_problem_free(problem);
    assert_refuses(ctx, TEXTS(TABLES, "prior.csv", "a,b,w\nx,u,1\nx,v,\n", "--weight", "w"),
                   "line 3");
    assert_refuses(ctx, TEXTS(TABLES, "prior.csv", "a,b\nx,u\n", "--weight", "w"),
                   "its columns are a, b");
    assert_refuses(ctx, TEXTS(TABLES, "prior.csv", "id,a\nr1,x\n"), "no column \"b\"");
}

static void a_lookup_completes_records(void **state)
{
    margent_context *ctx = *state;
    margent_problem *problem;
    assert_ok(ctx,
              read_texts(
                  ctx, TEXTS(TABLES, "allowed.csv", "b,a\nv,x\nu,y\n", "prior.csv", "a\ny\nx\ny\n"),
                  &problem));
    assert_int_equal(problem->distinct.count, 2);
    assert_memory_equal(problem->distinct.states, ((int[]){1, 0, 0, 1}), 4 * sizeof(int));
    margent_problem_free(problem);
    assert_refuses(ctx, TEXTS(TABLES, "allowed.csv", "b,a\nv,x\nu,x\n", "prior.csv", "a\nx\n"),
                   "no column \"b\"");
}

static void assert_counts(margent_context *ctx, const char *const *pairs, const char *over, int all,
                          const char *tables)
{
    margent_input *input;
    margent_problem *problem;
    assert_ok(ctx, gather_texts(ctx, pairs, &input));
    assert_ok(ctx, margent_tabulate(ctx, input, &over, over != NULL, all, &problem));
    margent_input_free(input);
    assert_tables(problem->zone_count ? &problem->zones[1] : problem, tables);
    margent_problem_free(problem);
}

static void records_are_tabulated(void **state)
{
    const char *records = ",a,b,c\n0,x,u,1\n1,y,u,2\n2,X,,2\n";
    assert_counts(*state, TEXTS("records.csv", records), "B,a", 0, "b_a(b: u NA, a: x y) 1 1 1 0");
    assert_counts(
        *state, TEXTS("records.csv", records), NULL, 2,
        "a_b(a: x y, b: u NA) 1 1 1 0; a_c(a: x y, c: 1 2) 1 1 0 1; b_c(b: u NA, c: 1 2) 1 1 0 1");
    assert_counts(*state, TEXTS("records.csv", records, "--weight", "c"), NULL, 1,
                  "a(a: x y) 3 2; b(b: u NA) 3 2");
    assert_counts(*state, TEXTS("records.csv", records, "--by", "c"), "b", 0, "b(b: u NA) 1 1");
}

static void frames_and_arrays_follow_the_rules_of_files(void **state)
{
    margent_context *ctx = *state;
    const char *const ages[] = {"old", "young", "All"}, *const sexes[] = {"M", "F"};
    const double cells[] = {1.125, NAN, 3, 4, 4.125, 6};
    const margent_column crosstab[] = {{.name = "age\\sex",
                                        .codes = (int[]){1, 0, 2},
                                        .levels = ages,
                                        .level_count = 3,
                                        .stride = 1},
                                       {.name = "f", .numbers = cells, .stride = 2},
                                       {.name = "m", .numbers = cells + 1, .stride = 2}};
    const margent_column records[] = {{.name = "age", .levels = ages, .stride = 1},
                                      {.name = "sex", .levels = sexes, .stride = 1}};
    const margent_table array = {.arity = 1,
                                 .variables = (const char *[]){"Sex"},
                                 .state_counts = (int[]){2},
                                 .states = sexes,
                                 .values = (double[]){0.75, 0.25},
                                 .unit = MARGENT_PROBABILITY};
    margent_input *input;
    margent_problem *problem;
    assert_ok(ctx, gather_texts(ctx, TEXTS("--decimal", ","), &input));
    assert_ok(ctx, margent_input_add_frame(ctx, input, MARGENT_TABLES, "t", crosstab, 3, 3));
    assert_ok(ctx, margent_input_add_frame(ctx, input, MARGENT_PRIOR, "sample", records, 2, 2));
    assert_ok(ctx, margent_input_add_table(ctx, input, &array));
    assert_ok(ctx, margent_input_read(ctx, input, &problem));
    margent_problem_free(problem);
    assert_ok(ctx, margent_input_read(ctx, input, &problem));
    const margent_column bad = {.codes = (int[]){3}, .levels = ages, .level_count = 3};
    assert_int_equal(margent_input_add_frame(ctx, input, MARGENT_TABLES, "u", &bad, 1, 1),
                     MARGENT_ERROR_USAGE);
    margent_input_free(input);
    assert_tables(problem, "t(age: young old, sex: f m) 1.125 ? 3 4; t_by_sex(sex: f m) 4.125 6; "
                           "Sex(sex: f m) p 0.25 0.75");
    assert_string_equal(problem->records.fields[3], "F");
    margent_problem_free(problem);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(seeds_in_any_layout_become_the_base),
        cmocka_unit_test(a_seed_must_be_linked_to_the_tables),
        cmocka_unit_test(whole_numbers_match_their_floats_unless_a_file_has_both),
        cmocka_unit_test(combinations_become_zeros_of_the_base),
        cmocka_unit_test(records_are_merged_and_kept),
        cmocka_unit_test(a_lookup_completes_records),
        cmocka_unit_test(records_are_tabulated),
        cmocka_unit_test(frames_and_arrays_follow_the_rules_of_files),
    };
    return run_tests_with_context(tests);
}
