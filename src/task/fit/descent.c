#include "task/fit/descent.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/cost.h"

static const double STILL = 0.05; /* on the boundary, potentials move by about 1 in each step */
static const double SETTLED = 1e-4;
static const double FAR = 1e3; /* times the tolerance */
static const double FIRST_REACH = 8;
static const double MOST_DAMPING = 1e5, RIDGE_PER_ERROR = 1e-3;
/* Above the least variance that the Hessian keeps, so that an error below that is still mended. */
static const double LEAST_RIDGE = 1.5e-13;
static const double SUFFICIENT = 1e-4; /* the share of the promised fall that a step must give */
static const double EASED = 0.7, STEEP = 0.3, STRIDE = 2;
static const double LEAST_REGAIN = 0.1, MOST_REGAIN = 4; /* factors on the gain, in one step */
static const double LEAST_WAIT = 0.25, MOST_WAIT = 2;    /* times the cost of a Hessian */
static const double RESCUE_ALLOWANCE = 2e9;
static const double ROUNDING_FLOOR = 1e-15;
enum { KINKED_PATIENCE = 5 }; /* times as long, where the error falls only once a kink is passed */
enum { REMEMBERED_STEPS = 12, WARM_UP = 2, MOST_TRIALS = 30, NEWTON_PATIENCE = 30, PATIENCE = 300 };

mg_descent mg_descent_new(const mg_dual *dual, const mg_chain *chain, mg_hessian *hessian,
                          mg_fitted *fitted, mg_pool *pool)
{
    size_t cells = dual->layout->cell_count;
    mg_descent d = {.dual = dual,
                    .chain = chain,
                    .hessian = hessian,
                    .fitted = fitted,
                    .at = mg_point_new(dual, pool),
                    .trial = mg_point_new(dual, pool),
                    .lbfgs = mg_lbfgs_new(cells, REMEMBERED_STEPS, pool),
                    .direction = MG_NEW(pool, double, cells),
                    .earlier = MG_NEW(pool, double, cells),
                    .step_cost = dual->oracle->cost + MG_DESCENT_CELL_COST * (double)cells,
                    .hessian_cost = mg_hessian_cost(dual, hessian)};
    if (!pool->failed) mg_descent_restart(&d);
    return d;
}

void mg_descent_restart(mg_descent *descent)
{
    const mg_point *point = &descent->fitted->point;
    mg_point_copy(descent->dual, point, &descent->at);
    memcpy(descent->earlier, point->theta, descent->dual->layout->cell_count * sizeof(double));
    descent->reach = FIRST_REACH;
    descent->gain = 1;
    descent->first_error = point->error;
    descent->damping = RIDGE_PER_ERROR;
    descent->error_to_halve = point->error;
    descent->lbfgs.count = descent->idle_steps = 0;
}

static bool hessian_is_fresh(const mg_descent *d)
{
    return d->hessians && !d->steps_on_hessian;
}

static void find_direction(mg_descent *d)
{
    size_t cells = d->dual->layout->cell_count;

    for (size_t c = 0; c < cells; c++) d->direction[c] = -d->at.gradient[c];
    mg_lbfgs_before(&d->lbfgs, d->direction);
    if (d->hessians) {
        mg_hessian_solve(d->hessian, d->direction);
    } else {
        if (d->gauge) mg_gauge_before(d->gauge, d->direction);
        mg_chain_solve(d->dual, d->chain, &d->at, d->direction);
        mg_scale(d->direction, cells, d->gain);
        if (d->gauge) mg_gauge_after(d->gauge, d->dual->targets, d->direction);
    }
    mg_lbfgs_after(&d->lbfgs, d->direction);
}

/* Near the end the fall is lost in rounding, and the slope tells instead. */
static bool acceptable(const mg_descent *d, double length, double slope, double end_slope)
{
    double rise = d->trial.value - d->at.value, noise = d->at.noise;
    if (!isfinite(rise)) return false;
    if (fabs(rise) > noise) return rise <= SUFFICIENT * length * slope;
    return end_slope <= -0.9 * slope;
}

static margent_error try_length(mg_descent *d, double length, double *end_slope)
{
    size_t cells = d->dual->layout->cell_count;
    for (size_t c = 0; c < cells; c++)
        d->trial.theta[c] = d->at.theta[c] + length * d->direction[c];
    MG_TRY(mg_point_evaluate(d->dual, &d->trial));
    *end_slope = mg_dot(cells, d->direction, d->trial.gradient);
    return MARGENT_OK;
}

