#include "io/read/possible.h"

#include <math.h>
#include <stdlib.h>

#include "io/read/phrase.h"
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

/* A search that is out of reach or cut short leaves the question to the solvers. */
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

margent_error mg_require_possible(margent_context *ctx, const mg_draft *draft)
{
    const margent_problem *problem = draft->problem;
    const mg_network *base = &problem->base;
    int restrictions = 0;
    bool possible = true;
    if (!mg_network_exists(base)) return MARGENT_OK;
    for (int f = 0; f < base->layout.table_count; f++) {
        size_t count = possible_cells(base, f);
        possible &= count > 0;
        restrictions += count < base->layout.tables[f].cell_count;
    }
    if (possible && problem->distinct.count)
        possible = has_possible_row(base, &problem->distinct);
    else if (possible && restrictions > 1)
        MG_TRY(search(ctx, base, &possible));
    if (possible) return MARGENT_OK;

    mg_phrase files = {0};
    for (size_t t = (size_t)problem->layout.table_count; t < draft->table_count; t++)
        if (draft->tables[t].origin != draft->tables[t - 1].origin)
            mg_phrase_list(&files, draft->tables[t].origin->path);
    return mg_fail_at(ctx, files.text, 0,
                      "%s no %s possible, whatever the tables say; allow more, or forbid less",
                      files.items == 1 ? "this file leaves" : "together these files leave",
                      problem->distinct.count ? "row of the prior" : "combination of states");
}
