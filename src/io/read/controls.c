#include "io/read/controls.h"

#include <math.h>

#include "base/cost.h"
#include "base/stop.h"
#include "io/read/column.h"
#include "io/read/conditions.h"
#include "io/read/number.h"
#include "io/read/persons.h"
#include "io/read/readers.h"
#include "io/read/terms.h"

typedef struct control {
    const char *name;
    mg_derived derived;
    double sigma;
    mg_condition *conditions;
    int condition_count;
    const char *file; /* that has its figures */
} control;

typedef struct mg_controls {
    const char *path;
    control *list;
    size_t count;
} mg_controls;

enum { COLUMN, COUNTS, WHERE, SIGMA, FIELDS };

static margent_error read_control(margent_context *ctx, mg_draft *draft, const mg_sheet *sheet,
                                  size_t row, const int *columns, control *c)
{
    const char *field[FIELDS];
    unsigned line = sheet->lines[row];
    int first;
    for (int i = 0; i < FIELDS; i++)
        field[i] = columns[i] < 0 ? "" : mg_field(sheet, row, columns[i]);
    c->name = field[COLUMN];
    if (mg_label_fault(c->name))
        return mg_fail_at(ctx, sheet->path, line, "the column's name %s", mg_label_fault(c->name));
    MG_TRY(mg_index_put(ctx, &draft->names, MG_CONTROL_NAMES, c->name, (int)row, &first));
    if (first != (int)row)
        return mg_fail_at(ctx, sheet->path, line, "%s is given twice, first on line %u", c->name,
                          sheet->lines[first]);
    bool persons = mg_is_one_of(field[COUNTS], "persons|");
    if (!persons && !mg_is_one_of(field[COUNTS], "households|"))
        return mg_fail_at(ctx, sheet->path, line, "%s counts households or persons, not \"%s\"",
                          c->name, field[COUNTS]);
    c->sigma = NAN;
    if (*field[SIGMA] && !((mg_parse_number(field[SIGMA], '.', &c->sigma) ||
                            mg_parse_number(field[SIGMA], ',', &c->sigma)) &&
                           c->sigma >= 0 && c->sigma <= MG_MOST_MAGNITUDE))
        return mg_fail_at(ctx, sheet->path, line, "sigma must be a number from 0 to %g, not \"%s\"",
                          MG_MOST_MAGNITUDE, field[SIGMA]);
    c->derived = mg_tally(persons);
    c->derived.line = line;
    MG_TRY(mg_store_text(ctx, &draft->kept, field[WHERE], &c->derived.where));
    return mg_parse_conditions(ctx, &draft->scratch, sheet->path, line, field[WHERE],
                               &c->conditions, &c->condition_count);
}

margent_error mg_read_controls(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                               const mg_sheet *sheet)
{
    static const char *const names[FIELDS] = {"column", "counts", "where", "sigma"};
    int columns[FIELDS];
    for (int i = 0; i < FIELDS; i++) {
        columns[i] = mg_sheet_column(sheet, names[i]);
        if (columns[i] < 0 && i != SIGMA)
            return mg_fail_at(ctx, sheet->path, sheet->header_line,
                              "controls have the columns column, counts, where and sigma, but "
                              "\"%s\" is not here",
                              names[i]);
    }
    MG_TRY(mg_sheet_require_rows(ctx, sheet));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, draft->controls, 1));
    *draft->controls = (mg_controls){origin->path, NULL, sheet->height};
    MG_TRY(MG_TAKE(ctx, &draft->scratch, draft->controls->list, sheet->height));
    for (size_t r = 0; r < sheet->height; r++)
        MG_TRY(read_control(ctx, draft, sheet, r, columns, &draft->controls->list[r]));
    return MARGENT_OK;
}

bool mg_is_control(const mg_draft *draft, const char *column)
{
    return mg_index_find(&draft->names, MG_CONTROL_NAMES, column) >= 0;
}

/* The number of households is an ordinary total. */
static bool is_total(const control *c)
{
    return !c->condition_count && !c->derived.of_persons;
}

static margent_error add_table(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                               const mg_sheet *sheet, int zone, int column)
{
    int number = mg_index_find(&draft->names, MG_CONTROL_NAMES, mg_column_name(sheet, column));
    control *c = &draft->controls->list[number];
    if (c->file)
        return mg_fail_at(ctx, sheet->path, sheet->header_line, "the control %s is in %s already",
                          c->name, c->file);
    c->file = origin->path;
    size_t t = draft->table_count;
    MG_TRY(mg_read_column(ctx, draft, origin, sheet, &zone, zone >= 0, column, -1, MG_UNIT_COUNT));
    if (t == draft->table_count) return MARGENT_OK;
    mg_plain *table = &draft->tables[t];
    table->name = c->name;
    table->is_control = true;
    table->derived = is_total(c) ? NULL : &c->derived;
    if (isnan(c->sigma)) return MARGENT_OK;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, table->sigma, table->count));
    for (size_t r = 0; r < table->count; r++) table->sigma[r] = c->sigma;
    return MARGENT_OK;
}

