/* Rounded figures: those that the user declares, and shares, which nearly always are. */
#ifndef MG_TASK_ROUNDING_H
#define MG_TASK_ROUNDING_H

#include "task/inquiry.h"
#include "task/problem.h"

/* Widens each share that is printed to 1% or finer by half its last digit, in `box`, which starts
 * as the problem's targets. *centres gets those shares, and is NULL if there is none, or if the
 * rounding is declared. Check the pool after. */
void mg_widen_shares(const margent_problem *problem, mg_pool *pool, mg_targets *box,
                     const double **centres);

/* Whether inconsistent tables, with the inquiry's certificate, are consistent once so widened. */
margent_error mg_is_within_rounding(const mg_inquiry *inquiry, const margent_problem *problem,
                                    bool *within);

/* Whether a distribution is to stay near the problem's printed figures. */
bool mg_has_centres(const margent_problem *problem);

/* Finds the consistent tables within the inquiry's targets that are nearest to the centres, in the
 * norm of its options. `cells` gets the targets' `p`, with a value for each centre. `weights`, if
 * not NULL, gets the proof for mg_examine_folded(). Only a limit leaves *found false. */
margent_error mg_nearest_to_centres(const mg_inquiry *box, const double *centres, double *cells,
                                    double *weights, bool *found);

/* 10 or 5 if every count that is not held is a multiple of it, and else 0. *figures is how many of
 * them are not 0. */
int mg_common_step(const margent_problem *problem, size_t *figures);

#endif
