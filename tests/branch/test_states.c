/* Branching on states, on networks too large for elimination alone. */
#include "common/networks.h"
#include "common/testing.h"
#include "network/reduce/reduce.h"
#include "space/branch/searches.h"

enum { MOST_VARIABLES = 200 };

typedef struct shape {
    int variables, states, tables, arity; /* of each block */
    int blocks;                           /* which share the first variable and no other */
    double zeros;
} shape;

static const shape SHAPES[] = {
    {14, 2, 70, 3, 1, 0},   {14, 2, 40, 4, 1, 0.03}, {9, 4, 50, 2, 1, 0},
    {9, 4, 50, 2, 1, 0.12}, {5, 13, 16, 2, 1, 0.3},  {16, 3, 50, 2, 1, 0.1},
    {8, 4, 45, 2, 3, 0},    {8, 4, 45, 2, 3, 0.08},  {12, 4, 60, 2, 1, 0.25},
};
enum { SHAPE_COUNT = sizeof SHAPES / sizeof *SHAPES };

/* Every other round of the shapes has whole scores, and so many ties. In every third, some of the
 * zeros are only tiny, which must not cost the other scores their digits. */
static margent_model model_with(margent_context *ctx, shape s, int seed)
{
    mg_random random = mg_random_new(21, (uint64_t)seed);
    margent_model model = blank_model(ctx, 1 + s.blocks * (s.variables - 1), s.states);
    for (int t = 0; t < s.blocks * s.tables; t++) {
        int scope[4], arity = t % 5 ? s.arity : 1 + t / 5 % s.arity;
        for (int i = 0; i < arity;) {
            int v = (int)mg_random_below(&random, (size_t)s.variables), j = 0;
            scope[i] = v ? v + t / s.tables * (s.variables - 1) : 0;
            while (scope[j] != scope[i]) j++;
            i += j == i;
        }
        size_t cells = (size_t)mg_scope_cells(model.network.layout.states, scope, arity);
        double *log = random_normals(&random, cells, 1);
        for (size_t c = 0; c < cells; c++) {
            if (seed / SHAPE_COUNT % 2) log[c] = round(log[c]);
            if (mg_random_uniform(&random) < s.zeros)
                log[c] = seed / SHAPE_COUNT % 3 == 2 && c % 2 ? -1e18 : -INFINITY;
        }
        assert_ok(ctx, mg_network_add(ctx, &model.network, scope, arity, log));
        free(log);
    }
    return model;
}

static margent_model model_of(margent_context *ctx, int seed)
{
    return model_with(ctx, SHAPES[seed % SHAPE_COUNT], seed);
}

/* The best score by a junction tree, or for a few models by brute force. */
static double optimum(margent_context *ctx, const margent_model *model, const int *evidence)
{
    const mg_layout *layout = &model->network.layout;
    if (!evidence && layout->states[0] == 2) return true_maximum(model);
    margent_infer_options options = asking(MARGENT_MAP, MARGENT_EXACT, MARGENT_ROOT_NONE);
    options.inference = MARGENT_INFERENCE_JUNCTION_TREE;
    options.evidence = evidence;
    margent_answer answer = ask(ctx, model, options);
    margent_answer_free(&answer);
    return answer.ln_map;
}

/* With no incumbent, so that local search cannot hide a fault. Checks the assignment's score. */
static mg_best search_alone(margent_context *ctx, const mg_network *network, double allowance)
{
    mg_reduction reduction;
    int reduced[MOST_VARIABLES], assignment[MOST_VARIABLES];
    mg_best best = {-INFINITY, -INFINITY, reduced};
    assert_ok(ctx, mg_reduce(ctx, network, NULL, &reduction));
    if (!reduction.impossible) {
        best.bound = INFINITY;
        mg_incumbent incumbent = {.network = &reduction.network, .best = &best};
        assert_ok(ctx, mg_branch_on_states(ctx, allowance, &incumbent));
    }
    mg_best whole = {best.score + reduction.constant, best.bound + reduction.constant, NULL};
    if (best.score > -INFINITY) {
        mg_restore_assignment(&reduction, reduced, assignment);
        assert_close(mg_score(&network->layout, network->log, assignment), whole.score,
                     1e-10 + 1e-14 * fabs(whole.score));
    }
    mg_reduction_free(&reduction);
    return whole;
}

