#include "task/fit/dual.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double ROUNDING = 64 * DBL_EPSILON;
enum { MOST_PENALTY = 1 << 20 };

void mg_fitted_free(mg_fitted *fitted)
{
    free(fitted->face);
    free(fitted->certificate);
    mg_pool_free(&fitted->pool);
    *fitted = (mg_fitted){0};
}

mg_point mg_point_new(const mg_dual *dual, mg_pool *pool)
{
    size_t cells = dual->layout->cell_count;
    double *arrays = MG_NEW(pool, double, 3 * cells);
    if (!arrays) return (mg_point){0};
    for (size_t c = 0; c < cells; c++)
        if (dual->targets->p[c] <= 0) arrays[c] = -INFINITY;
    return (mg_point){arrays, arrays + cells, arrays + 2 * cells, INFINITY, 0, INFINITY};
}

void mg_point_copy(const mg_dual *dual, const mg_point *source, mg_point *copy)
{
    memcpy(copy->theta, source->theta, 3 * dual->layout->cell_count * sizeof(double));
    copy->value = source->value;
    copy->noise = source->noise;
    copy->error = source->error;
}

margent_error mg_point_evaluate(const mg_dual *dual, mg_point *point)
{
    double ln_z = 0, claimed = 0, size = 0, error = 0;
    MG_TRY(mg_partition(dual->ctx, dual->oracle, point->theta, &ln_z, point->marginals));
    const double *p = dual->targets->p;
    for (size_t c = 0; c < dual->layout->cell_count; c++) {
        double gap = point->marginals[c] - p[c];
        if (fabs(gap) > error) error = fabs(gap);
        point->gradient[c] = mg_cell_is_free(p[c]) ? gap : 0;
        if (!mg_cell_is_free(p[c])) continue;
        claimed += point->theta[c] * p[c];
        size += fabs(point->theta[c] * p[c]);
    }
    point->value = ln_z - claimed;
    point->noise = ROUNDING * (1 + fabs(ln_z) + size) * (1 + sqrt(dual->layout->table_count));
    point->error = isfinite(point->value) ? error : INFINITY;
    return MARGENT_OK;
}

double mg_dot(size_t count, const double *a, const double *b)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(8)
    for (size_t i = 0; i < count; i++) sum += a[i] * b[i];
    return sum;
}

double mg_largest_size(size_t count, const double *values)
{
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        if (fabs(values[i]) > largest) largest = fabs(values[i]);
    return largest;
}

double mg_weights_rounding(const mg_layout *layout, const double *weights)
{
    double sum = 0;
    for (int t = 0; t < layout->table_count; t++)
        sum +=
            mg_largest_size(layout->tables[t].cell_count, weights + layout->tables[t].first_cell);
    return 2 * ROUNDING * sum;
}

/* No assignment scores more than ln Z, in a family that has only `partition`. */
static margent_error bound_scores(const mg_dual *dual, const double *scores, double *bound)
{
    if (!dual->oracle->ops->maximise)
        return mg_partition(dual->ctx, dual->oracle, scores, bound, NULL);
    mg_best best = {0};
    margent_error err = mg_maximise(dual->ctx, dual->oracle, scores, &best);
    *bound = best.bound;
    return err;
}

/* Whether the cells exceed the best score, with `penalty` on each stated zero. */
static margent_error refutes(const mg_dual *dual, double *weights, double penalty, double margin,
                             bool *proved)
{
    size_t cells = dual->layout->cell_count;
    double bound = 0;
    for (size_t c = 0; c < cells; c++)
        if (dual->targets->p[c] <= 0) weights[c] = -penalty;
    MG_TRY(bound_scores(dual, weights, &bound));
    for (size_t c = 0; c < cells; c++)
        if (isinf(weights[c])) weights[c] = 0;
    *proved = mg_claimed(dual->targets, weights) - bound >
              fmax(margin, mg_weights_rounding(dual->layout, weights));
    return MARGENT_OK;
}

/* A certificate has finite weights, so a penalty stands in for each stated zero. The least that
 * works gives the best bound. */
static margent_error certify(const mg_dual *dual, double *weights, bool *proved)
{
    double size = mg_largest_size(dual->layout->cell_count, weights);
    bool promising = false;
    if (size == 0) size = 1;
    MG_TRY(refutes(dual, weights, INFINITY, size * dual->tolerance, &promising));
    for (int times = 1; promising && !*proved && times < MOST_PENALTY; times *= 4)
        MG_TRY(refutes(dual, weights, times * size, 0, proved));
    return MARGENT_OK;
}

margent_error mg_certify_direction(const mg_dual *dual, const double *direction,
                                   double **certificate)
{
    size_t cells = dual->layout->cell_count;
    double *weights = NULL;
    bool proved = false;
    MG_TRY(mg_doubles(dual->ctx, cells, &weights));
    for (size_t c = 0; c < cells; c++)
        if (mg_cell_is_free(dual->targets->p[c])) weights[c] = direction[c];
    double size = dual->oracle->ops->maximise ? mg_largest_size(cells, weights) : 0;
    for (size_t c = 0; c < cells && size > 0; c++) weights[c] /= size;
    margent_error err = certify(dual, weights, &proved);
    if (proved)
        *certificate = weights;
    else
        free(weights);
    return err;
}

margent_error mg_certify_unreachable(const mg_dual *dual, const mg_point *point,
                                     double **certificate)
{
    const double *p = dual->targets->p;
    size_t cells = dual->layout->cell_count, worst = cells;
    for (size_t c = 0; c < cells; c++)
        if (p[c] > dual->tolerance && point->marginals[c] == 0 &&
            (worst == cells || p[c] > p[worst]))
            worst = c;
    if (worst == cells && isfinite(point->value)) return MARGENT_OK;
    double *direction = NULL;
    MG_TRY(mg_doubles(dual->ctx, cells, &direction));
    if (worst < cells) direction[worst] = 1;
    margent_error err = mg_certify_direction(dual, direction, certificate);
    free(direction);
    return err;
}
