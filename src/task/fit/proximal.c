#include "task/fit/proximal.h"

/* A range gives way by its width when its potential is this large, and at first. */
static const double FIRST_BAND = 0.3, FALL = 20;
static const double MOST_GIVE = 1e4;    /* times the cell: more would only stiffen the fit */
static const double LEAST_WIDTH = 1e-3; /* to be assumed of an open range */
static const double MOST_WIDTH = 10;    /* a wider one is as good as open */
static const double STILL = 1e-7;       /* a potential inside a range that counts as 0 */
enum { MOST_ROUNDS = 60 };

static mg_penalty first_penalty(mg_range ends)
{
    if (!(ends.low < ends.high) || (isinf(ends.low) && isinf(ends.high)))
        return (mg_penalty){ends, .slope = INFINITY};
    double end = isinf(ends.low) ? ends.high : ends.low, width = ends.high - ends.low;
    if (width > MOST_WIDTH) width = fmax(fabs(end), LEAST_WIDTH);
    double centre = isinf(ends.low) ? end - width / 2 : end + width / 2;
    return (mg_penalty){ends, INFINITY, .centre = centre, .pull = FIRST_BAND / width};
}

/* Moves the centre to the fit. False if the pull was still felt. */
static bool recentre(mg_penalty *penalty, double weight, double size, double most_give,
                     double tolerance)
{
    if (penalty->pull == 0) return true;
    mg_conjugate at = mg_conjugate_of(penalty, weight);
    double force = penalty->pull * fabs(at.z - penalty->centre);
    penalty->centre = at.z;
    penalty->pull = fmin(penalty->pull, fmax(penalty->pull / FALL, 1 / most_give));
    return force <= STILL && force * size <= tolerance;
}

/* The total's reciprocal scales the claim, whose rounding limits how far it may give. */
static bool recentre_all(mg_dual *dual, mg_penalty *penalties, const mg_point *point)
{
    double tolerance = fmax(dual->tolerance, 1e-12);
    double s = point->scale,
           most_give = dual->tolerance * 1e14 * s / fmax(point->claim_size, 0.01 / s);
    bool settled = recentre(&dual->scale, point->claim, s / 100, most_give, tolerance);
    for (size_t c = 0; c < dual->layout->cell_count; c++) {
        double size = mg_is_signed(dual->layout, c) ? 1 : point->marginals[c] + tolerance;
        if (mg_is_free(dual->targets, c))
            settled &= recentre(&penalties[c], point->theta[c], size, MOST_GIVE * size, tolerance);
    }
    return settled;
}

static void pin(const mg_dual *dual, mg_point *point, double *pinned)
{
    for (size_t c = 0; c < dual->layout->cell_count; c++) {
        mg_range ends = mg_ends(dual->targets, c);
        double z = dual->penalties[c].centre, theta = point->theta[c];
        /* No cell can pass a low end of 0, so that one is not what holds it. */
        bool binds = ends.low == ends.high || (z == ends.high && theta < 0) ||
                     (z == ends.low && theta > 0 && (z > 0 || mg_is_signed(dual->layout, c)));
        if (mg_is_zero(dual->targets, c)) {
            pinned[c] = 0;
            continue;
        }
        pinned[c] = binds ? point->scale * (theta > 0 ? ends.low : ends.high) : NAN;
        if (!binds) point->theta[c] = 0;
    }
}

margent_error mg_optimise_in_ranges(const mg_dual *dual, const mg_request *request,
                                    mg_fitted *fitted, double *pinned)
{
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    mg_range totals = mg_is_unnormalised(dual) ? (mg_range){1, 1} : mg_totals(dual->targets);
    mg_dual smooth = *dual;
    mg_request round = {request->method, .any_witness = true};
    mg_penalty *penalties = MG_NEW(&pool, mg_penalty, dual->layout->cell_count);
    *fitted = (mg_fitted){0};
    MG_CHECK(mg_pool_check(dual->ctx, &pool));
    for (size_t c = 0; c < dual->layout->cell_count; c++)
        penalties[c] = first_penalty(mg_ends(dual->targets, c));
    smooth.penalties = penalties;
    smooth.tolerance = request->any_witness ? dual->tolerance : fmax(dual->tolerance / 100, 1e-14);
    smooth.scale = (mg_penalty){{1 / totals.high, 1 / totals.low}, INFINITY, .centre = 1};
    smooth.scale.pull = totals.low < totals.high;
    bool settled = false;
    for (int i = 0; i < MOST_ROUNDS && !settled; i++) {
        mg_fitted last = *fitted;
        round.resume = last.point.theta;
        err = mg_optimise(&smooth, &round, fitted);
        mg_fitted_free(&last);
        if (err || fitted->certificate || !(fitted->point.error <= dual->tolerance)) break;
        settled = recentre_all(&smooth, penalties, &fitted->point) || request->any_witness;
    }
    if (!err) fitted->point.scale /= fitted->point.mass;
    if (!settled) fitted->point.value = -INFINITY;
    if (settled && !request->any_witness) pin(&smooth, &fitted->point, pinned);
done:
    mg_pool_free(&pool);
    return err;
}
