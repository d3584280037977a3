#include "task/query/question.h"

#include "io/read/lists.h"

margent_error mg_question_open(margent_context *ctx, const margent_model *model,
                               const margent_query *query, mg_question *question)
{
    int count = model->network.layout.variable_count;
    *question = (mg_question){.model = model, .arity = count, .conditioned = query->given != NULL};
    int *given = MG_NEW(&question->pool, int, count);
    question->over = MG_NEW(&question->pool, int, count);
    MG_TRY(mg_pool_check(ctx, &question->pool));
    for (int v = 0; v < count; v++) question->over[v] = v;
    if (query->over)
        MG_TRY(mg_find_scope(ctx, model->variables, count, query->over, count, question->over,
                             &question->arity));
    MG_TRY(mg_find_given(ctx, model, query->given, given));
    MG_TRY(mg_reduce(ctx, &model->network, given, &question->reduction));
    return question->reduction.impossible ? mg_question_impossible(ctx, question) : MARGENT_OK;
}

void mg_question_free(mg_question *question)
{
    mg_reduction_free(&question->reduction);
    mg_pool_free(&question->pool);
}

margent_error mg_question_impossible(margent_context *ctx, const mg_question *question)
{
    return mg_fail(ctx, MARGENT_ERROR_INPUT, "%s",
                   question->conditioned
                       ? "the states in --given have probability 0 together in this model"
                       : "this model gives every assignment probability 0");
}

margent_error mg_chains_disagree(margent_context *ctx)
{
    return mg_fail(ctx, MARGENT_ERROR_STOPPED,
                   "undecided: independent chains still disagree, so sampling gives no answer");
}

margent_error mg_suggest_sampling(margent_context *ctx, margent_error err)
{
    if (err != MARGENT_ERROR_TOO_WIDE) return err;
    return mg_fail(ctx, err, "%s; --method sampling gives an estimate", ctx->message);
}
