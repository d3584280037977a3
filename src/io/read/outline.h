/* Cuts the sheet out of a CSV file. */
#ifndef MG_IO_READ_OUTLINE_H
#define MG_IO_READ_OUTLINE_H

#include "io/read/sheet.h"

/* `of_numbers` says that every row of the body has a value, which helps to find the header. The
 * store gets the memory. The body may be empty. */
margent_error mg_sheet_read(margent_context *ctx, const mg_text *text, mg_dialect dialect,
                            bool of_numbers, mg_store *store, mg_sheet *sheet);

#endif
