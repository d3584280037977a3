/* Which cells a repair may change, and at what cost. */
#ifndef MG_IO_READ_SIGMA_H
#define MG_IO_READ_SIGMA_H

#include "io/read/draft.h"

/* Sets `noisy`, each table's `held` and `has_sigma`, and sigma 0 throughout the held ones. Fails
 * unless either all the other known cells have a sigma, or none has a positive one. */
margent_error mg_settle_sigmas(margent_context *ctx, mg_draft *draft);

#endif
