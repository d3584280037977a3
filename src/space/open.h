/* Chooses the oracle for a layout and a space. */
#ifndef MG_SPACE_OPEN_H
#define MG_SPACE_OPEN_H

#include "space/oracle.h"

/* The oracle borrows the layout and what the space points to. `space` may be NULL for all
 * assignments. AUTO gives an oracle with `partition`, or fails with MARGENT_ERROR_TOO_WIDE. */
margent_error mg_oracle_open(margent_context *ctx, const mg_layout *layout, const mg_space *space,
                             margent_inference inference, mg_oracle **oracle);

/* The same where `maximise` will do: AUTO gives branch and cut if the graph is too wide. */
margent_error mg_map_oracle_open(margent_context *ctx, const mg_layout *layout,
                                 const mg_space *space, margent_inference inference,
                                 mg_oracle **oracle);

/* A network's ln Z and its marginals over any tables. `ln_z` may be NULL. */
margent_error mg_network_marginals(margent_context *ctx, const mg_network *network,
                                   const mg_layout *wanted, double *ln_z, double *marginals);

#endif
