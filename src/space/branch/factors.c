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
static inline mg_factor *next_factor(mg_factors *f, size_t **at)
{
    while (**at) {
        entry *e = &f->entries[**at];
        if (f->factors[e->factor].arity) {
            *at = &e->next;
            return &f->factors[e->factor];
        }
        **at = e->next;
    }
    return NULL;
}

static bool lies_within(const mg_factors *f, const mg_factor *part, const mg_factor *whole)
{
    int found = 0;
    for (int i = 0; i < whole->arity && found < part->arity; i++)
        found += f->scopes[whole->scope + (size_t)i] == f->scopes[part->scope + (size_t)found];
    return found == part->arity;
}

/* Adds a factor's cells to a table over more variables, in any order. */
static void add_cells(mg_factors *f, const mg_factor *part, const int *scope, int arity,
                      double *cells, size_t count)
{
    f->cost += TABLE_COST + CELL_COST * (double)count;
    mg_cell_map(f->states, scope, arity, f->scopes + part->scope, part->arity, f->map);
    for (size_t c = 0; c < count; c++) cells[c] += f->values[part->cells + (size_t)f->map[c]];
}

/* Adds its shifts to those of `whole`, for the variables that both have. */
static void add_shifts(mg_factors *f, const mg_factor *part, const mg_factor *whole)
{
    const int *own = f->scopes + part->scope, *scope = f->scopes + whole->scope;
    const double *from = f->values + part->cells + part->cell_count;
    double *to = f->values + whole->cells + whole->cell_count;
    for (int i = 0, j = 0; i < part->arity; from += f->states[own[i++]]) {
        for (; j < whole->arity && scope[j] < own[i]; j++) to += f->states[scope[j]];
        if (j == whole->arity || scope[j] != own[i]) continue;
        for (int s = 0; s < f->states[own[i]]; s++) to[s] += from[s];
    }
}

static void enqueue(mg_factors *f, int v)
{
    f->variables[v].made = 0;
    f->queue[f->queued++ % (size_t)f->variable_count] = v;
}

static void remove_factor(mg_factors *f, mg_factor *factor)
{
    for (int i = 0; i < factor->arity; i++) {
        int v = f->scopes[factor->scope + (size_t)i];
        f->variables[v].cells -= factor->cell_count;
        if (f->variables[v].made) enqueue(f, v);
    }
    factor->arity = 0;
}

static void merge(mg_factors *f, const mg_factor *part, const mg_factor *whole)
{
    add_cells(f, part, f->scopes + whole->scope, whole->arity, f->values + whole->cells,
              whole->cell_count);
    add_shifts(f, part, whole);
}

/* Makes room for one more factor, whose scope is already at the end of `scopes`. It is not one of
 * the factors until it is placed. */
static margent_error open_factor(margent_context *ctx, mg_factors *f, int arity, mg_factor *factor)
{
    *factor = (mg_factor){f->scope_length, f->value_count, 1, 0, arity};
    for (int i = 0; i < arity; i++) {
        size_t states = (size_t)f->states[f->scopes[f->scope_length + (size_t)i]];
        factor->cell_count *= states;
        factor->shift_count += states;
    }
    return MG_RESERVE(ctx, f->values, f->value_capacity,
                      f->value_count + factor->cell_count + factor->shift_count);
}

static bool is_constant(const double *cells, size_t count)
{
    size_t c = 1;
    while (c < count && cells[c] == cells[0]) c++;
    return c == count;
}

/* Merges the factor into one that holds its scope, or else takes in those that it holds. Returns
 * whether it is still there. A variable with few factors is the quickest to ask. */
