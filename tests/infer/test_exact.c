/* Every operation of the exact oracles against brute force, on random models. */
#include <string.h>

#include "common/brute.h"
#include "common/plain_kernels.h"
#include "common/testing.h"
#include "space/tree/exact.h"

typedef struct model {
    margent_context *ctx;
    mg_random random;
    mg_layout layout;
    mg_network network;
    const mg_network *base;
    double *theta, within;
    mg_oracle *oracle;
} model;

static double *random_logs(model *m, size_t count, double deviation, double zeros)
{
    double *logs = random_normals(&m->random, count, deviation);
    for (size_t c = 0; c < count; c++)
        if (mg_random_uniform(&m->random) < zeros) logs[c] = -INFINITY;
    return logs;
}

static mg_layout random_tables(model *m, int variables, const int *states, int tables, int arity)
{
    mg_layout layout, scopes = random_layout(m->ctx, &m->random, variables, 2, tables, arity);
    assert_ok(m->ctx, mg_layout_init(m->ctx, &layout, variables, states));
    for (int t = 0; t < tables; t++) {
        int length = mg_random_below(&m->random, 25) ? scopes.tables[t].arity : 0;
        assert_ok(m->ctx, mg_layout_add(m->ctx, &layout, mg_scope(&scopes, t), length));
    }
    mg_layout_free(&scopes);
    return layout;
}

/* Seeds cycle through weak and strong potentials, zeros, base factors and numbers of states. */
static void draw_model(model *m, int seed, double most_assignments)
{
    int states[BRUTE_MOST_VARIABLES], variables = 0;
    double size = pow(most_assignments, sqrt(mg_random_uniform(&m->random)));
    for (; variables < BRUTE_MOST_VARIABLES && size >= 1; size /= states[variables++])
        states[variables] = seed % 4 ? 1 + (int)mg_random_below(&m->random, 2 * (seed % 4) + 1) : 2;
    int tables = (int)mg_random_below(&m->random, (size_t)variables * (seed % 11 < 3 ? 6 : 2) + 1);
    double deviation = seed % 5 == 0 ? 500 : seed % 5 == 1 ? 30 : 1, zeros = seed % 3 ? 0 : 0.1;
    m->layout = random_tables(m, variables, states, tables, 2 + seed % 13 % 3);
    m->theta = random_logs(m, m->layout.cell_count, deviation, zeros);
    m->within = 1e-12 * deviation;
    if (seed % 7 > 2) return;
    mg_layout factors = random_tables(m, variables, states, 3, 3);
    double *logs = random_logs(m, factors.cell_count, deviation, 0.1);
    assert_ok(m->ctx, mg_network_init(m->ctx, &m->network, &factors, logs));
    m->base = &m->network;
    free(logs);
    mg_layout_free(&factors);
}

static void for_each_model(void **state, int count, double most_assignments, void check(model *))
{
    for (int seed = 0; seed < count; seed++) {
        model m = {.ctx = *state, .random = mg_random_new((uint64_t)seed, 0)};
        draw_model(&m, seed, most_assignments);
        for (int way = MARGENT_INFERENCE_ENUMERATE; way <= MARGENT_INFERENCE_JUNCTION_TREE; way++) {
            for (int plain = 0; plain <= (seed % 4 == 0); plain++) {
                const mg_kernels *kernels = plain ? &PLAIN_KERNELS : &MG_TUNED_KERNELS;
                assert_ok(m.ctx,
                          mg_exact_oracle_with(m.ctx, &m.layout, m.base, way, kernels, &m.oracle));
                check(&m);
                mg_oracle_free(m.oracle);
            }
        }
        free(m.theta);
        mg_network_free(&m.network);
        mg_layout_free(&m.layout);
    }
}

static double base_score(const model *m, const int *a)
{
    return m->base ? mg_score(&m->base->layout, m->base->log, a) : 0;
}

static void check_partition(model *m)
{
    double *got = filled(m->layout.cell_count, NAN), *want = filled(m->layout.cell_count, 0);
    double ln_z = brute_partition(&m->layout, m->base, m->theta, want), alone, with;
    assert_ok(m->ctx, mg_partition(m->ctx, m->oracle, m->theta, &alone, NULL));
    assert_ok(m->ctx, mg_partition(m->ctx, m->oracle, m->theta, &with, got));
    assert_close(alone, ln_z, m->within);
    assert_close(with, ln_z, m->within);
    /* Relative, since a fit divides by small cells; and impossible cells are exactly 0. */
    for (size_t c = 0; c < m->layout.cell_count; c++)
        assert_close(got[c], want[c], m->within * want[c] + (want[c] > 0 ? 1e-100 : 0));
    free(got);
    free(want);
}

