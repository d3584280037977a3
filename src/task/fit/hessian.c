#include "task/fit/hessian.h"

#include <math.h>
#include <string.h>

#include "base/cost.h"
#include "base/stop.h"
#include "numeric/dense.h"

/* A feature with less variance than this, given the others, is lost in rounding. */
static const double LEAST_VARIANCE = 1e-13;
static const double SAFE_RIDGE = 1e-10;
static const double BLUR = 1e3;            /* per unit of ridge, most of which it replaces */
static const double MOST_FEATURES = 40000; /* LAPACK indexes the matrix with an int */

static double favouring_cost(const mg_dual *dual, double events)
{
    return events * (dual->oracle->cost + 5 * (double)dual->layout->cell_count);
}

static double moments_cost(const mg_dual *dual, double events)
{
    const mg_oracle *oracle = dual->oracle;
    return oracle->ops->moments_cost ? oracle->ops->moments_cost(oracle, (int)events) : INFINITY;
}

double mg_hessian_cost(const mg_dual *dual, const mg_hessian *hessian)
{
    if (hessian->is_sparse) return mg_sparse_hessian_cost(dual);
    const mg_basis *basis = &hessian->basis;
    double size = basis->targets               ? fmax(basis->count, basis->events.count)
                  : dual->oracle->ops->hessian ? (double)mg_known_cells(dual->targets)
                                               : mg_basis_estimate(dual->targets);
    if (size > MOST_FEATURES || 4 * size * size * sizeof(double) > mg_memory_left(dual->ctx))
        return INFINITY;
    double entry = (hessian->factor ? 1 : 2) * MG_HESSIAN_ENTRY_COST; /* new memory is dear */
    return fmin(moments_cost(dual, size), favouring_cost(dual, size)) +
           size * size * (entry + size / 3 * MG_PRODUCT_COST);
}

static margent_error allocate(const mg_dual *dual, mg_hessian *hessian)
{
    mg_pool *pool = &hessian->pool;
    const mg_basis *basis = &hessian->basis;
    if (dual->oracle->ops->hessian)
        hessian->basis = mg_basis_of_cells(dual->targets, pool);
    else
        MG_TRY(mg_basis_build(dual->ctx, dual->targets, pool, &hessian->basis));
    size_t count = (size_t)basis->count, events = (size_t)basis->events.count;
    bool plain = basis->plain_count == basis->count && count == events;
    double entries = (double)count * (double)count + (plain ? 0 : (double)events * (double)events);
    MG_TRY(mg_require_memory(dual->ctx, entries * sizeof(double), "the Hessian"));
    hessian->factor = MG_NEW(pool, double, count *count);
    hessian->pairs = plain ? hessian->factor : MG_NEW(pool, double, events *events);
    hessian->pivots = MG_NEW(pool, int, count);
    hessian->features = MG_NEW(pool, double, 3 * (count + events));
    hessian->cells = MG_NEW(pool, double, 2 * dual->layout->cell_count);
    return mg_pool_check(dual->ctx, pool);
}

/* Doubles the weight of the assignments in the event, through the cells of its table. */
static void favour_event(const mg_basis *basis, int event, double *theta)
{
    const mg_layout *layout = basis->targets->layout;
    int table = basis->event_table[event];
    const mg_table *shape = &layout->tables[table];
    for (size_t c = 0; c < shape->cell_count; c++) {
        size_t rest = c, named = basis->event_cell[event] - shape->first_cell;
        for (int i = shape->arity - 1; named; i--) {
            size_t states = (size_t)layout->states[mg_scope(layout, table)[i]];
            if (named % states && named % states != rest % states) break;
            named /= states;
            rest /= states;
        }
        if (!named) theta[shape->first_cell + c] += M_LN2;
    }
}

/* With e favoured, f has probability (P(f) + P(e and f)) / (1 + P(e)). So one call to the oracle
 * gives an exact row. */
static margent_error pairs_by_favouring(const mg_dual *dual, const mg_point *point,
                                        mg_hessian *hessian)
{
    const mg_basis *basis = &hessian->basis;
    size_t cells = dual->layout->cell_count, count = (size_t)basis->events.count;
    double *theta = hessian->cells, *marginals = theta + cells, *alone = hessian->features;
    mg_basis_events(basis, point->marginals, alone);
    mg_scale(alone, count, 1 / point->mass);
    for (size_t e = 0; e < count && !mg_should_stop(dual->ctx); e++) {
        double ln_z = 0, *row = hessian->pairs + e * count;
        memcpy(theta, point->theta, cells * sizeof *theta);
        favour_event(basis, (int)e, theta);
        MG_TRY(mg_partition(dual->ctx, dual->oracle, theta, &ln_z, marginals));
        mg_basis_events(basis, marginals, row);
        for (size_t f = 0; f < e; f++) row[f] = row[f] * (1 + alone[e]) - alone[f];
        row[e] = alone[e];
    }
    return MARGENT_OK;
}

