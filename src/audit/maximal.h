/* Whether a network that has the cells is also their fit. It is if it weighs nothing but known
 * cells beside the space's measure, and every zero in it is forced (fit/face.h). */
#ifndef MG_AUDIT_MAXIMAL_H
#define MG_AUDIT_MAXIMAL_H

#include "core/margins.h"
#include "core/proof.h"

margent_error mg_weighs_known_cells(margent_context *ctx, const mg_margins *margins,
                                    const mg_network *network, bool *holds);

#endif
