/* Turns a draft into a program: blocks, patterns, costs and memory. */
#include <math.h>
#include <string.h>

#include "base/cost.h"
#include "base/threads.h"
#include "space/tree/draft.h"
#include "space/tree/step.h"

/* A block stays in the first-level cache. One of the joint may fill the second, since every block
 * of it has a cost of its own. A variable with many states can make a block larger. */
static const size_t BLOCK_CELLS = 1536, JOINT_BLOCK_CELLS = 16384, LEAST_BLOCK_CELLS = 32;

typedef struct builder {
    mg_program *program;
    const mg_schedule *draft;
    uint32_t *stride; /* per variable, in the table at hand; 0 if it is not there */
} builder;

static void set_strides(const builder *b, int node, bool present)
{
    const mg_layout *tables = &b->program->tables;
    uint32_t stride = present;
    for (int i = tables->tables[node].arity - 1; i >= 0; i--) {
        b->stride[mg_scope(tables, node)[i]] = stride;
        stride *= (uint32_t)tables->states[mg_scope(tables, node)[i]];
    }
}

/* Splits the step into blocks. Among the outer variables, those summed out go last, so that a
 * stretch of the output is finished while it is in the cache. */
static void split(const builder *b, int s, size_t most_cells, int *variables, uint32_t *states)
{
    mg_step *step = &b->program->steps[s];
    const mg_layout *steps = &b->draft->steps;
    const int *scope = mg_scope(steps, s);
    step->outer = step->arity = steps->tables[s].arity;
    for (step->block_cells = 1; step->outer; step->outer--) {
        size_t larger = step->block_cells * (size_t)steps->states[scope[step->outer - 1]];
        if (larger > most_cells && step->block_cells >= LEAST_BLOCK_CELLS) break;
        step->block_cells = larger;
    }
    step->block_count = steps->tables[s].cell_count / step->block_cells;
    set_strides(b, b->program->input_count + s, true);
    int length = 0;
    for (int round = 0; round < 3; round++)
        for (int i = 0; i < step->arity; i++) {
            bool summed = !b->stride[scope[i]];
            if (round != (i < step->outer ? summed : 2)) continue;
            step->summed |= (uint64_t)summed << length;
            states[length] = (uint32_t)steps->states[scope[i]];
            variables[length++] = scope[i];
        }
    set_strides(b, b->program->input_count + s, false);
    step->variables = variables;
    step->states = states;
}

static mg_pattern block_pattern(const mg_step *step, const mg_operand *operand, uint32_t *offsets)
{
    return mg_pattern_of(step->states + step->outer, operand->strides + step->outer,
                         step->arity - step->outer, offsets);
}

static void describe_operand(const builder *b, mg_step *step, mg_operand *operand,
                             uint32_t *strides)
{
    int node = (int)(operand->node - b->program->nodes);
    set_strides(b, node, true);
    for (int i = 0; i < step->arity; i++) strides[i] = b->stride[step->variables[i]];
    set_strides(b, node, false);
    operand->strides = strides;
    operand->block = block_pattern(step, operand, NULL);
}

static void estimate(const mg_program *program, mg_step *step)
{
    mg_node *output = mg_step_output(step);
    double per_block = 0, cells = (double)step->block_cells * (double)step->block_count;
    for (int i = 0; i <= step->count; i++) {
        const mg_operand *operand = &step->operands[i];
        bool wanted = i < step->count && operand->node->wanted;
        int passes = (step->summed ? 2 : i < step->count) + wanted;
        per_block += passes * (MG_PASS_COST + MG_RUN_COST * operand->block.run_count +
                               MG_BLOCK_CELL_COST * (double)step->block_cells);
        if (wanted) step->room += mg_room_for(operand->node);
    }
    output->wanted = step->room > 0;
    output->message = step->summed != 0;
    step->summed_bits = (float)log2(cells / (double)output->cells);
    if (program->kernels->matrix_products) mg_product_find(program, step);
    step->cost =
        step->product.left ? MG_PRODUCT_CELL_COST * cells : per_block * (double)step->block_count;
    /* Each further part has sums of its own, which must be cleared and added up. */
    double own = step->product.left ? 0 : (double)step->room + (step->summed ? output->cells : 0);
    double parts = fmin(step->cost / (MG_THREAD_COST + 4 * own), (double)step->block_count);
    step->parts = (int)mg_part_count(parts);
    step->cost += MG_NODE_COST + MG_OUTPUT_CELL_COST * (double)output->cells;
}

