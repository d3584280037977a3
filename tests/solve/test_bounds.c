#include "common/brute.h"
#include "common/full_lp.h"
#include "common/general.h"
#include "common/problems.h"
#include "common/testing.h"
#include "proof/ends.h"
#include "task/bounds/bounds.h"

static margent_result *bounded(margent_context *ctx, const margent_problem *problem,
                               const int *over, int count)
{
    margent_options options = margent_options_default();
    options.over = over;
    options.over_count = count;
    return answer(ctx, problem, MARGENT_BOUNDS, &options, MARGENT_CONSISTENT);
}

static void assert_proved(margent_context *ctx, const margent_result *result)
{
    mg_targets targets = mg_problem_targets(result->problem);
    mg_asked asked;
    size_t wrong;
    assert_ok(ctx, mg_ask(ctx, &targets, result->options.over, result->options.over_count, &asked));
    double *ends = filled(2 * asked.count, 0);
    for (size_t c = 0; c < asked.count; c++) {
        ends[c] = result->low[c];
        ends[asked.count + c] = result->high[c];
    }
    assert_ok(ctx, mg_count_false_ends(ctx, &asked, ends, result->end_proofs, 1e-9, &wrong));
    assert_int_equal(wrong, 0);
    ends[asked.count - 1] += 1e-4;
    assert_ok(ctx, mg_count_false_ends(ctx, &asked, ends, result->end_proofs, 1e-9, &wrong));
    assert_int_equal(wrong, 1);
    free(ends);
    mg_asked_free(&asked);
}

static void compare_audit(margent_context *ctx, const margent_problem *problem)
{
    margent_result *result = bounded(ctx, problem, NULL, 0);
    mg_targets targets = mg_problem_targets(problem);
    const mg_layout *layout = &problem->layout;
    for (int t = 0; t < layout->table_count; t++)
        for (size_t i = 0; !mg_is_derived(layout, t) && i < layout->tables[t].cell_count; i++) {
            int assignment[BRUTE_MOST_VARIABLES] = {0};
            double low, high;
            mg_cell_states(layout, t, i, assignment);
            full_lp_range(ctx, &targets, mg_scope(layout, t), layout->tables[t].arity, assignment,
                          &low, &high);
            assert_close(result->low[layout->tables[t].first_cell + i], low, 1e-9);
            assert_close(result->high[layout->tables[t].first_cell + i], high, 1e-9);
        }
    assert_proved(ctx, result);
    margent_result_free(result);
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
    assert_proved(ctx, result);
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

static void general_ranges_match_the_full_program(void **state)
{
    margent_context *ctx = *state;
    for (uint64_t seed = 0; seed < 192; seed++) {
        mg_random random = mg_random_new(seed, 0);
        int kinds =
            (int)(seed % 8) | (seed & 8 ? GENERAL_RECORDS : 0) | (seed & 16 ? GENERAL_FEW_ROWS : 0);
        margent_problem *problem = general_problem(ctx, &random, kinds);
        compare_with_full_program(ctx, problem, (int[]){problem->layout.variable_count - 1, 0}, 2);
        compare_audit(ctx, problem);
        margent_problem_free(problem);
    }
}

enum { KINDS = 8, PEOPLE = 6 };

/* Three binary variables, or two with two and four states, and a few people in loose tables. */
static margent_problem *small_release(margent_context *ctx, mg_random *random, bool two_way)
{
    mg_layout layout;
    assert_ok(ctx, mg_layout_init(ctx, &layout, 3 - two_way, (int[]){2, two_way ? 4 : 2, 2}));
    assert_ok(ctx, mg_layout_add(ctx, &layout, (int[]){1, 0}, 2));
    for (int v = 0; v < 2; v++)
        assert_ok(ctx, mg_layout_add(ctx, &layout, (int[]){v, 2}, 2 - two_way));
    double *p = filled(layout.cell_count, 0);
    for (int person = 0; person < PEOPLE; person++) {
        int row[3];
        for (int v = 0; v < layout.variable_count; v++)
            row[v] = (int)mg_random_below(random, (size_t)layout.states[v]);
        mg_add_assignment(&layout, row, 1.0 / PEOPLE, p);
    }
    margent_problem *problem = problem_of(ctx, &layout, p, NULL);
    problem->total = PEOPLE;
    problem->ranges = MG_NEW(&problem->pool, mg_range, layout.cell_count);
    for (size_t c = 0; c < layout.cell_count; c++) {
        size_t kind = mg_random_below(random, 4);
        double below = 2 * mg_random_uniform(random), above = 2 * mg_random_uniform(random);
        problem->ranges[c] = kind < 2
                                 ? (mg_range){fmax(0, p[c] - below / PEOPLE), p[c] + above / PEOPLE}
                                 : MG_ANY_VALUE;
        if (kind < 3) problem->p[c] = NAN;
    }
    free(p);
    mg_layout_free(&layout);
    return problem;
}

/* Places the people who are left in kinds from `kind` on, and widens `seen` by each population. */
static void enumerate(const mg_targets *targets, int kind, int left,
                      double *cells, // NOLINT(misc-no-recursion)
                      mg_range *seen)
{
    const mg_layout *layout = targets->layout;
    for (; left && kind < KINDS; kind++) {
        int row[] = {kind % 2, kind / 2 % layout->states[1], kind / 4};
        mg_add_assignment(layout, row, 1.0 / PEOPLE, cells);
        enumerate(targets, kind, left - 1, cells, seen);
        mg_add_assignment(layout, row, -1.0 / PEOPLE, cells);
    }
    if (left || mg_max_error(targets, cells) > 1e-9) return;
    for (size_t c = 0; c < layout->cell_count; c++)
        seen[c] = (mg_range){fmin(seen[c].low, cells[c]), fmax(seen[c].high, cells[c])};
}

static void small_releases_match_the_full_program_and_enumeration(void **state)
{
    enum { MOST_CELLS = 14 };
    margent_context *ctx = *state;
    for (uint64_t seed = 0; seed < 120; seed++) {
        mg_random random = mg_random_new(seed, 0);
        margent_problem *problem = small_release(ctx, &random, seed % 2);
        mg_targets targets = mg_problem_targets(problem);
        mg_range seen[MOST_CELLS];
        for (int c = 0; c < MOST_CELLS; c++) seen[c] = (mg_range){INFINITY, -INFINITY};
        enumerate(&targets, 0, PEOPLE, (double[MOST_CELLS]){0}, seen);
        margent_options options = {.tolerance = 1e-9, .whole = true};
        mg_ranges found;
        assert_ok(ctx, mg_bounds(ctx, &targets, PEOPLE, &options, &problem->pool, &found));
        assert_true(found.sharp && !found.empty);
        for (size_t c = 0; c < problem->layout.cell_count; c++) {
            assert_close(found.low[c], seen[c].low, 1e-9);
            assert_close(found.high[c], seen[c].high, 1e-9);
        }
        if (seed % 4 < 2) problem->totals = (mg_range){0.8, 1.3};
        compare_audit(ctx, problem);
        margent_problem_free(problem);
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
        cmocka_unit_test(general_ranges_match_the_full_program),
        cmocka_unit_test(small_releases_match_the_full_program_and_enumeration),
        cmocka_unit_test(a_long_chain_has_its_closed_form),
    };
    return run_tests_with_context(tests);
}
