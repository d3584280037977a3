/* Whether a conflict needs each of its tables. A folder has no witnesses for that, so they are
 * found again, and each goes through the verify step. */
#ifndef MG_IO_AUDIT_IRREDUCIBLE_H
#define MG_IO_AUDIT_IRREDUCIBLE_H

#include "io/audit/claims.h"

/* Whether the claim's tables conflict, and are consistent once any one of them is dropped. */
margent_error mg_is_irreducible(margent_context *ctx, const mg_claim *claim,
                                const mg_targets *targets, const margent_options *options,
                                bool *holds);

#endif
