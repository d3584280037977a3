/* Tables that a caller holds in arrays. */
#ifndef MG_IO_READ_ARRAY_H
#define MG_IO_READ_ARRAY_H

#include "base/range.h"
#include "io/read/store.h"
#include "margent/problem.h"

/* Checks the table's shape, and copies it with all that it points to but borrowed values. */
margent_error mg_array_copy(margent_context *ctx, mg_store *store, const margent_table *table,
                            bool borrow_values, margent_table **copy);

/* Makes ranges of a copy's values and these high ends. The values stay where the two are equal. */
margent_error mg_array_ranges(margent_context *ctx, mg_store *store, margent_table *copy,
                              const double *high, mg_range **ranges);

#endif
