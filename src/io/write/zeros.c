/* Tells the zeros that a fit found from those that its input states. */
#include "io/write/figures.h"
#include "io/write/view.h"

/* Tables that state zeros, chained by their first variable. */
typedef struct zero_source {
    const mg_layout *layout;
    const double *values;
    double zero; /* values up to this one are zeros */
    int *first, *next;
    int *inside, inside_count; /* those within the factor at hand */
} zero_source;

static bool has_zero(const mg_table *table, const double *values, double zero)
{
    for (size_t i = 0; i < table->cell_count; i++)
        if (values[table->first_cell + i] <= zero) return true;
    return false;
}

static zero_source index_zeros(mg_pool *pool, int variable_count, const mg_layout *layout,
                               const double *values, double zero)
{
    zero_source source = {.layout = layout, .values = values, .zero = zero};
    source.first = MG_NEW(pool, int, variable_count);
    source.next = MG_NEW(pool, int, layout->table_count);
    source.inside = MG_NEW(pool, int, layout->table_count);
    if (pool->failed) return source;
    for (int v = 0; v < variable_count; v++) source.first[v] = -1;
    for (int t = 0; t < layout->table_count; t++) {
        if (!layout->tables[t].arity || !has_zero(&layout->tables[t], values, zero)) continue;
        source.next[t] = source.first[*mg_scope(layout, t)];
        source.first[*mg_scope(layout, t)] = t;
    }
    return source;
}

/* `member` is true for the variables of the scope. */
static void find_inside(zero_source *source, const int *scope, int arity, const bool *member)
{
    source->inside_count = 0;
    for (int i = 0; i < arity; i++) {
        for (int t = source->first[scope[i]]; t >= 0; t = source->next[t]) {
            bool inside = true;
            for (int k = 0; k < source->layout->tables[t].arity; k++)
                inside &= member[mg_scope(source->layout, t)[k]];
            if (inside) source->inside[source->inside_count++] = t;
        }
    }
}

static bool states_zero(const zero_source *source, const int *assignment)
{
    for (int i = 0; i < source->inside_count; i++)
        if (source->values[mg_cell_of(source->layout, source->inside[i], assignment)] <=
            source->zero)
            return true;
    return false;
}

static void count_in_factor(const mg_network *network, int factor, zero_source sources[static 2],
                            bool *member, int *assignment, mg_forced_zeros *zeros)
{
    const mg_table *table = &network->layout.tables[factor];
    const int *scope = mg_scope(&network->layout, factor);
    if (!has_zero(table, network->log, -INFINITY)) return;
    for (int i = 0; i < table->arity; i++) member[scope[i]] = true;
    for (int s = 0; s < 2; s++) find_inside(&sources[s], scope, table->arity, member);
    for (int i = 0; i < table->arity; i++) member[scope[i]] = false;
    for (size_t cell = 0; cell < table->cell_count; cell++) {
        if (network->log[table->first_cell + cell] > -INFINITY) continue;
        mg_cell_states(&network->layout, factor, cell, assignment);
        if (states_zero(&sources[0], assignment) || states_zero(&sources[1], assignment)) continue;
        if (!zeros->count++) *zeros = (mg_forced_zeros){1, factor, cell};
    }
}

margent_error mg_find_forced_zeros(margent_context *ctx, const margent_result *result,
                                   mg_forced_zeros *zeros)
{
    const margent_problem *problem = result->problem;
    const mg_network *network = &result->proof.network;
    int variables = problem->layout.variable_count;
    *zeros = (mg_forced_zeros){0};
    if (result->task != MARGENT_FIT || !mg_shows_network(result)) return MARGENT_OK;
    mg_pool pool = {0};
    const double *cells = result->repaired ? result->repaired : problem->p;
    zero_source sources[] = {
        index_zeros(&pool, variables, &problem->layout, cells, 0),
        index_zeros(&pool, variables, &problem->base.layout, problem->base.log, -INFINITY)};
    bool *member = MG_NEW(&pool, bool, variables);
    int *assignment = MG_NEW(&pool, int, variables);
    margent_error err = mg_pool_check(ctx, &pool);
    for (int f = 0; !err && f < network->layout.table_count; f++)
        count_in_factor(network, f, sources, member, assignment, zeros);
    mg_pool_free(&pool);
    return err;
}
