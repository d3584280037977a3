/* Local search for assignments with high scores, on a graph of any width. It proves nothing. */
#ifndef MG_NETWORK_CHAINS_LOCAL_SEARCH_H
#define MG_NETWORK_CHAINS_LOCAL_SEARCH_H

#include "base/rows.h"
#include "network/chains/gibbs.h"

/* {0} may be freed. It points into itself, so it must not be moved. */
typedef struct mg_annealer {
    const mg_layout *layout;
    const double *shunned; /* NULL, or per cell 0 where the walks should seldom go */
    int sweeps;            /* of each walk */
    mg_rows found;         /* distinct, each with its score as its weight */

    mg_network network; /* the scores at a usual scale, then the base's zeros */
    mg_gibbs gibbs;
    mg_walker *walkers; /* one per thread */
    uint64_t seed, walks;
    mg_pool pool;
} mg_annealer;

/* Borrows the layout. `base` may be NULL. */
margent_error mg_annealer_init(margent_context *ctx, const mg_layout *layout,
                               const mg_network *base, uint64_t seed, mg_annealer *s);
void mg_annealer_free(mg_annealer *annealer);

/* Anneals `count` times, mostly from one of the `starts` if there are any, and leaves in `found`
 * the assignments that score above `threshold`. The result does not depend on the threads. */
margent_error mg_anneal(margent_context *ctx, mg_annealer *s, const double *theta, double threshold,
                        const mg_rows *starts, size_t count);

/* Where the best of `found` beats *score, it takes the place of that and of `assignment`. */
void mg_keep_best_found(const mg_annealer *s, double *score, int *assignment);

#endif
