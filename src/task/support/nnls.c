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

static size_t tables_of(const mg_hull *hull)
{
    return (size_t)hull->layout->table_count;
}

static void update_residual(mg_hull *hull)
{
    size_t cell_count = hull->layout->cell_count, tables = tables_of(hull);
    double *residual = hull->residual, missing = 1;
    memcpy(residual, hull->target, cell_count * sizeof *residual);
    for (size_t r = 0; r < hull->rows.count; r++) {
        const int *cells = hull->cells + r * tables;
        double weight = hull->rows.weight[r];
        for (size_t t = 0; t < tables; t++) residual[cells[t]] -= weight;
        missing -= weight;
    }
    double largest = 0;
    hull->squares = missing * missing;
    for (size_t c = 0; c < cell_count; c++) {
        if (isnan(residual[c])) residual[c] = 0;
        if (fabs(residual[c]) > largest) largest = fabs(residual[c]);
        hull->squares += residual[c] * residual[c];
    }
    hull->threshold = -missing;
    hull->error = largest + fabs(missing);
}

margent_error mg_hull_init(margent_context *ctx, mg_hull *hull, const mg_layout *layout,
                           const double *target)
{
    *hull = (mg_hull){.layout = layout, .target = target, .most_rows = 1};
    hull->rows.width = layout->variable_count;
    if (layout->cell_count > INT_MAX)
        return mg_fail(ctx, MARGENT_ERROR_TOO_WIDE, "the tables have more than %d cells", INT_MAX);
    for (size_t c = 0; c < layout->cell_count; c++) hull->most_rows += !isnan(target[c]);
    hull->residual = MG_NEW(&hull->pool, double, layout->cell_count);
    MG_TRY(mg_pool_check(ctx, &hull->pool));
    update_residual(hull);
    return MARGENT_OK;
}

void mg_hull_free(mg_hull *hull)
{
    mg_rows_free(&hull->rows);
    mg_pool_free(&hull->pool);
    mg_pool_free(&hull->sized);
}

size_t mg_hull_appetite(const mg_hull *hull)
{
    return 32 + hull->rows.count / 8;
}

void mg_hull_locate(const mg_hull *hull, const mg_rows *rows, int *cells)
{
    for (size_t r = 0; r < rows->count; r++)
        for (int t = 0; t < hull->layout->table_count; t++)
            *cells++ = (int)mg_cell_of(hull->layout, t, mg_row(rows, r));
}

void mg_hull_take_rows(mg_hull *hull, mg_rows *rows)
{
    double total = 0;
    for (size_t r = 0; r < hull->rows.count; r++) total += hull->rows.weight[r];
    for (size_t r = 0; r < hull->rows.count; r++) hull->rows.weight[r] /= total;
    mg_rows_free(rows);
    *rows = hull->rows;
    hull->rows = (mg_rows){0};
}

static margent_error make_room(margent_context *ctx, mg_hull *hull, size_t needed)
{
    if (needed <= hull->capacity) return MARGENT_OK;
    /* Never a multiple of 16: such strides collide in the cache. */
    size_t capacity = (needed + needed / 4) / 16 * 16 + 24, used = hull->rows.count;
    double doubles = (double)capacity * (double)capacity + (double)used * (double)used;
    double ints = (double)(capacity + used) * (double)tables_of(hull);
    MG_TRY(mg_require_memory(ctx, 8 * doubles + 4 * ints, "the search for few rows"));
    MG_TRY(mg_rows_reserve(ctx, &hull->rows, capacity));
    mg_pool sized = {0};
    double *factor = MG_NEW(&sized, double, capacity *capacity);
    double *pull = MG_NEW(&sized, double, capacity), *step = MG_NEW(&sized, double, capacity);
    int *cells = MG_NEW(&sized, int, tables_of(hull) * capacity);
    if (sized.failed) {
        mg_pool_free(&sized);
        return mg_out_of_memory(ctx);
    }
    for (size_t r = 0; r < used; r++)
        memcpy(factor + r * capacity + r, hull->factor + r * hull->capacity + r,
               (used - r) * sizeof *factor);
    if (used) memcpy(cells, hull->cells, used * tables_of(hull) * sizeof *cells);
    mg_pool_free(&hull->sized);
    hull->sized = sized;
    hull->capacity = capacity;
    hull->factor = factor;
    hull->pull = pull;
    hull->step = step;
    hull->cells = cells;
    return MARGENT_OK;
}

