#include "io/read/areas.h"

#include "io/read/column.h"
#include "io/read/controls.h"
#include "io/read/terms.h"

typedef struct mg_area_list {
    mg_sheet sheet;
    int *columns; /* per level */
    int *areas;   /* zones x levels */
} mg_area_list;

/* The index of names has a group per level: for the zones their rows, and for the others the
 * numbers of the areas that have zones. */
static margent_error find(margent_context *ctx, mg_draft *draft, int level, const char *label,
                          int *number)
{
    MG_TRY(mg_field_key(ctx, &draft->scratch, label, &label));
    *number = mg_index_find(&draft->names, MG_AREA_LABELS + level, label);
    return MARGENT_OK;
}

static margent_error put(margent_context *ctx, mg_draft *draft, int level, const char *label,
                         int fresh, int *number)
{
    MG_TRY(mg_field_key(ctx, &draft->scratch, label, &label));
    return mg_index_put(ctx, &draft->names, MG_AREA_LABELS + level, label, fresh, number);
}

static const char *label_at(const mg_area_list *lookup, size_t row, int level)
{
    return mg_without_apostrophe(mg_field(&lookup->sheet, row, lookup->columns[level]));
}

/* Levels with more areas come first. */
static margent_error order_levels(margent_context *ctx, mg_draft *draft, int *count)
{
    const mg_sheet *sheet = &draft->lookup->sheet;
    int *columns = draft->lookup->columns;
    size_t *sizes;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, sizes, (size_t)sheet->width));
    *count = 1;
    for (int c = 0; c < sheet->width; c++) {
        const char *name = mg_column_name(sheet, c);
        if (c == columns[0] || !*name || mg_is_control(draft, name)) continue;
        mg_classes classes = {0};
        MG_TRY(mg_split_classes(ctx, &draft->scratch, sheet, c, &classes));
        sizes[c] = classes.count;
        int at = (*count)++;
        for (; at > 1 && sizes[columns[at - 1]] < sizes[c]; at--) columns[at] = columns[at - 1];
        columns[at] = c;
    }
    return MARGENT_OK;
}

margent_error mg_read_areas(margent_context *ctx, mg_draft *draft, const mg_sheet *sheet)
{
    margent_problem *problem = draft->problem;
    if (!draft->settings->by)
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "`areas=` needs `by=`, the zones' column");
    MG_TRY(mg_sheet_require_rows(ctx, sheet));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, draft->lookup, 1));
    mg_area_list *lookup = draft->lookup;
    lookup->sheet = *sheet;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, lookup->columns, (size_t)sheet->width));
    MG_TRY(mg_sheet_find(ctx, sheet, "`by=`", draft->settings->by, lookup->columns));
    MG_TRY(order_levels(ctx, draft, &problem->level_count));
    MG_TRY(MG_TAKE(ctx, &draft->kept, problem->levels, (size_t)problem->level_count));
    for (int l = 0; l < problem->level_count; l++)
        MG_TRY(mg_store_text(ctx, &draft->kept, mg_column_name(sheet, lookup->columns[l]),
                             &problem->levels[l].column));
    for (size_t r = 0; r < sheet->height; r++) {
        int first;
        MG_TRY(put(ctx, draft, 0, label_at(lookup, r, 0), (int)r, &first));
        for (int l = 1; first != (int)r && l < problem->level_count; l++)
            if (!mg_same_label(label_at(lookup, r, l), label_at(lookup, (size_t)first, l)))
                return mg_fail_at(ctx, sheet->path, sheet->lines[r],
                                  "%s %s lies in two areas: %s %s here, and %s on line %u",
                                  problem->levels[0].column, label_at(lookup, r, 0),
                                  problem->levels[l].column, label_at(lookup, r, l),
                                  label_at(lookup, (size_t)first, l), sheet->lines[first]);
    }
    return MARGENT_OK;
}

int mg_level_of(const mg_draft *draft, const char *column)
{
    for (int l = 1; l < draft->problem->level_count; l++)
        if (mg_same_label(draft->problem->levels[l].column, column)) return l;
    return 0;
}

margent_error mg_settings_for(margent_context *ctx, mg_draft *draft, const mg_sheet *sheet,
                              mg_settings *settings)
{
    bool found = false;
    *settings = *draft->settings;
    for (int l = 0; l < draft->problem->level_count; l++) {
        const char *column = draft->problem->levels[l].column;
        if (mg_sheet_column(sheet, column) < 0) continue;
        if (found) {
            mg_listed *coarser;
            MG_TRY(MG_TAKE(ctx, &draft->scratch, coarser, 1));
            *coarser = (mg_listed){.name = column, .next = settings->ignored};
            settings->ignored = coarser;
        } else {
            settings->by = column;
        }
        found = true;
    }
    return MARGENT_OK;
}

const int *mg_areas_of(const mg_draft *draft, size_t zone)
{
    return draft->lookup ? draft->lookup->areas + zone * (size_t)draft->problem->level_count : NULL;
}

static margent_error place_zone(margent_context *ctx, mg_draft *draft, size_t z, size_t row)
{
    const margent_problem *problem = draft->problem;
    int *areas = draft->lookup->areas + z * (size_t)problem->level_count;
    for (int l = 0; l < problem->level_count; l++) {
        mg_level *level = &problem->levels[l];
        const char *label = l ? label_at(draft->lookup, row, l) : draft->zone_labels[z];
        areas[l] = (int)level->area_count;
        if (l) MG_TRY(put(ctx, draft, l, label, areas[l], &areas[l]));
        if (areas[l] < (int)level->area_count) continue;
        level->first_zone[level->area_count] = z;
        MG_TRY(mg_store_text(ctx, &draft->kept, label, &level->labels[level->area_count++]));
    }
    return MARGENT_OK;
}

