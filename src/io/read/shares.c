#include "io/read/shares.h"

#include <stdio.h>
#include <string.h>

#include "io/read/cells.h"
#include "io/read/derived.h"

static bool is_share(mg_unit unit)
{
    return unit == MG_UNIT_PROBABILITY || unit == MG_UNIT_PERCENT;
}

static margent_problem *zone_of(const mg_draft *draft, size_t z)
{
    return draft->problem->zone_count ? &draft->problem->zones[z] : draft->problem;
}

static bool has_two_ends(const margent_problem *zone, size_t c)
{
    return zone->ranges && zone->ranges[c].low > 0 && isfinite(zone->ranges[c].high);
}

static bool needs_upper_half(const mg_draft *draft, int t)
{
    const mg_table *table = &draft->problem->layout.tables[t];
    for (size_t z = 0; z < draft->zone_count; z++)
        for (size_t i = 0; i < table->cell_count; i++)
            if (has_two_ends(zone_of(draft, z), table->first_cell + i)) return true;
    return false;
}

static bool is_taken(const margent_problem *problem, const char *name)
{
    for (int t = 0; t < problem->layout.table_count; t++)
        if (mg_same_label(problem->tables[t].name, name)) return true;
    return false;
}

static margent_error add_upper_half(margent_context *ctx, mg_draft *draft, int t)
{
    margent_problem *problem = draft->problem;
    mg_layout *layout = &problem->layout;
    mg_table_info *info = &problem->tables[layout->table_count];
    char name[MG_MOST_LABEL_BYTES];
    (void)snprintf(name, sizeof name, "%.900s_max", problem->tables[t].name);
    for (int n = 2; is_taken(problem, name); n++)
        (void)snprintf(name, sizeof name, "%.900s_max_%d", problem->tables[t].name, n);
    *info = problem->tables[t];
    MG_TRY(mg_store_text(ctx, &draft->kept, name, &info->name));
    mg_plain upper = draft->tables[t];
    MG_TRY(MG_TAKE(ctx, &draft->scratch, upper.derived, 1));
    *upper.derived = (mg_derived){.is_share = true, .lower_half = t + 1};
    MG_TRY(mg_draft_add_table(ctx, draft, &upper));
    int scope[MG_MOST_ARITY], arity = layout->tables[t].arity;
    for (int i = 0; i < arity; i++) scope[i] = mg_scope(layout, t)[i];
    return mg_layout_add(ctx, layout, scope, arity);
}

static margent_error enlarge(margent_context *ctx, mg_draft *draft, double **values, size_t count,
                             size_t room)
{
    const double *old = *values;
    if (!old) return MARGENT_OK;
    MG_TRY(MG_TAKE(ctx, &draft->kept, *values, room));
    for (size_t i = 0; i < room; i++) (*values)[i] = i < count ? old[i] : NAN;
    return MARGENT_OK;
}

/* Gives a zone of the `old` shape room for the new tables, whose cells are unknown. */
static margent_error make_room(margent_context *ctx, mg_draft *draft, const mg_layout *old,
                               margent_problem *zone)
{
    size_t cells = draft->problem->layout.cell_count;
    const mg_range *ranges = zone->ranges;
    zone->layout = draft->problem->layout;
    zone->tables = draft->problem->tables;
    MG_TRY(enlarge(ctx, draft, &zone->p, old->cell_count, cells));
    MG_TRY(enlarge(ctx, draft, &zone->sigma, old->cell_count, cells));
    MG_TRY(enlarge(ctx, draft, &zone->printed, old->cell_count, cells));
    MG_TRY(enlarge(ctx, draft, &zone->scale, (size_t)old->table_count,
                   (size_t)zone->layout.table_count));
    if (!ranges) return MARGENT_OK;
    MG_TRY(mg_open_ranges(ctx, &draft->kept, cells, &zone->ranges));
    memcpy(zone->ranges, ranges, old->cell_count * sizeof *ranges);
    return MARGENT_OK;
}

static void move_high_ends(margent_problem *zone, int lower, int upper)
{
    const mg_table *tables = zone->layout.tables;
    zone->scale[upper] = zone->scale[lower];
    for (size_t i = 0; i < tables[lower].cell_count; i++) {
        size_t from = tables[lower].first_cell + i, to = tables[upper].first_cell + i;
        zone->sigma[to] = zone->sigma[from];
        if (!has_two_ends(zone, from)) continue;
        zone->ranges[to] = (mg_range){0, zone->ranges[from].high};
        zone->ranges[from].high = INFINITY;
    }
}

/* Each cell has one end left that matters. Its printed figure keeps its distance from that end. */
static void centre_cells(margent_problem *zone, int t)
{
    const mg_table *table = &zone->layout.tables[t];
    mg_targets targets = mg_problem_targets(zone);
    for (size_t c = table->first_cell; c < table->first_cell + table->cell_count; c++) {
        if (!mg_is_known(&targets, c)) continue;
        mg_range ends = mg_ends(&targets, c);
        double share = isfinite(ends.high) ? ends.high : ends.low;
        zone->ratios[c] = (mg_ratio){share, 1};
        zone->p[c] -= share;
        if (zone->printed) zone->printed[c] -= share;
        if (isnan(zone->p[c]))
            zone->ranges[c] =
                isfinite(ends.high) ? (mg_range){-INFINITY, 0} : (mg_range){0, INFINITY};
    }
}

static margent_error convert_zone(margent_context *ctx, mg_draft *draft, margent_problem *zone)
{
    MG_TRY(MG_TAKE(ctx, &draft->kept, zone->ratios, zone->layout.cell_count));
    for (int t = zone->layout.table_count - 1; t >= 0; t--) {
        const mg_derived *derived = draft->tables[t].derived;
        if (!derived || !derived->is_share) continue;
        if (derived->lower_half) move_high_ends(zone, derived->lower_half - 1, t);
        centre_cells(zone, t);
    }
    return MARGENT_OK;
}

margent_error mg_shares_to_ratios(margent_context *ctx, mg_draft *draft)
{
    margent_problem *problem = draft->problem;
    const mg_layout old = problem->layout; /* only its counts last */
    const mg_table_info *tables = problem->tables;
    bool free_total = false, shares = false;
    for (size_t z = 0; z < draft->zone_count; z++) free_total |= zone_of(draft, z)->totals.high > 0;
    for (int t = 0; t < old.table_count; t++) shares |= is_share(tables[t].unit);
    if (!free_total || !shares) return MARGENT_OK;
    MG_TRY(MG_TAKE(ctx, &draft->kept, problem->tables, 2 * (size_t)old.table_count));
    memcpy(problem->tables, tables, (size_t)old.table_count * sizeof *tables);
    draft->table_count = (size_t)old.table_count;
    for (int t = 0; t < old.table_count; t++) {
        if (!is_share(tables[t].unit)) continue;
        double cells = (double)problem->layout.tables[t].cell_count;
        if (cells * cells > MG_MOST_CELLS)
            return mg_fail_at(ctx, draft->tables[t].origin->path, 0,
                              "%s has too many shares for a total that is not exact; give `total=`",
                              tables[t].name);
        MG_TRY(MG_TAKE(ctx, &draft->scratch, draft->tables[t].derived, 1));
        draft->tables[t].derived->is_share = true;
        if (needs_upper_half(draft, t)) MG_TRY(add_upper_half(ctx, draft, t));
    }
    for (size_t z = 0; z < draft->zone_count; z++) {
        MG_TRY(make_room(ctx, draft, &old, zone_of(draft, z)));
        MG_TRY(convert_zone(ctx, draft, zone_of(draft, z)));
    }
    return MARGENT_OK;
}
