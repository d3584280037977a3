/* Refuses allowed, forbidden and prior files that together rule out every assignment. */
#ifndef MG_IO_READ_POSSIBLE_H
#define MG_IO_READ_POSSIBLE_H

#include "io/read/draft.h"

/* After mg_build_space(). */
margent_error mg_require_possible(margent_context *ctx, const mg_draft *draft);

#endif
