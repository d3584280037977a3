/* Turns rounded figures into the ranges that they stand for. */
#ifndef MG_IO_READ_ROUNDING_H
#define MG_IO_READ_ROUNDING_H

#include "io/read/draft.h"

/* After the sigmas are settled, and before the units are applied. Sets each table's `last_digit`
 * and applies the setting "rounded". A range then has two different ends, or is an exact cell. */
margent_error mg_apply_rounding(margent_context *ctx, mg_draft *draft);

#endif
