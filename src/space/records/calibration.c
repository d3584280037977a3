#include "space/records/calibration.h"

#include <float.h>
#include <math.h>

#include "base/random.h"

enum { MOST_SHIFTS = 200 };

/* The weight that a row can take beyond its least. */
typedef struct mg_lot {
    double score, room;
    size_t row;
} mg_lot;

margent_error mg_calibration_open(margent_context *ctx, const mg_space *space, mg_pool *pool,
                                  mg_calibration *calibration)
{
    size_t count = space->records->count;
    mg_calibration c = {.count = count,
                        .rows = space->records,
                        .design = MG_NEW(pool, double, count),
                        .least = MG_NEW(pool, double, count),
                        .most = MG_NEW(pool, double, count),
                        .lots = MG_NEW(pool, mg_lot, count)};
    MG_TRY(mg_pool_check(ctx, pool));
    double sum = 0;
    for (size_t r = 0; r < count; r++)
        sum += c.design[r] = exp(mg_row_log_measure(space->records, space->base, r));
    if (!(sum > 0)) return mg_fail(ctx, MARGENT_ERROR_INPUT, "no record may have a weight");
    for (size_t r = 0; r < count; r++) {
        c.design[r] /= sum;
        c.least[r] = space->weight_low * c.design[r];
        c.most[r] = c.design[r] > 0 ? fmin(2, space->weight_high * c.design[r]) : 0;
    }
    *calibration = c;
    return MARGENT_OK;
}

/* Sets the weights at the present shift. Returns how far their sum is above 1. */
static double weigh(const mg_calibration *c, const double *scores, double *weights, double *slopes,
                    double *slope)
{
    double excess = -1, lost = 0; /* Kahan's summation */
    *slope = 0;
    for (size_t r = 0; r < c->count; r++) {
        double unbounded = c->design[r] > 0 ? c->design[r] * exp(scores[r] + c->shift) : 0;
        double weight = unbounded < c->least[r] ? c->least[r] : unbounded;
        weights[r] = weight = weight > c->most[r] ? c->most[r] : weight;
        *slope += slopes[r] = weight == unbounded ? weight : 0;
        double sum = excess + (weight - lost);
        lost = sum - excess - (weight - lost);
        excess = sum;
    }
    return excess;
}

double mg_calibrate(mg_calibration *c, const double *scores, double *weights, double *slopes)
{
    double below = -INFINITY, above = INFINITY, stride = 1, excess = 0, slope = 0;
    /* Newton's method for the shift, within a bracket. The sum is flat where all are at a bound. */
    for (int trial = 1;; trial++) {
        excess = weigh(c, scores, weights, slopes, &slope);
        *(excess < 0 ? &below : &above) = c->shift;
        double step = excess < slope ? log1p(-excess / slope) : -INFINITY;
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
    double value = excess - c->shift;
    for (size_t r = 0; r < c->count; r++) {
        if (slopes[r] > 0) weights[r] -= excess * slopes[r] / slope;
        if (slopes[r] == 0 && weights[r] > 0)
            value += weights[r] * (scores[r] + c->shift - log(weights[r] / c->design[r]));
    }
    return value;
}

double mg_blurred_slope(const mg_calibration *c, size_t row, double score, double weight,
                        double blur)
{
    double beyond = weight > 0 ? score + c->shift - log(weight / c->design[row]) : 1;
    return weight * blur / (blur + beyond * beyond);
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
