/* Tables whose cells do not simply count: sums, means, subtotals, a household's persons.
 *
 * An assignment adds 1 to one cell of a plain table. To a derived table it adds any sparse row of
 * reals, which depends on the cell that it falls in of another table, the source. So a layout's
 * cells are A times the cells of its sources, and inference works on the sources with the
 * potentials A'y. A plain table is its own source. */
#ifndef MG_BASE_FEATURES_H
#define MG_BASE_FEATURES_H

#include "base/layout.h"
#include "base/memory.h"
#include "base/sparse.h"

/* {0} may be freed. */
typedef struct mg_features {
    mg_layout sources;
    mg_sparse matrix;    /* A: a column per cell of the sources, its rows ascending */
    int *source_of;      /* per table */
    bool *derived;       /* per table */
    bool *is_signed;     /* per cell: some assignment adds less than 0 to it */
    size_t most_entries; /* no assignment adds to more cells */
    mg_pool pool;
} mg_features;

/* Writes what one cell of a derived table's source adds to the table's cells, ascending and without
 * zeros, and returns how many they are. Both kinds of cell count from their table's first. */
typedef size_t mg_derive_fn(const void *data, int table, size_t source_cell, mg_entry *entries);

/* `scopes` has a table for each of the layout's: its source, which for a plain one is its own
 * scope. Values should be of a size near 1, as the tolerance is absolute. Time and memory are
 * linear in the entries and in the cells of `scopes`. The caller points layout->features to the
 * result, and frees it, also after a failure. */
margent_error mg_features_build(margent_context *ctx, const mg_layout *layout,
                                const mg_layout *scopes, const bool *derived, mg_derive_fn *derive,
                                const void *data, mg_features *features);
void mg_features_free(mg_features *features);

/* The plain tables that settle a layout's cells: its own, unless it has features. */
static inline const mg_layout *mg_sources(const mg_layout *layout)
{
    return layout->features ? &layout->features->sources : layout;
}

static inline bool mg_is_derived(const mg_layout *layout, int table)
{
    return layout->features && layout->features->derived[table];
}

static inline bool mg_is_signed(const mg_layout *layout, size_t cell)
{
    return layout->features && layout->features->is_signed[cell];
}

/* A'y: the potentials of the sources that give each assignment the same score as `theta` does. */
void mg_source_potentials(const mg_layout *layout, const double *theta, double *potentials);
/* A x: the layout's cells from those of its sources. */
void mg_derive_cells(const mg_layout *layout, const double *source_cells, double *cells);
/* For each cell, the largest score among the sources' cells that add to it. */
void mg_derive_maxima(const mg_layout *layout, const double *source_scores, double *scores);

/* Lists what an assignment adds to which cells, no cell twice, and returns how many they are. */
size_t mg_entries_of(const mg_layout *layout, const int *assignment, mg_entry *entries);
static inline size_t mg_most_entries(const mg_layout *layout)
{
    return layout->features ? layout->features->most_entries : (size_t)layout->table_count;
}

/* Adds `times` those entries to `cells`. */
void mg_add_assignment(const mg_layout *layout, const int *assignment, double times, double *cells);

/* Whether the table is plain, and has a value in `p` for each of its cells. */
bool mg_table_is_complete(const mg_layout *layout, const double *p, int table);

#endif
