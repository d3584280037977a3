#include "task/fit/strategy.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "space/open.h"
#include "task/fit/boundary.h"
#include "task/fit/by_ellipsoid.h"
#include "task/fit/descent.h"
#include "task/fit/recession.h"

/* Costs are in nanoseconds. */
static const double INSTANT = 3e5;
static const double FACE_ALLOWANCE = 2e9;
static const double HESSIANS_PER_FACE = 10;
static const double FLOOR_ERROR = 1e-14;
static const double STRAY_MASS = 1e-9;
enum { TRIAL_STEPS = 60 };
enum { MOST_DENSE_CELLS = 1500 };

typedef struct run {
    const mg_dual *dual;
    const mg_request *request;
    mg_fitted *fitted;
    mg_chain chain;
    mg_hessian hessian;
    mg_pool pool;
} run;

static bool wants_face(const run *r)
{
    return !r->request->any_witness && r->dual->oracle->ops->maximise &&
           !mg_space_is_opaque(&r->dual->targets->space);
}

static margent_error by_ellipsoid(run *r)
{
    const mg_dual *dual = r->dual;
    double goal = wants_face(r) ? fmin(FLOOR_ERROR, dual->tolerance) : dual->tolerance / 2;
    MG_TRY(mg_ellipsoid_fit(dual, goal, &r->hessian, r->fitted));
    if (!wants_face(r) || r->fitted->point.error > dual->tolerance) return MARGENT_OK;
    MG_TRY(mg_hessian_update(dual, &r->fitted->point, 0, &r->hessian));
    return mg_find_face(dual, &r->fitted->point, &r->hessian, &r->fitted->face);
}

/* The Hessian may cost a few times what the fit did. */
static bool affords_hessian(const mg_descent *descent)
{
    double spent = descent->steps * descent->step_cost;
    return HESSIANS_PER_FACE * descent->hessian_cost <= FACE_ALLOWANCE + 4 * spent ||
           descent->hessians;
}

/* A loose tolerance leaves too much mass off the face to tell it, so the fit goes on first. */
static margent_error face_without_hessian(run *r, mg_descent *descent)
{
    mg_fitted *fitted = r->fitted;
    mg_dual finer = *r->dual;
    mg_descent_end end = MG_DESCENT_PAUSED;
    finer.tolerance = fmin(finer.tolerance, STRAY_MASS);
    descent->dual = &finer;
    margent_error err =
        mg_descend(descent, MARGENT_METHOD_ACCELERATED, MG_AIM_SETTLED, INT_MAX, &end);
    descent->dual = r->dual;
    free(fitted->certificate); /* of a conflict within the tolerance */
    fitted->certificate = NULL;
    return err ? err : mg_find_recession(r->dual, &fitted->point, &r->chain, &fitted->face);
}

/* The parts of a graph have small Hessians, but many of them cost more than a few sweeps of the
 * whole. So the whole gets a trial first. */
static margent_error try_parts(run *r, mg_descent *descent, mg_aim aim, mg_descent_end *end)
{
    const mg_dual *dual = r->dual;
    margent_method method = r->request->method;
    if (r->request->is_part || r->request->resume || !mg_targets_are_plain(dual->targets) ||
        !mg_space_is_plain(&dual->targets->space) || descent->hessian_cost < INSTANT)
        return MARGENT_OK;
    while (method != MARGENT_METHOD_NEWTON && *end == MG_DESCENT_PAUSED &&
           descent->steps < TRIAL_STEPS && !mg_descent_wants_hessian(descent, MARGENT_METHOD_AUTO))
        MG_TRY(mg_descend(descent, MARGENT_METHOD_ACCELERATED, aim, 1, end));
    if (*end == MG_DESCENT_ARRIVED || r->fitted->certificate || mg_should_stop(dual->ctx))
        return MARGENT_OK;
    if (*end == MG_DESCENT_FAILED) *end = MG_DESCENT_PAUSED;
    bool divided = false;
    MG_TRY(mg_fit_by_parts(dual, r->request, r->fitted, &divided));
    if (!divided) return MARGENT_OK;
    mg_descent_restart(descent);
    *end = r->fitted->certificate                      ? MG_DESCENT_FAILED
           : r->fitted->point.error <= dual->tolerance ? MG_DESCENT_ARRIVED
                                                       : MG_DESCENT_PAUSED;
    return MARGENT_OK;
}

