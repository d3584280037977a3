/* The problem in which a missing answer is a state like any other, so that counts leave its record
 * out. Whole members cannot be spread, so a population is of that problem, and so are the proofs in
 * any folder whose report does not say that records were spread. */
#ifndef MG_TASK_UNSPREAD_H
#define MG_TASK_UNSPREAD_H

#include "task/problem.h"

/* Whether the problem has missing answers, and no other need of features. */
bool mg_can_unspread(const margent_problem *problem);

/* The result borrows from the problem, and the pool owns the rest. */
margent_error mg_unspread(margent_context *ctx, const margent_problem *problem, mg_pool *pool,
                          const margent_problem **unspread);

#endif
