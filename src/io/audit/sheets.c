/* The claims in a result folder's CSV files. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "io/audit/claims.h"
#include "io/read/caps.h"
#include "io/read/csv.h"
#include "io/read/formula.h"
#include "io/read/number.h"
#include "io/write/files.h"
#include "io/write/manifest.h"
#include "io/write/words.h"
#include "proof/options.h"
#include "task/seed.h"

typedef struct sheet {
    mg_claims *claims;
    int which;      /* the part or the table */
    int *variables; /* of the columns of labels, or NULL if there are none */
    int label_count;
    int level;            /* of the areas in the first column */
    size_t *rows_of_zone; /* how many have been read */
    const mg_csv_row *row;
    const char *const *fields; /* of that row, after the zone's */
    int field_count;
    mg_claim *claim; /* of that row's zone */
} sheet;

#define fail_at_row(s, ...)                                                                        \
    mg_fail_at((s)->claims->ctx, (s)->claims->path, (s)->row->line, __VA_ARGS__)

static margent_error read_number(const sheet *s, int field, double *value)
{
    *value = NAN;
    if (!*s->fields[field] || mg_parse_number(s->fields[field], '.', value)) return MARGENT_OK;
    return fail_at_row(s, "\"%s\" is not a number", s->fields[field]);
}

static margent_error read_weighted_row(sheet *s)
{
    double p, count, total = s->claim->problem->total * mg_proof_total(&s->claim->proof);
    MG_TRY(read_number(s, s->label_count, &p));
    if (s->field_count > s->label_count + 1) {
        MG_TRY(read_number(s, s->label_count + 1, &count));
        /* Each was rounded, by up to a thousandth of the tolerance. */
        double rounding = fmin(2e-3 * s->claims->tolerance, 2e-12);
        if (fabs(mg_sign_of(s->claim->problem, s->claims->assignment) * count - p * total) >
            fmax(rounding, mg_tolerance(&(margent_options){0}, total)) * total)
            return fail_at_row(s, "count is not p times the total");
    }
    if (p == 0) return MARGENT_OK;
    for (int v = 0; v < s->claim->problem->layout.variable_count; v++)
        if (s->claim->problem->variables[v].of_persons) s->claims->assignment[v] = 0;
    return mg_rows_add(s->claims->ctx, &s->claim->rows[s->which], s->claims->assignment, p);
}

/* Each record stands for its distinct row. */
static margent_error read_weight(sheet *s)
{
    const margent_problem *problem = s->claim->problem;
    const mg_records *records = &problem->records;
    size_t record = s->rows_of_zone[s->claim - s->claims->zones]++;
    if (s->field_count > records->column_count + 1 + records->replicate_count)
        return fail_at_row(s,
                           "there are more columns than the `prior=` and `replicates=` call for");
    bool same = record < records->count &&
                s->field_count == records->column_count + 1 + records->replicate_count;
    size_t number = record < records->count ? mg_record_number(records, record) : record;
    for (int c = 0; same && c < records->column_count; c++)
        same = !strcmp(s->fields[c],
                       records->fields[number * (size_t)records->column_count + (size_t)c]);
    if (!same) return fail_at_row(s, "this is not record %zu of the `prior=`", number + 1);
    double weight;
    MG_TRY(read_number(s, records->column_count, &weight));
    if (!s->claim->record_weights)
        MG_TRY(
            MG_TAKE(s->claims->ctx, &s->claims->store, s->claim->record_weights, records->count));
    s->claim->record_weights[record] = weight;
    if (!s->claim->replicate_weights)
        MG_TRY(MG_TAKE(s->claims->ctx, &s->claims->store, s->claim->replicate_weights,
                       records->count * (size_t)records->replicate_count));
    for (int k = 0; k < records->replicate_count; k++)
        MG_TRY(read_number(s, records->column_count + 1 + k,
                           &s->claim->replicate_weights[(size_t)k * records->count + record]));
    if (weight == 0) return MARGENT_OK;
    if (records->row_of[record] == SIZE_MAX)
        return fail_at_row(s, "a record that cannot be used has a weight");
    return mg_rows_add(s->claims->ctx, &s->claim->rows[MARGENT_PART_WEIGHTS],
                       mg_row(&problem->distinct, records->row_of[record]), weight);
}

