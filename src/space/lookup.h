/* Inference without the variables that lookups settle. */
#ifndef MG_SPACE_LOOKUP_H
#define MG_SPACE_LOOKUP_H

#include "space/oracle.h"

/* Opens an oracle for plain tables and factors. */
typedef margent_error mg_open_fn(margent_context *ctx, const mg_layout *layout,
                                 const mg_network *base, margent_inference inference,
                                 mg_oracle **oracle);

/* For the lookups of `layout`, which has no features, and of `base`, which may be NULL. The inner
 * oracle takes a table by region as one by zone, so no clique has both. */
margent_error mg_lookup_oracle_new(margent_context *ctx, const mg_layout *layout,
                                   const mg_network *base, margent_inference inference,
                                   mg_open_fn *open, mg_oracle **oracle);

#endif