static void accept(mg_descent *d, double length)
{
    mg_lbfgs_add(&d->lbfgs, d->direction, length, d->at.gradient, d->trial.gradient);
    d->trial.stride = fmin(1, length * mg_largest_size(d->dual->layout->cell_count, d->direction));
    mg_point left = d->at;
    d->at = d->trial;
    d->trial = left;
}

static margent_error search_line(mg_descent *d, double size, bool *moved)
{
    double slope = mg_dot(d->dual->layout->cell_count, d->direction, d->at.gradient);
    double first = fmin(1, d->reach / size), length = first, end_slope = 0;
    double good = 0, good_slope = slope, bad = INFINITY, bad_slope = 0;
    *moved = false;
    /* A step that must be cut ends where the slope has eased, so that it meets the kink that cut
     * it. */
    for (int trial = 0; trial < MOST_TRIALS && slope < 0 && !mg_should_stop(d->dual->ctx);
         trial++) {
        MG_TRY(try_length(d, length, &end_slope));
        *moved = acceptable(d, length, slope, end_slope);
        if (*moved && (isinf(bad) || end_slope > EASED * slope || trial > MOST_TRIALS / 2)) break;
        *(*moved ? &good : &bad) = length;
        *(*moved ? &good_slope : &bad_slope) = end_slope;
        double share = good > 0 ? 0.5 : fmin(0.5, fmax(0.1, good_slope / (good_slope - bad_slope)));
        length = good + share * (bad - good);
        *moved = false;
    }
    if (!*moved) return MARGENT_OK;
    d->reach =
        length < first ? fmax(FIRST_REACH, length * size) : fmax(d->reach, 2 * length * size);
    /* Tables that overlap each mend the same error, so together they overshoot. The secant tells by
     * how much, and the next step is that much shorter. */
    double ideal = length / first * slope / fmin(slope - end_slope, slope / MOST_REGAIN);
    d->gain = fmin(1, d->gain * fmax(LEAST_REGAIN, ideal));
    accept(d, length);
    /* Levenberg and Marquardt: a step that met a kink or a wall is damped more the next time. */
    if (hessian_is_fresh(d))
        d->damping = length < first ? fmin(MOST_DAMPING, d->damping / length)
                                    : fmax(RIDGE_PER_ERROR, d->damping / 4);
    /* Towards the boundary a Newton step only divides the stray mass by e, so stride on. */
    if (!hessian_is_fresh(d) || length < 1 || end_slope > STEEP * slope) return MARGENT_OK;
    MG_TRY(try_length(d, STRIDE, &end_slope));
    if (end_slope < 0 && isfinite(d->trial.value)) accept(d, STRIDE);
    return MARGENT_OK;
}

/* The Hessian is bought when the steps still to come, at the rate so far, would cost more. One from
 * far off is worth little, so some steps come first; and the rate may flatter, so not too many. */
bool mg_descent_wants_hessian(const mg_descent *d, margent_method method)
{
    if (method == MARGENT_METHOD_ACCELERATED || (d->steps < WARM_UP && !d->stuck)) return false;
    if (method == MARGENT_METHOD_NEWTON || d->stuck) return true;
    double price = d->hessian_cost / d->step_cost, error = d->fitted->point.error;
    if (d->steps_on_hessian < (d->hessians ? 1 : LEAST_WAIT) * price) return false;
    if (d->steps_on_hessian >= MOST_WAIT * price) return true;
    double come = log(d->first_error / error), to_go = log(2 * error / d->dual->tolerance);
    return !(d->steps_on_hessian * to_go < price * come);
}

static margent_error renew_hessian(mg_descent *d)
{
    /* The ridge bounds the step where the model has lost its variance but not its error: because
     * the cells are inconsistent, or because a long step crushed something that they need. */
    d->ridge =
        d->at.error > d->dual->tolerance / 2 ? fmax(d->damping * d->at.error, LEAST_RIDGE) : 0;
    MG_TRY(mg_hessian_update(d->dual, &d->at, d->ridge, d->hessian));
    d->hessian_cost = mg_hessian_cost(d->dual, d->hessian);
    d->lbfgs.count = d->steps_on_hessian = 0;
    d->hessians++;
    d->first_error = d->fitted->point.error;
    d->idle_hessians++;
    d->fitted->method = "newton";
    return MARGENT_OK;
}

/* While small cells still miss by a good share of themselves, their potentials move as in a drift.
 * So they do in the step that mends that. */
static bool small_cells_miss(const mg_descent *d)
{
    const mg_dual *dual = d->dual;
    for (size_t c = 0; d->at.error > dual->tolerance / 2 && c < dual->layout->cell_count; c++)
        if (fabs(d->at.gradient[c]) > STILL / 5 * dual->targets->p[c] && dual->targets->p[c] > 0)
            return true;
    return false;
}