static void centre(size_t count, double *pairs, double *mean)
{
    for (size_t e = 0; e < count; e++) {
        double *row = pairs + e * count;
        mean[e] = row[e];
        for (size_t f = 0; f <= e; f++) row[f] -= mean[e] * mean[f];
    }
}

/* Column `first` of a symmetric matrix, from its lower triangle. */
static void read_column(size_t count, const double *matrix, size_t first, double *column)
{
    for (size_t e = 0; e < count; e++)
        column[e] = e < first ? matrix[first * count + e] : matrix[e * count + first];
}

/* With B the features as sums of events, turns the events' covariance C into B C B'. */
static margent_error express_in_features(margent_context *ctx, mg_hessian *hessian)
{
    const mg_basis *basis = &hessian->basis;
    size_t count = (size_t)basis->count, events = (size_t)basis->events.count;
    size_t plain = (size_t)basis->plain_count;
    mg_pool pool = {0};
    double *mixed = MG_NEW(&pool, double, (count - plain) * events);
    MG_TRY(mg_pool_check(ctx, &pool));
    double *column = hessian->features, *extended = column + events;
    for (size_t e = 0; e < events && !mg_should_stop(ctx); e++) {
        read_column(events, hessian->pairs, e, column);
        if (e < plain) memcpy(hessian->factor + e * count, column, plain * sizeof *column);
        mg_basis_extend(basis, column, extended);
        for (size_t f = plain; f < count; f++) mixed[(f - plain) * events + e] = extended[f];
    }
    for (size_t f = plain; f < count && !mg_should_stop(ctx); f++) {
        const double *with_events = mixed + (f - plain) * events;
        memcpy(hessian->factor + f * count, with_events, plain * sizeof *mixed);
        mg_basis_extend(basis, with_events, hessian->factor + f * count);
    }
    mg_pool_free(&pool);
    return MARGENT_OK;
}

int mg_hessian_rank_above(const mg_hessian *hessian, double variance)
{
    size_t rank = (size_t)hessian->rank, diagonal = (size_t)hessian->basis.count + 1;
    while (rank && hessian->factor[(rank - 1) * diagonal] <= sqrt(variance)) rank--;
    return (int)rank;
}

static void factor(margent_context *ctx, mg_hessian *hessian, double ridge)
{
    int count = hessian->basis.count;
    for (int f = 0; f < count; f++) {
        hessian->factor[(size_t)f * ((size_t)count + 1)] += ridge;
        hessian->pivots[f] = f;
    }
    if (ridge > SAFE_RIDGE) { /* without pivoting it is twice as fast */
        hessian->rank = mg_cholesky_until(ctx, count, hessian->factor) ? count : 0;
        return;
    }
    hessian->rank = mg_cholesky_pivoted(ctx, count, hessian->factor, hessian->pivots,
                                        LEAST_VARIANCE, hessian->features);
}

static margent_error covariance_by_events(const mg_dual *dual, const mg_point *point,
                                          mg_hessian *hessian)
{
    const mg_events *events = &hessian->basis.events;
    double ln_z = 0;
    if (moments_cost(dual, events->count) < favouring_cost(dual, events->count))
        MG_TRY(mg_moments(dual->ctx, dual->oracle, point->theta, events, &ln_z, hessian->cells,
                          hessian->pairs));
    else
        MG_TRY(pairs_by_favouring(dual, point, hessian));
    if (mg_should_stop(dual->ctx)) return MARGENT_OK;
    centre((size_t)events->count, hessian->pairs, hessian->features);
    return hessian->pairs == hessian->factor ? MARGENT_OK : express_in_features(dual->ctx, hessian);
}

/* The Hessian of Z is Z times the second moments. */
static void unnormalise(const mg_point *point, mg_hessian *hessian)
{
    size_t count = (size_t)hessian->basis.count;
    double *cells = hessian->features;
    for (size_t f = 0; f < count; f++) {
        double *row = hessian->factor + f * count;
        cells[f] = point->marginals[hessian->basis.cell[f]];
        for (size_t e = 0; e <= f; e++)
            row[e] = point->mass * row[e] + cells[e] * cells[f] / point->mass;
    }
}

/* Only cells of tables that are no partitions have penalties that give, and those are features. */
static void add_penalties(const mg_dual *dual, const mg_point *point, double blur,
                          mg_hessian *hessian)
{
    const mg_basis *basis = &hessian->basis;
    for (int f = basis->plain_count; f < basis->count; f++) {
        size_t c = basis->cell[f];
        hessian->factor[(size_t)f * ((size_t)basis->count + 1)] +=
            point->scale * mg_blurred_give(&dual->penalties[c], point->theta[c], blur);
        hessian->features[f] = (point->marginals[c] - point->gradient[c]) / point->scale;
    }
    double give = mg_blurred_give(&dual->scale, point->claim, blur);
    if (give > 0 && basis->count)
        cblas_dsyr(CblasRowMajor, CblasLower, basis->count, give, hessian->features, 1,
                   hessian->factor, basis->count);
}

