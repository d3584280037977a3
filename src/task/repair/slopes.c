#include "task/repair/slopes.h"

#include <float.h>
#include <math.h>

/* Cells below this share of the mean change count as that large when ties are shared out. */
static const double SMALL_CELL = 0.01;
static const double LARGE_CHANGE = 1e-3; /* as a share of the largest */

static bool may_change(const mg_targets *targets, size_t cell)
{
    return mg_is_known(targets, cell) && targets->sigma[cell] > 0;
}

static double largest_sigma(const mg_targets *targets)
{
    double largest = 0;
    for (size_t c = 0; c < targets->layout->cell_count; c++)
        if (may_change(targets, c)) largest = fmax(largest, targets->sigma[c]);
    return largest;
}

double mg_ample_steepness(const mg_bracket *bracket)
{
    const mg_targets *targets = bracket->targets;
    double largest = largest_sigma(targets), range = 1;
    for (size_t c = 0; c < targets->layout->cell_count; c++)
        if (may_change(targets, c)) range = fmax(range, largest / targets->sigma[c]);
    return bracket->norm == MARGENT_NORM_L1 ? 100 * range : range * range;
}

double mg_least_steepness(const mg_bracket *bracket)
{
    return bracket->norm == MARGENT_NORM_L1 ? 1 : fmin(1, bracket->error);
}

double mg_paid_steepness(const mg_bracket *bracket)
{
    const mg_targets *targets = bracket->targets;
    bool l1 = bracket->norm == MARGENT_NORM_L1;
    double largest = largest_sigma(targets), steepest = mg_least_steepness(bracket);
    for (size_t c = 0; c < targets->layout->cell_count; c++) {
        double change = fabs(mg_miss(targets, c, bracket->cells[c]));
        if (!may_change(targets, c) || change < LARGE_CHANGE * bracket->error) continue;
        double weight = largest / targets->sigma[c];
        steepest = fmax(steepest, l1 ? weight : weight * weight * change);
    }
    return steepest;
}

double mg_proved_steepness(const mg_bracket *bracket)
{
    const double *weights = bracket->proof->certificate;
    double heaviest = 0;
    for (size_t c = 0; c < bracket->layout->cell_count; c++)
        heaviest = fmax(heaviest, fabs(weights[c]));
    return fmax(1, heaviest * largest_sigma(bracket->targets) /
                       mg_dual_norm(bracket->targets, weights, MARGENT_NORM_L1));
}

bool mg_penalise_distance(mg_bracket *bracket, double steepness)
{
    const mg_targets *targets = bracket->targets;
    bool l1 = bracket->norm == MARGENT_NORM_L1, capped = false;
    /* An l2 cell at its cap reaches the steepness with a change that is only rounding. */
    double largest = largest_sigma(targets), cap = l1 ? steepness : sqrt(steepness / DBL_EPSILON);
    for (size_t c = 0; c < bracket->layout->cell_count; c++) {
        mg_penalty *penalty = &bracket->penalties[c];
        double weight = fmin(cap, largest / targets->sigma[c]);
        capped |= weight == cap && mg_is_known(targets, c);
        if (targets->sigma[c] == 0)
            *penalty = (mg_penalty){penalty->ends, .slope = steepness};
        else
            *penalty = (mg_penalty){mg_ends(targets, c), l1 ? weight : 0,
                                    .curvature = l1 ? 0 : weight * weight};
    }
    /* A loose tolerance must not end the spreading of ties early, whose cost may be next to 0. */
    double within = fmin(bracket->tolerance, 1e-9) / (l1 ? 1000 : 10);
    bracket->negligible = l1 ? within : within * within / 2;
    bracket->precision = l1 ? 1e-12 : 1e-15;
    return capped;
}

/* The ends as far as a distribution can reach them. */
static mg_range reachable_ends(const mg_targets *targets, size_t cell)
{
    mg_range ends = mg_ends(targets, cell);
    if (mg_is_signed(targets->layout, cell)) return ends;
    return (mg_range){fmax(ends.low, 0), fmax(ends.high, 0)};
}

/* What a change is in proportion to. A signed figure says nothing of its size, which is near 1. */
static double size_of(const mg_targets *targets, size_t cell)
{
    mg_range ends = reachable_ends(targets, cell);
    if (mg_is_signed(targets->layout, cell)) return 1;
    return isinf(ends.high) ? ends.low : (ends.low + ends.high) / 2;
}

double mg_relative_change(const mg_bracket *bracket)
{
    const mg_targets *targets = bracket->targets;
    double sum = 0;
    for (size_t c = 0; c < bracket->layout->cell_count; c++) {
        if (!may_change(targets, c)) continue;
        double p = size_of(targets, c), cell = bracket->cells[c];
        double change = fabs(cell - mg_nearest(reachable_ends(targets, c), cell));
        sum += change / targets->sigma[c] * (change < p ? change / p : 1);
    }
    return sum / bracket->upper;
}

/* A negative cell must first come up to 0, whatever the tie. An empty one has no proportion to go
 * by, and is filled only when others would otherwise more than double. */
void mg_penalise_unevenness(mg_bracket *bracket, double strength)
{
    const mg_targets *targets = bracket->targets;
    double mean_change = bracket->upper / (double)mg_known_cells(targets);
    for (size_t c = 0; c < bracket->layout->cell_count; c++) {
        if (!may_change(targets, c)) continue;
        mg_penalty *penalty = &bracket->penalties[c];
        double change = mean_change * targets->sigma[c], p = size_of(targets, c);
        penalty->ends = reachable_ends(targets, c);
        penalty->curvature =
            strength * penalty->slope / (p > 0 ? fmax(p, SMALL_CELL * change) : change);
        if (p > 0) continue;
        /* The same cost from an end below 0, so that a cell which stays empty has only one weight.
         */
        double extra = fmin(strength, 10), below = -change * extra / strength;
        if (penalty->ends.high == 0)
            penalty->ends = (mg_range){below, below};
        else
            penalty->slope *= 1 + extra;
    }
    bracket->precision = 1e-14 * fmin(strength, 1e-4);
}
