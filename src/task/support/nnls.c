#include "task/support/nnls.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "numeric/dense.h"

/* A row is independent of the others if this share of its squared length is left after projection.
 */
static const double INDEPENDENT = 1e-9;

/* One offer: the candidates, and what is left of them outside the span of the rows in use. */
typedef struct offer {
    int count, taken;
    int *cells;     /* count x tables, with -1 for an unknown cell */
    double *within; /* count x rows: coordinates in the span */
    double *gram;   /* count x count: inner products outside the span */
    double *gain;   /* per candidate: its inner product with the least-squares residual */
    double *factor; /* taken x count: the new rows of U */
    int *order;     /* the candidates taken */
} offer;

static void update_residual(mg_nnls *nnls)
{
    size_t cell_count = nnls->layout->cell_count, tables = nnls->tables;
    double *residual = nnls->residual, missing = 1;
    memcpy(residual, nnls->target, cell_count * sizeof *residual);
    for (size_t r = 0; r < nnls->rows.count; r++) {
        const int *cells = nnls->cells + r * tables;
        double weight = nnls->rows.weight[r];
        for (size_t t = 0; t < tables; t++) residual[cells[t]] -= weight;
        if (!tables) mg_add_assignment(nnls->layout, mg_row(&nnls->rows, r), -weight, residual);
        missing -= weight;
    }
    double largest = 0;
    nnls->squares = missing * missing;
    for (size_t c = 0; c < cell_count; c++) {
        if (isnan(residual[c])) residual[c] = 0;
        if (fabs(residual[c]) > largest) largest = fabs(residual[c]);
        nnls->squares += residual[c] * residual[c];
    }
    nnls->threshold = -missing;
    nnls->error = largest + fabs(missing);
}

margent_error mg_nnls_init(margent_context *ctx, mg_nnls *nnls, const mg_layout *layout,
                           const double *target)
{
    *nnls = (mg_nnls){.layout = layout, .target = target, .most_rows = 1};
    nnls->rows.width = layout->variable_count;
    nnls->tables = layout->features ? 0 : (size_t)layout->table_count;
    if (layout->cell_count > INT_MAX)
        return mg_fail(ctx, MARGENT_ERROR_TOO_WIDE, "the tables have more than %d cells", INT_MAX);
    for (size_t c = 0; c < layout->cell_count; c++) nnls->most_rows += !isnan(target[c]);
    nnls->residual = MG_NEW(&nnls->pool, double, layout->cell_count);
    nnls->dense = MG_NEW(&nnls->pool, double, layout->features ? layout->cell_count : 0);
    MG_TRY(mg_pool_check(ctx, &nnls->pool));
    update_residual(nnls);
    return MARGENT_OK;
}

void mg_nnls_free(mg_nnls *nnls)
{
    mg_rows_free(&nnls->rows);
    mg_pool_free(&nnls->pool);
    mg_pool_free(&nnls->sized);
}

size_t mg_nnls_batch(const mg_nnls *nnls)
{
    return 32 + nnls->rows.count / 8;
}

void mg_nnls_locate(const mg_nnls *nnls, const mg_rows *rows, int *cells)
{
    for (size_t r = 0; r < rows->count; r++)
        for (int t = 0; t < (int)nnls->tables; t++)
            *cells++ = (int)mg_cell_of(nnls->layout, t, mg_row(rows, r));
}

void mg_nnls_take_rows(mg_nnls *nnls, mg_rows *rows)
{
    double total = 0;
    for (size_t r = 0; r < nnls->rows.count; r++) total += nnls->rows.weight[r];
    for (size_t r = 0; r < nnls->rows.count; r++) nnls->rows.weight[r] /= total;
    mg_rows_free(rows);
    *rows = nnls->rows;
    nnls->rows = (mg_rows){0};
}

