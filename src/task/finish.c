#include "task/finish.h"

#include <math.h>

#include "task/bounds/bounds.h"
#include "task/fit/weights.h"
#include "task/populate/population.h"
#include "task/support/support.h"

static const double *changed_cells(const mg_inquiry *inquiry, const margent_result *result)
{
    return inquiry->verdict.status == MARGENT_CONSISTENT ? NULL : result->repaired;
}

/* The margins that the witness has: the repaired ones, if there was a repair. */
static mg_targets met_targets(const mg_inquiry *inquiry, const margent_result *result)
{
    mg_targets targets = inquiry->targets;
    if (result->repaired) targets.p = result->repaired;
    return targets;
}

static margent_error weigh_records(mg_inquiry *inquiry, margent_result *result)
{
    size_t count = result->problem->records.count;
    if (!count) return MARGENT_OK;
    result->record_weights = MG_NEW(&result->pool, double, count);
    MG_TRY(mg_pool_check(inquiry->ctx, &result->pool));
    return mg_record_weights(inquiry->ctx, result->problem, &inquiry->proof,
                             result->record_weights);
}

static margent_error shrink_support(mg_inquiry *inquiry, margent_result *result)
{
    mg_targets targets = met_targets(inquiry, result);
    mg_rows *rows = &inquiry->proof.rows;
    MG_TRY(mg_support(inquiry->ctx, &targets, inquiry->oracle, &inquiry->options, &inquiry->proof));
    if (rows->count) MG_TRY(mg_rows_sort(inquiry->ctx, rows));
    MG_TRY(mg_inquiry_verify(inquiry, changed_cells(inquiry, result)));
    if (!rows->count || rows->count > mg_known_cells(&targets) + 1)
        inquiry->verdict.status = MARGENT_UNDECIDED;
    return MARGENT_OK;
}

/* The population's proportions, if it is a list of whole people within the space. */
static margent_error tabulate_population(mg_inquiry *inquiry, const margent_result *result,
                                         double *cells, bool *valid)
{
    const mg_rows *people = &result->population;
    mg_pool pool = {0};
    mg_proof shares = {.rows = *people};
    shares.rows.weight = MG_NEW(&pool, double, people->count);
    if (!shares.rows.weight) return mg_out_of_memory(inquiry->ctx);
    double total = 0;
    *valid = true;
    for (size_t r = 0; r < people->count; r++) total += people->weight[r];
    for (size_t r = 0; r < people->count; r++) {
        *valid &= people->weight[r] == floor(people->weight[r]);
        shares.rows.weight[r] = people->weight[r] / total;
    }
    mg_witness_facts facts;
    mg_targets targets = inquiry->targets;
    double share = total / result->problem->total;
    *valid &= mg_total_is_fixed(&targets) ||
              fabs(share - mg_nearest(targets.totals, share)) <= inquiry->options.tolerance;
    targets.totals = (mg_range){0};
    margent_error err = mg_examine_witness(inquiry->ctx, &targets, NULL, &shares, cells, &facts);
    *valid &= facts.valid;
    for (size_t c = 0; c < inquiry->targets.layout->cell_count; c++)
        cells[c] = cells[c] * total / result->problem->total;
    mg_pool_free(&pool);
    return err;
}

/* A population that misses the tables repairs them: its own tables are the repaired ones. */
static margent_error judge_population(mg_inquiry *inquiry, const mg_population *found,
                                      margent_result *result)
{
    const mg_targets *targets = &inquiry->targets;
    mg_verdict *verdict = &inquiry->verdict;
    double *cells = MG_NEW(&result->pool, double, targets->layout->cell_count);
    if (!cells) return mg_out_of_memory(inquiry->ctx);
    bool valid;
    MG_TRY(tabulate_population(inquiry, result, cells, &valid));
    mg_drop_rounding(targets, inquiry->options.tolerance, cells);
    mg_keep_ranges(targets, cells);
    double error = valid ? mg_max_error(targets, cells) : INFINITY;
    verdict->status = MARGENT_UNDECIDED;
    verdict->max_error = valid ? error : NAN;
    if (error <= fmin(inquiry->options.tolerance, 0.25 / result->problem->total)) {
        verdict->status = MARGENT_CONSISTENT;
    } else if (valid && inquiry->options.repair) {
        result->repaired = cells;
        verdict->max_error = 0;
        verdict->distance = mg_distance(targets, cells, MARGENT_NORM_L1);
        verdict->certificate.bound = found->lower_bound;
        if (verdict->distance <=
            (1 + MG_AGREEMENT) * found->lower_bound + verdict->certificate.rounding)
            verdict->status = MARGENT_REPAIRED;
    }
    return MARGENT_OK;
}

static margent_error populate(mg_inquiry *inquiry, margent_result *result)
{
    const double *repaired = changed_cells(inquiry, result);
    mg_population found = {0};
    margent_error err =
        mg_populate(inquiry->ctx, result->problem, &inquiry->options, &inquiry->proof, repaired,
                    repaired ? inquiry->verdict.certificate.bound : 0, &found);
    result->population = found.rows;
    mg_proof_drop_witness(&inquiry->proof);
    MG_TRY(err);
    if (found.status != MG_POPULATION_FOUND)
        result->reason = mg_pool_text(&result->pool, found.reason);
    MG_TRY(mg_pool_check(inquiry->ctx, &result->pool));
    if (found.rows.count) return judge_population(inquiry, &found, result);
    inquiry->verdict.status =
        found.status == MG_POPULATION_NONE ? MARGENT_NO_POPULATION : MARGENT_UNDECIDED;
    return MARGENT_OK;
}

static margent_error bound_cells(mg_inquiry *inquiry, margent_result *result)
{
    const margent_options *options = &inquiry->options;
    mg_targets targets = met_targets(inquiry, result);
    mg_ranges ranges;
    MG_TRY(
        mg_bounds(inquiry->ctx, &targets, result->problem->total, options, &result->pool, &ranges));
    if (ranges.empty) {
        mg_proof_drop_witness(&inquiry->proof);
        inquiry->verdict.status = MARGENT_NO_POPULATION;
        return MARGENT_OK;
    }
    result->low = ranges.low;
    result->high = ranges.high;
    result->end_proofs = ranges.proofs;
    if (!ranges.sharp) inquiry->verdict.status = MARGENT_UNDECIDED;
    return MARGENT_OK;
}

margent_error mg_finish(mg_inquiry *inquiry, margent_result *result)
{
    switch (result->task) {
    case MARGENT_FIT:
        return weigh_records(inquiry, result);
    case MARGENT_SUPPORT:
        return shrink_support(inquiry, result);
    case MARGENT_POPULATE:
        return populate(inquiry, result);
    case MARGENT_BOUNDS:
        return bound_cells(inquiry, result);
    default:
        return MARGENT_OK;
    }
}
