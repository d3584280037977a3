#include "task/vacant.h"

#include <stdio.h>

double mg_vacant_distance(const margent_problem *problem, margent_norm norm)
{
    mg_targets targets = mg_problem_targets(problem);
    double distance = 0;
    for (size_t c = 0; c < problem->layout.cell_count; c++) {
        double miss = fabs(mg_miss(&targets, c, 0));
        if (miss > 0) distance = mg_add_distance(norm, distance, miss / problem->sigma[c]);
    }
    return distance;
}

bool mg_is_vacant(const margent_problem *zone, margent_task task)
{
    if (zone->total == 0) return true;
    if (task == MARGENT_BOUNDS || !zone->zone_label || !zone->printed || mg_tying_level(zone) ||
        zone->totals.high == 0 || zone->totals.low > 0)
        return false;
    for (int t = 0; t < zone->layout.table_count; t++) {
        const mg_table *table = &zone->layout.tables[t];
        bool zeros = zone->tables[t].unit == MG_UNIT_COUNT;
        for (size_t c = table->first_cell; zeros && c < table->first_cell + table->cell_count; c++)
            zeros = zone->printed[c] == 0 || zone->p[c] == 0;
        if (zeros) return mg_vacant_distance(zone, MARGENT_NORM_L1) == 0;
    }
    return false;
}

/* One figure is certificate enough: a held one, if any is missed. */
static margent_error refuse(margent_context *ctx, margent_result *result)
{
    const margent_problem *zone = result->problem;
    mg_targets targets = mg_problem_targets(zone);
    size_t cell = 0;
    int table = -1;
    for (int t = 0; t < zone->layout.table_count; t++)
        for (size_t i = 0; i < zone->layout.tables[t].cell_count; i++) {
            size_t c = zone->layout.tables[t].first_cell + i;
            if (mg_miss(&targets, c, 0) == 0 || (table >= 0 && zone->sigma[c] > 0)) continue;
            cell = c;
            table = t;
        }
    char text[MG_MESSAGE_SIZE] = "nobody lives in its area, whose tables count some";
    result->status = MARGENT_INCONSISTENT;
    if (table >= 0) {
        int level = zone->tables[table].level;
        snprintf(text, sizeof text, "nobody lives in %s %s, but %s is not 0 there",
                 level ? zone->levels[level].column : zone->zone_column,
                 level ? zone->levels[level].labels[zone->areas[level]] : zone->zone_label,
                 zone->tables[table].name);
        MG_TRY(mg_doubles(ctx, zone->layout.cell_count, &result->proof.certificate));
        result->proof.certificate[cell] = copysign(1, mg_nearest(mg_ends(&targets, cell), 0));
        if (zone->sigma[cell] == 0) result->lower_bound = INFINITY;
    }
    result->reason = mg_pool_text(&result->pool, text);
    return mg_pool_check(ctx, &result->pool);
}

margent_error mg_answer_vacant(margent_context *ctx, double least, margent_result *result)
{
    const margent_problem *zone = result->problem;
    bool smooths = mg_smooths(&result->options);
    bool repairs = result->task == MARGENT_REPAIR || smooths ||
                   (result->options.repair && result->task != MARGENT_CHECK);
    result->status = MARGENT_CONSISTENT;
    if (least == 0) return MARGENT_OK;
    if (!repairs || isinf(least)) return refuse(ctx, result);
    mg_targets targets = mg_problem_targets(zone);
    result->repaired = MG_NEW(&result->pool, double, zone->layout.cell_count);
    if (zone->ratios) result->masses = MG_NEW(&result->pool, double, zone->layout.cell_count);
    MG_TRY(mg_pool_check(ctx, &result->pool));
    mg_keep_ranges(&targets, result->repaired);
    result->status = smooths ? MARGENT_SMOOTHED : MARGENT_REPAIRED;
    result->distance = mg_vacant_distance(zone, result->options.norm);
    if (!smooths) result->lower_bound = least;
    return MARGENT_OK;
}
