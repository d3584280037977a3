#include "space/records/calibration.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/random.h"
#include "base/sum.h"
#include "base/vector.h"

static const double ROUNDING = 1e-13;
enum { MOST_SHIFTS = 200 };

/* The weight that a row can take beyond its least. */
typedef struct mg_lot {
    double score, room;
    size_t row;
} mg_lot;

/* What has a weight of its own: a row, or under limits each record of the row. */
typedef struct mg_member {
    double design, least, most;
    size_t row;
} mg_member;

static double clip(const mg_member *m, double weight)
{
    return weight < m->least ? m->least : weight > m->most ? m->most : weight;
}

/* `share` is the part of its row's design weight. Without a design weight there is no weight. */
static mg_member member_of(const mg_calibration *c, size_t row, double share, mg_range limits)
{
    double design = row == SIZE_MAX ? 0 : share * c->design[row];
    if (!(design > 0)) return (mg_member){0};
    return (mg_member){design, fmax(limits.low, c->space.weight_low * design),
                       fmin(limits.high, c->space.weight_high * design), row};
}

static margent_error list_records(margent_context *ctx, mg_calibration *c)
{
    const mg_limits *limits = &c->space.limits;
    mg_sum lows = {0}, highs = {0};
    double total =
        isnan(c->space.total) ? mg_sum_of(limits->design, limits->count) : c->space.total;
    mg_range shares = {limits->weight.low / total, fmin(2, limits->weight.high / total)};
    for (size_t i = 0; i < limits->count; i++) {
        size_t row = limits->row_of[i];
        mg_member *m = &c->members[i];
        *m = member_of(c, row, row == SIZE_MAX ? 0 : limits->design[i] / c->rows->weight[row],
                       shares);
        if (m->least > m->most * (1 + ROUNDING))
            return mg_fail(
                ctx, MARGENT_ERROR_USAGE,
                "`weight-limits=` and `weight-bounds=` cross at record %zu, whose weight "
                "must be at least %g and at most %g",
                i + 1, m->least * total, m->most * total);
        m->least = fmin(m->least, m->most);
        mg_sum_add(&lows, m->least);
        mg_sum_add(&highs, m->most);
    }
    double least = mg_sum_value(lows), most = mg_sum_value(highs);
    if (least <= 1 + ROUNDING && most >= 1 - ROUNDING) return MARGENT_OK;
    return mg_fail(ctx, MARGENT_ERROR_USAGE,
                   "within `weight-limits=` the weights add up to at %s %g, but the total is %g",
                   least > 1 ? "least" : "most", (least > 1 ? least : most) * total, total);
}

margent_error mg_calibration_open(margent_context *ctx, const mg_space *space, mg_pool *pool,
                                  mg_calibration *calibration)
{
    size_t count = space->records->count,
           members = space->limits.count ? space->limits.count : count;
    mg_calibration c = {.count = count,
                        .rows = space->records,
                        .space = *space,
                        .design = MG_NEW(pool, double, count),
                        .least = MG_NEW(pool, double, count),
                        .most = MG_NEW(pool, double, count),
                        .member_count = members,
                        .members = MG_NEW(pool, mg_member, members),
                        .lots = MG_NEW(pool, mg_lot, count)};
    MG_TRY(mg_pool_check(ctx, pool));
    double sum = 0;
    for (size_t r = 0; r < count; r++)
        sum += c.design[r] = exp(mg_row_log_measure(space->records, space->base, r));
    if (!(sum > 0)) return mg_fail(ctx, MARGENT_ERROR_INPUT, "no record may have a weight");
    for (size_t r = 0; r < count; r++) c.design[r] /= sum;
    c.mass = sum;
    mg_range any = {0, space->own_scale ? INFINITY : 2};
    if (space->limits.count)
        MG_TRY(list_records(ctx, &c));
    else
        for (size_t r = 0; r < count; r++) c.members[r] = member_of(&c, r, 1, any);
    for (const mg_member *m = c.members; m < c.members + members; m++) {
        c.least[m->row] += m->least;
        c.most[m->row] = fmin(2, c.most[m->row] + m->most);
    }
    *calibration = c;
    return MARGENT_OK;
}

static double logit_steepness(const mg_space *space)
{
    return 1 / (1 - space->weight_low) + 1 / (space->weight_high - 1);
}

/* Deville and Sarndal's F: the ratio of weight to design weight at a score, and its derivative. */
static double ratio_at(const mg_space *space, double score, double *slope)
{
    if (space->distance == MARGENT_DISTANCE_RAKING) return *slope = exp(score);
    *slope = 1;
    if (space->distance == MARGENT_DISTANCE_LINEAR) return 1 + score;
    double low = space->weight_low, high = space->weight_high, steepness = logit_steepness(space);
    double share = 1 / (1 + exp(-steepness * score) * (high - 1) / (1 - low));
    *slope = steepness * (high - low) * share * (1 - share);
    return low + (high - low) * share;
}

