/* Message passing for the free energies whose entropy is
 *
 *     sum over tables of weight * H(table) + sum over variables of count * H(variable),
 *
 * where a variable's count is 1 less the weights of its tables. Weights of 1 give Bethe's, and
 * those of a random forest the tree-reweighted one. Everything is kept as logarithms. */
#ifndef MG_NETWORK_APPROX_MESSAGES_H
#define MG_NETWORK_APPROX_MESSAGES_H

#include "network/reduce/rounding.h"

/* {0} may be freed. */
typedef struct mg_messages {
    const mg_network *network; /* reduced; borrowed */
    const double *weights;     /* per table; borrowed. One of weight 0 must be constant. */
    mg_rounder rounder;

    /* All that a sweep changes: the variables' beliefs, and then their messages to each table. */
    double *state;
    size_t state_size, belief_size;

    size_t *message_at; /* per place in the layout's scopes, into `state` */
    double *scaled;     /* per cell, its logarithm over its table's weight */
    double *counts;     /* per variable */
    double floor;       /* no message falls further below its largest entry */
    double *incoming, *cells, *belief, *chances; /* scratch */
    mg_pool pool;
} mg_messages;

/* Starts from uniform beliefs. */
margent_error mg_messages_init(margent_context *ctx, const mg_network *network,
                               const double *weights, mg_messages *messages);
void mg_messages_free(mg_messages *messages);

/* Makes each variable in turn agree with its tables, from the leaves inwards and then back, and
 * returns the largest change. With `anchor` NULL this is belief propagation. Otherwise the
 * entropies of negative count are replaced by their tangents at those beliefs: the problem is then
 * concave, and each update is an exact step of coordinate descent on its dual. */
double mg_messages_sweep(mg_messages *messages, const double *anchor);

/* The largest change between two sets of beliefs, measured as a sweep measures it. */
double mg_messages_drift(const mg_messages *messages, const double *anchor);

/* Fills `beliefs`, a probability per cell, and returns the estimate of ln Z. If the weights are a
 * random forest's, the estimate plus *slack is at least ln Z, whatever the messages. */
double mg_messages_value(mg_messages *messages, double *beliefs, double *slack);

#endif
