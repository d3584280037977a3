/* The distance from printed figures, among the tables that lie within their rounding.
 *
 * `box` has the ranges, and `centres` a printed figure per cell, or NaN. That is an ordinary repair
 * of each table taken twice: as the centres, and as held ranges. */
#ifndef MG_PROOF_CENTRES_H
#define MG_PROOF_CENTRES_H

#include "proof/selection.h"
#include "proof/verify.h"

/* The first half of the selection's cells has the centres, and the second the box. Not for a user's
 * oracle. The caller frees the selection, also after a failure. */
margent_error mg_select_centres(margent_context *ctx, const mg_targets *box, const double *centres,
                                mg_selection *twice);

/* Turns a certificate of such a repair, at that distance, into a weight per cell of the box. */
void mg_fold_certificate(const mg_selection *twice, const double *certificate, margent_norm norm,
                         double distance, double *weights);

/* What those weights prove of the distance. */
margent_error mg_examine_folded(margent_context *ctx, const mg_targets *box, const double *centres,
                                const margent_options *options, const double *weights,
                                mg_certificate_facts *facts);

#endif
