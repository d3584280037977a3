/* Draws from a model. They are made in blocks whose sizes do not depend on what the caller takes,
 * so that a seed always gives the same stream. */
#include <math.h>
#include <stdlib.h>

#include "base/cost.h"
#include "space/open.h"
#include "task/query/query.h"

/* Each block costs one pass of the oracle, so blocks grow until that no longer matters. */
enum { FIRST_BLOCK_STATES = 1 << 14, LARGEST_BLOCK_STATES = 1 << 22 };

void margent_sampler_free(margent_sampler *sampler)
{
    if (!sampler) return;
    mg_oracle_free(sampler->oracle);
    mg_draws_free(sampler->draws);
    mg_rows_free(&sampler->block);
    mg_question_free(&sampler->question);
    free(sampler);
}

static margent_error open_oracle(margent_context *ctx, margent_sampler *sampler)
{
    const mg_network *network = &sampler->question.reduction.network;
    double ln_z;
    MG_TRY(mg_suggest_sampling(ctx, mg_oracle_open(ctx, &network->layout, NULL,
                                                   MARGENT_INFERENCE_AUTO, &sampler->oracle)));
    if (!sampler->question.reduction.domains.any_zero) return MARGENT_OK;
    MG_TRY(mg_partition(ctx, sampler->oracle, network->log, &ln_z, NULL));
    return ln_z == -INFINITY ? mg_question_impossible(ctx, &sampler->question) : MARGENT_OK;
}

margent_error mg_sampler_open(margent_context *ctx, const margent_query *query,
                              margent_sampler *sampler)
{
    mg_question *question = &sampler->question;
    sampler->random = mg_random_new(query->seed, 0);
    sampler->block.width = question->reduction.network.layout.variable_count;
    sampler->block_states = FIRST_BLOCK_STATES;
    sampler->assignment =
        MG_NEW(&question->pool, int, question->model->network.layout.variable_count);
    MG_TRY(mg_pool_check(ctx, &question->pool));
    if (!sampler->block.width) return MARGENT_OK;
    if (!query->approximate) return open_oracle(ctx, sampler);
    bool agree;
    MG_TRY(mg_draws_new(ctx, &question->reduction.network, query->seed, &sampler->draws, &agree));
    return agree ? MARGENT_OK : mg_chains_disagree(ctx);
}

static margent_error refill(margent_context *ctx, margent_sampler *sampler)
{
    size_t count = 1 + sampler->block_states / (size_t)sampler->block.width;
    sampler->block.count = sampler->taken = 0;
    if (mg_should_stop(ctx))
        return mg_fail(ctx, MARGENT_ERROR_STOPPED, "stopped before all the draws were made");
    if (sampler->draws) return mg_draws_next(ctx, sampler->draws, count, &sampler->block);
    if (sampler->block_states < LARGEST_BLOCK_STATES &&
        sampler->oracle->cost > MG_DRAW_COST * (double)sampler->block_states)
        sampler->block_states *= 4;
    return mg_sample(ctx, sampler->oracle, sampler->question.reduction.network.log,
                     &sampler->random, count, &sampler->block);
}

margent_error mg_sampler_next(margent_context *ctx, margent_sampler *sampler, int *codes)
{
    const mg_question *question = &sampler->question;
    const int *reduced = NULL;
    if (sampler->block.width) {
        if (sampler->taken == sampler->block.count) MG_TRY(refill(ctx, sampler));
        reduced = mg_row(&sampler->block, sampler->taken++);
    }
    mg_restore_assignment(&question->reduction, reduced, sampler->assignment);
    mg_complete(&question->model->network.layout, sampler->assignment);
    for (int i = 0; i < question->arity; i++) codes[i] = sampler->assignment[question->over[i]];
    return MARGENT_OK;
}
