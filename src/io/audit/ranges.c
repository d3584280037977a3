#include "io/audit/ranges.h"

#include "io/write/ranges.h"
#include "proof/ends.h"
#include "task/bounds/bounds.h"

static size_t count_missing(const mg_claims *claims, const mg_claim *claim)
{
    const mg_layout *layout = &claim->problem->layout;
    size_t count = 0, cells = claims->over_cells;
    for (size_t i = 0; claims->over_count && i < 2 * cells; i++)
        count += !claim->ends || isnan(claim->ends[i]);
    for (int t = 0; !claims->over_count && t < layout->table_count; t++)
        for (size_t i = 0; i < layout->tables[t].cell_count; i++) {
            size_t c = layout->tables[t].first_cell + i;
            count += mg_is_audited(claim->problem, t, c) &&
                     (!claim->ends || isnan(claim->ends[c] + claim->ends[cells + c]));
        }
    return count;
}

static margent_error seek_again(const mg_claims *claims, const mg_claim *claim,
                                const mg_targets *targets, double tolerance, size_t *count)
{
    margent_options options = {.tolerance = tolerance,
                               .over = claims->over,
                               .over_count = claims->over_count,
                               .whole = true};
    mg_pool pool = {0};
    mg_ranges found;
    size_t cells = claims->over_cells;
    margent_error err =
        mg_bounds(claims->ctx, targets, claim->problem->total, &options, &pool, &found);
    if (!err && !found.sharp && !found.empty)
        err = mg_fail(claims->ctx, MARGENT_ERROR_STOPPED, "the search for ranges was cut short");
    if (!err) *count = found.empty != (claim->status == MARGENT_NO_POPULATION);
    for (size_t c = 0; !err && claim->ends && c < cells; c++)
        *count += (size_t)(fabs(claim->ends[c] - found.low[c]) > 2 * tolerance) +
                  (size_t)(fabs(claim->ends[cells + c] - found.high[c]) > 2 * tolerance);
    mg_pool_free(&pool);
    return err;
}

margent_error mg_count_wrong_ends(const mg_claims *claims, const mg_claim *claim,
                                  const mg_targets *targets, double tolerance, size_t *count)
{
    margent_error err = MARGENT_OK;
    mg_asked asked = {0};
    *count = 0;
    if (claims->whole) {
        MG_CHECK(seek_again(claims, claim, targets, tolerance, count));
    } else if (claim->ends) {
        MG_CHECK(mg_ask(claims->ctx, targets, claims->over, claims->over_count, &asked));
        MG_CHECK(mg_count_false_ends(claims->ctx, &asked, claim->ends, claim->end_proofs, tolerance,
                                     count));
    }
    if (claim->status != MARGENT_NO_POPULATION) *count += count_missing(claims, claim);
done:
    mg_asked_free(&asked);
    return err;
}
