/* The exact oracles over all assignments: enumeration and the junction tree. */
#ifndef MG_SPACE_TREE_EXACT_H
#define MG_SPACE_TREE_EXACT_H

#include "base/kernel/kernel.h"
#include "space/oracle.h"

/* `inference` is ENUMERATE, JUNCTION_TREE, or AUTO for the cheaper. `base` may be NULL. Fails with
 * MARGENT_ERROR_TOO_WIDE before any large allocation if the work or memory is out of reach. */
margent_error mg_exact_oracle_new(margent_context *ctx, const mg_layout *layout,
                                  const mg_network *base, margent_inference inference,
                                  mg_oracle **oracle);

/* The same on other kernels. Tests pass plain ones. */
margent_error mg_exact_oracle_with(margent_context *ctx, const mg_layout *layout,
                                   const mg_network *base, margent_inference inference,
                                   const mg_kernels *kernels, mg_oracle **oracle);

#endif
