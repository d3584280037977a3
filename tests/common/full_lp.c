#include "common/full_lp.h"

#include "common/brute.h"
#include "common/testing.h"
#include "numeric/lp.h"

static const mg_lp_settings TIGHT = {.tolerance = 1e-10};

/* A row per cell and one for the total, then a column per assignment in the order of listing. */
static mg_lp *full_lp(margent_context *ctx, const mg_targets *targets)
{
    const mg_layout *layout = targets->layout;
    const mg_network *base = targets->space.base;
    mg_lp *lp;
    assert_ok(ctx, mg_lp_new(ctx, &lp));
    for (size_t c = 0; c < layout->cell_count; c++) {
        double p = targets->p[c];
        mg_lp_add_row(lp, isnan(p) ? -INFINITY : p, isnan(p) ? INFINITY : p, 0, NULL, NULL);
    }
    int *rows = calloc((size_t)layout->table_count + 1, sizeof *rows);
    if (!rows) fail_test("no memory");
    rows[layout->table_count] = mg_lp_add_row(lp, 1, 1, 0, NULL, NULL);
    int a[BRUTE_MOST_VARIABLES] = {0};
    do {
        bool allowed = !base || mg_score(&base->layout, base->log, a) > -INFINITY;
        for (int t = 0; t < layout->table_count; t++) rows[t] = (int)mg_cell_of(layout, t, a);
        mg_lp_add_column(lp, 0, 0, allowed ? INFINITY : 0, layout->table_count + 1, rows, NULL);
    } while (next_assignment(layout, a));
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
    mg_lp *lp = full_lp(ctx, targets);
    for (int c = 0; c < (int)targets->layout->cell_count; c++) {
        if (isnan(targets->p[c]) || targets->sigma[c] == 0) continue;
        mg_lp_add_column(lp, 1 / targets->sigma[c], 0, INFINITY, 1, &c, (double[]){1});
        mg_lp_add_column(lp, 1 / targets->sigma[c], 0, INFINITY, 1, &c, (double[]){-1});
    }
    double distance = minimum(ctx, lp);
    mg_lp_free(lp);
    return distance;
}

static double extreme(margent_context *ctx, mg_lp *lp, const mg_layout *layout, const int *scope,
                      int arity, const int *assignment, double sign)
{
    int a[BRUTE_MOST_VARIABLES] = {0}, column = 0;
    do {
        bool inside = true;
        for (int i = 0; i < arity; i++) inside &= a[scope[i]] == assignment[scope[i]];
        mg_lp_set_cost(lp, column++, inside ? sign : 0);
    } while (next_assignment(layout, a));
    return sign * minimum(ctx, lp);
}

void full_lp_range(margent_context *ctx, const mg_targets *targets, const int *scope, int arity,
                   const int *assignment, double *low, double *high)
{
    mg_lp *lp = full_lp(ctx, targets);
    *low = extreme(ctx, lp, targets->layout, scope, arity, assignment, 1);
    *high = extreme(ctx, lp, targets->layout, scope, arity, assignment, -1);
    mg_lp_free(lp);
}
