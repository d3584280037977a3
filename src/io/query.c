/* Queries and draws, from labels to frames. */
#include <stdlib.h>

#include "io/read/lists.h"
#include "io/write/frame.h"
#include "task/query/query.h"

static const double MOST_CELLS = 1e8;

/* The caller frees the question, also after a failure. */
static margent_error look_up(margent_context *ctx, const margent_model *model,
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
    return mg_question_reduce(ctx, question, given);
}

margent_error margent_model_query(margent_context *ctx, const margent_model *model,
                                  const margent_query *query, margent_frame **frame)
{
    MG_CHARGE_TO(ctx);
    const int *states = model->network.layout.states;
    const char *columns[] = {"p", query->approximate ? "standard_error" : NULL, NULL};
    mg_question question;
    margent_error err;
    *frame = NULL;
    if (!query->over) return mg_fail(ctx, MARGENT_ERROR_USAGE, "a query needs variables (`over=`)");
    MG_CHECK(look_up(ctx, model, query, &question));
    double cells = mg_scope_cells(states, question.over, question.arity);
    if (cells > MOST_CELLS)
        MG_CHECK(mg_fail(ctx, MARGENT_ERROR_TOO_WIDE,
                         "`over=` crosses %.3g cells; the limit is %.0f", cells, MOST_CELLS));
    MG_CHECK(mg_require_memory(ctx, cells * (4.0 * question.arity + 48), "the marginal"));
    MG_CHECK(mg_frame_of_cells(ctx, model->variables, states, question.over, question.arity,
                               columns, frame));
    MG_CHECK(mg_question_marginal(ctx, &question, query, (*frame)->numbers));
    for (size_t row = 0; row < (*frame)->row_count; row++) {
        double *p = mg_frame_numbers(*frame, row);
        *p = mg_tidy(*p, 1e-14 * *p);
    }
done:
    mg_question_free(&question);
    return mg_frame_done(frame, err);
}

margent_error margent_sampler_new(margent_context *ctx, const margent_model *model,
                                  const margent_query *query, margent_sampler **sampler)
{
    MG_CHARGE_TO(ctx);
    *sampler = calloc(1, sizeof **sampler);
    if (!*sampler) return mg_out_of_memory(ctx);
    margent_error err = look_up(ctx, model, query, &(*sampler)->question);
    if (!err) err = mg_sampler_open(ctx, query, *sampler);
    if (!err) return MARGENT_OK;
    margent_sampler_free(*sampler);
    *sampler = NULL;
    return err;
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
        err = mg_sampler_next(ctx, sampler, mg_frame_codes(*frame, row));
    return mg_frame_done(frame, err);
}
