/* Whether a conflict needs each of its tables. A folder has no witnesses for that, so they are
 * found again, and each goes through the verify step. */
#ifndef MG_TASK_CONFLICT_IRREDUCIBLE_H
#define MG_TASK_CONFLICT_IRREDUCIBLE_H

#include "task/problem.h"

/* Whether the tables for which `in_conflict` is set are consistent once any one of them is dropped.
 * Unless it is `proved` already, they must also be found to conflict. */
margent_error mg_is_irreducible(margent_context *ctx, const margent_problem *problem,
                                const mg_targets *targets, const margent_options *options,
                                const bool *in_conflict, bool proved, bool *holds);

#endif
