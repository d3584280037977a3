#include "network/reduce/reduce.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/vector.h"

/* A source table's variables that are not settled, by their new numbers, in rising order. */
typedef struct free_scope {
    const int *variables;
    int arity;
    int table;
} free_scope;

size_t mg_state_count(const mg_layout *layout)
{
    size_t count = 0;
    for (int v = 0; v < layout->variable_count; v++) count += (size_t)layout->states[v];
    return count;
}

static const mg_layout *source_layout(const mg_reduction *reduction)
{
    return &reduction->domains.network->layout;
}

static int *kept_states_of(const mg_reduction *reduction, int variable)
{
    return reduction->kept_states + reduction->domains.first_state[variable];
}

static margent_error keep_variables(margent_context *ctx, mg_reduction *reduction)
{
    const mg_layout *source = source_layout(reduction);
    int *states = MG_NEW(&reduction->pool, int, source->variable_count), count = 0;
    reduction->variable = MG_NEW(&reduction->pool, int, source->variable_count);
    reduction->source_of = MG_NEW(&reduction->pool, int, source->variable_count);
    reduction->kept_states = MG_NEW(&reduction->pool, int, mg_state_count(source));
    MG_TRY(mg_pool_check(ctx, &reduction->pool));
    for (int v = 0; v < source->variable_count; v++) {
        int kept = 0;
        for (int s = 0; s < source->states[v]; s++)
            if (mg_is_live(&reduction->domains, v, s)) kept_states_of(reduction, v)[kept++] = s;
        reduction->variable[v] = kept > 1 ? count : -1;
        if (kept == 1) continue;
        reduction->source_of[count] = v;
        states[count++] = kept;
    }
    MG_TRY(mg_layout_init(ctx, &reduction->network.layout, count, states));
    for (int v = 0; v < count; v++) MG_TRY(mg_layout_add(ctx, &reduction->network.layout, &v, 1));
    return MARGENT_OK;
}

/* Lists them in the table's own order, and returns how many there are. */
static int free_variables(const mg_reduction *reduction, int table, int *variables)
{
    const mg_layout *source = source_layout(reduction);
    int count = 0;
    for (int i = 0; i < source->tables[table].arity; i++) {
        int v = reduction->variable[mg_scope(source, table)[i]];
        if (v >= 0) variables[count++] = v;
    }
    return count;
}

static int larger_scopes_first(const void *left, const void *right)
{
    const free_scope *a = left, *b = right;
    if (a->arity != b->arity) return b->arity - a->arity;
    for (int i = 0; i < a->arity; i++)
        if (a->variables[i] != b->variables[i]) return a->variables[i] - b->variables[i];
    return 0;
}

static bool table_holds(const mg_layout *layout, int table, const free_scope *scope)
{
    int found = 0;
    for (int i = 0; i < layout->tables[table].arity && found < scope->arity; i++)
        found += mg_scope(layout, table)[i] == scope->variables[found];
    return found == scope->arity;
}

/* The home of a larger source table that holds the scope, or -1. */
static int larger_home(const mg_reduction *reduction, const free_scope *scope)
{
    const mg_incidence *incidence = &reduction->domains.incidence;
    int rarest = reduction->source_of[scope->variables[0]];
    for (int i = 1; i < scope->arity; i++) {
        int v = reduction->source_of[scope->variables[i]];
        if (mg_degree(incidence, v) < mg_degree(incidence, rarest)) rarest = v;
    }
    for (int l = incidence->start[rarest]; l < incidence->start[rarest + 1]; l++) {
        int home = reduction->home[incidence->tables[l]];
        if (home >= 0 && table_holds(&reduction->network.layout, home, scope)) return home;
    }
    return -1;
}

