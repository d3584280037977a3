#include "task/seed.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "space/open.h"
#include "space/witness.h"

static margent_error balance_rows(margent_context *ctx, const margent_problem *problem,
                                  const mg_rows *rows, double total, double *cells)
{
    const mg_seed *seed = problem->seed;
    size_t *places = calloc(rows->count + 1, sizeof *places);
    if (!places) return mg_out_of_memory(ctx);
    margent_error err = mg_locate_rows(ctx, rows, &problem->distinct, places);
    memset(cells, 0, seed->height * seed->width * sizeof *cells);
    for (size_t r = 0; !err && r < rows->count; r++)
        if (places[r] < problem->distinct.count)
            cells[seed->cell_of[places[r]]] +=
                total * mg_sign_of(problem, mg_row(rows, r)) * rows->weight[r];
    free(places);
    return err;
}

/* The problem may have more variables than the seed, and their states in another order. */
static margent_error balance_marginal(margent_context *ctx, const margent_problem *problem,
                                      const mg_proof *witness, double total, double *cells)
{
    const mg_seed *seed = problem->seed;
    const int *states = problem->layout.states, *labels = seed->row_states;
    margent_error err;
    mg_layout table = {0};
    double *marginal = NULL;
    MG_CHECK(mg_layout_init(ctx, &table, problem->layout.variable_count, states));
    MG_CHECK(mg_layout_add(ctx, &table, seed->variables, seed->arity));
    MG_CHECK(mg_doubles(ctx, table.cell_count, &marginal));
    if (witness->rows.count)
        mg_rows_tabulate(&witness->rows, &table, marginal);
    else
        MG_CHECK(mg_network_marginals(ctx, &witness->network, &table, NULL, marginal));
    for (size_t i = 0; i < seed->height; i++) {
        size_t first = 0;
        for (int k = 0; k < seed->arity; k++)
            first = first * (size_t)states[seed->variables[k]] +
                    (k < seed->down ? (size_t)*labels++ : 0);
        for (size_t j = 0; j < seed->width; j++)
            *cells++ = total * marginal[first + (size_t)seed->column_states[j]];
    }
done:
    free(marginal);
    mg_layout_free(&table);
    return err;
}

margent_error mg_balance(margent_context *ctx, const margent_problem *problem,
                         const mg_proof *witness, double total, double *cells)
{
    if (problem->seed->cell_of && witness->rows.count)
        return balance_rows(ctx, problem, &witness->rows, total, cells);
    if (!mg_borrows_seed(problem) || witness->rows.count)
        return balance_marginal(ctx, problem, witness, total, cells);
    return mg_matrix_scale(&problem->seed->matrix, witness->network.log, total, cells)
               ? MARGENT_OK
               : mg_out_of_memory(ctx);
}

margent_error mg_add_rows_as_factor(margent_context *ctx, const mg_layout *layout,
                                    const mg_rows *rows, mg_network *network)
{
    double cells = 1;
    for (int v = 0; v < layout->variable_count; v++) cells *= layout->states[v];
    MG_TRY(mg_require_memory(ctx, cells * sizeof(double), "a model of every cell of the seed"));
    if (!mg_network_exists(network))
        MG_TRY(mg_layout_init(ctx, &network->layout, layout->variable_count, layout->states));
    int *scope = calloc((size_t)layout->variable_count + 1, sizeof *scope);
    if (!scope) return mg_out_of_memory(ctx);
    for (int v = 0; v < layout->variable_count; v++) scope[v] = v;
    size_t first = network->layout.cell_count;
    margent_error err = mg_network_add(ctx, network, scope, layout->variable_count, NULL);
    free(scope);
    MG_TRY(err);
    for (size_t c = first; c < network->layout.cell_count; c++) network->log[c] = -INFINITY;
    for (size_t r = 0; r < rows->count; r++)
        network
            ->log[mg_cell_of(&network->layout, network->layout.table_count - 1, mg_row(rows, r))] =
            log(rows->weight[r]);
    return MARGENT_OK;
}