static void check_maxima(model *m)
{
    const mg_layout *layout = &m->layout;
    int a[BRUTE_MOST_VARIABLES] = {0};
    double *got = filled(layout->cell_count, NAN), *want = filled(layout->cell_count, -INFINITY);
    do {
        double score = base_score(m, a) > -INFINITY ? mg_score(layout, m->theta, a) : -INFINITY;
        for (int t = 0; t < layout->table_count; t++)
            want[mg_cell_of(layout, t, a)] = fmax(want[mg_cell_of(layout, t, a)], score);
    } while (next_assignment(layout, a));
    assert_ok(m->ctx, mg_max_marginals(m->ctx, m->oracle, m->theta, got));
    for (size_t c = 0; c < layout->cell_count; c++) assert_close(got[c], want[c], m->within);
    mg_best best = {.assignment = a};
    assert_ok(m->ctx, mg_maximise(m->ctx, m->oracle, m->theta, &best));
    assert_close(best.score, brute_maximum(layout, m->base, m->theta), m->within);
    assert_close(best.bound, best.score, 0);
    if (best.score > -INFINITY) {
        assert_close(mg_score(layout, m->theta, a), best.score, m->within);
        assert_true(base_score(m, a) > -INFINITY);
    }
    free(got);
    free(want);
}

static void check_improving(model *m)
{
    int a[BRUTE_MOST_VARIABLES];
    double top = brute_maximum(&m->layout, m->base, m->theta);
    double threshold = mg_random_below(&m->random, 4) ? top - 3 : -INFINITY;
    mg_best best = {.assignment = a};
    mg_rows rows = {.width = m->layout.variable_count};
    assert_ok(m->ctx, mg_improving(m->ctx, m->oracle, m->theta, top + 1e-6, 20, &best, &rows));
    assert_int_equal(rows.count, 0);
    assert_ok(m->ctx, mg_improving(m->ctx, m->oracle, m->theta, threshold, 20, &best, &rows));
    assert_close(best.score, top, m->within);
    assert_true(rows.count <= 20 && (rows.count > 0) == (top > -INFINITY));
    if (rows.count) assert_close(rows.weight[0], top, m->within);
    for (size_t r = 0; r < rows.count; r++) {
        assert_close(rows.weight[r], mg_score(&m->layout, m->theta, mg_row(&rows, r)), m->within);
        assert_true(rows.weight[r] > threshold && base_score(m, mg_row(&rows, r)) > -INFINITY);
    }
    size_t count = rows.count;
    assert_ok(m->ctx, mg_rows_merge(m->ctx, &rows, NULL));
    assert_int_equal(rows.count, count);
    mg_rows_free(&rows);
}

enum { MOST_EVENTS = 24 };

static void draw_events(model *m, mg_events *events)
{
    for (int i = 0; i < MOST_EVENTS && m->layout.table_count; i++) {
        int t = (int)mg_random_below(&m->random, (size_t)m->layout.table_count);
        int end = events->start[events->count];
        for (int k = 0; k < m->layout.tables[t].arity; k++) {
            int v = mg_scope(&m->layout, t)[k], states = m->layout.states[v];
            if (states == 1 || !mg_random_below(&m->random, 4)) continue;
            events->variable[end] = v;
            events->state[end++] = 1 + (int)mg_random_below(&m->random, (size_t)states - 1);
        }
        if (end > events->start[events->count]) events->start[++events->count] = end;
    }
}

static void brute_pairs(const model *m, const mg_events *events, double ln_z, double *pairs)
{
    int a[BRUTE_MOST_VARIABLES] = {0};
    do {
        double p = exp(mg_score(&m->layout, m->theta, a) + base_score(m, a) - ln_z);
        bool holds[MOST_EVENTS];
        for (int e = 0; e < events->count; e++) {
            holds[e] = p > 0;
            for (int k = events->start[e]; k < events->start[e + 1]; k++)
                holds[e] &= a[events->variable[k]] == events->state[k];
            for (int f = 0; f <= e && holds[e]; f++) pairs[e * events->count + f] += holds[f] * p;
        }
    } while (next_assignment(&m->layout, a));
}

static void check_moments_once(model *m)
{
    int start[MOST_EVENTS + 1] = {0}, variable[4 * MOST_EVENTS], state[4 * MOST_EVENTS];
    mg_events events = {0, start, variable, state};
    draw_events(m, &events);
    double *got = filled(m->layout.cell_count, NAN), *want = filled(m->layout.cell_count, 0);
    double pairs[MOST_EVENTS * MOST_EVENTS], wanted[MOST_EVENTS * MOST_EVENTS] = {0}, ln_z;
    assert_ok(m->ctx, mg_moments(m->ctx, m->oracle, m->theta, &events, &ln_z, got, pairs));
    assert_close(ln_z, brute_partition(&m->layout, m->base, m->theta, want), m->within);
    for (size_t c = 0; c < m->layout.cell_count; c++) assert_close(got[c], want[c], m->within);
    brute_pairs(m, &events, ln_z, wanted);
    for (int e = 0; e < events.count; e++)
        for (int f = 0; f <= e; f++)
            assert_close(pairs[e * events.count + f], wanted[e * events.count + f], m->within);
    free(got);
    free(want);
}

