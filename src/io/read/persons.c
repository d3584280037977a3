#include "io/read/persons.h"

#include "base/buckets.h"
#include "base/random.h"
#include "io/read/answers.h"
#include "io/read/column.h"
#include "io/read/match.h"
#include "io/read/number.h"

margent_error mg_read_persons(margent_context *ctx, mg_draft *draft, const mg_sheet *sheet)
{
    if (!draft->settings->key)
        return mg_fail(ctx, MARGENT_ERROR_USAGE,
                       "`persons=` needs `key=`, the column that joins them to the households");
    MG_TRY(mg_sheet_require_rows(ctx, sheet));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, draft->members, 1));
    draft->members->sheet = *sheet;
    return MARGENT_OK;
}

/* Each person's household, or -1. */
static margent_error find_homes(margent_context *ctx, mg_draft *draft, const mg_sheet *households,
                                mg_index *keys, int *home)
{
    const mg_sheet *persons = &draft->members->sheet;
    const char *name = draft->settings->key, *key;
    int column;
    MG_TRY(mg_sheet_find(ctx, households, "`key=`", name, &column));
    for (size_t r = 0; r < households->height; r++) {
        int first;
        MG_TRY(mg_field_key(ctx, &draft->scratch, mg_field(households, r, column), &key));
        if (!*key)
            return mg_fail_at(ctx, households->path, households->lines[r], "%s is empty", name);
        MG_TRY(mg_index_put(ctx, keys, 0, key, (int)r, &first));
        if (first != (int)r)
            return mg_fail_at(ctx, households->path, households->lines[r],
                              "the household with %s = %s is given twice, first on line %u", name,
                              key, households->lines[first]);
    }
    MG_TRY(mg_sheet_find(ctx, persons, "`key=`", name, &column));
    for (size_t p = 0; p < persons->height; p++) {
        MG_TRY(mg_field_key(ctx, &draft->scratch, mg_field(persons, p, column), &key));
        home[p] = mg_index_find(keys, 0, key);
    }
    return MARGENT_OK;
}

static margent_error sort_by_home(margent_context *ctx, mg_draft *draft, const int *home,
                                  size_t households)
{
    mg_sheet *sheet = &draft->members->sheet;
    mg_persons *persons = &draft->problem->persons;
    size_t width = (size_t)sheet->width;
    mg_buckets homes;
    unsigned *lines;
    MG_TRY(mg_buckets_build(ctx, &draft->problem->pool, home, sheet->height, households, &homes));
    for (int c = 0; c < sheet->width; c++) sheet->names[c] = mg_column_name(sheet, c);
    *persons = (mg_persons){homes.start[households], sheet->width, sheet->names, NULL, homes.start};
    MG_TRY(MG_TAKE(ctx, &draft->kept, persons->fields, persons->count * width));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, lines, persons->count));
    for (size_t p = 0; p < persons->count; p++) {
        lines[p] = sheet->lines[homes.items[p]];
        for (int c = 0; c < sheet->width; c++)
            persons->fields[p * width + (size_t)c] =
                mg_without_apostrophe(mg_field(sheet, homes.items[p], c));
    }
    sheet->fields = persons->fields;
    sheet->lines = lines;
    sheet->height = persons->count;
    return MARGENT_OK;
}

static bool has_term(const mg_plain *table, const char *name)
{
    for (int i = 0; table->derived && i < table->derived->term_count; i++)
        if (mg_same_label(table->derived->terms[i].name, name)) return true;
    return false;
}

static bool is_summed(const mg_draft *draft, const char *name)
{
    for (size_t t = 0; t < draft->table_count; t++)
        if (has_term(&draft->tables[t], name)) return true;
    return false;
}

/* A column of the persons that is summed, and that no table lists, has its answers as its states.
 */
