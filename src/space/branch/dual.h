/* The dual of the local polytope, lowered by block coordinate descent (Kolmogorov, "A New Look at
 * Reweighted Message Passing", 2015).
 *
 * Each table has a *shift* for each state of each of its variables, which is added to the table's
 * cells and taken from the variable's own table. No assignment's score changes, so whatever the
 * shifts are, the sum of the shifted tables' maxima is a bound. The tables are never rewritten. */
#ifndef MG_SPACE_BRANCH_DUAL_H
#define MG_SPACE_BRANCH_DUAL_H

#include "base/memory.h"
#include "network/network.h"

/* A table as one of its variables sees it: `outer` blocks of a row per state, of `inner` cells. */
typedef struct mg_link {
    const double *cells;
    double *shift, *end; /* the variable's shifts among the table's, and where those end */
    const int *scope;
    int arity, place;
    size_t outer, inner;
} mg_link;

/* The arrays belong to a pool of whoever made it. */
typedef struct mg_dual {
    /* Table v is over variable v alone, and has -INFINITY for a state that is ruled out. The other
     * tables have two or more variables, in rising order. */
    mg_network network;
    double *shifts; /* of those other tables, in their order */
    size_t shift_count;
    mg_link *links;
    size_t *first_link; /* per variable and one more */
    double *belief; /* per state: how far the bound falls if it is chosen, as a negative number */
    double cost;    /* estimated nanoseconds of a sweep */

    double bound;
    double score; /* of `best`; -INFINITY until an assignment is known */
    int *best;
    int *trial;
    double *before, *after, *merit; /* scratch */
} mg_dual;

/* Completes a dual that has its network and shifts. */
margent_error mg_dual_link(margent_context *ctx, mg_pool *pool, mg_dual *dual);

static inline double *mg_own_table(const mg_dual *dual, int variable)
{
    return dual->network.log + dual->network.layout.tables[variable].first_cell;
}

static inline double *mg_belief(const mg_dual *dual, int variable)
{
    return dual->belief + dual->network.layout.tables[variable].first_cell;
}

/* The first of its most believed states. */
static inline int mg_favourite(const mg_dual *dual, int variable)
{
    int state = 0;
    while (mg_belief(dual, variable)[state] < 0) state++;
    return state;
}

/* Keeps the trial if this score of it is the best so far. */
void mg_dual_offer_trial(mg_dual *dual, double score);

/* Sweeps over the variables forwards and back, and lowers the bound. It rules out the states with
 * which no assignment scores above `floor`, and the bound is for what is left. */
void mg_dual_sweep(mg_dual *dual, double floor);

/* The next two need the beliefs of a sweep. */

/* Chooses each state given the earlier ones, climbs from there, and keeps a new best. */
void mg_dual_round(mg_dual *dual);

/* Dead-end elimination (Goldstein, 1994): rules out each state that the variable's most believed
 * one can always replace at no loss. */
void mg_dual_drop_dominated(mg_dual *dual);

#endif
