/* Marginals of a model. */
#include <math.h>

#include "io/write/frame.h"
#include "network/chains/estimate.h"
#include "space/open.h"
#include "task/query/question.h"

static const double MOST_CELLS = 1e8;

/* The marginal of the variables that the reduction has not settled, over their live states. */
typedef struct marginal {
    mg_layout layout;
    double *p, *standard_error;
    int **rank; /* per variable of the question and state, its number among the live ones, or -1 */
} marginal;

static margent_error plan_marginal(margent_context *ctx, mg_question *question, marginal *wanted)
{
    const mg_reduction *reduction = &question->reduction;
    const mg_layout *reduced = &reduction->network.layout;
    int *scope = MG_NEW(&question->pool, int, question->arity), arity = 0;
    wanted->rank = MG_NEW(&question->pool, int *, question->arity);
    MG_TRY(mg_pool_check(ctx, &question->pool));
    for (int i = 0; i < question->arity; i++) {
        int v = question->over[i], states = question->model->network.layout.states[v];
        wanted->rank[i] = MG_NEW(&question->pool, int, states);
        MG_TRY(mg_pool_check(ctx, &question->pool));
        for (int s = 0, live = 0; s < states; s++)
            wanted->rank[i][s] = mg_is_live(&reduction->domains, v, s) ? live++ : -1;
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

static void fill(margent_frame *frame, const mg_question *question, const marginal *found)
{
    for (size_t row = 0; row < frame->row_count; row++) {
        const int *codes = mg_frame_codes(frame, row);
        double *numbers = mg_frame_numbers(frame, row);
        size_t cell = 0;
        bool live = true;
        for (int i = 0; live && i < question->arity; i++) {
            int rank = found->rank[i][codes[i]];
            live = rank >= 0;
            cell =
                cell * (size_t)question->reduction.domains.size[question->over[i]] + (size_t)rank;
        }
        numbers[0] = live ? mg_tidy(found->p[cell], 1e-14 * found->p[cell]) : 0;
        if (frame->number_width > 1) numbers[1] = live ? found->standard_error[cell] : 0;
    }
}

margent_error margent_model_query(margent_context *ctx, const margent_model *model,
                                  const margent_query *query, margent_frame **frame)
{
    MG_CHARGE_TO(ctx);
    const int *states = model->network.layout.states;
    const char *columns[] = {"p", query->approximate ? "standard_error" : NULL, NULL};
    mg_question question;
    marginal wanted = {0};
    margent_error err;
    *frame = NULL;
    if (!query->over) return mg_fail(ctx, MARGENT_ERROR_USAGE, "a query needs variables (--over)");
    MG_CHECK(mg_question_open(ctx, model, query, &question));
    double cells = mg_scope_cells(states, question.over, question.arity);
    if (cells > MOST_CELLS)
        MG_CHECK(mg_fail(ctx, MARGENT_ERROR_TOO_WIDE,
                         "--over crosses %.3g cells; the limit is %.0f", cells, MOST_CELLS));
    MG_CHECK(mg_require_memory(ctx, cells * (4.0 * question.arity + 48), "the marginal"));
    MG_CHECK(plan_marginal(ctx, &question, &wanted));
    MG_CHECK(compute(ctx, &question, query, &wanted));
    MG_CHECK(mg_frame_of_cells(ctx, model->variables, states, question.over, question.arity,
                               columns, frame));
    fill(*frame, &question, &wanted);
done:
    mg_layout_free(&wanted.layout);
    mg_question_free(&question);
    return err;
}
