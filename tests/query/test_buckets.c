#include "common/networks.h"
#include "common/testing.h"
#include "network/buckets/partition.h"
#include "network/reduce/reduce.h"

static margent_infer_options buckets(margent_question question, uint64_t size)
{
    margent_infer_options options = asking(question, MARGENT_BUCKETS, MARGENT_ROOT_NONE);
    options.size = size;
    return options;
}

static void assert_encloses(const margent_answer *answer, double truth)
{
    double slack = isfinite(truth) ? 1e-10 * (1 + fabs(truth)) : 0;
    if (!(answer->lower_bound <= truth + slack && truth - slack <= answer->upper_bound))
        fail_test("%.12g is not in [%.12g, %.12g]", truth, answer->lower_bound,
                  answer->upper_bound);
    if (answer->exact) assert_close(answer->upper_bound, truth, slack);
}

/* The answers to all three questions, against the true ln Z and best score. */
static void assert_valid(margent_context *ctx, const margent_model *model,
                         margent_infer_options options, double ln_z, double maximum)
{
    const mg_layout *layout = &model->network.layout;
    for (options.question = MARGENT_PR; options.question <= MARGENT_MAP; options.question++) {
        margent_answer answer = ask(ctx, model, options);
        assert_encloses(&answer, options.question == MARGENT_MAP ? maximum : ln_z);
        assert_true(maximum == -INFINITY || isfinite(answer.lower_bound));
        if (answer.assignment)
            assert_close(answer.ln_map, mg_score(layout, model->network.log, answer.assignment),
                         1e-10 * (1 + fabs(maximum)));
        for (int t = 0; answer.factor_marginals && t < layout->table_count; t++) {
            double sum = 0;
            for (size_t c = 0; c < layout->tables[t].cell_count; c++) {
                size_t cell = layout->tables[t].first_cell + c;
                assert_true(model->network.log[cell] > -INFINITY ||
                            answer.factor_marginals[cell] == 0);
                sum += answer.factor_marginals[cell];
            }
            assert_close(sum, 1, 1e-8);
        }
        margent_answer_free(&answer);
    }
}

static void bounds_hold_at_any_size_and_after_any_round(void **state)
{
    margent_context *ctx = *state;
    for (int seed = 0; seed < 200; seed++) {
        mg_random random = mg_random_new(31, (uint64_t)seed);
        bool ising = seed % 5 == 0;
        margent_model model =
            ising ? random_ising(ctx, &random, 10, 0.8, 1, 1 + seed % 40)
                  : random_model(ctx, &random, 7, 4, 16, 2 + seed % 2, 0.08 * (seed % 4));
        /* Scores so far apart that their exponentials leave the range of doubles. */
        for (size_t c = 0; seed % 7 == 0 && c < model.network.layout.cell_count; c++)
            model.network.log[c] *= 300;
        margent_infer_options options = buckets(MARGENT_PR, 1 + mg_random_below(&random, 40));
        if (seed % 3) options.iterations = 1 + (int)mg_random_below(&random, 8);
        if (ising && seed % 2) options.root = seed % 9;
        assert_valid(ctx, &model, options, true_ln_z(&model), true_maximum(&model));
        mg_network_free(&model.network);
    }
}

static void large_buckets_are_exact(void **state)
{
    margent_context *ctx = *state;
    for (int seed = 0; seed < 80; seed++) {
        mg_random random = mg_random_new(32, (uint64_t)seed);
        /* Some have more states than a block has cells. */
        margent_model model = seed % 20 ? random_model(ctx, &random, 7, 5, 14, 3, 0.1 * (seed % 3))
                                        : random_model(ctx, &random, 2, 600, 4, 2, 0.1);
        int evidence[7] = {seed % 2 - 1, -1, -1, -1, -1, -1, -1};
        margent_infer_options options = buckets(MARGENT_MAR, seed % 3 ? UINT64_MAX : 0);
        options.evidence = evidence;
        margent_answer answer = ask(ctx, &model, options);
        assert_true(answer.exact && answer.finished);
        assert_marginals(&model, evidence, &answer, 1e-10);
        margent_answer_free(&answer);
        answer = ask(ctx, &model, buckets(MARGENT_MAP, options.size));
        assert_true(answer.exact);
        assert_close(answer.ln_map, true_maximum(&model), 1e-10);
        margent_answer_free(&answer);
        mg_network_free(&model.network);
    }
}

