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

/* The distance of a group where nobody lives: see task/vacant.h. */
double mg_vacant_group_distance(const mg_group *joint, margent_norm norm);

/* Fills in the weights of the zones' totals, which no zone keeps, in a certificate that has been
 * gathered. The best ones bring each zone's highest score to 0. */
margent_error mg_complete_certificate(margent_context *ctx, const mg_group *joint, double *weights);

#endif
