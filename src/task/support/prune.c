/* With a column of A for each row, its weight in w and a random cost in c, this follows
 *
 *     minimise t c'x + sum (x - w)^2 / 2w  over x >= 0 with A x = A w
 *
 * as t grows. The solution is x = w max(0, 1 - t c + A'y), which tends to a vertex, and has few
 * enough rows long before that. Each y is found by the semismooth Newton method with conjugate
 * gradients, whose products pass only over the rows in use. */
#include "task/support/prune.h"

#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/features.h"
#include "base/random.h"
#include "numeric/dense.h"

static const double FIRST_T = 4, LEAST_GROWTH = 1.2, GROWTH_PER_EXCESS = 20, MOST_GROWTH = 2.5;
static const double ROUGH_MISFIT = 0.01; /* at which the rows in use are counted */
static const double RIDGE = 20;          /* times the misfit, over t */
static const double FORCING = 0.15; /* the share of the residual that a Newton step may leave */
enum { MOST_NEWTON_STEPS = 250, MOST_STAGES = 60, MOST_SEARCH_STEPS = 20 };

typedef struct path {
    margent_context *ctx;
    mg_sparse matrix;     /* A; its last row is the total, unless a table gives that */
    mg_sparse used;       /* the Hessian's columns, each times the root of its w */
    const double *weight; /* w */
    size_t count, rows;   /* all the columns, and those with x > 0 */
    int cells;
    double t, earlier_t;     /* of this stage and the one before */
    double *earlier;         /* that one's scores */
    double error, misfit;    /* the largest residual, and their root mean square as a share */
    double *score, *change;  /* per column: 1 - t c + A'y, and what a step adds to it */
    double *target, *size;   /* per cell: A w, and the diagonal of A W A' */
    double *residual, *step; /* per cell */
    double *inverse, *direction, *product, *left; /* of conjugate gradients */
    mg_pool pool;
} path;

static margent_error open_path(const mg_layout *layout, const double *known, const mg_rows *rows,
                               path *p)
{
    size_t cells = (size_t)p->cells;
    mg_entry *entries = MG_NEW(&p->pool, mg_entry, mg_most_entries(layout));
    p->score = MG_NEW(&p->pool, double, p->count);
    p->earlier = MG_NEW(&p->pool, double, p->count);
    p->change = MG_NEW(&p->pool, double, p->count);
    double **per_cell[] = {&p->target,  &p->size,      &p->residual, &p->step,
                           &p->inverse, &p->direction, &p->product,  &p->left};
    for (size_t i = 0; i < sizeof per_cell / sizeof *per_cell; i++)
        *per_cell[i] = MG_NEW(&p->pool, double, cells);
    MG_TRY(mg_pool_check(p->ctx, &p->pool));
    mg_random random = mg_random_new(0, 0);
    bool has_total = false; /* a complete table gives it */
    for (int t = 0; t < layout->table_count; t++)
        has_total |= mg_table_is_complete(layout, known ? known : p->target, t);
    for (size_t r = 0; r < p->count; r++) {
        size_t count = mg_entries_of(layout, mg_row(rows, r), entries);
        for (size_t i = 0; i < count; i++)
            if (!known || !isnan(known[entries[i].row]))
                mg_sparse_put(&p->matrix, entries[i].row, entries[i].value);
        if (!has_total) mg_sparse_put(&p->matrix, p->cells - 1, 1);
        mg_sparse_close(&p->matrix);
        MG_TRY(p->matrix.err);
        const mg_entry *end = mg_column_end(&p->matrix, r);
        for (const mg_entry *e = mg_column_begin(&p->matrix, r); e < end; e++) {
            p->target[e->row] += p->weight[r] * e->value;
            p->size[e->row] += p->weight[r] * e->value * e->value;
        }
        p->earlier[r] = 1;
        p->score[r] = 1 - p->t * (mg_random_uniform(&random) - 0.5);
    }
    return MARGENT_OK;
}

/* Finds what the rows in use miss. */
static void evaluate(path *p)
{
    p->rows = 0;
    memcpy(p->residual, p->target, (size_t)p->cells * sizeof(double));
    for (size_t r = 0; r < p->count; r++) {
        if (p->score[r] <= 0) continue;
        mg_column_add(&p->matrix, r, -p->weight[r] * p->score[r], p->residual);
        p->rows++;
    }
    double squares = 0, sizes = 0;
    p->error = 0;
    for (int c = 0; c < p->cells; c++) {
        if (p->size[c] > 0) squares += p->residual[c] * p->residual[c] / p->size[c];
        sizes += p->size[c];
        p->error = fmax(p->error, fabs(p->residual[c]));
    }
    p->misfit = sqrt(squares / sizes);
    if (isnan(p->misfit)) p->error = INFINITY;
}

/* The Hessian also has the rows that are about to enter, or they would go in and out in turn. */
static margent_error select_columns(path *p)
{
    double least = -0.5 * sqrt(p->misfit);
    p->used.column_count = 0;
    p->used.entry_count = 0;
    for (size_t r = 0; r < p->count; r++) {
        if (p->score[r] <= least) continue;
        mg_sparse_put_column(&p->used, &p->matrix, r, sqrt(p->weight[r]));
        mg_sparse_close(&p->used);
    }
    return p->used.err;
}

