/* The readers of each kind of source. Each adds axes, plain tables and a note to the draft. */
#ifndef MG_IO_READ_READERS_H
#define MG_IO_READ_READERS_H

#include "io/read/draft.h"
#include "io/read/sheet.h"

margent_error mg_read_json_problem(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                                   const mg_text *text);

margent_error mg_read_tables(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                             mg_sheet *sheet);

/* Means and sums if the sheet has any, and otherwise such tables. */
margent_error mg_read_figures(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                              mg_sheet *sheet);

margent_error mg_read_correlations(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                                   mg_sheet *sheet);

/* One column of values by `count` columns of labels, without a note. `sigma` is a column or -1, and
 * the sheet has its decimal mark. */
margent_error mg_read_column(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                             const mg_sheet *sheet, const int *labels, int count, int values,
                             int sigma, mg_unit unit);

/* Makes a sheet of each variable's rows. An empty name repeats the one above, as merged cells do.
 */
margent_error mg_unstack(margent_context *ctx, mg_store *store, mg_sheet *sheet, int column,
                         mg_sheet **parts, size_t *count);

/* The table must live as long as the draft. */
margent_error mg_read_array(margent_context *ctx, mg_draft *draft, const margent_table *array,
                            margent_role role, mg_range *ranges);

/* Allowed or forbidden combinations. */
margent_error mg_read_combinations(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                                   const mg_sheet *sheet);

/* A seed table or records. The tables and lookups must be matched, and the sheet be in the
 * problem's pool. */
margent_error mg_read_prior(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                            mg_sheet *sheet);

#endif
