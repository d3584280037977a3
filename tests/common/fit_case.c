#include "common/fit_case.h"

#include <string.h>

#include "common/testing.h"
#include "numeric/lp.h"
#include "proof/face.h"
#include "space/open.h"

void fit_case_init(fit_case *c, margent_context *ctx, mg_layout layout, double *p)
{
    *c = (fit_case){.ctx = ctx, .layout = layout, .options = margent_options_default()};
    c->options.tolerance = 1e-9;
    c->p = p ? p : filled(layout.cell_count, 0);
    c->sigma = filled(layout.cell_count, 1);
    c->records.width = layout.variable_count;
    c->targets = (mg_targets){&c->layout, c->p, c->sigma, .space = {0}};
}

void fit_case_free(fit_case *c)
{
    mg_proof_free(&c->proof);
    mg_network_free(&c->base);
    mg_rows_free(&c->records);
    mg_layout_free(&c->layout);
    free(c->p);
    free(c->sigma);
}

static double weight_among(const mg_rows *rows, const int *assignment)
{
    for (size_t r = 0; r < rows->count; r++)
        if (memcmp(mg_row(rows, r), assignment, (size_t)rows->width * sizeof(int)) == 0)
            return rows->weight[r];
    return 0;
}

static bool is_allowed(const fit_case *c, const int *assignment)
{
    const mg_space *space = &c->targets.space;
    if (space->base && mg_score(&c->base.layout, c->base.log, assignment) == -INFINITY)
        return false;
    return !space->records || weight_among(space->records, assignment) > 0;
}

void fit_case_tabulate(fit_case *c, mg_random *random, int rows)
{
    int a[BRUTE_MOST_VARIABLES];
    memset(c->p, 0, c->layout.cell_count * sizeof *c->p);
    for (int r = 0; r < rows; r++) {
        do {
            for (int v = 0; v < c->layout.variable_count; v++)
                a[v] = (int)mg_random_below(random, (size_t)c->layout.states[v]);
        } while (!is_allowed(c, a));
        for (int t = 0; t < c->layout.table_count; t++) c->p[mg_cell_of(&c->layout, t, a)] += 1;
    }
    for (size_t cell = 0; cell < c->layout.cell_count; cell++) c->p[cell] /= rows;
}

void fit_case_run(fit_case *c)
{
    mg_oracle *oracle = NULL;
    assert_ok(c->ctx,
              mg_oracle_open(c->ctx, &c->layout, &c->targets.space, c->options.inference, &oracle));
    const mg_oracle_ops *all = oracle->ops, bare = {.name = "bare", .partition = all->partition};
    if (c->partition_only) oracle->ops = &bare;
    long before = c->ctx->oracle_calls;
    mg_proof_free(&c->proof);
    assert_ok(c->ctx, mg_fit(c->ctx, &c->targets, oracle, &c->options, &c->hints, &c->proof));
    c->calls = c->ctx->oracle_calls - before;
    oracle->ops = all;
    mg_oracle_free(oracle);
}

static void assert_log_linear(const fit_case *c)
{
    const mg_network *network = &c->proof.network;
    size_t cells = c->layout.cell_count, base_cells = c->base.layout.cell_count;
    assert_true(mg_layout_starts_with(&network->layout, &c->layout));
    for (size_t cell = 0; cell < network->layout.cell_count; cell++) {
        double log = network->log[cell];
        if (cell < cells)
            assert_true(!isnan(c->p[cell]) || log == 0);
        else if (cell < cells + base_cells)
            assert_true(log == c->base.log[cell - cells]);
        else
            assert_true(log == 0 || log == -INFINITY);
    }
}

void assert_fits(const fit_case *c)
{
    assert_true(mg_proof_has_witness(&c->proof));
    assert_null(c->proof.certificate);
    double *cells = brute_witness(&c->targets, &c->proof);
    assert_close(mg_max_error(&c->targets, cells), 0, c->options.tolerance);
    free(cells);
    if (!c->targets.space.records) assert_log_linear(c);
    if (!c->proof.faces) return;
    bool holds = false;
    assert_ok(c->ctx, mg_zeros_are_forced(c->ctx, &c->targets, 0, &c->proof, &holds));
    assert_true(holds);
}

static bool is_possible(const fit_case *c, const int *assignment)
{
    for (int t = 0; t < c->layout.table_count; t++)
        if (c->p[mg_cell_of(&c->layout, t, assignment)] == 0) return false;
    return is_allowed(c, assignment);
}

/* Any multiple of the cells may be met, so each assignment that can be positive can reach 1. An
 * assignment's weight is the sum of two columns, and the first is rewarded up to 1. */
static mg_lp *support_program(const fit_case *c)
{
    mg_lp *lp = NULL;
    assert_ok(c->ctx, mg_lp_new(c->ctx, &lp));
    int cells = (int)c->layout.cell_count, tables = c->layout.table_count;
    int *rows = calloc((size_t)cells + 1, sizeof *rows), a[BRUTE_MOST_VARIABLES] = {0};
    double *multiple = filled((size_t)cells + 1, -1);
    if (!rows) fail_test("no memory");
    for (int r = 0; r <= cells; r++) {
        double slack = r < cells && isnan(c->p[r]) ? INFINITY : 0;
        rows[r] = mg_lp_add_row(lp, -slack, slack, 0, NULL, NULL);
        if (r < cells && !isnan(c->p[r])) multiple[r] = -c->p[r];
    }
    mg_lp_add_column(lp, 0, 0, INFINITY, cells + 1, rows, multiple);
    rows[tables] = cells;
    do {
        if (!is_possible(c, a)) continue;
        for (int t = 0; t < tables; t++) rows[t] = (int)mg_cell_of(&c->layout, t, a);
        mg_lp_add_column(lp, -1, 0, 1, tables + 1, rows, NULL);
        mg_lp_add_column(lp, 0, 0, INFINITY, tables + 1, rows, NULL);
    } while (next_assignment(&c->layout, a));
    free(rows);
    free(multiple);
    return lp;
}

static bool is_positive(const mg_proof *proof, const int *assignment)
{
    if (proof->rows.count) return weight_among(&proof->rows, assignment) > 0;
    return mg_score(&proof->network.layout, proof->network.log, assignment) > -INFINITY;
}

int assert_right_zeros(const fit_case *c)
{
    mg_lp *lp = support_program(c);
    mg_lp_outcome outcome = MG_LP_STOPPED;
    assert_ok(c->ctx, mg_lp_solve(c->ctx, lp, (mg_lp_settings){0}, &outcome));
    assert_int_equal(outcome, MG_LP_OPTIMAL);
    int a[BRUTE_MOST_VARIABLES] = {0}, column = -1, forced = 0;
    do {
        bool possible = is_possible(c, a);
        if (possible) column += 2;
        bool positive = possible && mg_lp_value(lp, column) > 0.5;
        forced += possible && !positive;
        assert_int_equal(is_positive(&c->proof, a), positive);
    } while (next_assignment(&c->layout, a));
    mg_lp_free(lp);
    assert_int_equal(c->proof.face_count, forced > 0);
    return forced;
}
