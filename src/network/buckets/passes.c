#include "network/buckets/passes.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/kernel/kernel.h"
#include "network/approx/logs.h"
#include "network/reduce/reduce.h"

enum { BLOCK_CELLS = 256 };
static const double CELL_COST = 10, MINIBUCKET_COST = 500; /* nanoseconds in a pass */
/* Beliefs below this count as equal, so shifts stay finite where only some parts have a zero. */
static const double LEAST_BELIEF = 1e-15;
/* The least weight, against an equal share. A part with less flips its beliefs at every shift. */
static const double LEAST_SHARE = 0.1, WEIGHT_STEP = 0.5;
static const mg_kernels *const KERNELS = &MG_TUNED_KERNELS;

margent_error mg_passes_init(margent_context *ctx, const mg_network *network,
                             const mg_minibuckets *buckets, mg_passes *passes)
{
    const mg_layout *layout = &network->layout;
    size_t clique = mg_largest_table(&buckets->cliques), states = mg_state_count(layout);
    size_t separator = mg_largest_table(&buckets->separators);
    size_t cells = buckets->separators.cell_count, shared = buckets->shared.cell_count;
    mg_passes *p = passes;
    *p = (mg_passes){.network = network, .buckets = buckets, .pacer = {.ctx = ctx}};
    MG_TRY(mg_require_memory(
        ctx, (double)(2 * (cells + shared + clique) + separator) * sizeof(double), "the buckets"));
    p->messages = MG_NEW(&p->pool, double, cells);
    p->replies = MG_NEW(&p->pool, double, cells);
    p->shifts = MG_NEW(&p->pool, double, shared);
    p->matched = MG_NEW(&p->pool, double, shared);
    p->shares = MG_NEW(&p->pool, double, buckets->cliques.table_count);
    p->entropies = MG_NEW(&p->pool, double, buckets->cliques.table_count);
    p->chances = MG_NEW(&p->pool, double, states);
    p->block = MG_NEW(&p->pool, double, clique);
    p->spare = MG_NEW(&p->pool, double, clique);
    p->work = MG_NEW(&p->pool, double, separator);
    p->scores = MG_NEW(&p->pool, double, states);
    p->strides = MG_NEW(&p->pool, uint32_t, layout->variable_count);
    p->offsets = MG_NEW(&p->pool, uint32_t, BLOCK_CELLS + states);
    MG_TRY(mg_pool_check(ctx, &p->pool));
    for (const int *first = buckets->first; first < buckets->first + layout->variable_count;
         first++)
        mg_fill(p->shares + *first, (size_t)(first[1] - *first), 1.0 / (first[1] - *first));
    return MARGENT_OK;
}

void mg_passes_free(mg_passes *passes)
{
    mg_pool_free(&passes->pool);
}

/* A table of some layout, and its cells in an array over that layout. */
typedef struct view {
    const int *scope;
    int arity;
    size_t count;
    double *cells;
} view;

static view view_of(const mg_layout *layout, int t, double *values)
{
    const mg_table *table = &layout->tables[t];
    return (view){mg_scope(layout, t), table->arity, table->cell_count, values + table->first_cell};
}

static view input_view(const mg_passes *p, size_t input)
{
    int t = (int)input, count = p->network->layout.table_count;
    return t < count ? view_of(&p->network->layout, t, p->network->log)
                     : view_of(&p->buckets->separators, t - count, p->messages);
}

static view in_scratch(const mg_layout *layout, int t, double *scratch)
{
    return (view){mg_scope(layout, t), layout->tables[t].arity, layout->tables[t].cell_count,
                  scratch};
}

