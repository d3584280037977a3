/* The header of a cross-tab, which holds the states of one or more variables. */
#ifndef MG_IO_READ_CROSSTAB_H
#define MG_IO_READ_CROSSTAB_H

#include "io/read/shape.h"

/* pandas writes a header row for each variable across, and then a row that names the *labels label
 * columns. Returns the number of the former; that is 1, with *labels 0, for any other sheet. */
int mg_count_header_rows(const mg_sheet *sheet, int *labels);

/* Sets shape->across from `levels` header rows, and leaves the sheet with a plain header. */
margent_error mg_read_across(margent_context *ctx, mg_store *store, mg_sheet *sheet, int levels,
                             mg_shape *shape);

#endif
