#include "io/write/ranges.h"

#include <stdlib.h>

#include "io/write/page.h"

enum { MOST_NAMED = 20, MOST_TABLES = 12 };

/* A listed range. Its table is -1 for the cross-classification. Starts as {0}. */
typedef struct place {
    int table;
    size_t cell, next;
} place;

static bool next_range(const margent_result *zone, place *at)
{
    const mg_layout *layout = &zone->problem->layout;
    if (!mg_is_audit(zone)) {
        *at = (place){-1, at->next, at->next + 1};
        return (double)at->cell <
               mg_scope_cells(layout->states, zone->options.over, zone->options.over_count);
    }
    while ((at->cell = at->next++) < layout->cell_count) {
        while (at->cell - layout->tables[at->table].first_cell >=
               layout->tables[at->table].cell_count)
            at->table++;
        if (mg_is_audited(zone->problem, at->table, at->cell)) return true;
    }
    return false;
}

static bool is_settled(const margent_result *zone, size_t cell)
{
    return zone->high[cell] - zone->low[cell] <= 2 * zone->options.tolerance;
}

/* In the input's unit. */
static mg_range range_at(const margent_result *zone, place at)
{
    double scale = at.table < 0 ? mg_common_scale(zone->problem) : zone->problem->scale[at.table];
    double slack = mg_slack(zone, 0) * scale;
    return (mg_range){mg_tidy(zone->low[at.cell] * scale, slack),
                      mg_tidy(zone->high[at.cell] * scale, slack)};
}

double mg_disclosed(const margent_result *result)
{
    double count = NAN;
    for (size_t z = 0; mg_is_audit(result) && z < mg_zone_count(result); z++) {
        const margent_result *zone = mg_zone(result, z);
        if (!zone->low || !mg_shows_distribution(zone)) continue;
        count = fmax(count, 0);
        for (place at = {0}; next_range(zone, &at);) count += is_settled(zone, at.cell);
    }
    return count;
}

void mg_frame_add_cells(margent_frame *frame, const margent_problem *problem)
{
    const mg_layout *layout = &problem->layout;
    const char **tables = MG_NEW(&frame->pool, const char *, layout->table_count);
    const char **cells = MG_NEW(&frame->pool, const char *, layout->cell_count);
    mg_writer label = {0};
    for (int t = 0; tables && cells && t < layout->table_count; t++) {
        const mg_table *table = &layout->tables[t];
        tables[t] = problem->tables[t].name;
        for (size_t i = 0; i < table->cell_count; i++) {
            label.length = 0;
            mg_put_states(&label, problem, mg_scope(layout, t), table->arity, i);
            cells[table->first_cell + i] = mg_pool_text(&frame->pool, mg_writer_text(&label));
        }
    }
    frame->pool.failed |= label.error != 0;
    free(label.data);
    mg_frame_add_labels(frame, "table", tables, (size_t)layout->table_count);
    mg_frame_add_labels(frame, "cell", cells, layout->cell_count);
}

void mg_range_columns(margent_frame *frame, const margent_result *result)
{
    const margent_problem *problem = result->problem;
    const mg_layout *layout = &problem->layout;
    if (mg_is_audit(result)) {
        mg_frame_add_cells(frame, problem);
    } else {
        mg_frame_add_variables(frame, problem->variables, layout->states, result->options.over,
                               result->options.over_count);
    }
    mg_frame_add_numbers(frame, "min");
    mg_frame_add_numbers(frame, "max");
}

margent_error mg_fill_ranges(margent_context *ctx, margent_frame *frame, const margent_result *zone)
{
    int width = mg_is_audit(zone) ? 2 : zone->options.over_count;
    size_t row = frame->row_count, count = 0;
    for (place at = {0}; next_range(zone, &at);) count++;
    MG_TRY(mg_frame_grow(ctx, frame, count));
    for (place at = {0}; next_range(zone, &at); row++) {
        int *codes = mg_frame_codes(frame, row) + frame->code_width - width;
        mg_range range = range_at(zone, at);
        if (at.table < 0) {
            mg_cell_codes(zone->problem->layout.states, zone->options.over, width, at.cell, codes);
        } else {
            codes[0] = at.table;
            codes[1] = (int)at.cell;
        }
        mg_frame_numbers(frame, row)[0] = range.low;
        mg_frame_numbers(frame, row)[1] = range.high;
    }
    return MARGENT_OK;
}

static void put_range(mg_writer *writer, const margent_result *zone, place at)
{
    const margent_problem *problem = zone->problem;
    mg_range range = range_at(zone, at);
    if (at.table < 0)
        mg_put_states(writer, problem, zone->options.over, zone->options.over_count, at.cell);
    else
        mg_put_cell(writer, problem, at.table,
                    at.cell - problem->layout.tables[at.table].first_cell);
    if (is_settled(zone, at.cell))
        mg_putf(writer, " is %s", mg_figure(range.high).text);
    else
        mg_putf(writer, ": %s to %s", mg_figure_beside(range.low, range.high).text,
                mg_figure_beside(range.high, range.low).text);
}