static void no_bucket_exceeds_the_size(void **state)
{
    margent_context *ctx = *state;
    mg_random random = mg_random_new(33, 0);
    /* Too wide for the order to be completed by fill. */
    margent_model model = random_ising(ctx, &random, 120, 0.9, 1, 1);
    mg_reduction reduction;
    int order[120];
    assert_ok(ctx, mg_reduce(ctx, &model.network, NULL, &reduction));
    assert_ok(ctx, mg_bucket_order(ctx, &reduction.network.layout, 100, order));
    for (size_t size = 4; size < 1000; size *= 4) {
        mg_minibuckets parts;
        assert_ok(ctx,
                  mg_minibuckets_build(ctx, &reduction.network.layout, order, size + 1.0, &parts));
        assert_int_equal(mg_largest_table(&parts.cliques), size);
        mg_minibuckets_free(&parts);
    }
    mg_reduction_free(&reduction);
    mg_network_free(&model.network);
}

/* Buckets of one edge each can reach a tree-reweighted bound, and sum more than mean field. */
static void tightening_rivals_trw_and_mean_field(void **state)
{
    margent_context *ctx = *state;
    double first = 0, upper = 0, lower = 0, trw = 0, mean_field = 0;
    for (int seed = 0; seed < 10; seed++) {
        mg_random random = mg_random_new(34, (uint64_t)seed);
        margent_model model = random_ising(ctx, &random, 12, 0.4, 2, 2);
        margent_infer_options options = buckets(MARGENT_PR, 4);
        margent_answer answer = ask(ctx, &model, options);
        assert_true(answer.finished);
        upper += answer.upper_bound;
        lower += answer.lower_bound;
        options.iterations = 1;
        answer = ask(ctx, &model, options);
        assert_false(answer.finished);
        first += answer.upper_bound;
        trw += ln_z_by(ctx, &model, MARGENT_TRW, MARGENT_ROOT_NONE);
        mean_field += ln_z_by(ctx, &model, MARGENT_MEAN_FIELD, MARGENT_ROOT_NONE);
        mg_network_free(&model.network);
    }
    assert_true(upper < first && upper < trw && lower > mean_field);
}

/* Equal couplings on a complete graph: the score goes by the number k of ones. */
static margent_model complete_graph(margent_context *ctx, int n, double *ln_z, double *maximum)
{
    const double field = 0.1, coupling = 0.04;
    margent_model model = blank_model(ctx, n, 2);
    for (int a = 0; a < n; a++) {
        add_field(ctx, &model, a, field);
        for (int b = 0; b < a; b++) add_edge(ctx, &model, a, b, coupling);
    }
    double z = 0, ways = 1;
    for (int k = 0; k <= n; ways *= (double)(n - k) / (k + 1), k++)
        z += ways * exp(field * k - coupling / 2 * k * (n - k));
    *ln_z = log(z);
    *maximum = field * n;
    return model;
}

static void a_wide_exact_sum_ends_with_bounds(void **state)
{
    skip_if_emulated();
    margent_context *ctx = *state;
    double ln_z, maximum;
    margent_model model = complete_graph(ctx, 50, &ln_z, &maximum);
    margent_infer_options options = asking(MARGENT_PR, MARGENT_EXACT, MARGENT_ROOT_AUTO);
    margent_answer answer = ask(ctx, &model, options);
    assert_true(isnan(answer.ln_z) && !answer.finished && !answer.exact);
    assert_true(isfinite(answer.lower_bound) && isfinite(answer.upper_bound));
    assert_encloses(&answer, ln_z);
    options.inference = MARGENT_INFERENCE_JUNCTION_TREE;
    assert_int_equal(margent_infer(ctx, &model, &options, &answer), MARGENT_ERROR_TOO_WIDE);
    mg_network_free(&model.network);
}

static void an_interrupted_run_has_its_bounds(void **state)
{
    double ln_z, maximum;
    margent_model model = complete_graph(*state, 50, &ln_z, &maximum);
    for (margent_question question = MARGENT_PR; question <= MARGENT_MAP; question++) {
        margent_context *ctx = margent_context_new();
        margent_context_interrupt(ctx);
        margent_answer answer = ask(ctx, &model, buckets(question, 1 << 18));
        assert_true(isfinite(answer.upper_bound) && (answer.exact || !answer.finished));
        assert_encloses(&answer, question == MARGENT_MAP ? maximum : ln_z);
        margent_answer_free(&answer);
        margent_context_free(ctx);
    }
    mg_network_free(&model.network);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bounds_hold_at_any_size_and_after_any_round),
        cmocka_unit_test(large_buckets_are_exact),
        cmocka_unit_test(no_bucket_exceeds_the_size),
        cmocka_unit_test(tightening_rivals_trw_and_mean_field),
        cmocka_unit_test(a_wide_exact_sum_ends_with_bounds),
        cmocka_unit_test(an_interrupted_run_has_its_bounds)};
    return run_tests_with_context(tests);
}
