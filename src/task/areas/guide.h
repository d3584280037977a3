/* What a population of many zones needs, which is less than a repair and its fit: weights that are
 * near the tables and near the seed, and a bound on the distance. The population is then judged by
 * itself. */
#ifndef MG_TASK_AREAS_GUIDE_H
#define MG_TASK_AREAS_GUIDE_H

#include "task/inquiry.h"
#include "task/problem.h"

bool mg_can_guide(const margent_problem *problem);

/* Gives the inquiry such a witness, and its `cells`. If the tables prove to be inconsistent, it
 * also gets the certificate, whose facts are in its verdict. The status stays undecided. */
margent_error mg_guide(mg_inquiry *inquiry, const margent_problem *problem, double *cells);

#endif
