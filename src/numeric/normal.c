#include "numeric/normal.h"

#include <math.h>
#include <string.h>

#include "base/threads.h"
#include "numeric/dense.h"

static const double LOST = 1e-15; /* a pivot this small, relative to its diagonal, is rounding */
enum {
    NARROW = 8,          /* so many columns are factored without BLAS */
    SMALL_PRODUCT = 512, /* ... and so many products are not worth a call to it */
    LONG_RUN = 12,       /* rows in a run that repay a loop of their own */
    STRIP = 256,         /* columns of each operand in one call to it, between which it polls */
    TILE = 192,          /* rows and columns of the part of a block that one thread takes */
    BAND = 32,           /* columns of a front that one thread clears or adds */
    SHARED = 512         /* the height from which a front is worth sharing among threads */
};

static size_t border_of(const mg_front *front)
{
    return (size_t)(front->height - front->width);
}

/* An update is needed from when the front's first child ends until the front itself does. With odd
 * and even depths of the tree on two stacks, each is freed in the reverse order of taking. */
static margent_error place_updates(margent_context *ctx, mg_normal *normal)
{
    const mg_fronts *shape = &normal->shape;
    size_t count = (size_t)shape->count, top[2] = {0}, most[2] = {0};
    size_t *end = MG_NEW(&normal->pool, size_t, count);
    bool *odd = MG_NEW(&normal->pool, bool, count), *taken = MG_NEW(&normal->pool, bool, count);
    MG_TRY(mg_pool_check(ctx, &normal->pool));
    for (int f = shape->count - 1; f >= 0; f--)
        odd[f] = shape->fronts[f].parent >= 0 && !odd[shape->fronts[f].parent];
    for (int f = 0; f < shape->count; f++) {
        int both[] = {f, shape->fronts[f].parent};
        for (int *g = both; g < both + 2; g++) {
            if (*g < 0 || taken[*g]) continue;
            taken[*g] = true;
            size_t border = border_of(&shape->fronts[*g]);
            end[*g] = top[odd[*g]] += border * border;
            if (end[*g] > most[odd[*g]]) most[odd[*g]] = end[*g];
        }
        top[odd[f]] -= border_of(&shape->fronts[f]) * border_of(&shape->fronts[f]);
    }
    double size = shape->factor_size + (double)(most[0] + most[1]);
    MG_TRY(mg_require_memory(ctx, size * sizeof(double), "the repair's equations"));
    double *stacks = MG_NEW(&normal->pool, double, most[0] + most[1]);
    MG_TRY(mg_pool_check(ctx, &normal->pool));
    for (size_t f = 0; f < count; f++) {
        size_t border = border_of(&shape->fronts[f]);
        normal->updates[f] = stacks + (odd[f] ? most[0] : 0) + end[f] - border * border;
    }
    return MARGENT_OK;
}

static margent_error open_in_order(margent_context *ctx, const mg_sparse *matrix, int row_count,
                                   const int *order, double most_work, mg_normal *normal)
{
    *normal = (mg_normal){.matrix = matrix};
    const mg_fronts *shape = &normal->shape;
    MG_TRY(mg_fronts_build(ctx, matrix, row_count, order, most_work, &normal->shape));
    if (shape->work > most_work) return MARGENT_OK;
    normal->panels = MG_NEW(&normal->pool, double *, (size_t)shape->count);
    normal->updates = MG_NEW(&normal->pool, double *, (size_t)shape->count);
    normal->diagonal = MG_NEW(&normal->pool, double, (size_t)row_count);
    normal->vector = MG_NEW(&normal->pool, double, (size_t)row_count);
    normal->gathered = MG_NEW(&normal->pool, double, (size_t)row_count);
    normal->run_end = MG_NEW(&normal->pool, int, (size_t)row_count);
    MG_TRY(place_updates(ctx, normal));
    double *factor = MG_NEW(&normal->pool, double, (size_t)shape->factor_size);
    MG_TRY(mg_pool_check(ctx, &normal->pool));
    for (int f = 0; f < shape->count; f++) {
        normal->panels[f] = factor;
        factor += (size_t)shape->fronts[f].width * (size_t)shape->fronts[f].height;
    }
    return MARGENT_OK;
}

