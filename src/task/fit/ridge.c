#include "task/fit/ridge.h"

#include <string.h>

#include "space/witness.h"
#include "task/fit/by_ellipsoid.h"
#include "task/fit/descent.h"

static const double NO_END = 1e6;
static const double STRIDE = 3; /* between the strengths that are tried */
/* In units of chi-square. Among many cells, the risks of two strengths lie far further apart. */
static const double TRIAL_GAP = 0.01, TRIAL_GAP_PER_CELL = 1e-4;
static const double LEAST_GAIN = 0.1; /* in the same, for which another strength is tried */
static const double LOYALTY = 0.5; /* in the same, the price of a factor e from the first guess */
static const double INSTANT = 1e7; /* nanoseconds in which a fit goes on to the tolerance */
enum { MOST_STRIDES = 12 };

typedef struct path {
    mg_ridge *ridge;
    margent_method method;
    mg_dual dual;
    mg_targets whole; /* for the chain, in which the tables that the gauge covers are complete */
    mg_chain chain;
    mg_hessian hessian;
    mg_fitted fitted;
    mg_descent descent;
} path;

static void set_strength(mg_ridge *ridge, double strength)
{
    ridge->gauge.strength = strength;
    for (size_t c = 0; c < ridge->targets.layout->cell_count; c++)
        if (ridge->smoothing->give[c] > 0)
            ridge->penalties[c].curvature = 1 / (strength * ridge->smoothing->give[c]);
}

/* So that a strength can be typed again. */
static double three_digits(double x)
{
    double unit = pow(10, 2 - floor(log10(x)));
    return round(x * unit) / unit;
}

/* A cell of size m keeps m / (m + t sigma^2) of what its figure says. So with t = 1 / sigma, cells
 * above the noise are believed and those below it are not. */
static double first_guess(const mg_smoothing *smoothing)
{
    double sum = 0, count = 0;
    for (size_t c = 0; c < smoothing->targets.layout->cell_count; c++) {
        if (!(smoothing->give[c] > 0)) continue;
        sum += log(smoothing->give[c] * smoothing->people);
        count++;
    }
    return count > 0 ? three_digits(exp(-sum / count / 2)) : 1;
}

margent_error mg_ridge_open(margent_context *ctx, const mg_smoothing *smoothing, double strength,
                            mg_ridge *ridge)
{
    const mg_targets *given = &smoothing->targets;
    size_t cells = given->layout->cell_count;
    *ridge = (mg_ridge){smoothing, .targets = *given};
    double *p = MG_NEW(&ridge->pool, double, cells);
    mg_range *ranges = MG_NEW(&ridge->pool, mg_range, cells);
    ridge->penalties = MG_NEW(&ridge->pool, mg_penalty, cells);
    MG_TRY(mg_gauge_build(ctx, given->layout, smoothing->give, &ridge->pool, &ridge->gauge));
    for (size_t c = 0; c < cells; c++) {
        bool gives = smoothing->give[c] > 0;
        p[c] = gives ? NAN : given->p[c];
        ranges[c] = gives ? (mg_range){-NO_END, NO_END} : MG_ANY_VALUE;
        ridge->penalties[c] = (mg_penalty){mg_ends(given, c), .slope = gives ? 0 : INFINITY};
    }
    ridge->targets.p = p;
    ridge->targets.ranges = ranges;
    set_strength(ridge, strength > 0 ? strength : first_guess(smoothing));
    return MARGENT_OK;
}

static bool is_within(const path *p, const mg_point *point, double most_gap, double tolerance)
{
    double gap = 0;
    for (size_t c = 0; c < p->dual.layout->cell_count; c++) {
        double slope = point->gradient[c], curvature = p->ridge->penalties[c].curvature;
        if (curvature == 0 && fabs(slope) > tolerance) return false;
        gap += curvature * slope * slope / 2;
    }
    return gap <= most_gap;
}

