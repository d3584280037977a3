/* Controls: columns of wide files, each of which counts the households or persons that meet some
 * conditions. Each becomes a table with one cell. */
#ifndef MG_IO_READ_CONTROLS_H
#define MG_IO_READ_CONTROLS_H

#include "io/read/draft.h"
#include "io/read/sheet.h"

/* The file that says what the columns count. It is read before the tables. */
margent_error mg_read_controls(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                               const mg_sheet *sheet);

bool mg_is_control(const mg_draft *draft, const char *column);

/* Reads the controls that a sheet has, and says whether there are any. */
margent_error mg_read_wide(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                           mg_sheet *sheet, bool *any);

/* After the last table: fails on a control that no input has. */
margent_error mg_require_controls(margent_context *ctx, const mg_draft *draft);

/* Finds what each household adds to each control, once the persons have joined them. */
margent_error mg_count_controls(margent_context *ctx, mg_draft *draft, const mg_sheet *households);

#endif
