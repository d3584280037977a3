#include "network/lookup.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/vector.h"

static const double LEAST_CELLS = 0x1p16;
enum { TILE = 512 }; /* states of a last variable, whose outer cells stay in the cache */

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

static size_t row_length(const mg_layout *layout, int table)
{
    int arity = layout->tables[table].arity;
    return arity ? (size_t)layout->states[mg_scope(layout, table)[arity - 1]] : 1;
}

/* Each outer variable has one leader, so the leaders' parts of an outer cell add up. */
static size_t *trace_table(const mg_layout *rules, const mg_layout *outer, const mg_layout *inner,
                           int table, int *assignment, size_t *offsets)
{
    size_t length = row_length(inner, table), first = 0;
    for (size_t c = 0; c < length; c++) {
        mg_cell_states(inner, table, c, assignment);
        mg_complete(rules, assignment);
        *offsets++ = mg_cell_of(outer, table, assignment);
        if (!c) first = offsets[-1];
    }
    for (size_t c = 0; c < inner->tables[table].cell_count; c += length) {
        mg_cell_states(inner, table, c, assignment);
        mg_complete(rules, assignment);
        *offsets++ = mg_cell_of(outer, table, assignment) - first; /* may wrap, and wraps back */
    }
    return offsets;
}

margent_error mg_substitution_init(margent_context *ctx, const mg_layout *rules,
                                   const mg_layout *outer, mg_substitution *substitution)
{
    const mg_layout *inner = &substitution->inner;
    *substitution = (mg_substitution){0};
    MG_TRY(mg_substitute_layout(ctx, rules, outer, &substitution->inner));
    MG_TRY(mg_require_memory(ctx, 8 * (double)inner->cell_count, "the tables of a lookup"));
    size_t count = 1;
    for (int t = 0; t < inner->table_count; t++)
        count += row_length(inner, t) + inner->tables[t].cell_count / row_length(inner, t);
    size_t *offsets = substitution->offsets = calloc(count, sizeof *offsets);
    int *assignment = calloc((size_t)outer->variable_count + 1, sizeof *assignment);
    for (int t = 0; offsets && assignment && t < inner->table_count; t++)
        offsets = trace_table(rules, outer, inner, t, assignment, offsets);
    margent_error err = offsets && assignment ? MARGENT_OK : mg_out_of_memory(ctx);
    free(assignment);
    return err;
}

void mg_substitution_free(mg_substitution *substitution)
{
    mg_layout_free(&substitution->inner);
    free(substitution->offsets);
    *substitution = (mg_substitution){0};
}

typedef enum transfer { GATHER, ADD, MAXIMUM } transfer;

static inline void move_cells(const mg_substitution *s, transfer how, const double *from,
                              double *to)
{
    const size_t *columns = s->offsets;
    for (int t = 0; t < s->inner.table_count; t++) {
        size_t length = row_length(&s->inner, t), height = s->inner.tables[t].cell_count / length;
        const size_t *rows = columns + length;
        for (size_t tile = 0; tile < length; tile += TILE)
            for (size_t r = 0; r < height; r++) {
                size_t own = s->inner.tables[t].first_cell + r * length;
                size_t end = tile + TILE < length ? tile + TILE : length;
                for (size_t c = tile; c < end; c++) {
                    size_t outer = rows[r] + columns[c];
                    if (how == GATHER) to[own + c] = from[outer];
                    if (how == ADD) to[outer] += from[own + c];
                    if (how == MAXIMUM && from[own + c] > to[outer]) to[outer] = from[own + c];
                }
            }
        columns = rows + height;
    }
}

void mg_to_inner_cells(const mg_substitution *substitution, const double *outer, double *inner)
{
    move_cells(substitution, GATHER, outer, inner);
}

void mg_to_outer_cells(const mg_substitution *substitution, bool largest, const double *inner,
                       double *outer)
{
    if (largest)
        move_cells(substitution, MAXIMUM, inner, outer);
    else
        move_cells(substitution, ADD, inner, outer);
}

static margent_error substitute(margent_context *ctx, const mg_layout *rules,
                                const mg_network *outer, mg_substitution *substitution,
                                mg_network *inner)
{
    MG_TRY(mg_substitution_init(ctx, rules, &outer->layout, substitution));
    MG_TRY(mg_network_init(ctx, inner, &substitution->inner, NULL));
    mg_to_inner_cells(substitution, outer->log, inner->log);
    return MARGENT_OK;
}

margent_error mg_substitute_network(margent_context *ctx, const mg_layout *rules,
                                    const mg_network *outer, mg_network *inner)
{
    mg_substitution substitution;
    margent_error err = substitute(ctx, rules, outer, &substitution, inner);
    mg_substitution_free(&substitution);
    return err;
}

margent_error mg_substitute_given(margent_context *ctx, const mg_network *model, const int *given,
                                  mg_substitution *substitution, mg_network *inner)
{
    const mg_layout *layout = &model->layout;
    mg_network whole;
    margent_error err;
    MG_CHECK(mg_network_init(ctx, &whole, layout, model->log));
    for (int v = 0; v < layout->variable_count; v++) {
        size_t first = whole.layout.cell_count;
        MG_CHECK(mg_network_add(ctx, &whole, &v, 1, NULL));
        if (!given || given[v] < 0) continue;
        mg_fill(whole.log + first, (size_t)layout->states[v], -INFINITY);
        whole.log[first + (size_t)given[v]] = 0;
    }
    err = substitute(ctx, layout, &whole, substitution, inner);
done:
    mg_network_free(&whole);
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