/* The second events have the first ones' addresses and other contents. */
static void check_moments(model *m)
{
    check_moments_once(m);
    check_moments_once(m);
}

static void check_sample(model *m)
{
    enum { DRAWS = 2000 };
    double *got = filled(m->layout.cell_count, 0), *want = filled(m->layout.cell_count, 0);
    bool possible = brute_partition(&m->layout, m->base, m->theta, want) > -INFINITY;
    mg_rows rows = {.width = m->layout.variable_count};
    assert_int_equal(!mg_sample(m->ctx, m->oracle, m->theta, &m->random, DRAWS, &rows), possible);
    assert_int_equal(rows.count, possible ? DRAWS : 0);
    mg_rows_tabulate(&rows, &m->layout, got);
    for (size_t c = 0; c < m->layout.cell_count; c++)
        assert_close(got[c], DRAWS * want[c], want[c] > 0 ? 4 + 5 * sqrt(DRAWS * want[c]) : 0);
    mg_rows_free(&rows);
    free(got);
    free(want);
}

/* Many small models, and a few with cliques of several blocks. */
#define MODEL_TEST(name)                                                                           \
    static void name##_agrees_with_brute_force(void **state)                                       \
    {                                                                                              \
        for_each_model(state, 300, 300, check_##name);                                             \
        for_each_model(state, 30, 30000, check_##name);                                            \
    }
MODEL_TEST(partition)
MODEL_TEST(maxima)
MODEL_TEST(improving)
MODEL_TEST(moments)
MODEL_TEST(sample)

/* ln Z, then the marginals. */
static double *sum_with(model *m, const mg_kernels *kernels, int threads)
{
    double *sums = filled(1 + m->layout.cell_count, NAN);
    margent_context_set_threads(m->ctx, threads);
    assert_ok(m->ctx, mg_exact_oracle_with(m->ctx, &m->layout, NULL,
                                           MARGENT_INFERENCE_JUNCTION_TREE, kernels, &m->oracle));
    assert_ok(m->ctx, mg_partition(m->ctx, m->oracle, m->theta, sums, sums + 1));
    mg_oracle_free(m->oracle);
    return sums;
}

/* All pairs give products in tiles, and two long tables a message that is settled in parts. */
static void steps_cut_into_uneven_parts_lose_no_cell(void **state)
{
    skip_if_emulated();
    static const int STATES[] = {3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 2};
    static const int ORDER[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13};
    for (int pairs = 0; pairs < 2; pairs++) {
        model m = {.ctx = *state, .random = mg_random_new(1, 0)};
        assert_ok(m.ctx, mg_layout_init(m.ctx, &m.layout, 15, STATES));
        for (int a = 0; a < 15 && pairs; a++)
            for (int b = 0; b < a; b++)
                assert_ok(m.ctx, mg_layout_add(m.ctx, &m.layout, (int[]){a, b}, 2));
        for (int first = 0; first < 2 && !pairs; first++)
            assert_ok(m.ctx, mg_layout_add(m.ctx, &m.layout, ORDER + first, 12 + first));
        m.theta = random_logs(&m, m.layout.cell_count, 0.5, 0);
        double *want = filled(m.layout.cell_count, 0), *plain = sum_with(&m, &PLAIN_KERNELS, 1);
        double *one = sum_with(&m, &MG_TUNED_KERNELS, 1),
               *three = sum_with(&m, &MG_TUNED_KERNELS, 3);
        if (pairs)
            memcpy(want, plain + 1, m.layout.cell_count * sizeof *want);
        else
            brute_partition(&m.layout, NULL, m.theta, want);
        assert_memory_equal(one, three, (1 + m.layout.cell_count) * sizeof *one);
        for (size_t c = 0; c < m.layout.cell_count; c++)
            assert_close(one[1 + c], want[c], 1e-9 * want[c]);
        free(want);
        free(plain);
        free(one);
        free(three);
        free(m.theta);
        mg_layout_free(&m.layout);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(partition_agrees_with_brute_force),
        cmocka_unit_test(maxima_agrees_with_brute_force),
        cmocka_unit_test(improving_agrees_with_brute_force),
        cmocka_unit_test(moments_agrees_with_brute_force),
        cmocka_unit_test(sample_agrees_with_brute_force),
        cmocka_unit_test(steps_cut_into_uneven_parts_lose_no_cell),
    };
    return run_tests_with_context(tests);
}
