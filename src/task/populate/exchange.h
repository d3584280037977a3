/* Rounds a list of rows that add any figures to the cells: households with their persons, over
 * zones and larger areas, or people with sums and means.
 *
 * The structure is found from the figures. BLOCKS are the cells of a table that fixes how many rows
 * each gets, such as zones. A cell is LOCAL if only one block adds to it, and a CLASS is the rows
 * of a block that its local cells cannot tell apart. There are three passes of one search:
 *
 * 1. In each block, round the classes and exchange between them until the local cells are met.
 * 2. Deal each class out to its rows, and exchange within classes until the other cells are met.
 * 3. If some are not, exchange within blocks, trading the one kind of cell against the other. */
#ifndef MG_TASK_POPULATE_EXCHANGE_H
#define MG_TASK_POPULATE_EXCHANGE_H

#include "base/random.h"
#include "base/rows.h"
#include "task/populate/goal.h"

/* Gives each row a whole count near its share of the goal's total, and brings the cells as close to
 * the goal, in the l1 norm of miss / sigma, as a search of this effort (1 or more) can. `sigma` is
 * per given cell, and NULL if all must be met. Unless `impossible` is NULL, it is set if branch and
 * bound shows that no counts meet the local cells of some block. */
margent_error mg_round_by_exchange(margent_context *ctx, const mg_rows *list, const mg_goal *goal,
                                   const double *sigma, double effort, mg_random *random,
                                   double *counts, bool *impossible);

#endif
