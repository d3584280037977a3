#include "io/write/tables.h"

#include <string.h>

#include "io/write/documents.h"
#include "io/write/json.h"
#include "margent/result.h"
#include "task/gaps.h"

mg_table_source mg_given_tables(const margent_problem *problem)
{
    mg_table_source source = {.problem = problem};
    for (int t = 0; t < problem->layout.table_count; t++)
        source.any_sigma |= problem->tables[t].has_sigma;
    return source;
}

mg_table_source mg_repaired_tables(const margent_result *result)
{
    mg_table_source source = mg_given_tables(result->problem);
    source.result = result;
    return source;
}

static mg_table_source in_zone(mg_table_source source, size_t zone)
{
    const margent_problem *zones = source.problem->zones;
    if (zones && mg_has_zones(source.problem)) source.problem = &zones[zone];
    if (source.result) source.result = mg_zone(source.result, zone);
    return source;
}

/* The cell's ends in the unit that `scale` gives. A repair leaves the range of a cell within it. */
static mg_range cell_ends(const mg_table_source *source, size_t cell, double scale)
{
    double value = source->result ? mg_repaired_value(source->result, cell, scale) : NAN;
    if (!isnan(value)) return (mg_range){value, value};
    mg_range ends = mg_given_ends(source->problem, cell);
    return (mg_range){isinf(ends.low) ? ends.low : mg_denoise(ends.low * scale),
                      isinf(ends.high) ? ends.high : mg_denoise(ends.high * scale)};
}

static double sigma_of(const margent_problem *problem, size_t cell, double scale)
{
    if (!problem->noisy && problem->sigma[cell] != 0) return NAN;
    double share = mg_is_ratio(problem, cell) ? problem->ratios[cell].share : 1;
    return mg_denoise(problem->sigma[cell] / share * scale);
}

static bool is_range(mg_range ends)
{
    return ends.low < ends.high && (isfinite(ends.low) || isfinite(ends.high));
}

static bool has_ranges(const margent_problem *problem, int table)
{
    const mg_table *shape = &problem->layout.tables[table];
    for (size_t z = 0; z < (mg_has_zones(problem) ? problem->zone_count : 1); z++) {
        const mg_range *ranges = (mg_has_zones(problem) ? &problem->zones[z] : problem)->ranges;
        for (size_t i = 0; ranges && i < shape->cell_count; i++)
            if (is_range(ranges[shape->first_cell + i])) return true;
    }
    return false;
}

/* As the readers take it. A spreadsheet would turn 1-4 into a date. */
static const char *spell_ends(mg_pool *pool, mg_range ends)
{
    char text[2 * MG_NUMBER_SIZE + 8], *at = text;
    if (isfinite(ends.low) != isfinite(ends.high)) at = stpcpy(at, isinf(ends.low) ? "<=" : ">=");
    if (isfinite(ends.low)) at += mg_format_number(ends.low, at);
    if (isfinite(ends.high) && ends.low < ends.high) {
        if (isfinite(ends.low)) at = stpcpy(at, " to ");
        at += mg_format_number(ends.high, at);
    }
    *at = '\0';
    return mg_pool_text(pool, text);
}

/* Among tables that have sigmas, a held one must show its 0, and any other those of the zeros that
 * it left out, or they could not be read again. */
static bool shows_sigma(const mg_table_source *source, int table)
{
    const mg_table_info *info = &source->problem->tables[table];
    return info->has_sigma || source->problem->noisy || (info->held && source->any_sigma);
}

void mg_frame_add_zones(margent_frame *frame, const margent_problem *problem)
{
    if (!mg_has_zones(problem)) return;
    const char **labels = MG_NEW(&frame->pool, const char *, problem->zone_count);
    for (size_t z = 0; labels && z < problem->zone_count; z++)
        labels[z] = problem->zones[z].zone_label;
    mg_frame_add_labels(frame, problem->zone_column, labels, problem->zone_count);
}

/* A variable may be called p or count. The readers know a second name for each. */
static const char *value_name(const margent_frame *frame, mg_unit unit)
{
    if (unit == MG_UNIT_PERCENT) return "percent";
    if (unit == MG_UNIT_COUNT) return mg_frame_has_column(frame, "count") ? "frequency" : "count";
    return mg_frame_has_column(frame, "p") ? "probability" : "p";
}

/* A table with ranges has its values as `texts`, with a place per row. The cells of missing answers
 * are left out: read again, they would drop the records with gaps. */
