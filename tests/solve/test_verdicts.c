/* The verdicts of margent_solve() against brute force and the full linear program. */
#include "common/brute.h"
#include "common/full_lp.h"
#include "common/problems.h"
#include "common/testing.h"

static void assert_witness(const margent_result *result, const double *cells)
{
    mg_targets targets = mg_problem_targets(result->problem);
    double *got = brute_witness(&targets, &result->proof);
    for (size_t c = 0; c < targets.layout->cell_count; c++)
        if (!isnan(cells[c])) assert_close(got[c], cells[c], 1.001e-9);
    free(got);
}

static void hide_cells(mg_random *random, const mg_layout *layout, double share, double *p)
{
    for (size_t c = 0; c < layout->cell_count; c++)
        if (mg_random_uniform(random) < share) p[c] = NAN;
}

static void margins_of_a_distribution_are_consistent(void **state)
{
    margent_context *ctx = *state;
    for (uint64_t seed = 0; seed < 150; seed++) {
        mg_random random = mg_random_new(seed, 0);
        mg_layout layout = random_layout(ctx, &random, 3 + (int)seed % 4, 3, 2 + (int)seed % 7, 3);
        double *p = random_marginals(&random, &layout, seed % 3 ? 2 + (int)seed % 20 : 2000);
        hide_cells(&random, &layout, seed % 4 ? 0 : 0.3, p);
        margent_problem *problem = problem_of(ctx, &layout, p, NULL);
        for (margent_task task = MARGENT_CHECK; task <= MARGENT_SUPPORT; task++) {
            margent_result *result = answer(ctx, problem, task, NULL, MARGENT_CONSISTENT);
            assert_witness(result, p);
            assert_null(result->proof.certificate);
            margent_result_free(result);
        }
        margent_problem_free(problem);
        mg_layout_free(&layout);
        free(p);
    }
}

/* Noisy tables with sigmas, some unknown cells and, for odd seeds, some held ones. */
static margent_problem *noisy_problem(margent_context *ctx, uint64_t seed)
{
    mg_random random = mg_random_new(seed, 1);
    mg_layout layout = random_layout(ctx, &random, 3 + (int)seed % 3, 3, 3 + (int)seed % 5, 2);
    double *p = random_marginals(&random, &layout, 30), *sigma = filled(layout.cell_count, 0);
    for (size_t c = 0; c < layout.cell_count; c++) {
        if (seed % 2 && c >= layout.tables[1].first_cell && mg_random_uniform(&random) < 0.2)
            continue;
        sigma[c] = 0.02 + 0.1 * mg_random_uniform(&random);
        p[c] += sigma[c] * mg_random_normal(&random);
    }
    hide_cells(&random, &layout, seed % 3 ? 0 : 0.1, p);
    margent_problem *problem = problem_of(ctx, &layout, p, sigma);
    mg_layout_free(&layout);
    free(p);
    free(sigma);
    return problem;
}

static void assert_repair_is_final(margent_context *ctx, const margent_result *result)
{
    const margent_problem *problem = result->problem;
    margent_problem *again = problem_of(ctx, &problem->layout, result->repaired, problem->sigma);
    margent_result *second = answer(ctx, again, MARGENT_REPAIR, NULL, MARGENT_CONSISTENT);
    assert_memory_equal(second->repaired, result->repaired,
                        problem->layout.cell_count * sizeof(double));
    margent_result_free(second);
    margent_problem_free(again);
}

static void repairs_match_the_full_program(void **state)
{
    margent_context *ctx = *state;
    const margent_task tasks[] = {MARGENT_REPAIR, MARGENT_FIT, MARGENT_SUPPORT};
    for (uint64_t seed = 0; seed < 180; seed++) {
        margent_problem *problem = noisy_problem(ctx, seed);
        mg_targets targets = mg_problem_targets(problem);
        double distance = full_lp_distance(ctx, &targets);
        margent_options options = margent_options_default();
        options.repair = true;
        options.ties = seed % 5 ? MARGENT_TIES_SPREAD : MARGENT_TIES_ANY;
        margent_result *result = answer(ctx, problem, tasks[seed / 6 % 3], &options,
                                        distance > 1e-9 ? MARGENT_REPAIRED : MARGENT_CONSISTENT);
        assert_close(result->distance, distance, 2e-6 * distance + 1e-9);
        assert_witness(result, result->repaired);
        if (result->status == MARGENT_REPAIRED)
            assert_close(brute_bound(&targets, result->proof.certificate, MARGENT_NORM_L1),
                         distance, 2e-6 * distance);
        assert_repair_is_final(ctx, result);
        margent_result_free(result);
        margent_problem_free(problem);
    }
}

/* Binary pairs with uniform one-way margins, each differing with the given probability. */
static void set_disagreement(double *p, int table, double differ)
{
    double *cells = p + 4 * table;
    cells[0] = cells[3] = (1 - differ) / 2;
    cells[1] = cells[2] = differ / 2;
}

static double distance_of_tables(margent_context *ctx, const margent_result *result, int dropped)
{
    mg_targets targets = mg_problem_targets(result->problem);
    double *p = filled(targets.layout->cell_count, NAN);
    double *ones = filled(targets.layout->cell_count, 1);
    for (int i = 0; i < result->conflict_count; i++) {
        const mg_table *table = &targets.layout->tables[result->conflict[i]];
        for (size_t c = 0; i != dropped && c < table->cell_count; c++)
            p[table->first_cell + c] = targets.p[table->first_cell + c];
    }
    targets.p = p;
    targets.sigma = ones;
    double distance = full_lp_distance(ctx, &targets);
    free(p);
    free(ones);
    return distance;
}

