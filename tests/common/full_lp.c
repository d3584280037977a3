#include "common/full_lp.h"

#include "common/brute.h"
#include "common/general.h"
#include "common/testing.h"
#include "numeric/lp.h"

static const mg_lp_settings TIGHT = {.tolerance = 1e-10};

/* A row per cell and one for the total, then a column per assignment of the space. */
static mg_lp *full_lp(margent_context *ctx, const mg_targets *targets, const mg_rows *space)
{
    const mg_layout *layout = targets->layout;
    mg_lp *lp;
    assert_ok(ctx, mg_lp_new(ctx, &lp));
    for (size_t c = 0; c < layout->cell_count; c++)
        mg_lp_add_row(lp, mg_ends(targets, c).low, mg_ends(targets, c).high, 0, NULL, NULL);
    mg_lp_add_row(lp, mg_totals(targets).low, mg_totals(targets).high, 0, NULL, NULL);
    int *rows = calloc(layout->cell_count + 1, sizeof *rows);
    if (!rows) fail_test("no memory");
    for (size_t r = 0; r < space->count; r++) {
        double *column = filled(layout->cell_count + 1, 0);
        int count = 0;
        mg_add_assignment(layout, mg_row(space, r), 1, column);
        column[layout->cell_count] = 1;
        for (size_t c = 0; c <= layout->cell_count; c++) {
            rows[count] = (int)c;
            column[count] = column[c];
            count += column[c] != 0;
        }
        mg_lp_add_column(lp, 0, 0, INFINITY, count, rows, column);
        free(column);
    }
    free(rows);
    return lp;
}

static double minimum(margent_context *ctx, mg_lp *lp)
{
    mg_lp_outcome outcome;
    assert_ok(ctx, mg_lp_solve(ctx, lp, TIGHT, &outcome));
    if (outcome == MG_LP_INFEASIBLE) return INFINITY;
    assert_int_equal(outcome, MG_LP_OPTIMAL);
    return mg_lp_objective(lp);
}

double full_lp_distance(margent_context *ctx, const mg_targets *targets)
{
    mg_rows space = listed_space(ctx, targets);
    mg_lp *lp = full_lp(ctx, targets, &space);
    mg_rows_free(&space);
    for (int c = 0; c < (int)targets->layout->cell_count; c++) {
        if (!mg_is_known(targets, (size_t)c) || targets->sigma[c] == 0) continue;
        mg_lp_add_column(lp, 1 / targets->sigma[c], 0, INFINITY, 1, &c, (double[]){1});
        mg_lp_add_column(lp, 1 / targets->sigma[c], 0, INFINITY, 1, &c, (double[]){-1});
    }
    double distance = minimum(ctx, lp);
    mg_lp_free(lp);
    return distance;
}

static double extreme(margent_context *ctx, mg_lp *lp, const mg_rows *space, const int *scope,
                      int arity, const int *assignment, double sign)
{
    for (size_t r = 0; r < space->count; r++) {
        const int *a = mg_row(space, r);
        bool inside = true;
        for (int i = 0; i < arity; i++) inside &= a[scope[i]] == assignment[scope[i]];
        mg_lp_set_cost(lp, (int)r, inside ? sign : 0);
    }
    return sign * minimum(ctx, lp);
}

void full_lp_range(margent_context *ctx, const mg_targets *targets, const int *scope, int arity,
                   const int *assignment, double *low, double *high)
{
    mg_rows space = listed_space(ctx, targets);
    mg_lp *lp = full_lp(ctx, targets, &space);
    *low = extreme(ctx, lp, &space, scope, arity, assignment, 1);
    *high = extreme(ctx, lp, &space, scope, arity, assignment, -1);
    mg_rows_free(&space);
    mg_lp_free(lp);
}
