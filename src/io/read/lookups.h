/* Which files of allowed combinations are kept as lookups, and not as tables. */
#ifndef MG_IO_READ_LOOKUPS_H
#define MG_IO_READ_LOOKUPS_H

#include "io/read/draft.h"

/* The state at one place of a row, or -1 for a forbidden one that no table has. */
static inline int mg_listed_state(const mg_plain *table, size_t row, int place)
{
    size_t label = (size_t)table->labels[row * (size_t)table->arity + (size_t)place];
    return table->axes[place]->state_of[label];
}

/* Gives the problem's base the large lookups, if they make its junction tree much smaller. *finer
 * has, for each table of the draft, the place of the variable that it looks up, or -1. */
margent_error mg_find_lookups(margent_context *ctx, mg_draft *draft, int **finer);

#endif
