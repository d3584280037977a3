/* A question goes down through reduction and rerooting to a method, and its answer comes back up.
 */
#include "margent/infer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "network/approx/approx.h"
#include "network/buckets/bounds.h"
#include "network/ising/reroot.h"
#include "network/lookup.h"
#include "network/reduce/reduce.h"
#include "network/relax/relax.h"
#include "space/branch/search.h"
#include "space/open.h"
#include "task/infer/roots.h"
#include "task/problem.h"

margent_infer_options margent_infer_options_default(void)
{
    return (margent_infer_options){.level = 2,
                                   .root = MARGENT_ROOT_AUTO,
                                   .tolerance = 1e-7,
                                   .iterations = 10000,
                                   .starts = 100};
}

static void free_arrays(margent_answer *answer)
{
    free(answer->marginals);
    free(answer->factor_marginals);
    free(answer->assignment);
    answer->marginals = answer->factor_marginals = NULL;
    answer->assignment = NULL;
}

void margent_answer_free(margent_answer *answer)
{
    if (answer) free_arrays(answer);
}

static void take_best(const mg_best *best, margent_answer *answer)
{
    answer->lower_bound = answer->ln_map = best->score;
    answer->upper_bound = best->bound;
    answer->exact = best->bound <= best->score;
}

static margent_error answer_exactly(margent_context *ctx, const mg_network *network,
                                    const margent_infer_options *options, margent_answer *answer)
{
    mg_best best = {.assignment = answer->assignment};
    bool map = options->question == MARGENT_MAP;
    mg_oracle *oracle = NULL;
    double ln_z = 0;
    if (mg_answers_by_search(options)) {
        mg_cut_program cuts = {0};
        best.score = -INFINITY;
        margent_error err = mg_branch_and_cut(ctx, network, &cuts, &best);
        mg_cut_program_free(&cuts);
        if (err) return err;
    } else if (network->layout.variable_count) {
        MG_TRY(mg_oracle_open(ctx, &network->layout, NULL, options->inference, &oracle));
        margent_error err =
            map ? mg_maximise(ctx, oracle, network->log, &best)
                : mg_partition(ctx, oracle, network->log, &ln_z, answer->factor_marginals);
        mg_oracle_free(oracle);
        if (err) return err;
    }
    if (mg_is_tight(&best)) best.bound = best.score;
    if (map)
        take_best(&best, answer);
    else
        answer->lower_bound = answer->upper_bound = answer->ln_z = ln_z;
    answer->finished = answer->exact = !map || answer->exact;
    return MARGENT_OK;
}

/* Bounds are no answer to a call for the true ln Z, so they are not passed off as one. */
static margent_error answer_or_bound(margent_context *ctx, const mg_network *network,
                                     const margent_infer_options *options, margent_answer *answer)
{
    margent_error err = answer_exactly(ctx, network, options, answer);
    if (err != MARGENT_ERROR_TOO_WIDE || options->question != MARGENT_PR ||
        options->inference != MARGENT_INFERENCE_AUTO)
        return err;
    MG_TRY(mg_bucket_bounds(ctx, network, options, answer));
    answer->finished = answer->exact;
    if (!answer->exact) answer->ln_z = NAN;
    return MARGENT_OK;
}

/* Gives the answer an assignment or factor marginals for this reduced network. */
static margent_error run_method(margent_context *ctx, const mg_network *network,
                                const margent_infer_options *options, margent_answer *answer)
{
    if (options->question == MARGENT_MAP) {
        answer->assignment = calloc((size_t)network->layout.variable_count + 1, sizeof(int));
        if (!answer->assignment) return mg_out_of_memory(ctx);
    } else if (options->question == MARGENT_MAR || options->algorithm != MARGENT_EXACT) {
        MG_TRY(mg_doubles(ctx, network->layout.cell_count, &answer->factor_marginals));
    }
    mg_best best = {.assignment = answer->assignment};
    switch (network->layout.variable_count ? options->algorithm : MARGENT_EXACT) {
    case MARGENT_MEAN_FIELD:
        return mg_mean_field(ctx, network, options, answer);
    case MARGENT_BETHE:
        return mg_bethe(ctx, network, options, answer);
    case MARGENT_TRW:
        return mg_trw(ctx, network, options, answer);
    case MARGENT_RELAXATION:
        MG_TRY(
            mg_relax(ctx, network, options->level, &best, &answer->iterations, &answer->finished));
        take_best(&best, answer);
        return MARGENT_OK;
    case MARGENT_BUCKETS:
        return mg_bucket_bounds(ctx, network, options, answer);
    default:
        return answer_or_bound(ctx, network, options, answer);
    }
}

