/* One job per group of zones. They run side by side, each on one core and within a share of the
 * limits, so that a hard one cannot starve the rest. One that outgrows its share runs again at the
 * end, alone. A worker keeps its oracle, and so its junction tree, from zone to zone. */
#include <math.h>
#include <time.h>

#include "base/threads.h"
#include "task/areas/group.h"
#include "task/job.h"
#include "task/loglinear/deviance.h"
#include "task/replicates.h"
#include "task/vacant.h"

static const double LEAST_SHARE_OF_TIME = 0.1;
enum { CORES_WORTH_A_TEAM = 4 }; /* with this many for each zone, zones take turns on all cores */

typedef struct queue {
    margent_context *ctx;
    margent_result *result;
    mg_groups groups;
    bool tied; /* by tables of larger areas; otherwise each zone is a group */
    int workers;
    bool *settled; /* per group: more time or memory would not change its result */
    atomic_size_t next;
    atomic_int busy;
} queue;

static size_t size_of(const queue *q, size_t group)
{
    return mg_bucket_size(&q->groups.zones, group);
}

static margent_result *zone_of(const queue *q, size_t group, size_t member)
{
    return &q->result->zones[mg_bucket(&q->groups.zones, group)[member]];
}

static void reset(const queue *q, size_t group)
{
    for (size_t m = 0; m < size_of(q, group); m++) {
        margent_result *zone = zone_of(q, group, m);
        margent_result empty = mg_result_empty(zone->problem, zone->task, &zone->options);
        mg_result_clear(zone);
        *zone = empty;
    }
}

static margent_error answer_zone(margent_context *ctx, mg_oracle **oracle, margent_result *zone)
{
    if (mg_is_vacant(zone->problem, zone->task)) return mg_job_run(ctx, oracle, zone);
    zone->reason = zone->problem->zone_fault;
    if (zone->reason) return MARGENT_OK;
    if (*oracle && ((*oracle)->layout->features != zone->problem->layout.features ||
                    zone->problem->records.numbers)) {
        mg_oracle_free(*oracle);
        *oracle = NULL;
    }
    MG_TRY(mg_job_run(ctx, oracle, zone));
    return mg_fit_replicates(ctx, *oracle, zone);
}

/* A failure that comes of the group's own figures is its reason, and spares the other groups. */
static margent_error answer(margent_context *ctx, mg_oracle **oracle, const queue *q, size_t group)
{
    reset(q, group);
    margent_error err = q->tied ? mg_group_run(ctx, q->result, &q->groups, group)
                                : answer_zone(ctx, oracle, zone_of(q, group, 0));
    if (err) reset(q, group);
    if (err != MARGENT_ERROR_NUMERIC && err != MARGENT_ERROR_STOPPED) return err;
    for (size_t m = 0; m < size_of(q, group); m++) {
        margent_result *zone = zone_of(q, group, m);
        zone->reason = mg_pool_text(&zone->pool, ctx->message);
        MG_TRY(mg_pool_check(ctx, &zone->pool));
    }
    return MARGENT_OK;
}

static double deadline_for(const margent_context *ctx, const queue *q, size_t group)
{
    double share = fmax(LEAST_SHARE_OF_TIME, q->workers / (double)(q->groups.count - group));
    double now = mg_now();
    return fmin(ctx->deadline, now + share * (ctx->deadline - now));
}

/* Only the calling thread may run the progress callback, through which a user can interrupt. */
static void watch_the_others(margent_context *ctx, queue *q)
{
    const struct timespec pause = {.tv_nsec = 100000};
    while (atomic_load(&q->busy) && !mg_should_stop(ctx)) nanosleep(&pause, NULL);
}

/* Gives up at its first failure, which the run alone will repeat and report, or get past. */
static void work(void *data, size_t worker, int seat)
{
    (void)worker;
    queue *q = data;
    margent_context *ctx = q->ctx;
    margent_context own;
    mg_oracle *oracle = NULL;
    mg_context_fork(ctx, &own);
    own.threads = 1;
    own.memory_limit /= q->workers;
    atomic_fetch_add(&q->busy, 1);
    for (size_t g = q->next++; g < q->groups.count; g = q->next++) {
        if (q->settled[g]) continue;
        own.deadline = deadline_for(ctx, q, g);
        if (mg_should_stop(&own) || answer(&own, &oracle, q, g)) break;
        q->settled[g] = zone_of(q, g, 0)->status != MARGENT_UNDECIDED || mg_now() < own.deadline;
    }
    mg_oracle_free(oracle);
    mg_context_join(&own, MARGENT_OK);
    atomic_fetch_sub(&q->busy, 1);
    if (seat == 0) watch_the_others(ctx, q);
}

