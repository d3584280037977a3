/* Total rows and columns, which are further margins. */
#ifndef MG_IO_READ_TOTALS_H
#define MG_IO_READ_TOTALS_H

#include "io/read/draft.h"

/* Adds a table whose labels may be MG_TOTAL to the draft: first its own cells, and then a margin
 * for each set of variables that is summed over. `doubtful` is a word such as All that marks its
 * totals but may also be a state, or NULL. *margins grows by the number of margins. */
margent_error mg_add_with_totals(margent_context *ctx, mg_draft *draft, const mg_plain *table,
                                 const char *doubtful, size_t *margins);

#endif