/* Solves (U U' + ridge size) step = residual, where U is `used`. */
static void conjugate_gradients(path *p, double ridge)
{
    int n = p->cells;
    double *inverse = p->inverse, *direction = p->direction, *product = p->product, *left = p->left;
    for (int c = 0; c < n; c++) inverse[c] = ridge * p->size[c];
    for (const mg_entry *e = p->used.entries; e < p->used.entries + p->used.entry_count; e++)
        inverse[e->row] += e->value * e->value;
    double squares = 0;
    for (int c = 0; c < n; c++) {
        inverse[c] = inverse[c] > 0 ? 1 / inverse[c] : 0;
        left[c] = p->residual[c];
        direction[c] = inverse[c] * left[c];
        squares += direction[c] * left[c];
        p->step[c] = 0;
    }
    double goal = FORCING * FORCING * squares;
    for (int i = 0; i < n && squares > goal && !mg_should_stop(p->ctx); i++) {
        for (int c = 0; c < n; c++) product[c] = ridge * p->size[c] * direction[c];
        for (size_t j = 0; j < (size_t)p->used.column_count; j++)
            mg_column_add(&p->used, j, mg_column_dot(&p->used, j, direction), product);
        double length = squares / cblas_ddot(n, direction, 1, product, 1), before = squares;
        cblas_daxpy(n, length, direction, 1, p->step, 1);
        cblas_daxpy(n, -length, product, 1, left, 1);
        for (int c = 0; c < n; c++) product[c] = inverse[c] * left[c];
        squares = cblas_ddot(n, product, 1, left, 1);
        for (int c = 0; c < n; c++) direction[c] = product[c] + squares / before * direction[c];
    }
}

/* Takes the step, or as much of it as lowers the dual, whose slope is linear in pieces. */
static void search_line(path *p)
{
    for (size_t r = 0; r < p->count; r++) p->change[r] = mg_column_dot(&p->matrix, r, p->step);
    double first = cblas_ddot(p->cells, p->residual, 1, p->step, 1), length = 1;
    for (int i = 0; i < MOST_SEARCH_STEPS; i++) {
        double slope = -first, curvature = 0;
        for (size_t r = 0; r < p->count; r++) {
            double from = p->score[r], to = from + length * p->change[r];
            if (from <= 0 && to <= 0) continue;
            slope += p->weight[r] * p->change[r] * ((to > 0 ? to : 0) - (from > 0 ? from : 0));
            if (to > 0) curvature += p->weight[r] * p->change[r] * p->change[r];
        }
        if (slope <= 0.1 * first) break;
        double next = length - slope / curvature;
        length = next > 0 ? next : length / 2;
    }
    for (size_t r = 0; r < p->count; r++) p->score[r] += length * p->change[r];
}

/* Newton steps until the error is at most `slack`, or it shows that more than `most` rows stay. */
static margent_error correct(path *p, size_t most, double slack, bool *arrived)
{
    for (int steps = 0;; steps++) {
        evaluate(p);
        *arrived = p->error <= slack || (p->misfit <= ROUGH_MISFIT && p->rows > most);
        if (*arrived || steps == MOST_NEWTON_STEPS ||
            mg_progress(p->ctx, "pruning rows", NAN, NAN, p->error))
            return MARGENT_OK;
        MG_TRY(select_columns(p));
        conjugate_gradients(p, RIDGE * p->misfit / p->t);
        search_line(p);
    }
}

/* Raises t, and carries the scores on in a straight line. The nearer the rows come to the rank the
 * slower conjugate gradients get, so it tries not to pass `most` by much. */
static void predict(path *p, size_t most)
{
    double last_step = p->t - p->earlier_t, excess = (double)p->rows / (double)most - 1;
    p->earlier_t = p->t;
    p->t *= fmin(LEAST_GROWTH + GROWTH_PER_EXCESS * excess, MOST_GROWTH);
    double ratio = (p->t - p->earlier_t) / last_step;
    for (size_t r = 0; r < p->count; r++) {
        double score = p->score[r];
        p->score[r] += ratio * (score - p->earlier[r]);
        p->earlier[r] = score;
    }
}

margent_error mg_prune(margent_context *ctx, const mg_layout *layout, const double *known,
                       size_t most, double slack, mg_rows *rows)
{
    if (rows->count <= most || layout->cell_count >= INT_MAX) return MARGENT_OK;
    margent_error err;
    path p = {ctx,
              .matrix.ctx = ctx,
              .used.ctx = ctx,
              .weight = rows->weight,
              .count = rows->count,
              .cells = (int)layout->cell_count + 1,
              .t = FIRST_T};
    MG_CHECK(open_path(layout, known, rows, &p));
    slack *= cblas_dasum(p.matrix.column_count, p.weight, 1);
    bool arrived = false;
    for (int stage = 0; stage < MOST_STAGES; stage++) {
        MG_CHECK(correct(&p, most, slack, &arrived));
        if (!arrived || p.rows <= most) break;
        predict(&p, most);
    }
    if (!arrived || p.rows > most) { /* the stage before has to do */
        memcpy(p.score, p.earlier, p.count * sizeof *p.score);
        MG_CHECK(correct(&p, SIZE_MAX, slack, &arrived));
    }
    if (!arrived) goto done;
    for (size_t r = 0; r < p.count; r++) rows->weight[r] *= fmax(0, p.score[r]);
    mg_rows_drop_empty(rows);
done:
    mg_sparse_free(&p.matrix);
    mg_sparse_free(&p.used);
    mg_pool_free(&p.pool);
    return err;
}
