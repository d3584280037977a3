#include "task/support/thin.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "task/support/nnls.h"

typedef struct ordering {
    const mg_rows *rows;
    const int *variables;
} ordering;

static int compare_variables(const void *left, const void *right, void *states)
{
    int a = *(const int *)left, b = *(const int *)right;
    int difference = ((const int *)states)[b] - ((const int *)states)[a];
    return difference ? difference : a - b;
}

static int compare_similar(const void *left, const void *right, void *data)
{
    const ordering *by = data;
    const int *a = mg_row(by->rows, *(const size_t *)left);
    const int *b = mg_row(by->rows, *(const size_t *)right);
    int i = 0;
    while (i + 1 < by->rows->width && a[by->variables[i]] == b[by->variables[i]]) i++;
    return a[by->variables[i]] - b[by->variables[i]];
}

/* Variables with many states have the large tables, so rows that share them touch fewest cells. */
static void order_by_similarity(const mg_layout *layout, const mg_rows *rows, int *variables,
                                size_t *order)
{
    for (int v = 0; v < rows->width; v++) variables[v] = v;
    qsort_r(variables, (size_t)rows->width, sizeof *variables, compare_variables, layout->states);
    for (size_t r = 0; r < rows->count; r++) order[r] = r;
    qsort_r(order, rows->count, sizeof *order, compare_similar, &(ordering){rows, variables});
}

/* Thins the batch in place, or leaves it if that fails or `surely` is false and it is unlikely. */
static margent_error thin_batch(margent_context *ctx, const mg_layout *layout, const double *known,
                                double slack, bool surely, double *target, mg_rows *batch)
{
    double total = 0;
    for (size_t r = 0; r < batch->count; r++) total += batch->weight[r];
    mg_rows_tabulate(batch, layout, target);
    size_t touched = 0;
    for (size_t c = 0; c < layout->cell_count; c++) {
        target[c] = known && isnan(known[c]) ? NAN : target[c] / total;
        touched += fabs(target[c]) > 0;
    }
    if (!surely && 4 * touched > 3 * batch->count) return MARGENT_OK;

    mg_nnls nnls;
    margent_error err;
    MG_CHECK(mg_nnls_init(ctx, &nnls, layout, target));
    MG_CHECK(mg_nnls_sift(ctx, &nnls, batch, slack, INT_MAX));
    if (nnls.error > slack) goto done;
    mg_nnls_take_rows(&nnls, batch);
    for (size_t r = 0; r < batch->count; r++) batch->weight[r] *= total;
done:
    mg_nnls_free(&nnls);
    return err;
}

margent_error mg_thin(margent_context *ctx, const mg_layout *layout, const double *known,
                      size_t batch, double slack, mg_rows *rows)
{
    if (rows->count < 2) return MARGENT_OK;
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    mg_rows part = {.width = rows->width}, kept = {.width = rows->width};
    int *variables = MG_NEW(&pool, int, (size_t)rows->width);
    size_t *order = MG_NEW(&pool, size_t, rows->count);
    double *target = MG_NEW(&pool, double, layout->cell_count);
    MG_CHECK(mg_pool_check(ctx, &pool));
    order_by_similarity(layout, rows, variables, order);

    size_t batches = 1 + (rows->count - 1) / batch;
    for (size_t b = 0; b < batches; b++) {
        if (mg_should_stop(ctx)) goto done;
        part.count = 0;
        for (size_t i = rows->count * b / batches; i < rows->count * (b + 1) / batches; i++)
            MG_CHECK(mg_rows_add(ctx, &part, mg_row(rows, order[i]), rows->weight[order[i]]));
        MG_CHECK(thin_batch(ctx, layout, known, slack, batches == 1, target, &part));
        for (size_t r = 0; r < part.count; r++)
            MG_CHECK(mg_rows_add(ctx, &kept, mg_row(&part, r), part.weight[r]));
    }
    mg_rows_free(rows);
    *rows = kept;
    kept = (mg_rows){0};
done:
    mg_rows_free(&part);
    mg_rows_free(&kept);
    mg_pool_free(&pool);
    return err;
}
