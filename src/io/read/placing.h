/* Where the labels and the values of a sheet are. */
#ifndef MG_IO_READ_PLACING_H
#define MG_IO_READ_PLACING_H

#include "io/read/column.h"

typedef struct mg_shape {
    int *labels, label_count;
    int *values, value_count; /* several only in a cross-tab */
    int sigma;                /* a column, or -1 */
    int high;                 /* the column of high ends if the values are low ends, or -1 */
    int *errors;              /* NULL, or for each column that of its margins of error, or 0 */
    const char **groups;      /* NULL, or for each column of values the variable of its table */
    mg_phrase left_out;       /* the names of columns */
    bool numbered;            /* row numbers are left out */
    int stack;                /* where `variable,level` start among the labels, or -1 */
    mg_sheet across; /* in a cross-tab: a row for each value column, with its states as fields */
} mg_shape;

static inline bool mg_is_crosstab(const mg_shape *shape)
{
    return shape->across.width > 0;
}

/* Sets shape->across from the header. */
margent_error mg_read_across(margent_context *ctx, mg_store *store, mg_sheet *sheet,
                             mg_shape *shape);

#endif
