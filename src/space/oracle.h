/* The one interface between solvers and inference. A solver never knows which oracle it has.
 *
 * An oracle is opened once for a layout and a space, which it borrows, and is then asked about
 * many vectors theta: a log potential per cell, finite or -INFINITY. With theta(a) the sum over
 * the cells that assignment a falls in, the model is p(a) = q(a) exp(theta(a)) / Z. An oracle
 * serves one thread at a time. Exact oracles finish their call even when the time is up. */
#ifndef MG_SPACE_ORACLE_H
#define MG_SPACE_ORACLE_H

#include <math.h>

#include "base/features.h"
#include "base/memory.h"
#include "base/random.h"
#include "margent/options.h"
#include "space/space.h"

typedef struct mg_oracle mg_oracle;

/* Events such as "x1 = 2 and x4 = 1", each within the scope of some table. No event mentions a
 * state 0, so the events of all subsets of all scopes, with the constant, are a basis of the
 * cells' span. */
typedef struct mg_events {
    int count;
    int *start; /* count + 1 offsets into the next two */
    int *variable;
    int *state;
} mg_events;

/* An operation that an oracle lacks is NULL. */
typedef struct mg_oracle_ops {
    const char *name; /* for the report, such as "junction-tree" */

    /* ln Z and, unless `marginals` is NULL, each cell's probability. If no assignment is possible,
     * ln Z is -INFINITY and the marginals are 0. */
    margent_error (*partition)(margent_context *ctx, mg_oracle *oracle, const double *theta,
                               double *ln_z, double *marginals);

    /* The largest theta(a) over the assignments with q(a) > 0. The size of q plays no part. */
    margent_error (*maximise)(margent_context *ctx, mg_oracle *oracle, const double *theta,
                              mg_best *best);

    /* As `maximise`, and appends up to `limit` distinct, varied assignments that score above
     * `threshold`, the best one first, each with its score as its weight. */
    margent_error (*improving)(margent_context *ctx, mg_oracle *oracle, const double *theta,
                               double threshold, size_t limit, mg_best *best, mg_rows *rows);

    /* As `maximise`, and the marginals of weights that attain the bound. Only a space needs it in
     * which those are not the best assignment's. */
    margent_error (*extreme_point)(margent_context *ctx, mg_oracle *oracle, const double *theta,
                                   mg_best *best, double *marginals);

    /* For each cell, the largest theta(a) over the assignments with q(a) > 0 that fall in it. */
    margent_error (*max_marginals)(margent_context *ctx, mg_oracle *oracle, const double *theta,
                                   double *scores);

    /* As `partition`, and the probability of each pair of events: the lower triangle of a
     * row-major count x count matrix, whose diagonal has the events' own probabilities. An oracle
     * may keep tables for the events that it saw last, and recognises them by their contents. */
    margent_error (*moments)(margent_context *ctx, mg_oracle *oracle, const double *theta,
                             const mg_events *events, double *ln_z, double *marginals,
                             double *pairs);
    /* In place of `moments`, where events do not give the Hessian of ln Z: its lower triangle,
     * row-major, for these cells in ascending order. A positive `blur` rounds off nearby kinks. */
    margent_error (*hessian)(margent_context *ctx, mg_oracle *oracle, const double *theta,
                             double blur, const size_t *cells, int count, double *matrix);
    /* The estimated nanoseconds of one call to either, with this many events or cells. */
    double (*moments_cost)(const mg_oracle *oracle, int event_count);

    /* Appends `count` exact, independent draws from p, each of weight 1. */
    margent_error (*sample)(margent_context *ctx, mg_oracle *oracle, const double *theta,
                            mg_random *random, size_t count, mg_rows *rows);

    void (*free)(mg_oracle *oracle); /* what it holds outside its pool */
} mg_oracle_ops;

/* The first member of each oracle's own struct. */
struct mg_oracle {
    const mg_oracle_ops *ops;
    const mg_layout *layout;
    double cost; /* estimated nanoseconds of one call to `partition` with marginals, on one core */
    mg_oracle_ops own; /* what `ops` points to */
    mg_pool pool;
};

/* For a constructor: a zeroed struct of this size that starts with an mg_oracle, or NULL. */
void *mg_oracle_new(size_t size, const mg_layout *layout, mg_oracle_ops ops);
/* Its last step. Returns `err`, and sets *oracle to `made`, or frees that and sets NULL. */
margent_error mg_oracle_done(mg_oracle *made, margent_error err, mg_oracle **oracle);
void mg_oracle_free(mg_oracle *oracle);

/* Solvers call these, which count the calls. */

static inline margent_error mg_partition(margent_context *ctx, mg_oracle *oracle,
                                         const double *theta, double *ln_z, double *marginals)
{
    ctx->oracle_calls++;
    return oracle->ops->partition(ctx, oracle, theta, ln_z, marginals);
}

static inline margent_error mg_maximise(margent_context *ctx, mg_oracle *oracle,
                                        const double *theta, mg_best *best)
{
    ctx->oracle_calls++;
    return oracle->ops->maximise(ctx, oracle, theta, best);
}

/* `best->assignment` must not be NULL. */
static inline margent_error mg_extreme_point(margent_context *ctx, mg_oracle *oracle,
                                             const double *theta, mg_best *best, double *marginals)
{
    ctx->oracle_calls++;
    if (oracle->ops->extreme_point)
        return oracle->ops->extreme_point(ctx, oracle, theta, best, marginals);
    MG_TRY(oracle->ops->maximise(ctx, oracle, theta, best));
    for (size_t c = 0; c < oracle->layout->cell_count; c++) marginals[c] = 0;
    if (best->score > -INFINITY) mg_add_assignment(oracle->layout, best->assignment, 1, marginals);
    return MARGENT_OK;
}

static inline margent_error mg_max_marginals(margent_context *ctx, mg_oracle *oracle,
                                             const double *theta, double *scores)
{
    ctx->oracle_calls++;
    return oracle->ops->max_marginals(ctx, oracle, theta, scores);
}

static inline margent_error mg_moments(margent_context *ctx, mg_oracle *oracle, const double *theta,
                                       const mg_events *events, double *ln_z, double *marginals,
                                       double *pairs)
{
    ctx->oracle_calls++;
    return oracle->ops->moments(ctx, oracle, theta, events, ln_z, marginals, pairs);
}

static inline margent_error mg_sample(margent_context *ctx, mg_oracle *oracle, const double *theta,
                                      mg_random *random, size_t count, mg_rows *rows)
{
    ctx->oracle_calls++;
    return oracle->ops->sample(ctx, oracle, theta, random, count, rows);
}

/* Works on any oracle with `maximise`: one without `improving` gives its best assignment alone.
 * `best->assignment` must not be NULL. */
static inline margent_error mg_improving(margent_context *ctx, mg_oracle *oracle,
                                         const double *theta, double threshold, size_t limit,
                                         mg_best *best, mg_rows *rows)
{
    ctx->oracle_calls++;
    if (oracle->ops->improving)
        return oracle->ops->improving(ctx, oracle, theta, threshold, limit, best, rows);
    MG_TRY(oracle->ops->maximise(ctx, oracle, theta, best));
    if (!(best->score > threshold) || !limit) return MARGENT_OK;
    return mg_rows_add(ctx, rows, best->assignment, best->score);
}

#endif