static margent_error make_room(margent_context *ctx, mg_nnls *nnls, size_t needed)
{
    if (needed <= nnls->capacity) return MARGENT_OK;
    /* Never a multiple of 16: such strides collide in the cache. */
    size_t capacity = (needed + needed / 4) / 16 * 16 + 24, used = nnls->rows.count;
    double doubles = (double)capacity * (double)capacity + (double)used * (double)used;
    double ints = (double)(capacity + used) * (double)nnls->tables;
    MG_TRY(mg_require_memory(ctx, 8 * doubles + 4 * ints, "the search for few rows"));
    MG_TRY(mg_rows_reserve(ctx, &nnls->rows, capacity));
    mg_pool sized = {0};
    double *factor = MG_NEW(&sized, double, capacity *capacity);
    double *pull = MG_NEW(&sized, double, capacity), *step = MG_NEW(&sized, double, capacity);
    int *cells = MG_NEW(&sized, int, nnls->tables *capacity);
    if (sized.failed) {
        mg_pool_free(&sized);
        return mg_out_of_memory(ctx);
    }
    for (size_t r = 0; r < used; r++)
        memcpy(factor + r * capacity + r, nnls->factor + r * nnls->capacity + r,
               (used - r) * sizeof *factor);
    if (used) memcpy(cells, nnls->cells, used * nnls->tables * sizeof *cells);
    mg_pool_free(&nnls->sized);
    nnls->sized = sized;
    nnls->capacity = capacity;
    nnls->factor = factor;
    nnls->pull = pull;
    nnls->step = step;
    nnls->cells = cells;
    return MARGENT_OK;
}

/* products[i * stride] is the inner product of `row` with the i-th of `others`. */
MG_VECTORISED_WIDELY
static void inner_products(const int *row, const int *others, size_t count, size_t tables,
                           double *products, size_t stride)
{
    for (size_t i = 0; i < count; i++, others += tables) {
        int shared = 1;
        for (size_t t = 0; t < tables; t++) shared += row[t] == others[t];
        products[i * stride] = shared;
    }
}

static double gain_of(const mg_nnls *nnls, const int *row, const int *cells)
{
    if (!nnls->tables) return mg_score(nnls->layout, nnls->residual, row) - nnls->threshold;
    double gain = -nnls->threshold;
    for (size_t t = 0; t < nnls->tables; t++)
        if (cells[t] >= 0) gain += nnls->residual[cells[t]];
    return gain;
}

/* Replaces the products that inner_products() counted, where a row may add any amount to a cell. */
static void multiply_features(mg_nnls *nnls, offer *fresh, const mg_rows *candidates,
                              const size_t *chosen)
{
    const mg_layout *layout = nnls->layout;
    size_t count = (size_t)fresh->count, used = nnls->rows.count;
    for (size_t i = 0; i < count; i++) {
        for (size_t c = 0; c < layout->cell_count; c++) nnls->dense[c] = 0;
        mg_add_assignment(layout, mg_row(candidates, chosen[i]), 1, nnls->dense);
        for (size_t c = 0; c < layout->cell_count; c++)
            if (isnan(nnls->target[c])) nnls->dense[c] = 0;
        for (size_t j = 0; j <= i; j++)
            fresh->gram[i * count + j] =
                1 + mg_score(layout, nnls->dense, mg_row(candidates, chosen[j]));
        for (size_t r = 0; r < used; r++)
            fresh->within[i * used + r] = 1 + mg_score(layout, nnls->dense, mg_row(&nnls->rows, r));
    }
}

/* Splits the candidates into their parts inside and outside the span of the rows in use. */
static void project(mg_nnls *nnls, offer *fresh, const mg_rows *candidates, const int *cells,
                    const size_t *chosen)
{
    size_t tables = nnls->tables, count = (size_t)fresh->count;
    int used = (int)nnls->rows.count, stride = (int)nnls->capacity;
    for (size_t i = 0; i < count; i++) {
        const int *own = cells + chosen[i] * tables;
        for (size_t t = 0; t < tables; t++)
            fresh->cells[i * tables + t] = isnan(nnls->target[own[t]]) ? -1 : own[t];
        fresh->gain[i] = gain_of(nnls, mg_row(candidates, chosen[i]), own);
        inner_products(own, fresh->cells, i + 1, tables, fresh->gram + i * count, 1);
    }
    for (int r = 0; r < used; r++) {
        const int *own = nnls->cells + (size_t)r * tables;
        inner_products(own, fresh->cells, count, tables, fresh->within + r, (size_t)used);
        nnls->pull[r] = gain_of(nnls, mg_row(&nnls->rows, (size_t)r), own); /* rounding */
    }
    if (!tables) multiply_features(nnls, fresh, candidates, chosen);
    if (!used) return;
    cblas_dtrsv(CblasRowMajor, CblasUpper, CblasTrans, CblasNonUnit, used, nnls->factor, stride,
                nnls->pull, 1);
    if (!count) return;
    cblas_dtrsm(CblasRowMajor, CblasRight, CblasUpper, CblasNoTrans, CblasNonUnit, fresh->count,
                used, 1, nnls->factor, stride, fresh->within, used);
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, fresh->count, used, -1, fresh->within,
                used, 1, fresh->gram, fresh->count);
    cblas_dgemv(CblasRowMajor, CblasNoTrans, fresh->count, used, -1, fresh->within, used,
                nnls->pull, 1, 1, fresh->gain, 1);
}