margent_error mg_hessian_update(const mg_dual *dual, const mg_point *point, double ridge,
                                mg_hessian *hessian)
{
    if (hessian->is_sparse)
        return mg_unless_stopped(
            mg_sparse_hessian_update(dual, point, fmax(2 * LEAST_VARIANCE, ridge / BLUR / 10),
                                     point->stride * ridge / 10, &hessian->sparse));
    if (!hessian->factor) MG_TRY(allocate(dual, hessian));
    const mg_basis *basis = &hessian->basis;
    mg_oracle *oracle = dual->oracle;
    hessian->rank = 0;
    MG_TRY(mg_unless_stopped(
        oracle->ops->hessian ? oracle->ops->hessian(dual->ctx, oracle, point->theta, BLUR * ridge,
                                                    basis->cell, basis->count, hessian->factor)
                             : covariance_by_events(dual, point, hessian)));
    if (mg_is_unnormalised(dual) && !mg_space_is_bounded(&dual->targets->space))
        unnormalise(point, hessian);
    if (dual->penalties) add_penalties(dual, point, point->stride * ridge / 10, hessian);
    if ((oracle->ops->hessian || dual->penalties) && ridge > 0)
        ridge = fmax(2 * LEAST_VARIANCE, ridge / BLUR / 10);
    if (!mg_should_stop(dual->ctx)) factor(dual->ctx, hessian, ridge);
    return MARGENT_OK;
}

static void solve_triangle(const mg_hessian *hessian, enum CBLAS_TRANSPOSE side, double *values)
{
    if (!hessian->rank) return;
    cblas_dtrsv(CblasRowMajor, CblasLower, side, CblasNonUnit, hessian->rank, hessian->factor,
                hessian->basis.count, values, 1);
}

void mg_hessian_solve_features(const mg_hessian *hessian, double *features)
{
    double *kept = hessian->features;
    for (int i = 0; i < hessian->rank; i++) kept[i] = features[hessian->pivots[i]];
    solve_triangle(hessian, CblasNoTrans, kept);
    solve_triangle(hessian, CblasTrans, kept);
    for (int i = 0; i < hessian->basis.count; i++)
        features[hessian->pivots[i]] = i < hessian->rank ? kept[i] : 0;
}

void mg_hessian_solve(const mg_hessian *hessian, double *vector)
{
    if (hessian->is_sparse) {
        mg_sparse_hessian_solve(&hessian->sparse, vector);
        return;
    }
    double *features = hessian->features + hessian->basis.count;
    mg_basis_gather(&hessian->basis, vector, features);
    mg_hessian_solve_features(hessian, features);
    mg_basis_spread(&hessian->basis, features, vector);
}

/* Takes the product with the factor's rows below the rank, or its transpose, from `to`. */
static void subtract_rest(const mg_hessian *hessian, enum CBLAS_TRANSPOSE side, const double *from,
                          double *to)
{
    int count = hessian->basis.count, rank = hessian->rank;
    if (!rank || rank == count) return;
    cblas_dgemv(CblasRowMajor, side, count - rank, rank, -1,
                hessian->factor + (size_t)rank * (size_t)count, count, from, 1, 1, to, 1);
}

void mg_hessian_flatten(const mg_hessian *hessian, double *features)
{
    int count = hessian->basis.count, rank = hessian->rank;
    double *sorted = hessian->features;
    for (int i = 0; i < count; i++) sorted[i] = i < rank ? 0 : features[hessian->pivots[i]];
    subtract_rest(hessian, CblasTrans, sorted + rank, sorted);
    solve_triangle(hessian, CblasTrans, sorted);
    for (int i = 0; i < rank; i++) features[hessian->pivots[i]] = sorted[i];
}

void mg_hessian_residual(const mg_hessian *hessian, double *features)
{
    int count = hessian->basis.count, rank = hessian->rank;
    double *sorted = hessian->features;
    for (int i = 0; i < count; i++) sorted[i] = features[hessian->pivots[i]];
    solve_triangle(hessian, CblasNoTrans, sorted);
    subtract_rest(hessian, CblasNoTrans, sorted, sorted + rank);
    for (int i = 0; i < count; i++) features[hessian->pivots[i]] = i < rank ? 0 : sorted[i];
}

void mg_hessian_free(mg_hessian *hessian)
{
    mg_sparse_hessian_free(&hessian->sparse);
    mg_pool_free(&hessian->pool);
    *hessian = (mg_hessian){0};
}
