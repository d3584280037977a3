/* A problem as solvers see it: numbers without names, all borrowed. It asks for a distribution over
 * the space, and a total, whose product has every cell within its ends. */
#ifndef MG_PROOF_TARGETS_H
#define MG_PROOF_TARGETS_H

#include <float.h>

#include "base/features.h"
#include "base/range.h"
#include "margent/options.h"
#include "space/space.h"

/* All figures are shares of the problem's nominal total. */
typedef struct mg_targets {
    const mg_layout *layout;
    const double *p; /* per cell, its exact value, which may be any number; NaN if it has none */
    const double *sigma; /* per cell; 1 by default, and 0 holds the cell */
    mg_space space;
    /* Per cell, its ends if it has no exact value, and MG_ANY_VALUE if it has. NULL if all such
     * cells are unknown. Code that reads only `p` sees a relaxation. */
    const mg_range *ranges;
    /* The totals that are allowed, with 0 <= low < high < INFINITY. {0, 0} is exactly 1. */
    mg_range totals;
} mg_targets;

static inline mg_range mg_ends(const mg_targets *targets, size_t cell)
{
    double p = targets->p[cell];
    return !isnan(p) ? (mg_range){p, p} : targets->ranges ? targets->ranges[cell] : MG_ANY_VALUE;
}

static inline bool mg_is_known(const mg_targets *targets, size_t cell)
{
    mg_range ends = mg_ends(targets, cell);
    return ends.low > -INFINITY || ends.high < INFINITY;
}

/* Whether the cell rules out every assignment that adds to it. */
static inline bool mg_is_zero(const mg_targets *targets, size_t cell)
{
    return mg_ends(targets, cell).high <= 0 && !mg_is_signed(targets->layout, cell);
}

/* The weight, or 0 if it points to an open end and so would claim nothing. */
static inline double mg_usable_weight(mg_range ends, double weight)
{
    return isinf(weight > 0 ? ends.low : ends.high) ? 0 : weight;
}

static inline bool mg_total_is_fixed(const mg_targets *targets)
{
    return targets->totals.high == 0;
}

static inline mg_range mg_totals(const mg_targets *targets)
{
    return mg_total_is_fixed(targets) ? (mg_range){1, 1} : targets->totals;
}

/* The total that makes the most of a mean score. Their product is what a claim must exceed. */
static inline double mg_best_total(const mg_targets *targets, double score)
{
    return score > 0 ? mg_totals(targets).high : mg_totals(targets).low;
}

static inline double mg_reach(const mg_targets *targets, double score)
{
    return isinf(score) ? score : score * mg_best_total(targets, score);
}

/* Whether they are exact or unknown cells of plain tables, with an exact total. */
static inline bool mg_targets_are_plain(const mg_targets *targets)
{
    return !targets->ranges && !targets->layout->features && mg_total_is_fixed(targets);
}

size_t mg_known_cells(const mg_targets *targets);

/* The sum of a table's exact cells. `complete` is as above. */
double mg_table_sum(const mg_targets *targets, int table, bool *complete);

/* The same targets with all cells unknown but the held ones. Check the pool after. */
mg_targets mg_held_targets(const mg_targets *targets, mg_pool *pool);

/* Turns a witness's cells into the `p` of targets that it meets: a cell becomes NaN where it is
 * unknown, or lies within its range and so keeps that. Repaired cells have this form. */
void mg_keep_ranges(const mg_targets *targets, double *cells);

/* How far a value lies above the cell's ends, or below them if negative. NaN misses only an exact
 * cell, and infinitely. */
static inline double mg_miss(const mg_targets *targets, size_t cell, double value)
{
    if (isnan(value)) return isnan(targets->p[cell]) ? 0 : INFINITY;
    return value - mg_nearest(mg_ends(targets, cell), value);
}

/* The largest miss. */
double mg_max_error(const mg_targets *targets, const double *cells);

/* The norm of miss / sigma over the cells that are not held. */
double mg_distance(const mg_targets *targets, const double *cells, margent_norm norm);

/* The dual norm of sigma * weights, which divides a certificate's excess to give its bound. */
double mg_dual_norm(const mg_targets *targets, const double *weights, margent_norm norm);

/* The least that weights . cells can be within the ends of the known cells: a positive weight
 * counts the low end, and a negative one the high end. */
double mg_claimed(const mg_targets *targets, const double *weights);

/* What that sum and an assignment's score add up, in absolute value. Infinite if a weight points to
 * an open end. */
double mg_claim_terms(const mg_targets *targets, const double *weights);

/* Rounding, in p and in a sum of its terms, moves the sum by less than this share of them. */
#define MG_ROUNDING (16 * DBL_EPSILON)
/* A claim counts as proved when it exceeds every score by so many times its rounding. */
enum { MG_LEAST_EXCESS = 4 };

/* Puts each cell back on its end if it misses only by the rounding of a marginal, which a small
 * sigma would otherwise magnify into a distance. */
void mg_drop_rounding(const mg_targets *targets, double tolerance, double *cells);

#endif