static margent_error list_summed(margent_context *ctx, mg_draft *draft, const mg_sheet *households)
{
    const mg_sheet *sheet = &draft->members->sheet;
    for (int c = 0; c < sheet->width; c++) {
        const char *name = mg_column_name(sheet, c);
        if (!is_summed(draft, name) || mg_draft_has_variable(draft, name) ||
            mg_sheet_column(households, name) >= 0)
            continue;
        mg_axis *axis;
        mg_origin *origin;
        int *labels, count = 0;
        MG_TRY(MG_TAKE(ctx, &draft->scratch, axis, 1));
        MG_TRY(MG_TAKE(ctx, &draft->scratch, origin, 1));
        MG_TRY(MG_TAKE(ctx, &draft->scratch, labels, sheet->height));
        MG_TRY(mg_code_columns(ctx, &draft->scratch, sheet, &c, 1, MG_CODE_RECORDS, axis, labels));
        for (size_t p = 0; p < sheet->height; p++) {
            const char *answer = axis->labels[labels[p]];
            if (!mg_is_number(answer) && !mg_is_missing(answer))
                return mg_fail_at(ctx, sheet->path, sheet->lines[p],
                                  "\"%s\" in the column \"%s\" is not a number, which a sum needs",
                                  answer, name);
        }
        for (int l = 0; l < axis->count; l++)
            if (!mg_is_missing(axis->labels[l])) axis->labels[count++] = axis->labels[l];
        if (!count) return mg_fail_at(ctx, sheet->path, 0, "%s is missing for every person", name);
        *axis = (mg_axis){.name = name, .labels = axis->labels, .count = count};
        *origin = (mg_origin){.path = sheet->path, .role = MARGENT_TABLES};
        MG_TRY(mg_draft_add_axes(ctx, draft, origin, axis, 1));
    }
    return mg_match_variables(ctx, draft);
}

static margent_error code_answers(margent_context *ctx, mg_draft *draft, const mg_sheet *households)
{
    mg_members *m = draft->members;
    int *columns;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, columns, (size_t)m->sheet.width));
    for (size_t a = 0, next = 0; a < draft->axis_count; a++) {
        const mg_axis *axis = draft->axes[a];
        if (axis->variable != (int)next) continue; /* variables are numbered as they are met */
        next++;
        int column = mg_sheet_column(&m->sheet, axis->name);
        if (column >= 0 && mg_sheet_column(households, axis->name) < 0)
            columns[m->count++] = column;
    }
    MG_TRY(MG_TAKE(ctx, &draft->scratch, m->axes, (size_t)m->count));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, m->labels, m->sheet.height * (size_t)m->count));
    MG_TRY(mg_code_columns(ctx, &draft->scratch, &m->sheet, columns, m->count, MG_CODE_RECORDS,
                           m->axes, m->labels));
    for (int i = 0; i < m->count; i++)
        m->axes[i].variable = mg_index_find(&draft->names, 0, m->axes[i].name);
    return MARGENT_OK;
}

static bool depends_on(const mg_plain *table, const mg_axis *axis)
{
    const mg_derived *derived = table->derived;
    for (int i = 0; i < table->arity; i++)
        if (table->axes[i]->variable == axis->variable) return true;
    if (has_term(table, axis->name)) return true;
    return derived && derived->axis && derived->axis->variable == axis->variable;
}

/* The totals of a table of persons count persons too. */
static margent_error mark_tables(margent_context *ctx, mg_draft *draft)
{
    const mg_members *m = draft->members;
    bool after_persons = false;
    for (size_t t = 0; t < draft->table_count; t++) {
        mg_plain *table = &draft->tables[t];
        bool persons = table->is_margin && after_persons && table[-1].origin == table->origin;
        for (int i = 0; i < m->count; i++) persons |= depends_on(table, &m->axes[i]);
        after_persons = persons;
        if (!persons) continue;
        if (table->origin->role != MARGENT_TABLES)
            return mg_fail_at(ctx, table->origin->path, 0,
                              "combinations are of households, but this has a variable of persons");
        if (table->unit != MG_UNIT_COUNT && table->unit != MG_UNIT_SUM)
            return mg_fail_at(ctx, table->origin->path, 0,
                              "a table of persons needs counts or sums, not shares or means");
        if (!table->derived) {
            MG_TRY(MG_TAKE(ctx, &draft->scratch, table->derived, 1));
            *table->derived = mg_tally(true);
        }
        table->derived->of_persons = true;
    }
    return MARGENT_OK;
}

