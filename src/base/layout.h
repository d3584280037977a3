/* The shape of a list of tables over discrete variables.
 *
 * Given cells, log potentials, marginals and certificate weights are all flat arrays of doubles
 * over one layout: table after table, each in row-major order (its last variable changes fastest).
 * A scope lists distinct variables in any order. It may be empty: that table has one cell. */
#ifndef MG_BASE_LAYOUT_H
#define MG_BASE_LAYOUT_H

#include "base/context.h"

typedef struct mg_table {
    size_t first_variable; /* index into the layout's `scopes` */
    int arity;
    size_t first_cell;
    size_t cell_count;
} mg_table;

/* A variable that follows from another, as a region does from a zone. An assignment in which it has
 * any other state is impossible. */
typedef struct mg_lookup {
    int from, to;
    int *state; /* of `to`, per state of `from` */
} mg_lookup;

/* {0} is an empty layout, which may be freed. */
typedef struct mg_layout {
    int variable_count;
    int *states; /* how many each variable has, at least 1 */
    int table_count;
    mg_table *tables;
    size_t cell_count;
    int *scopes;
    size_t scope_length, scope_capacity, table_capacity;
    /* Only networks and their junction trees have lookups: see network/lookup.h. One that gives a
     * variable comes before those that use it. */
    int lookup_count;
    mg_lookup *lookups;
    /* Borrowed, and NULL if all tables are plain: see base/features.h. A copy has none. */
    const struct mg_features *features;
} mg_layout;

/* A layout with these variables and no tables yet. */
margent_error mg_layout_init(margent_context *ctx, mg_layout *layout, int variable_count,
                             const int *states);
/* Appends a table. `scope` must not point into this layout. */
margent_error mg_layout_add(margent_context *ctx, mg_layout *layout, const int *scope, int arity);
/* Copies a lookup to a coarser variable, unless the layout has it. No other may settle that one. */
margent_error mg_layout_add_lookup(margent_context *ctx, mg_layout *layout,
                                   const mg_lookup *lookup);
/* Adds those of another layout over the same variables. */
margent_error mg_layout_add_lookups(margent_context *ctx, mg_layout *layout,
                                    const mg_layout *other);
/* Appends every table of another layout over the same variables, and adds its lookups. */
margent_error mg_layout_append(margent_context *ctx, mg_layout *layout, const mg_layout *other);
margent_error mg_layout_copy(margent_context *ctx, const mg_layout *source, mg_layout *copy);
void mg_layout_free(mg_layout *layout);

/* Whether the first tables of `layout` are exactly those of `prefix`. */
bool mg_layout_starts_with(const mg_layout *layout, const mg_layout *prefix);

static inline const int *mg_scope(const mg_layout *layout, int table)
{
    return layout->scopes + layout->tables[table].first_variable;
}

/* The index, among all cells of the layout, of the table's cell that an assignment falls in. */
static inline size_t mg_cell_of(const mg_layout *layout, int table, const int *assignment)
{
    const int *scope = mg_scope(layout, table);
    size_t cell = 0;
    for (int i = 0; i < layout->tables[table].arity; i++)
        cell = cell * (size_t)layout->states[scope[i]] + (size_t)assignment[scope[i]];
    return layout->tables[table].first_cell + cell;
}

/* The inverse: sets the table's known variables in `assignment`. `cell` counts from its first. */
void mg_cell_states(const mg_layout *layout, int table, size_t cell, int *assignment);

/* Lists a table's known variables: its own, and then the others that lookups settle from those.
 * Returns how many they are. */
int mg_known_variables(const mg_layout *layout, int table, int *variables);

/* An order in which no lookups go round in a circle. */
static inline bool mg_is_finer(const mg_layout *layout, int a, int b)
{
    return layout->states[a] != layout->states[b] ? layout->states[a] > layout->states[b] : a < b;
}

/* The variable that settles this one and is not settled itself. It may be the same. */
static inline int mg_leader(const mg_layout *layout, int variable)
{
    for (int i = layout->lookup_count - 1; i >= 0; i--)
        if (layout->lookups[i].to == variable) variable = layout->lookups[i].from;
    return variable;
}

/* Lists the leaders of a scope, each once, and returns how many they are. */
int mg_list_leaders(const mg_layout *layout, const int *scope, int arity, int *leaders);

/* Sets the variables that lookups settle. */
static inline void mg_complete(const mg_layout *layout, int *assignment)
{
    for (int i = 0; i < layout->lookup_count; i++) {
        const mg_lookup *lookup = &layout->lookups[i];
        assignment[lookup->to] = lookup->state[assignment[lookup->from]];
    }
}

static inline bool mg_keeps_lookups(const mg_layout *layout, const int *assignment)
{
    for (int i = 0; i < layout->lookup_count; i++) {
        const mg_lookup *lookup = &layout->lookups[i];
        if (assignment[lookup->to] != lookup->state[assignment[lookup->from]]) return false;
    }
    return true;
}

/* The sum of `values` times what an assignment adds to each cell; -INFINITY if it breaks a lookup.
 */
double mg_score(const mg_layout *layout, const double *values, const int *assignment);

/* Whether the table has every variable of the scope. */
bool mg_table_covers(const mg_layout *layout, int table, const int *scope, int arity);

/* The number of assignments to all the variables. */
static inline double mg_assignment_count(const mg_layout *layout)
{
    double count = 1;
    for (int v = 0; v < layout->variable_count; v++) count *= layout->states[v];
    return count;
}

/* The number of assignments to a scope, as a double so that it cannot overflow. */
double mg_scope_cells(const int *states, const int *scope, int arity);

/* For each cell of a table over `scope`, the cell of a table over `part` that it falls in.
 * `part` is a subset of `scope`, in any order. `map` has a place per cell of `scope`. */
void mg_cell_map(const int *states, const int *scope, int arity, const int *part, int part_arity,
                 int *map);

/* The same for a table of a layout, and a `part` of its known variables. */
void mg_known_cell_map(const mg_layout *layout, int table, const int *part, int part_arity,
                       int *map);

/* Steps `cell`, a state for each variable of the table, to the next cell. After the last cell they
 * are all 0 again. */
static inline void mg_next_cell(const mg_layout *layout, int table, int *cell)
{
    const int *scope = mg_scope(layout, table);
    for (int i = layout->tables[table].arity - 1; i >= 0; i--) {
        if (++cell[i] < layout->states[scope[i]]) return;
        cell[i] = 0;
    }
}

/* Where in the table's scope the variable is. It must be there. */
static inline int mg_place_in(const mg_layout *layout, int table, int variable)
{
    int place = 0;
    while (mg_scope(layout, table)[place] != variable) place++;
    return place;
}

/* How far apart two cells are that differ by one in the state at this place. */
static inline size_t mg_stride(const mg_layout *layout, int table, int place)
{
    size_t stride = 1;
    for (int i = place + 1; i < layout->tables[table].arity; i++)
        stride *= (size_t)layout->states[mg_scope(layout, table)[i]];
    return stride;
}

/* The most cells of any table, and at least 1. */
static inline size_t mg_largest_table(const mg_layout *layout)
{
    size_t largest = 1;
    for (int t = 0; t < layout->table_count; t++)
        if (layout->tables[t].cell_count > largest) largest = layout->tables[t].cell_count;
    return largest;
}

#endif
