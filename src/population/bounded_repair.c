/* The closest tables that bounded weights can reach.
 *
 * The linear program has a bounded column per row, which is too many. So rows are pooled in classes
 * that share one ratio, and a class is split whenever the duals would send its rows different ways.
 * When none is, the solution is optimal for the rows themselves. */
#include "population/weights.h"

#include <math.h>

#include "core/buckets.h"
#include "lp/lp.h"
#include "population/bounded.h"

static const double LP_TOLERANCE = 1e-10;

typedef struct pooled {
    mg_bounded bounded;
    int *class_of, class_count;
    bool held_only;                  /* measure the held cells alone, each with sigma 1 */
    double least_sigma;              /* the unit of the costs */
    double *weights, *sums, *values; /* per cell, and last for the total */
    int *touched;
    double *scores, *probability; /* per row */
    mg_pool pool;
} pooled;

static bool counts(const pooled *p, size_t cell)
{
    const mg_margins *margins = p->bounded.margins;
    return !isnan(margins->p[cell]) && (!p->held_only || margins->sigma[cell] == 0);
}

/* A row per cell and one for the total, and the columns that pay for a miss. */
static void add_cells(const pooled *p, mg_lp *lp)
{
    const mg_margins *margins = p->bounded.margins;
    for (size_t c = 0; c < margins->layout->cell_count; c++) {
        const double minus = -1;
        bool used = counts(p, c);
        int row = mg_lp_add_row(lp, used ? margins->p[c] : -INFINITY,
                                used ? margins->p[c] : INFINITY, 0, NULL, NULL);
        if (!used || (margins->sigma[c] == 0 && !p->held_only)) continue;
        double cost = p->held_only ? 1 : p->least_sigma / margins->sigma[c];
        mg_lp_add_column(lp, cost, 0, INFINITY, 1, &row, NULL);
        mg_lp_add_column(lp, cost, 0, INFINITY, 1, &row, &minus);
    }
    mg_lp_add_row(lp, 1, 1, 0, NULL, NULL);
}

/* The column is the class's probability. Returns the class's share. */
static double add_class(pooled *p, mg_lp *lp, const size_t *rows, size_t count)
{
    const mg_layout *layout = p->bounded.margins->layout;
    double share = 0;
    int length = 0;
    for (size_t i = 0; i < count; i++) {
        share += p->bounded.share[rows[i]];
        for (int t = 0; t < layout->table_count; t++) {
            size_t cell = mg_cell_of(layout, t, mg_row(p->bounded.rows, rows[i]));
            if (p->sums[cell] == 0) p->touched[length++] = (int)cell;
            p->sums[cell] += p->bounded.share[rows[i]];
        }
    }
    for (int i = 0; i < length; i++) {
        p->values[i] = p->sums[p->touched[i]] / share;
        p->sums[p->touched[i]] = 0;
    }
    p->touched[length] = (int)layout->cell_count;
    p->values[length++] = 1;
    mg_lp_add_column(lp, 0, p->bounded.low * share, fmin(2, p->bounded.high * share), length,
                     p->touched, p->values);
    return share;
}

/* Moves the rows that want more weight out of a class that also has others. */
static void split_class(pooled *p, const size_t *rows, size_t count, double ratio, double threshold)
{
    double least = INFINITY, most = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        least = fmin(least, p->scores[rows[i]]);
        most = fmax(most, p->scores[rows[i]]);
    }
    bool can_rise = ratio < p->bounded.high * (1 - 1e-12) && most > threshold + LP_TOLERANCE;
    bool can_fall = ratio > p->bounded.low * (1 + 1e-12) && least < threshold - LP_TOLERANCE;
    double cut = can_rise ? threshold + LP_TOLERANCE : threshold - LP_TOLERANCE;
    if ((!can_rise && !can_fall) || least > cut || most <= cut) return;
    for (size_t i = 0; i < count; i++)
        if (p->scores[rows[i]] > cut) p->class_of[rows[i]] = p->class_count;
    p->class_count++;
}

/* Solves over the present classes, leaves the rows' probabilities and the cells' duals, and splits
 * classes. *distance is NaN if the program was not solved. */
