/* One task on a group of zones: they are joined and answered, and each gets its part. */
#ifndef MG_TASK_AREAS_GROUP_H
#define MG_TASK_AREAS_GROUP_H

#include "task/areas/join.h"
#include "task/result.h"

/* Fills the empty results of the group's zones in whole->zones. Each has its own witness, repaired
 * cells and distance, and its part of the certificate. The status and the lower bound are the
 * group's. */
margent_error mg_group_run(margent_context *ctx, const margent_result *whole,
                           const mg_groups *groups, size_t index);

#endif
