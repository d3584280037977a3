/* From pieces to people: rounding down the junction tree, and joining the pieces into rows. */
#ifndef MG_TASK_POPULATE_ASSEMBLE_H
#define MG_TASK_POPULATE_ASSEMBLE_H

#include "base/random.h"
#include "task/populate/goal.h"
#include "task/populate/pieces.h"

/* Gives every entry a whole count. Pieces agree on what they share and sum to the goal's total; the
 * goal's cells are met as far as a search of this effort can. */
margent_error mg_round_pieces(margent_context *ctx, const mg_pieces *pieces, const mg_goal *goal,
                              double effort, mg_random *random, double *counts);

/* Fills `rows`, which start empty, with `total` people who have these counts in every piece. Given
 * a separator, its two sides are as nearly independent as whole numbers allow. */
margent_error mg_join_pieces(margent_context *ctx, const mg_pieces *pieces, const double *counts,
                             double total, mg_random *random, mg_rows *rows);

/* Moves some people of a row to a new last row like it, whose index *row becomes. */
margent_error mg_split_row(margent_context *ctx, mg_rows *rows, size_t *row, double people);

#endif