static margent_error solve_and_split(margent_context *ctx, pooled *p, double *distance)
{
    margent_error err = MARGENT_OK;
    size_t classes = (size_t)p->class_count, cells = p->bounded.margins->layout->cell_count;
    mg_pool pool = {0};
    mg_lp *lp = NULL;
    mg_lp_outcome outcome;
    mg_buckets members;
    double *shares = MG_NEW(&pool, double, classes);
    *distance = NAN;
    MG_CHECK(mg_buckets_build(ctx, &pool, p->class_of, p->bounded.rows->count, classes, &members));
    MG_CHECK(mg_lp_new(ctx, &lp));
    add_cells(p, lp);
    int first = mg_lp_column_count(lp);
    for (size_t k = 0; k < classes; k++)
        shares[k] = add_class(p, lp, mg_bucket(&members, k), mg_bucket_size(&members, k));
    MG_CHECK(mg_lp_solve(ctx, lp, (mg_lp_settings){.tolerance = LP_TOLERANCE}, &outcome));
    if (outcome != MG_LP_OPTIMAL) goto done;

    *distance = mg_lp_objective(lp);
    for (size_t c = 0; c < cells; c++) p->weights[c] = counts(p, c) ? mg_lp_dual(lp, (int)c) : 0;
    ctx->oracle_calls++;
    mg_row_scores(ctx, &p->bounded.index, p->weights, NULL, p->scores);
    for (size_t k = 0; k < classes; k++) {
        const size_t *rows = mg_bucket(&members, k), count = mg_bucket_size(&members, k);
        double ratio = mg_lp_value(lp, first + (int)k) / shares[k];
        ratio = fmin(fmax(ratio, p->bounded.low), p->bounded.high);
        for (size_t i = 0; i < count; i++)
            p->probability[rows[i]] = ratio * p->bounded.share[rows[i]];
        split_class(p, rows, count, ratio, -mg_lp_dual(lp, (int)cells));
    }
done:
    mg_lp_free(lp);
    mg_pool_free(&pool);
    return err;
}

/* *distance is that of the last program solved, in the unit of the costs, or NaN. */
static margent_error refine(margent_context *ctx, pooled *p, double *distance)
{
    *distance = NAN;
    for (;;) {
        int before = p->class_count;
        double reached;
        MG_TRY(solve_and_split(ctx, p, &reached));
        if (isnan(reached)) return MARGENT_OK;
        *distance = reached;
        if (p->class_count == before || reached <= LP_TOLERANCE / 100) return MARGENT_OK;
        if (mg_progress(ctx, "repair", NAN, reached / p->least_sigma, NAN)) return MARGENT_OK;
    }
}

static margent_error prepare(margent_context *ctx, pooled *p)
{
    const mg_margins *margins = p->bounded.margins;
    size_t rows = p->bounded.rows->count, cells = margins->layout->cell_count;
    p->class_of = MG_NEW(&p->pool, int, rows);
    p->scores = MG_NEW(&p->pool, double, rows);
    p->probability = MG_NEW(&p->pool, double, rows);
    p->weights = MG_NEW(&p->pool, double, cells);
    p->sums = MG_NEW(&p->pool, double, cells);
    p->values = MG_NEW(&p->pool, double, cells + 1);
    p->touched = MG_NEW(&p->pool, int, cells + 1);
    MG_TRY(mg_pool_check(ctx, &p->pool));
    for (size_t r = 0; r < rows; r++) p->class_of[r] = p->bounded.share[r] > 0 ? 0 : -1;
    for (size_t c = 0; c < cells; c++)
        if (!isnan(margins->p[c]) && margins->sigma[c] > 0)
            p->least_sigma = fmin(p->least_sigma, margins->sigma[c]);
    return MARGENT_OK;
}

margent_error mg_repair_bounded(margent_context *ctx, const mg_margins *margins,
                                const margent_options *options, mg_proof *proof)
{
    if (options->norm != MARGENT_NORM_L1)
        return mg_fail(ctx, MARGENT_ERROR_USAGE,
                       "with weight bounds, tables are repaired in the l1 norm only");
    margent_error err = MARGENT_OK;
    pooled p = {.class_count = 1, .held_only = true, .least_sigma = 1};
    double distance;
    proof->method = "simplex";
    MG_CHECK(mg_bounded_open(ctx, margins, &p.bounded));
    MG_CHECK(prepare(ctx, &p));
    /* First come classes fine enough to meet the held cells, or the proof that none are. */
    MG_CHECK(refine(ctx, &p, &distance));
    if (distance <= LP_TOLERANCE) {
        p.held_only = false;
        MG_CHECK(refine(ctx, &p, &distance));
        if (!isnan(distance)) MG_CHECK(mg_bounded_witness(ctx, &p.bounded, p.probability, proof));
    }
    if (distance > LP_TOLERANCE) err = mg_bounded_certificate(ctx, &p.bounded, p.weights, proof);
done:
    mg_bounded_free(&p.bounded);
    mg_pool_free(&p.pool);
    return err;
}
