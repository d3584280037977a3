/* The distribution whose largest error in a cell is least: the last word on consistency. */
#ifndef MG_TASK_MINIMAX_H
#define MG_TASK_MINIMAX_H

#include "proof/proof.h"
#include "space/oracle.h"

/* Improves the proof's rows, of which there is at least one, until they are well within the
 * tolerance or as near as can be, or until its certificate shows that nothing is within it. */
margent_error mg_minimax(margent_context *ctx, const mg_targets *targets, mg_oracle *oracle,
                         double tolerance, mg_proof *proof);

#endif