/* The candidate whose entry would lower the squares most, or -1. */
static int most_helpful(const offer *fresh, double shortest)
{
    int best = -1;
    double most = 0;
    for (int i = 0; i < fresh->count; i++) {
        double length = fresh->gram[(size_t)i * (size_t)fresh->count + (size_t)i];
        if (length <= shortest || fresh->gain[i] <= 0) continue;
        double fall = fresh->gain[i] * fresh->gain[i] / length;
        if (fall > most) most = fall, best = i;
    }
    return best;
}

/* A Cholesky factorisation that pivots on the most helpful candidate. */
static void choose(mg_nnls *nnls, offer *fresh)
{
    size_t count = (size_t)fresh->count, used = nnls->rows.count;
    double shortest = INDEPENDENT * (nnls->layout->table_count + 1);
    while (used + (size_t)fresh->taken < nnls->most_rows) {
        int best = most_helpful(fresh, shortest);
        if (best < 0) return;
        size_t b = (size_t)best;
        double *row = fresh->factor + (size_t)fresh->taken * count;
        double pivot = sqrt(fresh->gram[b * count + b]), pull = fresh->gain[b] / pivot;
        for (size_t i = 0; i < count; i++)
            row[i] = fresh->gram[i < b ? b * count + i : i * count + b];
        cblas_dgemv(CblasRowMajor, CblasTrans, fresh->taken, fresh->count, -1, fresh->factor,
                    fresh->count, fresh->factor + b, fresh->count, 1, row, 1);
        row[b] = pivot * pivot;
        for (size_t i = 0; i < count; i++) {
            row[i] /= pivot;
            fresh->gram[i * count + i] -= row[i] * row[i];
            fresh->gain[i] -= row[i] * pull;
        }
        fresh->gram[b * count + b] = 0;
        nnls->pull[used + (size_t)fresh->taken] = pull;
        fresh->order[fresh->taken++] = best;
    }
}

static void admit(mg_nnls *nnls, const offer *fresh, const mg_rows *candidates, const int *cells,
                  const size_t *chosen)
{
    size_t used = nnls->rows.count, tables = nnls->tables, taken = (size_t)fresh->taken;
    for (size_t r = 0; r < used; r++)
        for (size_t j = 0; j < taken; j++)
            nnls->factor[r * nnls->capacity + used + j] =
                fresh->within[(size_t)fresh->order[j] * used + r];
    for (size_t i = 0; i < taken; i++) {
        size_t r = used + i, source = chosen[fresh->order[i]];
        for (size_t j = i; j < taken; j++)
            nnls->factor[r * nnls->capacity + used + j] =
                fresh->factor[i * (size_t)fresh->count + (size_t)fresh->order[j]];
        memcpy(nnls->cells + r * tables, cells + source * tables, tables * sizeof *cells);
        memcpy(mg_row(&nnls->rows, r), mg_row(candidates, source),
               (size_t)candidates->width * sizeof(int));
        nnls->rows.weight[r] = 0;
    }
    nnls->rows.count += taken;
}

static void close_gap(void *array, size_t index, size_t count, size_t size)
{
    char *gap = (char *)array + index * size;
    memmove(gap, gap + size, (count - index - 1) * size);
}

