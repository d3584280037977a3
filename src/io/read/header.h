/* Makes one header of the rows that a person reads as one. */
#ifndef MG_IO_READ_HEADER_H
#define MG_IO_READ_HEADER_H

#include "io/read/sheet.h"

/* `grid` is `height` rows of the sheet's width, and is overwritten. The sheet has its body. Sets
 * the names, tiers, banner and unit, and leaves out shares that stand beside counts. */
margent_error mg_merge_header(margent_context *ctx, mg_store *store, const char **grid, int height,
                              mg_sheet *sheet);

#endif