/* From the potentials of the last fit. */
static margent_error solve(path *p, double most_gap, bool is_last)
{
    mg_descent *descent = &p->descent;
    mg_point *point = &p->fitted.point;
    MG_TRY(mg_point_evaluate(&p->dual, point));
    if (p->method == MARGENT_METHOD_ELLIPSOID)
        return mg_ellipsoid_fit(&p->dual, p->dual.tolerance / 2, &p->hessian, &p->fitted);
    mg_descent_restart(descent);
    descent->hessians = descent->steps = descent->steps_on_hessian = descent->idle_hessians = 0;
    double tolerance = is_last ? p->dual.tolerance / 2 : INFINITY;
    for (mg_descent_end end = MG_DESCENT_PAUSED; end == MG_DESCENT_PAUSED;) {
        MG_TRY(mg_descend(descent, p->method, MG_AIM_TOLERANCE, 1, &end));
        double spent = descent->steps * descent->step_cost +
                       fmin(descent->hessians * descent->hessian_cost, INSTANT);
        if ((is_last && spent < INSTANT) || !is_within(p, &descent->at, most_gap, tolerance))
            continue;
        mg_point_copy(&p->dual, &descent->at, point);
        break;
    }
    return MARGENT_OK;
}

/* How much the table's fitted cells follow their own figures: the trace of C / (C + ridge), as if
 * the covariance C were diagonal, without the part that earlier tables in the chain settle. */
static double freedom_of(const path *p, int table)
{
    const mg_table *shape = &p->dual.layout->tables[table];
    const mg_link *link = &p->chain.links[table];
    const double *give = p->ridge->smoothing->give + shape->first_cell;
    const double *q = p->fitted.point.marginals + shape->first_cell;
    double strength = p->ridge->gauge.strength, sum = 0;
    double *own = p->chain.scratch, *mass = own + shape->cell_count;
    for (size_t c = 0; c < shape->cell_count; c++)
        own[c] = give[c] > 0 ? fabs(q[c]) / (fabs(q[c]) + strength * give[c]) : 0;
    for (int k = 0; k < link->overlap_count; k++) {
        const int *map = link->overlaps[k].map;
        memset(mass, 0, link->overlaps[k].cell_count * sizeof *mass);
        for (size_t c = 0; c < shape->cell_count; c++) mass[map[c]] += q[c] + strength * give[c];
        for (size_t c = 0; c < shape->cell_count; c++)
            if (own[c] > 0) own[c] *= 1 - (q[c] + strength * give[c]) / mass[map[c]];
    }
    for (size_t c = 0; c < shape->cell_count; c++) sum += own[c];
    return sum;
}

/* Stein's estimate of the squared distance from the truth, in sigmas and but for a constant. With
 * few cells it is nearly flat, and its least is often by chance at a strength that all but rules
 * out real people. The price of straying settles that, and is nothing beside many cells. */
static margent_error estimate_risk(path *p, double strength, double *risk)
{
    const mg_smoothing *smoothing = p->ridge->smoothing;
    set_strength(p->ridge, strength);
    double gap = fmax(TRIAL_GAP, TRIAL_GAP_PER_CELL * (double)p->dual.layout->cell_count);
    MG_TRY(solve(p, gap / (strength * smoothing->people), false));
    *risk = pow(mg_distance(&smoothing->targets, p->fitted.point.marginals, MARGENT_NORM_L2), 2);
    *risk += LOYALTY * pow(log(strength / first_guess(smoothing)), 2);
    for (int t = 0; t < p->dual.layout->table_count; t++) *risk += 2 * freedom_of(p, t);
    return MARGENT_OK;
}

/* The least of a + b t^2 - c ln t through three risks a stride apart, as a multiple of the middle
 * strength. The squared bias grows as t^2, and the degrees of freedom fall as ln t. */
static double least_between(double weaker, double middle, double stronger)
{
    double square = STRIDE * STRIDE;
    double b = (weaker - 2 * middle + stronger) / (square - 2 + 1 / square);
    double c = (weaker - middle + b * (1 - 1 / square)) / log(STRIDE);
    return sqrt(c / (2 * b));
}

