/* Whether a stored fit is the best, by the duality gap (proof/gap.h). */
#ifndef MG_TASK_FIT_RECHECK_H
#define MG_TASK_FIT_RECHECK_H

#include "proof/gap.h"
#include "task/problem.h"

/* `met` are the targets that the witness meets. If it is the problem's records with `weights`, its
 * divergence is taken from those; otherwise they are NULL. Any multipliers give a sound bound, so
 * if they are NULL or leave a gap, those of a new fit stand in. */
margent_error mg_is_best_fit(margent_context *ctx, const margent_problem *problem,
                             const mg_targets *met, double tolerance, mg_primal witness,
                             const double *weights, const double *multipliers, bool *holds);

#endif
