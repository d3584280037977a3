#include "io/read/tabulate.h"

#include <math.h>

#include "base/sum.h"
#include "io/read/column.h"
#include "io/read/csv.h"
#include "io/read/terms.h"

typedef struct counting {
    margent_context *ctx;
    mg_draft *draft;
    const mg_origin *origin;
    mg_sheet sheet;
    int weight, zone;    /* columns, or -1 */
    int *columns, count; /* those in use, each with an axis */
    int *place_of;       /* for each column of the sheet, its place among them plus one */
    mg_axis *axes;
    mg_rows rows;    /* distinct, over the columns in use */
    size_t *row_of;  /* per record, if there are means or sums */
    double *weights; /* likewise */
    double cells;    /* in the tables so far */
} counting;

static int use_column(counting *c, int column)
{
    if (!c->place_of[column]) {
        c->columns[c->count++] = column;
        c->place_of[column] = c->count;
    }
    return c->place_of[column] - 1;
}

/* Adds a table over these places, and the zone, whose cells are counted later. */
static margent_error plan_table(counting *c, const int *places, int count)
{
    mg_plain table = {.origin = c->origin, .of_several = true};
    if (count >= MG_MOST_ARITY || c->draft->table_count == MG_MOST_MADE_TABLES)
        return mg_fail_at(c->ctx, c->sheet.path, 0,
                          "the limits are %d tables, each of fewer than %d variables",
                          MG_MOST_MADE_TABLES, MG_MOST_ARITY);
    MG_TRY(MG_TAKE(c->ctx, &c->draft->scratch, table.axes, (size_t)count + 1));
    if (c->zone >= 0) table.axes[table.arity++] = &c->axes[use_column(c, c->zone)];
    for (int i = 0; i < count; i++) table.axes[table.arity++] = &c->axes[places[i]];
    return mg_draft_add_table(c->ctx, c->draft, &table);
}

/* Adds the wanted means and sums within each table so far, or of all records if there is none. */
static margent_error plan_moments(counting *c)
{
    mg_draft *draft = c->draft;
    size_t tables = draft->table_count;
    for (const mg_wanted_moment *w = draft->settings->wanted; w; w = w->next) {
        mg_unit unit = w->is_sum ? MG_UNIT_SUM : MG_UNIT_MEAN;
        mg_derived *derived;
        MG_TRY(mg_describe_moment(c->ctx, draft, c->sheet.path, 0, unit, w->of, &derived));
        for (size_t t = 0; t < tables || !t; t++) {
            MG_TRY(tables ? mg_draft_add_table(c->ctx, draft, (mg_plain[]){draft->tables[t]})
                          : plan_table(c, NULL, 0));
            draft->tables[draft->table_count - 1].unit = unit;
            draft->tables[draft->table_count - 1].derived = derived;
        }
    }
    return MARGENT_OK;
}

static margent_error plan_listed(counting *c, const char *list)
{
    const char **names;
    int count, *places, kept = 0;
    MG_TRY(mg_split_list(c->ctx, list, &c->draft->scratch_pool, &names, &count));
    MG_TRY(MG_TAKE(c->ctx, &c->draft->scratch, places, (size_t)count));
    for (int i = 0, column; i < count; i++) {
        MG_TRY(mg_sheet_find(c->ctx, &c->sheet, "`over=`", names[i], &column));
        if (column != c->zone) places[kept++] = use_column(c, column);
    }
    return plan_table(c, places, kept);
}

static margent_error plan_all(counting *c, int size)
{
    int *free_places, *chosen, *places, count = 0;
    MG_TRY(MG_TAKE(c->ctx, &c->draft->scratch, free_places, (size_t)c->sheet.width));
    for (int column = c->sheet.numbering; column < c->sheet.width; column++)
        if (column != c->weight && column != c->zone &&
            !mg_is_term(c->draft, mg_column_name(&c->sheet, column)))
            free_places[count++] = use_column(c, column);
    if (size > count)
        return mg_fail(c->ctx, MARGENT_ERROR_USAGE, "`all=%d`: %s has only %d variable%s", size,
                       c->sheet.path, count, mg_plural((size_t)count));
    MG_TRY(MG_TAKE(c->ctx, &c->draft->scratch, chosen, (size_t)size));
    MG_TRY(MG_TAKE(c->ctx, &c->draft->scratch, places, (size_t)size));
    for (int i = 0; i < size; i++) chosen[i] = i;
    for (;;) {
        for (int i = 0; i < size; i++) places[i] = free_places[chosen[i]];
        MG_TRY(plan_table(c, places, size));
        int moved = size - 1;
        while (moved >= 0 && chosen[moved] == count - size + moved) moved--;
        if (moved < 0) return MARGENT_OK;
        chosen[moved]++;
        for (int i = moved + 1; i < size; i++) chosen[i] = chosen[i - 1] + 1;
    }
}

