/* JSON problems, totals, sigmas, held tables and zones. */
#include "common/reading.h"
#include "common/testing.h"
#include "task/problem.h"

#define A "a.csv", "a,n\nx,40\ny,60\n"
#define B "b.csv", "b,n\nu,50\nv,52\n"
#define C "c.csv", "c,n\nu,50\nv,55\n"
#define HEAD "{\"variables\": [{\"name\": \"a\", \"states\": [\"x\", \"y\"]}], "

static void assert_total(margent_context *ctx, const char *const *pairs, double total,
                         bool inferred)
{
    margent_problem *problem;
    assert_ok(ctx, read_texts(ctx, pairs, &problem));
    assert_close(problem->total, total, 1e-12);
    assert_int_equal(problem->total_inferred, inferred);
    assert_close(problem->p[0], 40 / total, 1e-15);
    margent_problem_free(problem);
}

static void the_total_follows_the_rules_in_order(void **state)
{
    assert_total(*state, TEXTS(A, B), 100, true);
    assert_total(*state, TEXTS(A, B, C), 102, true);
    assert_total(*state, TEXTS(A, B, C, "--hold", "c"), 105, true);
    assert_total(*state, TEXTS(A, B, C, "--hold", "c.csv", "--total", "1,000"), 1000, false);
    assert_total(
        *state,
        TEXTS("a.csv", "a,n,sigma\nx,40,1\ny,60,1\n", "b.csv", "b,n,sigma\nu,50,2\nv,60,2\n"),
        (100 / 2.0 + 110 / 8.0) / (1 / 2.0 + 1 / 8.0), true);
    assert_total(*state,
                 TEXTS("p.json", HEAD
                       "\"total\": 80, \"tables\": [{\"scope\": [\"a\"], \"count\": [40, null]}]}"),
                 80, false);
    assert_refuses(*state, TEXTS("a.csv", "a,n\nx,40\ny,NA\n"), "--total");
    assert_refuses(*state, TEXTS("a.csv", "a,n\nx,0\n"), "not positive");
}

static void proportions_and_percentages(void **state)
{
    margent_context *ctx = *state;
    margent_problem *problem;
    assert_ok(ctx,
              read_texts(ctx,
                         TEXTS(A, B, "c.csv", "c,percent\nu,25\nv,75\n", "--proportions", "true"),
                         &problem));
    const double wanted[] = {0.4, 0.6, 50.0 / 102, 52.0 / 102, 0.25, 0.75};
    for (int c = 0; c < 6; c++) assert_close(problem->p[c], wanted[c], 1e-15);
    margent_problem_free(problem);
}

static void sigmas_are_all_or_none_among_free_tables(void **state)
{
    margent_context *ctx = *state;
    const char *noisy = "b,n,sigma\nu,50,2\nv,52,0\n";
    assert_refuses(ctx, TEXTS(A, "b.csv", noisy), "--hold a");
    assert_refuses(ctx, TEXTS("b.csv", "b,n,sigma\nu,50,2\nv,52,\n"), "line 3");
    assert_refuses(ctx, TEXTS(A, "--hold", "z"), "the tables are a");
    margent_problem *problem;
    assert_ok(ctx, read_texts(ctx, TEXTS(A, "b.csv", noisy, "--hold", "A"), &problem));
    const double wanted[] = {0, 0, 0.02, 0};
    for (int c = 0; c < 4; c++) assert_close(problem->sigma[c], wanted[c], 1e-15);
    margent_problem_free(problem);
    /* A table with no known cell needs none. */
    assert_ok(ctx, read_texts(ctx, TEXTS("a.csv", "a,n\nx,NA\ny,NA\n", "b.csv", noisy), &problem));
    assert_close(problem->sigma[2], 0.02 / 1.02, 1e-15);
    margent_problem_free(problem);
}

static void json_and_csv_are_matched_by_label(void **state)
{
    assert_reads(
        *state,
        TEXTS("b.csv", "b,A,n\n1,y,5\n", "p.json",
              /* NOLINTNEXTLINE(bugprone-suspicious-missing-comma): one file on three lines */
              "{\"variables\": [{\"name\": \"a\", \"states\": [\"x\", \"y\"]}, {\"name\": \"b\", "
              "\"states\": [0, 1]}], \"tables\": [{\"scope\": [\"a\", \"b\"], \"p\": [0.1, 0.2, "
              "null, 0.4]}, {\"name\": \"b\", \"scope\": [], \"count\": [5]}]}"),
        "b_2(b: 1 0, A: y x) 5 0 0 0; a_b(A: y x, b: 1 0) p 0.4 ? 0.2 0.1; b() 5");
}

