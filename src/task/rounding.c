#include "task/rounding.h"

#include "proof/centres.h"
#include "space/open.h"
#include "task/gaps.h"

static const double COARSEST_DIGIT = 0.01 * (1 + MG_ROUNDING);

/* Half a table's last digit as a probability, or 0 if it is not taken as rounded. */
static double half_digit(const margent_problem *problem, int t)
{
    const mg_table_info *info = &problem->tables[t];
    bool shares = info->unit == MG_UNIT_PROBABILITY || info->unit == MG_UNIT_PERCENT;
    if (!shares || info->held || (mg_is_derived(&problem->layout, t) && !info->spreads)) return 0;
    double digit = info->last_digit / problem->scale[t];
    return digit <= COARSEST_DIGIT ? digit / 2 : 0;
}

void mg_widen_shares(const margent_problem *problem, mg_pool *pool, mg_targets *box,
                     const double **centres)
{
    const mg_layout *layout = &problem->layout;
    int first = 0;
    *centres = NULL;
    while (first < layout->table_count && half_digit(problem, first) == 0) first++;
    if (first == layout->table_count || problem->printed || problem->user_oracle) return;
    double *p = MG_NEW(pool, double, layout->cell_count);
    double *printed = MG_NEW(pool, double, layout->cell_count);
    mg_range *ranges = MG_NEW(pool, mg_range, layout->cell_count);
    for (int t = 0; t < layout->table_count && !pool->failed; t++) {
        const mg_table *table = &layout->tables[t];
        double half = half_digit(problem, t);
        for (size_t c = table->first_cell; c < table->first_cell + table->cell_count; c++) {
            double given = box->p[c];
            bool rounded = half > 0 && given >= 0 && box->sigma[c] > 0 &&
                           !mg_is_gap_cell(problem, t, c - table->first_cell);
            p[c] = rounded ? NAN : given;
            printed[c] = rounded ? given : NAN;
            ranges[c] = rounded       ? (mg_range){fmax(0, given - half), given + half}
                        : box->ranges ? box->ranges[c]
                                      : MG_ANY_VALUE;
        }
    }
    box->p = p;
    box->ranges = ranges;
    *centres = printed;
}

static mg_inquiry afresh(const mg_inquiry *inquiry)
{
    return (mg_inquiry){.ctx = inquiry->ctx,
                        .targets = inquiry->targets,
                        .options = inquiry->options,
                        .oracle = inquiry->oracle};
}

margent_error mg_is_within_rounding(const mg_inquiry *inquiry, const margent_problem *problem,
                                    bool *within)
{
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    mg_inquiry wide = afresh(inquiry);
    const double *centres;
    mg_widen_shares(problem, &pool, &wide.targets, &centres);
    MG_CHECK(mg_pool_check(inquiry->ctx, &pool));
    /* A conflict that is no matter of rounding mostly keeps its certificate. */
    if (!centres || mg_claimed(&wide.targets, inquiry->proof.certificate) >
                        inquiry->verdict.certificate.reachable + inquiry->options.tolerance)
        goto done;
    err = mg_unless_stopped(mg_inquiry_decide(&wide, MG_ANY_WITNESS));
    if (err == MARGENT_ERROR_TOO_WIDE) err = MARGENT_OK;
done:
    *within = !err && wide.verdict.status == MARGENT_CONSISTENT;
    mg_proof_free(&wide.proof);
    mg_pool_free(&pool);
    return err;
}

/* If all figures are 0 and the total is free, the nearest tables count nobody, and that is no
 * distribution. */
bool mg_has_centres(const margent_problem *problem)
{
    for (size_t c = 0; problem->printed && c < problem->layout.cell_count; c++)
        if (!isnan(problem->printed[c]) && (problem->printed[c] != 0 || problem->totals.high == 0))
            return !problem->user_oracle;
    return false;
}

static margent_error repair_centres(const mg_inquiry *box, const double *centres, double *cells,
                                    double *weights, bool *found)
{
    margent_context *ctx = box->ctx;
    margent_error err = MARGENT_OK;
    size_t count = box->targets.layout->cell_count;
    mg_selection twice;
    mg_inquiry repair = {.ctx = ctx, .options = box->options};
    MG_CHECK(mg_select_centres(ctx, &box->targets, centres, &twice));
    repair.targets = twice.targets;
    double *repaired = MG_NEW(&twice.pool, double, 2 * count), tolerance = box->options.tolerance;
    MG_CHECK(mg_pool_check(ctx, &twice.pool));
    MG_CHECK(mg_map_oracle_open(ctx, &twice.layout, &twice.targets.space, box->options.inference,
                                &repair.oracle));
    MG_CHECK(mg_inquiry_repair(&repair, repaired));
    MG_CHECK(mg_inquiry_verify(&repair, repaired));
    bool proved = repair.verdict.status == MARGENT_REPAIRED;
    *found = proved || (!weights && mg_max_error(&twice.targets, repaired) <= tolerance);
    for (size_t c = 0; *found && c < count; c++) {
        if (isnan(centres[c])) continue;
        bool dust = fabs(repaired[c]) <= 1e-3 * tolerance; /* would be mass in an empty cell */
        cells[c] = mg_nearest(mg_ends(&box->targets, c), dust ? 0 : repaired[c]);
    }
    if (proved && weights)
        mg_fold_certificate(&twice, repair.proof.certificate, box->options.norm,
                            repair.verdict.distance, weights);
done:
    mg_proof_free(&repair.proof);
    mg_oracle_free(repair.oracle);
    mg_selection_free(&twice);
    return err;
}

margent_error mg_nearest_to_centres(const mg_inquiry *box, const double *centres, double *cells,
                                    double *weights, bool *found)
{
    mg_inquiry printed = afresh(box);
    for (size_t c = 0; c < box->targets.layout->cell_count; c++)
        cells[c] = isnan(centres[c]) ? box->targets.p[c]
                                     : mg_nearest(mg_ends(&box->targets, c), centres[c]);
    printed.targets.p = cells;
    margent_error err = weights ? MARGENT_OK : mg_inquiry_try(&printed, MG_ANY_WITNESS);
    mg_proof_free(&printed.proof);
    *found = !err && printed.verdict.status == MARGENT_CONSISTENT;
    return err || *found ? err : repair_centres(box, centres, cells, weights, found);
}

int mg_common_step(const margent_problem *problem, size_t *figures)
{
    const mg_layout *layout = &problem->layout;
    int step = problem->printed ? 0 : 10;
    *figures = 0;
    for (size_t z = 0; step && z < (problem->zone_count ? problem->zone_count : 1); z++) {
        const margent_problem *zone = problem->zone_count ? &problem->zones[z] : problem;
        for (int t = 0; step && t < layout->table_count; t++) {
            if (problem->tables[t].unit != MG_UNIT_COUNT) continue;
            for (size_t i = 0; step && i < layout->tables[t].cell_count; i++) {
                size_t c = layout->tables[t].first_cell + i;
                double count = zone->p[c] * zone->scale[t];
                if (!(count > 0) || zone->sigma[c] == 0) continue;
                while (step && fabs(remainder(count, step)) > MG_ROUNDING * count) step -= 5;
                ++*figures;
            }
        }
    }
    return step;
}
