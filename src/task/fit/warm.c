#include "task/fit/warm.h"

#include <string.h>

#include "numeric/anderson.h"
#include "numeric/dense.h"
#include "space/records/rows.h"
#include "space/witness.h"
#include "task/fit/dual.h"
#include "task/fit/fit.h"

enum { MOST_CELLS = 1500, MOST_STEPS = 60, MOST_IDLE_STEPS = 6 };
static const double LEAST_PIVOT = 1e-13; /* features have a size near 1 */
/* Of the tolerance. A weight feels a cell's error magnified by the inverse Hessian. */
static const double AIM = 1e-3;

static bool is_exact(const mg_targets *targets)
{
    for (size_t c = 0; c < targets->layout->cell_count; c++)
        if (isnan(targets->p[c]) && mg_is_known(targets, c)) return false;
    return mg_total_is_fixed(targets);
}

static margent_error factorise(margent_context *ctx, const mg_targets *targets, mg_oracle *oracle,
                               const double *theta, mg_warm *warm)
{
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    size_t all = targets->layout->cell_count, count = 0;
    size_t *cells = MG_NEW(&pool, size_t, all);
    int *pivots = MG_NEW(&pool, int, all);
    double *scratch = MG_NEW(&pool, double, all);
    warm->cells = MG_NEW(&warm->pool, size_t, all);
    warm->factor = MG_NEW(&warm->pool, double, (all * all));
    MG_CHECK(mg_pool_check(ctx, &pool));
    MG_CHECK(mg_pool_check(ctx, &warm->pool));
    for (size_t c = 0; c < all; c++)
        if (mg_is_free(targets, c)) cells[count++] = c;
    MG_CHECK(mg_rows_oracle_hessian(ctx, oracle, theta, cells, (int)count, warm->factor));
    warm->rank = mg_cholesky_pivoted(ctx, (int)count, warm->factor, pivots, LEAST_PIVOT, scratch);
    for (size_t i = 0, rank = (size_t)warm->rank; i < rank; i++) {
        warm->cells[i] = cells[pivots[i]];
        memmove(warm->factor + i * rank, warm->factor + i * count, rank * sizeof(double));
    }
done:
    mg_pool_free(&pool);
    return err;
}

margent_error mg_warm_up(margent_context *ctx, const mg_targets *targets, mg_oracle *oracle,
                         const mg_proof *fit, mg_warm *warm)
{
    size_t cells = targets->layout->cell_count;
    mg_pool_free(&warm->pool);
    *warm = (mg_warm){0};
    if (!fit->multipliers || fit->faces) return MARGENT_OK; /* on a face they run off to infinity */
    warm->theta = MG_NEW(&warm->pool, double, cells);
    MG_TRY(mg_pool_check(ctx, &warm->pool));
    for (size_t c = 0; c < cells; c++)
        if (isfinite(fit->multipliers[c])) warm->theta[c] = fit->multipliers[c];
    if (cells > MOST_CELLS || !is_exact(targets)) return MARGENT_OK;
    return factorise(ctx, targets, oracle, fit->multipliers, warm);
}

/* Leaves in `best` the point with the least error. */
static margent_error iterate(const mg_dual *dual, const mg_warm *warm, mg_pool *pool,
                             mg_point *best)
{
    size_t rank = (size_t)warm->rank;
    mg_point point = mg_point_new(dual, pool);
    mg_anderson anderson = mg_anderson_new(rank, pool);
    double *here = MG_NEW(pool, double, rank), *next = MG_NEW(pool, double, rank);
    MG_TRY(mg_pool_check(dual->ctx, pool));
    for (size_t c = 0; c < dual->layout->cell_count; c++)
        if (mg_is_free(dual->targets, c)) point.theta[c] = warm->theta[c];
    for (int step = 0, idle = 0; step < MOST_STEPS && idle++ < MOST_IDLE_STEPS; step++) {
        MG_TRY(mg_point_evaluate(dual, &point));
        if (point.error < best->error) {
            mg_point_copy(dual, &point, best);
            idle = 0;
        }
        if (best->error <= AIM * dual->tolerance || isinf(point.error)) break;
        if (mg_should_stop(dual->ctx)) break;
        for (size_t i = 0; i < rank; i++) next[i] = point.gradient[warm->cells[i]];
        mg_cholesky_solve(warm->rank, warm->factor, next);
        for (size_t i = 0; i < rank; i++) {
            here[i] = point.theta[warm->cells[i]];
            next[i] = here[i] - next[i];
        }
        mg_anderson_mix(&anderson, here, next);
        for (size_t i = 0; i < rank; i++) point.theta[warm->cells[i]] = next[i];
    }
    return MARGENT_OK;
}

static bool can_iterate(const mg_warm *warm, const mg_targets *targets)
{
    for (int i = 0; i < warm->rank; i++)
        if (!mg_is_free(targets, warm->cells[i])) return false;
    return warm->rank && is_exact(targets);
}

margent_error mg_warm_fit(margent_context *ctx, const mg_warm *warm, const mg_targets *targets,
                          mg_oracle *oracle, const margent_options *options, mg_proof *proof)
{
    if (!warm->theta) return MARGENT_OK;
    if (!can_iterate(warm, targets))
        return mg_fit(ctx, targets, oracle, options, &(mg_fit_hints){.start = warm->theta}, proof);
    margent_error err = MARGENT_OK;
    size_t cells = targets->layout->cell_count;
    mg_pool pool = {0};
    mg_dual dual = {ctx, targets, targets->layout, oracle, .tolerance = options->tolerance};
    mg_point best = mg_point_new(&dual, &pool);
    MG_CHECK(iterate(&dual, warm, &pool, &best));
    if (!(best.error <= fmax(AIM * dual.tolerance, MG_ROUNDING))) goto done;
    proof->method = MG_CHORD;
    MG_CHECK(mg_doubles(ctx, cells, &proof->multipliers));
    memcpy(proof->multipliers, best.theta, cells * sizeof *best.theta);
    MG_CHECK(
        mg_space_witness(ctx, &targets->space, oracle, best.theta, &proof->network, &proof->rows));
    mg_rows_drop_empty(&proof->rows);
done:
    mg_pool_free(&pool);
    return err;
}
