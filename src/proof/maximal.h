/* Whether a network that has the cells is also their fit. It is if it weighs nothing but known
 * cells beside the space's measure, and every zero in it is forced (proof/face.h). */
#ifndef MG_PROOF_MAXIMAL_H
#define MG_PROOF_MAXIMAL_H

#include "proof/proof.h"
#include "proof/targets.h"

margent_error mg_weighs_known_cells(margent_context *ctx, const mg_targets *targets,
                                    const mg_network *network, bool *holds);

#endif
