/* The ranges that `bounds` found: as a frame, in the summary and on the page. */
#ifndef MG_IO_WRITE_RANGES_H
#define MG_IO_WRITE_RANGES_H

#include "io/write/frame.h"
#include "io/write/view.h"

static inline bool mg_is_audit(const margent_result *result)
{
    return result->task == MARGENT_BOUNDS && !result->options.over_count;
}

/* An audit lists the cells without an exact value. A mean is a ratio, not a cell that adds up. */
static inline bool mg_is_audited(const margent_problem *problem, int table, size_t cell)
{
    return isnan(problem->p[cell]) && problem->tables[table].unit != MG_UNIT_MEAN;
}

/* How many of an audit's cells are settled, over all zones. NaN if the result is no audit. */
double mg_disclosed(const margent_result *result);

/* The columns `table` and `cell`, coded by their places in the layout. */
void mg_frame_add_cells(margent_frame *frame, const margent_problem *problem);

void mg_range_columns(margent_frame *frame, const margent_result *result);
margent_error mg_fill_ranges(margent_context *ctx, margent_frame *frame,
                             const margent_result *zone);

/* Whole lines of the summary. */
void mg_put_ranges(mg_writer *writer, const margent_result *result);

#endif