static bool settle_overlaps(mg_factors *f, const mg_factor *factor)
{
    const int *scope = f->scopes + factor->scope;
    int rarest = scope[0], commonest = scope[0];
    for (int i = 1; i < factor->arity; i++) {
        if (f->variables[scope[i]].cells < f->variables[rarest].cells) rarest = scope[i];
        if (f->variables[scope[i]].cells > f->variables[commonest].cells) commonest = scope[i];
    }
    mg_factor *other;
    for (size_t *at = &f->variables[rarest].first; (other = next_factor(f, &at));) {
        if (!lies_within(f, factor, other)) continue;
        merge(f, factor, other);
        return false;
    }
    for (int i = 0; factor->arity > 2 && i < factor->arity; i++) {
        if (scope[i] == commonest) continue;
        for (size_t *at = &f->variables[scope[i]].first; (other = next_factor(f, &at));) {
            if (other->arity >= factor->arity || !lies_within(f, other, factor)) continue;
            merge(f, other, factor);
            remove_factor(f, other);
        }
    }
    return true;
}

static void place_factor(mg_factors *f, const mg_factor *factor, bool may_overlap)
{
    const int *scope = f->scopes + factor->scope;
    const double *cells = f->values + factor->cells;
    if (is_constant(cells, factor->cell_count)) {
        f->constant += cells[0];
    } else if (factor->arity == 1) {
        double *own = f->values + f->variables[scope[0]].own;
        for (size_t s = 0; s < factor->cell_count; s++) own[s] += cells[s];
    } else if (!may_overlap || settle_overlaps(f, factor)) {
        for (int i = 0; i < factor->arity; i++) {
            mg_factor_list *x = &f->variables[scope[i]];
            f->entries[f->entry_count] = (entry){f->factor_count, x->first};
            x->first = f->entry_count++;
            x->cells += factor->cell_count;
        }
        f->factors[f->factor_count++] = *factor;
        f->scope_length += (size_t)factor->arity;
        f->value_count += factor->cell_count + factor->shift_count;
    }
}

/* Room for so many more factors, with so many variables among them. */
static margent_error reserve_factors(margent_context *ctx, mg_factors *f, size_t count,
                                     size_t length)
{
    MG_TRY(MG_RESERVE(ctx, f->factors, f->factor_capacity, f->factor_count + count));
    MG_TRY(MG_RESERVE(ctx, f->scopes, f->scope_capacity, f->scope_length + length));
    return MG_RESERVE(ctx, f->entries, f->entry_capacity, f->entry_count + length);
}

/* Copies the table's live cells and shifts. `shifts` may be NULL. */
static void copy_live(mg_factors *f, const mg_network *source, int t, const double *shifts,
                      const int *kept, const mg_factor *factor)
{
    const mg_layout *layout = &source->layout;
    const int *scope = mg_scope(layout, t);
    const double *cells = source->log + layout->tables[t].first_cell;
    double *to = f->values + factor->cells;
    if (factor->cell_count == layout->tables[t].cell_count) {
        for (size_t c = 0; c < factor->cell_count; c++) *to++ = cells[c];
    } else {
        int filled = 1, stride = 1, *map = f->map;
        map[0] = 0;
        for (int i = layout->tables[t].arity - 1; i >= 0; i--) {
            const int *live = kept + layout->tables[scope[i]].first_cell;
            for (int s = f->states[scope[i]] - 1; s >= 0; s--)
                for (int c = 0; c < filled; c++) map[s * filled + c] = map[c] + live[s] * stride;
            filled *= f->states[scope[i]];
            stride *= layout->states[scope[i]];
        }
        for (int c = 0; c < filled; c++) *to++ = cells[map[c]];
    }
    if (!shifts) mg_fill(to, factor->shift_count, 0);
    for (int i = 0; shifts && i < layout->tables[t].arity; shifts += layout->states[scope[i++]]) {
        const int *live = kept + layout->tables[scope[i]].first_cell;
        if (f->states[scope[i]] == 1) continue;
        for (int s = 0; s < f->states[scope[i]]; s++) *to++ = shifts[live[s]];
    }
}

/* Loads the tables that have lost a variable, or those that have not. Only the first can overlap.
 */
