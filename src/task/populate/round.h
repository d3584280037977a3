/* Controlled rounding of one piece of a fit to plain tables. */
#ifndef MG_TASK_POPULATE_ROUND_H
#define MG_TASK_POPULATE_ROUND_H

#include "base/random.h"
#include "task/populate/goal.h"
#include "task/populate/pieces.h"

/* Gives each entry of the piece a whole count, nearly always its expected count rounded up or
 * down. The goal's table `exact` is always met, and the fit is scaled to it. The others, which must
 * also lie within the piece, are met as far as a search of this effort (1 or more) can. */
margent_error mg_round_piece(margent_context *ctx, const mg_pieces *pieces, int piece,
                             const mg_goal *goal, int exact, double effort, mg_random *random,
                             double *counts);

#endif
