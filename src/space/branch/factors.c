#include "space/branch/factors.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/stop.h"
#include "base/vector.h"

/* A variable is eliminated if that takes no more than so many steps for each cell of its factors,
 * and the new factor is no larger than they are, or is small anyway. */
enum { STEPS_PER_CELL = 32, SMALL_FACTOR = 128, MOST_STEPS = 1 << 20, MOST_ARITY = 20 };
static const double TABLE_COST = 150, CELL_COST = 2; /* nanoseconds */

typedef struct mg_factor_entry {
    size_t factor, next;
} entry;

/* The next factor in a variable's list, or NULL. Unlinks those that are gone. */
static inline mg_factor *next_factor(mg_factors *d, size_t **at)
{
    while (**at) {
        entry *e = &d->entries[**at];
        if (d->factors[e->factor].arity) {
            *at = &e->next;
            return &d->factors[e->factor];
        }
        **at = e->next;
    }
    return NULL;
}

static bool lies_within(const mg_factors *d, const mg_factor *part, const mg_factor *whole)
{
    int found = 0;
    for (int i = 0; i < whole->arity && found < part->arity; i++)
        found += d->scopes[whole->scope + (size_t)i] == d->scopes[part->scope + (size_t)found];
    return found == part->arity;
}

/* Adds a factor's cells to a table over more variables, in any order. */
static void add_cells(mg_factors *d, const mg_factor *part, const int *scope, int arity,
                      double *cells, size_t count)
{
    d->cost += TABLE_COST + CELL_COST * (double)count;
    mg_cell_map(d->states, scope, arity, d->scopes + part->scope, part->arity, d->map);
    for (size_t c = 0; c < count; c++) cells[c] += d->values[part->cells + (size_t)d->map[c]];
}

/* Adds its shifts to those of `whole`, for the variables that both have. */
static void add_shifts(mg_factors *d, const mg_factor *part, const mg_factor *whole)
{
    const int *own = d->scopes + part->scope, *scope = d->scopes + whole->scope;
    const double *from = d->values + part->cells + part->cell_count;
    double *to = d->values + whole->cells + whole->cell_count;
    for (int i = 0, j = 0; i < part->arity; from += d->states[own[i++]]) {
        for (; j < whole->arity && scope[j] < own[i]; j++) to += d->states[scope[j]];
        if (j == whole->arity || scope[j] != own[i]) continue;
        for (int s = 0; s < d->states[own[i]]; s++) to[s] += from[s];
    }
}

static void enqueue(mg_factors *d, int v)
{
    d->variables[v].made = 0;
    d->queue[d->queued++ % (size_t)d->variable_count] = v;
}

static void remove_factor(mg_factors *d, mg_factor *factor)
{
    for (int i = 0; i < factor->arity; i++) {
        int v = d->scopes[factor->scope + (size_t)i];
        d->variables[v].cells -= factor->cell_count;
        if (d->variables[v].made) enqueue(d, v);
    }
    factor->arity = 0;
}

static void merge(mg_factors *d, const mg_factor *part, const mg_factor *whole)
{
    add_cells(d, part, d->scopes + whole->scope, whole->arity, d->values + whole->cells,
              whole->cell_count);
    add_shifts(d, part, whole);
}

/* Makes room for one more factor, whose scope is already at the end of `scopes`. It is not one of
 * the factors until it is placed. */
static margent_error open_factor(margent_context *ctx, mg_factors *d, int arity, mg_factor *factor)
{
    *factor = (mg_factor){d->scope_length, d->value_count, 1, 0, arity};
    for (int i = 0; i < arity; i++) {
        size_t states = (size_t)d->states[d->scopes[d->scope_length + (size_t)i]];
        factor->cell_count *= states;
        factor->shift_count += states;
    }
    return MG_RESERVE(ctx, d->values, d->value_capacity,
                      d->value_count + factor->cell_count + factor->shift_count);
}

static bool is_constant(const double *cells, size_t count)
{
    size_t c = 1;
    while (c < count && cells[c] == cells[0]) c++;
    return c == count;
}

