/* The full linear program in rational arithmetic, which tells one person in 1e12. Every figure is a
 * count. GLPK takes only whole numbers exactly, so the cells must be whole, and each sigma must
 * divide the largest. */
#ifndef TESTS_COMMON_EXACT_LP_H
#define TESTS_COMMON_EXACT_LP_H

#include "task/problem.h"

/* The least that the largest error in a cell can be. */
double exact_least_error(const margent_problem *problem);

/* The l1 distance to the closest consistent tables; INFINITY if held cells conflict. */
double exact_distance(const margent_problem *problem);

/* The least (sign 1) or greatest (-1) count in one state of each of the first two variables. */
double exact_extreme(const margent_problem *problem, int first, int second, double sign);

#endif