static void link_nodes(const builder *b, mg_operand *operands)
{
    mg_program *program = b->program;
    for (int n = 0; n < program->tables.table_count; n++) {
        program->nodes[n] = (mg_node){.cells = program->tables.tables[n].cell_count,
                                      .consumer = b->draft->consumer[n],
                                      .wanted = n < program->layout->table_count};
        if (program->nodes[n].consumer >= 0) program->steps[program->nodes[n].consumer].count++;
    }
    for (mg_step *step = program->steps; step < program->steps + program->step_count; step++) {
        step->operands = operands;
        operands += step->count + 1;
        step->count = 0;
    }
    for (int n = 0; n < program->tables.table_count; n++) {
        mg_node *node = &program->nodes[n];
        if (n >= program->input_count) {
            mg_step *maker = &program->steps[n - program->input_count];
            maker->operands[maker->count].node = node;
        }
        if (node->consumer < 0) continue;
        mg_step *user = &program->steps[node->consumer];
        user->operands[user->count++].node = node;
    }
}

static margent_error describe_steps(margent_context *ctx, builder *b, mg_tree_shape shape)
{
    mg_program *program = b->program;
    const mg_layout *steps = &b->draft->steps;
    mg_pool *pool = &program->pool;
    size_t nodes = (size_t)program->tables.table_count, stride_count = steps->scope_length;
    for (size_t n = 0; n < nodes; n++)
        if (b->draft->consumer[n] >= 0)
            stride_count += (size_t)steps->tables[b->draft->consumer[n]].arity;
    program->nodes = MG_NEW(pool, mg_node, nodes);
    program->steps = MG_NEW(pool, mg_step, (size_t)steps->table_count);
    b->stride = MG_NEW(pool, uint32_t, (size_t)steps->variable_count);
    mg_operand *operands = MG_NEW(pool, mg_operand, nodes + (size_t)steps->table_count);
    int *variables = MG_NEW(pool, int, steps->scope_length);
    uint32_t *states = MG_NEW(pool, uint32_t, steps->scope_length);
    uint32_t *strides = MG_NEW(pool, uint32_t, stride_count);
    MG_TRY(mg_pool_check(ctx, pool));
    link_nodes(b, operands);
    for (int s = 0; s < program->step_count; s++) {
        mg_step *step = &program->steps[s];
        bool joint = shape == MG_SHAPE_JOINT && s == program->step_count - 1;
        size_t first = steps->tables[s].first_variable;
        split(b, s, joint ? JOINT_BLOCK_CELLS : BLOCK_CELLS, variables + first, states + first);
        for (int i = 0; i <= step->count; i++, strides += step->arity)
            describe_operand(b, step, &step->operands[i], strides);
        estimate(program, step);
        program->cost += step->cost;
    }
    for (int n = 0; n < program->input_count; n++)
        program->cost += MG_NODE_COST + MG_INPUT_CELL_COST * (double)program->nodes[n].cells;
    return MARGENT_OK;
}

/* Inputs lie as in their layouts, so that one call takes all their exponentials. */
static size_t place_nodes(mg_program *program, double *values)
{
    size_t used = 0;
    for (int n = 0; n < program->tables.table_count; n++) {
        if (n >= program->input_count) used = (used + 3) & ~(size_t)3;
        if (values) program->nodes[n].values = values + used;
        used += program->nodes[n].cells;
    }
    return used;
}

static size_t place_patterns(mg_program *program, uint32_t *offsets)
{
    size_t used = 0;
    for (mg_step *step = program->steps; step < program->steps + program->step_count; step++)
        for (mg_operand *operand = step->operands; operand <= step->operands + step->count;
             operand++) {
            if (offsets) operand->block = block_pattern(step, operand, offsets + used);
            used += operand->block.run_count;
        }
    return used;
}

