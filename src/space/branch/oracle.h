/* An exact MAP oracle without a limit on width. It has `maximise` and `improving` alone. */
#ifndef MG_SPACE_BRANCH_ORACLE_H
#define MG_SPACE_BRANCH_ORACLE_H

#include "space/oracle.h"

/* `base` may be NULL. Unlike the other exact oracles it stops with the context, and then gives its
 * best assignment and a valid bound. `improving` mostly answers by local search, with an infinite
 * bound; it proves its answer whenever it finds nothing, and otherwise for a share of the time. */
margent_error mg_branch_oracle_new(margent_context *ctx, const mg_layout *layout,
                                   const mg_network *base, mg_oracle **oracle);

#endif