margent_error mg_read_wide(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                           mg_sheet *sheet, bool *any)
{
    const char *by = draft->settings->by;
    int *columns, count = 0, zone = by ? mg_sheet_column(sheet, by) : -1;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, columns, (size_t)sheet->width));
    for (int c = 0; c < sheet->width; c++)
        if (mg_is_control(draft, mg_column_name(sheet, c))) columns[count++] = c;
    *any = count > 0;
    if (!count) return MARGENT_OK;
    MG_TRY(mg_sheet_require_rows(ctx, sheet));
    if (!by && sheet->height > 1)
        return mg_fail_at(ctx, sheet->path, sheet->lines[1],
                          "the controls have several rows; name the zones' column with `by=`");
    mg_notation notation;
    MG_TRY(mg_find_notation(ctx, sheet, columns, count, false, &notation));
    sheet->decimal = notation.decimal;
    for (int i = 0; i < count; i++) MG_TRY(add_table(ctx, draft, origin, sheet, zone, columns[i]));
    mg_phrase note = {0};
    if (by) mg_phrase_add(&note, " by %s", by);
    mg_sheet_describe(sheet, &note);
    return mg_draft_note(ctx, draft, "%s: %d control%s%s.", sheet->path, count,
                         mg_plural((size_t)count), note.text);
}

margent_error mg_require_controls(margent_context *ctx, const mg_draft *draft)
{
    for (size_t i = 0; draft->controls && i < draft->controls->count; i++) {
        const control *c = &draft->controls->list[i];
        if (!c->file)
            return mg_fail_at(ctx, draft->controls->path, c->derived.line,
                              "no input has the column \"%s\"", c->name);
    }
    return MARGENT_OK;
}

static bool has_label(const mg_sheet *sheet, int column, const char *label)
{
    for (size_t r = 0; r < sheet->height; r++)
        if (mg_same_label(mg_without_apostrophe(mg_field(sheet, r, column)), label)) return true;
    return false;
}

/* Clears `met` for each row of the sheet that fails. A person's condition on the household's column
 * holds for all of its members or for none. */
static margent_error apply(margent_context *ctx, mg_draft *draft, const control *c,
                           const mg_condition *condition, const mg_sheet *households,
                           bool *household_met, bool *person_met)
{
    const mg_sheet *persons = draft->members ? &draft->members->sheet : NULL;
    int own = persons ? mg_sheet_column(persons, condition->column) : -1;
    bool personal = c->derived.of_persons && own >= 0;
    const mg_sheet *sheet = personal ? persons : households;
    int column = personal ? own : mg_sheet_column(households, condition->column);
    if (column < 0)
        return mg_fail_at(ctx, draft->controls->path, c->derived.line,
                          own >= 0 ? "%s counts households, but only persons have the column \"%s\""
                                   : "%s names the column \"%s\", which the records lack",
                          c->name, condition->column);
    mg_notation notation = {.decimal = '.'};
    bool numeric = mg_is_numeric(sheet, column);
    if (numeric) MG_TRY(mg_find_notation(ctx, sheet, &column, 1, false, &notation));
    for (int i = 0; i < condition->count; i++) {
        const char *label = condition->labels[i];
        if (!isnan(condition->numbers[i]) || has_label(sheet, column, label)) continue;
        MG_TRY(numeric ? mg_fail_at(ctx, draft->controls->path, c->derived.line,
                                    "the column \"%s\" has numbers, and \"%s\" is none",
                                    condition->column, label)
                       : mg_draft_note(ctx, draft,
                                       "The control %s names the %s \"%s\", which no record has.",
                                       c->name, condition->column, label));
    }
    mg_pacer pacer = {.ctx = ctx};
    for (size_t r = 0; r < sheet->height; r++) {
        const char *field = mg_without_apostrophe(mg_field(sheet, r, column));
        bool met;
        MG_TRY(mg_pace(&pacer, MG_PARSE_COST));
        if (!mg_test_condition(condition, field, notation.decimal, &met))
            return mg_fail_at(ctx, sheet->path, sheet->lines[r],
                              "\"%s\" in the column \"%s\" is not a number, which %s needs", field,
                              condition->column, c->name);
        (personal ? person_met : household_met)[r] &= met;
    }
    return MARGENT_OK;
}

margent_error mg_count_controls(margent_context *ctx, mg_draft *draft, const mg_sheet *households)
{
    if (!draft->controls) return MARGENT_OK;
    const mg_persons *persons = &draft->problem->persons;
    bool *household_met, *person_met;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, household_met, households->height));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, person_met, persons->count));
    for (size_t i = 0; i < draft->controls->count; i++) {
        control *c = &draft->controls->list[i];
        if (c->derived.of_persons && !persons->first)
            return mg_fail_at(ctx, draft->controls->path, c->derived.line,
                              "%s counts persons; give them with `persons=`", c->name);
        memset(household_met, true, households->height);
        memset(person_met, true, persons->count);
        for (int k = 0; k < c->condition_count; k++)
            MG_TRY(apply(ctx, draft, c, &c->conditions[k], households, household_met, person_met));
        MG_TRY(MG_TAKE(ctx, &draft->scratch, c->derived.adds, households->height));
        for (size_t r = 0; r < households->height; r++) {
            if (!household_met[r]) continue;
            if (!c->derived.of_persons)
                c->derived.adds[r] = 1;
            else
                for (size_t p = persons->first[r]; p < persons->first[r + 1]; p++)
                    c->derived.adds[r] += person_met[p];
        }
    }
    return MARGENT_OK;
}
