#include "space/tree/step.h"

#include <math.h>
#include <string.h>

#include "base/threads.h"

/* Linear values stay within these powers of 2, and so do their quotients within a double's. */
static const float LOWEST = -880, HIGHEST = 100;
static const size_t SETTLED_CELLS = 65536; /* in one task */

/* One pass over a step's blocks. */
typedef struct sweep {
    const mg_program *program;
    const mg_step *step;
    bool backward;          /* it sums onto the wanted inputs, and not onto the output */
    int factors;            /* the operands in a block; the output may be the last */
    bool exponentiate;      /* a block before it is summed */
    mg_operation reduction; /* MG_ADD or MG_MAXIMUM */
} sweep;

static void locate(const mg_step *step, size_t index, uint32_t *digits)
{
    for (int v = step->outer - 1; v >= 0; v--) {
        digits[v] = (uint32_t)index % step->states[v];
        index = (uint32_t)index / step->states[v];
    }
}

static void advance(const mg_step *step, uint32_t *digits)
{
    for (int v = step->outer - 1; v >= 0 && ++digits[v] == step->states[v]; v--) digits[v] = 0;
}

static size_t offset_of(const mg_step *step, const mg_operand *operand, const uint32_t *digits)
{
    uint32_t offset = 0;
    for (int v = 0; v < step->outer; v++) offset += digits[v] * operand->strides[v];
    return offset;
}

static inline void multiply(const mg_program *program, const mg_step *step, int factors,
                            const uint32_t *digits, double *block)
{
    bool linear = program->domain == MG_LINEAR;
    if (!factors) mg_fill(block, step->block_cells, linear);
    for (int i = 0; i < factors; i++) {
        const mg_operand *operand = &step->operands[i];
        mg_operation operation = linear ? MG_MULTIPLY : MG_ADD;
        program->kernels->spread(i ? operation : MG_COPY_OVER, block,
                                 operand->node->values + offset_of(step, operand, digits),
                                 &operand->block);
    }
}

void mg_step_block(const mg_program *program, const mg_step *step, size_t index, double *block)
{
    uint32_t digits[MG_MOST_ARITY];
    locate(step, index, digits);
    multiply(program, step, step->count, digits, block);
}

static bool gives_up_at(const mg_program *program, size_t block)
{
    return (block + 1) % MG_BLOCKS_PER_POLL == 0 && mg_program_abandoned(program);
}

/* Sums blocks `first` to `end` - 1 into `sums`, which has the targets one after another. */
static inline void sweep_blocks(const sweep *s, size_t first, size_t end, double *scratch,
                                double *sums)
{
    const mg_step *step = s->step;
    const mg_kernels *kernels = s->program->kernels;
    const mg_operand *output = &step->operands[step->count];
    const mg_operand *targets = s->backward ? step->operands : output;
    int target_count = s->backward ? step->count : 1;
    uint32_t digits[MG_MOST_ARITY];
    locate(step, first, digits);
    for (size_t b = first; b < end; b++, advance(step, digits)) {
        if (gives_up_at(s->program, b)) return;
        double *block = scratch, *sum = sums;
        if (step->summed)
            multiply(s->program, step, s->factors, digits, block);
        else
            block = output->node->values + b * step->block_cells;
        if (s->exponentiate) kernels->exp(block, step->block_cells);
        for (const mg_operand *t = targets; t < targets + target_count; t++) {
            if (s->backward && !t->node->wanted) continue;
            kernels->collect(s->reduction, sum + offset_of(step, t, digits), block, &t->block);
            sum += mg_room_for(t->node);
        }
    }
}

static bool by_product(const mg_program *program, const mg_step *step)
{
    return step->product.left && program->domain == MG_LINEAR;
}