static void bad_json_is_refused_with_its_cause(void **state)
{
    static const char *const cases[][2] = {
        {"{\n\"tables\": [,]}", "p.json, line 2"},
        {"[[1]]", "expected a JSON object"},
        {HEAD "\"tables\": [{\"scope\": [\"a\"], \"p\": [1]}]}", "table 1: \"p\" has 1 values"},
        {HEAD "\"tables\": [{\"scope\": [\"b\"], \"p\": [1]}]}", "\"b\" is not among"},
        {HEAD "\"tables\": [{\"scope\": [\"a\", \"A\"], \"p\": [1]}]}", "twice"},
        {HEAD "\"tables\": [{\"scope\": [\"a\"], \"p\": [NaN, 1]}]}", "write null"},
        {HEAD "\"tables\": [{\"scope\": [\"a\"]}]}", "exactly one of"},
        {HEAD "\"tables\": []}", "no table"},
        {HEAD "\"total\": -1, \"tables\": []}", "\"total\""},
        {HEAD "\"version\": 3, \"tables\": []}", "newer margent"},
        {HEAD "\"format\": \"margent-model\"}", "not a \"margent-problem\""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refuses(*state, TEXTS("p.json", cases[i][0]), cases[i][1]);
}

static void each_zone_has_its_own_total_or_fault(void **state)
{
    margent_context *ctx = *state;
    margent_problem *problem;
    assert_ok(ctx, read_texts(ctx,
                              TEXTS("a.csv", "zone,a,n\n01,x,1\n01,y,3\n02,x,NA\n03,x,0\n", "b.csv",
                                    "b\\Zone,03,02,01\nu,0,c,4\n", "--by", "ZONE"),
                              &problem));
    assert_int_equal(margent_problem_zone_count(problem), 3);
    assert_string_equal(margent_problem_zone_label(problem, 1), "02");
    assert_tables(margent_problem_zone(problem, 0), "a(a: x y) 1 3; b(b: u) 4");
    assert_true(problem->zones[0].total_inferred);
    assert_null(problem->zones[0].zone_fault);
    assert_non_null(problem->zones[1].zone_fault);
    assert_null(problem->zones[2].zone_fault);
    assert_close(problem->zones[2].total, 0, 0);
    margent_problem_free(problem);
    assert_refuses(ctx, TEXTS("z.csv", "zone,a,n\n1,x,1\n", B, "--by", "zone"), "--prior");
}

static void assert_ends(const margent_problem *problem, size_t cell, double low, double high)
{
    double ends[2];
    margent_problem_cell_range(problem, 0, cell, &ends[0], &ends[1]);
    assert_true(ends[0] == low || fabs(ends[0] - low) < 1e-12);
    assert_true(ends[1] == high || fabs(ends[1] - high) < 1e-12);
}

static void an_array_has_ranges_and_rounded_figures(void **state)
{
    margent_context *ctx = *state;
    margent_table table = {.arity = 1,
                           .variables = (const char *[]){"a"},
                           .state_counts = (int[]){4},
                           .states = (const char *[]){"w", "x", "y", "z"},
                           .values = (double[]){NAN, 7, 0, 20}};
    margent_input *input;
    margent_problem *problem;
    assert_ok(ctx, margent_input_new(ctx, &input));
    assert_ok(ctx, margent_input_add_ranges(ctx, input, &table, (double[]){4, NAN, 0, 20}));
    assert_ok(ctx, margent_input_set(ctx, input, "rounded", "5"));
    assert_ok(ctx, margent_input_set(ctx, input, "total", "30-50"));
    assert_ok(ctx, margent_input_read(ctx, input, &problem));
    assert_ends(problem, 0, 0, 4);
    assert_ends(problem, 1, 7, INFINITY);
    assert_ends(problem, 2, 0, 2);
    assert_ends(problem, 3, 18, 22);
    assert_close(problem->totals.low * problem->total, 30, 1e-12);
    assert_close(problem->totals.high * problem->total, 50, 1e-12);
    margent_problem_free(problem);
    margent_input_free(input);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_total_follows_the_rules_in_order),
        cmocka_unit_test(proportions_and_percentages),
        cmocka_unit_test(sigmas_are_all_or_none_among_free_tables),
        cmocka_unit_test(json_and_csv_are_matched_by_label),
        cmocka_unit_test(bad_json_is_refused_with_its_cause),
        cmocka_unit_test(an_array_has_ranges_and_rounded_figures),
        cmocka_unit_test(each_zone_has_its_own_total_or_fault),
    };
    return run_tests_with_context(tests);
}
