/* The oracle without the variables that lookups settle, against sums over the possible rows. */
#include "common/testing.h"

#include "base/vector.h"
#include "common/brute.h"
#include "network/elimination/plan.h"
#include "network/lookup.h"
#include "space/open.h"

enum { REGION, ZONE, AGE, TRACT, SEX, VARIABLES };
static const int STATES[VARIABLES] = {7, 1200, 3, 60, 2};

/* Gives each state of `from` a state of `to`, and most of them a weight. */
static void add_lookup(margent_context *ctx, mg_random *random, int from, int to, mg_network *base,
                       int *state_of)
{
    size_t first = base->layout.cell_count;
    assert_ok(ctx, mg_network_add(ctx, base, &from, 1, NULL));
    for (int s = 0; s < STATES[from]; s++) {
        state_of[s] = (int)mg_random_below(random, (size_t)STATES[to]);
        base->log[first + (size_t)s] = s % 13 ? mg_random_normal(random) : -INFINITY;
    }
    assert_ok(ctx, mg_layout_add_lookup(ctx, &base->layout, &(mg_lookup){from, to, state_of}));
}

/* No clique has a settled variable, and yet a cell of its home tells a table's cell. */
static void check_plan(margent_context *ctx, const mg_layout *layout, const mg_network *base,
                       const int *tract_of, const int *region_of)
{
    mg_plan plan;
    assert_ok(ctx, mg_plan_build(ctx, layout, &base->layout, INFINITY, &plan));
    assert_int_equal(plan.cliques.cell_count, 1200 * 6);
    for (size_t c = 0; c < plan.cliques.cell_count; c++) {
        int row[VARIABLES] = {-1, -1, -1, -1, -1};
        mg_cell_states(&plan.cliques, plan.home[1], c, row);
        assert_int_equal(row[TRACT], tract_of[row[ZONE]]);
        assert_int_equal(row[REGION], region_of[row[TRACT]]);
    }
    mg_plan_free(&plan);
}

static void agrees_with_a_list(margent_context *ctx, uint64_t seed)
{
    mg_random random = mg_random_new(seed, 0);
    mg_layout layout;
    mg_network base;
    int tract_of[1200], region_of[60], row[VARIABLES];
    assert_ok(ctx, mg_layout_init(ctx, &layout, VARIABLES, STATES));
    assert_ok(ctx, mg_network_init(ctx, &base, &layout, NULL));
    if (seed & 1) add_lookup(ctx, &random, TRACT, REGION, &base, region_of);
    add_lookup(ctx, &random, ZONE, TRACT, &base, tract_of);
    if (!(seed & 1)) add_lookup(ctx, &random, TRACT, REGION, &base, region_of);
    assert_ok(ctx, mg_network_add(ctx, &base, (int[]){SEX, REGION}, 2, NULL));
    base.log[base.layout.cell_count - 2] = -INFINITY;
    assert_ok(ctx, mg_layout_add(ctx, &layout, (int[]){ZONE, AGE}, 2));
    assert_ok(ctx, mg_layout_add(ctx, &layout, (int[]){SEX, TRACT, REGION}, 3));
    assert_ok(ctx, mg_layout_add(ctx, &layout, (int[]){AGE, REGION, SEX}, 3));
    check_plan(ctx, &layout, &base, tract_of, region_of);

    size_t cells = layout.cell_count;
    double *theta = random_normals(&random, cells, 1), *found = filled(cells, 0);
    double *sums = filled(cells, 0), *maxima = filled(cells, -INFINITY), z = 0, ln_z;
    theta[cells - 1] = -INFINITY;
    for (int i = 0; i < 1200 * 6; i++) {
        row[ZONE] = i / 6, row[AGE] = i % 3, row[SEX] = i % 2;
        row[TRACT] = tract_of[row[ZONE]];
        row[REGION] = region_of[row[TRACT]];
        double ln_q = mg_score(&base.layout, base.log, row), score = mg_score(&layout, theta, row);
        z += exp(ln_q + score);
        mg_add_assignment(&layout, row, exp(ln_q + score), sums);
        for (int t = 0; t < layout.table_count && isfinite(ln_q); t++)
            maxima[mg_cell_of(&layout, t, row)] = fmax(maxima[mg_cell_of(&layout, t, row)], score);
    }

    mg_oracle *oracle;
    mg_space space = {.base = &base};
    assert_ok(ctx, mg_oracle_open(ctx, &layout, &space, MARGENT_INFERENCE_AUTO, &oracle));
    assert_ok(ctx, mg_partition(ctx, oracle, theta, &ln_z, found));
    assert_close(ln_z, log(z), 1e-12);
    for (size_t c = 0; c < cells; c++) assert_close(found[c], sums[c] / z, 1e-13);
    assert_ok(ctx, mg_max_marginals(ctx, oracle, theta, found));
    for (size_t c = 0; c < cells; c++) assert_close(exp(found[c] - 9), exp(maxima[c] - 9), 1e-12);

    mg_best best = {.assignment = row};
    mg_rows rows = {.width = VARIABLES};
    assert_ok(ctx, mg_improving(ctx, oracle, theta, 0, 20, &best, &rows));
    assert_close(mg_score(&layout, theta, row), mg_largest(maxima, cells), 1e-12);
    assert_ok(ctx, mg_sample(ctx, oracle, theta, &random, 200, &rows));
    assert_true(rows.count > 200);
    for (size_t r = 0; r < rows.count; r++)
        assert_true(isfinite(mg_score(&base.layout, base.log, mg_row(&rows, r))));
    mg_oracle_free(oracle);

    row[TRACT] = (tract_of[row[ZONE]] + 1) % 60;
    assert_true(mg_score(&base.layout, base.log, row) == -INFINITY);
    assert_ok(ctx, mg_oracle_open(ctx, &layout, &space, MARGENT_INFERENCE_BRANCH_AND_CUT, &oracle));
    assert_ok(ctx, mg_maximise(ctx, oracle, theta, &best));
    assert_true(isfinite(mg_score(&base.layout, base.log, row)));
    assert_close(mg_score(&layout, theta, row), mg_largest(maxima, cells), 1e-9);
    mg_oracle_free(oracle);

    mg_network plain = {0};
    assert_ok(ctx, mg_spell_out(ctx, &space.base, &plain));
    assert_int_equal(plain.layout.lookup_count, 0);
    assert_ok(ctx, mg_oracle_open(ctx, &layout, &space, MARGENT_INFERENCE_AUTO, &oracle));
    assert_ok(ctx, mg_partition(ctx, oracle, theta, &ln_z, NULL));
    assert_close(ln_z, log(z), 1e-12);

    mg_oracle_free(oracle);
    mg_rows_free(&rows);
    free(theta);
    free(found);
    free(sums);
    free(maxima);
    mg_network_free(&plain);
    mg_network_free(&base);
    mg_layout_free(&layout);
}

static void nested_lookups_in_either_order(void **state)
{
    for (uint64_t seed = 0; seed < 2; seed++) agrees_with_a_list(*state, seed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nested_lookups_in_either_order),
    };
    return run_tests_with_context(tests);
}