margent_error mg_normal_open(margent_context *ctx, const mg_sparse *matrix, int row_count,
                             double most_work, mg_normal *normal)
{
    return open_in_order(ctx, matrix, row_count, NULL, most_work, normal);
}

margent_error mg_normal_renew(margent_context *ctx, mg_normal *normal)
{
    mg_fronts old = normal->shape;
    mg_pool_free(&normal->pool);
    margent_error err =
        open_in_order(ctx, normal->matrix, old.row_count, old.order, INFINITY, normal);
    mg_fronts_free(&old);
    return err;
}

void mg_normal_free(mg_normal *normal)
{
    mg_fronts_free(&normal->shape);
    mg_pool_free(&normal->pool);
}

/* The front's column of this index, from its diagonal down. */
static double *from_diagonal(const mg_normal *normal, int f, int index)
{
    const mg_front *front = &normal->shape.fronts[f];
    if (index < front->width)
        return normal->panels[f] + (size_t)index * (size_t)(front->height + 1);
    return normal->updates[f] + (size_t)(index - front->width) * (border_of(front) + 1);
}

/* One front, for tasks that each take a band of its columns. */
typedef struct bands {
    const mg_normal *normal;
    int f;
    bool in_runs;
} bands;

static void in_bands(const margent_context *ctx, int columns, mg_task *task, bands *b)
{
    mg_parallel(columns < SHARED ? 1 : ctx->threads, (size_t)(columns + BAND - 1) / BAND, task, b);
}

static void clear_band(void *data, size_t band, int seat)
{
    (void)seat;
    const bands *b = data;
    int height = b->normal->shape.fronts[b->f].height;
    for (int i = (int)band * BAND; i < height && i < ((int)band + 1) * BAND; i++)
        memset(from_diagonal(b->normal, b->f, i), 0, (size_t)(height - i) * sizeof(double));
}

static void clear_front(const margent_context *ctx, const mg_normal *normal, int f)
{
    in_bands(ctx, normal->shape.fronts[f].height, clear_band, &(bands){normal, f, false});
}

static margent_error add_columns(mg_pacer *pacer, const mg_normal *normal, int f,
                                 const double *weights)
{
    const mg_fronts *shape = &normal->shape;
    const int *rows = shape->fronts[f].rows;
    const size_t *columns = mg_bucket(&shape->columns, (size_t)f);
    for (size_t i = 0; i < mg_bucket_size(&shape->columns, (size_t)f); i++) {
        size_t j = columns[i];
        const mg_entry *a = shape->entries + (j ? normal->matrix->ends[j - 1] : 0);
        const mg_entry *end = shape->entries + normal->matrix->ends[j];
        MG_TRY(mg_pace(pacer, (double)(end - a) * (double)(end - a)));
        for (; a < end; a++) {
            double *column = from_diagonal(normal, f, a->row), times = weights[j] * a->value;
            normal->diagonal[rows[a->row]] += times * a->value;
            for (const mg_entry *b = a; b < end; b++) column[b->row - a->row] += times * b->value;
        }
    }
    return MARGENT_OK;
}

MG_VECTORISED static void add_band(void *data, size_t band, int seat)
{
    (void)seat;
    const bands *b = data;
    const mg_normal *normal = b->normal;
    const mg_front *front = &normal->shape.fronts[b->f];
    const int *places = front->in_parent, *run_end = normal->run_end;
    int border = (int)border_of(front);
    for (int i = (int)band * BAND; i < border && i < ((int)band + 1) * BAND; i++) {
        double *column = from_diagonal(normal, front->parent, places[i]);
        const double *update = normal->updates[b->f] + (size_t)i * (size_t)border;
        if (!b->in_runs) {
            for (int k = i; k < border; k++) column[places[k] - places[i]] += update[k];
            continue;
        }
        for (int k = i; k < border; k = run_end[k]) {
            double *to = column + (places[k] - places[i]);
            int length = run_end[k] - k;
#pragma omp simd
            for (int j = 0; j < length; j++) to[j] += update[k + j];
        }
    }
}