static bool has_seed_states(const sheet *s, const char *const *labels, int k, const int *states,
                            size_t count)
{
    const mg_variable *variable =
        &s->claims->problem->variables[s->claims->problem->seed->variables[k]];
    for (size_t i = 0; i < count; i++)
        if (!mg_same_label(labels[i], variable->states[states[i]])) return false;
    return true;
}

/* The rows and columns are the seed's, in its order. */
static margent_error read_balanced(sheet *s)
{
    const mg_seed *seed = s->claims->problem->seed;
    size_t i = s->rows_of_zone[s->claim - s->claims->zones]++, down = (size_t)seed->down;
    bool same = i < seed->height && (size_t)s->field_count == down + seed->width;
    for (int k = 0; same && k < seed->down; k++)
        same = has_seed_states(s, s->fields + k, k, seed->row_states + i * down + k, 1);
    if (!same) return fail_at_row(s, "this is not row %zu of the `prior=`", i + 1);
    if (!s->claim->balanced) {
        size_t cells = seed->height * seed->width;
        MG_TRY(MG_TAKE(s->claims->ctx, &s->claims->store, s->claim->balanced, cells));
        for (size_t c = 0; c < cells; c++) s->claim->balanced[c] = NAN;
    }
    for (size_t j = 0; j < seed->width; j++)
        MG_TRY(read_number(s, (int)(down + j), &s->claim->balanced[i * seed->width + j]));
    return MARGENT_OK;
}

static margent_error read_across(sheet *s, size_t row_count)
{
    const mg_seed *seed = s->claims->problem->seed;
    if (row_count < 2) return fail_at_row(s, "cells are missing");
    if ((size_t)s->field_count == (size_t)seed->down + seed->width &&
        (seed->down == seed->arity ||
         has_seed_states(s, s->fields + seed->down, seed->down, seed->column_states, seed->width)))
        return MARGENT_OK;
    return fail_at_row(s, "these are not the columns of the `prior=`");
}

static margent_error read_cell(sheet *s)
{
    const margent_problem *problem = s->claim->problem;
    MG_TRY(mg_claims_cells(s->claims, &s->claim->repaired));
    size_t c = mg_cell_of(&problem->layout, s->which, s->claims->assignment);
    double *cell = &s->claim->repaired[c], scale = problem->scale[s->which];
    if (!isnan(*cell)) return fail_at_row(s, "this cell is given twice");
    mg_range ends;
    if (problem->ranges && mg_parse_range(s->fields[s->label_count], '.', false, &ends)) {
        *cell = mg_claimed_range(s->claim, c, (mg_range){ends.low / scale, ends.high / scale});
        return MARGENT_OK;
    }
    MG_TRY(read_number(s, s->label_count, cell));
    *cell /= scale;
    return MARGENT_OK;
}

/* An audit names a cell in words. */
static margent_error index_cells(mg_claims *claims)
{
    const mg_layout *layout = &claims->problem->layout;
    margent_error err = MARGENT_OK;
    claims->over_cells = layout->cell_count;
    for (int t = 0; t < layout->table_count; t++)
        for (size_t i = 0; !err && i < layout->tables[t].cell_count; i++) {
            mg_writer words = {0};
            char *text = NULL;
            int cell = (int)(layout->tables[t].first_cell + i);
            mg_put_states(&words, claims->problem, mg_scope(layout, t), layout->tables[t].arity, i);
            MG_TRY(mg_writer_take(claims->ctx, &words, MARGENT_OK, &text));
            const char *label = mg_pool_text(&claims->pool, text);
            free(text);
            MG_TRY(mg_pool_check(claims->ctx, &claims->pool));
            err =
                mg_index_put(claims->ctx, &claims->labels, MG_CELL_LABELS - t, label, cell, &cell);
        }
    return err;
}