/* `scopes` are sorted, and have two or more variables each. */
static margent_error house_scopes(margent_context *ctx, mg_reduction *reduction,
                                  const free_scope *scopes, int count)
{
    mg_layout *layout = &reduction->network.layout;
    for (int i = 0, home = -1; i < count; i++) {
        if (i == 0 || larger_scopes_first(&scopes[i - 1], &scopes[i]) != 0)
            home = scopes[i].arity < scopes[0].arity ? larger_home(reduction, &scopes[i]) : -1;
        if (home < 0) {
            home = layout->table_count;
            MG_TRY(mg_layout_add(ctx, layout, scopes[i].variables, scopes[i].arity));
        }
        reduction->home[scopes[i].table] = home;
    }
    return MARGENT_OK;
}

static margent_error find_homes(margent_context *ctx, mg_reduction *reduction)
{
    const mg_layout *source = source_layout(reduction);
    int *variables = MG_NEW(&reduction->pool, int, source->scope_length), count = 0;
    free_scope *scopes = MG_NEW(&reduction->pool, free_scope, source->table_count);
    reduction->home = MG_NEW(&reduction->pool, int, source->table_count);
    MG_TRY(mg_pool_check(ctx, &reduction->pool));
    for (int t = 0; t < source->table_count; t++) {
        int arity = free_variables(reduction, t, variables);
        reduction->home[t] = arity == 1 ? variables[0] : -1;
        if (arity < 2) continue;
        qsort(variables, (size_t)arity, sizeof *variables, mg_compare_ints);
        scopes[count++] = (free_scope){variables, arity, t};
        variables += arity;
    }
    qsort(scopes, (size_t)count, sizeof *scopes, larger_scopes_first);
    return house_scopes(ctx, reduction, scopes, count);
}

/* Lists the live cells of a source table in `part_cells`, counting from the table's first. */
static void list_live_cells(mg_reduction *reduction, int table)
{
    const mg_layout *source = source_layout(reduction);
    int *cells = reduction->part_cells, filled = 1, stride = 1;
    cells[0] = 0;
    for (int i = source->tables[table].arity - 1; i >= 0; i--) {
        int v = mg_scope(source, table)[i], size = reduction->domains.size[v];
        for (int s = size - 1; s >= 0; s--)
            for (int c = 0; c < filled; c++)
                cells[s * filled + c] = cells[c] + kept_states_of(reduction, v)[s] * stride;
        filled *= size;
        stride *= source->states[v];
    }
}

/* Sets `cell_map` to the source table's cell for each cell of its home, and returns the home. A
 * constant has a home of no variables. */
static mg_table map_home(mg_reduction *reduction, int table)
{
    const mg_layout *layout = &reduction->network.layout;
    int home = reduction->home[table], *map = reduction->cell_map;
    mg_table shape = home < 0 ? (mg_table){.cell_count = 1} : layout->tables[home];
    int arity = free_variables(reduction, table, reduction->part);
    mg_cell_map(layout->states, home < 0 ? NULL : mg_scope(layout, home), shape.arity,
                reduction->part, arity, map);
    list_live_cells(reduction, table);
    for (size_t c = 0; c < shape.cell_count; c++) map[c] = reduction->part_cells[map[c]];
    return shape;
}

static margent_error absorb_tables(margent_context *ctx, mg_reduction *reduction)
{
    const mg_layout *source = source_layout(reduction);
    mg_network *network = &reduction->network;
    size_t largest = mg_largest_table(source);
    if (largest > INT_MAX)
        return mg_fail(ctx, MARGENT_ERROR_TOO_WIDE, "a factor has more than %d values", INT_MAX);
    reduction->part = MG_NEW(&reduction->pool, int, source->variable_count);
    reduction->part_cells = MG_NEW(&reduction->pool, int, largest);
    reduction->cell_map = MG_NEW(&reduction->pool, int, largest);
    MG_TRY(mg_pool_check(ctx, &reduction->pool));
    MG_TRY(mg_doubles(ctx, network->layout.cell_count, &network->log));
    network->capacity = network->layout.cell_count;

    for (int t = 0; t < source->table_count; t++) {
        const double *log = reduction->domains.network->log + source->tables[t].first_cell;
        mg_table home = map_home(reduction, t);
        double *sum = home.arity ? network->log + home.first_cell : &reduction->constant;
        for (size_t c = 0; c < home.cell_count; c++) sum[c] += log[reduction->cell_map[c]];
    }
    return MARGENT_OK;
}

