/* The duality gap accepts the fits of general problems, and nothing that is farther from the
 * measure. The screen's flaws come with certificates that hold. */
#include "common/brute.h"
#include "common/general.h"
#include "common/problems.h"
#include "common/testing.h"
#include "proof/screen.h"
#include "proof/verify.h"
#include "task/fit/recheck.h"
#include "task/result.h"

enum { PROBLEMS = 64 };

static margent_problem *problem_for(margent_context *ctx, int seed, int kinds)
{
    mg_random random = mg_random_new((uint64_t)seed, 7);
    return general_problem(ctx, &random, kinds | seed % 8 | (seed & GENERAL_RECORDS));
}

/* Judges the fit of `problem` as an answer for `targets`. */
static bool is_best(margent_context *ctx, const margent_problem *problem, const mg_targets *targets,
                    const mg_proof *proof, const double *multipliers)
{
    double *cells = filled(targets->layout->cell_count, 0);
    mg_witness_facts facts;
    bool holds;
    assert_ok(ctx, mg_examine_witness(ctx, targets, NULL, proof, cells, &facts));
    assert_true(facts.valid && mg_max_error(targets, cells) <= 1e-9);
    mg_primal witness = {cells, mg_proof_total(proof), facts.divergence};
    assert_ok(ctx, mg_is_best_fit(ctx, problem, targets, 1e-9, witness, NULL, multipliers, &holds));
    free(cells);
    return holds;
}

static margent_result *fit_of(margent_context *ctx, const margent_problem *problem, double *entropy)
{
    margent_result *fit;
    margent_options options = margent_options_default();
    options.tolerance = 1e-9;
    assert_ok(ctx, margent_solve(ctx, problem, MARGENT_FIT, &options, &fit));
    assert_int_equal(fit->status, MARGENT_CONSISTENT);
    *entropy = fit->entropy;
    return fit;
}

static void test_fits_have_no_gap(void **state)
{
    for (int seed = 0; seed < 2 * PROBLEMS; seed++) {
        margent_problem *problem = problem_for(*state, seed, seed & GENERAL_FEW_ROWS);
        mg_targets targets = mg_problem_targets(problem);
        double entropy;
        margent_result *fit = fit_of(*state, problem, &entropy);
        assert_true(is_best(*state, problem, &targets, &fit->proof, fit->proof.multipliers));
        if (seed < PROBLEMS) assert_true(is_best(*state, problem, &targets, &fit->proof, NULL));
        margent_result_free(fit);
        margent_problem_free(problem);
    }
}

/* The fit for a narrower total, or with a cell more, meets the targets too, but is not the best. */
static void test_the_fit_of_narrower_targets_has_a_gap(void **state)
{
    int refused[2] = {0};
    for (int seed = 0; seed < PROBLEMS; seed++) {
        mg_random random = mg_random_new((uint64_t)seed, 8);
        int by_total = seed % 2;
        margent_problem *problem =
            general_problem(*state, &random, GENERAL_RANGES | (by_total ? GENERAL_TOTALS : 0));
        double narrow, best;
        for (size_t c = 0; by_total && c < problem->layout.cell_count; c++) {
            problem->p[c] = c ? NAN : 0.1;
            problem->ranges[c] = MG_ANY_VALUE;
        }
        if (by_total) problem->totals = (mg_range){0.95, 1.05};
        margent_result *other = fit_of(*state, problem, &narrow);
        if (by_total) problem->totals = (mg_range){0.5, 2};
        for (size_t c = 0; !by_total && c < problem->layout.tables[0].cell_count; c++) {
            problem->p[c] = NAN;
            problem->ranges[c] = (mg_range){0, 1};
        }
        mg_targets targets = mg_problem_targets(problem);
        margent_result *fit = fit_of(*state, problem, &best);
        if (best > narrow + 1e-6) {
            assert_false(
                is_best(*state, problem, &targets, &other->proof, other->proof.multipliers));
            assert_false(is_best(*state, problem, &targets, &other->proof, fit->proof.multipliers));
            refused[by_total]++;
        }
        margent_result_free(fit);
        margent_result_free(other);
        margent_problem_free(problem);
    }
    assert_true(refused[0] > 10 && refused[1] > 10);
}

static void test_each_flaw_has_a_certificate(void **state)
{
    int found[MG_FLAW_MARGIN + 1] = {0};
    margent_options options = margent_options_default();
    options.tolerance = 1e-9;
    for (int seed = 0; seed < 8 * PROBLEMS; seed++) {
        bool noisy = seed % 4;
        margent_problem *problem = problem_for(*state, seed, noisy ? GENERAL_NOISE : 0);
        mg_targets targets = mg_problem_targets(problem);
        mg_flaws flaws = {0};
        mg_certificate_facts facts;
        double *weights = NULL;
        assert_ok(*state,
                  mg_screen(*state, &targets, NULL, 1e-9, &problem->pool, &flaws, &weights));
        assert_ok(*state,
                  mg_examine_certificate(*state, &targets, NULL, &options, weights, &facts));
        assert_int_equal(facts.decisive, flaws.count > 0);
        assert_true(noisy || !flaws.count);
        found[flaws.worst.kind]++;
        free(weights);
        margent_problem_free(problem);
    }
    assert_true(found[MG_FLAW_CELL] > 10 && found[MG_FLAW_TOTAL] > 10 &&
                found[MG_FLAW_MARGIN] > 10);
}

/* Four tables share two variables, on which the first knows nothing and the last dissents. */
static void test_a_table_with_gaps_speaks_for_no_other(void **state)
{
    for (int gaps = 0; gaps < 2; gaps++) {
        mg_layout layout;
        mg_pool pool = {0};
        mg_flaws flaws = {0};
        double p[32];
        assert_ok(*state, mg_layout_init(*state, &layout, 6, (int[]){2, 2, 2, 2, 2, 2}));
        for (int t = 0; t < 4; t++)
            assert_ok(*state, mg_layout_add(*state, &layout, (int[]){2 + t, 0, 1}, 3));
        for (int c = 0; c < 32; c++)
            p[c] = c < 8 && gaps ? NAN : c < 24 ? 0.125 : c % 4 % 3 ? 0.05 : 0.2;
        assert_ok(*state, mg_screen(*state, &(mg_targets){&layout, .p = p}, NULL, 1e-9, &pool,
                                    &flaws, NULL));
        assert_int_equal(flaws.count, 4);
        assert_int_equal(flaws.worst.arity, 2);
        mg_pool_free(&pool);
        mg_layout_free(&layout);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_fits_have_no_gap),
        cmocka_unit_test(test_the_fit_of_narrower_targets_has_a_gap),
        cmocka_unit_test(test_each_flaw_has_a_certificate),
        cmocka_unit_test(test_a_table_with_gaps_speaks_for_no_other)};
    return run_tests_with_context(tests);
}
