/* Tells the zeros that a fit found from those that its input states. */
#ifndef MG_PROOF_ZEROS_H
#define MG_PROOF_ZEROS_H

#include "proof/proof.h"
#include "proof/targets.h"

/* The cells of a fit's factors that are 0 although no table, lookup or prior says so. */
typedef struct mg_forced_zeros {
    size_t count;
    int factor; /* where the first is */
    size_t cell;
} mg_forced_zeros;

margent_error mg_find_forced_zeros(margent_context *ctx, const mg_targets *targets,
                                   const mg_network *network, mg_forced_zeros *zeros);

#endif
