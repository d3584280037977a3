/* Absorbs evidence, single-state variables and the states that zeros rule out.
 *
 * What is left is a *reduced network*, the form that every inference method takes:
 * - each variable has at least two states, and each state is in a possible cell of its tables;
 * - table v is over variable v alone, so the first cells are also a place per state;
 * - the other tables have two or more variables, in rising order, and none lies within another. */
#ifndef MG_NETWORK_REDUCE_REDUCE_H
#define MG_NETWORK_REDUCE_REDUCE_H

#include "network/reduce/domains.h"

/* {0} may be freed. */
typedef struct mg_reduction {
    bool impossible; /* no assignment is possible, and nothing below is set */
    mg_network network;
    double constant; /* an assignment's score in the source, less its score in `network` */
    int *variable;   /* per source variable, its number in `network`, or -1 if it is settled */
    int *source_of;  /* the inverse */

    mg_domains domains;
    int *kept_states; /* per source variable, from its first state's place: the live states */
    int *home;        /* per source table, the table that holds it, or -1 if it is a constant */
    int *part, *part_cells, *cell_map; /* scratch */
    mg_pool pool;
} mg_reduction;

/* `observed` has a state or -1 per variable, or is NULL. The reduction borrows the source. */
margent_error mg_reduce(margent_context *ctx, const mg_network *source, const int *observed,
                        mg_reduction *reduction);
void mg_reduction_free(mg_reduction *reduction);

/* A possible assignment of the source, as one of the reduced network. */
void mg_reduce_assignment(const mg_reduction *reduction, const int *assignment, int *reduced);

/* These turn answers for the reduced network into answers for the source: an assignment, a
 * probability per state, and a probability per cell. */
void mg_restore_assignment(const mg_reduction *reduction, const int *reduced, int *assignment);
void mg_restore_states(const mg_reduction *reduction, const double *reduced, double *states);
void mg_restore_cells(mg_reduction *reduction, const double *reduced, double *cells);

/* The number of states of all variables together. */
size_t mg_state_count(const mg_layout *layout);

#endif
