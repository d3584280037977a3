#include "common/brute.h"
#include "common/testing.h"
#include "space/open.h"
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_keep_their_cells),
    };
    return run_tests_with_context(tests);
}
