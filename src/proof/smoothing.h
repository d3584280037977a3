/* What a smoothed fit minimises, and whether a distribution does. With a strength t, that is
 *
 *     KL(p, q) + the sum over the cells that are not held of miss^2 / (2 t give),
 *
 * which is chi-square / 2 + t N KL divided by t N. The measure q is the prior, or else independence
 * with the one-way margins that the tables suggest. */
#ifndef MG_PROOF_SMOOTHING_H
#define MG_PROOF_SMOOTHING_H

#include "proof/gap.h"
#include "proof/proof.h"

/* It points into itself, and so cannot be copied. */
typedef struct mg_smoothing {
    mg_targets targets; /* the given ones, over q */
    double people;      /* N; 1 if the total is unknown */
    /* Per cell: N sigma^2, with one count as sigma if there are none. 0 if held, NaN if unknown. */
    double *give;
    mg_network measure;
    mg_pool pool;
} mg_smoothing;

/* For exact or unknown cells and an exact total. `noisy` says that the sigmas were given.
 * Free it also after a failure. */
margent_error mg_smoothing_open(margent_context *ctx, const mg_targets *targets, bool noisy,
                                bool has_prior, mg_smoothing *smoothing);
void mg_smoothing_free(mg_smoothing *smoothing);

/* The largest duality gap, in nats, of a fit that counts as the best. */
double mg_most_smoothed_gap(const mg_smoothing *smoothing, double strength);

/* Whether the witness has the held cells, and the proof's multipliers show it to be the best.
 * `oracle` is open on the smoothing's targets, or NULL. `cells` gets the witness's. */
margent_error mg_is_smoothed(margent_context *ctx, const mg_smoothing *smoothing, mg_oracle *oracle,
                             double strength, double tolerance, const mg_proof *proof,
                             double *cells, double *entropy, bool *holds);

#endif
