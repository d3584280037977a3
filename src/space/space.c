#include "space/space.h"

#include <math.h>

double mg_row_log_measure(const mg_rows *rows, const mg_network *base, size_t row)
{
    double own = rows->weight[row] > 0 ? log(rows->weight[row]) : -INFINITY;
    return base ? own + mg_score(&base->layout, base->log, mg_row(rows, row)) : own;
}

margent_error mg_space_list(margent_context *ctx, const mg_space *space, mg_rows *rows)
{
    for (size_t r = 0; space->records && r < space->records->count; r++)
        if (mg_row_log_measure(space->records, space->base, r) > -INFINITY)
            MG_TRY(mg_rows_add(ctx, rows, mg_row(space->records, r), 0));
    return MARGENT_OK;
}