static void note_step(mg_descent *d)
{
    const mg_dual *dual = d->dual;
    d->steps++;
    d->steps_on_hessian++;
    d->idle_steps++;
    if (d->at.error < d->fitted->point.error) mg_point_copy(dual, &d->at, &d->fitted->point);
    bool missed = d->small_cells_missed;
    d->small_cells_missed = small_cells_miss(d);
    if (d->at.error > FAR * dual->tolerance || d->small_cells_missed || missed)
        memcpy(d->earlier, d->at.theta, dual->layout->cell_count * sizeof *d->earlier);
    if (d->at.error > d->error_to_halve / 2) return;
    d->error_to_halve = d->at.error;
    d->idle_steps = d->idle_hessians = 0;
}

static margent_error look_for_certificate(mg_descent *d, double size)
{
    double **certificate = &d->fitted->certificate;
    bool idle = d->idle_steps >= 2 &&
                (d->idle_steps % 8 == 0 || (hessian_is_fresh(d) && size > FIRST_REACH));
    if (d->gauge || d->fitted->point.error <= d->dual->tolerance) return MARGENT_OK;
    bool can_maximise = d->dual->oracle->ops->maximise;
    if (!(idle && can_maximise) && !mg_point_is_impossible(d->dual, &d->at)) return MARGENT_OK;
    if (can_maximise) MG_TRY(mg_certify_direction(d->dual, d->direction, certificate));
    if (*certificate) return MARGENT_OK;
    return mg_certify_direction(d->dual, d->at.theta, certificate);
}

static bool has_drifted(const mg_descent *d)
{
    for (size_t c = 0; c < d->dual->layout->cell_count; c++)
        if (fabs(d->at.theta[c] - d->earlier[c]) > STILL) return true;
    return false;
}

/* `size` is that of the next step. */
static bool has_arrived(const mg_descent *d, mg_aim aim, double size)
{
    if (d->at.error <= ROUNDING_FLOOR) return true;
    if (d->at.error > d->dual->tolerance / 2) return false;
    if (aim == MG_AIM_FLOOR) return hessian_is_fresh(d) && size <= STILL;
    return aim == MG_AIM_TOLERANCE || size <= SETTLED || has_drifted(d);
}

/* Leaves `end` as it is if the descent may go on. */
static margent_error step(mg_descent *d, margent_method method, mg_aim aim, mg_descent_end *end)
{
    bool within = d->at.error <= d->dual->tolerance / 2, moved = false;
    if (within ? aim == MG_AIM_FLOOR : mg_descent_wants_hessian(d, method))
        MG_TRY(renew_hessian(d));
    find_direction(d);
    double size = mg_largest_size(d->dual->layout->cell_count, d->direction);
    if (has_arrived(d, aim, size)) {
        mg_point_copy(d->dual, &d->at, &d->fitted->point);
        *end = MG_DESCENT_ARRIVED;
        return MARGENT_OK;
    }
    MG_TRY(look_for_certificate(d, size));
    if (!d->fitted->certificate) MG_TRY(search_line(d, size, &moved));
    d->stuck = !moved && !d->lbfgs.count;
    bool hopeless = d->stuck && (hessian_is_fresh(d) || method == MARGENT_METHOD_ACCELERATED ||
                                 (!d->hessians && d->hessian_cost > RESCUE_ALLOWANCE));
    if (!moved) d->lbfgs.count = 0;
    note_step(d);
    int kinks = d->dual->penalties || d->dual->oracle->ops->hessian ? KINKED_PATIENCE : 1;
    if (mg_progress(d->dual->ctx, "fit", NAN, NAN, d->fitted->point.error) || hopeless ||
        d->fitted->certificate || d->idle_steps >= kinks * PATIENCE ||
        d->idle_hessians >= kinks * NEWTON_PATIENCE)
        *end = MG_DESCENT_FAILED;
    return MARGENT_OK;
}

margent_error mg_descend(mg_descent *descent, margent_method method, mg_aim aim, int most_steps,
                         mg_descent_end *end)
{
    if (!descent->hessians) descent->fitted->method = "accelerated";
    *end = MG_DESCENT_PAUSED;
    for (int i = 0; i < most_steps && *end == MG_DESCENT_PAUSED; i++)
        MG_TRY(step(descent, method, aim, end));
    if (*end == MG_DESCENT_PAUSED || descent->fitted->point.error > descent->dual->tolerance)
        return MARGENT_OK;
    *end = aim == MG_AIM_SETTLED && has_drifted(descent) ? MG_DESCENT_DRIFTING : MG_DESCENT_ARRIVED;
    return MARGENT_OK;
}
