/* Monte Carlo answers against brute force. */
#include "common/networks.h"
#include "common/problems.h"
#include "common/testing.h"
#include "network/chains/estimate.h"

static void estimates_lie_within_their_standard_errors(void **state)
{
    margent_context *ctx = *state;
    double squares = 0, count = 0;
    for (int seed = 0; seed < 12; seed++) {
        mg_random random = mg_random_new(31, (uint64_t)seed);
        margent_model model = seed % 2 ? random_ising(ctx, &random, 10, 1, 1, 1)
                                       : random_model(ctx, &random, 6, 3, 7, 3, 0);
        const mg_layout *layout = &model.network.layout;
        double *wanted = filled(layout->cell_count, 0);
        brute_partition(layout, NULL, model.network.log, wanted);
        mg_estimate estimate = {.marginals = filled(layout->cell_count, 0),
                                .standard_errors = filled(layout->cell_count, 0)};
        assert_ok(ctx, mg_estimate_marginals(ctx, &model.network, layout, (uint64_t)seed, 2e-3,
                                             &estimate));
        assert_true(estimate.chains_agree && estimate.standard_error <= 2e-3);
        for (size_t c = 0; c < layout->cell_count; c++) {
            assert_close(estimate.marginals[c], wanted[c], 5 * estimate.standard_error);
            if (wanted[c] < 0.01) continue;
            squares += pow((estimate.marginals[c] - wanted[c]) / estimate.standard_errors[c], 2);
            count++;
        }
        free(wanted);
        free(estimate.marginals);
        free(estimate.standard_errors);
        mg_network_free(&model.network);
    }
    assert_close(squares / count, 1, 0.4); /* they are neither too small nor too large */
}

/* A strong ferromagnet has two modes, and no chain crosses between them. */
static void chains_in_separate_modes_disagree(void **state)
{
    margent_context *ctx = *state, *brief = margent_context_new();
    margent_model model = blank_model(ctx, 12, 2);
    for (int a = 0; a < 12; a++)
        for (int b = 0; b < a; b++) add_edge(ctx, &model, a, b, 6);
    const mg_layout *layout = &model.network.layout;
    mg_estimate estimate = {.marginals = filled(layout->cell_count, 0)};
    margent_context_set_time_limit(brief, 0.2);
    assert_ok(brief, mg_estimate_marginals(brief, &model.network, layout, 0, 1e-3, &estimate));
    assert_false(estimate.chains_agree);
    free(estimate.marginals);
    margent_context_free(brief);
    mg_network_free(&model.network);
}

static void a_sampled_fit_is_within_four_standard_errors_of_the_exact_one(void **state)
{
    skip_if_emulated();
    margent_context *ctx = *state;
    mg_random random = mg_random_new(32, 0);
    mg_layout layout = pairs_layout(ctx, 10, 2);
    double *theta = random_normals(&random, layout.cell_count, 0.4),
           *p = filled(layout.cell_count, 0);
    brute_partition(&layout, NULL, theta, p);
    margent_problem *problem = problem_of(ctx, &layout, p, NULL);
    margent_options options = margent_options_default();
    options.method = MARGENT_METHOD_SAMPLING;
    margent_result *result = answer(ctx, problem, MARGENT_FIT, &options, MARGENT_APPROXIMATE);
    mg_targets targets = mg_problem_targets(problem);
    double *cells = brute_witness(&targets, &result->proof);
    assert_true(result->standard_error <= MG_SAMPLING_PRECISION);
    assert_true(mg_max_error(&targets, cells) <= 4 * result->standard_error);
    free(cells);
    free(theta);
    free(p);
    margent_result_free(result);
    margent_problem_free(problem);
    mg_layout_free(&layout);
}

/* Pairs of neurons with rates over a wide range, which all fire faster for a part of the time. */
static double *bursting_neurons(const mg_layout *layout)
{
    const double share[] = {0.15, 0.85}, gain[] = {4.5, 0.38};
    double *p = filled(layout->cell_count, 0);
    for (int t = 0; t < layout->table_count; t++) {
        for (int phase = 0; phase < 2; phase++) {
            double rate[2];
            for (int i = 0; i < 2; i++)
                rate[i] = gain[phase] * 0.002 *
                          pow(25, (double)mg_scope(layout, t)[i] / layout->variable_count);
            for (int c = 0; c < 4; c++)
                p[4 * t + c] += share[phase] * (c / 2 ? rate[0] : 1 - rate[0]) *
                                (c % 2 ? rate[1] : 1 - rate[1]);
        }
    }
    return p;
}

/* Steps towards such tables raise a mode in which all fire, and which no draw comes near. */
static void a_sampled_fit_keeps_out_of_a_second_mode(void **state)
{
    skip_if_emulated();
    margent_context *ctx = *state;
    mg_layout layout = pairs_layout(ctx, 32, 2);
    double *p = bursting_neurons(&layout);
    margent_problem *problem = problem_of(ctx, &layout, p, NULL);
    margent_options options = margent_options_default();
    options.method = MARGENT_METHOD_SAMPLING;
    margent_result *result = answer(ctx, problem, MARGENT_FIT, &options, MARGENT_APPROXIMATE);
    assert_true(result->max_error <= 6 * MG_SAMPLING_PRECISION);
    int falls = 0; /* rounds whose chains were in that mode */
    for (int i = 0; i < result->trace->count; i++) falls += result->trace->points[i].error > 0.1;
    assert_in_range(falls, 1, 4);
    free(p);
    margent_result_free(result);
    margent_problem_free(problem);
    mg_layout_free(&layout);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(estimates_lie_within_their_standard_errors),
        cmocka_unit_test(chains_in_separate_modes_disagree),
        cmocka_unit_test(a_sampled_fit_is_within_four_standard_errors_of_the_exact_one),
        cmocka_unit_test(a_sampled_fit_keeps_out_of_a_second_mode),
    };
    return run_tests_with_context(tests);
}
