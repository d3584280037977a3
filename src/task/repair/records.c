/* The repair as one program with a column per record, whose weight may have bounds. */
#include <math.h>

#include "space/records/calibration.h"
#include "task/repair/equations.h"
#include "task/repair/routes.h"

/* A column is a record's weight beyond its least. It starts as near the design weight as is safe.
 */
static void write_records(mg_equations *e, const mg_calibration *bounds, int *column_of)
{
    const mg_bracket *bracket = e->bracket;
    mg_sparse *matrix = &e->qp.matrix;
    e->qp.b[e->cell_rows] = 1;
    for (size_t r = 0; r < bounds->count && !matrix->err; r++) {
        double least = bounds->least[r], room = bounds->most[r] - least;
        size_t first = matrix->entry_count;
        for (int t = 0; t < mg_sources(bracket->layout)->table_count; t++)
            mg_equations_enter(e, t, mg_row(bounds->rows, r));
        mg_sparse_put(matrix, e->cell_rows, 1);
        for (size_t i = first; i < matrix->entry_count; i++)
            e->qp.b[matrix->entries[i].row] -= matrix->entries[i].value * least;
        column_of[r] = room > 0 ? matrix->column_count : -1;
        if (room > 0)
            mg_qp_close_box(&e->qp, (mg_amount){.x = fmin(room, bounds->design[r]) / 2}, room,
                            e->product);
        else
            matrix->entry_count = first;
    }
}

margent_error mg_repair_on_records(mg_bracket *bracket)
{
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    mg_calibration bounds;
    mg_equations e = {0};
    mg_interior solver = {0};
    mg_space space = bracket->targets->space;
    if (!mg_space_is_bounded(&space)) space.weight_high = INFINITY;
    MG_CHECK(mg_calibration_open(bracket->ctx, &space, &pool, &bounds));
    mg_rows rows = *bounds.rows;
    int *column_of = MG_NEW(&pool, int, rows.count);
    MG_CHECK(mg_pool_check(bracket->ctx, &pool));
    MG_CHECK(mg_equations_build(bracket, MG_FORM_CELLS, 1, &e));
    write_records(&e, &bounds, column_of);
    MG_CHECK(mg_interior_open(bracket->ctx, &e.qp, INFINITY, &solver));
    mg_interior_start(&solver);
    mg_approach(bracket, &solver, 0);
    mg_equations_weigh(&e);
    MG_CHECK(mg_try_weights(bracket, e.weights));
    rows.weight = bounds.least;
    for (size_t r = 0; r < rows.count; r++)
        if (column_of[r] >= 0)
            rows.weight[r] += mg_settled_share(&e.qp, &e.qp.amounts[column_of[r]]);
    err = mg_offer_rows(bracket, &rows);
done:
    mg_interior_free(&solver);
    mg_equations_free(&e);
    mg_pool_free(&pool);
    return err;
}
