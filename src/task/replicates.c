#include "task/replicates.h"

#include <string.h>

#include "base/digits.h"
#include "base/stop.h"
#include "base/threads.h"
#include "base/vector.h"
#include "task/refit.h"

enum { MOST_NAMED = 8, REASON_SIZE = 400 };

typedef struct outcome {
    margent_context ctx;
    margent_error err;
    char fault[REASON_SIZE]; /* empty if the replicate has its weights */
} outcome;

typedef struct batch {
    margent_problem problem; /* with the targets that the fit met */
    margent_options options;
    mg_oracle *oracle;
    mg_warm warm;
    double *weights;
    outcome *outcomes;
} batch;

static void append(char *text, size_t size, const char *separator, const char *item)
{
    size_t length = strlen(text);
    mg_format(text + length, size - length, "%s%s", separator, item);
}

static void explain(const margent_result *fit, char fault[static REASON_SIZE])
{
    bool refuted = fit->status == MARGENT_INCONSISTENT;
    const char *reason = fit->reason ? fit->reason : "it meets the targets only after a repair";
    append(fault, REASON_SIZE, "", refuted ? "no weighting of its records has" : reason);
    for (int i = 0; refuted && i < fit->conflict_count; i++)
        append(fault, REASON_SIZE, i ? " and " : " ", fit->problem->tables[fit->conflict[i]].name);
}

static void fit_replicate(void *data, size_t k, int seat)
{
    (void)seat;
    const batch *b = data;
    const mg_records *records = &b->problem.records;
    outcome *own = &b->outcomes[k];
    margent_problem problem;
    margent_result fit = mg_result_empty(&b->problem, MARGENT_FIT, &b->options);
    double *weights = b->weights + k * records->count;
    fit.problem = &problem;
    own->err = mg_should_stop(&own->ctx)
                   ? mg_stopped(&own->ctx)
                   : mg_reweigh(&own->ctx, &b->problem, records->replicates + k,
                                (size_t)records->replicate_count, &fit.pool, &problem);
    if (!own->err) own->err = mg_refit(&own->ctx, b->oracle, &b->warm, &fit);
    if (!own->err && fit.status == MARGENT_CONSISTENT) {
        memcpy(weights, fit.record_weights, records->count * sizeof *weights);
    } else {
        mg_fill(weights, records->count, NAN);
        if (own->err && own->err != MARGENT_ERROR_MEMORY) {
            fit.reason = own->ctx.message;
            own->err = MARGENT_OK;
        }
        explain(&fit, own->fault);
    }
    mg_result_clear(&fit);
}

static margent_error sum_up(margent_context *ctx, outcome *outcomes, margent_result *result)
{
    const mg_records *records = &result->problem->records;
    char names[MG_MESSAGE_SIZE] = "", reason[2 * MG_MESSAGE_SIZE];
    int failed = 0;
    for (int k = 0; k < records->replicate_count; k++) {
        MG_TRY(mg_context_join(&outcomes[k].ctx, outcomes[k].err));
        if (!*outcomes[k].fault || failed++ > MOST_NAMED) continue;
        append(names, sizeof names, failed > 1 ? ", " : "",
               failed > MOST_NAMED ? "..." : records->replicate_names[k]);
        if (failed > 1) continue;
        append(names, sizeof names, " (", outcomes[k].fault);
        append(names, sizeof names, "", ")");
    }
    if (!failed) return MARGENT_OK;
    mg_format(reason, sizeof reason,
              "the design weights were calibrated, but not %d of the %d replicates: %s", failed,
              records->replicate_count, names);
    result->status = MARGENT_UNDECIDED;
    result->reason = mg_pool_text(&result->pool, reason);
    return mg_pool_check(ctx, &result->pool);
}

margent_error mg_fit_replicates(margent_context *ctx, mg_oracle *oracle, margent_result *result)
{
    const mg_records *records = &result->problem->records;
    size_t count = (size_t)records->replicate_count;
    bool answered = result->status == MARGENT_CONSISTENT || result->status == MARGENT_REPAIRED;
    if (!count || !answered || !result->record_weights) return MARGENT_OK;
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    batch b = {*result->problem, result->options, oracle,
               .weights = MG_NEW(&result->pool, double, (count * records->count)),
               .outcomes = MG_NEW(&pool, outcome, count)};
    MG_CHECK(mg_pool_check(ctx, &result->pool));
    MG_CHECK(mg_pool_check(ctx, &pool));
    mg_prefer_huge_pages(b.weights, count * records->count * sizeof *b.weights);
    b.options.repair = false;
    if (result->repaired) b.problem.p = result->repaired;
    mg_targets met = mg_targets_for(&b.problem, &b.options);
    MG_CHECK(mg_warm_up(ctx, &met, oracle, &result->proof, &b.warm));
    for (size_t k = 0; k < count; k++) {
        mg_context_fork(ctx, &b.outcomes[k].ctx);
        b.outcomes[k].ctx.threads = 1;
    }
    mg_parallel(ctx->threads, count, fit_replicate, &b);
    result->replicate_weights = b.weights;
    MG_CHECK(sum_up(ctx, b.outcomes, result));
done:
    mg_pool_free(&b.warm.pool);
    mg_pool_free(&pool);
    return err;
}
