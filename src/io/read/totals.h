/* Total rows and columns, which are further margins. */
#ifndef MG_IO_READ_TOTALS_H
#define MG_IO_READ_TOTALS_H

#include "io/read/draft.h"

/* What a file's totals came to. */
typedef struct mg_found {
    const char *doubtful; /* a word such as All that marks totals but may be a state, or NULL */
    bool by_figures;      /* whether to look for totals under other names */
    size_t margins, blocks;
    mg_phrase totals, subtotals, unused;
} mg_found;

/* Adds a table whose labels may be MG_TOTAL to the draft, with its axes: first its own cells, then
 * a margin for each set of variables that is summed over, and then its subtotals. */
margent_error mg_add_with_totals(margent_context *ctx, mg_draft *draft, mg_plain *table,
                                 mg_found *found);

#endif
