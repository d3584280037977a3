/* A problem as solvers see it: numbers without names, all borrowed. */
#ifndef MG_PROOF_TARGETS_H
#define MG_PROOF_TARGETS_H

#include <float.h>

#include "base/rows.h"
#include "margent/options.h"
#include "network/network.h"

struct margent_oracle;

/* The assignments that a distribution may use, and the measure q that a fit stays closest to.
 * {0} is every assignment, each with q = 1. */
typedef struct mg_space {
    /* Allowed and forbidden combinations and seed tables: ln q(a) is the network's score. */
    const mg_network *base;
    /* If set, only these distinct rows, with q(a) their positive weight times the base's. */
    const mg_rows *records;
    /* If weight_high > 0, each record's probability stays within these multiples of q(a) / sum q.
     */
    double weight_low, weight_high;
    /* If set, the user's callbacks define the assignments and q. */
    const struct margent_oracle *user;
} mg_space;

/* Whether every assignment is possible and has q = 1. */
static inline bool mg_space_is_plain(const mg_space *space)
{
    return !space->base && !space->records && !space->user;
}

static inline bool mg_space_is_bounded(const mg_space *space)
{
    return space->weight_high > 0;
}

typedef struct mg_targets {
    const mg_layout *layout;
    const double *p;     /* per cell, as a probability; NaN is unknown, any other value may occur */
    const double *sigma; /* per cell, as a probability; 1 by default, and 0 holds the cell */
    mg_space space;
} mg_targets;

size_t mg_known_cells(const mg_targets *targets);

/* Whether none of the table's cells in `p` is unknown. */
bool mg_table_is_complete(const mg_layout *layout, const double *p, int table);

/* The sum of a table's known cells. `complete` says whether it has no others. */
double mg_table_sum(const mg_targets *targets, int table, bool *complete);

/* The largest difference between `cells` and the known cells. */
double mg_max_error(const mg_targets *targets, const double *cells);

/* The norm of (cells - p) / sigma over the known cells that are not held. */
double mg_distance(const mg_targets *targets, const double *cells, margent_norm norm);

/* The dual norm of sigma * weights, which divides a certificate's excess to give its bound. */
double mg_dual_norm(const mg_targets *targets, const double *weights, margent_norm norm);

/* The sum of weights * p over the known cells. */
double mg_claimed(const mg_targets *targets, const double *weights);

/* What that sum and an assignment's score add up, in absolute value. NaN if an unknown cell has a
 * weight. */
double mg_claim_terms(const mg_targets *targets, const double *weights);

/* Rounding, in p and in a sum of its terms, moves the sum by less than this share of them. */
#define MG_ROUNDING (16 * DBL_EPSILON)
/* A claim counts as proved when it exceeds every score by so many times its rounding. */
enum { MG_LEAST_EXCESS = 4 };

/* Puts back the given value in each cell that differs from it only by the rounding of a marginal,
 * which a small sigma would otherwise magnify into a distance. */
void mg_drop_rounding(const mg_targets *targets, double tolerance, double *cells);

#endif
