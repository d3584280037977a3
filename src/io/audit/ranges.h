/* Whether the ends in bounds.csv are those that are proved. */
#ifndef MG_IO_AUDIT_RANGES_H
#define MG_IO_AUDIT_RANGES_H

#include "io/audit/claims.h"

/* Counts the ends that are missing or wrong. Ends over whole numbers have no certificates, so they
 * are sought again; so is a claim that no whole numbers fit. */
margent_error mg_count_wrong_ends(const mg_claims *claims, const mg_claim *claim,
                                  const mg_targets *targets, double tolerance, size_t *count);

#endif
