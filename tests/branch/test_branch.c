/* Branch and cut against brute force and the junction tree. */
#include "common/networks.h"
#include "common/testing.h"
#include "network/reduce/reduce.h"
#include "space/branch/search.h"
#include "space/branch/searches.h"
#include "space/open.h"

static mg_oracle *open_oracle(margent_context *ctx, const mg_layout *layout, const mg_network *base,
                              margent_inference inference)
{
    mg_oracle *oracle;
    assert_ok(ctx, mg_oracle_open(ctx, layout, &(mg_space){.base = base}, inference, &oracle));
    return oracle;
}

static void assert_best(const mg_layout *layout, const double *theta, const mg_best *best,
                        double wanted, double scale)
{
    assert_close(best->score, wanted, 1e-9 * scale);
    assert_close(best->bound, wanted, 1e-7 * scale);
    if (isfinite(wanted))
        assert_close(mg_score(layout, theta, best->assignment), wanted, 1e-9 * scale);
}

static void any_network_gets_its_best_assignment(void **state)
{
    margent_context *ctx = *state;
    int assignment[BRUTE_MOST_VARIABLES], impossible = 0;
    for (int seed = 0; seed < 200; seed++) {
        mg_random random = mg_random_new(11, (uint64_t)seed);
        margent_model model =
            random_model(ctx, &random, 8, 2 + seed % 2, 18, 2 + seed / 2 % 2, 0.08 * (seed % 5));
        const mg_layout *layout = &model.network.layout;
        mg_oracle *oracle =
            open_oracle(ctx, layout, &model.network, MARGENT_INFERENCE_BRANCH_AND_CUT);
        double scale = seed % 3 ? 1 : 1e-8,
               *theta = random_normals(&random, layout->cell_count, scale);
        mg_best best = {.assignment = assignment};
        assert_ok(ctx, mg_maximise(ctx, oracle, theta, &best));
        assert_best(layout, theta, &best, brute_maximum(layout, &model.network, theta), scale);
        impossible += best.bound == -INFINITY;
        free(theta);
        mg_oracle_free(oracle);
        mg_network_free(&model.network);
    }
    assert_in_range(impossible, 5, 100);
}

/* The searches start with no incumbent here, so local search cannot hide a fault in them. */
static double search_alone(margent_context *ctx, const mg_network *network, mg_cut_program *cuts,
                           int way, double *bound)
{
    mg_reduction reduction;
    int assignment[MG_MOST_DOLLS], trial[MG_MOST_DOLLS];
    assert_ok(ctx, mg_reduce(ctx, network, NULL, &reduction));
    mg_best best = {-INFINITY, mg_sum_of_maxima(&reduction.network), assignment};
    mg_incumbent incumbent = {.network = &reduction.network, .best = &best, .trial = trial};
    assert_ok(ctx, mg_rounder_init(ctx, &reduction.network, &incumbent.rounder));
    assert_ok(ctx, mg_cut_program_load(ctx, cuts, &reduction.network, false));
    assert_ok(ctx, way == 0   ? mg_branch_on_edges(ctx, cuts, &incumbent)
                   : way == 1 ? mg_search_dolls(ctx, &cuts->ising, &incumbent)
                              : mg_branch_on_states(ctx, INFINITY, &incumbent));
    *bound = best.bound + reduction.constant;
    double score = best.score + reduction.constant;
    mg_rounder_free(&incumbent.rounder);
    mg_reduction_free(&reduction);
    return score;
}

static void every_search_finds_the_maximum_cut(void **state)
{
    margent_context *ctx = *state;
    mg_cut_program cuts = {0}; /* complete graphs keep its rows from one model to the next */
    for (int seed = 0; seed < 60; seed++) {
        mg_random random = mg_random_new(12, (uint64_t)seed);
        double density = seed < 30 ? 1 : 0.3, field = (double[]){0, 0.3, 6}[seed / 10 % 3], bound;
        margent_model model = random_ising(ctx, &random, 14, density, field, 4);
        double wanted = true_maximum(&model);
        for (int way = 0; way < 3; way++) {
            assert_close(search_alone(ctx, &model.network, &cuts, way, &bound), wanted, 1e-9);
            assert_close(bound, wanted, 1e-7);
        }
        mg_network_free(&model.network);
    }
    mg_cut_program_free(&cuts);
}

