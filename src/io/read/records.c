/* Files whose rows are assignments: a prior, and allowed or forbidden combinations. */
#include <fnmatch.h>

#include "io/read/answers.h"
#include "io/read/column.h"
#include "io/read/controls.h"
#include "io/read/match.h"
#include "io/read/persons.h"
#include "io/read/readers.h"
#include "io/read/seed.h"
#include "io/read/terms.h"
#include "io/read/words.h"

/* Adds a table without values that has a row for each of the sheet's. */
static margent_error add_rows(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                              const mg_sheet *sheet, const int *columns, int count,
                              mg_phrase *names)
{
    mg_plain table = {.origin = origin, .count = sheet->height, .lines = sheet->lines};
    mg_axis *axes;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, axes, (size_t)count));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, table.labels, sheet->height * (size_t)count));
    MG_TRY(mg_code_columns(ctx, &draft->scratch, sheet, columns, count,
                           origin->role == MARGENT_PRIOR ? MG_CODE_RECORDS : MG_CODE_STATES, axes,
                           table.labels));
    for (int i = 0; i < count; i++) {
        if (!axes[i].name)
            return mg_fail_at(ctx, sheet->path, sheet->header_line, "column %d has no name",
                              columns[i] + 1);
        mg_phrase_list(names, axes[i].name);
    }
    MG_TRY(mg_plain_use_axes(ctx, draft, &table, axes, count));
    MG_TRY(mg_draft_add_axes(ctx, draft, origin, axes, count));
    return mg_draft_add_table(ctx, draft, &table);
}

static bool is_variable(const mg_draft *draft, const mg_sheet *sheet, int column)
{
    return mg_draft_has_variable(draft, mg_column_name(sheet, column));
}

/* A lookup may bring new variables, such as the region of each zone; a ban cannot. */
static margent_error check_combinations(margent_context *ctx, const mg_draft *draft,
                                        const mg_origin *origin, const mg_sheet *sheet, int first)
{
    if (sheet->width - first > MG_MOST_ARITY)
        return mg_fail_at(ctx, sheet->path, sheet->header_line,
                          "there are more variables than the limit of %d", MG_MOST_ARITY);
    if (origin->role == MARGENT_ALLOWED) return mg_sheet_require_rows(ctx, sheet);
    for (int c = first; c < sheet->width; c++)
        if (!is_variable(draft, sheet, c))
            return mg_fail_at(ctx, sheet->path, sheet->header_line,
                              "no table has the variable \"%s\"", mg_column_name(sheet, c));
    return MARGENT_OK;
}

margent_error mg_read_combinations(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                                   const mg_sheet *sheet)
{
    int columns[MG_MOST_ARITY], first = 0;
    while (first < sheet->numbering && !is_variable(draft, sheet, first)) first++;
    MG_TRY(check_combinations(ctx, draft, origin, sheet, first));
    for (int c = first; c < sheet->width; c++) columns[c - first] = c;
    mg_phrase note = {0};
    if (sheet->height)
        MG_TRY(add_rows(ctx, draft, origin, sheet, columns, sheet->width - first, &note));
    mg_sheet_describe(sheet, &note);
    return mg_draft_note(ctx, draft, "%s: %zu %s combination%s%s%s.", sheet->path, sheet->height,
                         origin->role == MARGENT_ALLOWED ? "allowed" : "forbidden",
                         mg_plural(sheet->height), sheet->height ? " of " : "", note.text);
}

/* Whether the last columns are headed by states of one variable, as in a cross-tab. */
static bool has_states_across(const mg_draft *draft, const mg_sheet *sheet)
{
    int last = sheet->width - 1 - mg_is_total(sheet->names[sheet->width - 1]);
    if (last < 2 || is_variable(draft, sheet, last) || !mg_is_numeric(sheet, last)) return false;
    for (size_t a = 0; a < draft->axis_count; a++) {
        int found = 0;
        for (int i = 0; i < draft->axes[a]->count; i++)
            for (int c = last - 1; c <= last; c++)
                found += mg_same_label(draft->axes[a]->labels[i], mg_column_name(sheet, c));
        if (found == 2) return true;
    }
    return false;
}

