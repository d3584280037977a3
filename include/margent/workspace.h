/* Calibrates the same records again and again, under other design weights or targets. */
#ifndef MARGENT_WORKSPACE_H
#define MARGENT_WORKSPACE_H

#include <stddef.h>

#include "margent/solve.h"

#ifdef __cplusplus
extern "C" {
#endif

/* It keeps the records' index and features, and starts each fit from an earlier one. It serves one
 * thread at a time; several may share a problem. */
typedef struct margent_workspace margent_workspace;

/* The problem has records as its prior, and no zones. It is never changed, and must outlive the
 * workspace. Its replicates play no part. `options` may be NULL for the defaults. */
margent_error margent_workspace_new(margent_context *ctx, const margent_problem *problem,
                                    const margent_options *options, margent_workspace **workspace);
void margent_workspace_free(margent_workspace *workspace);

/* A design weight for each of the `count` records. Any may be 0, and one that is 0 in the problem
 * must be. */
margent_error margent_workspace_set_design(margent_context *ctx, margent_workspace *workspace,
                                           const double *weights, size_t count);

/* The `count` cells of a table, as margent_problem_cell() gives them; NaN is unknown. Rounded
 * figures, ratios such as means within groups, and the tables of records with missing answers
 * cannot be changed. */
margent_error margent_workspace_set_table(margent_context *ctx, margent_workspace *workspace,
                                          int table, const double *cells, size_t count);

/* Changes an exact total, and all counts and sums in proportion. Call it before setting the tables.
 */
margent_error margent_workspace_set_total(margent_context *ctx, margent_workspace *workspace,
                                          double total);

/* As margent_solve() with MARGENT_FIT. The result belongs to the workspace, and lasts until the
 * next call that takes the workspace. */
margent_error margent_workspace_solve(margent_context *ctx, margent_workspace *workspace,
                                      const margent_result **result);

#ifdef __cplusplus
}
#endif
#endif
