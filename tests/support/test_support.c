#include "common/brute.h"
#include "common/testing.h"
#include "space/open.h"
#include "task/support/prune.h"
#include "task/support/support.h"

static void add_random_rows(margent_context *ctx, mg_random *random, const mg_layout *layout,
                            size_t count, mg_rows *rows)
{
    rows->width = layout->variable_count;
    assert_ok(ctx, mg_rows_reserve(ctx, rows, count));
    for (size_t r = 0; r < count; r++) {
        for (int v = 0; v < rows->width; v++)
            mg_row(rows, r)[v] = (int)mg_random_below(random, (size_t)layout->states[v]);
        rows->weight[r] = 1 / (double)count;
    }
    rows->count = count;
}

/* Reduces the proof's witness, whose cells are `p`, and returns the number of rows. */
static size_t check_support(margent_context *ctx, const mg_targets *targets, mg_proof *proof)
{
    margent_options options = margent_options_default();
    options.tolerance = 1e-9;
    assert_ok(ctx, mg_support(ctx, targets, NULL, &options, proof));
    assert_false(mg_network_exists(&proof->network));
    size_t count = proof->rows.count;
    assert_in_range(count, 1, mg_known_cells(targets) + 1);
    double *cells = brute_witness(targets, proof);
    assert_close(mg_max_error(targets, cells), 0, 1e-11);
    free(cells);
    mg_proof_free(proof);
    return count;
}

static void hide_cells(mg_random *random, const mg_layout *layout, double share, double *p)
{
    for (size_t c = 0; c < layout->cell_count; c++)
        if (mg_random_uniform(random) < share) p[c] = NAN;
}

static void rows_keep_their_cells(void **state)
{
    margent_context *ctx = *state;
    for (int seed = 0; seed < 200; seed++) {
        mg_random random = mg_random_new((uint64_t)seed, 0);
        mg_layout layout = random_layout(ctx, &random, 2 + seed % 9, 4, 1 + seed % 12, 3);
        mg_proof proof = {0};
        add_random_rows(ctx, &random, &layout, 1 + mg_random_below(&random, 900), &proof.rows);
        double *p = filled(layout.cell_count, 0);
        mg_rows_tabulate(&proof.rows, &layout, p);
        hide_cells(&random, &layout, seed % 3 * 0.45, p);
        check_support(ctx, &(mg_targets){.layout = &layout, .p = p}, &proof);
        free(p);
        mg_layout_free(&layout);
    }
}

/* Every subset of `arity` of the variables. */
static mg_layout faces_layout(margent_context *ctx, int variables, const int *states, int arity)
{
    mg_layout layout;
    assert_ok(ctx, mg_layout_init(ctx, &layout, variables, states));
    for (unsigned subset = 1; subset < 1U << variables; subset++) {
        int scope[BRUTE_MOST_VARIABLES], count = 0;
        for (int v = 0; v < variables; v++)
            if (subset >> v & 1) scope[count++] = v;
        if (count == arity) assert_ok(ctx, mg_layout_add(ctx, &layout, scope, arity));
    }
    return layout;
}

/* Too many cells for dense least squares: from a network along its clique, and from rows. */
static void large_faces_keep_their_cells(void **state)
{
    static const struct {
        int variables, states[4], arity;
    } shapes[] = {{3, {20, 20, 20}, 2}, {3, {60, 3, 17}, 2}, {4, {7, 7, 7, 7}, 3}};
    margent_context *ctx = *state;
    for (int seed = 0; seed < 12; seed++) {
        mg_random random = mg_random_new((uint64_t)seed, 0);
        mg_layout layout = faces_layout(ctx, shapes[seed % 3].variables, shapes[seed % 3].states,
                                        shapes[seed % 3].arity);
        mg_proof proof = {0};
        double *p = filled(layout.cell_count, 0);
        double *theta = random_normals(&random, layout.cell_count, 1);
        for (size_t c = 0; c < layout.cell_count; c += 41) theta[c] = -INFINITY;
        if (seed % 2) {
            add_random_rows(ctx, &random, &layout, 9000, &proof.rows);
            mg_rows_tabulate(&proof.rows, &layout, p);
        } else {
            assert_ok(ctx, mg_network_init(ctx, &proof.network, &layout, theta));
            brute_partition(&layout, NULL, theta, p);
        }
        if (seed >= 6) hide_cells(&random, &layout, 0.05, p);
        check_support(ctx, &(mg_targets){.layout = &layout, .p = p}, &proof);
        free(theta);
        free(p);
        mg_layout_free(&layout);
    }
}

/* No dense step follows here to make up for it. */
static void pruning_alone_is_enough(void **state)
{
    skip_if_emulated();
    margent_context *ctx = *state;
    mg_random random = mg_random_new(1, 0);
    mg_layout layout = pairs_layout(ctx, 3, 16);
    mg_rows rows = {0};
    add_random_rows(ctx, &random, &layout, 8000, &rows);
    double *p = filled(layout.cell_count, 0), *cells = filled(layout.cell_count, 0);
    mg_rows_tabulate(&rows, &layout, p);
    size_t rank = 3 * 16 * 15 + 1, mosts[] = {layout.cell_count, rank / 2};
    for (int i = 0; i < 2; i++) { /* the second cannot be reached, and must do no harm */
        assert_ok(ctx, mg_prune(ctx, &layout, NULL, mosts[i], 1e-13, &rows));
        assert_in_range(rows.count, rank / 2, layout.cell_count);
        mg_rows_tabulate(&rows, &layout, cells);
        for (size_t c = 0; c < layout.cell_count; c++) assert_close(cells[c], p[c], 1e-12);
        for (size_t r = 0; r < rows.count; r++) assert_true(rows.weight[r] > 0);
    }
    free(p);
    free(cells);
    mg_rows_free(&rows);
    mg_layout_free(&layout);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_keep_their_cells),
        cmocka_unit_test(large_faces_keep_their_cells),
        cmocka_unit_test(pruning_alone_is_enough),
    };
    return run_tests_with_context(tests);
}