/* Without --weight, a prior is a seed table if it has the look of a table. With only variables and
 * one column of numbers under some other name, it is one if no two rows have the same labels. */
static margent_error is_seed(margent_context *ctx, mg_draft *draft, const mg_sheet *sheet,
                             bool *seed)
{
    int others = 0, other = 0, last = sheet->width - 1;
    for (int c = sheet->numbering; c <= last; c++) {
        if (is_variable(draft, sheet, c) || mg_is_term(draft, mg_column_name(sheet, c))) continue;
        others++;
        other = c;
    }
    bool numeric = others && mg_is_numeric(sheet, other);
    *seed = numeric && (((others == 1 || other == last) && mg_is_value_name(sheet->names[other])) ||
                        strchr(sheet->names[0], '\\') || has_states_across(draft, sheet));
    if (*seed || !numeric || others > 1 || other != last) return MARGENT_OK;
    mg_classes classes = {0};
    for (int c = sheet->numbering; c < last; c++)
        MG_TRY(mg_split_classes(ctx, &draft->scratch, sheet, c, &classes));
    *seed = classes.count == sheet->height;
    return MARGENT_OK;
}

static void keep_records(mg_sheet *sheet, mg_records *records)
{
    size_t fields = sheet->height * (size_t)sheet->width;
    if (sheet->may_be_guarded)
        for (size_t i = 0; i < fields; i++)
            sheet->fields[i] = mg_without_apostrophe(sheet->fields[i]);
    for (int c = 0; c < sheet->width; c++) sheet->names[c] = mg_column_name(sheet, c);
    records->count = sheet->height;
    records->column_count = sheet->width;
    records->column_names = sheet->names;
    records->fields = sheet->fields;
}

static margent_error read_replicate_weights(margent_context *ctx, const mg_sheet *sheet,
                                            const int *columns, mg_records *records)
{
    mg_notation notation;
    double *weight = records->replicates;
    MG_TRY(mg_find_notation(ctx, sheet, columns, records->replicate_count, false, &notation));
    MG_TRY(
        mg_parse_columns(ctx, sheet, columns, records->replicate_count, notation.decimal, weight));
    for (size_t r = 0; r < sheet->height; r++) {
        for (int k = 0; k < records->replicate_count; k++, weight++) {
            if (!(fabs(*weight) <= MG_MOST_MAGNITUDE)) /* for its message */
                MG_TRY(mg_read_value(ctx, sheet, r, columns[k], notation.decimal, weight));
            if (*weight == 0 || (*weight > 0 && records->design_weight[r] > 0)) continue;
            return mg_fail_at(ctx, sheet->path, sheet->lines[r],
                              "the weight in the column \"%s\" is \"%s\", but it must be %s",
                              records->replicate_names[k], mg_field(sheet, r, columns[k]),
                              *weight > 0 ? "0, as the design weight is"
                                          : "a number that is not negative");
        }
    }
    for (size_t k = 0, count = (size_t)records->replicate_count; k < count; k++) {
        size_t r = 0;
        while (r < sheet->height && records->replicates[r * count + k] == 0) r++;
        if (r == sheet->height)
            return mg_fail_at(ctx, sheet->path, 0, "the replicate \"%s\" is 0 throughout",
                              records->replicate_names[k]);
    }
    return MARGENT_OK;
}

/* The column of the design weights is no replicate, though the pattern may match it. */
static margent_error read_replicates(margent_context *ctx, mg_draft *draft, const mg_sheet *sheet,
                                     int weight, mg_phrase *note)
{
    const char *pattern = draft->settings->replicates;
    mg_records *records = &draft->problem->records;
    int count = 0, *columns;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, columns, (size_t)sheet->width));
    MG_TRY(MG_TAKE(ctx, &draft->kept, records->replicate_names, (size_t)sheet->width));
    for (int c = 0; c < sheet->width; c++) {
        if (c == weight || fnmatch(pattern, mg_column_name(sheet, c), 0) != 0) continue;
        records->replicate_names[count] = mg_column_name(sheet, c);
        columns[count++] = c;
    }
    if (!count)
        return mg_fail_at(ctx, sheet->path, sheet->header_line,
                          "the pattern \"%s\" of `replicates=` matches no column%s", pattern,
                          weight < 0 ? "" : " beside the design weights");
    records->replicate_count = count;
    mg_phrase_add(note, ", and %d replicate%s", count, mg_plural((size_t)count));
    MG_TRY(MG_TAKE(ctx, &draft->kept, records->replicates, sheet->height * (size_t)count));
    return read_replicate_weights(ctx, sheet, columns, records);
}