/* Merges the factor into one that holds its scope, or else takes in those that it holds. Returns
 * whether it is still there. A variable with few factors is the quickest to ask. */
static bool settle_overlaps(mg_factors *d, const mg_factor *factor)
{
    const int *scope = d->scopes + factor->scope;
    int rarest = scope[0], commonest = scope[0];
    for (int i = 1; i < factor->arity; i++) {
        if (d->variables[scope[i]].cells < d->variables[rarest].cells) rarest = scope[i];
        if (d->variables[scope[i]].cells > d->variables[commonest].cells) commonest = scope[i];
    }
    mg_factor *other;
    for (size_t *at = &d->variables[rarest].first; (other = next_factor(d, &at));) {
        if (!lies_within(d, factor, other)) continue;
        merge(d, factor, other);
        return false;
    }
    for (int i = 0; factor->arity > 2 && i < factor->arity; i++) {
        if (scope[i] == commonest) continue;
        for (size_t *at = &d->variables[scope[i]].first; (other = next_factor(d, &at));) {
            if (other->arity >= factor->arity || !lies_within(d, other, factor)) continue;
            merge(d, other, factor);
            remove_factor(d, other);
        }
    }
    return true;
}

static void place_factor(mg_factors *d, const mg_factor *factor, bool may_overlap)
{
    const int *scope = d->scopes + factor->scope;
    const double *cells = d->values + factor->cells;
    if (is_constant(cells, factor->cell_count)) {
        d->constant += cells[0];
    } else if (factor->arity == 1) {
        double *own = d->values + d->variables[scope[0]].own;
        for (size_t s = 0; s < factor->cell_count; s++) own[s] += cells[s];
    } else if (!may_overlap || settle_overlaps(d, factor)) {
        for (int i = 0; i < factor->arity; i++) {
            mg_factor_list *x = &d->variables[scope[i]];
            d->entries[d->entry_count] = (entry){d->factor_count, x->first};
            x->first = d->entry_count++;
            x->cells += factor->cell_count;
        }
        d->factors[d->factor_count++] = *factor;
        d->scope_length += (size_t)factor->arity;
        d->value_count += factor->cell_count + factor->shift_count;
    }
}

/* Room for so many more factors, with so many variables among them. */
static margent_error reserve_factors(margent_context *ctx, mg_factors *d, size_t count,
                                     size_t length)
{
    MG_TRY(MG_RESERVE(ctx, d->factors, d->factor_capacity, d->factor_count + count));
    MG_TRY(MG_RESERVE(ctx, d->scopes, d->scope_capacity, d->scope_length + length));
    return MG_RESERVE(ctx, d->entries, d->entry_capacity, d->entry_count + length);
}

/* Copies the table's live cells and shifts. `shifts` may be NULL. */
static void copy_live(mg_factors *d, const mg_network *source, int t, const double *shifts,
                      const int *kept, const mg_factor *factor)
{
    const mg_layout *layout = &source->layout;
    const int *scope = mg_scope(layout, t);
    const double *cells = source->log + layout->tables[t].first_cell;
    double *to = d->values + factor->cells;
    if (factor->cell_count == layout->tables[t].cell_count) {
        for (size_t c = 0; c < factor->cell_count; c++) *to++ = cells[c];
    } else {
        int filled = 1, stride = 1, *map = d->map;
        map[0] = 0;
        for (int i = layout->tables[t].arity - 1; i >= 0; i--) {
            const int *live = kept + layout->tables[scope[i]].first_cell;
            for (int s = d->states[scope[i]] - 1; s >= 0; s--)
                for (int c = 0; c < filled; c++) map[s * filled + c] = map[c] + live[s] * stride;
            filled *= d->states[scope[i]];
            stride *= layout->states[scope[i]];
        }
        for (int c = 0; c < filled; c++) *to++ = cells[map[c]];
    }
    if (!shifts) mg_fill(to, factor->shift_count, 0);
    for (int i = 0; shifts && i < layout->tables[t].arity; shifts += layout->states[scope[i++]]) {
        const int *live = kept + layout->tables[scope[i]].first_cell;
        if (d->states[scope[i]] == 1) continue;
        for (int s = 0; s < d->states[scope[i]]; s++) *to++ = shifts[live[s]];
    }
}

