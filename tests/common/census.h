/* Made-up people, and the problem that counting them gives. */
#ifndef TESTS_COMMON_CENSUS_H
#define TESTS_COMMON_CENSUS_H

#include "base/random.h"
#include "margent/problem.h"
#include "task/result.h"

/* People of weight 1 whose answers lean towards those before. None has a score of -INFINITY in
 * `base`, which may be NULL. The caller frees them. */
mg_rows random_people(margent_context *ctx, mg_random *random, const mg_layout *layout,
                      const mg_network *base, int count);

/* The people's tables as counts. It takes over the layout; free it with margent_problem_free(). */
margent_problem *census_of(margent_context *ctx, mg_layout layout, const mg_rows *people);

/* Makes the rows the problem's prior: a record each, with the row's weight as its design weight. */
void give_records(margent_context *ctx, margent_problem *problem, const mg_rows *records);

/* margent_solve(), which must not fail. */
margent_result *solved(margent_context *ctx, const margent_problem *problem, margent_task task,
                       const margent_options *options);

#endif