static margent_error place_zones(margent_context *ctx, mg_draft *draft)
{
    const margent_problem *problem = draft->problem;
    size_t zones = draft->zone_count, levels = (size_t)problem->level_count;
    MG_TRY(MG_TAKE(ctx, &draft->kept, draft->lookup->areas, zones * levels));
    for (size_t l = 0; l < levels; l++) {
        MG_TRY(MG_TAKE(ctx, &draft->kept, problem->levels[l].labels, zones));
        MG_TRY(MG_TAKE(ctx, &draft->kept, problem->levels[l].first_zone, zones));
    }
    mg_phrase lacking = {0};
    for (size_t z = 0; z < zones; z++) {
        int row;
        MG_TRY(find(ctx, draft, 0, draft->zone_labels[z], &row));
        if (row < 0)
            mg_phrase_list(&lacking, draft->zone_labels[z]);
        else
            MG_TRY(place_zone(ctx, draft, z, (size_t)row));
    }
    if (!lacking.items) return MARGENT_OK;
    return mg_fail_at(ctx, draft->lookup->sheet.path, 0, "there is no row for the %s %s",
                      problem->zone_column, lacking.text);
}

static margent_error match_axis(margent_context *ctx, mg_draft *draft, mg_axis *axis)
{
    const mg_level *level = &draft->problem->levels[axis->level];
    mg_phrase lacking = {0};
    MG_TRY(MG_TAKE(ctx, &draft->scratch, axis->state_of, (size_t)axis->count));
    for (int i = 0, area; i < axis->count; i++) {
        MG_TRY(find(ctx, draft, axis->level, axis->labels[i], &area));
        if (area < 0)
            mg_phrase_list(&lacking, axis->labels[i]);
        else
            axis->state_of[i] = (int)level->first_zone[area];
    }
    if (!lacking.items) return MARGENT_OK;
    return mg_fail_at(ctx, axis->origin->path, 0, "%s puts no %s of the tables in the %s %s",
                      draft->lookup->sheet.path, draft->problem->zone_column, level->column,
                      lacking.text);
}

margent_error mg_match_areas(margent_context *ctx, mg_draft *draft)
{
    if (!draft->lookup) return MARGENT_OK;
    if (!draft->zone_labels)
        return mg_fail(ctx, MARGENT_ERROR_INPUT, "no table has the column \"%s\" of `by=`",
                       draft->settings->by);
    MG_TRY(place_zones(ctx, draft));
    for (const mg_plain *t = draft->tables; t < draft->tables + draft->table_count; t++)
        for (int i = 0; i < t->arity; i++)
            if (t->axes[i]->level && !t->axes[i]->state_of)
                MG_TRY(match_axis(ctx, draft, t->axes[i]));
    const margent_problem *problem = draft->problem;
    mg_phrase levels = {0};
    for (const mg_level *l = problem->levels; l < problem->levels + problem->level_count; l++) {
        mg_phrase item = {0};
        mg_phrase_add(&item, "%zu of %s", l->area_count, l->column);
        mg_phrase_list(&levels, item.text);
    }
    size_t rows = draft->lookup->sheet.height;
    if (rows > draft->zone_count)
        mg_phrase_add(&levels, "; %zu more row%s not used", rows - draft->zone_count,
                      mg_plural(rows - draft->zone_count));
    return mg_draft_note(ctx, draft, "%s: the areas, %s.", draft->lookup->sheet.path, levels.text);
}

static bool has_table(const margent_problem *problem, int level)
{
    for (int t = 0; t < problem->layout.table_count; t++)
        if (problem->tables[t].level == level) return true;
    return false;
}

margent_error mg_require_nesting(margent_context *ctx, const mg_draft *draft)
{
    const mg_level *levels = draft->problem->levels;
    for (int fine = 0, l = 1; l < draft->problem->level_count; l++) {
        if (!has_table(draft->problem, l)) continue;
        for (size_t z = 0; z < draft->zone_count; z++) {
            const int *own = mg_areas_of(draft, z);
            const int *first = mg_areas_of(draft, levels[fine].first_zone[own[fine]]);
            if (own[l] != first[l])
                return mg_fail_at(
                    ctx, draft->lookup->sheet.path, 0,
                    "areas with tables must nest, but %s %s lies in two: %s %s and %s",
                    levels[fine].column, levels[fine].labels[own[fine]], levels[l].column,
                    levels[l].labels[first[l]], levels[l].labels[own[l]]);
        }
        fine = l;
    }
    return MARGENT_OK;
}

margent_error mg_find_record_areas(margent_context *ctx, mg_draft *draft, int *level, int **area_of)
{
    const mg_records *records = &draft->problem->records;
    size_t width = (size_t)records->column_count, column = 0;
    *level = 0;
    for (size_t c = 0; c < width; c++) {
        int l = mg_level_of(draft, records->column_names[c]);
        if (!l || (*level && *level < l)) continue;
        *level = l;
        column = c;
    }
    if (!*level) return MARGENT_OK;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, *area_of, records->count));
    for (size_t r = 0; r < records->count; r++)
        MG_TRY(find(ctx, draft, *level, records->fields[r * width + column], &(*area_of)[r]));
    return MARGENT_OK;
}
