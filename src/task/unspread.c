#include "task/unspread.h"

#include <math.h>
#include <string.h>

#include "task/gaps.h"

bool mg_can_unspread(const margent_problem *problem)
{
    for (int t = 0; t < problem->layout.table_count; t++)
        if (problem->tables[t].heading) return false;
    for (size_t z = 0; z < problem->zone_count; z++)
        if (problem->zones[z].ratios) return false;
    return mg_spreads_records(problem) && !problem->ratios;
}

static int *without_last(const mg_rows *rows, mg_pool *pool)
{
    size_t width = (size_t)rows->width - 1;
    int *states = MG_NEW(pool, int, (rows->count * width));
    for (size_t r = 0; states && r < rows->count; r++)
        memcpy(states + r * width, mg_row(rows, r), width * sizeof *states);
    return states;
}

/* Drops the features and the variable `record`. Shares that a table leaves out are unknown. */
static void make_plain(margent_problem *zone, int *states, mg_pool *pool)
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
}

margent_error mg_unspread(margent_context *ctx, const margent_problem *problem, mg_pool *pool,
                          const margent_problem **unspread)
{
    margent_problem *whole = MG_COPY(pool, margent_problem, problem, 1);
    margent_problem *zones = MG_COPY(pool, margent_problem, problem->zones, problem->zone_count);
    int *states = without_last(&problem->distinct, pool);
    MG_TRY(mg_pool_check(ctx, pool));
    if (problem->zone_count) whole->zones = zones;
    make_plain(whole, states, pool);
    for (size_t z = 0; z < problem->zone_count; z++) make_plain(&zones[z], states, pool);
    *unspread = whole;
    return mg_pool_check(ctx, pool);
}
