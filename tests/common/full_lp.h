/* The linear program with a column for every assignment: the plain answer to small problems. */
#ifndef TESTS_COMMON_FULL_LP_H
#define TESTS_COMMON_FULL_LP_H

#include "proof/targets.h"

/* The l1 distance to the closest consistent tables; INFINITY if held cells conflict. */
double full_lp_distance(margent_context *ctx, const mg_targets *targets);

/* The least and greatest probability, over all distributions with the known cells, that the
 * variables in `scope` have the states in `assignment`. */
void full_lp_range(margent_context *ctx, const mg_targets *targets, const int *scope, int arity,
                   const int *assignment, double *low, double *high);

#endif
