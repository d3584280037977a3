#include "proof/maximal.h"

#include <math.h>

#include "base/incidence.h"

static bool has_weight(double log)
{
    return log != 0 && isfinite(log);
}

static bool is_weighed(const mg_network *network, int factor)
{
    const mg_table *table = &network->layout.tables[factor];
    for (size_t i = 0; table->arity && i < table->cell_count; i++)
        if (has_weight(network->log[table->first_cell + i])) return true;
    return false;
}

typedef struct comparison {
    const mg_network *network;
    int *assignment;
} comparison;

/* Whether the factor lies within the table, and `suits` holds of the two in every cell. */
static bool matches(const comparison *c, int factor, const mg_layout *layout, int table,
                    const double *values, bool (*suits)(double log, double value))
{
    const mg_layout *own = &c->network->layout;
    int shared = 0;
    for (int i = 0; i < own->tables[factor].arity; i++)
        for (int k = 0; k < layout->tables[table].arity; k++)
            shared += mg_scope(own, factor)[i] == mg_scope(layout, table)[k];
    if (shared < own->tables[factor].arity) return false;
    for (size_t i = 0; i < layout->tables[table].cell_count; i++) {
        mg_cell_states(layout, table, i, c->assignment);
        if (!suits(c->network->log[mg_cell_of(own, factor, c->assignment)],
                   values[layout->tables[table].first_cell + i]))
            return false;
    }
    return true;
}

static bool is_copy(double log, double base)
{
    return log == -INFINITY || fabs(log - base) <= 1e-12 * fmax(1, fabs(log));
}

static bool is_known_if_weighed(double log, double p)
{
    return !has_weight(log) || !isnan(p);
}

/* Marks a copy of each weighed factor of the base. They follow those of the tables. */
static bool find_base(const comparison *c, const mg_network *base, bool *is_base)
{
    for (int b = 0; base && b < base->layout.table_count; b++) {
        if (!is_weighed(base, b)) continue;
        int f = c->network->layout.table_count - 1;

        while (f >= 0 && (is_base[f] || !matches(c, f, &base->layout, b, base->log, is_copy))) f--;
        if (f < 0) return false;
        is_base[f] = true;
    }
    return true;
}

static bool has_home(const comparison *c, int factor, const mg_targets *targets,
                     const mg_incidence *tables)
{
    const mg_layout *layout = targets->layout;
    int variable = *mg_scope(&c->network->layout, factor);
    if (factor < layout->table_count &&
        matches(c, factor, layout, factor, targets->p, is_known_if_weighed))
        return true;
    for (int i = 0; i < mg_degree(tables, variable); i++)
        if (matches(c, factor, layout, mg_tables_with(tables, variable)[i], targets->p,
                    is_known_if_weighed))
            return true;
    return false;
}

margent_error mg_weighs_known_cells(margent_context *ctx, const mg_targets *targets,
                                    const mg_network *network, bool *holds)
{
    mg_pool pool = {0};
    mg_incidence tables;
    margent_error err;
    comparison c = {network, MG_NEW(&pool, int, network->layout.variable_count)};
    bool *is_base = MG_NEW(&pool, bool, network->layout.table_count);
    MG_CHECK(mg_pool_check(ctx, &pool));
    MG_CHECK(mg_incidence_build(ctx, targets->layout, &pool, &tables));
    *holds = find_base(&c, targets->space.base, is_base);
    for (int f = 0; *holds && f < network->layout.table_count; f++)
        *holds = is_base[f] || !is_weighed(network, f) || has_home(&c, f, targets, &tables);
done:
    mg_pool_free(&pool);
    return err;
}
