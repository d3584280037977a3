#include "io/write/roster.h"

#include <string.h>

#include "io/read/label.h"
#include "io/write/tables.h"

enum { BATCH_ROWS = 1 << 16 };

bool mg_roster_repeats(const margent_problem *problem, margent_part part, const char *column)
{
    for (int l = 1; part != MARGENT_PART_MEMBERS && l < problem->level_count; l++)
        if (mg_same_label(problem->levels[l].column, column)) return true;
    return mg_has_zones(problem) && mg_same_label(problem->zone_column, column);
}

/* Each column is coded by the row's number in its file. */
static void add_fields(mg_roster *roster, const char **names, size_t width, const char **fields,
                       size_t count)
{
    margent_frame *frame = roster->frame;
    for (size_t c = 0; c < width; c++) {
        if (mg_roster_repeats(roster->problem, roster->part, names[c])) continue;
        const char **levels = MG_NEW(&frame->pool, const char *, count);
        for (size_t r = 0; levels && r < count; r++) levels[r] = fields[r * width + c];
        bool taken = roster->part != MARGENT_PART_MEMBERS && mg_same_label(names[c], "household");
        mg_frame_add_labels(frame, taken ? "seed_household" : names[c], levels, count);
    }
}

margent_error mg_roster_open(margent_context *ctx, const margent_problem *problem,
                             margent_part part, mg_writer *writer, mg_roster *roster)
{
    const mg_records *records = &problem->records;
    const mg_persons *persons = &problem->persons;
    *roster = (mg_roster){.problem = problem, .part = part, .writer = writer};
    MG_TRY(mg_frame_new(ctx,
                        problem->level_count + records->column_count + persons->column_count + 2,
                        &roster->frame));
    margent_frame *frame = roster->frame;
    frame->of_records = true;
    mg_frame_add_zones(frame, problem);
    for (int l = 1;
         part != MARGENT_PART_MEMBERS && mg_has_zones(problem) && l < problem->level_count; l++) {
        const mg_level *level = &problem->levels[l];
        mg_frame_add_labels(frame, level->column, level->labels, level->area_count);
    }
    roster->places = frame->column_count;
    if (part != MARGENT_PART_MEMBERS) mg_frame_add_numbers(frame, "household");
    if (part == MARGENT_PART_PERSONS)
        add_fields(roster, persons->column_names, (size_t)persons->column_count, persons->fields,
                   persons->count);
    else
        add_fields(roster, records->column_names, (size_t)records->column_count, records->fields,
                   records->count);
    if (part == MARGENT_PART_MEMBERS) mg_frame_add_numbers(frame, "count");
    MG_TRY(mg_frame_grow(ctx, frame, 0));
    if (writer) mg_put_csv(writer, frame, true, 1);
    return MARGENT_OK;
}

void mg_roster_flush(margent_context *ctx, mg_roster *roster)
{
    mg_put_csv(roster->writer, roster->frame, false, ctx->threads);
    roster->frame->row_count = 0;
}

static margent_error add_row(margent_context *ctx, mg_roster *roster, size_t zone, size_t source,
                             double number)
{
    margent_frame *frame = roster->frame;
    if (roster->writer && frame->row_count == BATCH_ROWS) {
        mg_roster_flush(ctx, roster);
        if (roster->writer->error) return MARGENT_ERROR_FILE;
    }
    MG_TRY(mg_frame_grow(ctx, frame, 1));
    int *codes = mg_frame_codes(frame, frame->row_count - 1);
    for (int c = 0; c < frame->code_width; c++)
        codes[c] = c >= roster->places ? (int)source
                   : c                 ? roster->problem->zones[zone].areas[c]
                                       : (int)zone;
    *mg_frame_numbers(frame, frame->row_count - 1) = number;
    return MARGENT_OK;
}

margent_error mg_roster_add(margent_context *ctx, mg_roster *roster, size_t zone, mg_member member)
{
    if (roster->part == MARGENT_PART_MEMBERS)
        return add_row(ctx, roster, zone, member.record, member.count);
    size_t first = member.record, end = first + 1;
    if (roster->part == MARGENT_PART_PERSONS) {
        first = roster->problem->persons.first[member.record];
        end = roster->problem->persons.first[member.record + 1];
    }
    for (size_t copy = 0; (double)copy < member.count; copy++) {
        roster->households++;
        for (size_t row = first; row < end; row++)
            MG_TRY(add_row(ctx, roster, zone, row, roster->households));
    }
    return MARGENT_OK;
}

bool mg_has_roster(const margent_result *result, margent_part part)
{
    const margent_problem *problem = result->problem;
    if (!problem->records.count || (part != MARGENT_PART_MEMBERS && !problem->persons.first))
        return false;
    for (size_t z = 0; z < mg_zone_count(result); z++)
        if (mg_shows_population(mg_zone(result, z))) return true;
    return false;
}

margent_error mg_make_roster(margent_context *ctx, const margent_result *result, margent_part part,
                             mg_writer *writer, margent_frame **frame)
{
    mg_roster roster;
    mg_member_draw draw = {0};
    margent_error err = mg_roster_open(ctx, result->problem, part, writer, &roster);
    for (size_t z = 0; !err && z < mg_zone_count(result); z++) {
        if (!mg_shows_population(mg_zone(result, z))) continue;
        err = mg_draw_members(ctx, mg_zone(result, z), &draw);
        for (size_t i = 0; !err && i < draw.count; i++)
            err = mg_roster_add(ctx, &roster, z, draw.members[i]);
    }
    mg_member_draw_free(&draw);
    if (!writer) {
        *frame = roster.frame;
        return mg_frame_done(frame, err);
    }
    if (!err) mg_roster_flush(ctx, &roster);
    margent_frame_free(roster.frame);
    return writer->error ? MARGENT_OK : err; /* the writer reports its own failure */
}
