/* Decides which columns of a sheet hold labels and which hold values. */
#ifndef MG_IO_READ_SHAPE_H
#define MG_IO_READ_SHAPE_H

#include "io/read/placing.h"

/* Takes the name of the columns' variable out of its corner. Fails if the sheet can be read in two
 * ways. */
margent_error mg_find_shape(margent_context *ctx, mg_draft *draft, mg_sheet *sheet,
                            mg_shape *shape);

#endif