static bool stop_at_once(const margent_progress *progress, void *user)
{
    (void)progress, (void)user;
    return true;
}

static void a_stopped_search_gives_a_valid_bound(void **state)
{
    margent_context *ctx = *state;
    int open = 0;
    for (int way = 0; way < 3; way++) {
        mg_random random = mg_random_new(13, (uint64_t)way);
        mg_cut_program cuts = {0};
        margent_model model = random_ising(ctx, &random, 36, 1, 0.5, 4);
        double wanted, bound;
        search_alone(ctx, &model.network, &cuts, 1, &wanted);
        margent_context *hasty = margent_context_new();
        margent_context_set_progress(hasty, stop_at_once, NULL);
        margent_context_set_time_limit(hasty, way == 1 ? 0 : 0.05);
        assert_true(search_alone(hasty, &model.network, &cuts, way, &bound) <= wanted + 1e-9);
        assert_true(bound >= wanted - 1e-9 && isfinite(bound));
        open += bound > wanted + 1;
        margent_context_free(hasty);
        mg_cut_program_free(&cuts);
        mg_network_free(&model.network);
    }
    assert_true(open >= 2);
}

static void a_stopped_oracle_keeps_the_bound_of_the_same_potentials(void **state)
{
    margent_context *ctx = *state, hasty;
    mg_random random = mg_random_new(17, 0);
    margent_model model = random_ising(ctx, &random, 100, 1, 0.5, 4);
    double *theta = model.network.log;
    mg_oracle *oracle =
        open_oracle(ctx, &model.network.layout, NULL, MARGENT_INFERENCE_BRANCH_AND_CUT);
    mg_best first = {0}, again = {0}, other = {0};
    mg_context_fork(ctx, &hasty);
    hasty.deadline = mg_now() + 0.5;
    assert_ok(&hasty, mg_maximise(&hasty, oracle, theta, &first));
    assert_ok(&hasty, mg_maximise(&hasty, oracle, theta, &again));
    assert_true(again.score <= again.bound && again.bound <= first.bound);
    for (size_t c = 0; c < model.network.layout.tables[0].cell_count; c++) theta[c] += 1e6;
    assert_ok(&hasty, mg_maximise(&hasty, oracle, theta, &other));
    assert_true(other.bound >= first.score + 1e6 && other.bound > other.score);
    mg_oracle_free(oracle);
    mg_network_free(&model.network);
}

static void a_grid_agrees_with_the_junction_tree(void **state)
{
    enum { SIDE = 11 };
    margent_context *ctx = *state;
    margent_model model = blank_model(ctx, SIDE * SIDE, 2);
    for (int v = 0; v < SIDE * SIDE; v++) {
        if ((v + 1) % SIDE) add_edge(ctx, &model, v, v + 1, 0);
        if (v >= SIDE) add_edge(ctx, &model, v - SIDE, v, 0);
    }
    const mg_layout *layout = &model.network.layout;
    mg_oracle *tree = open_oracle(ctx, layout, NULL, MARGENT_INFERENCE_JUNCTION_TREE);
    mg_oracle *branch = open_oracle(ctx, layout, NULL, MARGENT_INFERENCE_BRANCH_AND_CUT);
    mg_random random = mg_random_new(14, 0);
    for (int call = 0; call < 8; call++) {
        double *theta = random_normals(&random, layout->cell_count, 1);
        for (size_t c = 0; call >= 4 && c < layout->cell_count; c++)
            if (c % 4 > 1) theta[c] = theta[c ^ 3]; /* no fields */
        int assignment[SIDE * SIDE];
        mg_best wanted = {0}, best = {.assignment = assignment};
        assert_ok(ctx, mg_maximise(ctx, tree, theta, &wanted));
        assert_ok(ctx, mg_maximise(ctx, branch, theta, &best));
        assert_best(layout, theta, &best, wanted.score, 1);
        free(theta);
    }
    mg_oracle_free(tree);
    mg_oracle_free(branch);
    mg_network_free(&model.network);
}

