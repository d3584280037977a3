/* Where nobody lives every figure is 0, so no solver is needed. */
#ifndef MG_TASK_VACANT_H
#define MG_TASK_VACANT_H

#include "task/result.h"

/* The distance over two sets of cells, from that over each. */
static inline double mg_add_distance(margent_norm norm, double first, double second)
{
    return norm == MARGENT_NORM_L1 ? first + second : hypot(first, second);
}

/* How far the problem's figures are from 0; infinite if a held one does not allow that. */
double mg_vacant_distance(const margent_problem *problem, margent_norm norm);

/* Whether the answer for a zone is that nobody lives there: its total is 0, or a rounded table of
 * zeros says so and no figure disagrees. Bounds still range over all that such zeros allow. */
bool mg_is_vacant(const margent_problem *zone, margent_task task);

/* Fills the empty result of a vacant zone. `least` is the vacant distance of all the
 * zones that share its status. */
margent_error mg_answer_vacant(margent_context *ctx, double least, margent_result *result);

#endif