static margent_error add_cells(margent_context *ctx, margent_frame *frame,
                               const mg_table_source *source, int t, int zone, const char **texts)
{
    const margent_problem *problem = source->problem;
    const mg_table *table = &problem->layout.tables[t];
    size_t next = frame->row_count, count = 0;
    for (size_t i = 0; i < table->cell_count; i++) count += !mg_is_gap_cell(problem, t, i);
    MG_TRY(mg_frame_grow(ctx, frame, count));
    for (size_t i = 0; i < table->cell_count; i++) {
        if (mg_is_gap_cell(problem, t, i)) continue;
        size_t row = next++;
        int *codes = mg_frame_codes(frame, row);
        double *numbers = mg_frame_numbers(frame, row);
        size_t cell = table->first_cell + i;
        if (frame->code_width > table->arity) *codes++ = zone;
        mg_cell_codes(problem->layout.states, mg_scope(&problem->layout, t), table->arity, i,
                      codes);
        mg_range ends = cell_ends(source, cell, problem->scale[t]);
        bool known = isfinite(ends.low) || isfinite(ends.high);
        if (texts)
            texts[row] = spell_ends(&frame->pool, ends);
        else
            *numbers++ = known ? ends.low : NAN;
        if (shows_sigma(source, t))
            *numbers++ = known ? sigma_of(problem, cell, problem->scale[t]) : NAN;
        for (int k = 0; k < MG_CENTRE_SLOTS; k++)
            if (problem->tables[t].has_centre[k]) *numbers++ = problem->centres[cell].of[k];
    }
    return mg_pool_check(ctx, &frame->pool);
}

static bool is_by_areas(const margent_problem *problem, int table)
{
    return mg_has_zones(problem) && problem->tables[table].level;
}

static margent_error table_columns(margent_context *ctx, const mg_table_source *source, int table,
                                   margent_frame **frame, const char ***texts)
{
    const margent_problem *problem = source->problem;
    const mg_layout *layout = &problem->layout;
    int arity = layout->tables[table].arity;
    MG_TRY(mg_frame_new(ctx, arity + 3 + MG_CENTRE_SLOTS, frame));
    if (is_by_areas(problem, table)) {
        const mg_level *level = &problem->levels[problem->tables[table].level];
        mg_frame_add_labels(*frame, level->column, level->labels, level->area_count);
    } else {
        mg_frame_add_zones(*frame, problem);
    }
    mg_frame_add_variables(*frame, problem->variables, layout->states, mg_scope(layout, table),
                           arity);
    const char *name = problem->tables[table].heading;
    if (!name) name = value_name(*frame, problem->tables[table].unit);
    if (has_ranges(problem, table)) {
        size_t zones = mg_has_zones(problem) ? problem->zone_count : 1;
        *texts = MG_NEW(&(*frame)->pool, const char *, zones * layout->tables[table].cell_count);
        if (!*texts) return mg_frame_done(frame, mg_out_of_memory(ctx));
        mg_frame_add_texts(*frame, name, *texts, 1);
    } else {
        mg_frame_add_numbers(*frame, name);
    }
    if (shows_sigma(source, table)) mg_frame_add_numbers(*frame, "sigma");
    for (int k = 0; k < MG_CENTRE_SLOTS; k++)
        if (problem->tables[table].has_centre[k])
            mg_frame_add_numbers(*frame, mg_centre_name(k + 1));
    return MARGENT_OK;
}

margent_error mg_table_frame(margent_context *ctx, const mg_table_source *source, int table,
                             margent_frame **frame)
{
    const margent_problem *problem = source->problem;
    margent_error err = MARGENT_OK;
    const char **texts = NULL;
    *frame = NULL;
    if (table < 0 || table >= problem->layout.table_count)
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "there is no table %d", table);
    for (size_t z = 0; !err && z < (mg_has_zones(problem) ? problem->zone_count : 1); z++) {
        mg_table_source zone = in_zone(*source, z);
        if (zone.result && !mg_repaired_cells(zone.result)) continue;
        if (!mg_keeps_figures(zone.problem, table)) continue;
        int place = is_by_areas(problem, table) ? zone.problem->areas[problem->tables[table].level]
                                                : (int)z;
        if (!*frame) MG_TRY(table_columns(ctx, source, table, frame, &texts));
        err = add_cells(ctx, *frame, &zone, table, place, texts);
    }
    return mg_frame_done(frame, err);
}

margent_error margent_result_table(margent_context *ctx, const margent_result *result, int table,
                                   margent_frame **frame)
{
    MG_CHARGE_TO(ctx);
    mg_table_source source = mg_repaired_tables(result);
    return mg_table_frame(ctx, &source, table, frame);
}

margent_error margent_result_certificate(margent_context *ctx, const margent_result *result,
                                         int table, margent_frame **frame)
{
    MG_CHARGE_TO(ctx);
    *frame = NULL;
    if (!result->conflict_weights) return MARGENT_OK;
    return mg_frame_of_table(ctx, result->problem->variables, &result->problem->layout, table,
                             "weight", result->conflict_weights, frame);
}

margent_error margent_problem_table(margent_context *ctx, const margent_problem *problem, int table,
                                    margent_frame **frame)
{
    MG_CHARGE_TO(ctx);
    mg_table_source source = mg_given_tables(problem);
    return mg_table_frame(ctx, &source, table, frame);
}

static void put_ends(mg_writer *writer, mg_range ends)
{
    if (is_range(ends))
        mg_json_numbers(writer, (double[]){ends.low, ends.high}, 2);
    else
        mg_json_number(writer, ends.low);
}

/* The format has one total, so a table on any other scale is written as probabilities. Zones have
 * no common total, and keep their counts. */