static margent_error by_descent(run *r)
{
    const mg_dual *dual = r->dual;
    if (mg_sparse_hessian_applies(dual) && mg_known_cells(dual->targets) > MOST_DENSE_CELLS)
        r->hessian.is_sparse = true;
    mg_descent descent = mg_descent_new(dual, &r->chain, &r->hessian, r->fitted, &r->pool);
    MG_TRY(mg_pool_check(dual->ctx, &r->pool));
    mg_aim aim = r->request->any_witness ? MG_AIM_TOLERANCE : MG_AIM_SETTLED;
    mg_descent_end end = MG_DESCENT_PAUSED;
    MG_TRY(try_parts(r, &descent, aim, &end));
    if (end == MG_DESCENT_PAUSED)
        MG_TRY(mg_descend(&descent, r->request->method, aim, INT_MAX, &end));
    if (end != MG_DESCENT_DRIFTING || r->fitted->face || !wants_face(r)) return MARGENT_OK;
    if (r->request->method == MARGENT_METHOD_ACCELERATED || r->hessian.is_sparse ||
        !affords_hessian(&descent))
        return face_without_hessian(r, &descent);
    MG_TRY(mg_descend(&descent, MARGENT_METHOD_NEWTON, MG_AIM_FLOOR, INT_MAX, &end));
    if (descent.steps_on_hessian || descent.ridge > 0)
        MG_TRY(mg_hessian_update(dual, &r->fitted->point, 0, &r->hessian));
    return mg_find_face(dual, &r->fitted->point, &r->hessian, &r->fitted->face);
}

static margent_error choose(run *r)
{
    const mg_dual *dual = r->dual;
    mg_fitted *fitted = r->fitted;
    margent_method method = r->request->method;
    bool only_ellipsoid = method == MARGENT_METHOD_ELLIPSOID;
    fitted->method = only_ellipsoid ? "ellipsoid" : "closed-form";
    if (!only_ellipsoid) {
        MG_TRY(mg_chain_build(dual->ctx, dual->targets, &r->pool, &r->chain));
        if (mg_space_is_plain(&dual->targets->space) && !r->request->resume) {
            mg_chain_start(&r->chain, fitted->point.theta);
            if (r->chain.decomposable) return MARGENT_OK;
        }
    }
    for (size_t c = 0; r->request->start && c < dual->layout->cell_count; c++)
        if (mg_is_free(dual->targets, c)) fitted->point.theta[c] += r->request->start[c];
    if (r->request->resume)
        memcpy(fitted->point.theta, r->request->resume, dual->layout->cell_count * sizeof(double));
    MG_TRY(mg_point_evaluate(dual, &fitted->point));
    MG_TRY(mg_certify_unreachable(dual, &fitted->point, &fitted->certificate));
    if (fitted->certificate || !isfinite(fitted->point.value)) return MARGENT_OK;
    if (only_ellipsoid) return by_ellipsoid(r);
    if (method == MARGENT_METHOD_AUTO && !dual->penalties && !r->request->resume &&
        mg_ellipsoid_fit_cost(dual) <= INSTANT) {
        MG_TRY(by_ellipsoid(r));
        if (fitted->certificate || fitted->point.error <= dual->tolerance) return MARGENT_OK;
    }
    return by_descent(r);
}

margent_error mg_optimise(const mg_dual *dual, const mg_request *request, mg_fitted *fitted)
{
    *fitted = (mg_fitted){0};
    fitted->point = mg_point_new(dual, &fitted->pool);
    MG_TRY(mg_pool_check(dual->ctx, &fitted->pool));
    run r = {.dual = dual, .request = request, .fitted = fitted};
    margent_error err = choose(&r);
    mg_hessian_free(&r.hessian);
    mg_pool_free(&r.pool);
    return err;
}

margent_error mg_optimise_part(const mg_dual *whole, const mg_targets *part,
                               const mg_request *request, double share, mg_fitted *fitted)
{
    margent_context quiet; /* a part's progress would read as the whole's */
    mg_context_fork(whole->ctx, &quiet);
    mg_dual dual = {&quiet, part, part->layout, NULL, .tolerance = share * whole->tolerance};
    mg_request own = {request->method, request->any_witness, .is_part = true};
    *fitted = (mg_fitted){0};
    margent_error err =
        mg_oracle_open(&quiet, part->layout, &part->space, MARGENT_INFERENCE_AUTO, &dual.oracle);
    if (!err) err = mg_optimise(&dual, &own, fitted);
    mg_oracle_free(dual.oracle);
    return mg_context_join(&quiet, err);
}
