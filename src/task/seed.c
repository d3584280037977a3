#include "task/seed.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "numeric/dense.h"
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

/* A change that keeps the sum goes unseen, but a buffer that was used again does not. */
static margent_error check_unchanged(margent_context *ctx, const mg_seed *seed)
{
    double mass = 0;
    for (size_t i = 0; i < seed->height; i++)
        mass += cblas_dasum((int)seed->width, seed->matrix.values + i * seed->width, 1);
    if (fabs(mass - seed->mass) <= (double)seed->filled * DBL_EPSILON * seed->mass)
        return MARGENT_OK;
    return mg_fail(ctx, MARGENT_ERROR_USAGE, "the seed's array has changed since it was read");
}

margent_error mg_make_whole(margent_context *ctx, const margent_result **result,
                            mg_whole_fit *whole)
{
    const margent_problem *problem = (*result)->problem;
    const mg_network *factors = &(*result)->proof.network;
    mg_network *network = &whole->network;
    *network = (mg_network){0};
    if (!mg_borrows_seed(problem) || !problem->user_oracle || !mg_network_exists(factors))
        return MARGENT_OK;
    const mg_seed *seed = problem->seed;
    MG_TRY(check_unchanged(ctx, seed));
    MG_TRY(mg_network_init(ctx, network, &factors->layout, factors->log));
    MG_TRY(mg_network_add(ctx, network, seed->variables, 2, NULL));
    size_t first = factors->layout.cell_count;
    size_t stride = (size_t)problem->layout.states[seed->variables[1]];
    for (size_t c = first; c < network->layout.cell_count; c++) network->log[c] = -INFINITY;
    const double *value = seed->matrix.values;
    for (size_t i = 0; i < seed->height; i++) {
        double *row = network->log + first + (size_t)seed->row_states[i] * stride;
        for (size_t j = 0; j < seed->width; j++) row[seed->column_states[j]] = log(*value++);
    }
    whole->problem = *problem;
    whole->problem.user_oracle = NULL;
    whole->result = **result;
    whole->result.problem = &whole->problem;
    whole->result.proof.network = *network;
    *result = &whole->result;
    return MARGENT_OK;
}

margent_error mg_balance(margent_context *ctx, const margent_problem *problem,
                         const mg_proof *witness, double total, double *cells)
{
    if (problem->seed->cell_of && witness->rows.count)
        return balance_rows(ctx, problem, &witness->rows, total, cells);
    if (!mg_borrows_seed(problem) || witness->rows.count)
        return balance_marginal(ctx, problem, witness, total, cells);
    MG_TRY(check_unchanged(ctx, problem->seed));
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
