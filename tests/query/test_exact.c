#include <string.h>

#include "common/networks.h"
#include "common/testing.h"

static double best_given(const mg_network *network, const int *evidence)
{
    int assignment[BRUTE_MOST_VARIABLES] = {0};
    double best = -INFINITY;
    do {
        bool agrees = true;
        for (int v = 0; v < network->layout.variable_count; v++)
            agrees &= evidence[v] < 0 || evidence[v] == assignment[v];
        if (agrees) best = fmax(best, mg_score(&network->layout, network->log, assignment));
    } while (next_assignment(&network->layout, assignment));
    return best;
}

static void matches_brute_force_with_zeros_and_evidence(void **state)
{
    margent_context *ctx = *state;
    int impossible = 0, trials = 400;
    for (int seed = 0; seed < trials; seed++) {
        mg_random random = mg_random_new(1, (uint64_t)seed);
        margent_model model = random_model(ctx, &random, 7, 2 + seed % 2, 3 + seed % 9,
                                           2 + seed % 3, 0.1 * (seed % 5));
        const mg_layout *layout = &model.network.layout;
        int evidence[7];
        for (int v = 0; v < 7; v++) {
            bool seen = mg_random_uniform(&random) < (seed % 7 ? 0.2 : 0.9);
            evidence[v] = seen ? (int)mg_random_below(&random, (size_t)layout->states[v]) : -1;
        }
        margent_infer_options options = asking(MARGENT_MAR, MARGENT_EXACT, MARGENT_ROOT_AUTO);
        options.evidence = evidence;
        margent_answer sum = ask(ctx, &model, options);
        assert_marginals(&model, evidence, &sum, 1e-10);
        options.question = MARGENT_MAP;
        margent_answer best = ask(ctx, &model, options);
        assert_true(sum.exact && best.exact);
        assert_close(best.ln_map, best_given(&model.network, evidence), 1e-10);
        impossible += best.impossible;
        if (!best.impossible) {
            assert_close(mg_score(layout, model.network.log, best.assignment), best.ln_map, 1e-10);
            for (int v = 0; v < 7; v++)
                assert_true(evidence[v] < 0 || evidence[v] == best.assignment[v]);
        }
        margent_answer_free(&sum);
        margent_answer_free(&best);
        mg_network_free(&model.network);
    }
    assert_in_range(impossible, 20, trials - 100);
}

static void evidence_is_absorbed_before_the_width_counts(void **state)
{
    margent_context *ctx = *state;
    enum { SIZE = 70 };
    mg_random random = mg_random_new(2, 0);
    margent_model model = random_ising(ctx, &random, SIZE, 1, 1, 1);
    margent_infer_options options = asking(MARGENT_MAR, MARGENT_EXACT, MARGENT_ROOT_AUTO);
    margent_answer answer;
    assert_int_equal(margent_infer(ctx, &model, &options, &answer), MARGENT_ERROR_TOO_WIDE);
    margent_answer_free(&answer);

    int evidence[SIZE] = {-1}, one[SIZE] = {1};
    options.evidence = evidence;
    answer = ask(ctx, &model, options);
    assert_close(answer.ln_z, log1p(exp(mg_score(&model.network.layout, model.network.log, one))),
                 1e-10);
    margent_answer_free(&answer);
    mg_network_free(&model.network);
}

static void reroots_when_that_narrows_the_tree(void **state)
{
    margent_context *ctx = *state;
    mg_random random = mg_random_new(3, 0);
    margent_model model = random_ising(ctx, &random, 12, 1, 0, 3);
    margent_answer answer = ask(ctx, &model, asking(MARGENT_MAR, MARGENT_EXACT, MARGENT_ROOT_AUTO));
    assert_true(answer.root >= 0);
    assert_marginals(&model, NULL, &answer, 1e-10);
    margent_answer_free(&answer);

    add_field(ctx, &model, 4, 0.7);
    margent_infer_options on_tree = asking(MARGENT_MAP, MARGENT_EXACT, MARGENT_ROOT_AUTO);
    on_tree.inference = MARGENT_INFERENCE_JUNCTION_TREE;
    answer = ask(ctx, &model, on_tree);
    assert_true(answer.root >= 0);
    assert_close(mg_score(&model.network.layout, model.network.log, answer.assignment),
                 true_maximum(&model), 1e-10);
    margent_answer_free(&answer);
    answer = ask(ctx, &model, asking(MARGENT_MAR, MARGENT_EXACT, MARGENT_ROOT_AUTO));
    assert_marginals(&model, NULL, &answer, 1e-10);
    margent_answer_free(&answer);
    mg_network_free(&model.network);
}

static void assert_refused(margent_context *ctx, const margent_model *model,
                           margent_infer_options options, const char *cause)
{
    margent_answer answer;
    assert_int_not_equal(margent_infer(ctx, model, &options, &answer), MARGENT_OK);
    assert_non_null(strstr(margent_context_message(ctx), cause));
    margent_answer_free(&answer);
}

static void refuses_what_has_no_meaning(void **state)
{
    margent_context *ctx = *state;
    margent_model model = blank_model(ctx, 2, 3);
    assert_refused(ctx, &model, asking(MARGENT_MAP, MARGENT_BETHE, MARGENT_ROOT_NONE),
                   "pr and mar");
    assert_refused(ctx, &model, asking(MARGENT_PR, MARGENT_RELAXATION, MARGENT_ROOT_NONE),
                   "answer map");
    assert_refused(ctx, &model, asking(MARGENT_PR, MARGENT_EXACT, 2), "has 2 variables");
    assert_refused(ctx, &model, asking(MARGENT_PR, MARGENT_EXACT, 0), "binary pairwise");
    margent_infer_options options = margent_infer_options_default();
    options.evidence = (int[]){-1, 3};
    assert_refused(ctx, &model, options, "variable 1 has no state 3");
    mg_network_free(&model.network);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_brute_force_with_zeros_and_evidence),
        cmocka_unit_test(evidence_is_absorbed_before_the_width_counts),
        cmocka_unit_test(reroots_when_that_narrows_the_tree),
        cmocka_unit_test(refuses_what_has_no_meaning)};
    return run_tests_with_context(tests);
}
