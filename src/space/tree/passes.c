/* The forward and backward passes over a whole program. */
#include <math.h>
#include <string.h>

#include "base/sum.h"
#include "base/threads.h"
#include "space/tree/step.h"

/* Copies logarithms into nodes, each table less its largest value. */
static void load_shifted(mg_program *program, int first, int end, const double *logs)
{
    for (mg_node *node = program->nodes + first; node < program->nodes + end; node++) {
        mg_extremes range = program->kernels->range(logs, node->cells, -INFINITY);
        if (range.most == -INFINITY) range = (mg_extremes){0, 0};
        node->shift = range.most;
        node->low = (float)(range.least - range.most > -1e6 ? M_LOG2E * (range.least - range.most)
                                                            : -INFINITY);
        for (size_t c = 0; c < node->cells; c++) node->values[c] = logs[c] - range.most;
        logs += node->cells;
    }
}

static size_t base_cells(const mg_program *program)
{
    return program->base ? program->base->layout.cell_count : 0;
}

static void load(mg_program *program, const double *theta, mg_domain domain)
{
    size_t cells = program->layout->cell_count;
    int tables = program->layout->table_count;
    program->domain = domain;
    if (domain == MG_TROPICAL) {
        if (cells) memcpy(program->inputs, theta, cells * sizeof *theta);
        for (size_t c = 0; c < base_cells(program); c++)
            program->inputs[cells + c] = program->base->log[c] == -INFINITY ? -INFINITY : 0;
        return;
    }
    load_shifted(program, 0, tables, theta);
    if (program->base) load_shifted(program, tables, program->input_count, program->base->log);
    if (domain == MG_LINEAR) program->kernels->exp(program->inputs, cells + base_cells(program));
}

/* Small steps take less time than a look at the clock. */
static bool gives_up_at(const mg_program *program, int at)
{
    bool large = program->steps[program->schedule[at]].block_count > 1;
    return (large || at % MG_BLOCKS_PER_POLL == 0) && mg_program_abandoned(program);
}

/* Runs a lane's steps, but for step `skipped`. False if one is out of range, or was not run. */
static bool forward_lane(mg_program *program, int lane, int skipped, mg_worker *workers,
                         int threads)
{
    for (int at = program->lane_start[lane]; at < program->lane_start[lane + 1]; at++) {
        const mg_step *step = &program->steps[program->schedule[at]];
        if (gives_up_at(program, at)) return false;
        if (program->domain == MG_LINEAR && !mg_step_in_range(program, step)) return false;
        if (program->schedule[at] != skipped) mg_step_forward(program, step, workers, threads);
    }
    return true;
}

static void backward_lane(mg_program *program, int lane, mg_worker *workers, int threads)
{
    for (int at = program->lane_start[lane + 1] - 1;
         at >= program->lane_start[lane] && !gives_up_at(program, at); at--)
        mg_step_backward(program, &program->steps[program->schedule[at]], workers, threads);
}

/* The lanes that run side by side, each with a worker of its own. */
typedef struct side_by_side {
    mg_program *program;
    int skipped;
    atomic_bool in_range;
} side_by_side;

static void forward_task(void *data, size_t lane, int seat)
{
    (void)seat;
    side_by_side *s = data;
    if (!forward_lane(s->program, (int)lane, s->skipped, &s->program->workers[lane], 1))
        s->in_range = false;
}

static void backward_task(void *data, size_t lane, int seat)
{
    (void)seat;
    mg_program *program = data;
    backward_lane(program, (int)lane, &program->workers[lane], 1);
}

static int at_most(int threads, int limit)
{
    return threads < limit ? threads : limit;
}

static bool forward(mg_program *program, const double *theta, mg_domain domain, int skipped,
                    int threads)
{
    side_by_side lanes = {program, skipped, true};
    load(program, theta, domain);
    mg_parallel(threads, (size_t)program->lane_count, forward_task, &lanes);
    return lanes.in_range && forward_lane(program, program->lane_count, skipped, program->workers,
                                          at_most(threads, program->worker_count));
}

/* The logarithm of what was taken out of the nodes, and of the roots if they are counted. */
static double total_of(const mg_program *program, bool roots)
{
    const double LN2_REST = 2.3190468138462996e-17; /* ln 2 less M_LN2 */
    mg_sum total = {0};
    double shifts = 0;
    bool linear = program->domain == MG_LINEAR;
    for (int n = 0; n < program->input_count && program->domain != MG_TROPICAL; n++)
        mg_sum_add(&total, program->nodes[n].shift);
    for (int n = program->input_count; n < program->tables.table_count; n++) {
        const mg_node *node = &program->nodes[n];
        if (node->consumer < 0 && !roots) continue;
        if (linear)
            shifts += node->shift;
        else
            mg_sum_add(&total, node->shift);
        if (node->consumer >= 0) continue;
        double root = linear ? log(node->values[0]) : node->values[0];
        if (root == -INFINITY) return root;
        mg_sum_add(&total, root);
    }
    mg_sum_add_product(&total, shifts, M_LN2);
    mg_sum_add(&total, shifts * LN2_REST);
    return mg_sum_value(total);
}

static void begin_pass(margent_context *ctx, mg_program *program)
{
    program->watched = program->cost > MG_POLL_INTERVAL ? ctx : NULL;
}

static margent_error end_pass(margent_context *ctx, mg_program *program)
{
    bool abandoned = mg_program_abandoned(program);
    program->watched = NULL;
    return abandoned ? mg_stopped(ctx) : MARGENT_OK;
}

static margent_error pass_forward(margent_context *ctx, mg_program *program, const double *theta,
                                  mg_domain domain, int skipped)
{
    begin_pass(ctx, program);
    if (!forward(program, theta, domain, skipped, ctx->threads) && !mg_program_abandoned(program))
        forward(program, theta, MG_LOGARITHMIC, skipped, ctx->threads);
    program->total = total_of(program, skipped < 0);
    return end_pass(ctx, program);
}

margent_error mg_program_sum(margent_context *ctx, mg_program *program, const double *theta)
{
    return pass_forward(ctx, program, theta, MG_LINEAR, -1);
}

margent_error mg_program_prepare(margent_context *ctx, mg_program *program, const double *theta)
{
    return pass_forward(ctx, program, theta, MG_LINEAR, program->step_count - 1);
}

margent_error mg_program_maximise(margent_context *ctx, mg_program *program, const double *theta)
{
    return pass_forward(ctx, program, theta, MG_TROPICAL, -1);
}

margent_error mg_program_backward(margent_context *ctx, mg_program *program, double *cells)
{
    int threads = ctx->threads;
    size_t count = program->layout->cell_count;
    bool tropical = program->domain == MG_TROPICAL;
    if (program->total == -INFINITY || !count) {
        mg_fill(cells, count, tropical ? -INFINITY : 0);
        return MARGENT_OK;
    }
    begin_pass(ctx, program);
    for (int n = program->input_count; n < program->tables.table_count; n++)
        if (program->nodes[n].consumer < 0)
            mg_node_settle(program, &program->nodes[n], &(double){tropical ? program->total : 1},
                           1);
    backward_lane(program, program->lane_count, program->workers,
                  at_most(threads, program->worker_count));
    mg_parallel(threads, (size_t)program->lane_count, backward_task, program);
    memcpy(cells, program->inputs, count * sizeof *cells);
    return end_pass(ctx, program);
}
