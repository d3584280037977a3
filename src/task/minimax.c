/* Chebyshev approximation by column generation, with iterative refinement. The errors at stake may
 * be 1e-14, far below what the simplex method resolves, so each program is for a correction to the
 * present mixture, in units of that mixture's error. */
#include "task/minimax.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "numeric/lp.h"

static const mg_lp_settings SETTINGS = {.tolerance = 1e-9};
static const double MOST_FALL = 1e4; /* of a row's weight in one correction */
static const double LEAST_GAIN = 1e-9;
enum { COLUMNS_PER_ROUND = 30, PATIENCE = 3 };

/* The program has rows 2 c and 2 c + 1 for the two sides of cell c, and then one for the total.
 * Column 0 is the largest error, and the mixture's rows follow. */
typedef struct minimax {
    margent_context *ctx;
    const mg_targets *targets;
    mg_rows *rows;
    mg_lp *lp;
    int total_row;
    int *entries;
    long double *sums; /* per cell */
    double *weights;
} minimax;

static void write_frame(minimax *m)
{
    mg_lp_add_column(m->lp, 1, 0, INFINITY, 0, NULL, NULL);
    for (int row = 0; row < m->total_row; row++)
        mg_lp_add_row(m->lp, -INFINITY, INFINITY, 1, (int[]){0}, (double[]){row % 2 ? -1 : 1});
    mg_lp_add_row(m->lp, 0, 0, 0, NULL, NULL);
}

static void write_column(minimax *m, const int *assignment)
{
    int count = 0;
    for (int t = 0; t < m->targets->layout->table_count; t++) {
        int cell = (int)mg_cell_of(m->targets->layout, t, assignment);
        m->entries[count++] = 2 * cell;
        m->entries[count++] = 2 * cell + 1;
    }
    m->entries[count++] = m->total_row;
    mg_lp_add_column(m->lp, 0, 0, INFINITY, count, m->entries, NULL);
}

/* States the program around the present mixture, and returns its error. */
static double centre(minimax *m)
{
    const mg_layout *layout = m->targets->layout;
    const double *p = m->targets->p;
    long double total = 0;
    double error = 0;
    for (size_t c = 0; c < layout->cell_count; c++) m->sums[c] = 0;
    for (size_t r = 0; r < m->rows->count; r++) total += m->rows->weight[r];
    for (size_t r = 0; r < m->rows->count; r++) {
        m->rows->weight[r] = (double)(m->rows->weight[r] / total);
        for (int t = 0; t < layout->table_count; t++)
            m->sums[mg_cell_of(layout, t, mg_row(m->rows, r))] += m->rows->weight[r];
    }
    for (size_t c = 0; c < layout->cell_count; c++)
        error = fmax(error, fabs((double)(p[c] - m->sums[c])));
    if (error == 0) return 0;
    for (int c = 0; c < (int)layout->cell_count; c++) {
        if (isnan(p[c])) continue;
        double lack = (double)(p[c] - m->sums[c]) / error;
        mg_lp_set_row_bounds(m->lp, 2 * c, lack, INFINITY);
        mg_lp_set_row_bounds(m->lp, 2 * c + 1, -INFINITY, lack);
    }
    for (size_t r = 0; r < m->rows->count; r++) {
        if ((int)r + 1 == mg_lp_column_count(m->lp)) write_column(m, mg_row(m->rows, r));
        mg_lp_set_column_bounds(m->lp, (int)r + 1, -fmin(m->rows->weight[r] / error, MOST_FALL),
                                INFINITY);
    }
    return error;
}

/* Applies the correction, and takes the duals as weights. Returns their l1 norm. */
static double read_solution(minimax *m, double error)
{
    double size = 0;
    for (size_t r = 0; r < m->rows->count; r++)
        m->rows->weight[r] = fmax(0, m->rows->weight[r] + error * mg_lp_value(m->lp, (int)r + 1));
    for (int c = 0; c < m->total_row / 2; c++) {
        double weight = mg_lp_dual(m->lp, 2 * c) + mg_lp_dual(m->lp, 2 * c + 1);
        m->weights[c] = fabs(weight) > LEAST_GAIN ? weight : 0;
        size += fabs(m->weights[c]);
    }
    return size;
}

static margent_error generate(minimax *m, mg_oracle *oracle, double tolerance, mg_best *best)
{
    double least = INFINITY, lower = 0;
    write_frame(m);
    for (int idle = 0; idle < PATIENCE; idle++) {
        double error = centre(m);
        /* Half the room that is left goes to a fit of this mixture's cells. */
        if (error <= (tolerance + lower) / 2 || mg_progress(m->ctx, "tolerance", lower, error, NAN))
            break;
        mg_lp_outcome outcome;
        MG_TRY(mg_lp_solve(m->ctx, m->lp, SETTINGS, &outcome));
        if (outcome != MG_LP_OPTIMAL) break;
        double size = read_solution(m, error), level = -mg_lp_dual(m->lp, m->total_row);
        size_t before = m->rows->count;
        MG_TRY(mg_improving(m->ctx, oracle, m->weights, level + LEAST_GAIN, COLUMNS_PER_ROUND, best,
                            m->rows));
        for (size_t r = before; r < m->rows->count; r++) m->rows->weight[r] = 0;
        MG_TRY(mg_rows_merge(m->ctx, m->rows, NULL));
        if (size > 0)
            lower = fmax(lower, (mg_claimed(m->targets, m->weights) - best->bound) / size);
        if (lower > 1.1 * tolerance) break;
        if (m->rows->count > before || error < least * (1 - LEAST_GAIN)) idle = -1;
        least = fmin(least, error);
    }
    return MARGENT_OK;
}

margent_error mg_minimax(margent_context *ctx, const mg_targets *targets, mg_oracle *oracle,
                         double tolerance, mg_proof *proof)
{
    const mg_layout *layout = targets->layout;
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    mg_best best = {.assignment = MG_NEW(&pool, int, layout->variable_count)};
    minimax m = {.ctx = ctx,
                 .targets = targets,
                 .rows = &proof->rows,
                 .total_row = 2 * (int)layout->cell_count,
                 .entries = MG_NEW(&pool, int, 2 * (size_t)layout->table_count + 1),
                 .sums = MG_NEW(&pool, long double, layout->cell_count)};
    MG_CHECK(mg_pool_check(ctx, &pool));
    if (!proof->certificate) MG_CHECK(mg_doubles(ctx, layout->cell_count, &proof->certificate));
    m.weights = proof->certificate;
    proof->method = "simplex";
    MG_CHECK(mg_lp_new(ctx, &m.lp));
    MG_CHECK(generate(&m, oracle, tolerance, &best));
    mg_rows_drop_empty(m.rows);
done:
    mg_lp_free(m.lp);
    mg_pool_free(&pool);
    return err;
}