static margent_error load_tables(margent_context *ctx, mg_factors *f, const mg_dual *source,
                                 const int *kept, bool shrunk)
{
    const mg_layout *layout = &source->network.layout;
    size_t next_shift = 0;
    for (int t = layout->variable_count; t < layout->table_count; t++) {
        const double *shifts = source->shifts ? source->shifts + next_shift : NULL;
        int arity = 0;
        for (int i = 0; i < layout->tables[t].arity; i++) {
            int v = mg_scope(layout, t)[i];
            if (f->states[v] > 1) f->scopes[f->scope_length + (size_t)arity++] = v;
            next_shift += (size_t)layout->states[v];
        }
        if ((arity < layout->tables[t].arity) != shrunk) continue;
        mg_factor factor;
        MG_TRY(open_factor(ctx, f, arity, &factor));
        copy_live(f, &source->network, t, shifts, kept, &factor);
        place_factor(f, &factor, shrunk);
    }
    return MARGENT_OK;
}

margent_error mg_factors_load(margent_context *ctx, mg_factors *f, const mg_dual *source, int *kept)
{
    const mg_layout *layout = &source->network.layout;
    size_t n = (size_t)layout->variable_count;
    f->variable_count = layout->variable_count;
    f->factor_count = f->scope_length = f->value_count = f->choice_count = f->taken = f->queued = 0;
    f->entry_count = 1;
    f->constant = 0;
    f->cost = TABLE_COST * layout->table_count + CELL_COST * (double)layout->cell_count;
    MG_TRY(MG_RESERVE(ctx, f->states, f->state_capacity, n));
    MG_TRY(MG_RESERVE(ctx, f->queue, f->queue_capacity, n));
    MG_TRY(MG_RESERVE(ctx, f->variables, f->variable_capacity, n));
    MG_TRY(MG_RESERVE(ctx, f->values, f->value_capacity, layout->cell_count));
    MG_TRY(MG_RESERVE(ctx, f->map, f->map_capacity, mg_largest_table(layout)));
    MG_TRY(reserve_factors(ctx, f, (size_t)layout->table_count, layout->scope_length));
    for (int v = 0; v < layout->variable_count; v++) {
        const double *own = mg_own_table(source, v);
        int *live = kept + layout->tables[v].first_cell, count = 0;
        size_t first = f->value_count;
        for (int s = 0; s < layout->states[v]; s++) {
            if (own[s] == -INFINITY) continue;
            live[count++] = s;
            f->values[f->value_count++] = own[s];
        }
        f->states[v] = count;
        f->variables[v] = (mg_factor_list){.own = first, .gone = count == 1};
        if (count == 1)
            f->constant += own[live[0]];
        else
            enqueue(f, v);
    }
    MG_TRY(load_tables(ctx, f, source, kept, false));
    return load_tables(ctx, f, source, kept, true);
}

/* Lists the variable's neighbours in rising order. Returns the cells of a table over them, or
 * SIZE_MAX if the variable is not worth eliminating. */
static size_t list_neighbours(mg_factors *f, int v, int *list, int *count)
{
    size_t states = (size_t)f->states[v], held = f->variables[v].cells, cells = 1;
    size_t steps = STEPS_PER_CELL * (held + states),
           most = held > SMALL_FACTOR ? held : SMALL_FACTOR;
    if (steps > MOST_STEPS) steps = MOST_STEPS;
    *count = 0;
    const mg_factor *factor;
    for (size_t *at = &f->variables[v].first; (factor = next_factor(f, &at));)
        for (int i = 0; i < factor->arity; i++) {
            int u = f->scopes[factor->scope + (size_t)i], place = 0;
            while (place < *count && list[place] < u) place++;
            if (u == v || (place < *count && list[place] == u)) continue;
            cells *= (size_t)f->states[u];
            if (cells > most || cells * states > steps) return SIZE_MAX;
            for (int j = (*count)++; j > place; j--) list[j] = list[j - 1];
            list[place] = u;
        }
    return cells;
}

