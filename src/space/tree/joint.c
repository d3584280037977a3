#include <math.h>
#include <string.h>

#include "base/cost.h"
#include "base/threads.h"
#include "space/tree/moments.h"
#include "space/tree/step.h"

static const double MOST_ASSIGNMENTS =
    0x1p32 - 1; /* a cell's index has 32 bits, and one is CLASH */
static const uint32_t CLASH = UINT32_MAX;

double mg_joint_cost(const mg_program *tree, int event_count)
{
    double count = mg_assignment_count(tree->layout);
    if (count > MOST_ASSIGNMENTS) return INFINITY;
    return MG_JOINT_CELL_COST * count + MG_JOINT_PAIR_COST * event_count * event_count / 2;
}

static const mg_step *last_step(const mg_joint *joint)
{
    return &joint->program.steps[joint->program.step_count - 1];
}

static size_t pair_count(const mg_events *events)
{
    return (size_t)events->count * ((size_t)events->count + 1) / 2;
}

/* Each pair's cell in the transform of the whole joint. `moves` has, per variable and event, what
 * the event's state of the variable adds to a cell's index, and starts as zeros. */
static void locate_pairs(const mg_events *events, const uint32_t *stride, uint32_t *moves,
                         uint32_t *own, uint32_t *restrict cells)
{
    for (size_t e = 0, count = (size_t)events->count; e < count; cells += ++e) {
        for (int k = events->start[e]; k < events->start[e + 1]; k++) {
            size_t v = (size_t)events->variable[k];
            own[e] += moves[v * count + e] = (uint32_t)events->state[k] * stride[v];
        }
        memcpy(cells, own, (e + 1) * sizeof *cells);
        for (int k = events->start[e]; k < events->start[e + 1]; k++) {
            const uint32_t *other = moves + (size_t)events->variable[k] * count, move = other[e];
#pragma omp simd
            for (size_t f = 0; f < e; f++) {
                uint32_t joined = other[f] ? cells[f] : cells[f] + move;
                uint32_t clash = other[f] == move ? 0 : other[f];
                cells[f] = joined | (clash ? CLASH : 0) | (cells[f] == CLASH ? CLASH : 0);
            }
        }
    }
}

/* Replaces each pair's cell by a slot, shared among equal cells and in the order of blocks.
 * `first` (per block), `next` (per pair) and `slot_of` (per cell of a block) count from 1, and
 * start as zeros. */
static void number_slots(mg_joint *joint, uint32_t *first, uint32_t *next, uint32_t *slot_of)
{
    const mg_step *step = last_step(joint);
    uint32_t size = (uint32_t)step->block_cells, count = 1;
    for (uint32_t p = 0; p < pair_count(&joint->events); p++) {
        if (joint->slots[p] == CLASH) continue;
        next[p] = first[joint->slots[p] / size];
        first[joint->slots[p] / size] = p + 1;
    }
    slot_of[0] = 1;
    for (uint32_t b = 0; b < step->block_count; b++) {
        for (uint32_t p = first[b]; p--; p = next[p]) {
            uint32_t cell = joint->slots[p] - b * size;
            if (slot_of[cell] <= joint->block_start[b]) {
                joint->cells[count] = cell;
                slot_of[cell] = ++count;
            }
            joint->slots[p] = slot_of[cell] - 1;
        }
        joint->block_start[b + 1] = count;
    }
    joint->count = count;
}

static margent_error index_pairs(margent_context *ctx, mg_joint *joint)
{
    margent_error err = MARGENT_OK;
    const mg_step *step = last_step(joint);
    size_t variables = (size_t)joint->program.layout->variable_count;
    mg_pool pool = {0};
    uint32_t *stride = MG_NEW(&pool, uint32_t, variables);
    uint32_t *moves = MG_NEW(&pool, uint32_t, variables * (size_t)joint->events.count);
    uint32_t *own = MG_NEW(&pool, uint32_t, (size_t)joint->events.count);
    uint32_t *first = MG_NEW(&pool, uint32_t, step->block_count);
    bool whole = step->block_count == 1; /* it is kept, so each cell is its own slot */
    uint32_t *next = MG_NEW(&pool, uint32_t, whole ? 0 : pair_count(&joint->events));
    uint32_t *slot_of = MG_NEW(&pool, uint32_t, step->block_cells);
    MG_CHECK(mg_pool_check(ctx, &pool));
    uint32_t cells = 1;
    for (int v = step->arity - 1; v >= 0; cells *= step->states[v--])
        stride[step->variables[v]] = cells;
    locate_pairs(&joint->events, stride, moves, own, joint->slots);
    if (whole) {
        for (uint32_t c = 0; c < cells; c++) joint->cells[c] = c;
        joint->count = joint->block_start[1] = cells;
    } else {
        number_slots(joint, first, next, slot_of);
    }
done:
    mg_pool_free(&pool);
    return err;
}

static bool same_events(const mg_events *a, const mg_events *b)
{
    if (a->count != b->count) return false;
    size_t length = (size_t)b->start[b->count] * sizeof(int);
    return memcmp(a->start, b->start, ((size_t)b->count + 1) * sizeof(int)) == 0 &&
           memcmp(a->variable, b->variable, length) == 0 && memcmp(a->state, b->state, length) == 0;
}

