/* The verify step for a population of whole people. */
#ifndef MG_PROOF_WHOLE_H
#define MG_PROOF_WHOLE_H

#include "proof/verify.h"

/* What a search found. `lower_bound` and `none_exists` come from its integer program, and are
 * taken on trust. */
typedef struct mg_whole_proof {
    const mg_rows *people; /* may have no rows */
    double nominal_total;
    double lower_bound; /* on the l1 distance of every population */
    bool none_exists;
    bool ended;             /* of itself, and not at a limit */
    double certified;       /* the bound of the stored certificate on all distributions, or 0 */
    const double *smoothed; /* NULL, or the cells of a smoothed fit that the people follow */
} mg_whole_proof;

/* The bound on every population's l1 distance that can be checked without a search: the certified
 * one, or how far the counts are from whole numbers. */
double mg_whole_bound(const mg_targets *targets, double nominal_total, double certified);

/* Updates the verdict on distributions to one on populations. One that misses the targets
 * `repairs` them if the options allow that, and `cells` then has the repaired ones. One that
 * follows a smoothed fit needs only the held cells, and its error is measured from that fit. */
margent_error mg_verify_population(margent_context *ctx, const mg_targets *targets,
                                   const margent_options *options, const mg_whole_proof *proof,
                                   double *cells, bool *repairs, mg_verdict *verdict);

#endif