/* Spreads `part` over `whole`, or collects the whole into the part, a block at a time. */
static void move(mg_passes *p, bool spreads, mg_operation operation, view whole, view part)
{
    const int *all_states = p->network->layout.states;
    uint32_t states[MG_MOST_BUCKET_ARITY] = {0}, strides[MG_MOST_BUCKET_ARITY] = {0}, stride = 1;
    for (int i = part.arity - 1; i >= 0; stride *= (uint32_t)all_states[part.scope[i--]])
        p->strides[part.scope[i]] = stride;
    for (int i = 0; i < whole.arity; i++) {
        states[i] = (uint32_t)all_states[whole.scope[i]];
        strides[i] = p->strides[whole.scope[i]];
        p->strides[whole.scope[i]] = 0;
    }
    int outer = whole.arity;
    size_t block = 1, at = 0;
    while (outer > 0 && (block == 1 || block * states[outer - 1] <= BLOCK_CELLS))
        block *= states[--outer];
    mg_pattern pattern =
        mg_pattern_of(states + outer, strides + outer, whole.arity - outer, p->offsets);
    uint32_t state[MG_MOST_BUCKET_ARITY] = {0};
    for (size_t c = 0; c < whole.count; c += block) {
        if (spreads)
            KERNELS->spread(operation, whole.cells + c, part.cells + at, &pattern);
        else
            KERNELS->collect(operation, part.cells + at, whole.cells + c, &pattern);
        for (int i = outer - 1; i >= 0; i--) {
            at += strides[i];
            if (++state[i] < states[i]) break;
            at -= (size_t)states[i] * strides[i];
            state[i] = 0;
        }
    }
}

static void spread(mg_passes *p, mg_operation operation, view whole, view part)
{
    move(p, true, operation, whole, part);
}

static void collect(mg_passes *p, mg_operation operation, view whole, view part)
{
    mg_fill(part.cells, part.count, operation == MG_ADD ? 0 : -INFINITY);
    move(p, false, operation, whole, part);
}

/* The scores of mini-bucket r: its shift and its inputs. */
static view gather(mg_passes *p, int r)
{
    const mg_minibuckets *b = p->buckets;
    view clique = in_scratch(&b->cliques, r, p->block);
    spread(p, MG_COPY_OVER, clique, view_of(&b->shared, r, p->shifts));
    for (size_t i = b->inputs.start[r]; i < b->inputs.start[r + 1]; i++)
        spread(p, MG_ADD, clique, input_view(p, b->inputs.items[i]));
    return clique;
}

/* So that a difference or a product with the logarithm of 0 is no NaN. */
static inline double made_finite(double log)
{
    return log > -DBL_MAX ? log : -DBL_MAX;
}

/* Takes `levels`, over the separator, from the scores, and divides them by the weight. Where a
 * level is -INFINITY, so are the scores, and they stay so. */
static void level_off(view clique, view levels, double weight)
{
    double factor = 1 / weight;
    for (double *row = clique.cells; row < clique.cells + clique.count; row += levels.count)
        for (size_t c = 0; c < levels.count; c++)
            row[c] = (row[c] - made_finite(levels.cells[c])) * factor;
}

static void send_power_sum(mg_passes *p, int r, double weight)
{
    view clique = gather(p, r), message = view_of(&p->buckets->separators, r, p->messages);
    view sums = in_scratch(&p->buckets->separators, r, p->work);
    collect(p, MG_MAXIMUM, clique, message);
    if (weight == 0) return;
    level_off(clique, message, weight);
    KERNELS->exp(clique.cells, clique.count);
    collect(p, MG_ADD, clique, sums);
    KERNELS->log(sums.cells, sums.count);
    for (size_t c = 0; c < sums.count; c++) message.cells[c] += weight * sums.cells[c];
}

static void send_mean(mg_passes *p, int r, view chances)
{
    view clique = gather(p, r), message = view_of(&p->buckets->separators, r, p->messages);
    mg_fill(message.cells, message.count, 0);
    for (size_t s = 0; s < chances.count; s++) {
        const double chance = chances.cells[s], *row = clique.cells + s * message.count;
        if (chance == 0) continue;
        for (size_t c = 0; c < message.count; c++) message.cells[c] += chance * row[c];
    }
}

