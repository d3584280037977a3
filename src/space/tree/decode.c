#include "space/tree/decode.h"

#include <math.h>
#include <string.h>

#include "space/tree/step.h"

static mg_pattern summed_pattern(const mg_step *step, const mg_operand *operand, uint32_t *offsets)
{
    uint32_t states[MG_MOST_ARITY], strides[MG_MOST_ARITY];
    int count = 0;
    for (uint64_t rest = step->summed; rest; rest &= rest - 1, count++) {
        states[count] = step->states[__builtin_ctzll(rest)];
        strides[count] = operand->strides[__builtin_ctzll(rest)];
    }
    return mg_pattern_of(states, strides, count, offsets);
}

static size_t term_count(const mg_step *step)
{
    size_t count = 1;
    for (uint64_t rest = step->summed; rest; rest &= rest - 1)
        count *= step->states[__builtin_ctzll(rest)];
    return count;
}

static size_t place_patterns(mg_decoder *d, const mg_program *program, uint32_t *offsets)
{
    size_t used = 0;
    for (const mg_step *step = program->steps; step < program->steps + program->step_count; step++)
        for (int i = 0; i < step->count && step->summed; i++) {
            mg_pattern pattern =
                summed_pattern(step, &step->operands[i], offsets ? offsets + used : NULL);
            if (offsets) d->patterns[step->operands[i].node - program->nodes] = pattern;
            used += pattern.run_count;
        }
    return used;
}

static margent_error prepare(margent_context *ctx, mg_decoder *d, const mg_program *program)
{
    if (d->program) return MARGENT_OK;
    size_t most = 1;
    for (int s = 0; s < program->step_count; s++)
        if (term_count(&program->steps[s]) > most) most = term_count(&program->steps[s]);
    mg_pool_free(&d->pool);
    d->patterns = MG_NEW(&d->pool, mg_pattern, (size_t)program->tables.table_count);
    d->terms = MG_NEW(&d->pool, double, most);
    d->assignment = MG_NEW(&d->pool, int, (size_t)program->layout->variable_count);
    uint32_t *offsets = MG_NEW(&d->pool, uint32_t, place_patterns(d, program, NULL));
    MG_TRY(mg_pool_check(ctx, &d->pool));
    place_patterns(d, program, offsets);
    d->program = program;
    return MARGENT_OK;
}

/* Lists the terms of the step's sum at the variables already assigned, and returns their number. */
static size_t list_terms(mg_decoder *d, const mg_step *step)
{
    const mg_program *program = d->program;
    size_t count = term_count(step);
    bool linear = program->domain == MG_LINEAR;
    if (!step->count) mg_fill(d->terms, count, linear);
    for (int i = 0; i < step->count; i++) {
        const mg_operand *operand = &step->operands[i];
        uint32_t offset = 0;
        for (int v = 0; v < step->arity; v++)
            if (!(step->summed >> v & 1))
                offset += (uint32_t)d->assignment[step->variables[v]] * operand->strides[v];
        mg_operation operation = linear ? MG_MULTIPLY : MG_ADD;
        program->kernels->spread(i ? operation : MG_COPY_OVER, d->terms,
                                 operand->node->values + offset,
                                 &d->patterns[operand->node - program->nodes]);
    }
    return count;
}

static void assign(mg_decoder *d, const mg_step *step, size_t term)
{
    for (int v = step->arity - 1; v >= 0; v--) {
        if (!(step->summed >> v & 1)) continue;
        d->assignment[step->variables[v]] = (int)((uint32_t)term % step->states[v]);
        term = (uint32_t)term / step->states[v];
    }
}

static size_t largest(const double *terms, size_t count)
{
    size_t best = 0;
    for (size_t t = 1; t < count; t++)
        if (terms[t] > terms[best]) best = t;
    return best;
}

static size_t draw(mg_decoder *d, size_t count, mg_random *random)
{
    double *terms = d->terms, total = 0;
    if (d->program->domain != MG_LINEAR) {
        double peak = terms[largest(terms, count)];
        for (size_t t = 0; t < count; t++) terms[t] -= peak;
        d->program->kernels->exp(terms, count);
    }
    for (size_t t = 0; t < count; t++) terms[t] = total += terms[t];
    /* The point lies below the total, so the first sum above it ends in a positive term. */
    double point = mg_random_uniform(random) * total;
    size_t below = 0;
    for (size_t t = 0; t + 1 < count; t++) below += terms[t] <= point;
    return below;
}

