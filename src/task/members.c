#include "task/members.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/random.h"

static const double GOLDEN_SECTION = 0.6180339887498949;

static margent_error list_kinds(margent_context *ctx, const margent_problem *zone,
                                mg_member_draw *draw)
{
    const mg_records *records = &zone->records;
    mg_pool_free(&draw->pool);
    draw->pool = (mg_pool){0};
    int *keys = MG_NEW(&draw->pool, int, records->count);
    draw->reach = MG_NEW(&draw->pool, double, records->count);
    MG_TRY(mg_pool_check(ctx, &draw->pool));
    for (size_t r = 0; r < records->count; r++)
        keys[r] = records->row_of[r] == SIZE_MAX ? -1 : (int)records->row_of[r];
    MG_TRY(mg_buckets_build(ctx, &draw->pool, keys, records->count, zone->distinct.count,
                            &draw->kinds));
    for (size_t k = 0; k < zone->distinct.count; k++) {
        double sum = 0;
        for (size_t i = draw->kinds.start[k]; i < draw->kinds.start[k + 1]; i++)
            draw->reach[i] = sum += records->design_weight[draw->kinds.items[i]];
    }
    size_t known = mg_record_number(records, records->count - 1) + 1;
    MG_TRY(MG_RESERVE(ctx, draw->starts, draw->start_capacity, known));
    while (draw->start_count < known) draw->starts[draw->start_count++] = 0;
    draw->row_of = records->row_of;
    return MARGENT_OK;
}

static margent_error draw_kind(margent_context *ctx, const margent_result *zone, size_t kind,
                               double count, mg_member_draw *draw)
{
    const mg_records *records = &zone->problem->records;
    size_t begin = draw->kinds.start[kind], end = draw->kinds.start[kind + 1];
    size_t first = mg_record_number(records, draw->kinds.items[begin]);
    mg_random random = mg_random_new(zone->options.seed, first);
    double *start = &draw->starts[first], drawn = 0;
    *start = fmod((*start ? *start : mg_random_uniform(&random)) + GOLDEN_SECTION, 1);
    MG_TRY(MG_RESERVE(ctx, draw->members, draw->capacity, draw->count + (end - begin)));
    for (size_t i = begin; i < end && drawn < count; i++) {
        double upto = fmin(count, floor(count * (draw->reach[i] / draw->reach[end - 1]) + *start));
        if (upto > drawn)
            draw->members[draw->count++] =
                (mg_member){mg_record_number(records, draw->kinds.items[i]), upto - drawn};
        drawn = upto;
    }
    return MARGENT_OK;
}

static int by_record(const void *a, const void *b)
{
    size_t x = ((const mg_member *)a)->record, y = ((const mg_member *)b)->record;
    return (x > y) - (x < y);
}

margent_error mg_draw_members(margent_context *ctx, const margent_result *zone,
                              mg_member_draw *draw)
{
    const mg_rows *kinds = &zone->problem->distinct, *people = &zone->population;
    draw->count = 0;
    if (!people->count) return MARGENT_OK;
    if (draw->row_of != zone->problem->records.row_of) MG_TRY(list_kinds(ctx, zone->problem, draw));

    /* Merging adds each row of the population to its kind. */
    margent_error err = MARGENT_OK;
    mg_rows counts = {.width = kinds->width};
    for (size_t k = 0; k < kinds->count; k++)
        MG_CHECK(mg_rows_add(ctx, &counts, mg_row(kinds, k), 0));
    for (size_t r = 0; r < people->count; r++)
        MG_CHECK(mg_rows_add(ctx, &counts, mg_row(people, r), people->weight[r]));
    MG_CHECK(mg_rows_merge(ctx, &counts, NULL));
    if (counts.count > kinds->count)
        err = mg_fail(ctx, MARGENT_ERROR_NUMERIC, "a member of the population is no record");
    for (size_t k = 0; !err && k < kinds->count; k++)
        if (counts.weight[k] > 0) err = draw_kind(ctx, zone, k, counts.weight[k], draw);
    if (draw->count) qsort(draw->members, draw->count, sizeof *draw->members, by_record);
done:
    mg_rows_free(&counts);
    return err;
}

void mg_member_draw_free(mg_member_draw *draw)
{
    free(draw->members);
    free(draw->starts);
    mg_pool_free(&draw->pool);
}
