/* The plainest reason why the tables of a conflict cannot all be right. */
#ifndef MG_TASK_CONFLICT_CAUSE_H
#define MG_TASK_CONFLICT_CAUSE_H

#include "proof/screen.h"
#include "task/result.h"

/* An inequality: weights . cells is at least `claimed`, though no distribution has more than
 * `reachable`. */
typedef struct mg_points {
    double *weights;
    double claimed, reachable;
} mg_points;

/* Tables and cells are those of the result's problem. */
typedef struct mg_cause {
    mg_flaws flaws;       /* `marked` has the cells at fault, also of the points */
    int table_with_total; /* a table of counts that adds up to the total, or -1 */
    mg_points points;     /* only if there is no flaw; otherwise the weights are NULL */
} mg_cause;

/* Sets result->cause for the result's conflict, if it has one. */
margent_error mg_find_cause(margent_context *ctx, const mg_targets *targets,
                            margent_result *result);

/* Rewrites a certificate with few and small coefficients, whole ones if it can. `oracle` may be
 * NULL. */
margent_error mg_simplify_points(margent_context *ctx, const mg_targets *targets, mg_oracle *oracle,
                                 double tolerance, mg_points *points);

#endif
