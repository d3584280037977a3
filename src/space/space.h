/* The assignments that a distribution may use, and the measure q that a fit stays closest to. */
#ifndef MG_SPACE_SPACE_H
#define MG_SPACE_SPACE_H

#include "base/range.h"
#include "base/rows.h"
#include "margent/options.h"
#include "network/network.h"

struct margent_oracle;

/* Limits on the weight of each single record, of which a row may stand for several. */
typedef struct mg_limits {
    mg_range weight;
    size_t count;         /* of records; 0 if there are no limits */
    const size_t *row_of; /* SIZE_MAX for a record that gets no weight */
    const double *design;
} mg_limits;

/* {0} is every assignment, each with q = 1. */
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
    /* Limits, and distances other than raking, need weight_high > 0. It may be INFINITY. */
    margent_distance distance;
    mg_limits limits;
    double total; /* the nominal total in the unit of the weights, or NaN for their own sum */
    /* Nothing states the total, so a fit is nearest to q itself, and not to its shares. */
    bool own_scale;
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

/* Whether its factors, `base`, say all about it, so that a junction tree can stand for it. */
static inline bool mg_space_is_network(const mg_space *space)
{
    return !space->records && !space->user;
}

/* Whether only its oracle knows it, and only over the whole layout. */
static inline bool mg_space_is_opaque(const mg_space *space)
{
    return space->user != NULL;
}

/* Whether its distributions are given as weights on rows, and not as networks. */
static inline bool mg_space_is_listed(const mg_space *space)
{
    return space->records != NULL;
}

/* Whether it is known to rule out or to weigh some assignments. */
static inline bool mg_space_has_prior(const mg_space *space)
{
    return space->base || space->records;
}

/* What is left of it without its factors. */
static inline mg_space mg_space_without_factors(mg_space space)
{
    space.base = NULL;
    return space;
}

/* ln q of one row: -INFINITY if its weight is not positive or the base forbids it. */
double mg_row_log_measure(const mg_rows *rows, const mg_network *base, size_t row);

/* Appends, in order and with weight 0, the rows of a listed space that have q > 0. Other spaces
 * have none. */
margent_error mg_space_list(margent_context *ctx, const mg_space *space, mg_rows *rows);

#endif
