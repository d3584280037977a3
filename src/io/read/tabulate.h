/* Tables from raw records. */
#ifndef MG_IO_READ_TABULATE_H
#define MG_IO_READ_TABULATE_H

#include "io/read/draft.h"
#include "io/read/sheet.h"

/* Adds the tables that the settings ask for, and keeps the distinct records in the draft. */
margent_error mg_read_data(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                           const mg_sheet *sheet);

/* Hands those records to the finished problem and its zones, in their states. */
margent_error mg_keep_observed(margent_context *ctx, mg_draft *draft);

#endif