static inline void sweep_part(const sweep *s, int part, int parts, double *scratch, double *sums,
                              size_t length)
{
    size_t blocks = s->step->block_count;
    if (s->reduction == MG_ADD)
        memset(sums, 0, length * sizeof *sums);
    else
        mg_fill(sums, length, -INFINITY);
    if (parts == 1)
        sweep_blocks(s, 0, blocks, scratch, sums);
    else
        sweep_blocks(s, blocks * (size_t)part / (size_t)parts,
                     blocks * (size_t)(part + 1) / (size_t)parts, scratch, sums);
}

/* The parts of a sweep, from `first` on, that run side by side. */
typedef struct wave {
    const sweep *sweep;
    mg_worker *workers;
    int first, parts;
    double *sums;
    size_t length;
} wave;

/* The leading worker's room may be `sums` itself. */
static double *room_of(const wave *w, size_t slot)
{
    if (slot) return w->workers[slot].room;
    return w->first ? w->workers->spare : w->sums;
}

static void sum_part(void *data, size_t slot, int seat)
{
    (void)seat;
    const wave *w = data;
    sweep_part(w->sweep, w->first + (int)slot, w->parts, w->workers[slot].block, room_of(w, slot),
               w->length);
}

/* Each part is summed apart and added in its turn, so any number of threads rounds alike. */
static inline void run(const sweep *s, mg_worker *workers, int threads, double *sums)
{
    size_t length = s->backward ? s->step->room : mg_step_output(s->step)->cells;
    if (s->step->parts == 1) {
        sweep_part(s, 0, 1, workers->block, sums, length);
        return;
    }
    mg_pattern whole = mg_single_run(length, false);
    for (wave w = {s, workers, 0, s->step->parts, sums, length}; w.first < w.parts;
         w.first += threads) {
        size_t count = (size_t)(w.parts - w.first < threads ? w.parts - w.first : threads);
        mg_parallel(threads, count, sum_part, &w);
        for (size_t slot = w.first == 0; slot < count; slot++)
            s->program->kernels->collect(s->reduction, sums, room_of(&w, slot), &whole);
    }
}

static int parts_of(const mg_step *step, int threads)
{
    return threads < step->parts ? threads : step->parts;
}

static void bundle_part(void *data, size_t part, int seat)
{
    (void)seat;
    const sweep *s = data;
    const mg_step *step = s->step;
    size_t end = mg_part_start(step->block_count, part + 1, (size_t)step->parts);
    for (size_t b = mg_part_start(step->block_count, part, (size_t)step->parts);
         b < end && !gives_up_at(s->program, b); b++)
        mg_step_block(s->program, step, b, mg_step_output(step)->values + b * step->block_cells);
}

/* Turns a message of maxima into the logarithms of the sums. Each sum is taken relative to its own
 * largest term, and the message relative to its largest cell, so that long chains lose no digits.
 */
static void sum_below_peaks(const mg_program *program, const mg_step *step, mg_worker *workers,
                            int parts)
{
    const mg_kernels *kernels = program->kernels;
    mg_node *output = mg_step_output(step);
    double top = kernels->range(output->values, output->cells, -INFINITY).most;
    if (top == -INFINITY) return;
    memset(workers->room, 0, output->cells * sizeof(double));
    kernels->subtract(output->values, workers->room, 0, output->cells);
    sweep s = {program, step, false, step->count + 1, true, MG_ADD};
    run(&s, workers, parts, workers->room);
    kernels->log(workers->room, output->cells);
    kernels->subtract(output->values, workers->room, -top, output->cells);
    output->shift = top;
}

void mg_step_forward(const mg_program *program, const mg_step *step, mg_worker *workers,
                     int threads)
{
    mg_node *output = mg_step_output(step);
    int parts = parts_of(step, threads);
    output->shift = 0;
    if (!step->summed) {
        mg_parallel(parts, (size_t)step->parts, bundle_part,
                    &(sweep){.program = program, .step = step});
    } else if (by_product(program, step)) {
        mg_product_forward(program, step, parts);
    } else {
        mg_operation reduction = program->domain == MG_LINEAR ? MG_ADD : MG_MAXIMUM;
        sweep s = {program, step, false, step->count, false, reduction};
        run(&s, workers, parts, output->values);
        if (program->domain == MG_LOGARITHMIC) sum_below_peaks(program, step, workers, parts);
    }
}

