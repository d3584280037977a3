#include "network/buckets/bounds.h"

#include <math.h>
#include <string.h>

#include "network/approx/logs.h"
#include "network/buckets/passes.h"
#include "network/reduce/reduce.h"
#include "network/reduce/rounding.h"

/* The cells of all mini-buckets together if no size is given, and the most of one: a stop has to
 * wait for its end. */
static const double USUAL_CELLS = 0x1p21, MOST_SIZE = 0x1p26;
static const double LEAST_GROWTH = 8;    /* of a large network's own cells, in place of the usual */
static const double BYTES_PER_CELL = 64; /* a generous count, to fit a limit on memory */
/* Tightening ends when so many rounds gain less than this share of both the gain so far and the
 * gap between the bounds. */
enum { PATIENCE = 5 };
static const double LEAST_GAIN = 0.01;
static const double LEAST_SCALE = 0.1; /* of that share, for ln Z, whose gap never quite closes */
/* The best score is approached through falling temperatures, since steps at 0 get stuck. */
static const double COOLING = 0.85, QUENCHING = 0.7, LEAST_TEMPERATURE = 1e-6;

typedef struct bounding {
    margent_context *ctx;
    const mg_network *network;
    const margent_infer_options *options;
    margent_answer *answer;
    bool map;
    bool unsplit; /* elimination was exact, and so are the beliefs */
    mg_passes passes;
    mg_rounder rounder;
    double *beliefs; /* per cell, or NULL if neither the answer nor rounding needs them */
    int *order, *trial;
    int *best; /* the best assignment so far */
    double score;
} bounding;

static bool bounds_meet(const margent_answer *answer)
{
    return answer->upper_bound == -INFINITY ||
           answer->upper_bound - answer->lower_bound <= 1e-12 * (1 + fabs(answer->upper_bound));
}

/* Decodes an assignment. If that runs into a zero, a search guided by the beliefs has a try. */
static void decode(bounding *b)
{
    const mg_network *network = b->network;
    mg_pass_decode(&b->passes, b->trial);
    if (mg_score(&network->layout, network->log, b->trial) == -INFINITY) {
        mg_rounded rounded = mg_round(&b->rounder, b->beliefs, b->trial);
        if (rounded == MG_ROUNDING_IMPOSSIBLE) b->answer->upper_bound = -INFINITY;
        if (rounded != MG_ROUNDED) return;
    }
    double score = mg_climb(&b->rounder, b->trial);
    if (score <= b->score) return;
    b->score = score;
    b->answer->lower_bound = fmax(b->answer->lower_bound, score);
    memcpy(b->best, b->trial, (size_t)network->layout.variable_count * sizeof(int));
}

static margent_error pass_from_above(bounding *b, double temperature, double step, double *bound)
{
    MG_TRY(mg_pass_forward(&b->passes, MG_FROM_ABOVE, temperature, step, bound));
    b->answer->upper_bound = fmin(b->answer->upper_bound, *bound);
    return MARGENT_OK;
}

