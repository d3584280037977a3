/* Turns rounded figures into the ranges that they stand for. */
#ifndef MG_IO_READ_ROUNDING_H
#define MG_IO_READ_ROUNDING_H

#include "io/read/draft.h"

/* How far the truth may be from a table's means, sums, sds or correlations; 0 if they are exact. */
double mg_moment_reach(const mg_settings *settings, const mg_plain *table);

/* Replaces such a figure by a range, and keeps it as `printed`. */
margent_error mg_round_figure(margent_context *ctx, mg_draft *draft, mg_plain *table, size_t row,
                              mg_range ends);

/* Does so for all but the sds. It comes before the holds are known, as ranges split a table. */
margent_error mg_round_moments(margent_context *ctx, mg_draft *draft);

/* After the sigmas are settled, and before the units are applied. Sets each table's `last_digit`
 * and applies the setting "rounded". A range then has two different ends, or is an exact cell. */
margent_error mg_apply_rounding(margent_context *ctx, mg_draft *draft);

#endif
