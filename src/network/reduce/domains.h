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

/* Steps `cell`, a state for each variable of the table, to the next cell. After the last cell they
 * are all 0 again. */
static inline void mg_next_cell(const mg_layout *layout, int table, int *cell)
{
    const int *scope = mg_scope(layout, table);
    for (int i = layout->tables[table].arity - 1; i >= 0; i--) {
        if (++cell[i] < layout->states[scope[i]]) return;
        cell[i] = 0;
    }
}

/* Where in the table's scope the variable is. It must be there. */
static inline int mg_place_in(const mg_layout *layout, int table, int variable)
{
    int place = 0;
    while (mg_scope(layout, table)[place] != variable) place++;
    return place;
}

/* How far apart two cells are that differ by one in the state at this place. */
static inline size_t mg_stride(const mg_layout *layout, int table, int place)
{
    size_t stride = 1;
    for (int i = place + 1; i < layout->tables[table].arity; i++)
        stride *= (size_t)layout->states[mg_scope(layout, table)[i]];
    return stride;
}

/* The most cells of any table, and at least 1. */
static inline size_t mg_largest_table(const mg_layout *layout)
{
    size_t largest = 1;
    for (int t = 0; t < layout->table_count; t++)
        if (layout->tables[t].cell_count > largest) largest = layout->tables[t].cell_count;
    return largest;
}

#endif
