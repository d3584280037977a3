#include "common/networks.h"
#include "common/testing.h"
#include "numeric/lp.h"

enum { NONE = MARGENT_ROOT_NONE };

/* The sets of variables are bit masks, and `first` has each one's first column. */
static void tie_to_subset(mg_lp *lp, const int *first, int states, int set, int variable)
{
    int inner = (int)pow(states, __builtin_popcount((unsigned)set >> (variable + 1)));
    int cells = (int)pow(states, __builtin_popcount((unsigned)set) - 1), columns[4];
    for (int c = 0; c < cells; c++) {
        columns[0] = first[set ^ 1 << variable] + c;
        for (int s = 0; s < states; s++)
            columns[s + 1] = first[set] + (c / inner * states + s) * inner + c % inner;
        mg_lp_add_row(lp, 0, 0, states + 1, columns, (double[]){-1, 1, 1, 1});
    }
}

/* L_level by its definition: a table for every set of up to `level` variables. The model has one
 * table per pair, with two or three states a variable. */
static double whole_level(margent_context *ctx, const margent_model *model, int level)
{
    const mg_layout *layout = &model->network.layout;
    int first[1 << 7] = {0}, states = layout->states[0];
    mg_lp *lp;
    assert_ok(ctx, mg_lp_new(ctx, &lp));
    for (int set = 0; set < 1 << layout->variable_count; set++) {
        int size = __builtin_popcount((unsigned)set);
        if (size > level) continue;
        first[set] = mg_lp_column_count(lp);
        for (int c = 0; c < (int)pow(states, size); c++)
            mg_lp_add_column(lp, 0, !set, 1, 0, NULL, NULL);
        for (int v = 0; v < layout->variable_count; v++)
            if (set >> v & 1) tie_to_subset(lp, first, states, set, v);
    }
    for (int t = 0; t < layout->table_count; t++)
        for (int c = 0; c < states * states; c++) {
            int column = first[1 << mg_scope(layout, t)[0] | 1 << mg_scope(layout, t)[1]] + c;
            mg_lp_set_cost(lp, column,
                           -model->network.log[layout->tables[t].first_cell + (size_t)c]);
        }
    mg_lp_outcome outcome;
    assert_ok(ctx, mg_lp_solve(ctx, lp, (mg_lp_settings){0}, &outcome));
    assert_int_equal(outcome, MG_LP_OPTIMAL);
    double optimum = -mg_lp_objective(lp);
    mg_lp_free(lp);
    return optimum;
}

/* Every pair wants to differ, which frustrates the lower levels. */
static margent_model repulsive_clique(margent_context *ctx, mg_random *random, int variables,
                                      int states, double noise)
{
    margent_model model = {0};
    mg_layout layout = pairs_layout(ctx, variables, states);
    double *log = random_normals(random, layout.cell_count, noise);
    for (size_t c = 0; c < layout.cell_count; c++) log[c] -= c / states % states == c % states;
    assert_ok(ctx, mg_network_init(ctx, &model.network, &layout, log));
    mg_layout_free(&layout);
    free(log);
    return model;
}

static void lazy_rows_reach_the_whole_programs_optimum(void **state)
{
    skip_if_emulated();
    margent_context *ctx = *state;
    int loose[5] = {0};
    for (int seed = 0; seed < 12; seed++) {
        mg_random random = mg_random_new(9, (uint64_t)seed);
        int states = 2 + seed % 2;
        margent_model model =
            repulsive_clique(ctx, &random, states == 2 ? 7 : 5, states, 0.02 * (seed + 1));
        for (int level = 2; level <= 4; level++) {
            double bound = relaxed_bound(ctx, &model, level, NONE);
            assert_close(bound, whole_level(ctx, &model, level), 1e-6);
            loose[level] += bound > true_maximum(&model) + 1e-6;
        }
        mg_network_free(&model.network);
    }
    assert_true(loose[2] && loose[3] && loose[4]);
}

static void levels_tighten_until_the_last_is_exact(void **state)
{
    margent_context *ctx = *state;
    for (int seed = 0; seed < 150; seed++) {
        mg_random random = mg_random_new(10, (uint64_t)seed);
        margent_model model = seed % 5 ? random_model(ctx, &random, 6, 2 + seed % 2, 16,
                                                      2 + seed % 3, 0.04 * (seed % 4))
                                       : repulsive_clique(ctx, &random, 6, 2, 0.1);
        double above = INFINITY, maximum = true_maximum(&model);
        for (int level = 2; level <= 6; level++) {
            double bound = relaxed_bound(ctx, &model, level, NONE);
            assert_true(maximum - 1e-9 <= bound && bound <= above + 1e-7);
            above = bound;
        }
        assert_close(above, maximum, 1e-7);
        mg_network_free(&model.network);
    }
}

