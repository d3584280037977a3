/* The one place where tables that do not simply count become the problem's features. A reader
 * describes such a table, and the last step of reading builds the map from all descriptions. */
#ifndef MG_IO_READ_DERIVED_H
#define MG_IO_READ_DERIVED_H

#include "io/read/draft.h"

/* A ratio's range is two targets, so its high ends move to a table of their own. Call it after the
 * last table, and before any other source. */
margent_error mg_split_ratios(margent_context *ctx, mg_draft *draft);

/* Puts the derived tables' figures, which mg_apply_units() leaves as written, on their scales. */
margent_error mg_derive_tables(margent_context *ctx, mg_draft *draft);

#endif
