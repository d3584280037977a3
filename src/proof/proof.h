/* What a solver hands to the verify step. A solver fills in what it found and claims nothing. */
#ifndef MG_PROOF_PROOF_H
#define MG_PROOF_PROOF_H

#include "base/rows.h"
#include "network/network.h"

/* Starts as {0}, and owns its parts. */
typedef struct mg_proof {
    /* The witness, a distribution, in at most one of two forms. The network is complete: it has
     * the factors of the space's base too, or zeros wherever they do. A fit's network begins with
     * one factor per source (base/features.h), in order. Over a user's oracle it multiplies the
     * user's measure. */
    mg_network network;
    mg_rows rows; /* positive weights that sum to 1 */
    double total; /* that the distribution is multiplied by, as in mg_targets; 0 stands for 1 */
    /* Of a fit, the potential of each cell; otherwise NULL. The
     * dual's value there bounds the entropy, which shows the fit to be the best. Zero cells have
     * -INFINITY. */
    double *multipliers;

    /* A weight w per cell, 0 on unknown cells, with w . p > max_a w(a). NULL if there is none. */
    double *certificate;

    /* Why a fit has zeros that no table states: `face_count` weight vectors, one after the other.
     * Each has w . p = max_a w(a) over the assignments that the earlier ones leave, so every
     * assignment that scores less has probability 0. */
    double *faces;
    int face_count;

    bool ties_unsettled; /* a repair ended before it had spread its ties, as it was asked to */

    const char *method; /* static text that names the optimiser in the report */
} mg_proof;

static inline double mg_proof_total(const mg_proof *proof)
{
    return proof->total > 0 ? proof->total : 1;
}

static inline bool mg_proof_has_witness(const mg_proof *proof)
{
    return mg_network_exists(&proof->network) || proof->rows.count > 0;
}

void mg_proof_drop_witness(mg_proof *proof);

/* Leaves {0}. */
void mg_proof_free(mg_proof *proof);

#endif
