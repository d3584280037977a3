#include "task/fit/boundary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double LEAST_RANGE = 0.1; /* potentials that ran off have moved much further */
static const double OFF_THE_HULL = 1e-4;
static const double SHARPNESS = 1e3;
static const double DUST = 1e-13;
static const double CLEAR_VARIANCE = 1e-11;
enum { MOST_REFLECTIONS = 500, MOST_REFINEMENTS = 4 };

typedef struct face_finder {
    const mg_dual *dual;
    mg_hessian *hessian;
    const double *theta; /* of the fit */
    double *features;    /* the face, as a combination of features */
    double *weights;     /* and over the cells */
    double *normal;      /* per feature */
    mg_point point, further;
    int *assignment;
} face_finder;

static void spread(face_finder *s)
{
    size_t count = (size_t)s->hessian->basis.count;
    double dust = DUST * mg_largest_size(count, s->features);
    for (size_t f = 0; f < count; f++)
        if (fabs(s->features[f]) < dust) s->features[f] = 0;
    mg_basis_spread(&s->hessian->basis, s->features, s->weights);
}

static void flatten(face_finder *s)
{
    mg_hessian_flatten(s->hessian, s->features);
    spread(s);
}

static void load_weights(face_finder *s, double factor)
{
    for (size_t c = 0; c < s->dual->layout->cell_count; c++)
        if (isfinite(s->point.theta[c])) s->point.theta[c] = factor * s->weights[c];
}

/* How far the weights, times `sign`, rise above their mean. Leaves the assignment that does. */
static margent_error excess(face_finder *s, double sign, double *rise)
{
    mg_best best = {.assignment = s->assignment};
    load_weights(s, sign);
    MG_TRY(mg_maximise(s->dual->ctx, s->dual->oracle, s->point.theta, &best));
    *rise = best.bound - sign * mg_claimed(s->dual->targets, s->weights);
    return MARGENT_OK;
}

/* Mirrors the weights so that the assignment scores as far below the face as it did above it. False
 * if it lies in the face's affine hull, where its excess is only rounding. */
static bool reflect(face_finder *s)
{
    const mg_layout *layout = s->dual->layout;
    size_t count = (size_t)s->hessian->basis.count;
    double *cells = s->point.gradient;
    for (size_t c = 0; c < layout->cell_count; c++)
        cells[c] = mg_is_free(s->dual->targets, c) ? -s->dual->targets->p[c] : 0;
    mg_add_assignment(layout, s->assignment, 1, cells);
    mg_basis_gather(&s->hessian->basis, cells, s->normal);
    mg_hessian_residual(s->hessian, s->normal);
    double squares = mg_dot(count, s->normal, s->normal);
    if (squares < OFF_THE_HULL) return false;
    double share = 2 * mg_dot(count, s->normal, s->features) / squares;
    for (size_t f = 0; f < count; f++) s->features[f] -= share * s->normal[f];
    flatten(s);
    return true;
}

/* An assignment may owe its low probability to the finite part of the potentials, and score above
 * the face. The reflections of Motzkin and Schoenberg (1954) end with none left. */
static margent_error make_valid(face_finder *s, bool *valid)
{
    *valid = false;
    for (int i = 0; i < MOST_REFLECTIONS && !*valid && !mg_should_stop(s->dual->ctx); i++) {
        double rise = 0;
        MG_TRY(excess(s, 1, &rise));
        *valid = !reflect(s);
    }
    return MARGENT_OK;
}

static margent_error evaluate_along(face_finder *s, double distance, mg_point *point)
{
    for (size_t c = 0; c < s->dual->layout->cell_count; c++)
        point->theta[c] = s->theta[c] + distance * s->weights[c];
    return mg_point_evaluate(s->dual, point);
}

/* Far along the weights no mass is left off the face, so the marginals go on changing only because
 * the weights are not quite level on it. That change measures their tilt to full precision. */
static margent_error refine(face_finder *s)
{
    double *tilt = s->point.gradient;
    MG_TRY(evaluate_along(s, SHARPNESS, &s->point));
    MG_TRY(evaluate_along(s, 2 * SHARPNESS, &s->further));
    for (size_t c = 0; c < s->dual->layout->cell_count; c++)
        tilt[c] = (s->further.gradient[c] - tilt[c]) / SHARPNESS;
    mg_basis_gather(&s->hessian->basis, tilt, s->normal);
    mg_hessian_solve_features(s->hessian, s->normal);
    for (int f = 0; f < s->hessian->basis.count; f++) s->features[f] -= s->normal[f];
    spread(s);
    return MARGENT_OK;
}

static margent_error cuts_something(face_finder *s, bool *cuts)
{
    double fall = 0;
    MG_TRY(excess(s, -1, &fall));
    *cuts = fall > LEAST_RANGE;
    return MARGENT_OK;
}

static margent_error find(face_finder *s, bool *found)
{
    bool promising = false;
    mg_basis_collect(&s->hessian->basis, s->theta, s->features);
    flatten(s);
    MG_TRY(cuts_something(s, &promising));
    if (promising) MG_TRY(make_valid(s, &promising));
    for (int i = 0; promising && !*found && i < MOST_REFINEMENTS; i++) {
        double rise = 0;
        MG_TRY(refine(s));
        MG_TRY(excess(s, 1, &rise));
        *found = rise <= mg_weights_rounding(s->dual->layout, s->weights);
    }
    return *found ? cuts_something(s, found) : MARGENT_OK;
}

/* A variance just above rounding is mostly what is left off the face, but may be a tiny cell's. */
static margent_error find_at_either_rank(face_finder *s, bool *found)
{
    size_t cells = s->dual->layout->cell_count;
    int rank = s->hessian->rank, clear = mg_hessian_rank_above(s->hessian, CLEAR_VARIANCE);
    s->hessian->rank = clear;
    if (clear < s->hessian->basis.count) MG_TRY(find(s, found));
    s->hessian->rank = rank;
    if (!*found && rank > clear) MG_TRY(find(s, found));
    double size = mg_largest_size(cells, s->weights);
    for (size_t c = 0; *found && c < cells; c++) s->weights[c] /= size;
    return MARGENT_OK;
}

margent_error mg_find_face(const mg_dual *dual, const mg_point *point, mg_hessian *hessian,
                           double **face)
{
    mg_pool pool = {0};
    face_finder s = {.dual = dual,
                     .hessian = hessian,
                     .theta = point->theta,
                     .further = mg_point_new(dual, &pool),
                     .features = MG_NEW(&pool, double, (size_t)hessian->basis.count),
                     .normal = MG_NEW(&pool, double, (size_t)hessian->basis.count),
                     .point = mg_point_new(dual, &pool),
                     .assignment = MG_NEW(&pool, int, (size_t)dual->layout->variable_count)};
    bool found = false;
    margent_error err = MARGENT_OK;
    MG_CHECK(mg_pool_check(dual->ctx, &pool));
    MG_CHECK(mg_doubles(dual->ctx, dual->layout->cell_count, &s.weights));
    MG_CHECK(find_at_either_rank(&s, &found));
done:
    if (found && !err)
        *face = s.weights;
    else
        free(s.weights);
    mg_pool_free(&pool);
    return err;
}
