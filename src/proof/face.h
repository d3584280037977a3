/* Zeros that the tables force without stating them, and their proof.
 *
 * A face is a weight w per cell such that w . p is the largest w(a) among the assignments that the
 * space and the stated zeros allow. A mean that equals the maximum leaves no probability for any
 * assignment that scores less. */
#ifndef MG_PROOF_FACE_H
#define MG_PROOF_FACE_H

#include "proof/proof.h"
#include "proof/targets.h"

/* An assignment is off the face if it scores this much less, with weights of at most 1 in size. */
#define MG_FACE_GAP 1e-6

/* Whether all that the witness rules out is ruled out by a cell within the tolerance of 0, by the
 * space or by the proof's faces. It costs an oracle call for each face, and one more. */
margent_error mg_zeros_are_forced(margent_context *ctx, const mg_targets *targets, double tolerance,
                                  const mg_proof *proof, bool *holds);

#endif