/* Tables that share a home can rule out a state together that neither rules out alone. Removes
 * such states from the source's domains. */
static margent_error tighten(margent_context *ctx, mg_reduction *reduction, bool *changed)
{
    mg_domains merged;
    margent_error err = mg_domains_init(ctx, &reduction->network, &merged);
    if (!err) {
        reduction->impossible = !mg_domains_propagate(&merged);
        *changed = merged.removal_count > 0;
        for (size_t r = 0; r < merged.removal_count; r++) {
            int v = reduction->source_of[merged.removals[r].variable];
            mg_domains_remove(&reduction->domains, v,
                              kept_states_of(reduction, v)[merged.removals[r].state]);
        }
    }
    mg_domains_free(&merged);
    return err;
}

margent_error mg_reduce(margent_context *ctx, const mg_network *source, const int *observed,
                        mg_reduction *reduction)
{
    *reduction = (mg_reduction){0};
    MG_TRY(mg_domains_init(ctx, source, &reduction->domains));
    for (int v = 0; observed && v < source->layout.variable_count; v++)
        if (observed[v] >= 0) mg_domains_fix(&reduction->domains, v, observed[v]);

    for (bool changed = true; changed && !reduction->impossible;) {
        mg_network_free(&reduction->network);
        mg_pool_free(&reduction->pool);
        reduction->constant = 0;
        reduction->impossible = !mg_domains_propagate(&reduction->domains);
        if (reduction->impossible) break;
        MG_TRY(keep_variables(ctx, reduction));
        MG_TRY(find_homes(ctx, reduction));
        MG_TRY(absorb_tables(ctx, reduction));
        changed = false;
        reduction->impossible = reduction->constant == -INFINITY;
        if (reduction->domains.any_zero && !reduction->impossible)
            MG_TRY(tighten(ctx, reduction, &changed));
    }
    return MARGENT_OK;
}

void mg_reduction_free(mg_reduction *reduction)
{
    mg_network_free(&reduction->network);
    mg_domains_free(&reduction->domains);
    mg_pool_free(&reduction->pool);
}

void mg_reduce_assignment(const mg_reduction *reduction, const int *assignment, int *reduced)
{
    for (int r = 0; r < reduction->network.layout.variable_count; r++) {
        int v = reduction->source_of[r];
        reduced[r] = 0;
        for (int s = 0; s < assignment[v]; s++) reduced[r] += mg_is_live(&reduction->domains, v, s);
    }
}

void mg_restore_assignment(const mg_reduction *reduction, const int *reduced, int *assignment)
{
    for (int v = 0; v < source_layout(reduction)->variable_count; v++) {
        int kept = reduction->variable[v];
        assignment[v] = kept_states_of(reduction, v)[kept < 0 ? 0 : reduced[kept]];
    }
}

void mg_restore_states(const mg_reduction *reduction, const double *reduced, double *states)
{
    const mg_layout *source = source_layout(reduction);
    for (int v = 0; v < source->variable_count; v++)
        for (int s = 0; s < source->states[v]; s++)
            *states++ = !mg_is_live(&reduction->domains, v, s) ? 0
                        : reduction->variable[v] < 0           ? 1
                                                               : *reduced++;
}

void mg_restore_cells(mg_reduction *reduction, const double *reduced, double *cells)
{
    const mg_layout *source = source_layout(reduction);
    memset(cells, 0, source->cell_count * sizeof *cells);
    for (int t = 0; t < source->table_count; t++) {
        mg_table home = map_home(reduction, t);
        for (size_t c = 0; c < home.cell_count; c++)
            cells[source->tables[t].first_cell + (size_t)reduction->cell_map[c]] +=
                home.arity ? reduced[home.first_cell + c] : 1;
    }
}
