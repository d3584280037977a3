#include "task/conflict/irreducible.h"

#include <math.h>

#include "proof/selection.h"
#include "space/open.h"
#include "task/inquiry.h"

/* Tables of counts have no total to miss unless the user states one, so a table that is left alone
 * brings its own: any that its ranges allow, or the nearest of them where bounds need an exact one.
 */
static margent_error take_own_total(margent_context *ctx, const margent_problem *problem, int table,
                                    mg_selection *part)
{
    mg_space *space = &part->targets.space;
    const mg_table *shape = &part->layout.tables[mg_space_is_opaque(space) ? table : 0];
    mg_range sums = {0, 0};
    for (size_t c = shape->first_cell; c < shape->first_cell + shape->cell_count; c++) {
        mg_range ends = mg_ends(&part->targets, c);
        sums = (mg_range){sums.low + (isinf(ends.low) ? 0 : ends.low), sums.high + ends.high};
    }
    double sum = mg_nearest(sums, 1);
    if (!problem->total_inferred || !mg_total_is_fixed(&part->targets) ||
        problem->tables[table].unit != MG_UNIT_COUNT || sum == 1)
        return MARGENT_OK;
    if (sum > 0 && sums.low < sums.high && !mg_space_is_bounded(space)) {
        part->targets.totals =
            (mg_range){fmax(sums.low, 0), isinf(sums.high) ? 2 * sum : sums.high};
        return MARGENT_OK;
    }
    if (sum > 0) space->total *= sum;
    double *p = MG_NEW(&part->pool, double, part->layout.cell_count);
    const mg_range *given = sum > 0 ? part->targets.ranges : NULL;
    mg_range *ranges = given ? MG_NEW(&part->pool, mg_range, part->layout.cell_count) : NULL;
    MG_TRY(mg_pool_check(ctx, &part->pool));
    for (size_t c = 0; c < part->layout.cell_count; c++) {
        p[c] = sum > 0 ? part->targets.p[c] / sum : part->targets.p[c] < 0 ? -1 : NAN;
        if (ranges) ranges[c] = (mg_range){given[c].low / sum, given[c].high / sum};
    }
    part->targets.p = p;
    part->targets.ranges = ranges;
    return MARGENT_OK;
}

static margent_error decide(mg_inquiry inquiry, const margent_problem *problem, const int *tables,
                            int count, margent_status wanted, bool *holds)
{
    margent_context *ctx = inquiry.ctx;
    margent_error err = MARGENT_OK;
    mg_selection part;
    MG_CHECK(mg_select(ctx, &inquiry.targets, tables, count, &part));
    if (count == 1 && wanted == MARGENT_CONSISTENT)
        MG_CHECK(take_own_total(ctx, problem, *tables, &part));
    inquiry.targets = part.targets;
    *holds = false;
    err = mg_map_oracle_open(ctx, &part.layout, &part.targets.space, MARGENT_INFERENCE_AUTO,
                             &inquiry.oracle);
    if (err) { /* limits on weights may rule out a table's own total */
        if (err == MARGENT_ERROR_USAGE) err = MARGENT_OK;
        goto done;
    }
    MG_CHECK(mg_inquiry_decide(&inquiry, MG_ANY_WITNESS));
    *holds = inquiry.verdict.status == wanted;
    if (!*holds && mg_should_stop(ctx))
        err = mg_fail(ctx, MARGENT_ERROR_STOPPED, "stopped before the conflict was checked");
done:
    mg_proof_free(&inquiry.proof);
    mg_oracle_free(inquiry.oracle);
    mg_selection_free(&part);
    return err;
}

margent_error mg_is_irreducible(margent_context *ctx, const margent_problem *problem,
                                const mg_targets *targets, const margent_options *options,
                                const bool *in_conflict, bool proved, bool *holds)
{
    const mg_layout *layout = targets->layout;
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    int *tables = MG_NEW(&pool, int, layout->table_count), count = 0;
    MG_CHECK(mg_pool_check(ctx, &pool));
    for (int t = 0; t < layout->table_count; t++)
        if (in_conflict[t]) tables[count++] = t;
    mg_inquiry inquiry = {.ctx = ctx, .targets = *targets, .options = *options};
    *holds = count > 0;
    if (*holds && !proved)
        MG_CHECK(decide(inquiry, problem, tables, count, MARGENT_INCONSISTENT, holds));
    for (int i = 0; *holds && count > 1 && i < count; i++) {
        int dropped = tables[i]; /* the first place holds the table that is left out */
        tables[i] = tables[0];
        tables[0] = dropped;
        MG_CHECK(decide(inquiry, problem, tables + 1, count - 1, MARGENT_CONSISTENT, holds));
    }
done:
    mg_pool_free(&pool);
    return err;
}
