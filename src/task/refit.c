#include "task/refit.h"

#include <stdint.h>

#include "base/stop.h"
#include "proof/verify.h"
#include "space/records/rows.h"
#include "task/fit/weights.h"
#include "task/job.h"

margent_error mg_reweigh(margent_context *ctx, const margent_problem *problem, const double *design,
                         size_t stride, mg_pool *pool, margent_problem *copy)
{
    *copy = *problem;
    mg_records *records = &copy->records;
    records->replicate_count = 0;
    records->design_weight = MG_NEW(pool, double, records->count);
    copy->distinct.weight = MG_NEW(pool, double, copy->distinct.count);
    MG_TRY(mg_pool_check(ctx, pool));
    for (size_t r = 0; r < records->count; r++) {
        if (records->row_of[r] == SIZE_MAX) continue;
        copy->distinct.weight[records->row_of[r]] += records->design_weight[r] = design[r * stride];
    }
    return MARGENT_OK;
}

/* Leaves the result as it was, unless it finds weights that have the targets. */
static margent_error start_warm(margent_context *ctx, const mg_targets *targets, mg_oracle *oracle,
                                const mg_warm *warm, margent_result *result)
{
    const margent_problem *problem = result->problem;
    mg_proof proof = {0};
    mg_verdict verdict = {.status = MARGENT_UNDECIDED};
    margent_error err = mg_warm_fit(ctx, warm, targets, oracle, &result->options, &proof);
    if (!err && mg_proof_has_witness(&proof))
        err = mg_verify(ctx, targets, oracle, &result->options, &proof, NULL, &verdict);
    if (err || verdict.status != MARGENT_CONSISTENT || mg_should_stop(ctx)) {
        mg_proof_free(&proof);
        return mg_unless_stopped(err);
    }
    result->proof = proof;
    result->status = verdict.status;
    result->max_error = verdict.max_error;
    result->entropy = verdict.entropy;
    result->inference = oracle->ops->name;
    result->record_weights = MG_NEW(&result->pool, double, problem->records.count);
    MG_TRY(mg_pool_check(ctx, &result->pool));
    return mg_record_weights(ctx, problem, &targets->space, &proof, result->record_weights);
}

margent_error mg_refit(margent_context *ctx, const mg_oracle *prepared, const mg_warm *warm,
                       margent_result *result)
{
    mg_targets targets = mg_targets_for(result->problem, &result->options);
    mg_oracle *oracle;
    margent_error err = mg_rows_oracle_fork(ctx, prepared, &targets.space, &oracle);
    /* Rounded figures are pinned before they are fitted, which is the job's work. */
    if (!err && !result->problem->printed) err = start_warm(ctx, &targets, oracle, warm, result);
    if (!err && result->status != MARGENT_CONSISTENT) err = mg_job_run(ctx, &oracle, result);
    mg_oracle_free(oracle);
    return err;
}
