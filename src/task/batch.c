/* Runs of groups of zones, each cut out as a problem of its own. */
#include "margent/batch.h"

#include <stdlib.h>

#include "task/areas/join.h"
#include "task/job.h"
#include "task/parcel.h"

/* Which batch this is. Its answer says so again. */
typedef struct label {
    size_t part, parts, all_zones;
    margent_task task;
    margent_options options;
    long oracle_calls;
    double seconds;
} label;

typedef struct selection {
    mg_groups groups;
    size_t *zones, count; /* group after group */
    mg_pool pool;
} selection;

/* Groups are sorted by their larger areas, so that a batch needs the records of only a few. */
static margent_error select_zones(margent_context *ctx, const margent_problem *problem, size_t part,
                                  size_t parts, selection *s)
{
    MG_TRY(mg_list_groups(ctx, problem, &s->pool, &s->groups));
    const mg_buckets *members = &s->groups.zones;
    size_t count = s->groups.count, *order = MG_NEW(&s->pool, size_t, count);
    int *keys = MG_NEW(&s->pool, int, count);
    s->zones = MG_NEW(&s->pool, size_t, problem->zone_count);
    MG_TRY(mg_pool_check(ctx, &s->pool));
    if (part >= parts || parts > count)
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "%zu groups of zones have no part %zu of %zu",
                       count, part, parts);
    for (size_t g = 0; g < count; g++) order[g] = g;
    for (int l = mg_tying_level(problem) + 1; l < problem->level_count; l++) {
        mg_buckets sorted;
        for (size_t g = 0; g < count; g++)
            keys[g] = problem->zones[*mg_bucket(members, order[g])].areas[l];
        MG_TRY(
            mg_buckets_build(ctx, &s->pool, keys, count, problem->levels[l].area_count, &sorted));
        for (size_t g = 0; g < count; g++) sorted.items[g] = order[sorted.items[g]];
        order = sorted.items;
    }
    for (size_t g = count * part / parts; g < count * (part + 1) / parts; g++)
        for (size_t m = 0; m < mg_bucket_size(members, order[g]); m++)
            s->zones[s->count++] = mg_bucket(members, order[g])[m];
    return MARGENT_OK;
}

/* Keeps the areas that the batch's zones lie in. `areas` is zones x levels. */
static margent_error renumber_level(margent_context *ctx, const margent_problem *problem, int l,
                                    selection *s, mg_level *level, int *areas)
{
    const mg_level *all = &problem->levels[l];
    size_t *ordinal = MG_NEW(&s->pool, size_t, all->area_count); /* from 1 */
    *level = (mg_level){all->column, 0, MG_NEW(&s->pool, const char *, s->count),
                        MG_NEW(&s->pool, size_t, s->count)};
    MG_TRY(mg_pool_check(ctx, &s->pool));
    for (size_t z = 0; z < s->count; z++) {
        int area = problem->zones[s->zones[z]].areas[l];
        if (!ordinal[area]) {
            level->labels[level->area_count] = all->labels[area];
            level->first_zone[level->area_count] = z;
            ordinal[area] = ++level->area_count;
        }
        areas[z * (size_t)problem->level_count + (size_t)l] = (int)ordinal[area] - 1;
    }
    return MARGENT_OK;
}

/* The batch has no records of its own: each zone brings those that serve it. */
static margent_error cut_out(margent_context *ctx, const margent_problem *problem, selection *s,
                             margent_problem *batch)
{
    size_t levels = (size_t)problem->level_count;
    *batch = (margent_problem){.layout = problem->layout,
                               .variables = problem->variables,
                               .tables = problem->tables,
                               .noisy = problem->noisy,
                               .has_prior = problem->has_prior,
                               .zone_column = problem->zone_column,
                               .zone_count = s->count,
                               .zones = MG_NEW(&s->pool, margent_problem, s->count),
                               .level_count = problem->level_count,
                               .levels = MG_NEW(&s->pool, mg_level, levels)};
    int *areas = MG_NEW(&s->pool, int, (s->count * levels));
    MG_TRY(mg_pool_check(ctx, &s->pool));
    for (int l = 0; l < problem->level_count; l++)
        MG_TRY(renumber_level(ctx, problem, l, s, &batch->levels[l], areas));
    for (size_t z = 0; z < s->count; z++) {
        margent_problem *zone = &batch->zones[z];
        *zone = problem->zones[s->zones[z]];
        zone->zones = NULL;
        zone->levels = batch->levels;
        zone->areas = levels ? areas + z * levels : NULL;
    }
    return MARGENT_OK;
}

