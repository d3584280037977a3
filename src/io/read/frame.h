/* Data frames that a caller holds in columns. */
#ifndef MG_IO_READ_FRAME_H
#define MG_IO_READ_FRAME_H

#include "io/read/sheet.h"
#include "margent/frame.h"

/* Checks the columns, and copies them to a sheet called `name`, with the numbers spelt out. */
margent_error mg_sheet_from_columns(margent_context *ctx, mg_store *store, const char *name,
                                    const margent_column *columns, int count, size_t rows,
                                    mg_sheet *sheet);

/* A copy that readers may change. Unless it is `deep`, it borrows the texts. */
margent_error mg_sheet_copy(margent_context *ctx, mg_store *store, const mg_sheet *sheet, bool deep,
                            mg_sheet *copy);

#endif
