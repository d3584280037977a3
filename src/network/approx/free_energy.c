/* Stationary points of the Bethe and tree-reweighted free energies.
 *
 * The double loop (Heskes, Albers and Kappen, 2003) replaces the convex part of the entropy by a
 * tangent, solves the concave problem that is left, and moves the tangent. It always converges, but
 * slowly. So from time to time belief propagation tries to finish the job from where the double
 * loop stands; if it oscillates instead, its work is thrown away.
 *
 * The tree-reweighted energy has one stationary point, so any way to it will do. Propagation crawls
 * there when couplings are strong, and is accelerated. Bethe's has saddles, which that would find.
 */
#include <math.h>
#include <string.h>

#include "network/approx/approx.h"
#include "network/approx/messages.h"
#include "numeric/anderson.h"

enum { FIRST_STRETCH = 8, MOST_INNER_SWEEPS = 1000, PATIENCE = 10 };
enum { PLAIN_SWEEPS = 20, ACCELERATED_PATIENCE = 500 };

typedef struct descent {
    mg_messages messages;
    const margent_infer_options *options;
    const char *stage;
    double *anchor, *saved;
    double drift; /* of the last outer step */
    int iterations;
} descent;

static bool may_go_on(margent_context *ctx, descent *d, double change)
{
    return d->iterations < d->options->iterations && !mg_progress(ctx, d->stage, NAN, NAN, change);
}

/* These two return whether they converged. */

static bool run_double_loop(margent_context *ctx, descent *d, int steps)
{
    for (int step = 0; step < steps && may_go_on(ctx, d, d->drift); step++) {
        double change = INFINITY;
        memcpy(d->anchor, d->messages.state, d->messages.belief_size * sizeof(double));
        /* The inner problem is solved until its error is small beside the step that it takes. */
        for (int sweep = 0; sweep < MOST_INNER_SWEEPS && !(sweep && mg_should_stop(ctx)); sweep++) {
            change = mg_messages_sweep(&d->messages, d->anchor);
            d->drift = mg_messages_drift(&d->messages, d->anchor);
            if (change <= fmax(d->drift / 4, d->options->tolerance)) break;
        }
        d->iterations++;
        if (fmax(change, d->drift) <= d->options->tolerance) return true;
    }
    return false;
}

static bool try_propagation(margent_context *ctx, descent *d, int patience)
{
    size_t bytes = d->messages.state_size * sizeof(double);
    double least = INFINITY;
    memcpy(d->saved, d->messages.state, bytes);
    for (int idle = 0; idle < patience && may_go_on(ctx, d, least); idle++) {
        double change = mg_messages_sweep(&d->messages, NULL);
        d->iterations++;
        if (change <= d->options->tolerance) return true;
        if (change > least / 2) continue;
        least = change;
        idle = 0;
    }
    memcpy(d->messages.state, d->saved, bytes);
    return false;
}

static bool descend(margent_context *ctx, descent *d)
{
    for (long stretch = FIRST_STRETCH; may_go_on(ctx, d, d->drift); stretch *= 2)
        if (run_double_loop(ctx, d, (int)stretch) ||
            try_propagation(ctx, d, PATIENCE + (int)stretch))
            return true;
    return false;
}

static bool accelerate(margent_context *ctx, descent *d, mg_anderson *anderson, double *best)
{
    size_t bytes = d->messages.state_size * sizeof(double);
    double least = INFINITY;
    for (int idle = 0; may_go_on(ctx, d, least); idle++) {
        memcpy(d->saved, d->messages.state, bytes);
        double change = mg_messages_sweep(&d->messages, NULL);
        if (change <= d->options->tolerance) return true;
        if (change < least) {
            memcpy(best, d->messages.state, bytes);
            least = change;
            idle = 0;
        }
        if (++d->iterations > PLAIN_SWEEPS) mg_anderson_mix(anderson, d->saved, d->messages.state);
        if (idle < ACCELERATED_PATIENCE) continue;
        memcpy(d->messages.state, best, bytes);
        anderson->seen = 0;
        least = INFINITY;
    }
    if (d->iterations) memcpy(d->messages.state, best, bytes);
    return false;
}

/* A constant table would only loosen the tree-reweighted bound. */
static void mark_couplings(const mg_network *network, double *weights)
{
    const mg_layout *layout = &network->layout;
    for (int t = layout->variable_count; t < layout->table_count; t++) {
        const double *log = network->log + layout->tables[t].first_cell;
        for (size_t c = 1; c < layout->tables[t].cell_count; c++)
            if (log[c] != log[0]) weights[t] = 1;
    }
}

static margent_error estimate(margent_context *ctx, const mg_network *network,
                              const margent_infer_options *options, bool reweighted,
                              margent_answer *answer)
{
    mg_pool pool = {0};
    descent d = {.options = options, .stage = reweighted ? "trw" : "bethe", .drift = NAN};
    double *weights = MG_NEW(&pool, double, network->layout.table_count), slack = 0;
    int *assignment = MG_NEW(&pool, int, network->layout.variable_count);
    margent_error err;
    MG_CHECK(mg_pool_check(ctx, &pool));
    mark_couplings(network, weights);
    if (reweighted) MG_CHECK(mg_forest_weights(ctx, &network->layout, weights));
    MG_CHECK(mg_messages_init(ctx, network, weights, &d.messages));
    d.anchor = MG_NEW(&pool, double, d.messages.belief_size);
    d.saved = MG_NEW(&pool, double, d.messages.state_size);
    size_t accelerated = reweighted ? d.messages.state_size : 0;
    double *best = MG_NEW(&pool, double, accelerated);
    mg_anderson anderson = mg_anderson_new(accelerated, &pool);
    MG_CHECK(mg_pool_check(ctx, &pool));

    answer->finished = reweighted ? accelerate(ctx, &d, &anderson, best) : descend(ctx, &d);
    answer->iterations = d.iterations;
    answer->ln_z = mg_messages_value(&d.messages, answer->factor_marginals, &slack);
    if (reweighted) answer->upper_bound = answer->ln_z += slack;
    /* Beliefs can agree around a cycle of zeros that no assignment satisfies. */
    answer->impossible = d.messages.rounder.domains.any_zero &&
                         mg_round(&d.messages.rounder, answer->factor_marginals, assignment) ==
                             MG_ROUNDING_IMPOSSIBLE;
done:
    mg_messages_free(&d.messages);
    mg_pool_free(&pool);
    return err;
}

margent_error mg_bethe(margent_context *ctx, const mg_network *network,
                       const margent_infer_options *options, margent_answer *answer)
{
    return estimate(ctx, network, options, false, answer);
}

margent_error mg_trw(margent_context *ctx, const mg_network *network,
                     const margent_infer_options *options, margent_answer *answer)
{
    return estimate(ctx, network, options, true, answer);
}
