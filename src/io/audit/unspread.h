/* A stored folder whose report does not say that records were spread took a missing answer for a
 * state like any other. Its proofs are of that problem. */
#ifndef MG_IO_AUDIT_UNSPREAD_H
#define MG_IO_AUDIT_UNSPREAD_H

#include "task/problem.h"

/* Whether the problem has missing answers, and nothing else that such a folder cannot have had. */
bool mg_can_unspread(const margent_problem *problem);

/* The result borrows from the problem, and the pool owns the rest. */
margent_error mg_unspread(margent_context *ctx, const margent_problem *problem, mg_pool *pool,
                          const margent_problem **unspread);

#endif