static margent_error restore_arrays(margent_context *ctx, mg_reduction *reduction,
                                    const margent_answer *reduced, margent_answer *answer)
{
    const mg_layout *layout = &reduction->domains.network->layout;
    if (answer->question == MARGENT_MAR) {
        MG_TRY(mg_doubles(ctx, mg_state_count(layout), &answer->marginals));
        MG_TRY(mg_doubles(ctx, layout->cell_count, &answer->factor_marginals));
        mg_restore_states(reduction, reduced->factor_marginals, answer->marginals);
        mg_restore_cells(reduction, reduced->factor_marginals, answer->factor_marginals);
    } else if (answer->ln_map > -INFINITY) {
        answer->assignment = calloc((size_t)layout->variable_count + 1, sizeof(int));
        if (!answer->assignment) return mg_out_of_memory(ctx);
        mg_restore_assignment(reduction, reduced->assignment, answer->assignment);
    }
    return MARGENT_OK;
}

/* Turns an answer for the reduced network into one for its source. */
static margent_error restore(margent_context *ctx, mg_reduction *reduction, margent_answer *answer)
{
    answer->impossible |= reduction->impossible || answer->upper_bound == -INFINITY;
    if (answer->impossible) {
        free_arrays(answer);
        answer->exact = answer->finished = true;
        answer->lower_bound = answer->upper_bound = -INFINITY;
        *(answer->question == MARGENT_MAP ? &answer->ln_map : &answer->ln_z) = -INFINITY;
        return MARGENT_OK;
    }
    answer->ln_z += reduction->constant;
    answer->ln_map += reduction->constant;
    answer->lower_bound += reduction->constant;
    answer->upper_bound += reduction->constant;
    margent_answer reduced = *answer;
    answer->marginals = answer->factor_marginals = NULL;
    answer->assignment = NULL;
    margent_error err = restore_arrays(ctx, reduction, &reduced, answer);
    free_arrays(&reduced);
    return err;
}

static margent_error unroot_marginals(margent_context *ctx, const mg_ising *ising,
                                      const mg_layout *rerooted, margent_answer *answer)
{
    double *cut = NULL;
    MG_TRY(mg_doubles(ctx, (size_t)ising->graph.edge_count, &cut));
    mg_cut_of_marginals(ising, rerooted, answer->factor_marginals, cut);
    free_arrays(answer);
    margent_error err =
        mg_doubles(ctx, ising->network->layout.cell_count, &answer->factor_marginals);
    if (!err) mg_marginals_of_cut(ising, cut, answer->factor_marginals);
    free(cut);
    return err;
}

/* As run_method, on the network rerooted as planned. */
static margent_error run_rerooted(margent_context *ctx, const mg_rooting *rooting,
                                  const margent_infer_options *options, margent_answer *answer)
{
    mg_reduction reduction;
    margent_error err;
    MG_CHECK(mg_reduce(ctx, &rooting->network, NULL, &reduction));
    if (!reduction.impossible) MG_CHECK(run_method(ctx, &reduction.network, options, answer));
    MG_CHECK(restore(ctx, &reduction, answer));
    if (answer->assignment)
        mg_unroot_assignment(&rooting->ising, rooting->root, answer->assignment);
    if (answer->factor_marginals)
        err = unroot_marginals(ctx, &rooting->ising, &rooting->network.layout, answer);
done:
    mg_reduction_free(&reduction);
    return err;
}

