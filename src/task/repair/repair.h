/* (D-close): the closest consistent tables. */
#ifndef MG_TASK_REPAIR_REPAIR_H
#define MG_TASK_REPAIR_REPAIR_H

#include "proof/proof.h"
#include "proof/targets.h"
#include "space/oracle.h"

/* Fills `proof` with a witness whose marginals are the repaired tables and with a certificate of
 * their distance, to agree within 1e-6 relative. Consistent tables get a witness within the
 * tolerance and no certificate. Held cells that conflict get no witness, and a certificate that
 * weighs only them. When stopped, it gives the best of each so far. `oracle` is open on the
 * margins' layout and space, and may have `maximise` alone. */
margent_error mg_repair(margent_context *ctx, const mg_targets *targets, mg_oracle *oracle,
                        const margent_options *options, mg_proof *proof);

#endif
