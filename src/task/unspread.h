/* The problem in which records with a missing answer are not spread, so that counts leave them out.
 * Whole members cannot be spread, so a population is of that problem, and so are the proofs in any
 * folder whose report does not say that records were spread. */
#ifndef MG_TASK_UNSPREAD_H
#define MG_TASK_UNSPREAD_H

#include "task/problem.h"

/* For a problem that spreads records. The result borrows from it, and the pool owns the rest. */
margent_error mg_unspread(margent_context *ctx, const margent_problem *problem, mg_pool *pool,
                          const margent_problem **unspread);

#endif
