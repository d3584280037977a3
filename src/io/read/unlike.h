/* Finds the states of an axis that seem to measure something else than the others do, such as an
 * area beside a population, or percentages among counts. */
#ifndef MG_IO_READ_UNLIKE_H
#define MG_IO_READ_UNLIKE_H

#include "io/read/sums.h"

/* Fails if a foreign table of counts has such states. Totals and subtotals are not compared. */
margent_error mg_check_alike(margent_context *ctx, mg_draft *draft, const mg_plain *table, int axis,
                             const mg_role *roles);

#endif
