/* The assignments that a distribution may use, and the measure q that a fit stays closest to. */
#ifndef MG_SPACE_SPACE_H
#define MG_SPACE_SPACE_H

#include "base/rows.h"
#include "network/network.h"

struct margent_oracle;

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

#endif
