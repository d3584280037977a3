/* Undoes what is done to the rows of a table for a reader's eye. Records are left as they are. */
#ifndef MG_IO_READ_BODY_H
#define MG_IO_READ_BODY_H

#include "io/read/sheet.h"

/* `kept` ascends. */
void mg_keep_columns(mg_sheet *sheet, const int *kept, int count);

/* Takes the flags off figures. */
margent_error mg_strip_flags(margent_context *ctx, mg_store *store, mg_sheet *sheet);

/* Gives each variable a column that has a label in every row, and measures indentation. */
margent_error mg_restore_labels(margent_context *ctx, mg_store *store, const mg_text *text,
                                mg_sheet *sheet);

#endif