/* products[i * stride] is the inner product of `row` with the i-th of `others`. */
MG_CLONED("arch=x86-64-v4", "avx2")
static void inner_products(const int *row, const int *others, size_t count, size_t tables,
                           double *products, size_t stride)
{
    for (size_t i = 0; i < count; i++, others += tables) {
        int shared = 1;
        for (size_t t = 0; t < tables; t++) shared += row[t] == others[t];
        products[i * stride] = shared;
    }
}

static double gain_of(const mg_hull *hull, const int *cells)
{
    double gain = -hull->threshold;
    for (size_t t = 0; t < tables_of(hull); t++)
        if (cells[t] >= 0) gain += hull->residual[cells[t]];
    return gain;
}

/* Splits the candidates into their parts inside and outside the span of the rows in use. */
static void project(mg_hull *hull, offer *fresh, const int *cells, const size_t *chosen)
{
    size_t tables = tables_of(hull), count = (size_t)fresh->count;
    int used = (int)hull->rows.count, stride = (int)hull->capacity;
    for (size_t i = 0; i < count; i++) {
        const int *own = cells + chosen[i] * tables;
        for (size_t t = 0; t < tables; t++)
            fresh->cells[i * tables + t] = isnan(hull->target[own[t]]) ? -1 : own[t];
        fresh->gain[i] = gain_of(hull, own);
        inner_products(own, fresh->cells, i + 1, tables, fresh->gram + i * count, 1);
    }
    if (!used) return;
    for (int r = 0; r < used; r++) {
        const int *own = hull->cells + (size_t)r * tables;
        inner_products(own, fresh->cells, count, tables, fresh->within + r, (size_t)used);
        hull->pull[r] = gain_of(hull, own); /* only rounding error, which this step removes */
    }
    cblas_dtrsv(CblasRowMajor, CblasUpper, CblasTrans, CblasNonUnit, used, hull->factor, stride,
                hull->pull, 1);
    if (!count) return;
    cblas_dtrsm(CblasRowMajor, CblasRight, CblasUpper, CblasNoTrans, CblasNonUnit, fresh->count,
                used, 1, hull->factor, stride, fresh->within, used);
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, fresh->count, used, -1, fresh->within,
                used, 1, fresh->gram, fresh->count);
    cblas_dgemv(CblasRowMajor, CblasNoTrans, fresh->count, used, -1, fresh->within, used,
                hull->pull, 1, 1, fresh->gain, 1);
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
static void choose(mg_hull *hull, offer *fresh)
{
    size_t count = (size_t)fresh->count, used = hull->rows.count;
    double shortest = INDEPENDENT * (double)(tables_of(hull) + 1);
    while (used + (size_t)fresh->taken < hull->most_rows) {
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
        hull->pull[used + (size_t)fresh->taken] = pull;
        fresh->order[fresh->taken++] = best;
    }
}

static void admit(mg_hull *hull, const offer *fresh, const mg_rows *candidates, const int *cells,
                  const size_t *chosen)
{
    size_t used = hull->rows.count, tables = tables_of(hull), taken = (size_t)fresh->taken;
    for (size_t r = 0; r < used; r++)
        for (size_t j = 0; j < taken; j++)
            hull->factor[r * hull->capacity + used + j] =
                fresh->within[(size_t)fresh->order[j] * used + r];
    for (size_t i = 0; i < taken; i++) {
        size_t r = used + i, source = chosen[fresh->order[i]];
        for (size_t j = i; j < taken; j++)
            hull->factor[r * hull->capacity + used + j] =
                fresh->factor[i * (size_t)fresh->count + (size_t)fresh->order[j]];
        memcpy(hull->cells + r * tables, cells + source * tables, tables * sizeof *cells);
        memcpy(mg_row(&hull->rows, r), mg_row(candidates, source),
               (size_t)candidates->width * sizeof(int));
        hull->rows.weight[r] = 0;
    }
    hull->rows.count += taken;
}

