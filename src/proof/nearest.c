/* The conditions give each record an interval for y(record) + y0. A linear program looks for
 * multipliers, and takes a record as a row only once they miss its interval. */
#include "proof/nearest.h"

#include <math.h>
#include <stdint.h>

#include "numeric/lp.h"
#include "space/records/rows.h"

/* Of a ratio's logarithm: what the program may use, and the miss that is accepted. */
static const double PLAY = 1e-7, MOST_MISS = 1e-5;
/* A ratio below this counts as 0, which multipliers can only approach. */
static const double LEAST_RATIO = 1e-9;
enum { LEAST_BATCH = 32 };

typedef struct conditions {
    const mg_targets *targets;
    const mg_records *records;
    double *low, *high; /* per record */
    bool *taken;
    double *y; /* per cell, and last y0 */
    int *columns;
    mg_lp *lp;
} conditions;

static double design_of(const conditions *k, size_t record)
{
    const mg_space *space = &k->targets->space;
    size_t row = k->records->row_of[record];
    if (row == SIZE_MAX || !(k->records->design_weight[record] > 0)) return 0;
    return exp(mg_row_log_measure(space->records, space->base, row)) *
           k->records->design_weight[record] / space->records->weight[row];
}

/* False if a record has a weight that its own design weight rules out. */
static bool set_intervals(conditions *k, const double *weights, double tolerance)
{
    const mg_space *space = &k->targets->space;
    double fitted_sum = 0, design_sum = 0, play = MOST_MISS + 2 * tolerance;
    double least = space->weight_low, most = space->weight_high > 0 ? space->weight_high : INFINITY;
    for (size_t r = 0; r < k->records->count; r++) {
        fitted_sum += weights[r];
        design_sum += design_of(k, r);
    }
    for (size_t r = 0; r < k->records->count; r++) {
        double design = design_of(k, r), ratio = weights[r] / fitted_sum / (design / design_sum);
        k->low[r] = -INFINITY;
        k->high[r] = INFINITY;
        if (design == 0 && weights[r] == 0) continue;
        if (!isfinite(ratio) || ratio < least * (1 - play) || ratio > most * (1 + play))
            return false;
        if (ratio > fmax(LEAST_RATIO, least * (1 + play))) k->low[r] = log(ratio) - PLAY;
        if (ratio < most * (1 - play)) k->high[r] = log(fmax(ratio, LEAST_RATIO)) + PLAY;
    }
    return true;
}

static void take_record(conditions *k, size_t record, const int *row)
{
    const mg_layout *layout = k->targets->layout;
    int count = 0;
    for (int t = 0; t < layout->table_count; t++)
        k->columns[count++] = (int)mg_cell_of(layout, t, row);
    k->columns[count++] = (int)layout->cell_count;
    mg_lp_add_row(k->lp, k->low[record], k->high[record], count, k->columns, NULL);
    k->taken[record] = true;
}

/* Takes a batch of the records that y misses, and returns how many. `holds` says there are none. */
static size_t take_missed(conditions *k, size_t *next, bool *holds)
{
    const mg_layout *layout = k->targets->layout;
    size_t taken = 0, count = k->records->count;
    *holds = true;
    for (size_t i = 0; i < count && taken < LEAST_BATCH + layout->cell_count / 4; i++) {
        size_t r = *next = (*next + 1) % count;
        if (k->records->row_of[r] == SIZE_MAX) continue;
        const int *row = mg_row(k->targets->space.records, k->records->row_of[r]);
        double score = mg_score(layout, k->y, row) + k->y[layout->cell_count];
        if (score >= k->low[r] - MOST_MISS && score <= k->high[r] + MOST_MISS) continue;
        *holds = false;
        if (k->taken[r]) continue;
        take_record(k, r, row);
        taken++;
    }
    return taken;
}

margent_error mg_weights_are_nearest(margent_context *ctx, const mg_targets *targets,
                                     const mg_records *records, const double *weights,
                                     double tolerance, bool *holds)
{
    margent_error err = MARGENT_OK;
    size_t cells = targets->layout->cell_count, next = 0;
    mg_pool pool = {0};
    conditions k = {.targets = targets,
                    .records = records,
                    .low = MG_NEW(&pool, double, records->count),
                    .high = MG_NEW(&pool, double, records->count),
                    .taken = MG_NEW(&pool, bool, records->count),
                    .y = MG_NEW(&pool, double, cells + 1),
                    .columns = MG_NEW(&pool, int, targets->layout->table_count + 1)};
    MG_CHECK(mg_pool_check(ctx, &pool));
    *holds = set_intervals(&k, weights, tolerance);
    if (!*holds) goto done;
    MG_CHECK(mg_lp_new(ctx, &k.lp));
    for (size_t c = 0; c <= cells; c++) {
        double reach = c < cells && isnan(targets->p[c]) ? 0 : INFINITY;
        mg_lp_add_column(k.lp, 0, -reach, reach, 0, NULL, NULL);
    }
    mg_lp_outcome outcome = MG_LP_OPTIMAL;
    while (outcome == MG_LP_OPTIMAL && take_missed(&k, &next, holds)) {
        MG_CHECK(mg_lp_solve(ctx, k.lp, (mg_lp_settings){.dual = true}, &outcome));
        for (size_t c = 0; c <= cells; c++) k.y[c] = mg_lp_value(k.lp, (int)c);
    }
    if (outcome == MG_LP_STOPPED)
        err = mg_fail(ctx, MARGENT_ERROR_STOPPED, "stopped before the weights were checked");
done:
    mg_lp_free(k.lp);
    mg_pool_free(&pool);
    return err;
}
