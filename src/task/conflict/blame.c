#include "task/conflict/blame.h"

#include <math.h>
#include <string.h>

#include "base/stop.h"
#include "proof/selection.h"
#include "task/conflict/conflict.h"
#include "task/conflict/irreducible.h"
#include "task/inquiry.h"

/* A table of counts has no total to miss unless the user states one. Its conflict is then with
 * another table: the one whose total is nearest to the inferred one without being its own. */
static bool oppose_totals(const mg_targets *targets, const margent_result *result, int odd,
                          double *weights)
{
    const margent_problem *problem = result->problem;
    const mg_layout *layout = targets->layout;
    if (!problem->total_inferred || problem->tables[odd].unit != MG_UNIT_COUNT) return false;
    double sign = 0, own = 0, nearest = INFINITY;
    bool complete;
    for (size_t i = 0, c = layout->tables[odd].first_cell; i < layout->tables[odd].cell_count;
         i++, c++) {
        if (weights[c] == 0) continue;
        sign = weights[c];
        own += sign > 0 ? mg_ends(targets, c).low : mg_ends(targets, c).high;
    }
    int other = -1;
    for (int t = 0; t < layout->table_count; t++) {
        double sum = mg_table_sum(targets, t, &complete);
        double cells = (double)(layout->tables[t].cell_count + layout->tables[odd].cell_count);
        if (!complete || problem->tables[t].unit != MG_UNIT_COUNT || fabs(sum - 1) >= nearest ||
            sign * (own - sum) <= result->options.tolerance * cells)
            continue;
        nearest = fabs(sum - 1);
        other = t;
    }
    for (size_t c = 0; other >= 0 && c < layout->tables[other].cell_count; c++)
        weights[layout->tables[other].first_cell + c] = -sign;
    return other >= 0;
}

/* An explanation may take as long as the verdict did, and at least a second. */
static void fork_briefly(margent_context *ctx, margent_context *brief)
{
    mg_context_fork(ctx, brief);
    brief->deadline = fmin(ctx->deadline, mg_now() + fmax(1, mg_now() - ctx->began));
}

/* Of two tables whose totals differ, either may also fail by itself. */
static margent_error try_each_alone(margent_context *ctx, const mg_targets *targets,
                                    margent_result *result)
{
    bool *in_conflict = MG_NEW(&result->pool, bool, targets->layout->table_count), holds;
    MG_TRY(mg_pool_check(ctx, &result->pool));
    for (int i = 0; i < result->conflict_count; i++) in_conflict[result->conflict[i]] = true;
    margent_options options = result->options;
    options.method = MARGENT_METHOD_AUTO;
    margent_context brief;
    fork_briefly(ctx, &brief);
    margent_error err =
        mg_is_irreducible(&brief, result->problem, targets, &options, in_conflict, true, &holds);
    result->conflict_irreducible = !err && holds;
    return mg_context_join(&brief, mg_unless_stopped(err));
}

/* A fit's certificate is some direction in which it diverged. (D-close) on the conflict alone gives
 * a vertex instead: an inequality with few, small coefficients, and the best bound. */
static margent_error sharpen(margent_context *ctx, const mg_targets *targets,
                             margent_result *result)
{
    margent_error err = MARGENT_OK;
    mg_selection part;
    margent_context brief;
    fork_briefly(ctx, &brief);
    mg_inquiry inquiry = {.ctx = &brief, .options = result->options};
    inquiry.options.norm = MARGENT_NORM_L1;
    inquiry.options.ties = MARGENT_TIES_ANY;
    MG_CHECK(mg_select(&brief, targets, result->conflict, result->conflict_count, &part));
    double *ones = MG_NEW(&part.pool, double, part.layout.cell_count);
    double *cells = MG_NEW(&part.pool, double, part.layout.cell_count);
    MG_CHECK(mg_pool_check(&brief, &part.pool));
    for (size_t c = 0; c < part.layout.cell_count; c++) ones[c] = 1;
    inquiry.targets = part.targets;
    inquiry.targets.sigma = ones;
    MG_CHECK(mg_open_if_narrow(&brief, &part.targets, MARGENT_INFERENCE_AUTO, &inquiry.oracle));
    if (!inquiry.oracle || !inquiry.oracle->ops->maximise) goto done;
    MG_CHECK(mg_inquiry_repair(&inquiry, cells));
    MG_CHECK(mg_inquiry_verify(&inquiry, cells));
    if (inquiry.verdict.status == MARGENT_REPAIRED && inquiry.verdict.certificate.decisive)
        mg_selection_scatter(&part, inquiry.proof.certificate, result->conflict_weights);
done:
    mg_proof_free(&inquiry.proof);
    mg_oracle_free(inquiry.oracle);
    mg_selection_free(&part);
    return mg_context_join(&brief, err);
}

/* The screen's certificates, which are as plain as can be, have only the weights 0, 1 and -1. */
static bool is_plain(const mg_layout *layout, const double *weights)
{
    for (size_t c = 0; c < layout->cell_count; c++)
        if (weights[c] != 0 && fabs(weights[c]) != 1) return false;
    return true;
}

margent_error mg_blame(margent_context *ctx, const mg_targets *targets, const double *certificate,
                       mg_flaw_kind flaw, margent_result *result)
{
    const mg_layout *layout = targets->layout;
    double *weights = MG_COPY(&result->pool, double, certificate, layout->cell_count);
    result->conflict_weights = weights;
    result->conflict = MG_NEW(&result->pool, int, layout->table_count);
    MG_TRY(mg_pool_check(ctx, &result->pool));
    mg_weighed_tables(layout, weights, result->conflict);
    bool totals =
        flaw == MG_FLAW_TOTAL && oppose_totals(targets, result, result->conflict[0], weights);
    if (!totals)
        MG_TRY(mg_narrow_conflict(ctx, targets, &result->options, weights,
                                  &result->conflict_irreducible));
    result->conflict_count = mg_weighed_tables(layout, weights, result->conflict);
    if (totals) MG_TRY(try_each_alone(ctx, targets, result));
    if (result->conflict_irreducible && !is_plain(layout, weights))
        MG_TRY(sharpen(ctx, targets, result));
    mg_certificate_facts facts;
    MG_TRY(mg_examine_certificate(ctx, targets, NULL, &result->options, weights, &facts));
    result->claimed = facts.claimed;
    result->reachable = facts.reachable;
    return MARGENT_OK;
}
