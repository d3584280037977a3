#include <string.h>

#include "common/fit_case.h"
#include "common/full_lp.h"
#include "common/testing.h"
#include "space/open.h"

static const margent_method METHODS[] = {MARGENT_METHOD_AUTO, MARGENT_METHOD_NEWTON,
                                         MARGENT_METHOD_ACCELERATED, MARGENT_METHOD_ELLIPSOID};
enum { METHOD_COUNT = sizeof METHODS / sizeof *METHODS };

/* The marginals of a random model on the layout. Returns its entropy, the greatest there is. */
static double plant_model(fit_case *c, mg_random *random, double strength)
{
    double *theta = random_normals(random, c->layout.cell_count, strength);
    double entropy = brute_partition(&c->layout, NULL, theta, c->p);
    for (size_t cell = 0; cell < c->layout.cell_count; cell++) entropy -= c->p[cell] * theta[cell];
    free(theta);
    return entropy;
}

static double entropy_of(const mg_network *network)
{
    double *cells = filled(network->layout.cell_count, 0);
    double entropy = brute_partition(&network->layout, NULL, network->log, cells);
    for (size_t cell = 0; cell < network->layout.cell_count; cell++)
        if (cells[cell] > 0) entropy -= cells[cell] * network->log[cell];
    free(cells);
    return entropy;
}

static void every_method_recovers_a_planted_model(void **state)
{
    for (uint64_t seed = 0; seed < 80; seed++) {
        mg_random random = mg_random_new(seed, 0);
        margent_method method = METHODS[seed % METHOD_COUNT];
        bool small = method == MARGENT_METHOD_ELLIPSOID;
        fit_case c;
        fit_case_init(&c, *state, random_layout(*state, &random, 5, small ? 2 : 4, 8, 3), NULL);
        double entropy = plant_model(&c, &random, 0.7);
        c.options.method = method;
        c.partition_only = seed % 3 == 0;
        fit_case_run(&c);
        assert_fits(&c);
        assert_close(entropy_of(&c.proof.network), entropy, 1e-7);
        assert_int_equal(c.proof.face_count, 0);
        if (small) assert_string_equal(c.proof.method, "ellipsoid");
        fit_case_free(&c);
    }
}

static void cells_of_very_different_sizes_are_met(void **state)
{
    for (uint64_t seed = 0; seed < 100; seed++) {
        mg_random random = mg_random_new(seed, 1);
        fit_case c;
        fit_case_init(&c, *state,
                      seed % 2 ? pairs_layout(*state, 5 + (int)seed % 3, 2 + (int)seed % 4 / 2)
                               : random_layout(*state, &random, 6, 3, 10, 3),
                      NULL);
        plant_model(&c, &random, 2 + (double)(seed % 5));
        for (size_t cell = 0; seed % 7 == 0 && cell < c.layout.cell_count; cell++)
            if (mg_random_below(&random, 4) == 0) c.p[cell] = NAN;
        fit_case_run(&c);
        assert_fits(&c);
        fit_case_free(&c);
    }
}

/* The odds ratio is so large that the fit has the most on its diagonal that the margins allow. */
static void the_ellipsoid_finds_a_fit_far_from_its_seed(void **state)
{
    for (int digits = 10; digits <= 160; digits *= 2) {
        mg_layout layout, pair;
        assert_ok(*state, mg_layout_init(*state, &layout, 2, (int[]){2, 2}));
        assert_ok(*state, mg_layout_init(*state, &pair, 2, (int[]){2, 2}));
        assert_ok(*state, mg_layout_add(*state, &pair, (int[]){0, 1}, 2));
        for (int v = 0; v < 2; v++) assert_ok(*state, mg_layout_add(*state, &layout, &v, 1));
        fit_case c;
        fit_case_init(&c, *state, layout, NULL);
        memcpy(c.p, (double[]){0.5, 0.5, 0.2, 0.8}, 4 * sizeof *c.p);
        double rare = -digits * M_LN10;
        assert_ok(*state, mg_network_init(*state, &c.base, &pair, (double[]){0, rare, rare, 0}));
        c.targets.space.base = &c.base;
        c.options.method = MARGENT_METHOD_ELLIPSOID;
        fit_case_run(&c);
        assert_fits(&c);
        assert_int_equal(c.proof.face_count, 0);
        fit_case_free(&c);
        mg_layout_free(&pair);
    }
}