margent_error mg_join_persons(margent_context *ctx, mg_draft *draft, const mg_sheet *households)
{
    if (!draft->members) return MARGENT_OK;
    const mg_sheet *sheet = &draft->members->sheet;
    size_t listed = sheet->height, empty = 0;
    mg_index keys = {0};
    int *home;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, home, listed));
    margent_error err = find_homes(ctx, draft, households, &keys, home);
    mg_index_free(&keys);
    MG_TRY(err);
    MG_TRY(sort_by_home(ctx, draft, home, households->height));
    if (!sheet->height)
        return mg_fail_at(ctx, sheet->path, 0, "no person has the %s of a household in %s",
                          draft->settings->key, households->path);
    MG_TRY(list_summed(ctx, draft, households));
    MG_TRY(code_answers(ctx, draft, households));
    MG_TRY(mark_tables(ctx, draft));
    const size_t *first = draft->problem->persons.first;
    for (size_t r = 0; r < households->height; r++) empty += first[r] == first[r + 1];
    mg_phrase note = {0};
    if (listed > sheet->height)
        mg_phrase_add(&note, "; %zu without a household left out", listed - sheet->height);
    if (empty) mg_phrase_add(&note, "; %zu household%s without members", empty, mg_plural(empty));
    mg_sheet_describe(sheet, &note);
    return mg_draft_note(ctx, draft, "%s: %zu person%s%s.", sheet->path, sheet->height,
                         mg_plural(sheet->height), note.text);
}

static uint64_t mix(uint64_t digest, uint64_t value)
{
    return mg_random_bits(&(mg_random){mg_random_bits(&(mg_random){digest}) ^ value});
}

/* A sum, as the order of the members does not matter. */
uint64_t mg_household_digest(const mg_draft *draft, size_t record)
{
    const mg_members *m = draft->members;
    const size_t *first = draft->problem->persons.first;
    uint64_t digest = 0;
    for (size_t t = 0; t < draft->table_count; t++) {
        const mg_derived *derived = draft->tables[t].derived;
        if (derived && derived->adds) digest += mix(t, (uint64_t)derived->adds[record]);
        if (!derived || derived->adds || !derived->of_persons) continue;
        for (size_t p = first[record]; p < first[record + 1]; p++) {
            uint64_t answers = mix(t, 0);
            for (int i = 0; i < m->count; i++)
                if (depends_on(&draft->tables[t], &m->axes[i]))
                    answers = mix(answers, (uint64_t)m->labels[p * (size_t)m->count + (size_t)i]);
            digest += answers;
        }
    }
    return digest;
}

static margent_error match_answers(margent_context *ctx, mg_draft *draft, int i, mg_index *states)
{
    const mg_members *m = draft->members;
    mg_axis *axis = &m->axes[i];
    mg_variable *variable = &draft->problem->variables[axis->variable];
    const char *key;
    variable->of_persons = true;
    for (int s = 0, first; s < draft->problem->layout.states[axis->variable]; s++) {
        MG_TRY(mg_field_key(ctx, &draft->scratch, variable->states[s], &key));
        MG_TRY(mg_index_put(ctx, states, i, key, s, &first));
    }
    MG_TRY(MG_TAKE(ctx, &draft->scratch, axis->state_of, (size_t)axis->count));
    for (int l = 0; l < axis->count; l++) {
        MG_TRY(mg_field_key(ctx, &draft->scratch, axis->labels[l], &key));
        axis->state_of[l] = mg_index_find(states, i, key);
    }
    size_t missing = 0;
    for (size_t p = 0; p < m->sheet.height; p++) {
        int l = m->labels[p * (size_t)m->count + (size_t)i];
        if (axis->state_of[l] >= 0) continue;
        missing++;
        if (!mg_is_missing(axis->labels[l]))
            return mg_fail_at(ctx, m->sheet.path, m->sheet.lines[p],
                              "no table lists the %s \"%s\". Correct the answer, or list it, with "
                              "an empty count if that is unknown",
                              axis->name, axis->labels[l]);
    }
    if (!missing) return MARGENT_OK;
    return mg_draft_note(ctx, draft,
                         "%s is missing for %zu person%s, whom its tables do not count.",
                         axis->name, missing, mg_plural(missing));
}

margent_error mg_match_persons(margent_context *ctx, mg_draft *draft)
{
    margent_error err = MARGENT_OK;
    mg_index states = {0};
    for (int i = 0; !err && draft->members && i < draft->members->count; i++)
        err = match_answers(ctx, draft, i, &states);
    mg_index_free(&states);
    return err;
}

bool mg_take_person(const mg_draft *draft, const mg_plain *table, size_t person, int *assignment)
{
    const mg_members *m = draft->members;
    for (int i = 0; i < m->count; i++) {
        const mg_axis *axis = &m->axes[i];
        int state = axis->state_of[m->labels[person * (size_t)m->count + (size_t)i]];
        if (state < 0 && depends_on(table, axis)) return false;
        assignment[axis->variable] = state;
    }
    return true;
}
