/* A smoothed fit of noisy tables, followed by the check of its duality gap. */
#ifndef MG_TASK_SMOOTH_H
#define MG_TASK_SMOOTH_H

#include "task/inquiry.h"
#include "task/result.h"

/* What in the request does not go with smoothing, as words for a message; or NULL. */
const char *mg_smoothing_obstacle(const margent_problem *problem, margent_task task,
                                  const margent_options *options);

/* Refuses a request to smooth what cannot be. */
margent_error mg_check_smoothing(margent_context *ctx, const margent_problem *problem,
                                 margent_task task, const margent_options *options);

/* The held cells must be consistent. Replaces the inquiry's proof and verdict, and gives the result
 * the strength and, as `repaired`, the fit's cells. The status becomes smoothed, approximate if it
 * was sampled, or undecided. */
margent_error mg_smooth(mg_inquiry *inquiry, margent_result *result);

#endif
