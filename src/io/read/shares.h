/* Shares of a total that is not exact. A share s of a cell is then the ratio target that the cell
 * less s times the total is 0. */
#ifndef MG_IO_READ_SHARES_H
#define MG_IO_READ_SHARES_H

#include "io/read/draft.h"

/* After mg_apply_units(). If a total is free, each table of shares becomes a derived one, and the
 * high ends of its ranges a further table. The draft then keeps only the problem's tables. */
margent_error mg_shares_to_ratios(margent_context *ctx, mg_draft *draft);

#endif
