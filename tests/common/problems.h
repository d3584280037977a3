/* Problems made from bare numbers, and their results. */
#ifndef TESTS_COMMON_PROBLEMS_H
#define TESTS_COMMON_PROBLEMS_H

#include "margent/problem.h"
#include "task/result.h"

/* Tables of probabilities, with everything named by its number. `sigma` may be NULL. */
margent_problem *problem_of(margent_context *ctx, const mg_layout *layout, const double *p,
                            const double *sigma);

/* Fails the test unless the call works and gives this status. */
margent_result *answer(margent_context *ctx, const margent_problem *problem, margent_task task,
                       const margent_options *options, margent_status status);

#endif