static margent_error read_rows(counting *c)
{
    const mg_sheet *sheet = &c->sheet;
    c->rows.width = c->count;
    MG_TRY(mg_rows_reserve(c->ctx, &c->rows, sheet->height));
    c->rows.count = sheet->height;
    MG_TRY(mg_code_columns(c->ctx, &c->draft->scratch, sheet, c->columns, c->count, MG_CODE_RECORDS,
                           c->axes, c->rows.states));
    MG_TRY(mg_read_weights(c->ctx, sheet, c->weight, c->rows.weight));
    MG_TRY(mg_draft_add_axes(c->ctx, c->draft, c->origin, c->axes, c->count));
    if (c->draft->settings->wanted) {
        MG_TRY(MG_TAKE(c->ctx, &c->draft->scratch, c->row_of, sheet->height));
        MG_TRY(MG_TAKE(c->ctx, &c->draft->scratch, c->weights, sheet->height));
        for (size_t r = 0; r < sheet->height; r++) c->weights[r] = c->rows.weight[r];
    }
    return mg_rows_merge(c->ctx, &c->rows, c->row_of);
}

static margent_error measure(counting *c, mg_plain *table)
{
    double cells = 1;
    for (int i = 0; i < table->arity; i++) cells *= table->axes[i]->count;
    c->cells += cells;
    if (c->cells > MG_MOST_CELLS)
        return mg_fail_at(c->ctx, c->sheet.path, 0,
                          "the tables would have more cells than the limit of %d; leave out any "
                          "column of identifiers or measurements",
                          MG_MOST_CELLS);
    table->count = (size_t)cells;
    return MARGENT_OK;
}

static size_t cell_of(const counting *c, const mg_plain *table, size_t distinct)
{
    const int *row = mg_row(&c->rows, distinct);
    size_t cell = 0;
    for (int i = 0; i < table->arity; i++)
        cell = cell * (size_t)table->axes[i]->count + (size_t)row[table->axes[i] - c->axes];
    return cell;
}

/* Replaces a table's counts by its means or sums. */
static margent_error sum_table(counting *c, mg_plain *table)
{
    const mg_derived *derived = table->derived;
    const char *option = table->unit == MG_UNIT_SUM ? "`sum=`" : "`mean=`";
    size_t width = (size_t)derived->term_count;
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    int *columns = MG_NEW(&pool, int, width);
    double *numbers = MG_NEW(&pool, double, c->sheet.height *width);
    mg_sum *sums = MG_NEW(&pool, mg_sum, table->count);
    MG_CHECK(mg_pool_check(c->ctx, &pool));
    for (size_t i = 0; i < width; i++)
        MG_CHECK(mg_sheet_find(c->ctx, &c->sheet, option, derived->terms[i].name, &columns[i]));
    MG_CHECK(mg_read_measurements(c->ctx, &c->sheet, columns, derived->term_count, numbers, NULL));
    for (size_t r = 0; r < c->sheet.height; r++) {
        double value = c->weights[r];
        for (size_t i = 0; i < width; i++)
            value *= pow(numbers[r * width + i], derived->terms[i].power);
        mg_sum_add(&sums[cell_of(c, table, c->row_of[r])], value);
    }
    for (size_t i = 0; i < table->count; i++) {
        double divisor = table->unit == MG_UNIT_SUM ? 1 : table->values[i];
        table->values[i] = divisor > 0 ? mg_sum_value(sums[i]) / divisor : NAN;
    }
done:
    mg_pool_free(&pool);
    return err;
}

