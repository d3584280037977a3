/* members.csv must add up to the population, and households.csv and persons.csv must list it. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "io/audit/claims.h"
#include "io/read/csv.h"
#include "io/read/formula.h"
#include "io/read/number.h"
#include "io/write/files.h"
#include "io/write/roster.h"

typedef struct recount {
    mg_claims *claims;
    mg_store store;
    mg_pool pool;
    mg_csv csv;
    mg_index records; /* by their fields; the group is the zone, if each serves only one */
    int *columns, column_count; /* of the records, those that members.csv has after the zone */
    mg_member *members;         /* per row of it, as is ... */
    int *zones;                 /* ... this */
} recount;

/* `columns` may be NULL for the first `count`. */
static margent_error join(recount *r, const char *const *fields, const int *columns,
                          const char **key)
{
    size_t size = 1;
    char *at;
    for (int c = 0; c < r->column_count; c++) size += strlen(fields[columns ? columns[c] : c]) + 1;
    MG_TRY(MG_TAKE(r->claims->ctx, &r->store, at, size));
    *key = at;
    for (int c = 0; c < r->column_count; c++)
        at = stpcpy(stpcpy(at, fields[columns ? columns[c] : c]), "\x01");
    return MARGENT_OK;
}

static margent_error index_records(recount *r)
{
    const margent_problem *problem = r->claims->problem;
    const mg_records *records = &problem->records;
    MG_TRY(MG_TAKE(r->claims->ctx, &r->store, r->columns, (size_t)records->column_count));
    for (int c = 0; c < records->column_count; c++)
        if (!mg_roster_repeats(problem, MARGENT_PART_MEMBERS, records->column_names[c]))
            r->columns[r->column_count++] = c;
    bool own = records->zone_of && problem->zone_count;
    for (size_t z = 0; z < (own ? problem->zone_count : 1); z++) {
        const mg_records *some = own ? &problem->zones[z].records : records;
        for (size_t i = 0; i < some->count; i++) {
            size_t number = mg_record_number(some, i);
            const char *key;
            int first;
            MG_TRY(join(r, records->fields + number * (size_t)records->column_count, r->columns,
                        &key));
            MG_TRY(mg_index_put(r->claims->ctx, &r->records, (int)z, key, (int)number, &first));
        }
    }
    return MARGENT_OK;
}

