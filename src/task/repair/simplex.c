/* The reduced primal of (D-close), the closest mixture of some assignments, by the simplex method.
 */
#include <math.h>

#include "numeric/lp.h"
#include "task/repair/routes.h"

/* GLPK's tolerances are absolute, so the total is scaled up until they are far below ours. */
static const double TOTAL = 1024;
static const mg_lp_settings SETTINGS = {.tolerance = 1e-10};
static const double CLOSED = 1e-11;
enum { COLUMNS_PER_ROUND = 30 };

typedef struct reduced {
    mg_bracket *bracket;
    mg_lp *lp;
    int *row_of; /* per cell; -1 if it is unknown */
    int total_row, first_column;
    mg_rows *columns; /* in the program's order */
    int *entries;
    double *weights;
    double level; /* the score that an assignment must beat to be of use */
    mg_best best;
} reduced;

static void write_cells(reduced *r)
{
    for (size_t c = 0; c < r->bracket->layout->cell_count; c++) {
        mg_penalty penalty = r->bracket->penalties[c];
        double target = TOTAL * penalty.target;
        r->row_of[c] = isnan(target) ? -1 : mg_lp_add_row(r->lp, target, target, 0, NULL, NULL);
        for (int sign = -1; sign <= 1 && !isnan(target); sign += 2)
            mg_lp_add_column(r->lp, penalty.slope, 0, INFINITY, 1, &r->row_of[c], (double[]){sign});
    }
    r->total_row = mg_lp_add_row(r->lp, TOTAL, TOTAL, 0, NULL, NULL);
    r->first_column = mg_lp_column_count(r->lp);
}

static void write_column(reduced *r, const int *assignment)
{
    const mg_layout *layout = r->bracket->layout;
    int count = 0;
    for (int t = 0; t < layout->table_count; t++) {
        int row = r->row_of[mg_cell_of(layout, t, assignment)];
        if (row >= 0) r->entries[count++] = row;
    }
    r->entries[count++] = r->total_row;
    mg_lp_add_column(r->lp, 0, 0, INFINITY, count, r->entries, NULL);
}

/* Appends to the columns the assignments that would improve the mixture. */
static margent_error price(reduced *r)
{
    mg_bracket *bracket = r->bracket;
    MG_TRY(mg_improving(bracket->ctx, bracket->oracle, r->weights, r->level, COLUMNS_PER_ROUND,
                        &r->best, r->columns));
    return mg_offer_weights(bracket, r->weights, r->best.bound);
}

static margent_error read_solution(reduced *r)
{
    for (size_t c = 0; c < r->bracket->layout->cell_count; c++)
        r->weights[c] = r->row_of[c] < 0 ? 0 : mg_lp_dual(r->lp, r->row_of[c]);
    r->level = -mg_lp_dual(r->lp, r->total_row);
    for (size_t j = 0; j < r->columns->count; j++)
        r->columns->weight[j] = mg_lp_value(r->lp, r->first_column + (int)j);
    return mg_offer_rows(r->bracket, r->columns);
}

static margent_error generate(reduced *r)
{
    mg_bracket *bracket = r->bracket;
    write_cells(r);
    if (!r->columns->count) MG_TRY(price(r));
    for (size_t written = 0;;) {
        MG_TRY(mg_rows_merge(bracket->ctx, r->columns, NULL));
        if (written == r->columns->count) return MARGENT_OK;
        while (written < r->columns->count) write_column(r, mg_row(r->columns, written++));
        mg_lp_outcome outcome;
        MG_TRY(mg_lp_solve(r->bracket->ctx, r->lp, SETTINGS, &outcome));
        if (outcome != MG_LP_OPTIMAL) return MARGENT_OK;
        MG_TRY(read_solution(r));
        if (mg_lp_objective(r->lp) <= TOTAL * bracket->negligible) return MARGENT_OK;
        MG_TRY(price(r));
        if (r->best.bound - r->level <= CLOSED * mg_lp_objective(r->lp) / TOTAL) return MARGENT_OK;
        if (mg_bracket_progress(bracket)) return MARGENT_OK;
    }
}

margent_error mg_repair_by_simplex(mg_bracket *bracket, mg_rows *columns)
{
    const mg_layout *layout = bracket->layout;
    mg_pool pool = {0};
    reduced r = {.bracket = bracket,
                 .row_of = MG_NEW(&pool, int, layout->cell_count),
                 .columns = columns,
                 .entries = MG_NEW(&pool, int, (size_t)layout->table_count + 1),
                 .weights = MG_NEW(&pool, double, layout->cell_count),
                 .level = -INFINITY,
                 .best.assignment = MG_NEW(&pool, int, (size_t)layout->variable_count)};
    margent_error err = mg_pool_check(bracket->ctx, &pool);
    if (!err) err = mg_lp_new(bracket->ctx, &r.lp);
    if (!err) err = generate(&r);
    mg_lp_free(r.lp);
    mg_pool_free(&pool);
    return err;
}
