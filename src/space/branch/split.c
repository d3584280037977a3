#include "space/branch/split.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "network/reduce/reduce.h"

static int find_root(int *parent, int v)
{
    while (parent[v] != v) v = parent[v] = parent[parent[v]];
    return v;
}

/* Gives each variable that is left the number of its component, and returns how many there are. */
static int find_components(const mg_factors *factors, int *component)
{
    for (int v = 0; v < factors->variable_count; v++) component[v] = v;
    for (const mg_factor *f = factors->factors; f < factors->factors + factors->factor_count; f++)
        for (size_t i = 1; i < (size_t)f->arity; i++) {
            int a = find_root(component, factors->scopes[f->scope]);
            int b = find_root(component, factors->scopes[f->scope + i]);
            component[a > b ? a : b] = a > b ? b : a;
        }
    /* A variable's parent comes before it, and so has its number already. */
    int count = 0;
    for (int v = 0; v < factors->variable_count; v++)
        if (!factors->variables[v].gone)
            component[v] = component[v] == v ? count++ : component[component[v]];
    return count;
}

/* Appends a table to the part's layout, which only counts it until it has its arrays. */
static inline void add_table(mg_dual *dual, const int *scope, int arity, const int *number,
                             const double *values, size_t cell_count, size_t shift_count)
{
    mg_layout *layout = &dual->network.layout;
    if (layout->tables) {
        layout->tables[layout->table_count] =
            (mg_table){layout->scope_length, arity, layout->cell_count, cell_count};
        for (int i = 0; i < arity; i++)
            layout->scopes[layout->scope_length + (size_t)i] = number[scope[i]];
        memcpy(dual->network.log + layout->cell_count, values, cell_count * sizeof *values);
        memcpy(dual->shifts + dual->shift_count, values + cell_count, shift_count * sizeof *values);
    }
    layout->table_count++;
    layout->scope_length += (size_t)arity;
    layout->cell_count += cell_count;
    dual->shift_count += shift_count;
}

static void deal_tables(const mg_factors *factors, const int *component, int *number,
                        mg_part *parts)
{
    for (int v = 0; v < factors->variable_count; v++) {
        if (factors->variables[v].gone) continue;
        mg_part *part = &parts[component[v]];
        mg_layout *layout = &part->dual.network.layout;
        number[v] = layout->variable_count++;
        if (layout->tables) {
            layout->states[number[v]] = factors->states[v];
            part->source[number[v]] = v;
        }
        add_table(&part->dual, &v, 1, number, factors->values + factors->variables[v].own,
                  (size_t)factors->states[v], 0);
    }
    for (const mg_factor *f = factors->factors; f < factors->factors + factors->factor_count; f++)
        if (f->arity)
            add_table(&parts[component[factors->scopes[f->scope]]].dual, factors->scopes + f->scope,
                      f->arity, number, factors->values + f->cells, f->cell_count, f->shift_count);
}

/* Replaces the counts by empty arrays of those sizes. */
static void make_room(mg_pool *pool, mg_part *part)
{
    mg_layout counted = part->dual.network.layout;
    part->source = MG_NEW(pool, int, counted.variable_count);
    part->origin = MG_NEW(pool, int, counted.variable_count);
    part->dual =
        (mg_dual){.network = {.layout = {.states = MG_NEW(pool, int, counted.variable_count),
                                         .tables = MG_NEW(pool, mg_table, counted.table_count),
                                         .scopes = MG_NEW(pool, int, counted.scope_length)},
                              .log = MG_NEW(pool, double, counted.cell_count)},
                  .shifts = MG_NEW(pool, double, part->dual.shift_count)};
}

static int smaller_first(const void *left, const void *right)
{
    const mg_part *a = left, *b = right;
    if (a->dual.cost != b->dual.cost) return a->dual.cost < b->dual.cost ? -1 : 1;
    return a->source[0] - b->source[0];
}

margent_error mg_split_part(margent_context *ctx, mg_factors *factors, const mg_part *whole,
                            mg_split *split)
{
    const mg_layout *layout = &whole->dual.network.layout;
    *split = (mg_split){0};
    mg_pool *pool = &split->pool;
    split->kept = MG_NEW(pool, int, mg_state_count(layout));
    int *component = MG_NEW(pool, int, layout->variable_count);
    int *number = MG_NEW(pool, int, layout->variable_count);
    MG_TRY(mg_pool_check(ctx, pool));
    MG_TRY(mg_factors_load(ctx, factors, &whole->dual, split->kept));
    MG_TRY(mg_factors_eliminate(ctx, factors));

    split->constant = factors->constant;
    split->states = MG_COPY(pool, int, factors->states, layout->variable_count);
    split->choices = MG_COPY(pool, int, factors->choices, factors->choice_count);
    split->choice_count = factors->choice_count;
    split->part_count = find_components(factors, component);
    split->parts = MG_NEW(pool, mg_part, split->part_count);
    MG_TRY(mg_pool_check(ctx, pool));
    deal_tables(factors, component, number, split->parts);
    for (int p = 0; p < split->part_count; p++) make_room(pool, &split->parts[p]);
    MG_TRY(mg_pool_check(ctx, pool));
    deal_tables(factors, component, number, split->parts);
    for (mg_part *part = split->parts; part < split->parts + split->part_count; part++) {
        for (int v = 0; v < part->dual.network.layout.variable_count; v++)
            part->origin[v] = whole->origin[part->source[v]];
        MG_TRY(mg_dual_link(ctx, pool, &part->dual));
    }
    qsort(split->parts, (size_t)split->part_count, sizeof *split->parts, smaller_first);
    return MARGENT_OK;
}

void mg_split_free(mg_split *split)
{
    mg_pool_free(&split->pool);
}

void mg_split_join(const mg_split *split, const mg_layout *layout, int *assignment)
{
    memset(assignment, 0, (size_t)layout->variable_count * sizeof *assignment);
    for (const mg_part *part = split->parts; part < split->parts + split->part_count; part++)
        for (int v = 0; v < part->dual.network.layout.variable_count; v++)
            assignment[part->source[v]] = part->dual.best[v];
    for (const int *end = split->choices + split->choice_count; end > split->choices;) {
        int v = end[-1], cell_count = end[-2], arity = end[-3], cell = 0;
        const int *scope = end - 3 - arity;
        for (int i = 0; i < arity; i++)
            cell = cell * split->states[scope[i]] + assignment[scope[i]];
        end = scope - cell_count;
        assignment[v] = end[cell];
    }
    for (int v = 0; v < layout->variable_count; v++)
        assignment[v] = split->kept[layout->tables[v].first_cell + (size_t)assignment[v]];
}
