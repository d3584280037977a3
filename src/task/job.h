/* One task on one set of tables, from the oracle to the verified result. */
#ifndef MG_TASK_JOB_H
#define MG_TASK_JOB_H

#include "space/oracle.h"
#include "task/result.h"

/* Fails with a usage error unless the options suit the problem and the task. */
margent_error mg_check_options(margent_context *ctx, const margent_problem *problem,
                               margent_task task, const margent_options *options);

/* Checks the request, and makes its undecided result. `options` may be NULL. */
margent_error mg_result_new(margent_context *ctx, const margent_problem *problem, margent_task task,
                            const margent_options *options, margent_result **result);

/* Answers result->task for result->problem, which has no zones. `*oracle` is NULL, or an oracle
 * from an earlier job with the same layout, space and options; the caller frees it. */
margent_error mg_job_run(margent_context *ctx, mg_oracle **oracle, margent_result *result);

/* Answers the zones of result->problem, each by mg_job_run(). It takes result->zones from the
 * result's pool, and sets the result's status. */
margent_error mg_zones_run(margent_context *ctx, margent_result *result);
/* Its first and last steps: an undecided result for each zone, and the whole's status and figures.
 */
struct mg_groups;
margent_error mg_zones_open(margent_context *ctx, margent_result *result);
void mg_zones_sum_up(margent_result *result, const struct mg_groups *groups);

#endif
