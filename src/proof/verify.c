#include "proof/verify.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "proof/selection.h"
#include "space/open.h"

/* Tables that miss by just the tolerance are within it, whichever way their last bits fall. */
static const double LAST_BITS = 2 * DBL_EPSILON;

/* Branch and cut stops with the context. It gets these seconds to recheck a stopped run's bound. */
static const double GRACE = 5;

/* Without a MAP oracle: no score is above ln Z(t w) / t, which falls towards the best as t grows.
 */
static margent_error bound_by_partition(margent_context *ctx, const mg_targets *targets,
                                        mg_oracle *oracle, const double *weights, mg_best *best)
{
    enum { MOST_DOUBLINGS = 12 };
    margent_error err = MARGENT_OK;
    double *theta = NULL, claimed = mg_claimed(targets, weights), ln_z;
    MG_CHECK(mg_doubles(ctx, targets->layout->cell_count, &theta));
    best->bound = INFINITY;
    for (int k = 0; k <= MOST_DOUBLINGS && !(best->bound < claimed); k++) {
        for (size_t c = 0; c < targets->layout->cell_count; c++) theta[c] = ldexp(weights[c], k);
        MG_CHECK(mg_partition(ctx, oracle, theta, &ln_z, NULL));
        best->bound = ldexp(ln_z, -k);
    }
done:
    free(theta);
    return err;
}

/* Asks about the weighed tables alone, so a local certificate is cheap on a graph of any width. */
static margent_error maximise_selection(margent_context *ctx, const mg_targets *targets,
                                        const int *tables, int count, const double *weights,
                                        mg_best *best)
{
    margent_error err = MARGENT_OK;
    mg_selection part;
    mg_oracle *oracle = NULL;
    MG_CHECK(mg_select(ctx, targets, tables, count, &part));
    double *theta = MG_NEW(&part.pool, double, part.layout.cell_count);
    MG_CHECK(mg_pool_check(ctx, &part.pool));
    for (size_t c = 0; c < part.layout.cell_count; c++) theta[c] = weights[part.source[c]];
    MG_CHECK(
        mg_map_oracle_open(ctx, &part.layout, &targets->space, MARGENT_INFERENCE_AUTO, &oracle));
    MG_CHECK(oracle->ops->maximise ? mg_maximise(ctx, oracle, theta, best)
                                   : bound_by_partition(ctx, &part.targets, oracle, theta, best));
done:
    mg_oracle_free(oracle);
    mg_selection_free(&part);
    return err;
}

static margent_error most_reachable(margent_context *ctx, const mg_targets *targets,
                                    mg_oracle *oracle, const double *weights, double *reachable)
{
    int *tables = calloc((size_t)targets->layout->table_count + 1, sizeof *tables);
    if (!tables) return mg_out_of_memory(ctx);
    int count = mg_weighed_tables(targets->layout, weights, tables);
    mg_best best = {0};
    margent_context patient;
    mg_context_extend(ctx, GRACE, &patient);
    margent_error err = oracle && oracle->ops->maximise && 2 * count > targets->layout->table_count
                            ? mg_maximise(&patient, oracle, weights, &best)
                            : maximise_selection(&patient, targets, tables, count, weights, &best);
    err = mg_context_join(&patient, err);
    free(tables);
    *reachable = mg_reach(targets, best.bound);
    return err;
}

margent_error mg_examine_certificate(margent_context *ctx, const mg_targets *targets,
                                     mg_oracle *oracle, const margent_options *options,
                                     const double *weights, mg_certificate_facts *facts)
{
    *facts = (mg_certificate_facts){.claimed = NAN, .reachable = NAN};
    if (!weights) return MARGENT_OK;
    double total = 0, terms = mg_claim_terms(targets, weights);
    if (!(terms > 0 && isfinite(terms))) return MARGENT_OK;
    for (size_t c = 0; c < targets->layout->cell_count; c++) total += fabs(weights[c]);
    facts->claimed = mg_claimed(targets, weights);
    MG_TRY(most_reachable(ctx, targets, oracle, weights, &facts->reachable));
    double excess = facts->claimed - facts->reachable;
    facts->decisive = excess > options->tolerance * total + LAST_BITS / 2 * terms;
    facts->valid = facts->decisive || excess > MG_LEAST_EXCESS * MG_ROUNDING * terms;
    if (!facts->valid) return MARGENT_OK;
    double size = mg_dual_norm(targets, weights, options->norm);
    facts->bound = excess / size;
    facts->rounding = MG_ROUNDING * terms / size;
    return MARGENT_OK;
}

/* The largest change to a held cell; infinite if a known cell has no repaired value. */
static double held_change(const mg_targets *targets, const double *repaired)
{
    double largest = 0;
    for (size_t c = 0; c < targets->layout->cell_count; c++) {
        double change = fabs(mg_miss(targets, c, repaired[c]));
        if (targets->sigma[c] == 0 || isinf(change)) largest = fmax(largest, change);
    }
    return largest;
}

static margent_status judge_repair(const mg_targets *targets, const margent_options *options,
                                   const double *repaired, mg_verdict *verdict)
{
    double bound = verdict->certificate.bound;
    if (isinf(bound))
        return verdict->certificate.decisive ? MARGENT_INCONSISTENT : MARGENT_UNDECIDED;
    if (held_change(targets, repaired) > options->tolerance) return MARGENT_UNDECIDED;
    verdict->distance = mg_distance(targets, repaired, options->norm);
    bool meet = bound > 0 && fabs(verdict->distance - bound) <=
                                 MG_AGREEMENT * bound + verdict->certificate.rounding;
    return meet && verdict->max_error <= options->tolerance ? MARGENT_REPAIRED : MARGENT_UNDECIDED;
}

margent_error mg_verify(margent_context *ctx, const mg_targets *targets, mg_oracle *oracle,
                        const margent_options *options, const mg_proof *proof,
                        const double *repaired, mg_verdict *verdict)
{
    *verdict = (mg_verdict){MARGENT_UNDECIDED, NAN, NAN, NAN, {0}};
    margent_error err = MARGENT_OK;
    double *cells = NULL;
    mg_witness_facts witness;
    MG_CHECK(mg_doubles(ctx, targets->layout->cell_count, &cells));
    MG_CHECK(mg_examine_witness(ctx, targets, oracle, proof, cells, &witness));
    MG_CHECK(mg_examine_certificate(ctx, targets, oracle, options, proof->certificate,
                                    &verdict->certificate));
    mg_targets target = *targets;
    if (repaired) target.p = repaired;
    if (witness.valid) {
        verdict->max_error = mg_max_error(&target, cells);
        verdict->entropy = witness.entropy;
    }
    if (repaired) {
        verdict->status = judge_repair(targets, options, repaired, verdict);
        if (verdict->status == MARGENT_REPAIRED && proof->ties_unsettled)
            verdict->status = MARGENT_UNDECIDED;
    } else if (verdict->max_error <= options->tolerance + LAST_BITS) {
        verdict->status = MARGENT_CONSISTENT;
    } else if (verdict->certificate.decisive) {
        verdict->status = MARGENT_INCONSISTENT;
    }
done:
    free(cells);
    return err;
}
