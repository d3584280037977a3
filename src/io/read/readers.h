/* The readers of each kind of source. Each adds axes, plain tables and a note to the draft. */
#ifndef MG_IO_READ_READERS_H
#define MG_IO_READ_READERS_H

#include "io/read/draft.h"
#include "io/read/sheet.h"

margent_error mg_read_json_problem(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                                   const mg_text *text);

margent_error mg_read_tables(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                             mg_sheet *sheet);

/* The table must live as long as the draft. */
margent_error mg_read_array(margent_context *ctx, mg_draft *draft, const margent_table *array,
                            mg_range *ranges);

/* Allowed or forbidden combinations. */
margent_error mg_read_combinations(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                                   const mg_sheet *sheet);

/* A seed table or records. The tables and lookups must be matched, and the sheet be in the
 * problem's pool. */
margent_error mg_read_prior(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                            mg_sheet *sheet);

#endif