/* A border often lies in its parent as a few runs of consecutive rows. */
static void add_to_parent(const margent_context *ctx, const mg_normal *normal, int f)
{
    const int *places = normal->shape.fronts[f].in_parent;
    int border = (int)border_of(&normal->shape.fronts[f]), *run_end = normal->run_end, runs = 0;
    for (int k = border - 1; k >= 0; k--) {
        run_end[k] = k + 1 < border && places[k + 1] == places[k] + 1 ? run_end[k + 1] : k + 1;
        runs += run_end[k] == k + 1;
    }
    in_bands(ctx, border, add_band, &(bands){normal, f, border >= LONG_RUN * runs});
}

/* A column-major block, of which only the entries on and below the diagonal count. */
typedef struct block {
    double *values;
    int height, width, stride;
} block;

/* target -= L T', where T is the top of L; L has the target's height and `depth` columns. */
MG_VECTORISED static void subtract_products(block target, const double *l, int depth, int stride)
{
    if ((double)target.height * target.width * depth > SMALL_PRODUCT) {
        cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, target.width, depth, -1, l, stride, 1,
                    target.values, target.stride);
        if (target.height > target.width)
            cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, target.height - target.width,
                        target.width, depth, -1, l + target.width, stride, l, stride, 1,
                        target.values + target.width, target.stride);
        return;
    }
    for (int k = 0; k < depth; k++, l += stride)
        for (int j = 0; j < target.width; j++) {
            double *column = target.values + (size_t)j * (size_t)target.stride, times = l[j];
            for (int i = j; i < target.height; i++) column[i] -= times * l[i];
        }
}

/* The arguments of subtract_products(), for some of the target's columns from `first` on. */
typedef struct tiles {
    block target;
    const double *l;
    int depth, stride, first, across;
} tiles;

static void subtract_tile(void *data, size_t index, int seat)
{
    (void)seat;
    const tiles *s = data;
    block all = s->target;
    int j = s->first + (int)index % s->across * TILE, i = j + (int)index / s->across * TILE;
    if (i >= all.height) return;
    block tile = {all.values + (size_t)j * (size_t)all.stride + i,
                  all.height - i < TILE ? all.height - i : TILE,
                  all.width - j < TILE ? all.width - j : TILE, all.stride};
    if (i == j)
        subtract_products(tile, s->l + j, s->depth, s->stride);
    else
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, tile.height, tile.width, s->depth, -1,
                    s->l + i, s->stride, s->l + j, s->stride, 1, tile.values, tile.stride);
}

static margent_error subtract_in_tiles(mg_pacer *pacer, block target, const double *l, int depth,
                                       int stride)
{
    int threads = pacer->ctx->threads, per_poll = 2 * threads * TILE;
    for (int j = 0; j < target.width; j += per_poll) {
        int width = target.width - j < per_poll ? target.width - j : per_poll;
        int across = (width + TILE - 1) / TILE, down = (target.height - j + TILE - 1) / TILE;
        for (int k = 0; k < depth; k += STRIP) {
            int part = depth - k < STRIP ? depth - k : STRIP;
            mg_parallel(threads, (size_t)across * (size_t)down, subtract_tile,
                        &(tiles){target, l + (size_t)k * (size_t)stride, part, stride, j, across});
            MG_TRY(mg_pace(pacer, (1 + MG_PRODUCT_COST * part) * (target.height - j) * width));
        }
    }
    return MARGENT_OK;
}

/* Leaves the reciprocal of each pivot on the diagonal, or 0 for one that is lost. */
MG_VECTORISED static void factor_narrow(block panel, const double *diagonal)
{
    for (int j = 0; j < panel.width; j++) {
        double *column = panel.values + (size_t)j * (size_t)panel.stride;
        for (const double *l = panel.values; l < column; l += panel.stride) {
            double times = l[j];
            for (int i = j; i < panel.height; i++) column[i] -= times * l[i];
        }
        double inverse = column[j] > LOST * diagonal[j] ? 1 / sqrt(column[j]) : 0;
        for (int i = j + 1; i < panel.height; i++) column[i] *= inverse;
        column[j] = inverse;
    }
}

