#include "task/finish.h"

#include <math.h>

#include "proof/whole.h"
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
    return mg_record_weights(inquiry->ctx, result->problem, &inquiry->targets.space,
                             &inquiry->proof, result->record_weights);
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

static margent_error populate(mg_inquiry *inquiry, margent_result *result)
{
    const double *repaired = changed_cells(inquiry, result);
    double bound = repaired ? inquiry->verdict.certificate.bound : 0;
    mg_population found = {0};
    margent_error err =
        mg_populate(inquiry->ctx, result->problem, &inquiry->options, &inquiry->proof, repaired,
                    bound, result->within_rounding, &found);
    result->population = found.rows;
    mg_proof_drop_witness(&inquiry->proof);
    MG_TRY(err);
    if (found.reason[0]) result->reason = mg_pool_text(&result->pool, found.reason);
    MG_TRY(mg_pool_check(inquiry->ctx, &result->pool));
    double *cells = MG_NEW(&result->pool, double, inquiry->targets.layout->cell_count);
    if (!cells) return mg_out_of_memory(inquiry->ctx);
    mg_whole_proof proof = {&found.rows,
                            result->problem->total,
                            found.lower_bound,
                            found.status == MG_POPULATION_NONE,
                            found.status == MG_POPULATION_NEAR,
                            result->within_rounding ? 0 : bound,
                            mg_smooths(&inquiry->options) ? repaired : NULL};
    bool repairs;
    MG_TRY(mg_verify_population(inquiry->ctx, &inquiry->targets, &inquiry->options, &proof, cells,
                                &repairs, &inquiry->verdict));
    if (repairs || proof.smoothed) result->repaired = repairs ? cells : NULL;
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
