#include "task/fit/sparse_hessian.h"

#include <string.h>

#include "base/cost.h"
#include "space/records/rows.h"

bool mg_sparse_hessian_applies(const mg_dual *dual)
{
    const mg_space *space = &dual->targets->space;
    return mg_space_is_listed(space) && !mg_space_is_bounded(space) && dual->layout->features &&
           dual->scale.pull == 0;
}

double mg_sparse_hessian_cost(const mg_dual *dual)
{
    double entries = (double)mg_most_entries(dual->layout);
    return dual->oracle->cost + MG_SCATTER_COST * entries * entries / 2 *
                                    (double)mg_rows_oracle_rows(dual->oracle)->count;
}

/* The row of a cell that is not free stays empty, and so its potential as it is. */
static margent_error open_equations(const mg_dual *dual, mg_sparse_hessian *h)
{
    const mg_rows *rows = mg_rows_oracle_rows(dual->oracle);
    h->cells = dual->layout->cell_count;
    h->matrix.ctx = dual->ctx;
    h->weights = MG_NEW(&h->pool, double, rows->count + h->cells);
    h->vector = MG_NEW(&h->pool, double, h->cells + 1);
    bool *is_free = MG_NEW(&h->pool, bool, h->cells);
    mg_entry *entries = MG_NEW(&h->pool, mg_entry, mg_most_entries(dual->layout));
    MG_TRY(mg_pool_check(dual->ctx, &h->pool));
    for (size_t c = 0; c < h->cells; c++) is_free[c] = mg_is_free(dual->targets, c);
    for (size_t r = 0; r < rows->count; r++) {
        size_t count = mg_entries_of(dual->layout, mg_row(rows, r), entries);
        for (const mg_entry *e = entries; e < entries + count; e++)
            if (is_free[e->row]) mg_sparse_put(&h->matrix, e->row, e->value);
        if (!mg_is_unnormalised(dual)) mg_sparse_put(&h->matrix, (int)h->cells, 1);
        mg_sparse_close(&h->matrix);
    }
    for (size_t c = 0; c < h->cells; c++) {
        if (is_free[c]) mg_sparse_put(&h->matrix, (int)c, 1);
        mg_sparse_close(&h->matrix);
    }
    MG_TRY(h->matrix.err);
    return mg_normal_open(dual->ctx, &h->matrix, (int)h->cells + 1, INFINITY, &h->normal);
}

margent_error mg_sparse_hessian_update(const mg_dual *dual, const mg_point *point, double ridge,
                                       double blur, mg_sparse_hessian *hessian)
{
    if (!hessian->weights) MG_TRY(open_equations(dual, hessian));
    size_t rows = mg_rows_oracle_rows(dual->oracle)->count;
    double *weights = hessian->weights;
    mg_rows_oracle_probabilities(dual->ctx, dual->oracle, point->theta, weights);
    if (point->mass != 1) mg_scale(weights, rows, point->mass);
    for (size_t c = 0; c < hessian->cells; c++) {
        weights[rows + c] = ridge;
        if (dual->penalties && mg_is_free(dual->targets, c))
            weights[rows + c] +=
                point->scale * mg_blurred_give(&dual->penalties[c], point->theta[c], blur);
    }
    hessian->factored = mg_normal_factor(dual->ctx, &hessian->normal, weights);
    return MARGENT_OK;
}

void mg_sparse_hessian_solve(const mg_sparse_hessian *hessian, double *vector)
{
    if (!hessian->factored) return;
    memcpy(hessian->vector, vector, hessian->cells * sizeof *vector);
    hessian->vector[hessian->cells] = 0;
    mg_normal_solve(&hessian->normal, hessian->vector);
    memcpy(vector, hessian->vector, hessian->cells * sizeof *vector);
}

void mg_sparse_hessian_free(mg_sparse_hessian *hessian)
{
    mg_normal_free(&hessian->normal);
    mg_sparse_free(&hessian->matrix);
    mg_pool_free(&hessian->pool);
}
