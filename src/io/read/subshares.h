/* A subtotal of shares, or of counts whose total does not matter, is no sum. It is the mean of its
 * factor among those who have the same other labels. */
#ifndef MG_IO_READ_SUBSHARES_H
#define MG_IO_READ_SUBSHARES_H

#include "io/read/draft.h"

/* Divides each of the `parts` that is a mean, and lacks `axis`, by the table's sum over that axis.
 * Where that is not known, the figure becomes unknown. */
margent_error mg_subtotals_to_means(margent_context *ctx, mg_draft *draft, const mg_plain *table,
                                    int axis, mg_plain *parts, int count);

#endif
