#include "task/infer/roots.h"

#include <stdio.h>
#include <stdlib.h>

#include "network/elimination/plan.h"
#include "network/ising/balance.h"
#include "network/ising/reroot.h"
#include "task/problem.h"

margent_error mg_check_root(margent_context *ctx, const mg_layout *layout, int root)
{
    if (root >= MARGENT_ROOT_AUTO && root < layout->variable_count) return MARGENT_OK;
    return mg_fail(ctx, MARGENT_ERROR_USAGE,
                   "the root cannot be %d: the model has %d variables, counted from 0", root,
                   layout->variable_count);
}

/* `names` has each variable's number for the user, or is NULL. */
static margent_error require_binary_pairwise(margent_context *ctx, const mg_layout *layout,
                                             const int *names)
{
    static const char need[] = "only a binary pairwise model can be uprooted or rerooted";
    for (int v = 0; v < layout->variable_count; v++)
        if (layout->states[v] != 2)
            return mg_fail(ctx, MARGENT_ERROR_INPUT, "%s, and variable %d has %d possible state%s",
                           need, names ? names[v] : v, layout->states[v],
                           layout->states[v] == 1 ? "" : "s");
    for (int t = 0; t < layout->table_count; t++)
        if (layout->tables[t].arity > 2)
            return mg_fail(ctx, MARGENT_ERROR_INPUT, "%s, and a factor joins %d variables", need,
                           layout->tables[t].arity);
    return MARGENT_OK;
}

static bool is_heuristic(int root)
{
    return root == MARGENT_ROOT_MAXW || root == MARGENT_ROOT_MAXTW;
}

static int heaviest_root(const mg_ising *ising, int heuristic)
{
    int vertex = mg_heaviest_vertex(ising, heuristic == MARGENT_ROOT_MAXTW);
    return vertex == mg_added_vertex(ising) ? MARGENT_ROOT_NONE : vertex;
}

static margent_error find_balance(margent_context *ctx, const mg_reduction *reduction,
                                  const mg_ising *ising, margent_balance *balance)
{
    if (ising->hard_count) return MARGENT_OK;
    MG_TRY(mg_find_balance(ctx, ising, balance));
    for (int *v = balance->variables; v < balance->variables + balance->count; v++)
        *v = *v == mg_added_vertex(ising) ? reduction->domains.network->layout.variable_count
                                          : reduction->source_of[*v];
    return MARGENT_OK;
}

bool mg_answers_by_search(const margent_infer_options *options)
{
    return options->question == MARGENT_MAP &&
           (options->inference == MARGENT_INFERENCE_AUTO ||
            options->inference == MARGENT_INFERENCE_BRANCH_AND_CUT);
}

/* INFINITY if they are more than `most`. */
static margent_error count_tree_cells(margent_context *ctx, const mg_layout *layout, double most,
                                      double *cells)
{
    mg_plan plan = {0};
    margent_error err = mg_plan_build(ctx, layout, NULL, most, &plan);
    *cells = err ? INFINITY : (double)plan.cliques.cell_count;
    mg_plan_free(&plan);
    return err == MARGENT_ERROR_TOO_WIDE ? MARGENT_OK : err;
}

/* Lemma 2 reads each marginal off an edge to the added vertex, and with all those edges the
 * rerooted graph contains the original. So marginals gain only where symmetry gives them away. */
static margent_error reroot_if_narrower(margent_context *ctx, const margent_infer_options *options,
                                        mg_rooting *rooting)
{
    const mg_ising *ising = &rooting->ising;
    if (options->algorithm != MARGENT_EXACT || mg_answers_by_search(options) ||
        (options->question == MARGENT_MAR && !mg_is_symmetric(ising)))
        return MARGENT_OK;
    int root = mg_narrowing_root(ising);
    if (root == MARGENT_ROOT_NONE) return MARGENT_OK;
    MG_TRY(mg_reroot(ctx, ising, root, &rooting->network));
    double before, after;
    MG_TRY(count_tree_cells(ctx, &ising->network->layout, mg_memory_left(ctx), &before));
    MG_TRY(
        count_tree_cells(ctx, &rooting->network.layout, fmin(before, mg_memory_left(ctx)), &after));
    if (after < before) rooting->root = root;
    return MARGENT_OK;
}

