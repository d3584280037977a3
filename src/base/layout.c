#include "base/layout.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* Cell counts stay exact as doubles, and their sums cannot overflow. */
static const double MOST_CELLS = 0x1p52;

margent_error mg_layout_init(margent_context *ctx, mg_layout *layout, int variable_count,
                             const int *states)
{
    *layout = (mg_layout){.variable_count = variable_count};
    layout->states = calloc((size_t)variable_count + 1, sizeof *states);
    if (!layout->states) return mg_out_of_memory(ctx);
    for (int v = 0; v < variable_count; v++) layout->states[v] = states[v];
    return MARGENT_OK;
}

margent_error mg_layout_add(margent_context *ctx, mg_layout *layout, const int *scope, int arity)
{
    double cells = mg_scope_cells(layout->states, scope, arity);
    if (cells + (double)layout->cell_count > MOST_CELLS)
        return mg_fail(ctx, MARGENT_ERROR_TOO_WIDE,
                       "a table over %d variables would have %.3g cells", arity, cells);
    MG_TRY(MG_RESERVE(ctx, layout->scopes, layout->scope_capacity,
                      layout->scope_length + (size_t)arity));
    MG_TRY(
        MG_RESERVE(ctx, layout->tables, layout->table_capacity, (size_t)layout->table_count + 1));
    layout->tables[layout->table_count++] =
        (mg_table){layout->scope_length, arity, layout->cell_count, (size_t)cells};
    for (int i = 0; i < arity; i++) layout->scopes[layout->scope_length++] = scope[i];
    layout->cell_count += (size_t)cells;
    return MARGENT_OK;
}

margent_error mg_layout_add_lookup(margent_context *ctx, mg_layout *layout, const mg_lookup *lookup)
{
    if (mg_leader(layout, lookup->to) != lookup->to) return MARGENT_OK;
    size_t bytes = (size_t)layout->states[lookup->from] * sizeof(int);
    mg_lookup *lookups =
        realloc(layout->lookups, ((size_t)layout->lookup_count + 1) * sizeof *lookups);
    if (!lookups) return mg_out_of_memory(ctx);
    layout->lookups = lookups;
    int *state = malloc(bytes);
    if (!state) return mg_out_of_memory(ctx);
    int at = layout->lookup_count++;
    for (; at && mg_is_finer(layout, lookup->to, lookups[at - 1].to); at--)
        lookups[at] = lookups[at - 1];
    lookups[at] = (mg_lookup){lookup->from, lookup->to, memcpy(state, lookup->state, bytes)};
    return MARGENT_OK;
}

margent_error mg_layout_add_lookups(margent_context *ctx, mg_layout *layout, const mg_layout *other)
{
    for (int i = 0; i < other->lookup_count; i++)
        MG_TRY(mg_layout_add_lookup(ctx, layout, &other->lookups[i]));
    return MARGENT_OK;
}

margent_error mg_layout_append(margent_context *ctx, mg_layout *layout, const mg_layout *other)
{
    for (int t = 0; t < other->table_count; t++)
        MG_TRY(mg_layout_add(ctx, layout, mg_scope(other, t), other->tables[t].arity));
    return mg_layout_add_lookups(ctx, layout, other);
}

margent_error mg_layout_copy(margent_context *ctx, const mg_layout *source, mg_layout *copy)
{
    MG_TRY(mg_layout_init(ctx, copy, source->variable_count, source->states));
    return mg_layout_append(ctx, copy, source);
}

void mg_layout_free(mg_layout *layout)
{
    free(layout->states);
    free(layout->tables);
    free(layout->scopes);
    for (int i = 0; i < layout->lookup_count; i++) free(layout->lookups[i].state);
    free(layout->lookups);
    *layout = (mg_layout){0};
}

bool mg_layout_starts_with(const mg_layout *layout, const mg_layout *prefix)
{
    if (layout->table_count < prefix->table_count) return false;
    for (int t = 0; t < prefix->table_count; t++) {
        int arity = prefix->tables[t].arity;
        if (layout->tables[t].arity != arity) return false;
        if (memcmp(mg_scope(layout, t), mg_scope(prefix, t), (size_t)arity * sizeof(int)) != 0)
            return false;
    }
    return true;
}

