/* Puts all tables on the scale of probabilities, by the rules under "Units" in docs/input.md. */
#ifndef MG_IO_READ_UNITS_H
#define MG_IO_READ_UNITS_H

#include "io/read/draft.h"

/* Divides the placed cells and sets `scale` and `total`. It makes the zones, which copy the
 * problem, so it is the last step. */
margent_error mg_apply_units(margent_context *ctx, mg_draft *draft);

/* Whether the table counts persons, or only some of the households. */
static inline bool mg_is_tally(const mg_plain *table)
{
    return table->derived && table->derived->is_tally;
}

/* Makes all cells of a zone's table unknown. */
void mg_forget_figures(margent_problem *zone, int t);

#endif
