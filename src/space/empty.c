#include "space/empty.h"

#include <stdlib.h>

#include "space/open.h"

static size_t possible_cells(const mg_network *base, int factor)
{
    const mg_table *table = &base->layout.tables[factor];
    size_t count = 0;
    for (size_t i = 0; i < table->cell_count; i++)
        count += base->log[table->first_cell + i] > -INFINITY;
    return count;
}

static bool has_possible_row(const mg_network *base, const mg_rows *rows)
{
    for (size_t r = 0; r < rows->count; r++)
        if (mg_score(&base->layout, base->log, mg_row(rows, r)) > -INFINITY) return true;
    return false;
}

static margent_error search(margent_context *ctx, const mg_network *base, bool *possible)
{
    mg_oracle *oracle = NULL;
    mg_best best = {0};
    double *theta = calloc(base->layout.cell_count, sizeof *theta);
    if (!theta) return mg_out_of_memory(ctx);
    margent_error err = mg_map_oracle_open(ctx, &base->layout, &(mg_space){.base = base},
                                           MARGENT_INFERENCE_AUTO, &oracle);
    if (!err) err = mg_maximise(ctx, oracle, theta, &best);
    *possible = err || best.bound > -INFINITY;
    mg_oracle_free(oracle);
    free(theta);
    return err == MARGENT_ERROR_TOO_WIDE || err == MARGENT_ERROR_STOPPED ? MARGENT_OK : err;
}

margent_error mg_space_is_empty(margent_context *ctx, const mg_space *space, bool *empty)
{
    const mg_network *base = space->base;
    int restrictions = base ? base->layout.lookup_count : 0;
    bool possible = true;
    for (int f = 0; base && f < base->layout.table_count; f++) {
        size_t count = possible_cells(base, f);
        possible &= count > 0;
        restrictions += count < base->layout.tables[f].cell_count;
    }
    if (possible && base && space->records)
        possible = has_possible_row(base, space->records);
    else if (possible && restrictions > 1)
        MG_TRY(search(ctx, base, &possible));
    *empty = !possible;
    return MARGENT_OK;
}