margent_error mg_decode_sample(margent_context *ctx, mg_decoder *d, mg_program *program,
                               const double *theta, mg_random *random, size_t count, mg_rows *rows)
{
    MG_TRY(prepare(ctx, d, program));
    MG_TRY(mg_program_sum(ctx, program, theta));
    if (program->total == -INFINITY)
        return mg_fail(ctx, MARGENT_ERROR_INPUT, "no assignment is possible");
    MG_TRY(mg_rows_reserve(ctx, rows, rows->count + count));
    for (size_t r = 0; r < count; r++) {
        for (const mg_step *step = program->steps + program->step_count; step-- > program->steps;)
            if (step->summed) assign(d, step, draw(d, list_terms(d, step), random));
        MG_TRY(mg_rows_add(ctx, rows, d->assignment, 1));
    }
    return MARGENT_OK;
}

/* Takes at each step any term that falls short of the best by less than a random allowance, of
 * mean `temperature`, while the shortfalls add up to less than `slack`. Returns their sum. */
static double draw_near_best(mg_decoder *d, mg_random *random, double temperature, double slack)
{
    const mg_program *program = d->program;
    double lost = 0;
    for (const mg_step *step = program->steps + program->step_count; step-- > program->steps;) {
        if (!step->summed) continue;
        size_t count = list_terms(d, step), chosen = largest(d->terms, count);
        double peak = d->terms[chosen];
        if (random) {
            double floor = peak - fmin(2 * temperature * mg_random_uniform(random), slack - lost);
            for (size_t t = 0, seen = 0; t < count; t++)
                if (d->terms[t] >= floor && !mg_random_below(random, ++seen)) chosen = t;
        }
        lost += peak - d->terms[chosen];
        assign(d, step, chosen);
    }
    return lost;
}

static bool listed(const mg_rows *rows, size_t first, const int *assignment, double score)
{
    for (size_t r = first; r < rows->count; r++)
        if (rows->weight[r] == score &&
            memcmp(mg_row(rows, r), assignment, (size_t)rows->width * sizeof(int)) == 0)
            return true;
    return false;
}

static margent_error add_varied(margent_context *ctx, mg_decoder *d, const double *theta,
                                double threshold, size_t limit, mg_rows *rows)
{
    size_t first = rows->count - 1;
    double best = rows->weight[first], slack = fmin(best - threshold, 1 + fabs(best));
    double temperature = slack / 4;
    mg_random random = mg_random_new((uint64_t)(fabs(fmod(best, 1)) * 0x1p52), 0);
    for (size_t tries = 0; tries < 3 * limit && rows->count - first < limit; tries++) {
        if ((tries + 1) % MG_BLOCKS_PER_POLL == 0 && mg_should_stop(ctx)) break;
        double lost = draw_near_best(d, &random, temperature, slack);
        double score = mg_score(d->program->layout, theta, d->assignment);
        bool fresh = score > threshold && !listed(rows, first, d->assignment, score);
        if (fresh) MG_TRY(mg_rows_add(ctx, rows, d->assignment, score));
        temperature = fmin(slack, temperature * (!fresh || lost < slack / 4 ? 1.3 : 0.8));
    }
    return MARGENT_OK;
}

margent_error mg_decode_improving(margent_context *ctx, mg_decoder *d, mg_program *program,
                                  const double *theta, double threshold, size_t limit,
                                  mg_best *best, mg_rows *rows)
{
    MG_TRY(prepare(ctx, d, program));
    MG_TRY(mg_program_maximise(ctx, program, theta));
    best->score = best->bound = program->total;
    if (best->score == -INFINITY) return MARGENT_OK;
    draw_near_best(d, NULL, 0, 0);
    best->score = best->bound = mg_score(program->layout, theta, d->assignment);
    if (best->assignment)
        memcpy(best->assignment, d->assignment,
               (size_t)program->layout->variable_count * sizeof(int));
    if (!limit || !(best->score > threshold)) return MARGENT_OK;
    MG_TRY(mg_rows_add(ctx, rows, d->assignment, best->score));
    return add_varied(ctx, d, theta, threshold, limit, rows);
}
