/* Names the tables behind an inconsistency, with the plainest certificate that can be found. */
#ifndef MG_TASK_CONFLICT_BLAME_H
#define MG_TASK_CONFLICT_BLAME_H

#include "proof/screen.h"
#include "task/result.h"

/* Fills in the result's conflict from a valid certificate for `targets`, which have the layout of
 * the result's problem. `flaw` is what the screen said, if the certificate is the screen's. */
margent_error mg_blame(margent_context *ctx, const mg_targets *targets, const double *certificate,
                       mg_flaw_kind flaw, margent_result *result);

#endif
