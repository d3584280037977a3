/* One job per zone. Zones run side by side, each on one core and within a share of the limits, so
 * that a hard zone cannot starve the rest. One that outgrows its share runs again at the end,
 * alone. A worker keeps its oracle, and so its junction tree, from zone to zone. */
#include <math.h>
#include <time.h>

#include "base/threads.h"
#include "task/job.h"
#include "task/replicates.h"

static const double LEAST_SHARE_OF_TIME = 0.1;
enum { CORES_WORTH_A_TEAM = 4 }; /* with this many for each zone, zones take turns on all cores */

typedef struct queue {
    margent_context *ctx;
    margent_result *zones;
    size_t count;
    int workers;
    bool *settled; /* per zone: more time or memory would not change its result */
    atomic_size_t next;
    atomic_int busy;
} queue;

static void reset(margent_result *zone)
{
    margent_result empty = mg_result_empty(zone->problem, zone->task, &zone->options);
    mg_result_clear(zone);
    *zone = empty;
}

/* A failure that comes of the zone's own figures is its reason, and spares the other zones. */
static margent_error answer(margent_context *ctx, mg_oracle **oracle, margent_result *zone)
{
    reset(zone);
    zone->reason = zone->problem->zone_fault;
    if (zone->reason) return MARGENT_OK;
    if (zone->problem->total == 0) { /* nobody lives there, as every table agrees */
        zone->status = MARGENT_CONSISTENT;
        return MARGENT_OK;
    }
    if (*oracle && ((*oracle)->layout->features != zone->problem->layout.features ||
                    zone->problem->records.numbers)) {
        mg_oracle_free(*oracle);
        *oracle = NULL;
    }
    margent_error err = mg_job_run(ctx, oracle, zone);
    if (!err) err = mg_fit_replicates(ctx, *oracle, zone);
    if (err) reset(zone);
    if (err != MARGENT_ERROR_NUMERIC && err != MARGENT_ERROR_STOPPED) return err;
    zone->reason = mg_pool_text(&zone->pool, ctx->message);
    return mg_pool_check(ctx, &zone->pool);
}

static double deadline_for(const margent_context *ctx, const queue *q, size_t zone)
{
    double share = fmax(LEAST_SHARE_OF_TIME, q->workers / (double)(q->count - zone));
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
    for (size_t z = q->next++; z < q->count; z = q->next++) {
        own.deadline = deadline_for(ctx, q, z);
        if (mg_should_stop(&own) || answer(&own, &oracle, &q->zones[z])) break;
        q->settled[z] = q->zones[z].status != MARGENT_UNDECIDED || mg_now() < own.deadline;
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
    for (size_t z = 0; z < q->count && !err; z++) {
        if (q->settled[z]) continue;
        if (!mg_should_stop(&own))
            err = answer(&own, &oracle, &q->zones[z]);
        else if (!q->zones[z].reason)
            q->zones[z].reason = "the run was stopped before it came to this zone";
    }
    mg_oracle_free(oracle);
    return mg_context_join(&own, err);
}

static void sum_up(margent_result *result)
{
    static const int gravity[] = {
        [MARGENT_CONSISTENT] = 0,  [MARGENT_REPAIRED] = 1,  [MARGENT_NEAR] = 2,
        [MARGENT_APPROXIMATE] = 2, [MARGENT_UNDECIDED] = 3, [MARGENT_NO_POPULATION] = 4,
        [MARGENT_INCONSISTENT] = 5};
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

margent_error mg_zones_run(margent_context *ctx, margent_result *result)
{
    const margent_problem *problem = result->problem;
    queue q = {.ctx = ctx,
               .count = problem->zone_count,
               .workers = (int)fmin(ctx->threads, (double)problem->zone_count)};
    q.zones = MG_NEW(&result->pool, margent_result, q.count);
    q.settled = MG_NEW(&result->pool, bool, q.count);
    MG_TRY(mg_pool_check(ctx, &result->pool));
    for (size_t z = 0; z < q.count; z++)
        q.zones[z] = mg_result_empty(&problem->zones[z], result->task, &result->options);
    result->zones = q.zones;

    mg_progress(ctx, "zones", NAN, NAN, NAN);
    if (q.count > 1 && q.count * CORES_WORTH_A_TEAM > (size_t)ctx->threads)
        mg_parallel(q.workers, (size_t)q.workers, work, &q);
    MG_TRY(run_the_rest_alone(ctx, &q));
    sum_up(result);
    return MARGENT_OK;
}
