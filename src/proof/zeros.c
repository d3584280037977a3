#include "proof/zeros.h"

#include "space/witness.h"

/* Tables that state zeros, chained by their first variable. */
typedef struct zero_source {
    const mg_layout *layout;
    const double *values;
    int *first, *next;
    int *inside, inside_count; /* those within the factor at hand */
} zero_source;

static bool has_zero(const mg_table *table, const double *values)
{
    for (size_t i = 0; i < table->cell_count; i++)
        if (values[table->first_cell + i] == -INFINITY) return true;
    return false;
}

static zero_source index_zeros(mg_pool *pool, int variable_count, const mg_layout *layout,
                               const double *values)
{
    zero_source source = {.layout = layout, .values = values};
    source.first = MG_NEW(pool, int, variable_count);
    source.next = MG_NEW(pool, int, layout->table_count);
    source.inside = MG_NEW(pool, int, layout->table_count);
    if (pool->failed) return source;
    for (int v = 0; v < variable_count; v++) source.first[v] = -1;
    for (int t = 0; t < layout->table_count; t++) {
        if (!layout->tables[t].arity || !has_zero(&layout->tables[t], values)) continue;
        source.next[t] = source.first[*mg_scope(layout, t)];
        source.first[*mg_scope(layout, t)] = t;
    }
    return source;
}

/* `member` is true for the variables of the scope. */
static void find_inside(zero_source *source, const int *scope, int arity, const bool *member)
{
    source->inside_count = 0;
    if (!source->layout->tables) return;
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
        if (source->values[mg_cell_of(source->layout, source->inside[i], assignment)] == -INFINITY)
            return true;
    return false;
}

/* A sampled fit has the base's lookups as tables. */
static bool breaks_lookup(const mg_layout *base, const int *scope, int arity, const int *assignment)
{
    for (int i = 0; arity == 2 && i < base->lookup_count; i++) {
        const mg_lookup *lookup = &base->lookups[i];
        if (lookup->from == scope[0] && lookup->to == scope[1])
            return lookup->state[assignment[scope[0]]] != assignment[scope[1]];
    }
    return false;
}

static void count_in_factor(const mg_network *network, int factor, zero_source sources[static 2],
                            bool *member, int *scope, int *assignment, mg_forced_zeros *zeros)
{
    const mg_table *table = &network->layout.tables[factor];
    if (!has_zero(table, network->log)) return;
    int arity = mg_known_variables(&network->layout, factor, scope);
    for (int i = 0; i < arity; i++) member[scope[i]] = true;
    for (int s = 0; s < 2; s++) find_inside(&sources[s], scope, arity, member);
    for (int i = 0; i < arity; i++) member[scope[i]] = false;
    for (size_t cell = 0; cell < table->cell_count; cell++) {
        if (network->log[table->first_cell + cell] > -INFINITY) continue;
        mg_cell_states(&network->layout, factor, cell, assignment);
        if (states_zero(&sources[0], assignment) || states_zero(&sources[1], assignment)) continue;
        if (breaks_lookup(sources[1].layout, scope, table->arity, assignment)) continue;
        if (!zeros->count++) *zeros = (mg_forced_zeros){1, factor, cell};
    }
}

margent_error mg_find_forced_zeros(margent_context *ctx, const mg_targets *targets,
                                   const mg_network *network, mg_forced_zeros *zeros)
{
    const mg_layout *layout = targets->layout;
    const mg_network *base = targets->space.base ? targets->space.base : &(mg_network){0};
    int variables = layout->variable_count;
    *zeros = (mg_forced_zeros){0};
    mg_pool pool = {0};
    double *cells = MG_NEW(&pool, double, layout->cell_count);
    double *stated = MG_NEW(&pool, double, mg_sources(layout)->cell_count);
    for (size_t c = 0; !pool.failed && c < layout->cell_count; c++)
        if (mg_is_zero(targets, c)) cells[c] = -INFINITY;
    if (!pool.failed) mg_source_potentials(layout, cells, stated);
    zero_source sources[] = {index_zeros(&pool, variables, mg_sources(layout), stated),
                             index_zeros(&pool, variables, &base->layout, base->log)};
    bool *member = MG_NEW(&pool, bool, variables);
    int *scope = MG_NEW(&pool, int, variables), *assignment = MG_NEW(&pool, int, variables);
    margent_error err = mg_pool_check(ctx, &pool);
    for (int f = 0; !pool.failed && f < network->layout.table_count; f++)
        if (!mg_factor_is_copy(network, f, base, f - mg_sources(layout)->table_count))
            count_in_factor(network, f, sources, member, scope, assignment, zeros);
    mg_pool_free(&pool);
    return err;
}