/* Deletes a column of U and restores its shape by Givens rotations. */
static void drop(mg_nnls *nnls, size_t gone)
{
    size_t count = nnls->rows.count, stride = nnls->capacity;
    for (size_t r = 0; r <= gone; r++)
        close_gap(nnls->factor + r * stride, gone, count, sizeof(double));
    for (size_t r = gone; r + 1 < count; r++) {
        double *upper = nnls->factor + r * stride, *lower = upper + stride;
        close_gap(lower, r, count, sizeof(double));
        double length = hypot(upper[r], lower[r]), c = upper[r] / length, s = lower[r] / length;
        cblas_drot((int)(count - 1 - r), upper + r, 1, lower + r, 1, c, s);
        cblas_drot(1, nnls->pull + r, 1, nnls->pull + r + 1, 1, c, s);
    }
    close_gap(nnls->cells, gone, count, nnls->tables * sizeof(int));
    close_gap(nnls->rows.states, gone, count, (size_t)nnls->rows.width * sizeof(int));
    close_gap(nnls->rows.weight, gone, count, sizeof(double));
    nnls->rows.count--;
}

/* The least-squares step of the rows from `first` on, which does not depend on the others'. */
static void solve_step(mg_nnls *nnls, size_t first)
{
    size_t count = nnls->rows.count - first;
    memcpy(nnls->step + first, nnls->pull + first, count * sizeof(double));
    cblas_dtrsv(CblasRowMajor, CblasUpper, CblasNoTrans, CblasNonUnit, (int)count,
                nnls->factor + first * (nnls->capacity + 1), (int)nnls->capacity,
                nnls->step + first, 1);
}

/* Newcomers have no weight yet, so one whose step is negative leaves at no cost to the others. */
static void drop_idle_newcomers(mg_nnls *nnls, size_t first)
{
    while (nnls->rows.count > first) {
        solve_step(nnls, first);
        size_t worst = first;
        for (size_t r = first; r < nnls->rows.count; r++)
            if (nnls->step[r] < nnls->step[worst]) worst = r;
        if (nnls->step[worst] > 0) return;
        drop(nnls, worst);
    }
}

/* Walks towards the least-squares weights, dropping each row whose weight reaches 0 on the way. */
static void settle(mg_nnls *nnls)
{
    double *weight = nnls->rows.weight;
    while (nnls->rows.count) {
        solve_step(nnls, 0);
        size_t count = nnls->rows.count, blocking = count;
        double length = 1;
        for (size_t r = 0; r < count; r++) {
            if (weight[r] + length * nnls->step[r] > 0) continue;
            length = weight[r] > 0 ? weight[r] / -nnls->step[r] : 0;
            blocking = r;
        }
        for (size_t r = 0; r < count; r++) {
            weight[r] += length * nnls->step[r];
            nnls->pull[r] *= 1 - length;
        }
        if (blocking == count) return;
        drop(nnls, blocking);
    }
}

margent_error mg_nnls_offer(margent_context *ctx, mg_nnls *nnls, const mg_rows *candidates,
                            const int *cells, const size_t *chosen, size_t count)
{
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    size_t used = nnls->rows.count;
    offer fresh = {.count = (int)count,
                   .cells = MG_NEW(&pool, int, nnls->tables *count),
                   .within = MG_NEW(&pool, double, (count * used)),
                   .gram = MG_NEW(&pool, double, (count * count)),
                   .gain = MG_NEW(&pool, double, count),
                   .factor = MG_NEW(&pool, double, (count * count)),
                   .order = MG_NEW(&pool, int, count)};
    MG_CHECK(mg_pool_check(ctx, &pool));
    MG_CHECK(make_room(ctx, nnls, used + count));
    project(nnls, &fresh, candidates, cells, chosen);
    choose(nnls, &fresh);
    admit(nnls, &fresh, candidates, cells, chosen);
    drop_idle_newcomers(nnls, used);
    settle(nnls);
    update_residual(nnls);
done:
    mg_pool_free(&pool);
    return err;
}

margent_error mg_nnls_retarget(margent_context *ctx, mg_nnls *nnls)
{
    update_residual(nnls);
    return mg_nnls_offer(ctx, nnls, &nnls->rows, NULL, NULL, 0);
}