static void a_decomposable_model_needs_no_oracle(void **state)
{
    mg_random random = mg_random_new(0, 2);
    mg_layout layout;
    assert_ok(*state, mg_layout_init(*state, &layout, 8, (int[]){2, 3, 2, 1, 4, 2, 3, 2}));
    const int scopes[][4] = {{2, 5, 4}, {3, 0, 1, 2}, {1, 1}, {3, 4, 2, 1},
                             {2, 3, 6}, {2, 2, 0},    {0}};
    for (size_t t = 0; t < sizeof scopes / sizeof *scopes; t++)
        assert_ok(*state, mg_layout_add(*state, &layout, scopes[t] + 1, scopes[t][0]));
    fit_case c;
    fit_case_init(&c, *state, layout, NULL);
    fit_case_tabulate(&c, &random, 15);
    fit_case_run(&c);
    assert_int_equal(c.calls, 0);
    assert_string_equal(c.proof.method, "closed-form");
    assert_fits(&c);
    assert_int_equal(assert_right_zeros(&c), 0);
    fit_case_free(&c);
}

static mg_layout ladder(margent_context *ctx, int rungs, int states)
{
    int *counts = calloc(2 * (size_t)rungs, sizeof *counts);
    if (!counts) fail_test("no memory");
    for (int v = 0; v < 2 * rungs; v++) counts[v] = states;
    mg_layout layout;
    assert_ok(ctx, mg_layout_init(ctx, &layout, 2 * rungs, counts));
    for (int v = 0; v < 2 * rungs; v++) {
        if (v % 2) assert_ok(ctx, mg_layout_add(ctx, &layout, (int[]){v, v - 1}, 2));
        if (v >= 2) assert_ok(ctx, mg_layout_add(ctx, &layout, (int[]){v - 2, v}, 2));
    }
    free(counts);
    return layout;
}

static long calls_on_a_ladder(margent_context *ctx, int rungs)
{
    mg_random random = mg_random_new(0, 3);
    mg_network model = {0};
    fit_case c;
    fit_case_init(&c, ctx, ladder(ctx, rungs, 3), NULL);
    double *cells = random_normals(&random, c.layout.cell_count, 0.9);
    assert_ok(ctx, mg_network_init(ctx, &model, &c.layout, cells));
    assert_ok(ctx, mg_network_marginals(ctx, &model, &c.layout, NULL, c.p));
    fit_case_run(&c);
    assert_ok(ctx, mg_network_marginals(ctx, &c.proof.network, &c.layout, NULL, cells));
    assert_close(mg_max_error(&c.targets, cells), 0, 1e-9);
    long calls = c.calls;
    free(cells);
    mg_network_free(&model);
    fit_case_free(&c);
    return calls;
}

static void sweeps_do_not_grow_with_a_ladders_length(void **state)
{
    assert_in_range(calls_on_a_ladder(*state, 50), 1, 40);
    assert_in_range(calls_on_a_ladder(*state, 1000), 1, 40);
}

static void tables_that_overlap_much_take_few_sweeps(void **state)
{
    mg_random random = mg_random_new(0, 7);
    mg_layout layout;
    assert_ok(*state,
              mg_layout_init(*state, &layout, 12, (int[]){2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2}));
    for (int a = 0; a < 12; a++)
        for (int b = 0; b < a; b++)
            for (int c = 0; c < b; c++)
                assert_ok(*state, mg_layout_add(*state, &layout, (int[]){a, b, c}, 3));
    fit_case c;
    fit_case_init(&c, *state, layout, NULL);
    double entropy = plant_model(&c, &random, 0.2);
    fit_case_run(&c);
    assert_close(entropy_of(&c.proof.network), entropy, 1e-7);
    assert_in_range(c.calls, 1, 35);
    fit_case_free(&c);
}

