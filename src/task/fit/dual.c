#include "task/fit/dual.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "space/records/calibration.h"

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
        if (mg_is_zero(dual->targets, c)) arrays[c] = -INFINITY;
    return (mg_point){arrays,    arrays + cells, arrays + 2 * cells, .scale = 1,
                      .mass = 1, .stride = 1,    .value = INFINITY,  .error = INFINITY};
}

void mg_point_copy(const mg_dual *dual, const mg_point *source, mg_point *copy)
{
    mg_point own = *copy;
    memcpy(own.theta, source->theta, 3 * dual->layout->cell_count * sizeof(double));
    *copy = *source;
    copy->theta = own.theta;
    copy->marginals = own.marginals;
    copy->gradient = own.gradient;
}

margent_error mg_point_evaluate(const mg_dual *dual, mg_point *point)
{
    const mg_targets *targets = dual->targets;
    size_t cells = dual->layout->cell_count;
    double ln_z = 0, claim = 0, size = 0, error = 0, *wanted = point->gradient;
    MG_TRY(mg_partition(dual->ctx, dual->oracle, point->theta, &ln_z, point->marginals));
    if (mg_is_unnormalised(dual))
        ln_z = mg_unnormalise(&targets->space, cells, point->theta, ln_z, point->marginals,
                              &point->mass);
    for (size_t c = 0; c < cells; c++) {
        wanted[c] = targets->p[c];
        if (!mg_is_free(targets, c)) continue;
        mg_conjugate at = {point->theta[c] * wanted[c], wanted[c], 0};
        if (dual->penalties) at = mg_conjugate_of(&dual->penalties[c], point->theta[c]);
        wanted[c] = at.z;
        claim += at.claim;
        size += fabs(at.claim);
    }
    mg_conjugate scaled =
        dual->penalties ? mg_conjugate_of(&dual->scale, claim) : (mg_conjugate){claim, 1, 0};
    for (size_t c = 0; c < cells; c++) {
        double gap = point->marginals[c] - scaled.z * wanted[c];
        if (fabs(gap) > error) error = fabs(gap);
        point->gradient[c] = mg_is_free(targets, c) ? gap : 0;
    }
    point->claim = claim;
    point->claim_size = size;
    point->scale = scaled.z;
    point->value = ln_z - scaled.claim;
    point->noise =
        ROUNDING * (1 + fabs(ln_z) + scaled.z * size) * (1 + sqrt(dual->layout->table_count));
    point->error = isfinite(point->value) ? error / fmin(1, scaled.z) : INFINITY;
    return MARGENT_OK;
}

double mg_largest_size(size_t count, const double *values)
{
    double largest = 0;
#pragma omp simd reduction(max : largest) simdlen(8)
    for (size_t i = 0; i < count; i++)
        largest = fabs(values[i]) > largest ? fabs(values[i]) : largest;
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
        if (mg_is_zero(dual->targets, c)) weights[c] = -penalty;
    MG_TRY(bound_scores(dual, weights, &bound));
    for (size_t c = 0; c < cells; c++)
        if (isinf(weights[c])) weights[c] = 0;
    *proved = mg_claimed(dual->targets, weights) - mg_reach(dual->targets, bound) >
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
        if (mg_is_free(dual->targets, c))
            weights[c] = mg_usable_weight(mg_ends(dual->targets, c), direction[c]);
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
    size_t cells = dual->layout->cell_count, worst = cells;
    double most = dual->tolerance;
    for (size_t c = 0; c < cells; c++)
        if (point->marginals[c] == 0 && mg_ends(dual->targets, c).low > most)
            most = mg_ends(dual->targets, worst = c).low;
    if (worst == cells && isfinite(point->value)) return MARGENT_OK;
    double *direction = NULL;
    MG_TRY(mg_doubles(dual->ctx, cells, &direction));
    if (worst < cells) direction[worst] = 1;
    margent_error err = mg_certify_direction(dual, direction, certificate);
    free(direction);
    return err;
}