static int by_number(const void *a, const void *b)
{
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

/* The zone's distinct row for a record of the file, or SIZE_MAX if the zone cannot use it. */
static size_t row_of(const mg_records *records, size_t number)
{
    if (!records->numbers) return records->row_of[number];
    const size_t *found =
        bsearch(&number, records->numbers, records->count, sizeof number, by_number);
    return found ? records->row_of[found - records->numbers] : SIZE_MAX;
}

/* Takes the member from what is left of its zone's population. */
static margent_error read_member(recount *r, size_t i, mg_rows *left)
{
    mg_claims *claims = r->claims;
    const mg_csv_row *row = &r->csv.rows[i];
    int zoned = claims->problem->zone_count > 0, *zone = &r->zones[i];
    const char *key;
    double count;
    for (int f = 0; f < row->count; f++) row->fields[f] = mg_without_apostrophe(row->fields[f]);
    if (row->count != zoned + r->column_count + 1 ||
        !mg_parse_number(row->fields[row->count - 1], '.', &count) || count < 1 ||
        count != floor(count))
        return mg_fail_at(claims->ctx, claims->path, row->line,
                          "this is not a record and a whole count");
    if (zoned) MG_TRY(mg_claims_find(claims, MG_ZONE_LABELS, *row->fields, zone));
    const margent_problem *problem = claims->zones[*zone].problem;
    MG_TRY(join(r, row->fields + zoned, NULL, &key));
    int number = mg_index_find(&r->records, problem->records.zone_of ? *zone : 0, key);
    size_t kind = number < 0 ? SIZE_MAX : row_of(&problem->records, (size_t)number);
    if (kind == SIZE_MAX)
        return mg_fail_at(claims->ctx, claims->path, row->line,
                          "this is no record of the `prior=` that can be used here");
    r->members[i] = (mg_member){(size_t)number, count};
    return mg_rows_add(claims->ctx, &left[*zone], mg_row(&problem->distinct, kind), -count);
}

static margent_error require_none_left(const mg_claims *claims, const mg_claim *claim,
                                       mg_rows *left)
{
    const mg_rows *people = &claim->rows[MARGENT_PART_POPULATION];
    const char *zone = claim->problem->zone_label;
    for (size_t i = 0; i < people->count; i++)
        MG_TRY(mg_rows_add(claims->ctx, left, mg_row(people, i), people->weight[i]));
    MG_TRY(mg_rows_merge(claims->ctx, left, NULL));
    for (size_t i = 0; i < left->count; i++)
        if (left->weight[i] != 0)
            return mg_fail_at(claims->ctx, claims->path, 0,
                              "the members do not add up to the population%s%s", zone ? " of " : "",
                              zone ? zone : "");
    return MARGENT_OK;
}

static margent_error count_members(recount *r)
{
    mg_claims *claims = r->claims;
    mg_rows *left;
    MG_TRY(index_records(r));
    MG_TRY(MG_TAKE(claims->ctx, &r->store, r->members, r->csv.row_count));
    MG_TRY(MG_TAKE(claims->ctx, &r->store, r->zones, r->csv.row_count));
    MG_TRY(MG_TAKE(claims->ctx, &r->store, left, claims->zone_count));
    margent_error err = MARGENT_OK;
    for (size_t z = 0; z < claims->zone_count; z++)
        left[z].width = claims->problem->layout.variable_count;
    for (size_t i = 1; !err && i < r->csv.row_count; i++) err = read_member(r, i, left);
    for (size_t z = 0; z < claims->zone_count; z++) {
        if (!err) err = require_none_left(claims, &claims->zones[z], &left[z]);
        mg_rows_free(&left[z]);
    }
    return err;
}

/* Whether the file goes on with what the writer has, which is then emptied. */
static bool goes_on_with(FILE *file, mg_writer *writer)
{
    char block[BUFSIZ];
    size_t length = writer->length;
    writer->length = 0;
    for (size_t at = 0, step; at < length; at += step) {
        step = length - at < sizeof block ? length - at : sizeof block;
        if (fread(block, 1, step, file) != step || memcmp(block, writer->data + at, step) != 0)
            return false;
    }
    return true;
}

/* These files may be far larger than memory, so they are made again and compared piece by piece. */
static margent_error compare_list(recount *r, margent_part part)
{
    enum { MOST_COPIES = 1 << 12 };
    mg_claims *claims = r->claims;
    struct stat status;
    (void)snprintf(claims->path, sizeof claims->path, "%s/%s", claims->folder,
                   mg_part_file_name(part));
    FILE *file =
        !stat(claims->path, &status) && S_ISREG(status.st_mode) ? fopen(claims->path, "rb") : NULL;
    if (!file)
        return mg_fail_at(claims->ctx, claims->path, 0, "the file is missing, or cannot be read");
    mg_writer made = {0};
    mg_roster roster;
    bool same = true;
    margent_error err = mg_roster_open(claims->ctx, claims->problem, part, &made, &roster);
    for (size_t i = 1; i < r->csv.row_count; i++)
        for (mg_member left = r->members[i]; !err && same && left.count > 0;
             left.count -= MOST_COPIES) {
            err = mg_roster_add(claims->ctx, &roster, (size_t)r->zones[i],
                                (mg_member){left.record, fmin(left.count, MOST_COPIES)});
            same = goes_on_with(file, &made);
        }
    if (!err) mg_roster_flush(claims->ctx, &roster);
    same = same && goes_on_with(file, &made) && getc(file) == EOF;
    if (mg_writer_end(&made)) err = mg_out_of_memory(claims->ctx);
    margent_frame_free(roster.frame);
    (void)fclose(file);
    if (err || same) return err;
    return mg_fail_at(claims->ctx, claims->path, 0, "this is not the list that members.csv gives");
}

margent_error mg_claims_recount(mg_claims *claims)
{
    bool lists = claims->problem->persons.first, populated = false;
    mg_text text;
    if (!claims->problem->records.count) return MARGENT_OK;
    for (size_t z = 0; z < claims->zone_count; z++)
        populated |= claims->zones[z].rows[MARGENT_PART_POPULATION].count > 0;
    MG_TRY(mg_claims_file(claims, mg_part_file_name(MARGENT_PART_MEMBERS), &text));
    /* Without persons the population is proof enough, and a stored folder may have no more. */
    if (!text.data)
        return lists && populated ? mg_fail_at(claims->ctx, claims->path, 0, "the file is missing")
                                  : MARGENT_OK;
    recount r = {.claims = claims};
    r.store.pool = &r.pool;
    margent_error err = mg_csv_parse(claims->ctx, &text, ',', &r.store, &r.csv);
    mg_text_free(&text);
    if (!err) err = count_members(&r);
    if (!err && lists) err = compare_list(&r, MARGENT_PART_HOUSEHOLDS);
    if (!err && lists) err = compare_list(&r, MARGENT_PART_PERSONS);
    mg_index_free(&r.records);
    mg_pool_free(&r.pool);
    return err;
}