static margent_error check_options(margent_context *ctx, const mg_layout *layout,
                                   const margent_infer_options *options)
{
    bool map = options->question == MARGENT_MAP;
    bool relaxed = options->algorithm == MARGENT_RELAXATION;
    const char *fault = NULL;
    if ((unsigned)options->question > MARGENT_MAP || (unsigned)options->algorithm > MARGENT_BUCKETS)
        fault = "there is no such question or algorithm";
    else if (options->algorithm != MARGENT_EXACT && options->algorithm != MARGENT_BUCKETS &&
             map != relaxed)
        fault = map ? "mf, bethe and trw answer pr and mar; for map use exact, buckets, loc, tri "
                      "or level:R"
                    : "loc, tri and level:R answer map; for pr and mar use exact, buckets, mf, "
                      "bethe or trw";
    else if (!map && options->inference == MARGENT_INFERENCE_BRANCH_AND_CUT)
        fault = "branch and cut answers only map";
    else if (relaxed && options->level < 2)
        fault = "the level of a relaxation is at least 2";
    else if (!(options->tolerance > 0) || options->iterations < 1 || options->starts < 1)
        fault = "the tolerance, iterations and starts must be positive";
    if (fault) return mg_fail(ctx, MARGENT_ERROR_USAGE, "%s", fault);
    for (int v = 0; options->evidence && v < layout->variable_count; v++)
        if (options->evidence[v] < -1 || options->evidence[v] >= layout->states[v])
            return mg_fail(ctx, MARGENT_ERROR_USAGE, "variable %d has no state %d", v,
                           options->evidence[v]);
    return mg_check_root(ctx, layout, options->root);
}

static margent_error answer_given(margent_context *ctx, const mg_network *network,
                                  const int *evidence, const margent_infer_options *options,
                                  margent_answer *answer)
{
    mg_reduction reduction;
    mg_rooting rooting = {0};
    margent_error err;
    MG_CHECK(mg_reduce(ctx, network, evidence, &reduction));
    if (!reduction.impossible) {
        MG_CHECK(mg_plan_rooting(ctx, &reduction, options, &rooting, answer));
        MG_CHECK(rooting.root == MARGENT_ROOT_NONE
                     ? run_method(ctx, &reduction.network, options, answer)
                     : run_rerooted(ctx, &rooting, options, answer));
    }
    err = restore(ctx, &reduction, answer);
done:
    mg_rooting_free(&rooting);
    mg_reduction_free(&reduction);
    return err;
}

static margent_error answer_with_lookups(margent_context *ctx, const mg_network *network,
                                         const margent_infer_options *options,
                                         margent_answer *answer)
{
    const mg_layout *layout = &network->layout;
    size_t states = mg_state_count(layout);
    mg_substitution substitution = {0};
    mg_network inner = {0};
    double *cells;
    margent_error err;
    MG_CHECK(mg_substitute_given(ctx, network, options->evidence, &substitution, &inner));
    MG_CHECK(answer_given(ctx, &inner, NULL, options, answer));
    if (answer->assignment) mg_complete(layout, answer->assignment);
    if (!answer->factor_marginals) goto done;
    MG_CHECK(mg_doubles(ctx, layout->cell_count + states, &cells));
    mg_to_outer_cells(&substitution, false, answer->factor_marginals, cells);
    free_arrays(answer);
    answer->factor_marginals = cells;
    MG_CHECK(mg_doubles(ctx, states, &answer->marginals));
    memcpy(answer->marginals, cells + layout->cell_count, states * sizeof *cells);
done:
    mg_substitution_free(&substitution);
    mg_network_free(&inner);
    return err;
}

margent_error margent_infer(margent_context *ctx, const margent_model *model,
                            const margent_infer_options *options, margent_answer *answer)
{
    MG_CHARGE_TO(ctx);
    *answer = (margent_answer){.question = options->question,
                               .root = MARGENT_ROOT_NONE,
                               .ln_z = NAN,
                               .ln_map = NAN,
                               .lower_bound = NAN,
                               .upper_bound = NAN};
    MG_TRY(check_options(ctx, &model->network.layout, options));
    if (model->network.layout.lookup_count)
        return answer_with_lookups(ctx, &model->network, options, answer);
    return answer_given(ctx, &model->network, options->evidence, options, answer);
}
