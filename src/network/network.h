/* A Markov network: p(a) is proportional to exp of the sum of `log` over the cells a falls in. */
#ifndef MG_NETWORK_NETWORK_H
#define MG_NETWORK_NETWORK_H

#include "base/layout.h"

/* {0} is no network, and may be freed. */
typedef struct mg_network {
    mg_layout layout;
    double *log; /* per cell; -INFINITY is probability 0, and no entry is NaN or +INFINITY */
    size_t capacity;
} mg_network;

/* A network over this layout with a copy of `log`, or with zeros if that is NULL. */
margent_error mg_network_init(margent_context *ctx, mg_network *network, const mg_layout *layout,
                              const double *log);
/* Appends a factor, with zeros if `log` is NULL. */
margent_error mg_network_add(margent_context *ctx, mg_network *network, const int *scope, int arity,
                             const double *log);
/* Appends every factor of another network over the same variables. `other` may be NULL. */
margent_error mg_network_append(margent_context *ctx, mg_network *network, const mg_network *other);
void mg_network_free(mg_network *network);

static inline bool mg_network_exists(const mg_network *network)
{
    return network->log != NULL;
}

/* Whether the network rules out any assignment. */
bool mg_has_zeros(const mg_network *network);

/* The outcome of a search for the assignment with the highest score. */
typedef struct mg_best {
    double score; /* theta(assignment); -INFINITY if no assignment is possible or none was found */
    /* No weights that the space allows have a higher mean score. Where it allows every distribution
     * this is `score`, unless the search was stopped. */
    double bound;
    int *assignment; /* the caller's array, a place per variable, or NULL */
} mg_best;

#endif