static margent_error adopt_events(margent_context *ctx, mg_joint *joint, const mg_events *events)
{
    const mg_step *step = last_step(joint);
    mg_pool *pool = &joint->pool;
    size_t length = (size_t)events->start[events->count], pairs = pair_count(events);
    if (pairs >= CLASH) return mg_out_of_memory(ctx);
    MG_TRY(mg_require_memory(ctx, 3.0 * sizeof(uint32_t) * (double)pairs, "the pairs of events"));
    mg_pool_free(pool);
    joint->events = (mg_events){
        events->count, MG_COPY(pool, int, events->start, (size_t)events->count + 1),
        MG_COPY(pool, int, events->variable, length), MG_COPY(pool, int, events->state, length)};
    joint->slots = MG_NEW(pool, uint32_t, pairs);
    joint->cells = MG_NEW(pool, uint32_t, step->block_count == 1 ? step->block_cells : pairs + 1);
    joint->block_start = MG_NEW(pool, uint32_t, step->block_count + 1);
    MG_TRY(mg_pool_check(ctx, pool));
    MG_TRY(index_pairs(ctx, joint));
    double blocks = (double)step->block_count, cost = blocks * (double)step->block_cells;
    double parts = MG_JOINT_CELL_COST * cost / (MG_THREAD_COST + 4 * (double)joint->count);
    joint->parts = (int)mg_part_count(fmin(parts, blocks));
    joint->most_subsets = ((size_t)1 << step->outer) + MG_THREAD_GAP;
    joint->sums = MG_NEW(pool, double, (size_t)joint->parts *(joint->count + MG_THREAD_GAP));
    joint->blocks = MG_NEW(pool, double, (size_t)joint->parts * step->block_cells);
    joint->subsets = MG_NEW(pool, uint32_t, (size_t)joint->parts * joint->most_subsets);
    return mg_pool_check(ctx, pool);
}

/* The blocks of the transform that a block of the joint adds to: those whose states are its own or
 * 0. */
static size_t list_subsets(const mg_step *step, uint32_t block, uint32_t *subsets)
{
    size_t count = 1;
    uint32_t stride = 1;
    subsets[0] = 0;
    for (int v = step->outer - 1; v >= 0; stride *= step->states[v--]) {
        uint32_t move = block / stride % step->states[v] * stride;
        if (!move) continue;
        for (size_t i = 0; i < count; i++) subsets[count + i] = subsets[i] + move;
        count *= 2;
    }
    return count;
}

static double *sums_of(const mg_joint *joint, int part)
{
    return joint->sums + (size_t)part * (joint->count + MG_THREAD_GAP);
}

/* In logarithms, `shift` makes the blocks probabilities. */
static void sweep(margent_context *ctx, const mg_joint *joint, int part, int parts, double shift)
{
    const mg_program *program = &joint->program;
    const mg_step *step = last_step(joint);
    double *restrict block = joint->blocks + (size_t)part * step->block_cells;
    double *restrict sums = sums_of(joint, part);
    uint32_t *subsets = joint->subsets + (size_t)part * joint->most_subsets;
    mg_pattern whole = mg_single_run(step->block_cells, true);
    memset(sums, 0, joint->count * sizeof *sums);
    for (size_t b = (size_t)part; b < step->block_count; b += (size_t)parts) {
        if (b && mg_overdue(ctx)) return;
        mg_step_block(program, step, b, block);
        if (program->domain == MG_LOGARITHMIC) {
            program->kernels->spread(MG_ADD, block, &shift, &whole);
            program->kernels->exp(block, step->block_cells);
        }
        program->kernels->yates(block, step->states + step->outer, step->arity - step->outer);
        for (size_t i = 0, count = list_subsets(step, (uint32_t)b, subsets); i < count; i++)
            for (size_t slot = joint->block_start[subsets[i]],
                        end = joint->block_start[subsets[i] + 1];
                 slot < end; slot++)
                sums[slot] += block[joint->cells[slot]];
    }
}

typedef struct sweeping {
    margent_context *ctx;
    mg_joint *joint;
    double shift;
} sweeping;

static void sweep_part(void *data, size_t part, int seat)
{
    (void)seat;
    const sweeping *s = data;
    sweep(s->ctx, s->joint, (int)part, s->joint->parts, s->shift);
}

static void write_pairs(const mg_joint *joint, int parts, double *pairs)
{
    double *sums = joint->sums;
    for (int part = 1; part < parts; part++)
        for (size_t slot = 0; slot < joint->count; slot++) sums[slot] += sums_of(joint, part)[slot];
    double scale = 1 / sums[0];
    const uint32_t *slot = joint->slots;
    for (int e = 0; e < joint->events.count; e++, pairs += joint->events.count)
        for (int f = 0; f <= e; f++, slot++) pairs[f] = *slot == CLASH ? 0 : scale * sums[*slot];
}

margent_error mg_joint_pairs(margent_context *ctx, mg_joint *joint, const mg_program *tree,
                             const double *theta, double ln_z, const mg_events *events,
                             double *pairs)
{
    margent_error err = MARGENT_OK;
    if (!joint->program.step_count)
        err = mg_program_build(ctx, tree->layout, tree->base, MG_SHAPE_JOINT, tree->kernels,
                               &joint->program);
    if (!err && !same_events(&joint->events, events)) err = adopt_events(ctx, joint, events);
    if (err) {
        mg_joint_free(joint);
        return err;
    }
    MG_TRY(mg_program_prepare(ctx, &joint->program, theta));
    double shift = joint->program.total - ln_z;
    mg_parallel(ctx->threads, (size_t)joint->parts, sweep_part, &(sweeping){ctx, joint, shift});
    if (last_step(joint)->block_count > 1 && mg_overdue(ctx)) return mg_stopped(ctx);
    write_pairs(joint, joint->parts, pairs);
    return MARGENT_OK;
}

void mg_joint_free(mg_joint *joint)
{
    mg_program_free(&joint->program);
    mg_pool_free(&joint->pool);
    *joint = (mg_joint){0};
}