static void close_gap(void *array, size_t index, size_t count, size_t size)
{
    char *gap = (char *)array + index * size;
    memmove(gap, gap + size, (count - index - 1) * size);
}

/* Deletes a column of U and restores its shape by Givens rotations. */
static void drop(mg_hull *hull, size_t gone)
{
    size_t count = hull->rows.count, stride = hull->capacity;
    for (size_t r = 0; r <= gone; r++)
        close_gap(hull->factor + r * stride, gone, count, sizeof(double));
    for (size_t r = gone; r + 1 < count; r++) {
        double *upper = hull->factor + r * stride, *lower = upper + stride;
        close_gap(lower, r, count, sizeof(double));
        double length = hypot(upper[r], lower[r]), c = upper[r] / length, s = lower[r] / length;
        cblas_drot((int)(count - 1 - r), upper + r, 1, lower + r, 1, c, s);
        cblas_drot(1, hull->pull + r, 1, hull->pull + r + 1, 1, c, s);
    }
    close_gap(hull->cells, gone, count, tables_of(hull) * sizeof(int));
    close_gap(hull->rows.states, gone, count, (size_t)hull->rows.width * sizeof(int));
    close_gap(hull->rows.weight, gone, count, sizeof(double));
    hull->rows.count--;
}

/* The least-squares step of the rows from `first` on, which does not depend on the others'. */
static void solve_step(mg_hull *hull, size_t first)
{
    size_t count = hull->rows.count - first;
    memcpy(hull->step + first, hull->pull + first, count * sizeof(double));
    cblas_dtrsv(CblasRowMajor, CblasUpper, CblasNoTrans, CblasNonUnit, (int)count,
                hull->factor + first * (hull->capacity + 1), (int)hull->capacity,
                hull->step + first, 1);
}

/* Newcomers have no weight yet, so one whose step is negative leaves at no cost to the others. */
static void drop_idle_newcomers(mg_hull *hull, size_t first)
{
    while (hull->rows.count > first) {
        solve_step(hull, first);
        size_t worst = first;
        for (size_t r = first; r < hull->rows.count; r++)
            if (hull->step[r] < hull->step[worst]) worst = r;
        if (hull->step[worst] > 0) return;
        drop(hull, worst);
    }
}

/* Walks towards the least-squares weights, dropping each row whose weight reaches 0 on the way. */
static void settle(mg_hull *hull)
{
    double *weight = hull->rows.weight;
    while (hull->rows.count) {
        solve_step(hull, 0);
        size_t count = hull->rows.count, blocking = count;
        double length = 1;
        for (size_t r = 0; r < count; r++) {
            if (weight[r] + length * hull->step[r] > 0) continue;
            length = weight[r] > 0 ? weight[r] / -hull->step[r] : 0;
            blocking = r;
        }
        for (size_t r = 0; r < count; r++) {
            weight[r] += length * hull->step[r];
            hull->pull[r] *= 1 - length;
        }
        if (blocking == count) return;
        drop(hull, blocking);
    }
}

margent_error mg_hull_offer(margent_context *ctx, mg_hull *hull, const mg_rows *candidates,
                            const int *cells, const size_t *chosen, size_t count)
{
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    size_t used = hull->rows.count;
    offer fresh = {.count = (int)count,
                   .cells = MG_NEW(&pool, int, tables_of(hull) * count),
                   .within = MG_NEW(&pool, double, (count * used)),
                   .gram = MG_NEW(&pool, double, (count * count)),
                   .gain = MG_NEW(&pool, double, count),
                   .factor = MG_NEW(&pool, double, (count * count)),
                   .order = MG_NEW(&pool, int, count)};
    MG_CHECK(mg_pool_check(ctx, &pool));
    MG_CHECK(make_room(ctx, hull, used + count));
    project(hull, &fresh, cells, chosen);
    choose(hull, &fresh);
    admit(hull, &fresh, candidates, cells, chosen);
    drop_idle_newcomers(hull, used);
    settle(hull);
    update_residual(hull);
done:
    mg_pool_free(&pool);
    return err;
}
