#include "common/networks.h"
#include "common/testing.h"
#include "network/approx/approx.h"
#include "network/approx/messages.h"
#include "network/reduce/reduce.h"

static void assert_enclosed(margent_context *ctx, margent_model *model, int root)
{
    double ln_z = true_ln_z(model);
    assert_true(ln_z_by(ctx, model, MARGENT_MEAN_FIELD, root) <= ln_z + 1e-9);
    assert_true(ln_z_by(ctx, model, MARGENT_TRW, root) >= ln_z - 1e-9);
    mg_network_free(&model->network);
}

static void mean_field_and_trw_enclose_ln_z(void **state)
{
    margent_context *ctx = *state;
    for (int seed = 0; seed < 60; seed++) {
        mg_random random = mg_random_new(4, (uint64_t)seed);
        margent_model general = random_model(ctx, &random, 6, 3, 9, 2 + seed % 2, 0.1 * (seed % 3));
        assert_enclosed(ctx, &general, MARGENT_ROOT_NONE);
        margent_model ising = random_ising(ctx, &random, 8, 0.7, seed % 2 ? 0.1 : 2, 1 + seed % 16);
        assert_enclosed(ctx, &ising, seed % 9 - 1);
    }
}

/* Each factor joins one old variable to one or two new ones. */
static margent_model random_tree(margent_context *ctx, mg_random *random, int states, double zeros)
{
    margent_model model = blank_model(ctx, 7, states);
    for (int next = 1; next < 7;) {
        int arity = next < 6 ? 2 + (int)mg_random_below(random, 2) : 2;
        int scope[] = {next, (int)mg_random_below(random, (size_t)next), next + 1};
        double *log = random_normals(random, 27, 3);
        for (int c = 1; c < 27; c++)
            log[c] = mg_random_uniform(random) < zeros ? -INFINITY : log[c];
        assert_ok(ctx, mg_network_add(ctx, &model.network, scope, arity, log));
        free(log);
        next += arity - 1;
    }
    return model;
}

static void bethe_and_trw_are_exact_on_trees(void **state)
{
    margent_context *ctx = *state;
    for (int seed = 0; seed < 60; seed++) {
        mg_random random = mg_random_new(5, (uint64_t)seed);
        margent_model model = random_tree(ctx, &random, 2 + seed % 2, 0.2 * (seed % 3));
        for (margent_algorithm method = MARGENT_BETHE; method <= MARGENT_TRW; method++) {
            margent_answer answer =
                ask(ctx, &model, asking(MARGENT_MAR, method, MARGENT_ROOT_NONE));
            assert_true(answer.finished && !answer.exact);
            assert_marginals(&model, NULL, &answer, 1e-5);
            margent_answer_free(&answer);
        }
        mg_network_free(&model.network);
    }
}

static void mean_field_is_exact_without_couplings(void **state)
{
    margent_context *ctx = *state;
    mg_random random = mg_random_new(6, 0);
    margent_model model = random_model(ctx, &random, 6, 4, 9, 1, 0);
    margent_answer answer =
        ask(ctx, &model, asking(MARGENT_MAR, MARGENT_MEAN_FIELD, MARGENT_ROOT_NONE));
    assert_marginals(&model, NULL, &answer, 1e-12);
    margent_answer_free(&answer);
    mg_network_free(&model.network);
}

static bool propagation_oscillates(margent_context *ctx, const margent_model *model)
{
    mg_reduction reduction;
    mg_messages messages;
    assert_ok(ctx, mg_reduce(ctx, &model->network, NULL, &reduction));
    double *weights = filled((size_t)reduction.network.layout.table_count, 1), change = 1;
    assert_ok(ctx, mg_messages_init(ctx, &reduction.network, weights, &messages));
    for (int sweep = 0; sweep < 500 && change > 1e-3; sweep++)
        change = mg_messages_sweep(&messages, NULL);
    mg_messages_free(&messages);
    mg_reduction_free(&reduction);
    free(weights);
    return change > 1e-3;
}

