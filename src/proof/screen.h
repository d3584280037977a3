/* Conflicts that arithmetic alone finds. Most real ones are of these kinds, and their certificates
 * are the easiest to explain. */
#ifndef MG_PROOF_SCREEN_H
#define MG_PROOF_SCREEN_H

#include "proof/targets.h"
#include "space/oracle.h"

typedef enum mg_flaw {
    MG_FLAW_NONE,
    MG_FLAW_CELL,  /* one cell is negative, or is positive though the space cannot reach it */
    MG_FLAW_TOTAL, /* one table does not sum to 1 */
    MG_FLAW_MARGIN /* two tables disagree on a margin that they share */
} mg_flaw;

/* Finds the largest flaw of the first kind that has one which the tolerance cannot explain, in
 * time about linear in the cells. If there is one, *certificate is its proof, which the caller
 * frees. `oracle` may be NULL. */
margent_error mg_screen(margent_context *ctx, const mg_targets *targets, mg_oracle *oracle,
                        double tolerance, mg_flaw *flaw, double **certificate);

#endif