static inline void settle_cells(const mg_program *program, const mg_node *node, double *marginal,
                                size_t first, size_t count)
{
    const mg_kernels *kernels = program->kernels;
    double *values = node->values + first;
    marginal += first;
    if (!node->message) {
        memcpy(values, marginal, count * sizeof *marginal);
    } else if (program->domain == MG_LINEAR) {
        double factor = node->shift == 0 ? 1 : ldexp(1, -(int)node->shift);
        kernels->divide(values, marginal, factor, count);
    } else {
        if (program->domain == MG_LOGARITHMIC) kernels->log(marginal, count);
        kernels->subtract(values, marginal, -node->shift, count);
    }
}

typedef struct settling {
    const mg_program *program;
    mg_node *node;
    double *marginal;
} settling;

static void settle_part(void *data, size_t part, int seat)
{
    (void)seat;
    const settling *s = data;
    size_t first = part * SETTLED_CELLS, left = s->node->cells - first;
    settle_cells(s->program, s->node, s->marginal, first,
                 left < SETTLED_CELLS ? left : SETTLED_CELLS);
}

void mg_node_settle(const mg_program *program, mg_node *node, double *marginal, int threads)
{
    if (node->cells < 4 * SETTLED_CELLS)
        settle_cells(program, node, marginal, 0, node->cells);
    else
        mg_parallel(threads, (node->cells - 1) / SETTLED_CELLS + 1, settle_part,
                    &(settling){program, node, marginal});
}

void mg_step_backward(const mg_program *program, const mg_step *step, mg_worker *workers,
                      int threads)
{
    if (!mg_step_output(step)->wanted) return;
    double *sums = workers->room;
    sweep s = {program,
               step,
               true,
               step->count + 1,
               step->summed && program->domain == MG_LOGARITHMIC,
               program->domain == MG_TROPICAL ? MG_MAXIMUM : MG_ADD};
    if (by_product(program, step))
        mg_product_backward(program, step, parts_of(step, threads), sums);
    else
        run(&s, workers, parts_of(step, threads), sums);
    for (int i = 0; i < step->count; i++) {
        mg_node *node = step->operands[i].node;
        if (!node->wanted) continue;
        mg_node_settle(program, node, sums, threads);
        sums += mg_room_for(node);
    }
}

/* Scales a step's output by a power of 2, which is exact, and makes its bounds tight. */
static void rescale(const mg_program *program, mg_node *node)
{
    mg_extremes range = program->kernels->range(node->values, node->cells, 0);
    node->low = node->high = 0;
    if (range.most == 0) return;
    int shift = ilogb(range.most) + 1;
    mg_pattern whole = mg_single_run(node->cells, true);
    program->kernels->spread(MG_MULTIPLY, node->values, &(double){ldexp(1, -shift)}, &whole);
    node->shift += shift;
    node->low = (float)(ilogb(range.least) - shift);
}

static bool bound_output(const mg_step *step)
{
    mg_node *output = mg_step_output(step);
    float low = 0, high = step->summed_bits;
    for (int i = 0; i < step->count; i++) {
        low += step->operands[i].node->low;
        high += step->operands[i].node->high;
    }
    output->low = low;
    output->high = high;
    return low >= LOWEST && high <= HIGHEST;
}

/* Bounds are carried from step to step, and values are looked at only when those grow too wide. */
bool mg_step_in_range(const mg_program *program, const mg_step *step)
{
    if (bound_output(step)) return true;
    for (int i = 0; i < step->count; i++)
        if (step->operands[i].node >= program->nodes + program->input_count)
            rescale(program, step->operands[i].node);
    return bound_output(step);
}