/* Loads the tables that have lost a variable, or those that have not. Only the first can overlap.
 */
static margent_error load_tables(margent_context *ctx, mg_factors *d, const mg_dual *source,
                                 const int *kept, bool shrunk)
{
    const mg_layout *layout = &source->network.layout;
    size_t next_shift = 0;
    for (int t = layout->variable_count; t < layout->table_count; t++) {
        const double *shifts = source->shifts ? source->shifts + next_shift : NULL;
        int arity = 0;
        for (int i = 0; i < layout->tables[t].arity; i++) {
            int v = mg_scope(layout, t)[i];
            if (d->states[v] > 1) d->scopes[d->scope_length + (size_t)arity++] = v;
            next_shift += (size_t)layout->states[v];
        }
        if ((arity < layout->tables[t].arity) != shrunk) continue;
        mg_factor factor;
        MG_TRY(open_factor(ctx, d, arity, &factor));
        copy_live(d, &source->network, t, shifts, kept, &factor);
        place_factor(d, &factor, shrunk);
    }
    return MARGENT_OK;
}

margent_error mg_factors_load(margent_context *ctx, mg_factors *d, const mg_dual *source, int *kept)
{
    const mg_layout *layout = &source->network.layout;
    size_t n = (size_t)layout->variable_count;
    d->variable_count = layout->variable_count;
    d->factor_count = d->scope_length = d->value_count = d->choice_count = d->taken = d->queued = 0;
    d->entry_count = 1;
    d->constant = 0;
    d->cost = TABLE_COST * layout->table_count + CELL_COST * (double)layout->cell_count;
    MG_TRY(MG_RESERVE(ctx, d->states, d->state_capacity, n));
    MG_TRY(MG_RESERVE(ctx, d->queue, d->queue_capacity, n));
    MG_TRY(MG_RESERVE(ctx, d->variables, d->variable_capacity, n));
    MG_TRY(MG_RESERVE(ctx, d->values, d->value_capacity, layout->cell_count));
    MG_TRY(MG_RESERVE(ctx, d->map, d->map_capacity, mg_largest_table(layout)));
    MG_TRY(reserve_factors(ctx, d, (size_t)layout->table_count, layout->scope_length));
    for (int v = 0; v < layout->variable_count; v++) {
        const double *own = mg_own_table(source, v);
        int *live = kept + layout->tables[v].first_cell, count = 0;
        size_t first = d->value_count;
        for (int s = 0; s < layout->states[v]; s++) {
            if (own[s] == -INFINITY) continue;
            live[count++] = s;
            d->values[d->value_count++] = own[s];
        }
        d->states[v] = count;
        d->variables[v] = (mg_factor_list){.own = first, .gone = count == 1};
        if (count == 1)
            d->constant += own[live[0]];
        else
            enqueue(d, v);
    }
    MG_TRY(load_tables(ctx, d, source, kept, false));
    return load_tables(ctx, d, source, kept, true);
}

/* Lists the variable's neighbours in rising order. Returns the cells of a table over them, or
 * SIZE_MAX if the variable is not worth eliminating. */
static size_t list_neighbours(mg_factors *d, int v, int *list, int *count)
{
    size_t states = (size_t)d->states[v], held = d->variables[v].cells, cells = 1;
    size_t steps = STEPS_PER_CELL * (held + states),
           most = held > SMALL_FACTOR ? held : SMALL_FACTOR;
    if (steps > MOST_STEPS) steps = MOST_STEPS;
    *count = 0;
    const mg_factor *factor;
    for (size_t *at = &d->variables[v].first; (factor = next_factor(d, &at));)
        for (int i = 0; i < factor->arity; i++) {
            int u = d->scopes[factor->scope + (size_t)i], place = 0;
            while (place < *count && list[place] < u) place++;
            if (u == v || (place < *count && list[place] == u)) continue;
            cells *= (size_t)d->states[u];
            if (cells > most || cells * states > steps) return SIZE_MAX;
            for (int j = (*count)++; j > place; j--) list[j] = list[j - 1];
            list[place] = u;
        }
    return cells;
}

