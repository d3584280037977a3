/* Variational estimates of ln Z and the marginals of a reduced network (network/reduce/reduce.h).
 *
 * Each method sets the answer's `ln_z`, `finished` and `iterations`, fills `factor_marginals`,
 * which has a place per cell, and sets its bound, which holds even if it did not converge. */
#ifndef MG_NETWORK_APPROX_APPROX_H
#define MG_NETWORK_APPROX_APPROX_H

#include "margent/infer.h"
#include "network/network.h"

margent_error mg_mean_field(margent_context *ctx, const mg_network *network,
                            const margent_infer_options *options, margent_answer *answer);
margent_error mg_bethe(margent_context *ctx, const mg_network *network,
                       const margent_infer_options *options, margent_answer *answer);
margent_error mg_trw(margent_context *ctx, const mg_network *network,
                     const margent_infer_options *options, margent_answer *answer);

/* `weights` has a place per table, positive for those that couple their variables and else 0.
 * Replaces each positive one with the chance that a random spanning forest has the table. */
margent_error mg_forest_weights(margent_context *ctx, const mg_layout *layout, double *weights);

/* Fills a table's cells with the product of its variables' beliefs, the first cells of `beliefs`.
 */
void mg_product_cells(const mg_layout *layout, int table, const double *beliefs, double *cells);

#endif
