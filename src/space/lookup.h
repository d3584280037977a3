/* Variables that follow from others, as a region does from a zone. */
#ifndef MG_SPACE_LOOKUP_H
#define MG_SPACE_LOOKUP_H

#include "space/oracle.h"

/* A junction tree without the variables that the base's factors settle: a table by region is taken
 * as one by zone, so no clique has both. Sets *oracle to NULL if that saves little. `layout` has no
 * features. */
margent_error mg_lookup_oracle_new(margent_context *ctx, const mg_layout *layout,
                                   const mg_network *base, margent_inference inference,
                                   mg_oracle **oracle);

#endif