static void tri_is_the_same_at_every_root_and_loc_is_not(void **state)
{
    margent_context *ctx = *state;
    int loc_differs = 0;
    for (int seed = 0; seed < 20; seed++) {
        mg_random random = mg_random_new(11, (uint64_t)seed);
        margent_model model = seed % 2 ? random_ising(ctx, &random, 9, 0.6, 1, 8)
                                       : repulsive_clique(ctx, &random, 9, 2, 0.1);
        double tri = relaxed_bound(ctx, &model, 3, NONE), loc = relaxed_bound(ctx, &model, 2, NONE);
        for (int root = 0; root < 9; root++) {
            assert_close(relaxed_bound(ctx, &model, 3, root), tri, 1e-7);
            loc_differs += fabs(relaxed_bound(ctx, &model, 2, root) - loc) > 1e-3;
        }
        mg_network_free(&model.network);
    }
    assert_true(loc_differs > 90);
}

/* Edges follow hidden sides, except at two special vertices; vertex n is the added one. */
static margent_model two_almost_balanced(margent_context *ctx, mg_random *random, int n)
{
    margent_model model = blank_model(ctx, n, 2);
    uint64_t sides = mg_random_bits(random);
    uint64_t special = 1U << mg_random_below(random, (size_t)n + 1);
    special |= 1U << mg_random_below(random, (size_t)n + 1);
    for (int a = 0; a < n; a++)
        for (int b = a + 1; b <= n; b++) {
            bool free_sign = (special >> a | special >> b) & 1;
            bool apart = (free_sign ? mg_random_bits(random) : sides >> a ^ sides >> b) & 1;
            double w = (apart ? -1 : 1) * (free_sign ? 8 : 2) * mg_random_uniform(random);
            if (b == n)
                add_field(ctx, &model, a, -w / 2);
            else
                add_edge(ctx, &model, a, b, w);
        }
    return model;
}

static void tri_is_tight_on_two_almost_balanced_models(void **state)
{
    margent_context *ctx = *state;
    int loc_loose = 0;
    for (int seed = 0; seed < 100; seed++) {
        mg_random random = mg_random_new(12, (uint64_t)seed);
        margent_model model = two_almost_balanced(ctx, &random, 9);
        assert_close(relaxed_bound(ctx, &model, 3, NONE), true_maximum(&model), 1e-8);
        loc_loose += relaxed_bound(ctx, &model, 2, NONE) > true_maximum(&model) + 1e-6;
        mg_network_free(&model.network);
    }
    assert_true(loc_loose > 20);
}

/* A cut has at most 6 of the 10 edges, and MET allows 2/3 on each. */
static void tri_is_loose_on_an_odd_k5(void **state)
{
    margent_context *ctx = *state;
    margent_model model = blank_model(ctx, 4, 2);
    for (int a = 0; a < 4; a++) {
        add_field(ctx, &model, a, 1);
        for (int b = 0; b < a; b++) add_edge(ctx, &model, a, b, -2);
    }
    assert_close(relaxed_bound(ctx, &model, 3, NONE), 20.0 / 3, 1e-9);
    assert_close(relaxed_bound(ctx, &model, 4, NONE), 6, 1e-9);
    mg_network_free(&model.network);
}

static void a_stopped_relaxation_still_bounds(void **state)
{
    margent_context *ctx = *state;
    for (int states = 2; states <= 3; states++) {
        mg_random random = mg_random_new(13, 0);
        margent_model model = repulsive_clique(ctx, &random, 7, states, 0.1);
        margent_infer_options options = asking(MARGENT_MAP, MARGENT_RELAXATION, NONE);
        options.level = 3;
        margent_context_interrupt(ctx);
        margent_answer answer = ask(ctx, &model, options);
        margent_context_set_time_limit(ctx, INFINITY);
        assert_false(answer.finished || answer.exact);
        assert_true(answer.ln_map <= true_maximum(&model) + 1e-9 &&
                    true_maximum(&model) <= answer.upper_bound);
        margent_answer_free(&answer);
        mg_network_free(&model.network);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lazy_rows_reach_the_whole_programs_optimum),
        cmocka_unit_test(levels_tighten_until_the_last_is_exact),
        cmocka_unit_test(tri_is_the_same_at_every_root_and_loc_is_not),
        cmocka_unit_test(tri_is_tight_on_two_almost_balanced_models),
        cmocka_unit_test(tri_is_loose_on_an_odd_k5),
        cmocka_unit_test(a_stopped_relaxation_still_bounds)};
    return run_tests_with_context(tests);
}
