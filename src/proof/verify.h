/* The verify step. It recomputes a witness's marginals and a certificate's bound from what will be
 * written, and it alone gives a status: a solver's belief that it converged decides nothing.
 *
 * `oracle` is open on the targets' layout and space, or NULL; it only saves opening another. */
#ifndef MG_PROOF_VERIFY_H
#define MG_PROOF_VERIFY_H

#include "margent/solve.h"
#include "proof/proof.h"
#include "proof/targets.h"
#include "space/oracle.h"

/* How closely, relative to their size, a repair's distance and its lower bound must agree. */
#define MG_AGREEMENT 1e-6

typedef struct mg_witness_facts {
    bool valid;     /* it is a distribution, and it keeps to the space */
    double entropy; /* of the witness itself */
    /* Its relative entropy to the space's measure, which need not add up to 1. */
    double divergence;
} mg_witness_facts;

typedef struct mg_certificate_facts {
    bool valid;       /* claimed exceeds reachable by more than rounding can explain */
    bool decisive;    /* ... and by so much that no distribution is even within the tolerance */
    double claimed;   /* w . p */
    double reachable; /* the most that any distribution has */
    double bound;     /* on the distance; 0 unless valid, INFINITY if only held cells are weighed */
    double rounding;  /* how far rounding may have moved the bound */
} mg_certificate_facts;

/* Figures that do not apply are NaN. */
typedef struct mg_verdict {
    margent_status status;
    double max_error; /* of the witness, against the repaired cells if there are any */
    double entropy;
    double distance; /* from the given cells to the repaired ones */
    mg_certificate_facts certificate;
} mg_verdict;

/* Fills `cells`, a place per cell, with the witness's, times its total. A proof without one is
 * invalid. */
margent_error mg_examine_witness(margent_context *ctx, const mg_targets *targets, mg_oracle *oracle,
                                 const mg_proof *proof, double *cells, mg_witness_facts *facts);

/* NULL weights are invalid. Uses the options' norm and tolerance. */
margent_error mg_examine_certificate(margent_context *ctx, const mg_targets *targets,
                                     mg_oracle *oracle, const margent_options *options,
                                     const double *weights, mg_certificate_facts *facts);

/* With `repaired` NULL the status is consistent, inconsistent or undecided. Given repaired cells,
 * it is repaired or undecided, or inconsistent if the held cells conflict. */
margent_error mg_verify(margent_context *ctx, const mg_targets *targets, mg_oracle *oracle,
                        const margent_options *options, const mg_proof *proof,
                        const double *repaired, mg_verdict *verdict);

#endif