/* The derivative of a stationary value by a cell's logarithm is that cell's belief. */
static void bethe_converges_where_propagation_oscillates(void **state)
{
    margent_context *ctx = *state;
    int oscillating = 0;
    for (int seed = 0; seed < 12; seed++) {
        mg_random random = mg_random_new(7, (uint64_t)seed);
        margent_model model = random_ising(ctx, &random, 10, 1, 1, 6);
        if (propagation_oscillates(ctx, &model)) {
            oscillating++;
            margent_answer answer =
                ask(ctx, &model, asking(MARGENT_MAR, MARGENT_BETHE, MARGENT_ROOT_NONE));
            assert_true(answer.finished);
            model.network.log[1] += 1e-5;
            double slope =
                (ln_z_by(ctx, &model, MARGENT_BETHE, MARGENT_ROOT_NONE) - answer.ln_z) / 1e-5;
            assert_close(slope, answer.marginals[1], 1e-3);
            margent_answer_free(&answer);
        }
        mg_network_free(&model.network);
    }
    assert_true(oscillating >= 3);
}

static void an_unconverged_run_still_has_its_bound(void **state)
{
    skip_if_emulated();
    margent_context *ctx = *state;
    for (int seed = 0; seed < 200; seed++) {
        mg_random random = mg_random_new(8, (uint64_t)seed);
        margent_model model = seed % 2 ? random_model(ctx, &random, 6, 3, 12, 3, 0.05 * (seed % 3))
                                       : random_ising(ctx, &random, 10, 1, 1, 4 + seed % 30);
        double ln_z = true_ln_z(&model);
        for (margent_algorithm method = MARGENT_MEAN_FIELD; method <= MARGENT_TRW; method++) {
            margent_infer_options options = asking(MARGENT_PR, method, MARGENT_ROOT_NONE);
            options.iterations = 1 + seed % 7 * (seed % 7);
            options.starts = 3;
            margent_answer answer = ask(ctx, &model, options);
            if (!seed) assert_false(answer.finished || answer.exact);
            if (method == MARGENT_MEAN_FIELD) assert_true(answer.lower_bound <= ln_z + 1e-9);
            if (method == MARGENT_TRW) assert_true(answer.upper_bound >= ln_z - 1e-9);
            margent_answer_free(&answer);
        }
        mg_network_free(&model.network);
    }
}

/* A spanning tree has n - 1 edges, and by symmetry those of a clique or a ring are equally likely.
 */
static void forest_weights_have_their_closed_forms(void **state)
{
    margent_context *ctx = *state;
    mg_layout clique = pairs_layout(ctx, 9, 2);
    double *weights = filled((size_t)clique.table_count, 1);
    assert_ok(ctx, mg_forest_weights(ctx, &clique, weights));
    for (int t = 0; t < clique.table_count; t++) assert_close(weights[t], 2.0 / 9, 1e-12);
    mg_layout_free(&clique);
    free(weights);

    enum { RING = 5000 };
    margent_model ring = blank_model(ctx, RING, 2);
    for (int v = 0; v < RING; v++) add_edge(ctx, &ring, v, (v + 1) % RING, 1);
    weights = filled(RING, 1);
    assert_ok(ctx, mg_forest_weights(ctx, &ring.network.layout, weights));
    double sum = 0;
    for (int t = 0; t < RING; t++) {
        assert_close(weights[t], 1, 0.011);
        sum += weights[t];
    }
    assert_close(sum, RING - 1, 1e-8);
    mg_network_free(&ring.network);
    free(weights);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mean_field_and_trw_enclose_ln_z),
        cmocka_unit_test(bethe_and_trw_are_exact_on_trees),
        cmocka_unit_test(mean_field_is_exact_without_couplings),
        cmocka_unit_test(bethe_converges_where_propagation_oscillates),
        cmocka_unit_test(an_unconverged_run_still_has_its_bound),
        cmocka_unit_test(forest_weights_have_their_closed_forms)};
    return run_tests_with_context(tests);
}
