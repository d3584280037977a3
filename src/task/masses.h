/* What turns the miss of a ratio back into a mean. */
#ifndef MG_TASK_MASSES_H
#define MG_TASK_MASSES_H

#include "proof/proof.h"
#include "task/problem.h"

/* Per cell, the share of the nominal total that falls in it, whatever that adds: in the population
 * if it has rows, and otherwise in the witness, whose rows may have weights on any scale. */
margent_error mg_group_masses(margent_context *ctx, const margent_problem *problem,
                              const mg_proof *witness, const mg_rows *population, double *masses);

#endif
