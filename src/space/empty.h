/* Whether a space's restrictions together rule out every assignment. */
#ifndef MG_SPACE_EMPTY_H
#define MG_SPACE_EMPTY_H

#include "space/oracle.h"

/* A search that is out of reach or cut short says no, and leaves the question to the solvers. */
margent_error mg_space_is_empty(margent_context *ctx, const mg_space *space, bool *empty);

#endif