static void put_disclosed(mg_writer *writer, const margent_result *result, size_t settled)
{
    size_t named = 0;
    for (size_t z = 0; z < mg_zone_count(result); z++) {
        const margent_result *zone = mg_zone(result, z);
        if (!zone->low || !mg_shows_distribution(zone)) continue;
        for (place at = {0}; named < MOST_NAMED && next_range(zone, &at);) {
            if (!is_settled(zone, at.cell)) continue;
            named++;
            mg_put(writer, "    ");
            if (result->zones) mg_put_label(writer, zone->problem->zone_label);
            if (result->zones) mg_put(writer, ": ");
            put_range(writer, zone, at);
            mg_put(writer, "\n");
        }
    }
    if (named < settled) mg_putf(writer, "    and %zu more\n", settled - named);
}

void mg_put_ranges(mg_writer *writer, const margent_result *result)
{
    size_t cells = 0, settled = 0;
    place widest = {0};
    double most = 0;
    for (size_t z = 0; z < mg_zone_count(result); z++) {
        const margent_result *zone = mg_zone(result, z);
        if (!zone->low || !mg_shows_distribution(zone)) continue;
        for (place at = {0}; next_range(zone, &at); cells++) {
            settled += is_settled(zone, at.cell);
            if (zone->high[at.cell] - zone->low[at.cell] <= most) continue;
            most = zone->high[at.cell] - zone->low[at.cell];
            widest = at;
        }
    }
    if (!mg_is_audit(result)) {
        mg_putf(writer, "  The tables settle %zu of the %zu cells exactly.", settled, cells);
    } else if (!cells) {
        mg_put(writer, "  No cell is unknown or a range.\n");
    } else {
        mg_putf(writer, "  The release gives away %s%zu of its %zu unknown or ranged cell%s%s\n",
                mg_is_answered(result) ? "" : "at least ", settled, cells, mg_plural(cells),
                settled ? ":" : ".");
        put_disclosed(writer, result, settled);
    }
    if (settled < cells && !result->zones) {
        mg_put(writer, mg_is_audit(result) ? "  " : " ");
        mg_put(writer, "The widest range is that of ");
        put_range(writer, result, widest);
        mg_put(writer, ".\n");
    } else if (!mg_is_audit(result)) {
        mg_put(writer, "\n");
    }
}

/* The ranges are shown as the cells of a problem of their own. */
margent_error mg_put_range_tables(margent_context *ctx, mg_writer *writer,
                                  const margent_result *result)
{
    if (!result->low || !mg_shows_distribution(result)) return MARGENT_OK;
    margent_error err = MARGENT_OK;
    margent_problem shown = *result->problem;
    mg_pool pool = {0};
    mg_layout crossed = {0};
    double scale = mg_common_scale(&shown);
    mg_table_info info = {.name = "Crossed",
                          .unit = !isnan(shown.total) ? MG_UNIT_COUNT
                                  : scale > 1         ? MG_UNIT_PERCENT
                                                      : MG_UNIT_PROBABILITY};
    if (!mg_is_audit(result)) {
        MG_CHECK(mg_layout_init(ctx, &crossed, shown.layout.variable_count, shown.layout.states));
        MG_CHECK(mg_layout_add(ctx, &crossed, result->options.over, result->options.over_count));
        shown.layout = crossed;
        shown.tables = &info;
        shown.scale = &scale;
        shown.ratios = NULL;
    }
    size_t cells = shown.layout.cell_count;
    bool *marked = MG_NEW(&pool, bool, cells);
    double *interest = MG_NEW(&pool, double, shown.layout.table_count);
    shown.p = MG_COPY(&pool, double, result->low, cells);
    shown.ranges = MG_NEW(&pool, mg_range, cells);
    shown.printed = NULL;
    MG_CHECK(mg_pool_check(ctx, &pool));
    for (place at = {0}; next_range(result, &at);) {
        bool settled = is_settled(result, at.cell);
        marked[at.cell] = settled && mg_is_audit(result);
        interest[at.table < 0 ? 0 : at.table] += settled ? (double)cells : 1;
        shown.ranges[at.cell] = (mg_range){result->low[at.cell], result->high[at.cell]};
        if (!settled) shown.p[at.cell] = NAN;
    }
    mg_ranking chosen = {.limit = MOST_TABLES};
    for (int t = 0; t < shown.layout.table_count; t++)
        if (interest[t] > 0) mg_rank(&chosen, (size_t)t, interest[t]);
    if (!chosen.count) goto done;
    mg_putf(
        writer,
        "<h2>Ranges</h2>\n<p class=\"soft\">What the tables leave for each cell; bounds.csv has "
        "them all.%s</p>\n<div class=\"row\" id=\"ranges\">\n",
        mg_disclosed(result) > 0 ? " A red frame marks the cells that are given away." : "");
    margent_result view = {
        .problem = &shown, .options = result->options, .status = MARGENT_CONSISTENT};
    for (int i = 0; i < chosen.count; i++)
        mg_put_heat_map(writer, &view, marked, (int)chosen.items[i]);
    mg_put(writer, "</div>\n");
done:
    mg_layout_free(&crossed);
    mg_pool_free(&pool);
    return err;
}
