/* Deals independent subtrees out to threads. */
#include <math.h>

#include "space/tree/step.h"

enum { AFTER_LANES = -1 };

static int consumer_of(const mg_program *program, int step)
{
    return program->nodes[program->input_count + step].consumer;
}

/* Gives each step a lane, and returns the nanoseconds that the lanes save. A step runs after the
 * lanes if its subtree is more than one thread's share. A chain has only two ends, so a step that
 * threads cannot share stays in a lane unless it has half of all the work below it. */
static double deal(const mg_program *program, int lanes, double *below, double *load, int *lane)
{
    double total = 0, dealt = 0, longest = 0;
    for (int s = 0; s < program->step_count; s++) {
        total += program->steps[s].cost;
        below[s] += program->steps[s].cost;
        if (consumer_of(program, s) >= 0) below[consumer_of(program, s)] += below[s];
    }
    for (int s = program->step_count - 1; s >= 0; s--) {
        int consumer = consumer_of(program, s);
        lane[s] = consumer < 0 ? AFTER_LANES : lane[consumer];
        double share = program->steps[s].parts > 1 ? 1.0 / lanes : 0.5;
        if (lane[s] != AFTER_LANES || below[s] > 1.2 * share * total) continue;
        lane[s] = 0;
        for (int l = 1; l < lanes; l++)
            if (load[l] < load[lane[s]]) lane[s] = l;
        load[lane[s]] += below[s];
        dealt += below[s];
        longest = fmax(longest, load[lane[s]]);
    }
    return dealt - longest;
}

/* A stable counting sort of the steps by lane. */
static void list_by_lane(mg_program *program, int *lane)
{
    int *start = program->lane_start;
    for (int s = 0; s < program->step_count; s++) {
        if (lane[s] == AFTER_LANES || !program->lane_count) lane[s] = program->lane_count;
        start[lane[s] + 2]++;
    }
    for (int l = 0; l <= program->lane_count; l++) start[l + 2] += start[l + 1];
    for (int s = 0; s < program->step_count; s++) program->schedule[start[lane[s] + 1]++] = s;
}

margent_error mg_program_schedule(margent_context *ctx, mg_program *program)
{
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    size_t count = (size_t)program->step_count;
    int threads = (int)fmax(1, fmin(ctx->threads, program->cost / MG_THREAD_COST));
    double *below = MG_NEW(&pool, double, count), *load = MG_NEW(&pool, double, (size_t)threads);
    int *lane = MG_NEW(&pool, int, count);
    program->schedule = MG_NEW(&program->pool, int, count);
    program->lane_start = MG_NEW(&program->pool, int, (size_t)threads + 3);
    MG_CHECK(mg_pool_check(ctx, &pool));
    MG_CHECK(mg_pool_check(ctx, &program->pool));
    program->worker_count = threads;
    if (threads > 1 && deal(program, threads, below, load, lane) > MG_THREAD_COST)
        while (program->lane_count < threads && load[program->lane_count] > 0)
            program->lane_count++;
    list_by_lane(program, lane);
done:
    mg_pool_free(&pool);
    return err;
}