static margent_error read_records(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                                  const mg_sheet *sheet)
{
    const mg_settings *settings = draft->settings;
    mg_records *records = &draft->problem->records;
    int weight = -1, count = 0, *columns;
    if (settings->weight) MG_TRY(mg_sheet_find(ctx, sheet, "`weight=`", settings->weight, &weight));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, columns, (size_t)sheet->width));
    for (int c = 0; c < sheet->width; c++)
        if (c != weight && is_variable(draft, sheet, c)) columns[count++] = c;
    MG_TRY(MG_TAKE(ctx, &draft->kept, records->design_weight, sheet->height));
    MG_TRY(mg_read_weights(ctx, sheet, weight, records->design_weight));
    MG_TRY(mg_join_persons(ctx, draft, sheet));
    MG_TRY(mg_count_controls(ctx, draft, sheet));
    mg_phrase note = {0};
    MG_TRY(add_rows(ctx, draft, origin, sheet, columns, count, &note));
    MG_TRY(mg_find_gaps(ctx, draft));
    MG_TRY(mg_read_measures(ctx, draft, sheet, &note));
    if (!note.length) mg_phrase_add(&note, "households");
    if (weight < 0)
        mg_phrase_add(&note, ", all of one weight (`weight=` names a column of design weights)");
    else
        mg_phrase_add(&note, ", with the design weights in \"%s\"", mg_column_name(sheet, weight));
    if (settings->replicates) MG_TRY(read_replicates(ctx, draft, sheet, weight, &note));
    mg_sheet_describe(sheet, &note);
    return mg_draft_note(ctx, draft, "%s: the prior, %zu record%s of %s.", sheet->path,
                         sheet->height, mg_plural(sheet->height), note.text);
}

static margent_error read_seed(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                               mg_sheet *sheet)
{
    size_t first = draft->table_count;
    bool names_across = false;
    for (int c = 0; c < sheet->width; c++) names_across |= strchr(sheet->names[c], '\\') != NULL;
    MG_TRY(mg_read_tables(ctx, draft, origin, sheet));
    if (draft->table_count != first + 1) return MARGENT_OK; /* stacked tables are a factor each */
    const mg_plain *table = &draft->tables[first];
    MG_TRY(mg_adopt_seed(ctx, draft));
    mg_seed *seed = draft->problem->seed;
    seed->names_across = names_across;
    if (table->unit != MG_UNIT_COUNT || table->count != sheet->height ||
        sheet->width != sheet->numbering + table->arity + 1)
        return MARGENT_OK;
    MG_TRY(mg_match_variables(ctx, draft));
    for (int c = sheet->numbering; c < sheet->width; c++)
        if (*sheet->names[c] && !is_variable(draft, sheet, c)) seed->heading = sheet->names[c];
    return seed->heading ? mg_store_text(ctx, &draft->kept, seed->heading, &seed->heading)
                         : MARGENT_OK;
}

margent_error mg_read_prior(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                            mg_sheet *sheet)
{
    bool seed = false;
    draft->problem->has_prior = true;
    MG_TRY(mg_sheet_require_rows(ctx, sheet));
    if (!draft->settings->weight && !draft->settings->replicates && !mg_has_households(draft))
        MG_TRY(is_seed(ctx, draft, sheet, &seed));
    if (seed) return read_seed(ctx, draft, origin, sheet);
    MG_TRY(read_records(ctx, draft, origin, sheet));
    keep_records(sheet, &draft->problem->records);
    return MARGENT_OK;
}