static margent_problem *clashing_problem(margent_context *ctx, uint64_t seed)
{
    mg_random random = mg_random_new(seed, 2);
    mg_layout layout = pairs_layout(ctx, 4 + (int)seed % 4, 2);
    double *p = filled(layout.cell_count, 0);
    for (int t = 0; t < layout.table_count; t++)
        set_disagreement(p, t, 0.45 + 0.3 * mg_random_uniform(&random));
    margent_problem *problem = problem_of(ctx, &layout, p, NULL);
    mg_layout_free(&layout);
    free(p);
    return problem;
}

static void conflicts_are_irreducible(void **state)
{
    margent_context *ctx = *state;
    int largest = 0;
    for (uint64_t seed = 0; seed < 120; seed++) {
        margent_problem *problem =
            seed % 3 ? clashing_problem(ctx, seed) : noisy_problem(ctx, seed);
        mg_targets targets = mg_problem_targets(problem);
        bool clash = full_lp_distance(ctx, &targets) > 1e-7;
        margent_result *result = answer(ctx, problem, seed % 2 ? MARGENT_CHECK : MARGENT_FIT, NULL,
                                        clash ? MARGENT_INCONSISTENT : MARGENT_CONSISTENT);
        if (clash) {
            assert_true(brute_bound(&targets, result->proof.certificate, MARGENT_NORM_L1) > 0);
            assert_true(result->conflict_irreducible);
            assert_true(distance_of_tables(ctx, result, -1) > 1e-9);
        }
        for (int i = 0; i < result->conflict_count; i++)
            assert_close(distance_of_tables(ctx, result, i), 0, 1e-9);
        if (result->conflict_count > largest) largest = result->conflict_count;
        margent_result_free(result);
        margent_problem_free(problem);
    }
    assert_true(largest > 3); /* some go beyond a triangle */
}

/* Among an odd number n of binary variables, at most (n^2 - 1) / 4 pairs differ: a facet. */
static void a_facet_divides_the_verdicts(void **state)
{
    margent_context *ctx = *state;
    const double steps[] = {-1e-3, -1e-7, 0, 1e-7, 1e-5};
    for (int n = 3; n <= 9; n += 2) {
        mg_layout layout = pairs_layout(ctx, n, 2);
        double *p = filled(layout.cell_count, 0);
        for (size_t s = 0; s < sizeof steps / sizeof *steps; s++) {
            for (int t = 0; t < layout.table_count; t++)
                set_disagreement(p, t, (n * n - 1) / 4.0 / layout.table_count + steps[s]);
            margent_problem *problem = problem_of(ctx, &layout, p, NULL);
            margent_status status = steps[s] > 0 ? MARGENT_INCONSISTENT : MARGENT_CONSISTENT;
            margent_result_free(answer(ctx, problem, MARGENT_CHECK, NULL, status));
            margent_result_free(answer(ctx, problem, MARGENT_FIT, NULL, status));
            margent_problem_free(problem);
        }
        mg_layout_free(&layout);
        free(p);
    }
}

static void held_tables_that_conflict_are_named(void **state)
{
    margent_context *ctx = *state;
    mg_layout layout = pairs_layout(ctx, 4, 2); /* 01 02 03 12 13 23 */
    double *p = filled(layout.cell_count, 0), *sigma = filled(layout.cell_count, 1);
    for (int t = 0; t < layout.table_count; t++) set_disagreement(p, t, 0.9);
    for (int c = 12; c < 24; c++) sigma[c] = 0;
    margent_problem *problem = problem_of(ctx, &layout, p, sigma);
    margent_result *result = answer(ctx, problem, MARGENT_REPAIR, NULL, MARGENT_INCONSISTENT);
    assert_int_equal(result->conflict_count, 3);
    assert_memory_equal(result->conflict, ((int[]){3, 4, 5}), 3 * sizeof(int));
    margent_result_free(result);
    margent_problem_free(problem);
    mg_layout_free(&layout);
    free(p);
    free(sigma);
}

static void running_out_of_time_is_no_verdict(void **state)
{
    margent_context *ctx = *state;
    mg_layout layout = pairs_layout(ctx, 9, 2);
    double *p = filled(layout.cell_count, 0);
    for (int t = 0; t < layout.table_count; t++) set_disagreement(p, t, 0.556);
    margent_problem *problem = problem_of(ctx, &layout, p, NULL);
    margent_context_interrupt(ctx);
    for (margent_task task = MARGENT_CHECK; task <= MARGENT_SUPPORT; task++)
        margent_result_free(answer(ctx, problem, task, NULL, MARGENT_UNDECIDED));
    margent_context_set_time_limit(ctx, INFINITY);
    margent_problem_free(problem);
    mg_layout_free(&layout);
    free(p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(margins_of_a_distribution_are_consistent),
        cmocka_unit_test(repairs_match_the_full_program),
        cmocka_unit_test(conflicts_are_irreducible),
        cmocka_unit_test(a_facet_divides_the_verdicts),
        cmocka_unit_test(held_tables_that_conflict_are_named),
        cmocka_unit_test(running_out_of_time_is_no_verdict),
    };
    return run_tests_with_context(tests);
}
