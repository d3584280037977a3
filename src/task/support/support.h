/* Distributions with few rows. */
#ifndef MG_TASK_SUPPORT_SUPPORT_H
#define MG_TASK_SUPPORT_SUPPORT_H

#include "proof/proof.h"
#include "proof/targets.h"
#include "space/oracle.h"

/* Replaces the witness in `proof`, a network or rows that have the targets' known cells, by at most
 * m + 1 rows that have the same values there, and the same total. When stopped it leaves the
 * witness as it was. `oracle` is open on the targets' layout and space; it may be NULL if the
 * witness is rows. */
margent_error mg_support(margent_context *ctx, const mg_targets *targets, mg_oracle *oracle,
                         const margent_options *options, mg_proof *proof);

#endif