static margent_error lower_the_upper_bound(bounding *b)
{
    margent_answer *answer = b->answer;
    double temperature = 1, step = 1, first, bound, last = INFINITY;
    int split_count = b->passes.buckets->split_count;
    /* The first pass is worth a moment's wait after a stop. */
    b->passes.pacer.patient = !answer->iterations;
    MG_TRY(pass_from_above(b, b->map ? 0 : 1, b->map ? 0 : 1, &first));
    answer->iterations = 1;
    answer->finished = true;
    if (first == -INFINITY) return MARGENT_OK;
    if (!b->map) MG_TRY(mg_pass_backward(&b->passes, MG_FROM_ABOVE, b->beliefs));
    b->passes.pacer.patient = false;
    decode(b);
    b->unsplit = !split_count;
    if (b->unsplit) {
        answer->lower_bound = answer->upper_bound = b->map ? b->score : first;
        return MARGENT_OK;
    }
    if (b->map && b->score > -INFINITY) temperature = (first - b->score) / split_count;

    double least = INFINITY, earlier = first;
    for (int round = 1; !bounds_meet(answer); round++) {
        answer->finished = answer->iterations < b->options->iterations;
        if (!answer->finished) break;
        if (mg_progress(b->ctx, "buckets", answer->lower_bound, answer->upper_bound, NAN))
            return mg_stopped(b->ctx);
        if (b->map) temperature = fmax(COOLING * temperature, LEAST_TEMPERATURE);
        MG_TRY(pass_from_above(b, temperature, step, &bound));
        answer->iterations++;
        MG_TRY(mg_pass_backward(&b->passes, MG_FROM_ABOVE, b->beliefs));
        /* The replies are a pass old, so a full step can overshoot. */
        step = bound > last ? step / 2 : fmin(1, 1.1 * step);
        least = fmin(least, last = bound);
        if (round % PATIENCE) continue;
        if (b->map) MG_TRY(pass_from_above(b, 0, 0, &bound));
        decode(b);
        double scale = fmin(first - least, answer->upper_bound - answer->lower_bound);
        if (!b->map) scale = fmax(scale, LEAST_SCALE);
        if (round > PATIENCE && earlier - least <= fmax(LEAST_GAIN * scale, b->options->tolerance))
            break;
        earlier = least;
    }
    return MARGENT_OK;
}

/* Messages that are tight for the sum can decode poorly, so they are cooled towards the maximum. */
static margent_error quench(bounding *b)
{
    double temperature = 1, unused;
    for (int round = 1; round <= 2 * PATIENCE; round++) {
        temperature *= QUENCHING;
        MG_TRY(mg_pass_forward(&b->passes, MG_FROM_ABOVE, temperature, 1, &unused));
        MG_TRY(mg_pass_backward(&b->passes, MG_FROM_ABOVE, b->beliefs));
        if (round % 2 == 0) decode(b);
    }
    return MARGENT_OK;
}

/* Starts from the best assignment, which keeps clear of zeros. No round lowers the bound. */
static margent_error raise_the_lower_bound(bounding *b)
{
    const mg_layout *layout = &b->network->layout;
    margent_answer *answer = b->answer;
    double first = b->score, bound = first, gain = INFINITY;
    for (int round = 0; gain > fmax(LEAST_GAIN * (bound - first), b->options->tolerance); round++) {
        double before = bound;
        bool afresh = b->map || !round;
        b->passes.pacer.patient = !round;
        for (int v = 0; afresh && v < layout->variable_count; v++)
            for (int s = 0; s < layout->states[v]; s++)
                b->passes.chances[layout->tables[v].first_cell + (size_t)s] = s == b->best[v];
        if (!afresh) MG_TRY(mg_pass_backward(&b->passes, MG_FROM_BELOW, NULL));
        MG_TRY(mg_pass_forward(&b->passes, MG_FROM_BELOW, b->map ? 0 : 1, afresh ? 0 : 1, &bound));
        if (b->map)
            decode(b);
        else
            answer->lower_bound = fmax(answer->lower_bound, bound);
        if (round) gain = bound - before;
    }
    return MARGENT_OK;
}

static margent_error bound_with(bounding *b, const mg_minibuckets *buckets)
{
    margent_error err;
    MG_CHECK(mg_passes_init(b->ctx, b->network, buckets, &b->passes));
    err = lower_the_upper_bound(b);
    if (!err && b->answer->finished && b->options->question == MARGENT_PR &&
        !bounds_meet(b->answer))
        err = quench(b);
    if (b->score > -INFINITY && !bounds_meet(b->answer)) {
        margent_error later = raise_the_lower_bound(b);
        if (!err) err = later;
    }
done:
    mg_passes_free(&b->passes);
    return err;
}

