#include "task/fit/by_ellipsoid.h"

#include <math.h>
#include <string.h>

#include "base/cost.h"
#include "numeric/ellipsoid.h"

static const double FIRST_RADIUS = 100;
static const double MOST_RADIUS = 1e6;
static const double CUTS_PER_SQUARE = 40;
enum { CUTS_PER_REPORT = 256 };

typedef struct ellipsoid_fit {
    const mg_dual *dual;
    const mg_hessian *hessian;
    double goal;
    int dimension;  /* so many of the Hessian's pivots are searched */
    double *origin; /* per cell */
    double *features;
    mg_point at;
    mg_fitted *fitted;
} ellipsoid_fit;

double mg_ellipsoid_fit_cost(const mg_dual *dual)
{
    double size = mg_basis_estimate(dual->targets) + dual->layout->variable_count;
    return CUTS_PER_SQUARE * size * size * (dual->oracle->cost + MG_CUT_COST + size * size);
}

static margent_error move_to(ellipsoid_fit *s, const double *point)
{
    const mg_hessian *hessian = s->hessian;
    for (int i = 0; i < hessian->basis.count; i++)
        s->features[hessian->pivots[i]] = i < s->dimension ? point[i] : 0;
    mg_basis_spread(&hessian->basis, s->features, s->at.theta);
    for (size_t c = 0; c < s->dual->layout->cell_count; c++) s->at.theta[c] += s->origin[c];
    return mg_point_evaluate(s->dual, &s->at);
}

static margent_error cut_at(void *user, const double *point, const mg_ellipsoid_bounds *bounds,
                            mg_cut *cut)
{
    ellipsoid_fit *s = user;
    mg_point *best = &s->fitted->point;
    MG_TRY(move_to(s, point));
    if (s->at.error < best->error) mg_point_copy(s->dual, &s->at, best);
    if (mg_point_is_impossible(s->dual, &s->at) && s->at.value < bounds->upper)
        MG_TRY(mg_certify_direction(s->dual, s->at.theta, &s->fitted->certificate));
    if (bounds->cuts % CUTS_PER_REPORT == 0)
        mg_progress(s->dual->ctx, "ellipsoid", bounds->lower, bounds->upper, best->error);
    mg_basis_gather(&s->hessian->basis, s->at.gradient, s->features);
    for (int i = 0; i < s->dimension; i++) cut->normal[i] = s->features[s->hessian->pivots[i]];
    /* Far from the origin, rounding in the value must not deepen the cut. */
    cut->value = fmax(s->at.value - 2 * s->at.noise, fmin(s->at.value, bounds->upper));
    cut->kind = best->error <= s->goal || s->fitted->certificate ? MG_CUT_DONE : MG_CUT_OBJECTIVE;
    return MARGENT_OK;
}

/* The search leaves out combinations of features that zeros make constant. If the cells give one
 * another value, the dual falls along it without bound. */
static margent_error certify_beside_span(ellipsoid_fit *s)
{
    const mg_basis *basis = &s->hessian->basis;
    mg_basis_gather(basis, s->at.gradient, s->features);
    for (int f = 0; f < basis->count; f++) s->features[f] = -s->features[f];
    mg_hessian_residual(s->hessian, s->features);
    mg_hessian_flatten(s->hessian, s->features);
    mg_basis_spread(basis, s->features, s->at.theta);
    return mg_certify_direction(s->dual, s->at.theta, &s->fitted->certificate);
}

static bool is_decided(const ellipsoid_fit *s)
{
    return s->fitted->certificate || s->fitted->point.error <= s->dual->tolerance;
}

static margent_error search_among(ellipsoid_fit *s, int dimension, double *lowest)
{
    mg_ellipsoid_problem problem = {dimension, FIRST_RADIUS, MOST_RADIUS, 0, cut_at, s};
    mg_ellipsoid_bounds bounds;
    s->dimension = dimension;
    MG_TRY(mg_ellipsoid_minimise(s->dual->ctx, &problem, lowest, &bounds));
    if (is_decided(s)) return MARGENT_OK;
    MG_TRY(move_to(s, lowest));
    return mg_certify_direction(s->dual, s->at.theta, &s->fitted->certificate);
}

margent_error mg_ellipsoid_fit(const mg_dual *dual, double goal, mg_hessian *hessian,
                               mg_fitted *fitted)
{
    fitted->method = "ellipsoid";
    MG_TRY(mg_hessian_update(dual, &fitted->point, 0, hessian));
    mg_pool pool = {0};
    ellipsoid_fit s = {.dual = dual,
                       .hessian = hessian,
                       .goal = goal,
                       .origin =
                           MG_COPY(&pool, double, fitted->point.theta, dual->layout->cell_count),
                       .features = MG_NEW(&pool, double, (size_t)hessian->basis.count),
                       .at = mg_point_new(dual, &pool),
                       .fitted = fitted};
    double *lowest = MG_NEW(&pool, double, (size_t)hessian->basis.count);
    margent_error err = MARGENT_OK;
    MG_CHECK(mg_pool_check(dual->ctx, &pool));
    MG_CHECK(search_among(&s, hessian->rank, lowest));
    if (!is_decided(&s)) MG_CHECK(certify_beside_span(&s));
    /* A combination may only have looked constant, because the seed all but lacks what varies it.
     */
    if (!is_decided(&s) && hessian->rank < hessian->basis.count && !mg_should_stop(dual->ctx))
        err = search_among(&s, hessian->basis.count, lowest);
done:
    mg_pool_free(&pool);
    return err;
}
