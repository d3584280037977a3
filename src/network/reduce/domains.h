/* The states that a network's zeros leave possible, by arc consistency, with undoing. */
#ifndef MG_NETWORK_REDUCE_DOMAINS_H
#define MG_NETWORK_REDUCE_DOMAINS_H

#include "base/incidence.h"
#include "network/network.h"

typedef struct mg_removal {
    int variable, state;
} mg_removal;

/* {0} may be freed. */
typedef struct mg_domains {
    const mg_network *network; /* borrowed */
    mg_incidence incidence;
    size_t *first_state; /* per variable and one more, into any array with a place per state */
    bool *live;          /* per state */
    int *size;           /* per variable, how many of its states are live */
    mg_removal *removals;
    size_t removal_count;

    bool any_zero;
    bool *has_zero, *is_due; /* per table */
    int *due;                /* tables to look at again */
    int due_count;
    bool *supported; /* per state */
    int *cell;
    mg_pool pool;
} mg_domains;

/* Every state starts live, and every table with a zero is due. */
margent_error mg_domains_init(margent_context *ctx, const mg_network *network, mg_domains *domains);
void mg_domains_free(mg_domains *domains);

void mg_domains_remove(mg_domains *domains, int variable, int state);
/* Removes the variable's other states. */
void mg_domains_fix(mg_domains *domains, int variable, int state);

/* Removes states until each is in a possible cell of each of its tables. False if some table has no
 * possible cell left. */
bool mg_domains_propagate(mg_domains *domains);

/* Goes back to when `removal_count` had this value. */
void mg_domains_undo(mg_domains *domains, size_t removal_count);

static inline bool mg_is_live(const mg_domains *domains, int variable, int state)
{
    return domains->live[domains->first_state[variable] + (size_t)state];
}

/* Whether all of `cell`, a state for each variable of the table, is live. */
static inline bool mg_cell_is_live(const mg_domains *domains, int table, const int *cell)
{
    const mg_layout *layout = &domains->network->layout;
    for (int i = 0; i < layout->tables[table].arity; i++)
        if (!mg_is_live(domains, mg_scope(layout, table)[i], cell[i])) return false;
    return true;
}

#endif