static margent_error read_range(sheet *s)
{
    mg_claims *claims = s->claims;
    size_t cell = 0, cells = claims->over_cells;
    if (!s->claim->ends) {
        MG_TRY(MG_TAKE(claims->ctx, &claims->store, s->claim->ends, 2 * cells));
        for (size_t i = 0; i < 2 * cells; i++) s->claim->ends[i] = NAN;
    }
    int labels = claims->audit ? 2 : s->label_count;
    double scale = mg_common_scale(s->claim->problem);
    if (s->field_count != labels + 2) return fail_at_row(s, "min and max must come last");
    if (claims->audit) {
        int table;
        MG_TRY(mg_claims_find(claims, MG_TABLE_LABELS, s->fields[0], &table));
        int found = mg_index_find(&claims->labels, MG_CELL_LABELS - table, s->fields[1]);
        if (found < 0) return fail_at_row(s, "%s has no cell %s", s->fields[0], s->fields[1]);
        cell = (size_t)found;
        scale = s->claim->problem->scale[table];
    }
    for (int i = 0; i < s->label_count; i++)
        cell = cell * (size_t)claims->problem->layout.states[s->variables[i]] +
               (size_t)claims->assignment[s->variables[i]];
    for (int side = 0; side < 2; side++) {
        double *end = &s->claim->ends[(size_t)side * cells + cell];
        if (!isnan(*end)) return fail_at_row(s, "this cell is given twice");
        MG_TRY(read_number(s, labels + side, end));
        *end /= scale;
    }
    return MARGENT_OK;
}

static margent_error read_status(sheet *s)
{
    if (!strcmp(*s->fields, margent_status_name(s->claim->status))) return MARGENT_OK;
    return fail_at_row(s, "the status is not that in zones.json");
}

/* The header of bounds.csv alone says which variables were crossed. */
static margent_error read_over(sheet *s, size_t row_count)
{
    mg_claims *claims = s->claims;
    if (claims->audit) return index_cells(claims);
    s->label_count = claims->over_count = s->field_count < 2 ? 0 : s->field_count - 2;
    MG_TRY(MG_TAKE(claims->ctx, &claims->store, claims->over, (size_t)s->label_count));
    for (int i = 0; i < s->label_count; i++)
        MG_TRY(mg_claims_find(claims, MG_VARIABLE_LABELS, s->fields[i], &claims->over[i]));
    double cells = mg_scope_cells(claims->problem->layout.states, claims->over, s->label_count);
    if (!s->label_count || cells >= (double)row_count) return fail_at_row(s, "cells are missing");
    claims->over_cells = (size_t)cells;
    return MARGENT_OK;
}

/* The columns of labels must be the variables of `scope`, or all of them if that is NULL. */
static margent_error read_header(sheet *s, const int *scope, mg_store *store)
{
    mg_claims *claims = s->claims;
    int *expected = claims->assignment;
    MG_TRY(MG_TAKE(claims->ctx, store, s->variables, (size_t)s->label_count));
    for (int i = 0; i < s->label_count; i++) {
        MG_TRY(mg_claims_find(claims, MG_VARIABLE_LABELS, s->fields[i], &s->variables[i]));
        expected[s->variables[i]] = false;
    }
    for (int i = 0; i < s->label_count; i++) expected[scope ? scope[i] : i] = true;
    for (int i = 0; i < s->label_count; i++) {
        if (!expected[s->variables[i]])
            return fail_at_row(s, "%s does not belong here", s->fields[i]);
        expected[s->variables[i]] = false;
    }
    return MARGENT_OK;
}

/* `zone_of` has the zone of each row, if the file has no first column for that. */
static margent_error read_labels(sheet *s, const int *zone_of, size_t row)
{
    mg_claims *claims = s->claims;
    int zone = 0;
    if (zone_of && row >= claims->problem->records.count)
        return fail_at_row(s, "the `prior=` has fewer records");
    if (zone_of)
        zone = zone_of[row];
    else if (claims->problem->zone_count)
        MG_TRY(mg_claims_find(claims, mg_place_labels(claims->problem, s->level), *s->row->fields,
                              &zone));
    s->claim = &claims->zones[zone];
    for (int i = 0; i < s->label_count; i++) {
        int v = s->variables[i];
        MG_TRY(mg_claims_find(claims, v, s->fields[i], &claims->assignment[v]));
        if (claims->assignment[v] >= s->claim->problem->layout.states[v])
            return fail_at_row(s, "this zone has no record %s", s->fields[i]);
    }
    return MARGENT_OK;
}

