/* What the tables say of a few variables, and the targets that correlations become with it. */
#ifndef MG_IO_READ_CORRELATION_H
#define MG_IO_READ_CORRELATION_H

#include "io/read/draft.h"

/* Each cell's share, from the first plain table that settles it; NaN if none does. A range counts
 * as its middle, and `reaches`, if not NULL, gets how far the share may be from that. The plain
 * tables must be on their scale. */
margent_error mg_given_shares(margent_context *ctx, const margent_problem *zone, const int *scope,
                              int arity, double *shares, double *reaches);

/* Centres the terms of each correlation on their means, with zones on those of the first. */
margent_error mg_centre_correlations(margent_context *ctx, const mg_draft *draft);

/* Turns each correlation into the mean of the product, while the zone's means are as written. */
margent_error mg_convert_correlations(margent_context *ctx, const mg_draft *draft,
                                      margent_problem *zone);

#endif
