#include "task/fit/weights.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "space/records/calibration.h"

/* Looks from `start` on and then from the top, which is quick because a fit keeps the order. */
static size_t find_row(const mg_rows *rows, const int *row, size_t start)
{
    for (size_t i = 0; i < rows->count; i++) {
        size_t r = start + i < rows->count ? start + i : start + i - rows->count;
        if (memcmp(mg_row(rows, r), row, (size_t)rows->width * sizeof *row) == 0) return r;
    }
    return SIZE_MAX;
}

margent_error mg_record_weights(margent_context *ctx, const margent_problem *problem,
                                const mg_space *space, const mg_proof *fit, double *weights)
{
    const mg_rows *fitted = &fit->rows;
    margent_error err = MARGENT_OK;
    const mg_records *records = &problem->records;
    mg_pool pool = {0};
    double *probability = MG_NEW(&pool, double, problem->distinct.count);
    double *design = MG_NEW(&pool, double, problem->distinct.count), design_total = 0;
    MG_CHECK(mg_pool_check(ctx, &pool));
    for (size_t f = 0, next = 0; f < fitted->count; f++) {
        size_t row = find_row(&problem->distinct, mg_row(fitted, f), next);
        if (row == SIZE_MAX)
            MG_CHECK(mg_fail(ctx, MARGENT_ERROR_NUMERIC, "the fit has a row that no record has"));
        probability[row] += fitted->weight[f];
        next = row + 1;
    }
    for (size_t r = 0; r < records->count; r++) {
        design_total += records->design_weight[r];
        if (records->row_of[r] != SIZE_MAX) design[records->row_of[r]] += records->design_weight[r];
    }
    double total = isnan(problem->total) ? design_total : problem->total * mg_proof_total(fit);
    for (size_t r = 0; r < records->count; r++) {
        size_t row = records->row_of[r];
        weights[r] = row == SIZE_MAX || records->design_weight[r] == 0
                         ? 0
                         : total * probability[row] * (records->design_weight[r] / design[row]);
    }
    if (space->limits.count) err = mg_share_within_limits(ctx, space, total, weights);
done:
    mg_pool_free(&pool);
    return err;
}