/* Its inverse. */
static double score_at(const mg_space *space, double ratio)
{
    if (space->distance == MARGENT_DISTANCE_RAKING) return log(ratio);
    if (space->distance == MARGENT_DISTANCE_LINEAR) return ratio - 1;
    double low = space->weight_low, high = space->weight_high;
    return log((ratio - low) / (1 - low) * (high - 1) / (high - ratio)) / logit_steepness(space);
}

static double x_log_ratio(double x, double y)
{
    return x > 0 ? x * log(x / y) : 0;
}

double mg_ratio_distance(const mg_space *space, double ratio)
{
    if (space->distance == MARGENT_DISTANCE_RAKING) return x_log_ratio(ratio, 1) - ratio + 1;
    if (space->distance == MARGENT_DISTANCE_LINEAR) return (ratio - 1) * (ratio - 1) / 2;
    double low = space->weight_low, high = space->weight_high;
    return (x_log_ratio(ratio - low, 1 - low) + x_log_ratio(high - ratio, high - 1)) /
           logit_steepness(space);
}

/* Sets the weights at the present shift, and returns how far their sum is above 1. It adds their
 * score less their distance to `value`. */
static double weigh(const mg_calibration *c, const double *scores, double *weights, double *slopes,
                    double *slope, mg_sum *value)
{
    mg_sum excess = {.rounded = -1};
    *slope = 0;
    memset(weights, 0, c->count * sizeof *weights);
    memset(slopes, 0, c->count * sizeof *slopes);
    for (const mg_member *m = c->members; m < c->members + c->member_count; m++) {
        if (m->design == 0) continue;
        double score = scores[m->row] + c->shift, rate;
        double unbounded = m->design * ratio_at(&c->space, score, &rate),
               weight = clip(m, unbounded);
        rate = weight == unbounded ? m->design * rate : 0;
        weights[m->row] += weight;
        slopes[m->row] += rate;
        *slope += rate;
        mg_sum_add(&excess, weight);
        if (rate > 0 && c->space.distance == MARGENT_DISTANCE_RAKING) /* spares a logarithm */
            mg_sum_add(value, weight - m->design);
        else
            mg_sum_add(value, (weight > 0 ? weight * score : 0) -
                                  m->design * mg_ratio_distance(&c->space, weight / m->design));
    }
    return mg_sum_value(excess);
}

/* No shift is needed where the total is free. */
static double weigh_freely(const mg_calibration *c, const double *scores, double *weights,
                           double *slopes)
{
    double slope, sum = 0;
    weigh(c, scores, weights, slopes, &slope, &(mg_sum){0});
    for (size_t r = 0; r < c->count; r++) sum += weights[r];
    if (sum > 0) mg_scale(weights, c->count, 1 / sum);
    return log(sum * c->mass);
}

double mg_unnormalise(const mg_space *space, size_t count, const double *theta, double ln_z,
                      double *cells, double *mass)
{
    *mass = exp(ln_z - log(space->total));
    mg_scale(cells, count, *mass);
    if (space->distance == MARGENT_DISTANCE_RAKING) return *mass;
    double sum = *mass; /* of q (1 + score)^2, as each weight is q (1 + score) */
    for (size_t c = 0; c < count; c++)
        if (cells[c] != 0) sum += theta[c] * cells[c];
    return sum / 2;
}

double mg_calibrate(mg_calibration *c, const double *scores, double *weights, double *slopes)
{
    if (c->space.own_scale) return weigh_freely(c, scores, weights, slopes);
    double below = -INFINITY, above = INFINITY, stride = 1, excess = 0, slope = 0;
    mg_sum value;
    /* Newton's method for the shift, within a bracket. The sum is flat where all are at a bound. */
    for (int trial = 1;; trial++) {
        value = (mg_sum){.rounded = -c->shift};
        excess = weigh(c, scores, weights, slopes, &slope, &value);
        *(excess < 0 ? &below : &above) = c->shift;
        double step = -excess / slope;
        if (c->space.distance == MARGENT_DISTANCE_RAKING)
            step = step > -1 ? log1p(step) : -INFINITY;
        if (fabs(step) > stride) step = copysign(stride *= 2, step);
        double next = c->shift + step;
        if (fabs(excess) <= 4 * DBL_EPSILON || next == c->shift || trial == MOST_SHIFTS) break;
        if (!(next > below && next < above)) next = (below + above) / 2;
        if (next == below || next == above) break;
        c->shift = next;
    }
    if (fabs(excess) > 1e-9) {
        c->shift = 0;
        return -INFINITY;
    }
    for (size_t r = 0; r < c->count; r++)
        if (slopes[r] > 0)
            weights[r] = mg_nearest((mg_range){c->least[r], c->most[r]},
                                    weights[r] - excess * slopes[r] / slope);
    return mg_sum_value(value);
}