static void carry_label(mg_parcel *parcel, label *l)
{
    mg_carry_stamp(parcel);
    mg_carry_bytes(parcel, l, sizeof *l);
    MG_CARRY(parcel, l->options.over, l->options.over_count);
}

static margent_error hand_over(mg_parcel *parcel, size_t *size, char **bytes)
{
    margent_error err = mg_parcel_close(parcel);
    if (err) free(parcel->out);
    *bytes = err ? NULL : parcel->out;
    *size = err ? 0 : parcel->at;
    return err;
}

margent_error margent_batch_open(margent_context *ctx, const margent_problem *problem,
                                 margent_task task, const margent_options *options,
                                 size_t *most_batches, margent_result **result)
{
    MG_CHARGE_TO(ctx);
    *result = NULL;
    if (!problem->zone_count || problem->is_share)
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "only zones can be shared out; give `by=`");
    if (problem->user_oracle)
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "a user's oracle cannot leave its process");
    int level = mg_tying_level(problem);
    *most_batches = level ? problem->levels[level].area_count : problem->zone_count;
    MG_TRY(mg_result_new(ctx, problem, task, options, result));
    margent_error err = mg_zones_open(ctx, *result);
    if (!err) return MARGENT_OK;
    margent_result_free(*result);
    *result = NULL;
    return err;
}

margent_error margent_batch_pack(margent_context *ctx, const margent_result *result, size_t part,
                                 size_t parts, size_t *size, char **batch)
{
    MG_CHARGE_TO(ctx);
    selection s = {0};
    margent_problem cut = {0};
    mg_parcel parcel = {.ctx = ctx};
    parcel.err = select_zones(ctx, result->problem, part, parts, &s);
    if (!parcel.err) parcel.err = cut_out(ctx, result->problem, &s, &cut);
    label l = {part, parts, result->problem->zone_count, result->task, .options = result->options};
    carry_label(&parcel, &l);
    if (!parcel.err) mg_carry_problem(&parcel, &cut);
    mg_pool_free(&s.pool);
    return hand_over(&parcel, size, batch);
}

margent_error margent_batch_solve(margent_context *ctx, const char *batch, size_t batch_size,
                                  size_t *size, char **answer)
{
    MG_CHARGE_TO(ctx);
    label l;
    margent_problem problem;
    mg_pool home = {0};
    mg_parcel in = {.ctx = ctx, .in = batch, .size = batch_size, .home = &home}, out = {.ctx = ctx};
    carry_label(&in, &l);
    mg_carry_problem(&in, &problem);
    out.err = mg_parcel_close(&in);

    margent_result result = mg_result_empty(&problem, l.task, &l.options);
    ctx->began = mg_now();
    ctx->oracle_calls = 0;
    if (!out.err) out.err = mg_zones_run(ctx, &result);
    l.oracle_calls = ctx->oracle_calls;
    l.seconds = mg_now() - ctx->began;

    carry_label(&out, &l);
    for (size_t z = 0; !out.err && z < problem.zone_count; z++)
        mg_carry_zone_result(&out, &result.zones[z]);
    mg_result_clear(&result);
    mg_pool_free(&home);
    return hand_over(&out, size, answer);
}

margent_error margent_batch_take(margent_context *ctx, margent_result *result, const char *answer,
                                 size_t size)
{
    MG_CHARGE_TO(ctx);
    label l;
    selection s = {0};
    const margent_problem *problem = result->problem;
    mg_parcel in = {.ctx = ctx, .in = answer, .size = size, .home = &result->pool};
    carry_label(&in, &l);
    if (!in.err && (l.all_zones != problem->zone_count || l.task != result->task))
        in.err = mg_fail(ctx, MARGENT_ERROR_USAGE, "the answer is to another problem's batch");
    if (!in.err) in.err = select_zones(ctx, problem, l.part, l.parts, &s);
    for (size_t z = 0; !in.err && z < s.count; z++) {
        margent_result *zone = &result->zones[s.zones[z]];
        mg_result_clear(zone);
        *zone = mg_result_empty(zone->problem, result->task, &result->options);
        mg_carry_zone_result(&in, zone);
    }
    if (!in.err) {
        result->oracle_calls += l.oracle_calls;
        result->seconds += l.seconds;
        mg_zones_sum_up(result, &s.groups);
    }
    mg_pool_free(&s.pool);
    return mg_parcel_close(&in);
}
