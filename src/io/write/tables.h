/* Tables on their way out, given or repaired, as frames or as a JSON problem. */
#ifndef MG_IO_WRITE_TABLES_H
#define MG_IO_WRITE_TABLES_H

#include "io/write/frame.h"
#include "io/write/view.h"

typedef struct mg_table_source {
    const margent_problem *problem;
    const margent_result *result; /* NULL for the given cells */
    bool any_sigma;
} mg_table_source;

mg_table_source mg_given_tables(const margent_problem *problem);
mg_table_source mg_repaired_tables(const margent_result *result);

/* *frame is NULL if the result, or every zone of it, has no repaired cells. */
margent_error mg_table_frame(margent_context *ctx, const mg_table_source *source, int table,
                             margent_frame **frame);

/* Adds the column of zones to a frame, if there are zones. */
void mg_frame_add_zones(margent_frame *frame, const margent_problem *problem);

#endif
