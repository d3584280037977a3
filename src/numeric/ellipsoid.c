#include "numeric/ellipsoid.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/platform.h"
#include "base/vector.h"

static const double GROWTH = 100;
static const double NEAR_THE_EDGE = 0.9;
static const double FLAT = 1e-15;        /* a mean semi-axis at which rounding has taken over */
static const double VALUE_NOISE = 1e-13; /* relative; a cut goes no deeper than values can tell */

enum { LANES = MG_VECTOR_BYTES / sizeof(double) };
typedef double lanes __attribute__((vector_size(LANES * sizeof(double)), may_alias));

/* The set {centre + scale * shape' u : |u| <= 1}. Keeping the factor, and not shape' shape, keeps
 * the matrix positive definite under rounding and squares the range of axes that it can hold. */
typedef struct ellipsoid {
    int dimension;
    size_t width; /* of a row or a vector, which zeros pad to whole lanes */
    /* The shape still lacks `owed` times the outer product of `image` and `last_step`. */
    double *shape, *image, *last_step, owed;
    double *centre, *normal, *step;
    double length; /* of the image */
    double scale;
    double log_volume; /* relative to the unit ball's */
} ellipsoid;

static double norm(const ellipsoid *e, const double *x)
{
    return sqrt(mg_dot((size_t)e->dimension, x, x));
}

static void reset_to_ball(ellipsoid *e, double radius)
{
    size_t d = (size_t)e->dimension;
    memset(e->centre, 0, d * sizeof *e->centre);
    memset(e->image, 0, e->width * sizeof *e->image);
    memset(e->shape, 0, e->width * e->width * sizeof *e->shape);
    for (size_t i = 0; i < d; i++) e->shape[i * e->width + i] = 1;
    e->scale = radius;
    e->log_volume = e->dimension * log(radius);
}

/* The one pass over the shape that a cut takes. Each row gets what the last cut owes it, and while
 * it is in the cache serves for image = factor shape normal, and for step = shape' image. */
MG_VECTORISED static void pass(ellipsoid *e, double factor)
{
    size_t count = e->width / LANES;
    const lanes *normal = (lanes *)e->normal, *last_step = (lanes *)e->last_step;
    lanes *restrict step = (lanes *)e->step, *restrict row = (lanes *)e->shape;
    double squares = 0, owed = e->owed, *image = e->image;
    for (int i = 0, rows = e->dimension; i < rows; i += 2, row += 2 * count) {
        double debts[2] = {owed * image[i], owed * image[i + 1]};
        lanes a = {0}, b = {0}, *next = row + count;
        for (size_t k = 0; k < count; k++) {
            lanes x = row[k] + debts[0] * last_step[k], y = next[k] + debts[1] * last_step[k];
            a += x * normal[k];
            b += y * normal[k];
            row[k] = x;
            next[k] = y;
        }
        for (int half = LANES / 2; half; half /= 2)
            for (int l = 0; l < half; l++) {
                a[l] += a[l + half];
                b[l] += b[l + half];
            }
        double first = image[i] = factor * a[0];
        double second = image[i + 1] = factor * b[0];
        for (size_t k = 0; k < count; k++)
            step[k] = (i ? step[k] : (lanes){0}) + (first * row[k] + second * next[k]);
        squares += first * first + second * second;
    }
    e->owed = 0;
    e->length = squares > DBL_MIN ? sqrt(squares) : 0;
}

/* How far normal . x rises above its value at the centre. */
static double reach(ellipsoid *e)
{
    double size = DBL_MIN; /* taken out of the normal, so that no square leaves the range */
    for (int i = 0; i < e->dimension; i++) size += fabs(e->normal[i]);
    pass(e, 1 / size);
    return e->scale * e->length * size;
}

/* Shrinks to the least ellipsoid around {u : image . u <= -depth |image|}, for a depth in [0, 1).
 */
static void shrink(ellipsoid *e, double depth)
{
    double d = e->dimension;
    double along = d * (1 - depth) / (d + 1);
    double across = d > 1 ? d * sqrt((1 - depth * depth) / (d * d - 1)) : along;
    double move = e->scale * (1 + d * depth) / (d + 1) / e->length, *step = e->step;
    for (int i = 0; i < e->dimension; i++) e->centre[i] -= move * step[i];
    e->step = e->last_step;
    e->last_step = step;
    e->owed = (along / across - 1) / (e->length * e->length);
    e->scale *= across;
    e->log_volume += log(along) + (d - 1) * log(across);
}

static margent_error next_cut(const mg_ellipsoid_problem *problem, ellipsoid *e,
                              const mg_ellipsoid_bounds *bounds, mg_cut *cut)
{
    *cut = (mg_cut){.normal = e->normal};
    double distance = norm(e, e->centre);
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
        bool inside = isfinite(bounds->upper) && norm(e, best) < NEAR_THE_EDGE * bounds->radius;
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
    size_t width = (d + LANES - 1) / LANES * LANES;
    double *shape = MG_NEW(&pool, double, width *width),
           *vectors = MG_NEW(&pool, double, 5 * width);
    margent_error err = mg_pool_check(ctx, &pool);
    if (!err) {
        ellipsoid e = {.dimension = problem->dimension,
                       .width = width,
                       .shape = shape,
                       .centre = vectors,
                       .normal = vectors + width,
                       .image = vectors + 2 * width,
                       .step = vectors + 3 * width,
                       .last_step = vectors + 4 * width};
        err = search(ctx, problem, &e, best, bounds);
    }
    mg_pool_free(&pool);
    return err;
}
