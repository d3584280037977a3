/* Whether the ends in bounds.csv are those that arithmetic or their certificates prove. */
#ifndef MG_IO_AUDIT_RANGES_H
#define MG_IO_AUDIT_RANGES_H

#include "io/audit/claims.h"

/* Counts the ends that are missing or are not what is proved. One oracle call per certificate. */
margent_error mg_count_false_ends(const mg_claims *claims, const mg_claim *claim,
                                  const mg_targets *targets, double tolerance, size_t *count);

#endif