MG_VECTORISED
static void keep_larger(size_t count, const double *restrict row, int state, double *restrict most,
                        int *restrict choice)
{
    for (size_t c = 0; c < count; c++) {
        choice[c] = row[c] > most[c] ? state : choice[c];
        most[c] = row[c] > most[c] ? row[c] : most[c];
    }
}

/* `scope` has the variable's neighbours, and room for one more. */
static margent_error eliminate(margent_context *ctx, mg_factors *f, int v, int *scope, int arity)
{
    mg_factor made, *factor;
    MG_TRY(reserve_factors(ctx, f, 1, (size_t)arity));
    memcpy(f->scopes + f->scope_length, scope, (size_t)arity * sizeof *scope);
    MG_TRY(open_factor(ctx, f, arity, &made));
    size_t states = (size_t)f->states[v], count = made.cell_count * states;
    MG_TRY(MG_RESERVE(ctx, f->joint, f->joint_capacity, count));
    MG_TRY(MG_RESERVE(ctx, f->map, f->map_capacity, count));
    MG_TRY(MG_RESERVE(ctx, f->choices, f->choice_capacity,
                      f->choice_count + made.cell_count + (size_t)arity + 3));

    /* The variable goes first in the joint table, so that each of its states is one long row. */
    double *cells = f->values + made.cells;
    memmove(scope + 1, scope, (size_t)arity * sizeof *scope);
    scope[0] = v;
    for (size_t s = 0; s < states; s++)
        mg_fill(f->joint + s * made.cell_count, made.cell_count,
                f->values[f->variables[v].own + s]);
    mg_fill(cells + made.cell_count, made.shift_count, 0);
    for (size_t *at = &f->variables[v].first; (factor = next_factor(f, &at));) {
        add_cells(f, factor, scope, arity + 1, f->joint, count);
        add_shifts(f, factor, &made);
        remove_factor(f, factor);
    }
    int *choice = f->choices + f->choice_count;
    for (size_t c = 0; c < made.cell_count; c++) {
        cells[c] = f->joint[c];
        choice[c] = 0;
    }
    for (size_t s = 1; s < states; s++)
        keep_larger(made.cell_count, f->joint + s * made.cell_count, (int)s, cells, choice);
    choice += made.cell_count;
    for (int i = 1; i <= arity; i++) *choice++ = scope[i];
    *choice++ = arity;
    *choice++ = (int)made.cell_count;
    *choice++ = v;
    f->choice_count = (size_t)(choice - f->choices);
    f->variables[v].gone = true;
    place_factor(f, &made, true);
    return MARGENT_OK;
}

/* The smallest new factors come first: that keeps chains from growing into their neighbours. */
margent_error mg_factors_eliminate(margent_context *ctx, mg_factors *f)
{
    mg_pacer pacer = {.ctx = ctx};
    for (size_t limit = 4;;) {
        while (f->taken < f->queued) {
            int v = f->queue[f->taken++ % (size_t)f->variable_count], scope[MOST_ARITY], arity;
            if (f->variables[v].gone) continue;
            f->variables[v].made = list_neighbours(f, v, scope, &arity);
            if (f->variables[v].made > limit) continue;
            double before = f->cost;
            MG_TRY(eliminate(ctx, f, v, scope, arity));
            if (mg_pace(&pacer, f->cost - before)) return MARGENT_OK;
        }
        size_t least = SIZE_MAX;
        for (int v = 0; v < f->variable_count; v++)
            if (!f->variables[v].gone && f->variables[v].made < least) least = f->variables[v].made;
        if (least == SIZE_MAX) return MARGENT_OK;
        while (limit < least) limit *= 2;
        for (int v = 0; v < f->variable_count; v++)
            if (!f->variables[v].gone && f->variables[v].made <= limit) enqueue(f, v);
    }
}

void mg_factors_free(mg_factors *f)
{
    void *arrays[] = {f->states,  f->variables, f->factors, f->scopes, f->values,
                      f->entries, f->choices,   f->map,     f->joint,  f->queue};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) free(arrays[i]);
}