/* Shifts costs among the parts of a bucket, towards equal beliefs about what they share. */
static void match_beliefs(mg_passes *p, int first, int end, double temperature, double step)
{
    const mg_minibuckets *b = p->buckets;
    size_t count = b->shared.tables[first].cell_count, at = b->shared.tables[first].first_cell;
    for (int r = first; r < end; r++) {
        view clique = gather(p, r), belief = view_of(&b->shared, r, p->matched);
        spread(p, MG_ADD, clique, view_of(&b->separators, r, p->replies));
        double most = KERNELS->range(clique.cells, clique.count, -INFINITY).most, sum = 0;
        if (most == -INFINITY) return;
        double factor = 1 / (p->shares[r] * temperature);
        for (size_t c = 0; c < clique.count; c++)
            clique.cells[c] = (clique.cells[c] - most) * factor;
        KERNELS->exp(clique.cells, clique.count);
        collect(p, MG_ADD, clique, belief);
        for (size_t c = 0; c < count; c++) sum += belief.cells[c];
        for (size_t c = 0; c < count; c++) belief.cells[c] = belief.cells[c] / sum + LEAST_BELIEF;
        KERNELS->log(belief.cells, count);
    }
    const double *shares = p->shares + first;
    for (size_t c = at, parts = (size_t)(end - first); c < at + count; c++) {
        double mean = 0;
        for (size_t r = 0; r < parts; r++) mean += shares[r] * p->matched[c + r * count];
        for (size_t r = 0; r < parts; r++)
            p->shifts[c + r * count] +=
                step * temperature * shares[r] * (mean - p->matched[c + r * count]);
    }
}

/* The bound's slope in a weight is the entropy of the variable given that part's separator. */
static void match_entropies(mg_passes *p, int first, int end, double step)
{
    double mean = 0, sum = 0;
    for (int r = first; r < end; r++) mean += p->shares[r] * p->entropies[r];
    for (int r = first; r < end; r++) {
        double share = p->shares[r] * exp(WEIGHT_STEP * step * (mean - p->entropies[r]));
        sum += p->shares[r] = fmax(share, LEAST_SHARE / (end - first));
    }
    mg_scale(p->shares + first, (size_t)(end - first), 1 / sum);
}

/* The best distribution of a split bucket's variable, given the beliefs about later ones. */
static void update_chances(mg_passes *p, int first, int end, view chances)
{
    mg_fill(p->scores, chances.count, 0);
    for (int r = first; r < end; r++) {
        view clique = gather(p, r), belief = view_of(&p->buckets->separators, r, p->replies);
        for (size_t s = 0; s < chances.count; s++) {
            double mean = 0;
            for (size_t c = 0; c < belief.count; c++)
                if (belief.cells[c] > 0)
                    mean += belief.cells[c] * clique.cells[s * belief.count + c];
            p->scores[s] += mean;
        }
    }
    if (mg_largest(p->scores, chances.count) > -INFINITY)
        mg_softmax(p->scores, chances.count, chances.cells);
}

static view chances_of(const mg_passes *p, int r)
{
    return view_of(&p->network->layout, mg_scope(&p->buckets->cliques, r)[0], p->chances);
}

static margent_error pace(mg_passes *p, int r)
{
    double cells = (double)p->buckets->cliques.tables[r].cell_count;
    return mg_pace(&p->pacer, MINIBUCKET_COST + CELL_COST * cells);
}