static margent_error run_the_rest_alone(margent_context *ctx, const queue *q)
{
    margent_error err = MARGENT_OK;
    margent_context own;
    mg_oracle *oracle = NULL;
    mg_context_fork(ctx, &own);
    for (size_t g = 0; g < q->groups.count && !err; g++) {
        if (q->settled[g]) continue;
        if (!mg_should_stop(&own)) {
            err = answer(&own, &oracle, q, g);
            continue;
        }
        for (size_t m = 0; m < size_of(q, g); m++)
            if (!zone_of(q, g, m)->reason)
                zone_of(q, g, m)->reason = "the run was stopped before it came to this zone";
    }
    mg_oracle_free(oracle);
    return mg_context_join(&own, err);
}

static void sum_up(margent_result *result)
{
    static const int gravity[] = {
        [MARGENT_CONSISTENT] = 0,   [MARGENT_REPAIRED] = 1,  [MARGENT_NEAR] = 2,
        [MARGENT_APPROXIMATE] = 2,  [MARGENT_UNDECIDED] = 3, [MARGENT_NO_POPULATION] = 4,
        [MARGENT_INCONSISTENT] = 5, [MARGENT_SMOOTHED] = 1};
    const margent_result *hardest = result->zones;
    result->status = MARGENT_CONSISTENT;
    for (size_t z = 0; z < result->problem->zone_count; z++) {
        const margent_result *zone = &result->zones[z];
        if (gravity[zone->status] > gravity[result->status]) result->status = zone->status;
        if (gravity[zone->status] < gravity[MARGENT_UNDECIDED])
            result->max_error = fmax(result->max_error, zone->max_error);
        bool answered = gravity[zone->status] < gravity[MARGENT_UNDECIDED];
        bool hardest_answered = gravity[hardest->status] < gravity[MARGENT_UNDECIDED];
        if (answered == hardest_answered ? zone->oracle_calls > hardest->oracle_calls : answered)
            hardest = zone;
    }
    result->proof.method = hardest->proof.method;
    result->inference = hardest->inference;
}

/* Each zone has its own distance, and its group's bound. */
static void add_distances(const queue *q)
{
    margent_result *result = q->result;
    if (result->status != MARGENT_CONSISTENT && result->status != MARGENT_REPAIRED &&
        result->status != MARGENT_NEAR)
        return;
    bool l1 = result->options.norm == MARGENT_NORM_L1, repairs = false;
    double distance = 0, bound = 0;
    for (size_t g = 0; g < q->groups.count; g++)
        for (size_t m = 0; m < size_of(q, g); m++) {
            const margent_result *zone = zone_of(q, g, m);
            double own = fmax(zone->distance, 0), least = m ? 0 : fmax(zone->lower_bound, 0);
            repairs |= !isnan(zone->distance);
            distance = l1 ? distance + own : hypot(distance, own);
            bound = l1 ? bound + least : hypot(bound, least);
        }
    if (!repairs) return;
    result->distance = distance;
    result->lower_bound = bound;
}

void mg_zones_sum_up(margent_result *result, const mg_groups *groups)
{
    sum_up(result);
    add_distances(&(queue){.result = result, .groups = *groups});
    mg_test_zones(result);
}

margent_error mg_zones_open(margent_context *ctx, margent_result *result)
{
    const margent_problem *problem = result->problem;
    result->zones = MG_NEW(&result->pool, margent_result, problem->zone_count);
    for (size_t z = 0; result->zones && z < problem->zone_count; z++)
        result->zones[z] = mg_result_empty(&problem->zones[z], result->task, &result->options);
    return mg_pool_check(ctx, &result->pool);
}

margent_error mg_zones_run(margent_context *ctx, margent_result *result)
{
    const margent_problem *problem = result->problem;
    queue q = {.ctx = ctx, .result = result, .tied = mg_tying_level(problem) > 0};
    MG_TRY(mg_list_groups(ctx, problem, &result->pool, &q.groups));
    q.settled = MG_NEW(&result->pool, bool, q.groups.count);
    MG_TRY(mg_zones_open(ctx, result));
    size_t count = 0;
    for (size_t g = 0; g < q.groups.count; g++) {
        q.settled[g] = !size_of(&q, g);
        count += !q.settled[g];
    }
    q.workers = (int)fmin(ctx->threads, (double)count);

    mg_progress(ctx, "zones", NAN, NAN, NAN);
    if (count > 1 && count * CORES_WORTH_A_TEAM > (size_t)ctx->threads)
        mg_parallel(q.workers, (size_t)q.workers, work, &q);
    MG_TRY(run_the_rest_alone(ctx, &q));
    mg_zones_sum_up(result, &q.groups);
    return MARGENT_OK;
}
