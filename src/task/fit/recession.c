/* The product of the Hessian with a vector is the change in the marginals along it. With that,
 * conjugate gradients take from a vector the part that has variance, and leave it level on the
 * face.
 */
#include "task/fit/recession.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "task/fit/basis.h"

static const double LEAST_RANGE = 0.1; /* potentials that ran off have moved much further */
static const double NUDGE = 1e-5;      /* the most that a difference quotient moves a potential */
static const double REDUCTION = 1e-4;  /* of the residual, in one solve */
/* Beside the chain's. A curvature between these is mostly the mass left off the face, which must
 * not be solved for, but may be that of rare assignments on it. */
static const double CLEAR_CURVATURE = 1e-6, LEAST_CURVATURE = 1e-9;
static const double OFF_THE_HULL = 1e-6;
static const double CLEAR_RISE = 1e-6;
static const double SHARPNESS = 1e3, MOST_TILT = 1e-2;
/* Unknown cells may be forced to 0, and an undamped chain would divide by them. */
static const double DAMPING = 1;
static const double DUST = 1e-9;
enum { MOST_PRODUCTS = 1000, MOST_REFLECTIONS = 500, MOST_REFINEMENTS = 8 };

typedef struct recession {
    const mg_dual *dual;
    const mg_chain *chain;
    const mg_point *fit;
    size_t cells;
    double least_curvature;
    mg_point damped; /* the fit, as the chain sees it */
    mg_point point;
    double fall; /* how far the weights reach below their mean */
    mg_basis basis;
    double *features;
    double *weights, *normal, *offset;               /* per cell */
    double *residual, *scaled, *direction, *product; /* per cell, for conjugate gradients */
    int *assignment;
} recession;

static margent_error evaluate_along(recession *r, const double *vector, double distance)
{
    for (size_t c = 0; c < r->cells; c++)
        r->point.theta[c] = r->fit->theta[c] + distance * vector[c];
    return mg_point_evaluate(r->dual, &r->point);
}

/* The change in the marginals per unit of `vector`, between two distances from the fit. */
static margent_error slope(recession *r, const double *vector, double from, double to,
                           double *change)
{
    if (from > 0) MG_TRY(evaluate_along(r, vector, from));
    memcpy(change, from > 0 ? r->point.gradient : r->fit->gradient, r->cells * sizeof *change);
    MG_TRY(evaluate_along(r, vector, to));
    for (size_t c = 0; c < r->cells; c++)
        change[c] = (r->point.gradient[c] - change[c]) / (to - from);
    return MARGENT_OK;
}

/* Takes from `vector` what changes the marginals between those distances. */
static margent_error level(recession *r, double *vector, double from, double to)
{
    size_t cells = r->cells;
    double first = 0, former = INFINITY, stiffness = 0;
    MG_TRY(slope(r, vector, from, to, r->residual));
    memset(r->direction, 0, cells * sizeof *r->direction);
    for (int i = 0; i < MOST_PRODUCTS && !mg_should_stop(r->dual->ctx); i++) {
        memcpy(r->scaled, r->residual, cells * sizeof *r->scaled);
        mg_chain_solve(r->dual, r->chain, &r->damped, r->scaled);
        double squares = mg_dot(cells, r->residual, r->scaled), carry = squares / former;
        if (!i) first = squares;
        if (!(squares > REDUCTION * REDUCTION * first)) break;
        for (size_t c = 0; c < cells; c++) r->direction[c] = r->scaled[c] + carry * r->direction[c];
        stiffness = squares + carry * carry * stiffness; /* the direction's, in the chain */
        MG_TRY(slope(r, r->direction, 0, NUDGE / mg_largest_size(cells, r->direction), r->product));
        double curvature = mg_dot(cells, r->direction, r->product);
        if (!(curvature > r->least_curvature * stiffness)) break;
        for (size_t c = 0; c < cells; c++) {
            vector[c] -= squares / curvature * r->direction[c];
            r->residual[c] -= squares / curvature * r->product[c];
        }
        former = squares;
    }
    return MARGENT_OK;
}

/* Once a vector is nearly level, a longer difference is as linear and has more digits. */
static margent_error flatten(recession *r, double *vector)
{
    double size = mg_largest_size(r->cells, vector);
    if (size == 0) return MARGENT_OK;
    MG_TRY(level(r, vector, 0, NUDGE / size));
    return level(r, vector, 0, NUDGE / REDUCTION / size);
}

/* How far the weights, times `sign`, rise above their mean. Leaves the assignment that does. */
static margent_error excess(recession *r, double sign, double *rise)
{
    mg_best best = {.assignment = r->assignment};
    for (size_t c = 0; c < r->cells; c++)
        r->point.theta[c] = isfinite(r->fit->theta[c]) ? sign * r->weights[c] : -INFINITY;
    MG_TRY(mg_maximise(r->dual->ctx, r->dual->oracle, r->point.theta, &best));
    *rise = best.bound - sign * mg_claimed(r->dual->targets, r->weights);
    return MARGENT_OK;
}

