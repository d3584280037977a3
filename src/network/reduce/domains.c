#include "network/reduce/domains.h"

#include <math.h>
#include <string.h>

static void make_due(mg_domains *domains, int table)
{
    if (!domains->has_zero[table] || domains->is_due[table]) return;
    domains->is_due[table] = true;
    domains->due[domains->due_count++] = table;
}

margent_error mg_domains_init(margent_context *ctx, const mg_network *network, mg_domains *domains)
{
    const mg_layout *layout = &network->layout;
    *domains = (mg_domains){.network = network};
    mg_pool *pool = &domains->pool;
    MG_TRY(mg_incidence_build(ctx, layout, pool, &domains->incidence));
    domains->first_state = MG_NEW(pool, size_t, (size_t)layout->variable_count + 1);
    MG_TRY(mg_pool_check(ctx, pool));
    for (int v = 0; v < layout->variable_count; v++)
        domains->first_state[v + 1] = domains->first_state[v] + (size_t)layout->states[v];
    size_t states = domains->first_state[layout->variable_count];
    MG_TRY(mg_require_memory(ctx, 4.0 * (double)states * sizeof(double), "the model's states"));
    domains->live = MG_NEW(pool, bool, states);
    domains->supported = MG_NEW(pool, bool, states);
    domains->removals = MG_NEW(pool, mg_removal, states);
    domains->size = MG_COPY(pool, int, layout->states, layout->variable_count);
    domains->has_zero = MG_NEW(pool, bool, layout->table_count);
    domains->is_due = MG_NEW(pool, bool, layout->table_count);
    domains->due = MG_NEW(pool, int, layout->table_count);
    domains->cell = MG_NEW(pool, int, layout->variable_count);
    MG_TRY(mg_pool_check(ctx, pool));

    memset(domains->live, true, states);
    for (int t = 0; t < layout->table_count; t++) {
        const double *log = network->log + layout->tables[t].first_cell;
        for (size_t c = 0; c < layout->tables[t].cell_count; c++)
            domains->has_zero[t] |= log[c] == -INFINITY;
        domains->any_zero |= domains->has_zero[t];
        make_due(domains, t);
    }
    return MARGENT_OK;
}

void mg_domains_free(mg_domains *domains)
{
    mg_pool_free(&domains->pool);
}

static void strike(mg_domains *domains, int variable, int state)
{
    domains->live[domains->first_state[variable] + (size_t)state] = false;
    domains->size[variable]--;
    domains->removals[domains->removal_count++] = (mg_removal){variable, state};
}

static void wake_tables(mg_domains *domains, int variable)
{
    const mg_incidence *incidence = &domains->incidence;
    for (int l = incidence->start[variable]; l < incidence->start[variable + 1]; l++)
        make_due(domains, incidence->tables[l]);
}

void mg_domains_remove(mg_domains *domains, int variable, int state)
{
    strike(domains, variable, state);
    wake_tables(domains, variable);
}

void mg_domains_fix(mg_domains *domains, int variable, int state)
{
    for (int s = 0; s < domains->network->layout.states[variable]; s++)
        if (s != state && mg_is_live(domains, variable, s)) strike(domains, variable, s);
    wake_tables(domains, variable);
}

/* Marks the states of the table's possible cells, and says whether there is one. */
static bool mark_supported(mg_domains *domains, int table)
{
    const mg_layout *layout = &domains->network->layout;
    const double *log = domains->network->log + layout->tables[table].first_cell;
    const int *scope = mg_scope(layout, table);
    bool any = false;
    for (size_t c = 0; c < layout->tables[table].cell_count; c++) {
        if (log[c] > -INFINITY && mg_cell_is_live(domains, table, domains->cell)) {
            any = true;
            for (int i = 0; i < layout->tables[table].arity; i++)
                domains->supported[domains->first_state[scope[i]] + (size_t)domains->cell[i]] =
                    true;
        }
        mg_next_cell(layout, table, domains->cell);
    }
    return any;
}

static void drop_unsupported(mg_domains *domains, int variable)
{
    bool *supported = domains->supported + domains->first_state[variable];
    int size = domains->size[variable];
    for (int s = 0; s < domains->network->layout.states[variable]; s++) {
        if (!supported[s] && mg_is_live(domains, variable, s)) strike(domains, variable, s);
        supported[s] = false;
    }
    if (domains->size[variable] < size) wake_tables(domains, variable);
}

bool mg_domains_propagate(mg_domains *domains)
{
    const mg_layout *layout = &domains->network->layout;
    bool possible = true;
    while (domains->due_count) {
        int table = domains->due[--domains->due_count];
        possible = possible && mark_supported(domains, table);
        for (int i = 0; possible && i < layout->tables[table].arity; i++)
            drop_unsupported(domains, mg_scope(layout, table)[i]);
        domains->is_due[table] = false;
    }
    return possible;
}

void mg_domains_undo(mg_domains *domains, size_t removal_count)
{
    while (domains->removal_count > removal_count) {
        mg_removal last = domains->removals[--domains->removal_count];
        domains->live[domains->first_state[last.variable] + (size_t)last.state] = true;
        domains->size[last.variable]++;
    }
}