margent_error mg_plan_rooting(margent_context *ctx, const mg_reduction *reduction,
                              const margent_infer_options *options, mg_rooting *rooting,
                              margent_answer *answer)
{
    const mg_network *network = &reduction->network;
    bool asked = options->root >= 0 || is_heuristic(options->root);
    *rooting = (mg_rooting){.root = MARGENT_ROOT_NONE};
    if (asked) MG_TRY(require_binary_pairwise(ctx, &network->layout, reduction->source_of));
    if (!mg_is_binary_pairwise(&network->layout)) return MARGENT_OK;
    MG_TRY(mg_ising_init(ctx, network, asked && options->question == MARGENT_MAR, &rooting->ising));
    MG_TRY(find_balance(ctx, reduction, &rooting->ising, &answer->balance));

    if (options->root == MARGENT_ROOT_AUTO) MG_TRY(reroot_if_narrower(ctx, options, rooting));
    if (is_heuristic(options->root)) rooting->root = heaviest_root(&rooting->ising, options->root);
    /* A settled variable is as good as the added one, so rerooting there changes nothing. */
    if (options->root >= 0 && reduction->variable[options->root] >= 0)
        rooting->root = reduction->variable[options->root];
    if (rooting->root == MARGENT_ROOT_NONE) return MARGENT_OK;
    answer->root = reduction->source_of[rooting->root];
    return asked ? mg_reroot(ctx, &rooting->ising, rooting->root, &rooting->network) : MARGENT_OK;
}

void mg_rooting_free(mg_rooting *rooting)
{
    mg_network_free(&rooting->network);
    mg_ising_free(&rooting->ising);
}

/* Uproots the model if `root` is NULL. */
static margent_error transform(margent_context *ctx, const margent_model *model, int *root,
                               margent_model **made)
{
    mg_ising ising = {0};
    margent_model *result = calloc(1, sizeof *result);
    margent_error err = result ? MARGENT_OK : mg_out_of_memory(ctx);
    if (err) goto done;
    MG_CHECK(require_binary_pairwise(ctx, &model->network.layout, NULL));
    MG_CHECK(mg_ising_init(ctx, &model->network, false, &ising));
    if (root && is_heuristic(*root)) *root = heaviest_root(&ising, *root);
    int vertex = !root ? MG_UPROOTED : *root < 0 ? mg_added_vertex(&ising) : *root;
    MG_CHECK(mg_reroot(ctx, &ising, vertex, &result->network));
    MG_CHECK(mg_name_by_number(ctx, result));
    *made = result;
done:
    if (err) margent_model_free(result);
    mg_ising_free(&ising);
    return err;
}

margent_error margent_uproot(margent_context *ctx, const margent_model *model,
                             margent_model **uprooted)
{
    MG_CHARGE_TO(ctx);
    *uprooted = NULL;
    return transform(ctx, model, NULL, uprooted);
}

margent_error margent_reroot(margent_context *ctx, const margent_model *model, int *root,
                             margent_model **rerooted)
{
    MG_CHARGE_TO(ctx);
    *rerooted = NULL;
    if (*root == MARGENT_ROOT_AUTO)
        return mg_fail(ctx, MARGENT_ERROR_USAGE,
                       "only inference can choose its root automatically");
    MG_TRY(mg_check_root(ctx, &model->network.layout, *root));
    return transform(ctx, model, root, rerooted);
}

margent_error mg_name_by_number(margent_context *ctx, margent_model *model)
{
    enum { NUMERAL_SIZE = 12 };
    const mg_layout *layout = &model->network.layout;
    int most = layout->variable_count;
    for (int v = 0; v < layout->variable_count; v++)
        if (layout->states[v] > most) most = layout->states[v];
    char *text = MG_NEW(&model->pool, char, (size_t)most *NUMERAL_SIZE);
    const char **numerals = MG_NEW(&model->pool, const char *, most);
    model->variables = MG_NEW(&model->pool, mg_variable, layout->variable_count);
    MG_TRY(mg_pool_check(ctx, &model->pool));
    for (int i = 0; i < most; i++) {
        numerals[i] = text;
        text += snprintf(text, NUMERAL_SIZE, "%d", i) + 1;
    }
    for (int v = 0; v < layout->variable_count; v++)
        model->variables[v] = (mg_variable){.name = numerals[v], .states = numerals};
    model->total = NAN;
    return MARGENT_OK;
}