/* Halving the panel turns nearly all of the work into large products. */
// NOLINTNEXTLINE(misc-no-recursion)
static margent_error factor_panel(mg_pacer *pacer, block panel, const double *diagonal)
{
    if (panel.width <= NARROW) {
        factor_narrow(panel, diagonal);
        return mg_pace(pacer, (double)panel.height * panel.width);
    }
    int half = (panel.width / 2 + NARROW - 1) / NARROW * NARROW;
    block rest = {panel.values + (size_t)half * (size_t)(panel.stride + 1), panel.height - half,
                  panel.width - half, panel.stride};
    MG_TRY(factor_panel(pacer, (block){panel.values, panel.height, half, panel.stride}, diagonal));
    MG_TRY(subtract_in_tiles(pacer, rest, panel.values + half, half, panel.stride));
    return factor_panel(pacer, rest, diagonal + half);
}

bool mg_normal_factor(margent_context *ctx, mg_normal *normal, const double *weights)
{
    const mg_fronts *shape = &normal->shape;
    if (mg_should_stop(ctx)) return false;
    mg_pacer pacer = {.ctx = ctx};
    double *started = normal->gathered;
    memset(started, 0, (size_t)shape->count * sizeof *started);
    memset(normal->diagonal, 0, (size_t)shape->row_count * sizeof *normal->diagonal);
    for (int f = 0; f < shape->count; f++) {
        const mg_front *front = &shape->fronts[f];
        int border = front->height - front->width;
        if (started[f] == 0) clear_front(ctx, normal, f);
        block panel = {normal->panels[f], front->height, front->width, front->height};
        block update = {normal->updates[f], border, border, border};
        if (add_columns(&pacer, normal, f, weights) ||
            factor_panel(&pacer, panel, normal->diagonal + front->first) ||
            subtract_in_tiles(&pacer, update, panel.values + panel.width, panel.width,
                              panel.height))
            return false;
        if (front->parent < 0) continue;
        if (started[front->parent] == 0) clear_front(ctx, normal, front->parent);
        started[front->parent] = 1;
        add_to_parent(ctx, normal, f);
    }
    return true;
}

MG_VECTORISED static void solve_forward(const mg_normal *normal, int f)
{
    const mg_front *front = &normal->shape.fronts[f];
    const double *column = normal->panels[f];
    double *local = normal->gathered;
    for (int i = 0; i < front->height; i++) local[i] = normal->vector[front->rows[i]];
    for (int j = 0; j < front->width; j++, column += front->height) {
        double value = local[j] *= column[j];
        for (int i = j + 1; i < front->height; i++) local[i] -= value * column[i];
    }
    for (int i = 0; i < front->height; i++) normal->vector[front->rows[i]] = local[i];
}

MG_VECTORISED static void solve_backward(const mg_normal *normal, int f)
{
    const mg_front *front = &normal->shape.fronts[f];
    double *local = normal->gathered;
    for (int i = 0; i < front->height; i++) local[i] = normal->vector[front->rows[i]];
    for (int j = front->width - 1; j >= 0; j--) {
        const double *column = normal->panels[f] + (size_t)j * (size_t)front->height;
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int i = j + 1; i < front->height; i++) sum += column[i] * local[i];
        normal->vector[front->first + j] = local[j] = (local[j] - sum) * column[j];
    }
}

void mg_normal_solve(const mg_normal *normal, double *b)
{
    const mg_fronts *shape = &normal->shape;
    for (int k = 0; k < shape->row_count; k++) normal->vector[k] = b[shape->order[k]];
    for (int f = 0; f < shape->count; f++) solve_forward(normal, f);
    for (int f = shape->count - 1; f >= 0; f--) solve_backward(normal, f);
    for (int k = 0; k < shape->row_count; k++) b[shape->order[k]] = normal->vector[k];
}
