/* The local polytope as a linear program, and the further columns that higher levels need.
 *
 * The first columns are the possible cells of a reduced network, so state s of all the variables'
 * states together is column s. An *event* is a list of such states, of rising variables. Its column
 * is its probability, which equations tie to every table that holds its variables. */
#ifndef MG_NETWORK_RELAX_LOCAL_H
#define MG_NETWORK_RELAX_LOCAL_H

#include "network/relax/lazy_lp.h"
#include "network/relax/relax.h"

enum { MG_NO_COLUMN = -1 };

/* {0} may be freed. */
typedef struct mg_local {
    const mg_domains *domains; /* borrowed */
    mg_lazy_lp program;
    int *column_of;   /* per cell, or MG_NO_COLUMN for an impossible one */
    int *variable_of; /* per state */

    struct mg_event_slot *slots; /* a hash table of the events of two or more states */
    size_t slot_count, event_count;
    int *row_columns; /* scratch */
    double *row_values, *beliefs;
    mg_pool pool;
} mg_local;

margent_error mg_local_init(margent_context *ctx, const mg_domains *domains, mg_local *local);
void mg_local_free(mg_local *local);

/* Offers the incumbent an assignment rounded from the solution. False if none is possible at all.
 */
bool mg_local_round(mg_local *local, mg_incumbent *incumbent);

/* The column of an event of two or more states, given `prefix`, that of all its states but the
 * last. An event within a table always has one. Another gains one only if `create` is set. */
margent_error mg_event_column(margent_context *ctx, mg_local *local, int prefix, const int *states,
                              int count, bool create, int *column);

#endif
