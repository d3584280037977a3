/* Possible assignments of a reduced network, from beliefs about its cells. */
#ifndef MG_NETWORK_REDUCE_ROUNDING_H
#define MG_NETWORK_REDUCE_ROUNDING_H

#include "network/reduce/domains.h"

typedef enum mg_rounded {
    MG_ROUNDED,
    MG_ROUNDING_IMPOSSIBLE, /* proved: the zeros rule out every assignment */
    MG_ROUNDING_GAVE_UP
} mg_rounded;

/* {0} may be freed. */
typedef struct mg_rounder {
    mg_domains domains;
    int *order;                    /* the variables, each soon after a neighbour */
    struct mg_decision *decisions; /* scratch */
    double *merit;
} mg_rounder;

margent_error mg_rounder_init(margent_context *ctx, const mg_network *network, mg_rounder *rounder);
void mg_rounder_free(mg_rounder *rounder);

/* Gives each variable in turn the state that `beliefs`, a weight per cell, favour given the choices
 * so far. It backtracks out of zeros a limited number of times. */
mg_rounded mg_round(mg_rounder *rounder, const double *beliefs, int *assignment);

/* Changes one variable at a time while that raises the score, and returns the score. */
double mg_climb(mg_rounder *rounder, int *assignment);

#endif
