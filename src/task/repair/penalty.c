#include "task/repair/penalty.h"

#include <float.h>
#include <math.h>

/* Cells below this share of the mean change count as that large when ties are shared out. */
static const double SMALL_CELL = 0.01;
static const double LARGE_CHANGE = 1e-3; /* as a share of the largest */

static bool may_change(const mg_margins *margins, size_t cell)
{
    return !isnan(margins->p[cell]) && margins->sigma[cell] > 0;
}

static double largest_sigma(const mg_margins *margins)
{
    double largest = 0;
    for (size_t c = 0; c < margins->layout->cell_count; c++)
        if (may_change(margins, c)) largest = fmax(largest, margins->sigma[c]);
    return largest;
}

double mg_ample_steepness(const mg_bracket *bracket)
{
    const mg_margins *margins = bracket->margins;
    double largest = largest_sigma(margins), range = 1;
    for (size_t c = 0; c < margins->layout->cell_count; c++)
        if (may_change(margins, c)) range = fmax(range, largest / margins->sigma[c]);
    return bracket->norm == MARGENT_NORM_L1 ? 100 * range : range * range;
}

double mg_paid_steepness(const mg_bracket *bracket)
{
    const mg_margins *margins = bracket->margins;
    bool l1 = bracket->norm == MARGENT_NORM_L1;
    double largest = largest_sigma(margins), steepest = l1 ? 1 : fmin(1, bracket->error);
    for (size_t c = 0; c < margins->layout->cell_count; c++) {
        double change = fabs(bracket->cells[c] - margins->p[c]);
        if (!may_change(margins, c) || change < LARGE_CHANGE * bracket->error) continue;
        double weight = largest / margins->sigma[c];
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
    return fmax(1, heaviest * largest_sigma(bracket->margins) /
                       mg_dual_norm(bracket->margins, weights, MARGENT_NORM_L1));
}

bool mg_penalise_distance(mg_bracket *bracket, double steepness)
{
    const mg_margins *margins = bracket->margins;
    bool l1 = bracket->norm == MARGENT_NORM_L1, capped = false;
    /* An l2 cell at its cap reaches the steepness with a change that is only rounding. */
    double largest = largest_sigma(margins), cap = l1 ? steepness : sqrt(steepness / DBL_EPSILON);
    for (size_t c = 0; c < bracket->layout->cell_count; c++) {
        mg_penalty *penalty = &bracket->penalties[c];
        double weight = fmin(cap, largest / margins->sigma[c]);
        capped |= weight == cap && !isnan(margins->p[c]);
        if (margins->sigma[c] == 0)
            *penalty = (mg_penalty){penalty->target, steepness, 0};
        else
            *penalty = (mg_penalty){margins->p[c], l1 ? weight : 0, l1 ? 0 : weight * weight};
    }
    /* A loose tolerance must not end the spreading of ties early, whose cost may be next to 0. */
    double within = fmin(bracket->tolerance, 1e-9) / (l1 ? 1000 : 10);
    bracket->negligible = l1 ? within : within * within / 2;
    bracket->curved = !l1;
    bracket->precision = l1 ? 1e-12 : 1e-15;
    return capped;
}

double mg_relative_change(const mg_bracket *bracket)
{
    const mg_margins *margins = bracket->margins;
    double sum = 0;
    for (size_t c = 0; c < bracket->layout->cell_count; c++) {
        if (!may_change(margins, c)) continue;
        double p = fmax(margins->p[c], 0), change = fabs(bracket->cells[c] - p);
        sum += change / margins->sigma[c] * (change < p ? change / p : 1);
    }
    return sum / bracket->upper;
}

/* A negative cell must first come up to 0, whatever the tie. An empty one has no proportion to go
 * by, and is filled only when others would otherwise more than double. */
void mg_penalise_unevenness(mg_bracket *bracket, double strength)
{
    const mg_margins *margins = bracket->margins;
    double mean_change = bracket->upper / (double)mg_known_cells(margins);
    for (size_t c = 0; c < bracket->layout->cell_count; c++) {
        if (!may_change(margins, c)) continue;
        mg_penalty *penalty = &bracket->penalties[c];
        double change = mean_change * margins->sigma[c], p = margins->p[c];
        penalty->target = fmax(p, 0);
        penalty->curvature =
            strength * penalty->slope / (p > 0 ? fmax(p, SMALL_CELL * change) : change);
        if (p <= 0) penalty->slope *= 1 + fmin(strength, 10);
    }
    bracket->curved = true;
    bracket->precision = 1e-14 * fmin(strength, 1e-4);
}