static bool table_settles(const mg_layout *layout, int table, int variable)
{
    if (mg_table_covers(layout, table, &variable, 1)) return false;
    for (int i = layout->lookup_count - 1; i >= 0; i--) {
        if (layout->lookups[i].to != variable) continue;
        variable = layout->lookups[i].from;
        if (mg_table_covers(layout, table, &variable, 1)) return true;
    }
    return false;
}

void mg_cell_states(const mg_layout *layout, int table, size_t cell, int *assignment)
{
    const int *scope = mg_scope(layout, table);
    for (int i = layout->tables[table].arity - 1; i >= 0; i--) {
        size_t states = (size_t)layout->states[scope[i]];
        assignment[scope[i]] = (int)(cell % states);
        cell /= states;
    }
    for (int i = 0; i < layout->lookup_count; i++) {
        const mg_lookup *lookup = &layout->lookups[i];
        if (table_settles(layout, table, lookup->to))
            assignment[lookup->to] = lookup->state[assignment[lookup->from]];
    }
}

int mg_known_variables(const mg_layout *layout, int table, int *variables)
{
    int count = layout->tables[table].arity;
    for (int i = 0; i < count; i++) variables[i] = mg_scope(layout, table)[i];
    for (int i = 0; i < layout->lookup_count; i++)
        if (table_settles(layout, table, layout->lookups[i].to))
            variables[count++] = layout->lookups[i].to;
    return count;
}

int mg_list_leaders(const mg_layout *layout, const int *scope, int arity, int *leaders)
{
    int count = 0;
    for (int i = 0; i < arity; i++) {
        int place = 0;
        leaders[count] = mg_leader(layout, scope[i]);
        while (leaders[place] != leaders[count]) place++;
        count += place == count;
    }
    return count;
}

bool mg_table_covers(const mg_layout *layout, int table, const int *scope, int arity)
{
    int found = 0;
    for (int i = 0; i < layout->tables[table].arity; i++)
        for (int k = 0; k < arity; k++) found += mg_scope(layout, table)[i] == scope[k];
    return found == arity;
}

double mg_scope_cells(const int *states, const int *scope, int arity)
{
    double cells = 1;
    for (int i = 0; i < arity; i++) cells *= states[scope[i]];
    return cells;
}

/* How far one step of `variable` moves in a table over `scope`; 0 if it is not in the scope. */
static int stride_of(const int *states, const int *scope, int arity, int variable)
{
    int stride = 1;
    for (int i = arity - 1; i >= 0; i--) {
        if (scope[i] == variable) return stride;
        stride *= states[scope[i]];
    }
    return 0;
}

void mg_cell_map(const int *states, const int *scope, int arity, const int *part, int part_arity,
                 int *map)
{
    size_t filled = 1;
    map[0] = 0;
    for (int i = arity - 1; i >= 0; i--) {
        int stride = stride_of(states, part, part_arity, scope[i]);
        for (int s = 1; s < states[scope[i]]; s++)
            for (size_t c = 0; c < filled; c++) map[(size_t)s * filled + c] = map[c] + s * stride;
        filled *= (size_t)states[scope[i]];
    }
}

/* What a state of a known variable adds to a cell of `part`, with the states that it settles. */
static int offset_of(const mg_layout *layout, int table, const int *part, int part_arity,
                     int variable, int state)
{
    int offset = state * stride_of(layout->states, part, part_arity, variable);
    for (int i = 0; i < layout->lookup_count; i++) {
        const mg_lookup *lookup = &layout->lookups[i];
        if (lookup->from == variable && table_settles(layout, table, lookup->to))
            offset += offset_of(layout, table, part, part_arity, lookup->to, lookup->state[state]);
    }
    return offset;
}

void mg_known_cell_map(const mg_layout *layout, int table, const int *part, int part_arity,
                       int *map)
{
    size_t filled = 1;
    map[0] = 0;
    for (int i = layout->tables[table].arity - 1; i >= 0; i--) {
        int variable = mg_scope(layout, table)[i];
        for (int s = layout->states[variable] - 1; s >= 0; s--) {
            int offset = offset_of(layout, table, part, part_arity, variable, s);
            for (size_t c = 0; c < filled; c++) map[(size_t)s * filled + c] = map[c] + offset;
        }
        filled *= (size_t)layout->states[variable];
    }
}