/* Mirrors the weights so that the assignment scores as far below the face as it did above it,
 * unless it lies in the face's affine hull, where its rise is only their tilt. */
static margent_error reflect(recession *r, double rise, bool *reflected)
{
    const mg_targets *targets = r->dual->targets;
    for (size_t c = 0; c < r->cells; c++) r->offset[c] = -targets->p[c];
    mg_add_assignment(targets->layout, r->assignment, 1, r->offset);
    for (size_t c = 0; c < r->cells; c++)
        if (!mg_is_free(targets, c)) r->offset[c] = 0;
    memcpy(r->normal, r->offset, r->cells * sizeof *r->normal);
    mg_chain_solve(r->dual, r->chain, &r->damped, r->normal);
    double whole = mg_dot(r->cells, r->normal, r->offset);
    MG_TRY(flatten(r, r->normal));
    double squares = mg_dot(r->cells, r->normal, r->offset);
    *reflected = squares > OFF_THE_HULL * whole;
    for (size_t c = 0; *reflected && c < r->cells; c++)
        r->weights[c] -= 2 * rise / squares * r->normal[c];
    return MARGENT_OK;
}

/* Leaves weights on as few tables as the face needs, since the mask must span them all. */
static margent_error tidy(recession *r)
{
    size_t count = (size_t)r->basis.count;
    double rise = 0;
    memcpy(r->normal, r->weights, r->cells * sizeof *r->normal);
    mg_basis_collect(&r->basis, r->weights, r->features);
    double dust = DUST * mg_largest_size(count, r->features);
    for (size_t f = 0; f < count; f++)
        if (fabs(r->features[f]) < dust) r->features[f] = 0;
    mg_basis_spread(&r->basis, r->features, r->weights);
    MG_TRY(excess(r, 1, &rise));
    if (rise > mg_weights_rounding(r->dual->layout, r->weights))
        memcpy(r->weights, r->normal, r->cells * sizeof *r->weights);
    return MARGENT_OK;
}

static margent_error find(recession *r, double least_curvature, bool *found)
{
    r->least_curvature = least_curvature;
    double rise = 0;
    for (size_t c = 0; c < r->cells; c++)
        if (isfinite(r->fit->theta[c])) r->weights[c] = r->fit->theta[c];
    MG_TRY(flatten(r, r->weights));
    for (int reflections = 0, refinements = 0; !mg_should_stop(r->dual->ctx);) {
        MG_TRY(excess(r, -1, &r->fall));
        MG_TRY(excess(r, 1, &rise));
        if (!(r->fall > LEAST_RANGE)) break;
        *found = refinements && rise <= mg_weights_rounding(r->dual->layout, r->weights);
        if (*found || reflections == MOST_REFLECTIONS || refinements == MOST_REFINEMENTS) break;
        bool reflected = false;
        if (rise > CLEAR_RISE * r->fall) MG_TRY(reflect(r, rise, &reflected));
        reflections += reflected;
        if (reflected) continue;
        /* Far along the weights no mass is left off the face, and their tilt shows in full. */
        double far = MOST_TILT / fmax(rise, MOST_TILT / SHARPNESS);
        MG_TRY(level(r, r->weights, far, 2 * far));
        refinements++;
    }
    return MARGENT_OK;
}

margent_error mg_find_recession(const mg_dual *dual, const mg_point *point, const mg_chain *chain,
                                double **face)
{
    mg_pool pool = {0};
    size_t cells = dual->layout->cell_count;
    recession r = {.dual = dual,
                   .chain = chain,
                   .fit = point,
                   .damped = *point,
                   .cells = cells,
                   .point = mg_point_new(dual, &pool),
                   .normal = MG_NEW(&pool, double, cells),
                   .offset = MG_NEW(&pool, double, cells),
                   .residual = MG_NEW(&pool, double, cells),
                   .scaled = MG_NEW(&pool, double, cells),
                   .direction = MG_NEW(&pool, double, cells),
                   .product = MG_NEW(&pool, double, cells),
                   .assignment = MG_NEW(&pool, int, (size_t)dual->layout->variable_count)};
    r.damped.error = DAMPING;
    bool found = false;
    margent_error err = MARGENT_OK;
    MG_CHECK(mg_basis_build(dual->ctx, dual->targets, &pool, &r.basis));
    r.features = MG_NEW(&pool, double, (size_t)r.basis.count);
    MG_CHECK(mg_pool_check(dual->ctx, &pool));
    MG_CHECK(mg_doubles(dual->ctx, cells, &r.weights));
    MG_CHECK(find(&r, CLEAR_CURVATURE, &found));
    if (!found && r.fall > LEAST_RANGE) MG_CHECK(find(&r, LEAST_CURVATURE, &found));
    if (!found) goto done;
    MG_CHECK(tidy(&r));
    double size = mg_largest_size(cells, r.weights);
    for (size_t c = 0; c < cells; c++) r.weights[c] /= size;
    *face = r.weights;
    r.weights = NULL;
done:
    free(r.weights);
    mg_pool_free(&pool);
    return err;
}
