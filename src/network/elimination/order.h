/* The search for a good elimination order. */
#ifndef MG_NETWORK_ELIMINATION_ORDER_H
#define MG_NETWORK_ELIMINATION_ORDER_H

#include "network/elimination/eliminate.h"

/* Tries several rules, for about as long as the best order so far would take to use. The result
 * depends on the layout and `most_cells` alone. It is incomplete if no order stays within them. */
margent_error mg_find_order(margent_context *ctx, const mg_layout *layout, double most_cells,
                            mg_elimination *best);

#endif
