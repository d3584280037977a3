/* Monte Carlo answers about a network of any width, from Gibbs chains. */
#ifndef MG_NETWORK_CHAINS_ESTIMATE_H
#define MG_NETWORK_CHAINS_ESTIMATE_H

#include <stdint.h>

#include "base/rows.h"
#include "network/chains/chains.h"
#include "network/network.h"

/* The network's marginals over any tables, from fresh chains that share no random numbers with a
 * fit of the same seed. It runs until every standard error is at most `precision`, or a bounded
 * effort is spent. When stopped it reports what it has, which is never nothing. For evidence, add
 * factors with zeros to the network. Fails with MARGENT_ERROR_INPUT if no chain finds an assignment
 * that is possible. */
margent_error mg_estimate_marginals(margent_context *ctx, const mg_network *network,
                                    const mg_layout *wanted, uint64_t seed, double precision,
                                    mg_estimate *estimate);

/* A stream of draws, taken far enough apart in their chains to be nearly independent. */
typedef struct mg_draws mg_draws;

/* Borrows the network, runs the chains in, and says whether they agree. */
margent_error mg_draws_new(margent_context *ctx, const mg_network *network, uint64_t seed,
                           mg_draws **draws, bool *chains_agree);
/* Appends `count` draws of weight 1. The stream does not depend on how it is cut into calls. */
margent_error mg_draws_next(margent_context *ctx, mg_draws *draws, size_t count, mg_rows *rows);
void mg_draws_free(mg_draws *draws);

#endif
