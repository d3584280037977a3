#include "network/lookup.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/vector.h"

static const double LEAST_CELLS = 0x1p16;

bool mg_may_look_up(const mg_layout *layout, int from, int to)
{
    return (double)layout->states[from] * layout->states[to] >= LEAST_CELLS &&
           mg_is_finer(layout, from, to) && mg_leader(layout, to) == to;
}

/* A junction tree runs fastest through the variable with most states, and so should its tables. */
static int coarser_first(const void *left, const void *right, void *layout)
{
    int a = *(const int *)left, b = *(const int *)right;
    return mg_is_finer(layout, a, b) - mg_is_finer(layout, b, a);
}

margent_error mg_substitute_layout(margent_context *ctx, const mg_layout *rules,
                                   const mg_layout *outer, mg_layout *inner)
{
    MG_TRY(mg_layout_init(ctx, inner, outer->variable_count, outer->states));
    for (int i = 0; i < rules->lookup_count; i++) inner->states[rules->lookups[i].to] = 1;
    int *scope = calloc((size_t)outer->variable_count + 1, sizeof *scope);
    margent_error err = scope ? MARGENT_OK : mg_out_of_memory(ctx);
    for (int t = 0; scope && !err && t < outer->table_count; t++) {
        int arity = mg_list_leaders(rules, mg_scope(outer, t), outer->tables[t].arity, scope);
        qsort_r(scope, (size_t)arity, sizeof *scope, coarser_first, inner);
        err = mg_layout_add(ctx, inner, scope, arity);
    }
    free(scope);
    return err;
}

margent_error mg_trace_cells(margent_context *ctx, const mg_layout *rules, const mg_layout *outer,
                             const mg_layout *inner, size_t *origin)
{
    int *assignment = calloc((size_t)outer->variable_count + 1, sizeof *assignment);
    if (!assignment) return mg_out_of_memory(ctx);
    for (int t = 0; t < inner->table_count; t++) {
        const int *scope = mg_scope(inner, t);
        for (size_t c = 0; c < inner->tables[t].cell_count; c++) {
            mg_complete(rules, assignment);
            *origin++ = mg_cell_of(outer, t, assignment);
            for (int i = inner->tables[t].arity - 1;
                 i >= 0 && ++assignment[scope[i]] == inner->states[scope[i]]; i--)
                assignment[scope[i]] = 0;
        }
    }
    free(assignment);
    return MARGENT_OK;
}

margent_error mg_substitute_network(margent_context *ctx, const mg_layout *rules,
                                    const mg_network *outer, mg_network *inner)
{
    *inner = (mg_network){0};
    MG_TRY(mg_substitute_layout(ctx, rules, &outer->layout, &inner->layout));
    size_t cells = inner->layout.cell_count;
    MG_TRY(mg_require_memory(ctx, 16 * (double)cells, "the tables of a lookup"));
    MG_TRY(mg_doubles(ctx, cells, &inner->log));
    inner->capacity = cells;
    size_t *origin = calloc(cells + 1, sizeof *origin);
    if (!origin) return mg_out_of_memory(ctx);
    margent_error err = mg_trace_cells(ctx, rules, &outer->layout, &inner->layout, origin);
    for (size_t c = 0; !err && c < cells; c++) inner->log[c] = outer->log[origin[c]];
    free(origin);
    return err;
}

static margent_error add_as_table(margent_context *ctx, mg_network *network,
                                  const mg_lookup *lookup)
{
    size_t height = (size_t)network->layout.states[lookup->from];
    size_t width = (size_t)network->layout.states[lookup->to], first = network->layout.cell_count;
    MG_TRY(mg_require_memory(ctx, 8 * (double)height * (double)width, "a lookup as a table"));
    MG_TRY(mg_network_add(ctx, network, (int[]){lookup->from, lookup->to}, 2, NULL));
    mg_fill(network->log + first, height * width, -INFINITY);
    for (size_t s = 0; s < height; s++)
        network->log[first + s * width + (size_t)lookup->state[s]] = 0;
    return MARGENT_OK;
}

margent_error mg_append_as_tables(margent_context *ctx, mg_network *network,
                                  const mg_network *other)
{
    if (!other) return MARGENT_OK;
    mg_network factors = *other;
    factors.layout.lookup_count = 0;
    MG_TRY(mg_network_append(ctx, network, &factors));
    for (int i = 0; i < other->layout.lookup_count; i++)
        MG_TRY(add_as_table(ctx, network, &other->layout.lookups[i]));
    return MARGENT_OK;
}

margent_error mg_spell_out(margent_context *ctx, const mg_network **network, mg_network *plain)
{
    const mg_network *given = *network;
    if (!given || !given->layout.lookup_count) return MARGENT_OK;
    *network = plain;
    MG_TRY(mg_layout_init(ctx, &plain->layout, given->layout.variable_count, given->layout.states));
    return mg_append_as_tables(ctx, plain, given);
}
