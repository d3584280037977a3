/* The oracle over a list of distinct rows. Its cost does not depend on the tables' width. */
#ifndef MG_SPACE_RECORDS_ROWS_H
#define MG_SPACE_RECORDS_ROWS_H

#include "space/oracle.h"

/* Over a space with records. The oracle
 * borrows the layout and the rows, whose weights it reads only now. */
margent_error mg_rows_oracle_new(margent_context *ctx, const mg_layout *layout,
                                 const mg_space *space, mg_oracle **oracle);

/* Each row's probability under theta, in order. `oracle` must come from mg_rows_oracle_new(). */
void mg_rows_oracle_probabilities(margent_context *ctx, mg_oracle *oracle, const double *theta,
                                  double *probabilities);

#endif
