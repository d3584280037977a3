/* The mixture of rows whose cells are nearest to a target, by an active-set method in the manner of
 * Lawson and Hanson's non-negative least squares.
 *
 * The rows in use stay linearly independent, so there are never more than rank + 1 of them. Only
 * their inner products are used, which for plain tables count the known cells that two rows share,
 * so no basis of the cells' span is needed. "The weights sum to 1" counts as one more cell. */
#ifndef MG_TASK_SUPPORT_NNLS_H
#define MG_TASK_SUPPORT_NNLS_H

#include "base/features.h"
#include "base/rows.h"

/* {0} may be freed. */
typedef struct mg_nnls {
    const mg_layout *layout;
    const double *target; /* per cell; NaN is unknown */
    mg_rows rows;         /* with positive weights */

    /* The target less the rows' cells, 0 where unknown. A row helps if its score here is above
     * `threshold`. If no assignment at all does, this is a certificate of inconsistency. */
    double *residual;
    double threshold;
    double error;   /* bounds the largest error in a cell once the weights are scaled to sum to 1 */
    double squares; /* what is minimised: the sum of the squared residuals */

    size_t most_rows, capacity;
    size_t tables;  /* whose cells are kept for speed: all, or none if the layout has features */
    int *cells;     /* rows x tables: the cell that each row falls in */
    double *dense;  /* per cell, scratch */
    double *factor; /* capacity x capacity, upper triangular: U'U has the rows' inner products */
    double *pull;   /* U times the step to the least-squares weights */
    double *step;
    mg_pool pool, sized; /* `sized` has the arrays that depend on the capacity */
} mg_nnls;

/* Starts without rows. Borrows the layout and the target. */
margent_error mg_nnls_init(margent_context *ctx, mg_nnls *nnls, const mg_layout *layout,
                           const double *target);
void mg_nnls_free(mg_nnls *nnls);

/* How many candidates one call to mg_nnls_offer() can make good use of. */
size_t mg_nnls_batch(const mg_nnls *nnls);

/* Takes in a change to the target's known values, and moves to the best weights for it. */
margent_error mg_nnls_retarget(margent_context *ctx, mg_nnls *nnls);

/* Takes in those of the candidates that help, moves to the best weights and drops the rows whose
 * weight reaches 0. `cells` has mg_nnls_locate()'s figures for the candidates; `chosen` lists the
 * ones to try. Takes O(rows^2) time for each row that enters or leaves. */
margent_error mg_nnls_offer(margent_context *ctx, mg_nnls *nnls, const mg_rows *candidates,
                            const int *cells, const size_t *chosen, size_t count);

/* Writes the cell of each table that each row falls in: rows x tables. */
void mg_nnls_locate(const mg_nnls *nnls, const mg_rows *rows, int *cells);

/* Offers the most helpful of the candidates again and again, until the error is at most `goal`,
 * none helps, the context says stop, or `most_rounds` offers were made. Their weights play no part.
 */
margent_error mg_nnls_sift(margent_context *ctx, mg_nnls *nnls, const mg_rows *candidates,
                           double goal, int most_rounds);

/* Moves the rows, scaled to sum to 1, into `rows`. The solver may then only be freed. */
void mg_nnls_take_rows(mg_nnls *nnls, mg_rows *rows);

#endif