static margent_error count_table(counting *c, mg_plain *table)
{
    if (mg_should_stop(c->ctx))
        return mg_fail(c->ctx, MARGENT_ERROR_STOPPED, "stopped while counting %s", c->sheet.path);
    MG_TRY(MG_TAKE(c->ctx, &c->draft->scratch, table->values, table->count));
    for (size_t r = 0; r < c->rows.count; r++)
        table->values[cell_of(c, table, r)] += c->rows.weight[r];
    return table->derived ? sum_table(c, table) : MARGENT_OK;
}

static margent_error add_note(const counting *c)
{
    mg_phrase note = {0};
    if (c->weight >= 0)
        mg_phrase_add(&note, ", weighted by \"%s\"", mg_column_name(&c->sheet, c->weight));
    mg_sheet_describe(&c->sheet, &note);
    return mg_draft_note(c->ctx, c->draft, "%s: %zu record%s%s.", c->sheet.path, c->sheet.height,
                         mg_plural(c->sheet.height), note.text);
}

static margent_error count_sheet(counting *c)
{
    margent_context *ctx = c->ctx;
    mg_draft *draft = c->draft;
    const mg_settings *settings = draft->settings;

    MG_TRY(mg_sheet_require_rows(ctx, &c->sheet));
    if (settings->weight)
        MG_TRY(mg_sheet_find(ctx, &c->sheet, "`weight=`", settings->weight, &c->weight));
    if (settings->by) MG_TRY(mg_sheet_find(ctx, &c->sheet, "`by=`", settings->by, &c->zone));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, c->columns, (size_t)c->sheet.width));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, c->place_of, (size_t)c->sheet.width));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, c->axes, (size_t)c->sheet.width));
    for (const mg_listed *over = settings->over; over; over = over->next)
        MG_TRY(plan_listed(c, over->name));
    MG_TRY(plan_moments(c));
    if (settings->all > 0) MG_TRY(plan_all(c, settings->all));
    MG_TRY(read_rows(c));
    for (size_t t = 0; t < draft->table_count; t++) MG_TRY(measure(c, &draft->tables[t]));
    for (size_t t = 0; t < draft->table_count; t++) MG_TRY(count_table(c, &draft->tables[t]));
    return add_note(c);
}

margent_error mg_read_data(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                           const mg_sheet *sheet)
{
    counting c = {ctx, draft, origin, *sheet, .weight = -1, .zone = -1};
    margent_error err = count_sheet(&c);
    draft->counted = c.rows;
    return err;
}

/* Returns the record's zone, and writes its states unless `states` is NULL. */
static size_t place_record(const mg_draft *draft, size_t record, int *states)
{
    size_t zone = 0;
    for (int i = 0; i < draft->counted.width; i++) {
        const mg_axis *axis = draft->axes[i];
        int state = axis->state_of[mg_row(&draft->counted, record)[i]];
        if (axis->variable == MG_ZONE)
            zone = (size_t)state;
        else if (states)
            states[axis->variable] = state;
    }
    return zone;
}

margent_error mg_keep_observed(margent_context *ctx, mg_draft *draft)
{
    margent_problem *problem = draft->problem;
    mg_rows *counted = &draft->counted, *zones;
    int width = problem->layout.variable_count;
    /* Allowed combinations may bring variables that the records lack. */
    if (counted->width != width + (problem->zone_count > 0)) return MARGENT_OK;
    mg_rows_drop_empty(counted);
    MG_TRY(MG_TAKE(ctx, &draft->kept, zones, draft->zone_count));
    for (size_t r = 0; r < counted->count; r++) zones[place_record(draft, r, NULL)].count++;
    for (size_t z = 0; z < draft->zone_count; z++) {
        size_t count = zones[z].count;
        zones[z] = (mg_rows){.width = width};
        MG_TRY(MG_TAKE(ctx, &draft->kept, zones[z].states, (count * (size_t)width)));
        MG_TRY(MG_TAKE(ctx, &draft->kept, zones[z].weight, count));
        (problem->zone_count ? &problem->zones[z] : problem)->observed = &zones[z];
    }
    for (size_t r = 0; r < counted->count; r++) {
        mg_rows *zone = &zones[place_record(draft, r, NULL)];
        place_record(draft, r, mg_row(zone, zone->count));
        zone->weight[zone->count++] = counted->weight[r];
    }
    return MARGENT_OK;
}
