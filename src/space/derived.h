/* The oracle for a layout with features: it asks another about the sources. */
#ifndef MG_SPACE_DERIVED_H
#define MG_SPACE_DERIVED_H

#include "space/oracle.h"

/* Replaces *oracle, which is open on the layout's sources, and owns it from then on. A failure
 * frees it. */
margent_error mg_derived_oracle_new(margent_context *ctx, const mg_layout *layout,
                                    mg_oracle **oracle);

#endif