static void parts_of_a_graph_keep_their_zeros(void **state)
{
    int forced = 0;
    for (uint64_t seed = 0; seed < 12; seed++) {
        mg_random random = mg_random_new(seed, 4);
        fit_case c;
        fit_case_init(&c, *state, ladder(*state, 4, 3), NULL);
        fit_case_tabulate(&c, &random, 9);
        c.options.method = seed % 2 ? MARGENT_METHOD_NEWTON : MARGENT_METHOD_AUTO;
        fit_case_run(&c);
        assert_fits(&c);
        forced += assert_right_zeros(&c);
        fit_case_free(&c);
    }
    assert_true(forced > 0);
}

/* Binary pairs with uniform one-way margins, which agree on every shared margin. */
static void set_agreement(fit_case *c, int table, double agree)
{
    double *p = c->p + c->layout.tables[table].first_cell;
    p[0] = p[3] = agree / 2;
    p[1] = p[2] = (1 - agree) / 2;
}

static void inconsistent_cells_get_a_certificate(void **state)
{
    int refuted = 0;
    for (uint64_t seed = 0; seed < 60; seed++) {
        mg_random random = mg_random_new(seed, 5);
        fit_case c;
        fit_case_init(&c, *state, pairs_layout(*state, 4 + (int)seed % 3, 2), NULL);
        for (int t = 0; t < c.layout.table_count; t++)
            set_agreement(&c, t, t || seed % 5 ? 0.15 + 0.7 * mg_random_uniform(&random) : 0);
        c.options.method = METHODS[seed % METHOD_COUNT];
        c.partition_only = seed % 7 == 0;
        fit_case_run(&c);
        if (full_lp_distance(*state, &c.targets) > 1e-9) {
            assert_true(brute_bound(&c.targets, c.proof.certificate, MARGENT_NORM_L1) > 0);
            refuted++;
        } else {
            assert_fits(&c);
        }
        fit_case_free(&c);
    }
    assert_in_range(refuted, 15, 55);
}

/* Of three binary variables two always agree, so three agreements sum to at least 1. */
static void a_hair_either_side_of_a_facet(void **state)
{
    const double excesses[] = {-1e-3, -1e-5, -1e-7, 0, 1e-10, 1e-7};
    for (int variables = 3; variables <= 8; variables++) {
        for (size_t e = 0; e < sizeof excesses / sizeof *excesses; e++) {
            fit_case c;
            fit_case_init(&c, *state, pairs_layout(*state, variables, 2), NULL);
            for (int t = 0; t < c.layout.table_count; t++) set_agreement(&c, t, 0.5 + 0.002 * t);
            set_agreement(&c, 0, 0.25);
            set_agreement(&c, 1, 0.375);
            set_agreement(&c, variables - 1, 0.375 + excesses[e]);
            fit_case_run(&c);
            if (excesses[e] < 0) {
                assert_true(brute_bound(&c.targets, c.proof.certificate, MARGENT_NORM_L1) > 0);
                assert_in_range(c.calls, 1, 2000);
            } else {
                assert_fits(&c);
                assert_int_equal(c.proof.face_count, excesses[e] == 0);
            }
            fit_case_free(&c);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_method_recovers_a_planted_model),
        cmocka_unit_test(cells_of_very_different_sizes_are_met),
        cmocka_unit_test(the_ellipsoid_finds_a_fit_far_from_its_seed),
        cmocka_unit_test(a_decomposable_model_needs_no_oracle),
        cmocka_unit_test(sweeps_do_not_grow_with_a_ladders_length),
        cmocka_unit_test(tables_that_overlap_much_take_few_sweeps),
        cmocka_unit_test(parts_of_a_graph_keep_their_zeros),
        cmocka_unit_test(inconsistent_cells_get_a_certificate),
        cmocka_unit_test(a_hair_either_side_of_a_facet),
    };
    return run_tests_with_context(tests);
}