/* The scratch space of a worker: for its lane, and for its share of the steps after the lanes. */
static size_t scratch_of(const mg_program *program, int worker, size_t *block_cells, size_t *spare)
{
    size_t room = 0;
    *block_cells = *spare = 0;
    for (int lane = 0; lane <= program->lane_count; lane++) {
        bool last = lane == program->lane_count;
        if (!last && lane != worker) continue;
        for (int at = program->lane_start[lane]; at < program->lane_start[lane + 1]; at++) {
            const mg_step *step = &program->steps[program->schedule[at]];
            if (last && worker >= step->parts) continue;
            size_t sums = step->room;
            if (step->summed && mg_step_output(step)->cells > sums)
                sums = mg_step_output(step)->cells;
            if (sums > room) room = sums;
            bool leads = !last || worker == 0;
            if (leads && step->parts > 1 && sums > *spare) *spare = sums;
            if (step->block_cells > *block_cells) *block_cells = step->block_cells;
        }
    }
    return room;
}

static double *take_values(mg_pool *pool, size_t count)
{
    double *values = MG_NEW(pool, double, count);
    if (values) mg_prefer_huge_pages(values, count * sizeof *values);
    return values;
}

static margent_error allocate(margent_context *ctx, mg_program *program, int width)
{
    mg_pool *pool = &program->pool;
    size_t cells = place_nodes(program, NULL), runs = place_patterns(program, NULL), block, spare;
    double bytes = (double)cells * sizeof(double) + (double)runs * sizeof(uint32_t);
    for (int w = 0; w < program->worker_count; w++) {
        size_t room = scratch_of(program, w, &block, &spare);
        bytes += (double)(room + spare) * sizeof(double);
    }
    double limit = fmin(mg_memory_left(ctx), 0x1p32 * sizeof(double)); /* offsets have 32 bits */
    char need[32], have[32];
    if (bytes > limit)
        return mg_fail(ctx, MARGENT_ERROR_TOO_WIDE,
                       "too wide for exact inference: at width %d, its tables would need %s of "
                       "memory, and the limit is %s",
                       width, mg_format_bytes(bytes, need), mg_format_bytes(limit, have));
    program->inputs = take_values(pool, cells);
    program->workers = MG_NEW(pool, mg_worker, (size_t)program->worker_count);
    uint32_t *offsets = MG_NEW(pool, uint32_t, runs);
    MG_TRY(mg_pool_check(ctx, pool));
    place_nodes(program, program->inputs);
    place_patterns(program, offsets);
    for (int w = 0; w < program->worker_count; w++) {
        program->workers[w].room = take_values(pool, scratch_of(program, w, &block, &spare));
        program->workers[w].spare = take_values(pool, spare);
        program->workers[w].block = MG_NEW(pool, double, block);
    }
    return mg_pool_check(ctx, pool);
}

margent_error mg_program_build(margent_context *ctx, const mg_layout *layout,
                               const mg_network *base, mg_tree_shape shape,
                               const mg_kernels *kernels, mg_program *program)
{
    margent_error err = MARGENT_OK;
    mg_schedule draft = {0};
    *program = (mg_program){.kernels = kernels, .layout = layout, .base = base};
    MG_CHECK(mg_draft_build(ctx, layout, base, shape, &draft));
    program->tables = draft.tables;
    draft.tables = (mg_layout){0};
    program->input_count = draft.input_count;
    program->step_count = draft.steps.table_count;
    program->clique_count = draft.clique_count;
    MG_CHECK(describe_steps(ctx, &(builder){program, &draft, NULL}, shape));
    MG_CHECK(mg_program_schedule(ctx, program));
    MG_CHECK(allocate(ctx, program, draft.width));
done:
    mg_draft_free(&draft);
    return err;
}

void mg_program_free(mg_program *program)
{
    mg_layout_free(&program->tables);
    mg_pool_free(&program->pool);
    *program = (mg_program){0};
}