MG_CLONED("avx2")
static void keep_larger(size_t count, const double *restrict row, int state, double *restrict most,
                        int *restrict choice)
{
    for (size_t c = 0; c < count; c++) {
        choice[c] = row[c] > most[c] ? state : choice[c];
        most[c] = row[c] > most[c] ? row[c] : most[c];
    }
}

/* `scope` has the variable's neighbours, and room for one more. */
static margent_error eliminate(margent_context *ctx, mg_factors *d, int v, int *scope, int arity)
{
    mg_factor made, *factor;
    MG_TRY(reserve_factors(ctx, d, 1, (size_t)arity));
    memcpy(d->scopes + d->scope_length, scope, (size_t)arity * sizeof *scope);
    MG_TRY(open_factor(ctx, d, arity, &made));
    size_t states = (size_t)d->states[v], count = made.cell_count * states;
    MG_TRY(MG_RESERVE(ctx, d->joint, d->joint_capacity, count));
    MG_TRY(MG_RESERVE(ctx, d->map, d->map_capacity, count));
    MG_TRY(MG_RESERVE(ctx, d->choices, d->choice_capacity,
                      d->choice_count + made.cell_count + (size_t)arity + 3));

    /* The variable goes first in the joint table, so that each of its states is one long row. */
    double *cells = d->values + made.cells;
    memmove(scope + 1, scope, (size_t)arity * sizeof *scope);
    scope[0] = v;
    for (size_t s = 0; s < states; s++)
        mg_fill(d->joint + s * made.cell_count, made.cell_count,
                d->values[d->variables[v].own + s]);
    mg_fill(cells + made.cell_count, made.shift_count, 0);
    for (size_t *at = &d->variables[v].first; (factor = next_factor(d, &at));) {
        add_cells(d, factor, scope, arity + 1, d->joint, count);
        add_shifts(d, factor, &made);
        remove_factor(d, factor);
    }
    int *choice = d->choices + d->choice_count;
    for (size_t c = 0; c < made.cell_count; c++) {
        cells[c] = d->joint[c];
        choice[c] = 0;
    }
    for (size_t s = 1; s < states; s++)
        keep_larger(made.cell_count, d->joint + s * made.cell_count, (int)s, cells, choice);
    choice += made.cell_count;
    for (int i = 1; i <= arity; i++) *choice++ = scope[i];
    *choice++ = arity;
    *choice++ = (int)made.cell_count;
    *choice++ = v;
    d->choice_count = (size_t)(choice - d->choices);
    d->variables[v].gone = true;
    place_factor(d, &made, true);
    return MARGENT_OK;
}

/* The smallest new factors come first: that keeps chains from growing into their neighbours. */
margent_error mg_factors_eliminate(margent_context *ctx, mg_factors *d)
{
    mg_pacer pacer = {.ctx = ctx};
    for (size_t limit = 4;;) {
        while (d->taken < d->queued) {
            int v = d->queue[d->taken++ % (size_t)d->variable_count], scope[MOST_ARITY], arity;
            if (d->variables[v].gone) continue;
            d->variables[v].made = list_neighbours(d, v, scope, &arity);
            if (d->variables[v].made > limit) continue;
            double before = d->cost;
            MG_TRY(eliminate(ctx, d, v, scope, arity));
            if (mg_pace(&pacer, d->cost - before)) return MARGENT_OK;
        }
        size_t least = SIZE_MAX;
        for (int v = 0; v < d->variable_count; v++)
            if (!d->variables[v].gone && d->variables[v].made < least) least = d->variables[v].made;
        if (least == SIZE_MAX) return MARGENT_OK;
        while (limit < least) limit *= 2;
        for (int v = 0; v < d->variable_count; v++)
            if (!d->variables[v].gone && d->variables[v].made <= limit) enqueue(d, v);
    }
}

void mg_factors_free(mg_factors *d)
{
    void *arrays[] = {d->states,  d->variables, d->factors, d->scopes, d->values,
                      d->entries, d->choices,   d->map,     d->joint,  d->queue};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) free(arrays[i]);
}
