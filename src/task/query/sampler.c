/* Draws from a model. They are made in blocks whose sizes do not depend on what the caller takes,
 * so that a seed always gives the same stream. */
#include <math.h>
#include <stdlib.h>

#include "base/cost.h"
#include "io/write/frame.h"
#include "network/chains/estimate.h"
#include "space/open.h"
#include "task/query/question.h"

/* Each block costs one pass of the oracle, so blocks grow until that no longer matters. */
enum { FIRST_BLOCK_STATES = 1 << 14, LARGEST_BLOCK_STATES = 1 << 22 };

struct margent_sampler {
    mg_question question;
    mg_oracle *oracle; /* this or the next; neither if the conditions settle every variable */
    mg_draws *draws;
    mg_random random;
    mg_rows block;
    size_t block_states, taken;
    int *assignment;
};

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

static margent_error prepare(margent_context *ctx, const margent_model *model,
                             const margent_query *query, margent_sampler *sampler)
{
    mg_question *question = &sampler->question;
    MG_TRY(mg_question_open(ctx, model, query, question));
    sampler->random = mg_random_new(query->seed, 0);
    sampler->block.width = question->reduction.network.layout.variable_count;
    sampler->block_states = FIRST_BLOCK_STATES;
    sampler->assignment = MG_NEW(&question->pool, int, model->network.layout.variable_count);
    MG_TRY(mg_pool_check(ctx, &question->pool));
    if (!sampler->block.width) return MARGENT_OK;
    if (!query->approximate) return open_oracle(ctx, sampler);
    bool agree;
    MG_TRY(mg_draws_new(ctx, &question->reduction.network, query->seed, &sampler->draws, &agree));
    return agree ? MARGENT_OK : mg_chains_disagree(ctx);
}

margent_error margent_sampler_new(margent_context *ctx, const margent_model *model,
                                  const margent_query *query, margent_sampler **sampler)
{
    MG_CHARGE_TO(ctx);
    *sampler = calloc(1, sizeof **sampler);
    if (!*sampler) return mg_out_of_memory(ctx);
    margent_error err = prepare(ctx, model, query, *sampler);
    if (!err) return MARGENT_OK;
    margent_sampler_free(*sampler);
    *sampler = NULL;
    return err;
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

static margent_error draw_row(margent_context *ctx, margent_sampler *sampler, int *codes)
{
    const mg_question *question = &sampler->question;
    const int *reduced = NULL;
    if (sampler->block.width) {
        if (sampler->taken == sampler->block.count) MG_TRY(refill(ctx, sampler));
        reduced = mg_row(&sampler->block, sampler->taken++);
    }
    mg_restore_assignment(&question->reduction, reduced, sampler->assignment);
    for (int i = 0; i < question->arity; i++) codes[i] = sampler->assignment[question->over[i]];
    return MARGENT_OK;
}

margent_error margent_sampler_draw(margent_context *ctx, margent_sampler *sampler, size_t count,
                                   margent_frame **frame)
{
    MG_CHARGE_TO(ctx);
    const mg_question *question = &sampler->question;
    *frame = NULL;
    MG_TRY(mg_require_memory(ctx, (double)count * question->arity * sizeof(int), "the draws"));
    MG_TRY(mg_frame_new(ctx, question->arity, frame));
    mg_frame_add_variables(*frame, question->model->variables,
                           question->model->network.layout.states, question->over, question->arity);
    (*frame)->of_records = true;
    margent_error err = mg_frame_grow(ctx, *frame, count);
    for (size_t row = 0; !err && row < count; row++)
        err = draw_row(ctx, sampler, mg_frame_codes(*frame, row));
    return mg_frame_done(frame, err);
}
