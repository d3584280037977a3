/* The oracle over a list of distinct rows. Its cost does not depend on the tables' width. */
#ifndef MG_SPACE_RECORDS_ROWS_H
#define MG_SPACE_RECORDS_ROWS_H

#include "space/oracle.h"

/* Over a space with records. The oracle
 * borrows the layout and the rows, whose weights it reads only now. */
margent_error mg_rows_oracle_new(margent_context *ctx, const mg_layout *layout,
                                 const mg_space *space, mg_oracle **oracle);

/* An oracle for the same rows and options under other weights, which may be 0. It borrows the
 * original's index and panel, and may work beside it on another thread. */
margent_error mg_rows_oracle_fork(margent_context *ctx, const mg_oracle *original,
                                  const mg_space *space, mg_oracle **oracle);

/* The operation `hessian`, also where the oracle prefers `moments`. */
margent_error mg_rows_oracle_hessian(margent_context *ctx, mg_oracle *oracle, const double *theta,
                                     const size_t *cells, int count, double *matrix);

/* The rows of an oracle from mg_rows_oracle_new(). */
const mg_rows *mg_rows_oracle_rows(const mg_oracle *oracle);

/* Each row's probability under theta, in order. `oracle` must come from mg_rows_oracle_new(). */
void mg_rows_oracle_probabilities(margent_context *ctx, mg_oracle *oracle, const double *theta,
                                  double *probabilities);

#endif