double mg_blurred_slope(const mg_calibration *c, size_t row, double score, double weight,
                        double blur)
{
    double at_kink = score_at(&c->space, weight / c->design[row]), slope;
    if (!isfinite(at_kink)) return 0;
    double beyond = score + c->shift - at_kink;
    ratio_at(&c->space, at_kink, &slope);
    return c->design[row] * slope * blur / (blur + beyond * beyond);
}

/* A row's weight that is still to be shared, the design weight of those who share it, and what
 * their limits would add. */
typedef struct pot {
    double weight, design, forced;
} pot;

/* Bitran and Hax: if the limits add weight on balance, those below theirs stay there, and else
 * those above. Returns whether any record was fixed. */
static bool fix_some(const mg_calibration *c, pot *pots, bool *fixed, double *weights)
{
    bool any = false;
    for (size_t r = 0; r < c->count; r++) pots[r].design = pots[r].forced = 0;
    for (size_t i = 0; i < c->member_count; i++)
        if (!fixed[i]) pots[c->members[i].row].design += c->members[i].design;
    for (size_t i = 0; i < c->member_count; i++) {
        const mg_member *m = &c->members[i];
        if (fixed[i] || m->design == 0) continue;
        weights[i] = pots[m->row].weight * (m->design / pots[m->row].design);
        pots[m->row].forced += clip(m, weights[i]) - weights[i];
    }
    for (size_t i = 0; i < c->member_count; i++) {
        const mg_member *m = &c->members[i];
        double weight = clip(m, weights[i]);
        if (fixed[i] || weight == weights[i] || (weight > weights[i]) != (pots[m->row].forced > 0))
            continue;
        pots[m->row].weight -= weights[i] = weight;
        any = fixed[i] = true;
    }
    return any;
}

margent_error mg_share_within_limits(margent_context *ctx, const mg_space *space, double total,
                                     double *weights)
{
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    mg_calibration c;
    pot *pots = MG_NEW(&pool, pot, space->records->count);
    bool *fixed = MG_NEW(&pool, bool, space->limits.count);
    MG_CHECK(mg_calibration_open(ctx, space, &pool, &c));
    for (size_t i = 0; i < c.member_count; i++) pots[c.members[i].row].weight += weights[i] / total;
    while (fix_some(&c, pots, fixed, weights)) continue;
    for (size_t i = 0; i < c.member_count; i++)
        weights[i] =
            c.members[i].design > 0 ? mg_nearest(space->limits.weight, total * weights[i]) : 0;
done:
    mg_pool_free(&pool);
    return err;
}

/* Moves the lots that score above the pivot (or, with `ties`, at it too) to the front. Returns how
 * many they are, and adds up their room. */
static size_t bring_forward(mg_lot *lots, size_t count, double pivot, bool ties, double *room)
{
    size_t front = 0;
    *room = 0;
    for (size_t i = 0; i < count; i++) {
        mg_lot lot = lots[i];
        if (ties ? lot.score < pivot : lot.score <= pivot) continue;
        *room += lot.room;
        lots[i] = lots[front];
        lots[front++] = lot;
    }
    return front;
}

double mg_calibration_reach(mg_calibration *c, const double *scores, double *weights)
{
    mg_lot *lots = c->lots;
    size_t count = 0;
    double left = 1, room, mean = 0, pivot = 0;
    for (size_t r = 0; r < c->count; r++) {
        left -= weights[r] = c->least[r];
        if (c->most[r] > c->least[r])
            lots[count++] = (mg_lot){scores[r], c->most[r] - c->least[r], r};
    }
    mg_random random = mg_random_new(0, 0);
    while (count > 0 && left > 1e-15) { /* quickselect */
        pivot = lots[mg_random_below(&random, count)].score;
        size_t taken = bring_forward(lots, count, pivot, false, &room);
        if (taken > 0 && room >= left) {
            count = taken;
            continue;
        }
        if (taken == 0) taken = bring_forward(lots, count, pivot, true, &room);
        for (size_t i = 0; i < taken; i++)
            weights[lots[i].row] += fmin(1, left / room) * lots[i].room;
        left -= room;
        lots += taken;
        count -= taken;
    }
    /* Measured from the last score to get weight, the mean does not feel rounding in the total. */
    if (isinf(pivot)) return pivot;
    for (size_t r = 0; r < c->count; r++)
        if (weights[r] > 0) mean += weights[r] * (scores[r] - pivot);
    return pivot + mean;
}