static margent_error read_rows(sheet *s, const mg_csv *csv, const int *scope, mg_store *store,
                               margent_error (*read)(sheet *))
{
    const margent_problem *problem = s->claims->problem;
    const int *zone_of = read == read_weight && problem->zone_count && !problem->is_share
                             ? problem->records.zone_of
                             : NULL;
    int zoned = problem->zone_count && !zone_of;
    MG_TRY(MG_TAKE(s->claims->ctx, store, s->rows_of_zone, s->claims->zone_count));
    for (size_t r = 0; r < csv->row_count; r++) {
        s->row = &csv->rows[r];
        s->fields = s->row->fields + zoned;
        s->field_count = s->row->count - zoned;
        if (s->field_count <= s->label_count) return fail_at_row(s, "there are too few fields");
        for (int f = 0; f < s->row->count; f++)
            s->row->fields[f] = mg_without_apostrophe(s->row->fields[f]);
        if (!r && read == read_balanced) MG_TRY(read_across(s, csv->row_count));
        if (!r && read == read_range) {
            MG_TRY(read_over(s, csv->row_count));
            scope = s->claims->over;
        }
        MG_TRY(r ? read_labels(s, zone_of, r - 1) : read_header(s, scope, store));
        if (r) MG_TRY(read(s));
    }
    return MARGENT_OK;
}

static margent_error read_sheet(sheet s, const char *name, const int *scope,
                                margent_error (*read)(sheet *))
{
    mg_text text;
    mg_pool pool = {0};
    mg_store store = {.pool = &pool};
    mg_csv csv;
    MG_TRY(mg_claims_file(s.claims, name, &text));
    if (!text.data) return MARGENT_OK;
    margent_error err = mg_csv_parse(s.claims->ctx, &text, ',', &store, &csv);
    if (!err) err = read_rows(&s, &csv, scope, &store, read);
    mg_text_free(&text);
    mg_pool_free(&pool);
    return err;
}

margent_error mg_claims_read_csv(mg_claims *claims)
{
    const mg_layout *layout = &claims->problem->layout;
    sheet plain = {.claims = claims};
    int *shown, count = 0;
    MG_TRY(MG_TAKE(claims->ctx, &claims->store, shown, (size_t)layout->variable_count));
    for (int v = 0; v < layout->variable_count; v++)
        if (!claims->problem->variables[v].of_persons) shown[count++] = v;
    for (int part = 0; part < MARGENT_PART_WEIGHTS; part++) {
        sheet s = {.claims = claims, .which = part, .label_count = count};
        MG_TRY(read_sheet(s, mg_part_file_name((margent_part)part), shown, read_weighted_row));
    }
    MG_TRY(mg_claims_recount(claims));
    MG_TRY(read_sheet(plain, mg_part_file_name(MARGENT_PART_WEIGHTS), NULL, read_weight));
    if (claims->problem->seed)
        MG_TRY(read_sheet(plain, mg_part_file_name(MARGENT_PART_BALANCED), NULL, read_balanced));
    MG_TRY(read_sheet(plain, mg_part_file_name(MARGENT_PART_BOUNDS), NULL, read_range));
    MG_TRY(read_sheet(plain, mg_part_file_name(MARGENT_PART_ZONES), NULL, read_status));
    for (int t = 0; t < layout->table_count; t++) {
        sheet s = {.claims = claims,
                   .which = t,
                   .label_count = layout->tables[t].arity,
                   .level = claims->problem->tables[t].level};
        char name[NAME_MAX];
        mg_table_file_name(claims->problem, t, MG_TABLES_FOLDER "/", name);
        MG_TRY(read_sheet(s, name, mg_scope(layout, t), read_cell));
    }
    return MARGENT_OK;
}
