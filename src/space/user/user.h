/* A user's callbacks as an oracle. Their answers are checked for what can be checked. */
#ifndef MG_SPACE_USER_USER_H
#define MG_SPACE_USER_USER_H

#include "margent/oracle.h"
#include "space/oracle.h"

/* Borrows the layout, which must be the problem's own, and the callbacks. */
margent_error mg_user_oracle_new(margent_context *ctx, const mg_layout *layout,
                                 const margent_oracle *callbacks, mg_oracle **oracle);

#endif
