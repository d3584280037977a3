/* Marginals of a model. */
#include <math.h>

#include "base/vector.h"
#include "network/lookup.h"
#include "space/open.h"
#include "task/query/query.h"

margent_error mg_question_reduce(margent_context *ctx, mg_question *question, const int *given)
{
    const mg_network *network = &question->model->network;
    if (network->layout.lookup_count) {
        mg_substitution cells = {0};
        margent_error err =
            mg_substitute_given(ctx, network, given, &cells, &question->substituted);
        mg_substitution_free(&cells);
        MG_TRY(err);
        network = &question->substituted;
        given = NULL;
    }
    MG_TRY(mg_reduce(ctx, network, given, &question->reduction));
    return question->reduction.impossible ? mg_question_impossible(ctx, question) : MARGENT_OK;
}

void mg_question_free(mg_question *question)
{
    mg_reduction_free(&question->reduction);
    mg_network_free(&question->substituted);
    mg_pool_free(&question->pool);
}

margent_error mg_question_impossible(margent_context *ctx, const mg_question *question)
{
    return mg_fail(ctx, MARGENT_ERROR_INPUT, "%s",
                   question->conditioned
                       ? "the states in `given=` have probability 0 together in this model"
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
    return mg_fail(ctx, err, "%s; `method=sampling` gives an estimate", ctx->message);
}

/* The marginal of the variables that the reduction has not settled, over their live states. */
typedef struct marginal {
    int *leaders, leader_count; /* of the variables that were asked for */
    int *assignment;
    mg_layout layout;
    double *p, *standard_error;
} marginal;

static margent_error plan_marginal(margent_context *ctx, mg_question *question, marginal *wanted)
{
    const mg_reduction *reduction = &question->reduction;
    const mg_layout *reduced = &reduction->network.layout;
    int *scope = MG_NEW(&question->pool, int, question->arity), arity = 0;
    const mg_layout *whole = &question->model->network.layout;
    wanted->leaders = MG_NEW(&question->pool, int, question->arity);
    wanted->assignment = MG_NEW(&question->pool, int, whole->variable_count);
    MG_TRY(mg_pool_check(ctx, &question->pool));
    wanted->leader_count = mg_list_leaders(whole, question->over, question->arity, wanted->leaders);
    for (int i = 0; i < wanted->leader_count; i++) {
        int v = wanted->leaders[i];
        if (reduction->variable[v] >= 0) scope[arity++] = reduction->variable[v];
    }
    MG_TRY(mg_layout_init(ctx, &wanted->layout, reduced->variable_count, reduced->states));
    MG_TRY(mg_layout_add(ctx, &wanted->layout, scope, arity));
    wanted->p = MG_NEW(&question->pool, double, wanted->layout.cell_count);
    wanted->standard_error = MG_NEW(&question->pool, double, wanted->layout.cell_count);
    return mg_pool_check(ctx, &question->pool);
}

static margent_error estimate(margent_context *ctx, const mg_network *network, uint64_t seed,
                              marginal *wanted)
{
    mg_estimate found = {.marginals = wanted->p, .standard_errors = wanted->standard_error};
    MG_TRY(
        mg_estimate_marginals(ctx, network, &wanted->layout, seed, MG_SAMPLING_PRECISION, &found));
    return found.chains_agree ? MARGENT_OK : mg_chains_disagree(ctx);
}

static margent_error compute(margent_context *ctx, const mg_question *question,
                             const margent_query *query, marginal *wanted)
{
    const mg_network *network = &question->reduction.network;
    double ln_z = 0;
    if (!network->layout.variable_count)
        *wanted->p = 1;
    else if (query->approximate)
        MG_TRY(estimate(ctx, network, query->seed, wanted));
    else
        MG_TRY(mg_suggest_sampling(
            ctx, mg_network_marginals(ctx, network, &wanted->layout, &ln_z, wanted->p)));
    return ln_z == -INFINITY ? mg_question_impossible(ctx, question) : MARGENT_OK;
}

/* The reduced table lists the leaders' live cells in order. Where several make one cell of the
 * answer, the sum of their errors bounds its own. */
static void fill(const mg_question *question, const marginal *found, bool with_errors,
                 double *numbers)
{
    const mg_layout *layout = &question->model->network.layout;
    int *assignment = found->assignment;
    size_t width = 1 + with_errors, next = 0;
    size_t rows = (size_t)mg_scope_cells(layout->states, question->over, question->arity);
    size_t cells = (size_t)mg_scope_cells(layout->states, found->leaders, found->leader_count);
    mg_fill(numbers, rows * width, 0);
    for (size_t cell = 0; cell < cells; cell++) {
        bool live = true;
        size_t rest = cell, row = 0;
        for (int i = found->leader_count - 1; live && i >= 0; i--) {
            int v = found->leaders[i];
            assignment[v] = (int)(rest % (size_t)layout->states[v]);
            live = mg_is_live(&question->reduction.domains, v, assignment[v]);
            rest /= (size_t)layout->states[v];
        }
        if (!live) continue;
        mg_complete(layout, assignment);
        for (const int *v = question->over; v < question->over + question->arity; v++)
            row = row * (size_t)layout->states[*v] + (size_t)assignment[*v];
        numbers[row * width] += found->p[next];
        if (with_errors) numbers[row * width + 1] += found->standard_error[next];
        next++;
    }
}

margent_error mg_question_marginal(margent_context *ctx, mg_question *question,
                                   const margent_query *query, double *numbers)
{
    marginal wanted = {0};
    margent_error err = plan_marginal(ctx, question, &wanted);
    if (!err) err = compute(ctx, question, query, &wanted);
    if (!err) fill(question, &wanted, query->approximate, numbers);
    mg_layout_free(&wanted.layout);
    return err;
}