static bool shows_counts(const margent_problem *problem, int t)
{
    return problem->tables[t].unit == MG_UNIT_COUNT &&
           (mg_has_zones(problem) || problem->scale[t] == problem->total);
}

/* The figures of the table's cell `i`, counting through one zone after another. */
static mg_range figures_at(const mg_table_source *source, int t, size_t i, double *sigma)
{
    const mg_table *table = &source->problem->layout.tables[t];
    mg_table_source zone = in_zone(*source, i / table->cell_count);
    size_t cell = table->first_cell + i % table->cell_count;
    bool scaled = shows_counts(source->problem, t) || source->problem->tables[t].heading;
    double scale = scaled ? zone.problem->scale[t] : 1;
    if (sigma) *sigma = sigma_of(zone.problem, cell, scale);
    return cell_ends(&zone, cell, scale);
}

/* As in add_cells(). */
static bool is_left_out(const margent_problem *problem, int t, size_t i)
{
    size_t cells = problem->layout.tables[t].cell_count;
    return mg_is_gap_cell(problem, t, i % cells) ||
           (is_by_areas(problem, t) && !mg_keeps_figures(&problem->zones[i / cells], t));
}

static void put_sigma(mg_writer *writer, const mg_table_source *source, int t, size_t count)
{
    double common, sigma;
    bool list = false;
    figures_at(source, t, 0, &common);
    for (size_t i = 1; i < count && !list; i++) {
        figures_at(source, t, i, &sigma);
        list = sigma != common && !is_left_out(source->problem, t, i);
    }
    mg_json_field(writer, "sigma");
    for (size_t i = 0; i < (list ? count : 1); i++) {
        if (is_left_out(source->problem, t, i)) continue;
        mg_put(writer, i ? ", " : list ? "[" : "");
        figures_at(source, t, i, &sigma);
        mg_json_number(writer, sigma);
    }
    if (list) mg_put(writer, "]");
}

static void put_centres(mg_writer *writer, const mg_table_source *source, int t, size_t count,
                        int k)
{
    const mg_table *table = &source->problem->layout.tables[t];
    mg_json_field(writer, mg_centre_name(k + 1));
    for (size_t i = 0; i < count; i++) {
        if (is_left_out(source->problem, t, i)) continue;
        const margent_problem *zone = in_zone(*source, i / table->cell_count).problem;
        mg_put(writer, i ? ", " : "[");
        mg_json_number(writer, zone->centres[table->first_cell + i % table->cell_count].of[k]);
    }
    mg_put(writer, "]");
}

static void put_table(mg_writer *writer, const mg_table_source *source, int t)
{
    const margent_problem *problem = source->problem;
    const mg_table_info *info = &problem->tables[t];
    size_t count =
        problem->layout.tables[t].cell_count * (mg_has_zones(problem) ? problem->zone_count : 1);
    mg_json_open_table(writer, info->name, problem->variables, &problem->layout, t, problem);
    if (info->heading) {
        mg_json_field(writer, "of");
        mg_json_string(writer, info->of);
    }
    mg_json_field(writer, info->heading              ? mg_moment_name(info->unit)
                          : shows_counts(problem, t) ? "count"
                                                     : "p");
    for (size_t i = 0; i < count; i++) {
        if (is_left_out(problem, t, i)) continue;
        mg_put(writer, i ? ", " : "[");
        put_ends(writer, figures_at(source, t, i, NULL));
    }
    mg_put(writer, "]");
    if (count && shows_sigma(source, t)) put_sigma(writer, source, t, count);
    for (int k = 0; k < MG_CENTRE_SLOTS; k++)
        if (info->has_centre[k]) put_centres(writer, source, t, count, k);
    mg_put(writer, "}");
}

static void put_problem(mg_writer *writer, mg_table_source source)
{
    const margent_problem *problem = source.problem;
    bool free_total = problem->totals.high > 0, general = free_total;
    for (int t = 0; t < problem->layout.table_count; t++)
        general |= has_ranges(problem, t) || problem->tables[t].heading;
    mg_json_begin_version(writer, "problem", general ? 2 : 1);
    mg_json_variables(writer, problem->variables, &problem->layout, problem);
    if (!mg_has_zones(problem) && !isnan(problem->total) && !problem->own_scale) {
        mg_json_member(writer, "total");
        put_ends(writer, mg_total_range(problem));
    }
    mg_json_member(writer, "tables");
    mg_put(writer, "[");
    for (int t = 0; t < problem->layout.table_count; t++) {
        mg_json_line(writer, (size_t)t);
        put_table(writer, &source, t);
    }
    mg_put(writer, "]");
    mg_json_end(writer);
}

margent_error mg_put_marginals(margent_context *ctx, mg_writer *writer,
                               const margent_result *result)
{
    (void)ctx;
    put_problem(writer, mg_repaired_tables(result));
    return MARGENT_OK;
}

margent_error margent_problem_json(margent_context *ctx, const margent_problem *problem,
                                   char **text)
{
    MG_CHARGE_TO(ctx);
    mg_writer writer = {0};
    put_problem(&writer, mg_given_tables(problem));
    return mg_writer_take(ctx, &writer, MARGENT_OK, text);
}
