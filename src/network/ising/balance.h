/* How few vertices must go for no frustrated cycle to be left: none with an odd number of
 * repulsive edges. */
#ifndef MG_NETWORK_ISING_BALANCE_H
#define MG_NETWORK_ISING_BALANCE_H

#include "margent/ising.h"
#include "network/ising/ising.h"

/* Usually a few passes over the edges, and never more than a fixed number of them. */
margent_error mg_find_balance(margent_context *ctx, const mg_ising *ising,
                              margent_balance *balance);

#endif
