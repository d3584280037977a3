/* Proofs that need no junction tree. Each fills an empty proof, and claims nothing. */
#ifndef MG_TASK_CONFLICT_WIDE_H
#define MG_TASK_CONFLICT_WIDE_H

#include "proof/proof.h"
#include "proof/targets.h"

/* The cycle inequality that the complete tables break most, if there is one. */
margent_error mg_refute_by_cycle(margent_context *ctx, const mg_targets *targets, double tolerance,
                                 mg_proof *proof);

/* Rows from local search. Where they miss, a conflict among a few tables if there is one where
 * they miss most, and otherwise weights for an exact oracle to judge. */
margent_error mg_decide_by_search(margent_context *ctx, const mg_targets *targets,
                                  const margent_options *options, mg_proof *proof);

#endif