static void the_spectral_bound_holds_and_beats_the_crudest(void **state)
{
    margent_context *ctx = *state;
    for (int seed = 0; seed < 30; seed++) {
        mg_random random = mg_random_new(15, (uint64_t)seed);
        margent_model model = random_ising(ctx, &random, 14, 1, seed % 3, 4);
        mg_ising ising;
        mg_best best = {.bound = INFINITY};
        assert_ok(ctx, mg_ising_init(ctx, &model.network, false, &ising));
        assert_ok(ctx, mg_bound_by_spectrum(ctx, &ising, &best));
        assert_true(best.bound >= true_maximum(&model));
        assert_true(best.bound < mg_sum_of_maxima(&model.network));
        mg_ising_free(&ising);
        mg_network_free(&model.network);
    }
}

static void the_spectral_bound_heeds_a_stop(void **state)
{
    margent_context *ctx = *state, stopped;
    mg_context_fork(ctx, &stopped);
    stopped.deadline = 0;
    mg_random random = mg_random_new(15, 0);
    margent_model model = random_ising(ctx, &random, 14, 1, 1, 4);
    mg_ising ising;
    mg_best full = {.bound = INFINITY}, hasty = full;
    assert_ok(ctx, mg_ising_init(ctx, &model.network, false, &ising));
    assert_ok(ctx, mg_bound_by_spectrum(ctx, &ising, &full));
    assert_ok(ctx, mg_bound_by_spectrum(&stopped, &ising, &hasty));
    assert_true(hasty.bound > full.bound && isfinite(hasty.bound));
    mg_ising_free(&ising);
    mg_network_free(&model.network);
}

/* Without fields the local polytope says nothing of a spin glass, and cycles say all. */
static void a_strip_goes_to_cycles_only_if_its_tree_does_not_fit(void **state)
{
    enum { WIDTH = 15, COUNT = 40 * WIDTH };
    margent_context *ctx = *state;
    mg_random random = mg_random_new(16, 0);
    margent_model model = blank_model(ctx, COUNT, 2);
    for (int v = 0; v < COUNT; v++) {
        if ((v + 1) % WIDTH) add_edge(ctx, &model, v, v + 1, 4 * mg_random_uniform(&random) - 2);
        if (v >= WIDTH) add_edge(ctx, &model, v - WIDTH, v, 4 * mg_random_uniform(&random) - 2);
    }
    mg_reduction reduction;
    assert_ok(ctx, mg_reduce(ctx, &model.network, NULL, &reduction));
    double scores[2];
    for (int cramped = 0; cramped < 2; cramped++) {
        margent_context own;
        mg_context_fork(ctx, &own);
        if (cramped) own.memory_limit = 8 << 20;
        int assignment[COUNT];
        mg_best best = {.score = -INFINITY, .assignment = assignment};
        mg_cut_program cuts = {0};
        assert_ok(&own, mg_branch_and_cut(&own, &reduction.network, &cuts, &best));
        assert_true(mg_is_tight(&best));
        assert_int_equal(cuts.program.lp != NULL, cramped);
        scores[cramped] = mg_score(&reduction.network.layout, reduction.network.log, assignment);
        mg_cut_program_free(&cuts);
    }
    assert_close(scores[0], scores[1], 1e-9);
    mg_reduction_free(&reduction);
    mg_network_free(&model.network);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_network_gets_its_best_assignment),
        cmocka_unit_test(every_search_finds_the_maximum_cut),
        cmocka_unit_test(a_stopped_search_gives_a_valid_bound),
        cmocka_unit_test(a_stopped_oracle_keeps_the_bound_of_the_same_potentials),
        cmocka_unit_test(a_grid_agrees_with_the_junction_tree),
        cmocka_unit_test(the_spectral_bound_holds_and_beats_the_crudest),
        cmocka_unit_test(the_spectral_bound_heeds_a_stop),
        cmocka_unit_test(a_strip_goes_to_cycles_only_if_its_tree_does_not_fit),
    };
    return run_tests_with_context(tests);
}
