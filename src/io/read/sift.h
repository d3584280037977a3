/* Leaves out the columns that hold neither a variable nor its figures. */
#ifndef MG_IO_READ_SIFT_H
#define MG_IO_READ_SIFT_H

#include "io/read/placing.h"

/* Sets shape->stack if two columns hold variables and their levels. Then takes captions, second
 * names, larger areas and flags from among the labels. */
margent_error mg_sift_labels(margent_context *ctx, mg_draft *draft, const mg_sheet *sheet,
                             mg_shape *shape);

/* Sets shape->groups if the columns of values are several tables, by the settings or by the upper
 * row of the header. */
margent_error mg_group_columns(margent_context *ctx, mg_draft *draft, const mg_sheet *sheet,
                               mg_shape *shape);

#endif
