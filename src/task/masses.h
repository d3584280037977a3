/* What turns the miss of a ratio back into a mean. */
#ifndef MG_TASK_MASSES_H
#define MG_TASK_MASSES_H

#include "proof/proof.h"
#include "task/problem.h"

/* Per cell, the mass of the witness that falls in it, whatever that adds. The weights of rows are
 * divided by `divisor`. */
margent_error mg_group_masses(margent_context *ctx, const margent_problem *problem,
                              const mg_proof *witness, double divisor, double *masses);

#endif
