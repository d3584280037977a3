#include "task/unspread.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "task/gaps.h"

/* Whether anything but the missing answers needs features. */
static bool needs_features(const margent_problem *problem)
{
    for (int t = 0; t < problem->layout.table_count; t++)
        if (problem->tables[t].heading) return true;
    for (size_t z = 0; z < problem->zone_count; z++)
        if (problem->zones[z].ratios) return true;
    return problem->ratios;
}

static int *without_last(const mg_rows *rows, mg_pool *pool)
{
    size_t width = (size_t)rows->width - 1;
    int *states = MG_NEW(pool, int, (rows->count * width));
    for (size_t r = 0; states && r < rows->count; r++)
        memcpy(states + r * width, mg_row(rows, r), width * sizeof *states);
    return states;
}

static mg_variable *without_gaps(const margent_problem *problem, mg_pool *pool)
{
    int count = problem->layout.variable_count;
    mg_variable *variables = MG_COPY(pool, mg_variable, problem->variables, count);
    for (int v = 0; variables && v < count; v++) variables[v].is_gap = NULL;
    return variables;
}

/* Drops the features and the variable `record`, so that a missing answer is a state like any other.
 * Shares that a table leaves out are unknown. */
static void make_plain(margent_problem *zone, int *states, mg_variable *variables, mg_pool *pool)
{
    if (zone->records.numbers) states = without_last(&zone->distinct, pool);
    zone->layout.features = NULL;
    zone->distinct.width = --zone->layout.variable_count;
    zone->distinct.states = states;
    if (mg_network_exists(&zone->base)) zone->base.layout.variable_count--;
    zone->p = MG_COPY(pool, double, zone->p, zone->layout.cell_count);
    for (int t = 0; zone->p && t < zone->layout.table_count; t++)
        for (size_t i = 0; i < zone->layout.tables[t].cell_count; i++)
            if (zone->tables[t].unit != MG_UNIT_COUNT && mg_is_gap_cell(zone, t, i))
                zone->p[zone->layout.tables[t].first_cell + i] = NAN;
    zone->variables = variables;
}

/* In a table of counts or shares. */
static bool has_gap(const margent_problem *zone, const int *row)
{
    const mg_layout *layout = &zone->layout;
    for (int t = 0; t < layout->table_count; t++)
        if (zone->tables[t].spreads &&
            mg_is_gap_cell(zone, t, mg_cell_of(layout, t, row) - layout->tables[t].first_cell))
            return true;
    return false;
}

/* Fractions in the features would hide that the cells count whole members. */
static void drop_columns(margent_problem *zone, mg_pool *pool)
{
    const mg_sparse *all = &zone->layout.features->matrix;
    const mg_layout *sources = mg_sources(&zone->layout);
    mg_features *features = MG_COPY(pool, mg_features, zone->layout.features, 1);
    bool *dropped = MG_NEW(pool, bool, sources->cell_count);
    size_t *ends = MG_NEW(pool, size_t, sources->cell_count), count = 0;
    mg_entry *entries = MG_NEW(pool, mg_entry, all->entry_count);
    if (pool->failed) return;
    for (size_t r = 0; r < zone->distinct.count; r++) {
        const int *row = mg_row(&zone->distinct, r);
        for (int s = has_gap(zone, row) ? sources->table_count : 0; s--;)
            if (sources->tables[s].arity && zone->variables[*mg_scope(sources, s)].of_records)
                dropped[mg_cell_of(sources, s, row)] = true;
    }
    for (size_t c = 0; c < sources->cell_count; ends[c++] = count)
        for (size_t e = c ? all->ends[c - 1] : 0; !dropped[c] && e < all->ends[c]; e++)
            entries[count++] = all->entries[e];
    features->matrix = (mg_sparse){
        .column_count = all->column_count, .ends = ends, .entries = entries, .entry_count = count};
    zone->layout.features = features;
}

static void drop_rows(margent_problem *zone, mg_pool *pool)
{
    const mg_rows *all = &zone->distinct;
    size_t width = (size_t)all->width, *place = MG_NEW(pool, size_t, all->count);
    size_t *row_of = MG_COPY(pool, size_t, zone->records.row_of, zone->records.count);
    mg_rows kept = {
        all->width, 0, MG_NEW(pool, int, (all->count * width)), MG_NEW(pool, double, all->count),
        0,          0};
    if (pool->failed) return;
    for (size_t r = 0; r < all->count; r++) {
        place[r] = has_gap(zone, mg_row(all, r)) ? SIZE_MAX : kept.count++;
        if (place[r] == SIZE_MAX) continue;
        memcpy(mg_row(&kept, place[r]), mg_row(all, r), width * sizeof *kept.states);
        kept.weight[place[r]] = all->weight[r];
    }
    for (size_t r = 0; r < zone->records.count; r++)
        if (row_of[r] != SIZE_MAX) row_of[r] = place[row_of[r]];
    zone->distinct = kept;
    zone->records.row_of = row_of;
}

/* Where features stay, the records with a missing answer go, unless that would leave none. */
static void leave_out(margent_problem *zone, const margent_problem *whole, mg_pool *pool)
{
    size_t r = 0;
    while (r < zone->distinct.count && has_gap(zone, mg_row(&zone->distinct, r))) r++;
    if (r == zone->distinct.count) return;
    drop_columns(zone, pool);
    if (zone == whole || zone->records.numbers) {
        drop_rows(zone, pool);
    } else {
        zone->distinct = whole->distinct;
        zone->records.row_of = whole->records.row_of;
    }
}

margent_error mg_unspread(margent_context *ctx, const margent_problem *problem, mg_pool *pool,
                          const margent_problem **unspread)
{
    margent_problem *whole = MG_COPY(pool, margent_problem, problem, 1);
    margent_problem *zones = MG_COPY(pool, margent_problem, problem->zones, problem->zone_count);
    bool plain = !needs_features(problem);
    int *states = plain ? without_last(&problem->distinct, pool) : NULL;
    mg_variable *variables = plain ? without_gaps(problem, pool) : NULL;
    MG_TRY(mg_pool_check(ctx, pool));
    if (problem->zone_count) whole->zones = zones;
    for (size_t z = 0; z <= problem->zone_count; z++) {
        margent_problem *zone = z ? &zones[z - 1] : whole;
        if (plain)
            make_plain(zone, states, variables, pool);
        else
            leave_out(zone, whole, pool);
    }
    *unspread = whole;
    return mg_pool_check(ctx, pool);
}
