/* Narrows a certificate down to an irreducible set of tables. */
#ifndef MG_TASK_CONFLICT_CONFLICT_H
#define MG_TASK_CONFLICT_CONFLICT_H

#include "proof/targets.h"

/* `weights` is a valid certificate, and is replaced by one that weighs as few tables as the search
 * reaches. `irreducible` says that dropping any one of them was shown to leave the rest consistent;
 * a limit can end the search before that. For k tables out of n it decides about k log(n / k) sets
 * of tables, most of them not much larger than the conflict if that is local. */
margent_error mg_narrow_conflict(margent_context *ctx, const mg_targets *targets,
                                 const margent_options *options, double *weights,
                                 bool *irreducible);

/* Looks for a conflict among ever more of the tables around those that `weights` stress most, while
 * they are quick to decide. If it finds one, its certificate replaces the weights. */
margent_error mg_seek_local_conflict(margent_context *ctx, const mg_targets *targets,
                                     const margent_options *options, double *weights);

#endif
