#include "numeric/ellipsoid.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "numeric/dense.h"

static const double GROWTH = 100;
static const double NEAR_THE_EDGE = 0.9;
static const double FLAT = 1e-15;        /* a mean semi-axis at which rounding has taken over */
static const double VALUE_NOISE = 1e-13; /* relative; a cut goes no deeper than values can tell */

/* The set {centre + scale * shape u : |u| <= 1}. Keeping the factor, and not shape shape', keeps
 * the matrix positive definite under rounding and squares the range of axes that it can hold. */
typedef struct ellipsoid {
    int dimension;
    double *shape, *centre, *normal, *unit, *step;
    double scale;
    double log_volume; /* relative to the unit ball's */
} ellipsoid;

static void reset_to_ball(ellipsoid *e, double radius)
{
    size_t d = (size_t)e->dimension;
    memset(e->centre, 0, d * sizeof *e->centre);
    memset(e->shape, 0, d * d * sizeof *e->shape);
    for (size_t i = 0; i < d; i++) e->shape[i * d + i] = 1;
    e->scale = radius;
    e->log_volume = e->dimension * log(radius);
}

/* How far normal . x rises above its value at the centre. Leaves the direction in `unit`. */
static double reach(ellipsoid *e)
{
    int n = e->dimension;
    cblas_dgemv(CblasRowMajor, CblasTrans, n, n, 1, e->shape, n, e->normal, 1, 0, e->unit, 1);
    double length = cblas_dnrm2(n, e->unit, 1);
    if (length > DBL_MIN) cblas_dscal(n, 1 / length, e->unit, 1);
    return length > DBL_MIN ? e->scale * length : 0;
}

/* Shrinks to the least ellipsoid around {u : unit . u <= -depth}, for a depth in [0, 1). */
static void shrink(ellipsoid *e, double depth)
{
    double d = e->dimension;
    double along = d * (1 - depth) / (d + 1);
    double across = d > 1 ? d * sqrt((1 - depth * depth) / (d * d - 1)) : along;
    int n = e->dimension;
    cblas_dgemv(CblasRowMajor, CblasNoTrans, n, n, 1, e->shape, n, e->unit, 1, 0, e->step, 1);
    cblas_daxpy(n, -e->scale * (1 + d * depth) / (d + 1), e->step, 1, e->centre, 1);
    cblas_dger(CblasRowMajor, n, n, along / across - 1, e->step, 1, e->unit, 1, e->shape, n);
    e->scale *= across;
    e->log_volume += log(along) + (d - 1) * log(across);
}

static margent_error next_cut(const mg_ellipsoid_problem *problem, ellipsoid *e,
                              const mg_ellipsoid_bounds *bounds, mg_cut *cut)
{
    *cut = (mg_cut){.normal = e->normal};
    double distance = cblas_dnrm2(e->dimension, e->centre, 1);
    if (distance <= bounds->radius) return problem->cut(problem->user, e->centre, bounds, cut);
    cut->kind = MG_CUT_CONSTRAINT;
    cut->value = distance - bounds->radius;
    for (int i = 0; i < e->dimension; i++) cut->normal[i] = e->centre[i] / distance;
    return MARGENT_OK;
}

/* Applies a cut. False once nothing better is left to find in this ball. */
static bool apply(const mg_cut *cut, ellipsoid *e, double *best, mg_ellipsoid_bounds *bounds)
{
    double range = reach(e), excess = cut->value;
    if (cut->kind == MG_CUT_OBJECTIVE) {
        if (cut->value < bounds->upper) {
            bounds->upper = cut->value;
            memcpy(best, e->centre, (size_t)e->dimension * sizeof *best);
        }
        /* The minimum over the ball is the best value seen, or lies in the ellipsoid. */
        bounds->lower = fmin(bounds->upper, fmax(bounds->lower, cut->value - range));
        excess = fmax(0, cut->value - bounds->upper - VALUE_NOISE * (1 + fabs(cut->value)));
    }
    if (excess >= range) bounds->lower = bounds->upper;
    if (!(excess < range)) return false;
    shrink(e, excess / range);
    return e->log_volume > e->dimension * log(FLAT);
}

static margent_error search_ball(margent_context *ctx, const mg_ellipsoid_problem *problem,
                                 ellipsoid *e, double *best, mg_ellipsoid_bounds *bounds,
                                 bool *ended)
{
    reset_to_ball(e, bounds->radius);
    bounds->lower = -INFINITY;
    for (;;) {
        mg_cut cut;
        MG_TRY(next_cut(problem, e, bounds, &cut));
        *ended = cut.kind == MG_CUT_DONE;
        if (*ended || !apply(&cut, e, best, bounds)) return MARGENT_OK;
        bounds->cuts++;
        *ended = mg_should_stop(ctx);
        if (*ended || (problem->gap > 0 && bounds->upper - bounds->lower <= problem->gap))
            return MARGENT_OK;
    }
}

/* A convex function whose best point lies inside the ball has no better one outside it. */
static margent_error search(margent_context *ctx, const mg_ellipsoid_problem *problem, ellipsoid *e,
                            double *best, mg_ellipsoid_bounds *bounds)
{
    memset(best, 0, (size_t)e->dimension * sizeof *best);
    for (;;) {
        bool ended = false;
        MG_TRY(search_ball(ctx, problem, e, best, bounds, &ended));
        bool inside = isfinite(bounds->upper) &&
                      cblas_dnrm2(e->dimension, best, 1) < NEAR_THE_EDGE * bounds->radius;
        if (ended || inside || bounds->radius >= problem->most_radius) return MARGENT_OK;
        bounds->radius = fmin(GROWTH * bounds->radius, problem->most_radius);
    }
}

static margent_error evaluate_only_point(const mg_ellipsoid_problem *problem,
                                         mg_ellipsoid_bounds *bounds)
{
    double nothing = 0;
    mg_cut cut = {.normal = &nothing};
    MG_TRY(problem->cut(problem->user, &nothing, bounds, &cut));
    if (cut.kind == MG_CUT_OBJECTIVE) bounds->lower = bounds->upper = cut.value;
    return MARGENT_OK;
}

margent_error mg_ellipsoid_minimise(margent_context *ctx, const mg_ellipsoid_problem *problem,
                                    double *best, mg_ellipsoid_bounds *bounds)
{
    *bounds = (mg_ellipsoid_bounds){-INFINITY, INFINITY, problem->radius, 0};
    size_t d = (size_t)problem->dimension;
    if (d == 0) return evaluate_only_point(problem, bounds);
    MG_TRY(mg_require_memory(ctx, (double)d * (double)d * sizeof(double), "the ellipsoid"));
    mg_pool pool = {0};
    double *shape = MG_NEW(&pool, double, d *d), *vectors = MG_NEW(&pool, double, 4 * d);
    margent_error err = mg_pool_check(ctx, &pool);
    if (!err) {
        ellipsoid e = {.dimension = problem->dimension,
                       .shape = shape,
                       .centre = vectors,
                       .normal = vectors + d,
                       .unit = vectors + 2 * d,
                       .step = vectors + 3 * d};
        err = search(ctx, problem, &e, best, bounds);
    }
    mg_pool_free(&pool);
    return err;
}