/* Strides downhill until the risk rises. */
static margent_error choose_strength(path *p)
{
    double at = p->ridge->gauge.strength, stride = 1 / STRIDE, behind, here, ahead;
    MG_TRY(estimate_risk(p, at, &behind));
    MG_TRY(estimate_risk(p, at *= stride, &here));
    if (behind < here) {
        double swap = behind;
        behind = here;
        here = swap;
        stride = STRIDE;
        at *= stride;
    }
    for (int i = 0; i < MOST_STRIDES && !mg_should_stop(p->dual.ctx); i++) {
        MG_TRY(estimate_risk(p, at * stride, &ahead));
        if (ahead > here)
            at *= stride < 1 ? least_between(ahead, here, behind)
                             : least_between(behind, here, ahead);
        if (!(ahead < here - LEAST_GAIN)) break;
        behind = here;
        here = ahead;
        at *= stride;
    }
    set_strength(p->ridge, three_digits(at));
    return MARGENT_OK;
}

static margent_error open_path(margent_context *ctx, path *p)
{
    const mg_layout *layout = p->dual.layout;
    mg_ridge *ridge = p->ridge;
    mg_pool *pool = &p->fitted.pool;
    double *cells = MG_COPY(pool, double, ridge->targets.p, layout->cell_count);
    p->fitted.point = mg_point_new(&p->dual, pool);
    MG_TRY(mg_pool_check(ctx, pool));
    for (int t = 0; t < layout->table_count; t++)
        for (size_t i = 0; ridge->gauge.even[t] > 0 && i < layout->tables[t].cell_count; i++) {
            size_t c = layout->tables[t].first_cell + i;
            cells[c] = fmax(ridge->smoothing->targets.p[c], DBL_MIN);
        }
    p->whole = ridge->targets;
    p->whole.p = cells;
    /* The gauge knows no moves between a zone and its region, so the chain must leave them in. */
    p->whole.space = mg_space_without_factors(p->whole.space);
    MG_TRY(mg_chain_build(ctx, &p->whole, pool, &p->chain));
    p->descent = mg_descent_new(&p->dual, &p->chain, &p->hessian, &p->fitted, pool);
    p->descent.gauge = &ridge->gauge;
    return mg_pool_check(ctx, pool);
}

margent_error mg_ridge_fit(margent_context *ctx, mg_ridge *ridge, mg_oracle *oracle,
                           const margent_options *options, bool choose, mg_proof *proof)
{
    margent_error err = MARGENT_OK;
    const mg_layout *layout = ridge->targets.layout;
    path p = {ridge, options->method,
              .dual = {ctx, &ridge->targets, layout, oracle, options->tolerance, ridge->penalties,
                       .scale = {{1, 1}, .slope = INFINITY}}};
    MG_CHECK(open_path(ctx, &p));
    if (choose) MG_CHECK(choose_strength(&p));
    double strength = ridge->gauge.strength, stiffness = 0;
    double gap = mg_most_smoothed_gap(ridge->smoothing, strength) / 2;
    for (size_t c = 0; c < layout->cell_count; c++) stiffness += ridge->penalties[c].curvature;
    p.dual.tolerance = fmin(p.dual.tolerance, sqrt(2 * gap / stiffness));
    MG_CHECK(solve(&p, gap, true));
    proof->method = p.fitted.method;
    const double *theta = p.fitted.point.theta;
    MG_CHECK(
        mg_space_witness(ctx, &ridge->targets.space, oracle, theta, &proof->network, &proof->rows));
    mg_rows_drop_empty(&proof->rows);
    MG_CHECK(mg_doubles(ctx, layout->cell_count, &proof->multipliers));
    memcpy(proof->multipliers, theta, layout->cell_count * sizeof *theta);
done:
    mg_hessian_free(&p.hessian);
    mg_fitted_free(&p.fitted);
    return err;
}