static void the_optimum_is_found_or_enclosed(void **state)
{
    margent_context *ctx = *state;
    /* With so little room, nodes below the first take several decisions at once. */
    margent_context cramped;
    mg_context_fork(ctx, &cramped);
    cramped.memory_limit = 1 << 20;
    int open = 0, impossible = 0;
    for (int seed = 0; seed < 20 * SHAPE_COUNT; seed++) {
        margent_model model = model_of(ctx, seed);
        double wanted = optimum(ctx, &model, NULL),
               within = isfinite(wanted) ? 1e-10 + 1e-14 * fabs(wanted) : 0;
        for (int way = 0; way < 2; way++) {
            mg_best best = search_alone(way ? &cramped : ctx, &model.network, INFINITY);
            assert_close(best.score, wanted, within);
            assert_close(best.bound, wanted, 10 * within);
        }
        for (int tries = 0; tries < 4; tries++) {
            mg_best best = search_alone(ctx, &model.network, 2e4 * tries * tries);
            assert_true(best.score <= wanted + within && best.bound >= wanted - within);
            open += best.bound > wanted + 1e-3;
        }
        impossible += wanted == -INFINITY;
        mg_network_free(&model.network);
    }
    assert_true(open > 100);
    assert_in_range(impossible, 1, 40);
}

static void progress_encloses_the_optimum(void **state)
{
    margent_context *ctx = *state;
    int bounded = 0;
    for (int seed = 0; seed < 6; seed++) {
        margent_model model = model_with(ctx, (shape){20, 4, 130, 2, 1 + seed % 2, 0.02}, seed);
        mg_reduction reduction;
        assert_ok(ctx, mg_reduce(ctx, &model.network, NULL, &reduction));
        mg_trace trace = {0};
        margent_context traced;
        mg_context_fork(ctx, &traced);
        traced.trace = &trace;
        double wanted = search_alone(&traced, &model.network, INFINITY).score - reduction.constant;
        for (const margent_progress *p = trace.points; p < trace.points + trace.count; p++) {
            assert_false(p->lower > wanted + 1e-9 || p->upper < wanted - 1e-9);
            bounded += isfinite(p->lower) && isfinite(p->upper);
        }
        mg_reduction_free(&reduction);
        mg_network_free(&model.network);
    }
    assert_true(bounded > 0);
}

static void evidence_is_kept(void **state)
{
    margent_context *ctx = *state;
    for (int seed = 0; seed < 6 * SHAPE_COUNT; seed++) {
        margent_model model = model_of(ctx, seed);
        const mg_layout *layout = &model.network.layout;
        int evidence[MOST_VARIABLES], observed = seed % layout->variable_count;
        for (int v = 0; v < layout->variable_count; v++) evidence[v] = v == observed ? 1 : -1;
        margent_infer_options options = asking(MARGENT_MAP, MARGENT_EXACT, MARGENT_ROOT_AUTO);
        options.evidence = evidence;
        margent_answer answer = ask(ctx, &model, options);
        assert_true(answer.exact);
        assert_close(answer.ln_map, optimum(ctx, &model, evidence), 1e-10);
        if (!answer.impossible) {
            assert_int_equal(answer.assignment[observed], 1);
            assert_close(mg_score(layout, model.network.log, answer.assignment), answer.ln_map,
                         1e-10);
        }
        margent_answer_free(&answer);
        mg_network_free(&model.network);
    }
}

/* The local polytope bounds a spin glass so poorly that branching alone would not end. */
static void a_narrow_remainder_goes_to_the_junction_tree(void **state)
{
    enum { WIDTH = 11, COUNT = 18 * WIDTH };
    margent_context *ctx = *state;
    mg_random random = mg_random_new(22, 0);
    margent_model model = blank_model(ctx, COUNT, 2);
    for (int v = 0; v < COUNT; v++)
        for (int step = WIDTH - 1; step <= WIDTH + 1 && v + step < COUNT; step++)
            add_edge(ctx, &model, v, v + step, 4 * mg_random_uniform(&random) - 2);
    int evidence[COUNT];
    for (int v = 0; v < COUNT; v++) evidence[v] = -1;
    double wanted = optimum(ctx, &model, evidence);
    mg_best best = search_alone(ctx, &model.network, 1e8);
    assert_close(best.score, wanted, 1e-10);
    assert_close(best.bound, wanted, 1e-10);
    mg_network_free(&model.network);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_optimum_is_found_or_enclosed),
        cmocka_unit_test(progress_encloses_the_optimum),
        cmocka_unit_test(evidence_is_kept),
        cmocka_unit_test(a_narrow_remainder_goes_to_the_junction_tree),
    };
    return run_tests_with_context(tests);
}
