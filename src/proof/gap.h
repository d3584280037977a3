/* Whether a distribution that meets the targets is the nearest such to the space's measure.
 *
 * Any multipliers y give a bound: no such distribution has a relative entropy below what y claims
 * of the targets, less ln Z(y). That holds under weight bounds too, whose oracle gives ln Z
 * for a measure that adds up to 1. */
#ifndef MG_PROOF_GAP_H
#define MG_PROOF_GAP_H

#include "proof/targets.h"
#include "space/oracle.h"

/* What the verify step found of a witness. */
typedef struct mg_primal {
    const double *cells; /* times the total */
    double total;
    double divergence; /* as in mg_witness_facts */
} mg_primal;

/* The multipliers as the bound takes them: -INFINITY for one that is not finite on a zero cell, and
 * 0 for any other that claims nothing. `cells` are the witness's. */
void mg_usable_multipliers(const mg_targets *targets, double tolerance, const double *cells,
                           const double *multipliers, double *usable);

/* How far the witness's relative entropy is above the bound; infinite if another total would lower
 * it. An end that the witness meets within the tolerance counts as met. The gap includes the most
 * that rounding may hide, which is also given unless `rounding` is NULL. One partition call. */
margent_error mg_duality_gap(margent_context *ctx, const mg_targets *targets, mg_oracle *oracle,
                             double tolerance, const mg_primal *witness, const double *multipliers,
                             double *gap, double *rounding);

#endif