margent_error mg_pass_forward(mg_passes *passes, mg_side side, double temperature, double step,
                              double *bound)
{
    mg_passes *p = passes;
    const mg_minibuckets *b = p->buckets;
    double sum = 0;
    p->temperature = temperature;
    for (int i = 0; i < p->network->layout.variable_count; i++) {
        int first = b->first[i], end = b->first[i + 1];
        bool split = end - first > 1, averaged = split && side == MG_FROM_BELOW;
        view chances = chances_of(p, first);
        if (averaged) {
            if (step > 0) update_chances(p, first, end, chances);
            for (const double *q = chances.cells; q < chances.cells + chances.count; q++)
                if (*q > 0) sum -= temperature * *q * log(*q);
        } else if (split && step > 0) {
            match_beliefs(p, first, end, temperature, step);
            match_entropies(p, first, end, step);
        }
        for (int r = first; r < end; r++) {
            MG_TRY(pace(p, r));
            if (averaged)
                send_mean(p, r, chances);
            else
                send_power_sum(p, r, p->shares[r] * temperature);
            const mg_table *separator = &b->separators.tables[r];
            if (!separator->arity) sum += p->messages[separator->first_cell];
        }
    }
    *bound = sum;
    return MARGENT_OK;
}

/* A clique's belief is that of its separator, times that of its variable given the separator. */
static view believe(mg_passes *p, int r, mg_side side, bool split)
{
    const mg_minibuckets *b = p->buckets;
    view reply = view_of(&b->separators, r, p->replies);
    view message = view_of(&b->separators, r, p->messages);
    view clique = in_scratch(&b->cliques, r, p->block);
    double weight = p->shares[r] * p->temperature, entropy = 0;
    if (!reply.arity) reply.cells[0] = 1;
    if (split && side == MG_FROM_BELOW) {
        spread(p, MG_COPY_OVER, clique, chances_of(p, r));
    } else {
        level_off(gather(p, r), message, weight);
        if (split) memcpy(p->spare, clique.cells, clique.count * sizeof(double));
        KERNELS->exp(clique.cells, clique.count);
    }
    spread(p, MG_MULTIPLY, clique, reply);
    if (!split || side == MG_FROM_BELOW) return clique;

    for (size_t c = 0; c < clique.count; c++) entropy -= clique.cells[c] * made_finite(p->spare[c]);
    p->entropies[r] = entropy;
    KERNELS->log(reply.cells, reply.count);
    mg_scale(reply.cells, reply.count, weight);
    for (size_t c = 0; c < reply.count; c++) reply.cells[c] -= made_finite(message.cells[c]);
    return clique;
}

margent_error mg_pass_backward(mg_passes *passes, mg_side side, double *beliefs)
{
    mg_passes *p = passes;
    const mg_minibuckets *b = p->buckets;
    const mg_layout *layout = &p->network->layout;
    for (int i = layout->variable_count - 1; i >= 0; i--)
        for (int r = b->first[i]; r < b->first[i + 1]; r++) {
            MG_TRY(pace(p, r));
            view clique = believe(p, r, side, b->first[i + 1] - b->first[i] > 1);
            for (size_t k = b->inputs.start[r]; k < b->inputs.start[r + 1]; k++) {
                int t = (int)b->inputs.items[k], sender = t - layout->table_count;
                if (sender >= 0)
                    collect(p, MG_ADD, clique, view_of(&b->separators, sender, p->replies));
                else if (beliefs)
                    collect(p, MG_ADD, clique, view_of(layout, t, beliefs));
            }
        }
    return MARGENT_OK;
}

void mg_pass_decode(const mg_passes *passes, int *assignment)
{
    const mg_minibuckets *b = passes->buckets;
    const mg_layout *layout = &passes->network->layout;
    for (int i = layout->variable_count - 1; i >= 0; i--) {
        int v = mg_scope(&b->cliques, b->first[i])[0], best = 0;
        double most = -INFINITY;
        for (assignment[v] = 0; assignment[v] < layout->states[v]; assignment[v]++) {
            double score = 0; /* the shifts cancel */
            for (size_t k = b->inputs.start[b->first[i]]; k < b->inputs.start[b->first[i + 1]];
                 k++) {
                int t = (int)b->inputs.items[k], r = t - layout->table_count;
                score += r < 0 ? passes->network->log[mg_cell_of(layout, t, assignment)]
                               : passes->messages[mg_cell_of(&b->separators, r, assignment)];
            }
            if (score > most) best = assignment[v];
            most = fmax(most, score);
        }
        assignment[v] = best;
    }
}