/* The size that was asked for, or else the largest that keeps within the usual cells. Far larger
 * buckets than those come second, so that a stop finds good bounds already there. */
static margent_error bound_at_size(bounding *b)
{
    const mg_layout *layout = &b->network->layout;
    double usual = fmax(USUAL_CELLS, LEAST_GROWTH * (double)layout->cell_count);
    usual = fmin(usual, mg_memory_left(b->ctx) / BYTES_PER_CELL);
    double size = fmin(b->options->size ? (double)b->options->size : usual, MOST_SIZE);
    double exact_cells = b->options->size ? size * layout->variable_count : usual;
    mg_minibuckets asked = {0}, small = {0};
    margent_error err;
    MG_CHECK(mg_bucket_order(b->ctx, layout, exact_cells, b->order));
    MG_CHECK(mg_minibuckets_build(b->ctx, layout, b->order, size, &asked));
    double cells = (double)asked.cliques.cell_count;
    bool too_large = cells > (b->options->size ? 4 * usual : usual);
    while (too_large && cells > usual && size > 1) {
        /* The total falls a little more slowly than the size. */
        size *= fmin(0.5, usual / cells);
        mg_minibuckets_free(&small);
        MG_CHECK(mg_minibuckets_build(b->ctx, layout, b->order, size, &small));
        cells = (double)small.cliques.cell_count;
    }
    if (small.first) MG_CHECK(bound_with(b, &small));
    if (!small.first || (b->options->size && b->answer->upper_bound > -INFINITY))
        err = bound_with(b, &asked);
done:
    mg_minibuckets_free(&asked);
    mg_minibuckets_free(&small);
    return err;
}

/* What each table says alone, which is the answer if a stop comes before the first pass ends. */
static void start_from_tables(bounding *b)
{
    const mg_layout *layout = &b->network->layout;
    b->answer->lower_bound = b->score = -INFINITY;
    b->answer->upper_bound = 0;
    for (int t = 0; t < layout->table_count; t++) {
        const mg_table *table = &layout->tables[t];
        const double *cells = b->network->log + table->first_cell;
        b->answer->upper_bound += mg_largest(cells, table->cell_count);
        if (!b->map && t < layout->variable_count) b->answer->upper_bound += log(layout->states[t]);
        if (b->beliefs) mg_softmax(cells, table->cell_count, b->beliefs + table->first_cell);
    }
}

margent_error mg_bucket_bounds(margent_context *ctx, const mg_network *network,
                               const margent_infer_options *options, margent_answer *answer)
{
    const mg_layout *layout = &network->layout;
    bool map = options->question == MARGENT_MAP;
    mg_pool pool = {0};
    bounding b = {.ctx = ctx,
                  .network = network,
                  .options = options,
                  .answer = answer,
                  .map = map,
                  .order = MG_NEW(&pool, int, layout->variable_count),
                  .trial = MG_NEW(&pool, int, layout->variable_count),
                  .best = map ? answer->assignment : MG_NEW(&pool, int, layout->variable_count)};
    margent_error err;
    MG_CHECK(mg_rounder_init(ctx, network, &b.rounder));
    if (options->question == MARGENT_MAR)
        b.beliefs = answer->factor_marginals;
    else if (b.rounder.domains.any_zero)
        b.beliefs = MG_NEW(&pool, double, layout->cell_count);
    MG_CHECK(mg_pool_check(ctx, &pool));
    start_from_tables(&b);
    err = bound_at_size(&b);
    if (err) answer->finished = false;
    err = mg_unless_stopped(err);
    if (bounds_meet(answer)) answer->upper_bound = answer->lower_bound;
    answer->exact = options->question == MARGENT_MAR ? b.unsplit : bounds_meet(answer);
    *(map ? &answer->ln_map : &answer->ln_z) = map ? answer->lower_bound : answer->upper_bound;
done:
    mg_rounder_free(&b.rounder);
    mg_pool_free(&pool);
    return err;
}
