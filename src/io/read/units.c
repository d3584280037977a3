#include "io/read/units.h"

#include <math.h>
#include <stdlib.h>

#include "base/sum.h"
#include "base/vector.h"
#include "io/read/areas.h"
#include "io/read/number.h"
#include "io/read/subsets.h"
#include "proof/options.h"
#include "task/seed.h"

/* A table's sum, which is NaN if a cell is unknown, and the variance of that sum, which is NaN
 * without sigmas. */
typedef struct table_sum {
    double sum, variance;
    double centre, most; /* with each range at its middle, and at its high end */
} table_sum;

/* Scratch space with a place per table. */
typedef struct workspace {
    const mg_draft *draft;
    table_sum *sums;
    double *sorted;
    double usual_total; /* of the zones that give one, if a blank one can be settled; or 0 */
    const char *rule;   /* how the last total was chosen, or NULL if it was given */
} workspace;

static void sum_tables(const margent_problem *problem, table_sum *sums)
{
    mg_targets targets = mg_problem_targets(problem);
    for (int t = 0; t < problem->layout.table_count; t++) {
        const mg_table *table = &problem->layout.tables[t];
        double variance = 0, centre = 0, most = 0;
        for (size_t c = table->first_cell; c < table->first_cell + table->cell_count; c++) {
            variance += problem->sigma[c] * problem->sigma[c];
            if (!problem->ranges) continue;
            mg_range ends = mg_ends(&targets, c);
            bool rounded = problem->printed && !isnan(problem->printed[c]);
            centre += fmax(0, rounded ? problem->printed[c] : (ends.low + ends.high) / 2);
            most += fmax(0, ends.high);
        }
        double sum = mg_sum_of(problem->p + table->first_cell, table->cell_count);
        sums[t] = (table_sum){sum, variance, centre, most};
    }
}

/* Whether the table counts the problem's own records, and not those of a larger area. */
static bool is_count(const margent_problem *problem, int t)
{
    return problem->tables[t].unit == MG_UNIT_COUNT && !problem->tables[t].level;
}

/* The lower median of the positive totals, or NaN. A table of zeros cannot set the scale. */
static double lower_median(const margent_problem *problem, const workspace *w, bool only_held)
{
    size_t count = 0;
    for (int t = 0; t < problem->layout.table_count; t++)
        if (is_count(problem, t) && w->sums[t].sum > 0 && (!only_held || w->sums[t].variance == 0))
            w->sorted[count++] = w->sums[t].sum;
    qsort(w->sorted, count, sizeof *w->sorted, mg_compare_doubles);
    return count ? w->sorted[(count - 1) / 2] : NAN;
}

static bool is_noisy_count(const margent_problem *problem, const workspace *w, int table)
{
    return is_count(problem, table) && !isnan(w->sums[table].sum) && w->sums[table].variance > 0;
}

/* It is taken relative to the surest table, so that no weight overflows and equal sums stay exact.
 */
static double inverse_variance_mean(const margent_problem *problem, const workspace *w)
{
    table_sum surest = {.sum = NAN, .variance = INFINITY};
    for (int t = 0; t < problem->layout.table_count; t++)
        if (is_noisy_count(problem, w, t) && w->sums[t].variance < surest.variance)
            surest = w->sums[t];
    double shift = 0, weights = 0;
    for (int t = 0; t < problem->layout.table_count; t++) {
        if (!is_noisy_count(problem, w, t)) continue;
        double weight = surest.variance / w->sums[t].variance;
        shift += weight * (w->sums[t].sum - surest.sum);
        weights += weight;
    }
    return weights > 0 ? surest.sum + shift / weights : NAN;
}

static mg_range stated_total(const mg_draft *draft)
{
    return draft->settings->total.high ? draft->settings->total : draft->stated_total;
}

/* Positive, or NaN. A held table has variance 0, so it would also decide the weighted mean. */
static double choose_total(const margent_problem *problem, workspace *w)
{
    w->rule = NULL;
    mg_range stated = stated_total(w->draft);
    if (stated.high && stated.low == stated.high) return stated.low;
    w->rule = "the held tables' total";
    double total = lower_median(problem, w, true);
    if (total > 0) return total;
    w->rule = "their mean, weighted by inverse variance";
    total = inverse_variance_mean(problem, w);
    if (total > 0) return total;
    w->rule = "their lower median";
    return lower_median(problem, w, false);
}

/* A total that is not exact is free within the stated range, or else up to a cap that leaves a
 * repair room. The nominal total then only sets the scale. */
static void free_the_total(margent_problem *problem, workspace *w)
{
    mg_range totals = stated_total(w->draft);
    if (totals.high ? totals.low == totals.high : !isnan(problem->total)) return;
    size_t count = 0;
    double most = 0;
    for (int t = 0; t < problem->layout.table_count; t++) {
        table_sum s = w->sums[t];
        if (!problem->ranges) s.centre = s.most = s.sum;
        if (!is_count(problem, t) || !isfinite(s.most) || s.most <= 0) continue;
        w->sorted[count++] = s.centre > 0 ? s.centre : s.most / 2;
        most = fmax(most, s.most);
    }
    if (!totals.high || isinf(totals.high)) {
        if (!count) return;
        totals.high = 2 * fmax(most, totals.low);
    }
    qsort(w->sorted, count, sizeof *w->sorted, mg_compare_doubles);
    if (isnan(problem->total))
        problem->total = count ? w->sorted[(count - 1) / 2] : (totals.low + totals.high) / 2;
    problem->total = mg_nearest(totals, problem->total);
    problem->totals = (mg_range){totals.low / problem->total, totals.high / problem->total};
    w->rule = NULL;
}

/* Sums over records need no total: the weights then keep their own scale. */
static void do_without_total(margent_problem *problem)
{
    bool sums = false;
    for (int t = 0; t < problem->layout.table_count; t++) {
        if (is_count(problem, t)) return;
        sums |= problem->tables[t].unit == MG_UNIT_SUM;
    }
    if (!sums) return;
    double design = 0;
    for (size_t r = 0; r < problem->records.count; r++) design += problem->records.design_weight[r];
    if (design > 0) mg_keep_own_scale(problem, design);
}

/* Tables give only the net total of a seed with negative cells, which says little of its size. */
static double gross_total(const margent_problem *problem)
{
    mg_targets targets = mg_problem_targets(problem);
    double total = problem->seed->mass;
    for (int t = 0; t < problem->layout.table_count; t++) {
        const mg_table *table = &problem->layout.tables[t];
        double sum = 0;
        for (size_t c = table->first_cell; c < table->first_cell + table->cell_count; c++)
            sum += fabs(mg_nearest(mg_ends(&targets, c), 0));
        if (is_count(problem, t)) total = fmax(total, sum);
    }
    return total;
}

/* A zone's blank total is left to its other figures. The usual one is its prior size. */
static void leave_total_open(margent_problem *zone, const workspace *w)
{
    for (int t = 0; t < zone->layout.table_count; t++)
        if (!w->draft->tables[t].derived && zone->tables[t].unit != MG_UNIT_COUNT)
            return; /* its cells would be shares of that guess */
    mg_keep_own_scale(zone, w->usual_total);
    zone->total_inferred = true;
}

/* Whether a complete table, or a held one, counts nobody. */
static bool has_table_of_zeros(const margent_problem *zone, const workspace *w, bool held)
{
    for (int t = 0; t < zone->layout.table_count; t++) {
        const mg_table *table = &zone->layout.tables[t];
        bool zeros =
            is_count(zone, t) && w->sums[t].sum == 0 && (!held || w->sums[t].variance == 0);
        for (size_t i = 0; zeros && i < table->cell_count; i++)
            zeros = zone->p[table->first_cell + i] == 0;
        if (zeros) return true;
    }
    return false;
}

/* Whether such a table says so, and no other count says otherwise. */
static bool is_empty(const margent_problem *zone, const workspace *w)
{
    mg_targets targets = mg_problem_targets(zone);
    for (int t = 0; t < zone->layout.table_count; t++)
        for (size_t i = 0; is_count(zone, t) && i < zone->layout.tables[t].cell_count; i++)
            if (mg_miss(&targets, zone->layout.tables[t].first_cell + i, 0) != 0) return false;
    return has_table_of_zeros(zone, w, false);
}

static void settle_total(margent_problem *problem, workspace *w)
{
    problem->total = choose_total(problem, w);
    problem->total_inferred = w->rule && !isnan(problem->total);
    if (!w->draft->settings->proportions && (stated_total(w->draft).high || !is_empty(problem, w)))
        free_the_total(problem, w);
    if (isnan(problem->total) && !stated_total(w->draft).high) do_without_total(problem);
    if (isnan(problem->total) && w->usual_total > 0) leave_total_open(problem, w);
}

/* Under --proportions, a table with unknown cells takes the total of a complete one beside it in
 * its file, such as that of its Total row. */
static double own_total(const margent_problem *problem, const workspace *w, int t)
{
    const mg_plain *tables = w->draft->tables;
    for (int u = t; u < problem->layout.table_count && (u == t || tables[u].is_margin); u++)
        if (!isnan(w->sums[u].sum) && tables[u].origin == tables[t].origin) return w->sums[u].sum;
    for (int u = t; tables[u].is_margin && u > 0 && tables[u - 1].origin == tables[t].origin; u--)
        if (!isnan(w->sums[u - 1].sum)) return w->sums[u - 1].sum;
    return NAN;
}

/* What a table is divided by, or NaN. */
static double choose_scale(const margent_problem *problem, const workspace *w, int t)
{
    mg_unit unit = problem->tables[t].unit;
    double as_written = unit == MG_UNIT_COUNT ? problem->total : unit == MG_UNIT_PERCENT ? 100 : 1;
    if (!w->draft->settings->proportions) return as_written;
    double own = own_total(problem, w, t);
    if (own > 0) return own;
    /* A table of zeros stays one, and so shows up as inconsistent. */
    return isnan(own) && unit == MG_UNIT_COUNT ? NAN : as_written;
}

static margent_error fail_without_total(margent_context *ctx, const margent_problem *problem,
                                        const workspace *w, int t)
{
    const char *path = w->draft->tables[t].origin->path, *name = problem->tables[t].name;
    if (!isnan(w->sums[t].sum))
        return mg_fail_at(ctx, path, 0, "the counts of %s add up to %.15g, which is not positive",
                          name, w->sums[t].sum);
    if (w->draft->settings->proportions)
        return mg_fail_at(
            ctx, path, 0,
            "%s has unknown cells%s, so `proportions=true` cannot find its total; add a "
            "Total row%s",
            name, problem->ranges ? " or ranges" : "", problem->printed ? " and hold it" : "");
    const mg_plain *table = &w->draft->tables[t];
    size_t r = 0; /* records whose last column has only x or c look like suppressed cells */
    while (r < table->count && isnan(table->values[r]) && !mg_plain_is_ranged(table, r)) r++;
    return mg_fail_at(
        ctx, path, 0,
        "%s has unknown cells, and no complete table gives a total; add a Total row, "
        "or give it with `total=`%s",
        name, r < table->count ? "" : ". If these are records, give them to `fit()` as `data=`");
}

static margent_error divide_table(margent_context *ctx, margent_problem *problem,
                                  const workspace *w, int t)
{
    double scale = problem->scale[t] = choose_scale(problem, w, t);
    if (isnan(scale)) return fail_without_total(ctx, problem, w, t);
    const mg_table *table = &problem->layout.tables[t];
    for (size_t c = table->first_cell; c < table->first_cell + table->cell_count; c++) {
        bool held = problem->sigma[c] == 0;
        double p = problem->p[c] /= scale;
        double sigma = problem->sigma[c] = isnan(problem->sigma[c]) ? 1 : problem->sigma[c] / scale;
        if (problem->printed) problem->printed[c] /= scale;
        if (problem->ranges) {
            mg_range *range = &problem->ranges[c];
            *range = (mg_range){range->low / scale, range->high / scale};
        }
        if ((problem->ranges && mg_range_fault(problem->ranges[c])) ||
            fabs(p) > MG_MOST_MAGNITUDE || sigma > MG_MOST_MAGNITUDE ||
            (!held && sigma < 1 / MG_MOST_MAGNITUDE))
            return mg_fail_at(ctx, w->draft->tables[t].origin->path, 0,
                              "a value or sigma of %s is out of all proportion to the total, %g",
                              problem->tables[t].name, scale);
    }
    return MARGENT_OK;
}

static margent_error divide(margent_context *ctx, margent_problem *problem, workspace *w)
{
    if (mg_has_signs(problem))
        mg_keep_own_scale(problem, gross_total(problem));
    else
        settle_total(problem, w);
    for (int t = 0; t < problem->layout.table_count; t++)
        if (!w->draft->tables[t].derived && !problem->tables[t].level)
            MG_TRY(divide_table(ctx, problem, w, t));
    return MARGENT_OK;
}

static margent_error note_totals(margent_context *ctx, mg_draft *draft, const workspace *w)
{
    const margent_problem *problem = draft->problem;
    int least = -1, most = -1;
    for (int t = 0; t < problem->layout.table_count; t++) {
        if (!is_count(problem, t) || isnan(w->sums[t].sum)) continue;
        if (least < 0 || w->sums[t].sum < w->sums[least].sum) least = t;
        if (most < 0 || w->sums[t].sum > w->sums[most].sum) most = t;
    }
    if (!w->rule || least < 0 || draft->settings->proportions ||
        w->sums[most].sum - w->sums[least].sum <=
            mg_tolerance(&(margent_options){0}, problem->total) * problem->total)
        return MARGENT_OK;
    return mg_draft_note(ctx, draft,
                         "The totals run from %.15g (%s) to %.15g (%s). All counts are divided by "
                         "%.15g, %s.",
                         w->sums[least].sum, problem->tables[least].name, w->sums[most].sum,
                         problem->tables[most].name, problem->total, w->rule);
}

void mg_forget_figures(margent_problem *zone, int t)
{
    const mg_table *table = &zone->layout.tables[t];
    for (size_t c = table->first_cell; c < table->first_cell + table->cell_count; c++) {
        zone->p[c] = NAN;
        if (zone->ranges) zone->ranges[c] = MG_ANY_VALUE;
        if (zone->printed) zone->printed[c] = NAN;
    }
}

/* The figures of larger areas stay, and so do the sums, controls and persons of an empty zone, and
 * its counts if they are `disputed`. */
static void leave_unknown(const mg_draft *draft, margent_problem *zone, double total, bool disputed)
{
    zone->total = total;
    zone->totals = (mg_range){0};
    bool sums = disputed;
    for (int t = 0; t < zone->layout.table_count; t++) sums |= zone->tables[t].unit == MG_UNIT_SUM;
    if (!mg_tying_level(zone) && !draft->controls && !draft->members && !sums) {
        zone->ranges = NULL;
        zone->printed = NULL;
    }
    for (int t = 0; t < zone->layout.table_count; t++) {
        const mg_table *table = &zone->layout.tables[t];
        if (zone->tables[t].level || (total == 0 && zone->tables[t].unit == MG_UNIT_SUM) ||
            (disputed && is_count(zone, t)))
            continue;
        zone->scale[t] = 0;
        mg_forget_figures(zone, t);
        mg_fill(zone->sigma + table->first_cell, table->cell_count, 1);
    }
}

/* A zone without a total keeps the reason, so that the others can still be answered. */
static margent_error divide_zone(margent_context *ctx, mg_draft *draft, margent_problem *zone,
                                 workspace *w)
{
    sum_tables(zone, w->sums);
    bool empty = is_empty(zone, w);
    if (empty || (!mg_has_signs(zone) && !draft->settings->proportions &&
                  has_table_of_zeros(zone, w, true))) {
        zone->total = 1;
        for (int t = 0; !empty && t < zone->layout.table_count; t++)
            if (is_count(zone, t)) MG_TRY(divide_table(ctx, zone, w, t));
        leave_unknown(draft, zone, 0, !empty);
        zone->zone_fault = NULL; /* it needs no records */
    } else if (divide(ctx, zone, w)) {
        leave_unknown(draft, zone, NAN, false);
        return mg_store_text(ctx, &draft->kept, margent_context_message(ctx), &zone->zone_fault);
    }
    return MARGENT_OK;
}

/* A table by larger areas is divided by the total of the area's zones, or by 1 if that is 0. */
static margent_error divide_areas(margent_context *ctx, mg_draft *draft, workspace *w)
{
    const margent_problem *problem = draft->problem;
    const margent_problem *zones = problem->zones, *end = zones + problem->zone_count;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, draft->area_totals, (size_t)problem->level_count));
    for (int l = 1; l < problem->level_count; l++) {
        size_t count = problem->levels[l].area_count;
        MG_TRY(MG_TAKE(ctx, &draft->scratch, draft->area_totals[l], count));
        double *totals = draft->area_totals[l];
        for (const margent_problem *zone = zones; zone < end; zone++)
            if (zone->total > 0) totals[zone->areas[l]] += zone->total;
        for (size_t a = 0; a < count; a++)
            if (totals[a] == 0) totals[a] = 1;
    }
    for (const margent_problem *zone = zones; zone < end; zone++) {
        margent_problem area = *zone;
        sum_tables(zone, w->sums);
        for (int t = 0; t < problem->layout.table_count; t++) {
            int l = problem->tables[t].level;
            if (!l || draft->tables[t].derived) continue;
            area.total = draft->area_totals[l][zone->areas[l]];
            if (!mg_keeps_figures(zone, t)) w->sums[t].sum = 0;
            MG_TRY(divide_table(ctx, &area, w, t));
        }
    }
    return MARGENT_OK;
}

static double usual_total(const margent_problem *problem, workspace *w)
{
    double sum = 0, count = 0;
    for (size_t z = 0; z < problem->zone_count; z++) {
        sum_tables(&problem->zones[z], w->sums);
        double total = choose_total(&problem->zones[z], w);
        if (total > 0) sum += total, count++;
    }
    return count ? sum / count : 0;
}

static margent_error make_zones(margent_context *ctx, mg_draft *draft, workspace *w)
{
    margent_problem *problem = draft->problem, *zones;
    MG_TRY(MG_TAKE(ctx, &draft->kept, zones, draft->zone_count));
    for (size_t z = 0; z < draft->zone_count; z++) {
        margent_problem *zone = &zones[z];
        *zone = *problem;
        zone->pool = (mg_pool){0};
        zone->p += z * problem->layout.cell_count;
        zone->sigma += z * problem->layout.cell_count;
        if (zone->ranges) zone->ranges += z * problem->layout.cell_count;
        if (zone->printed) zone->printed += z * problem->layout.cell_count;
        zone->scale += z * (size_t)problem->layout.table_count;
        zone->zone_label = draft->zone_labels[z];
        zone->areas = mg_areas_of(draft, z);
    }
    problem->zones = zones;
    problem->zone_count = draft->zone_count;
    MG_TRY(mg_share_out_records(ctx, draft));
    bool settled_otherwise = mg_tying_level(problem) || draft->members || draft->controls;
    if (settled_otherwise && problem->records.count && !draft->settings->proportions)
        w->usual_total = usual_total(problem, w);
    for (size_t z = 0; z < draft->zone_count; z++) MG_TRY(divide_zone(ctx, draft, &zones[z], w));
    return mg_tying_level(problem) ? divide_areas(ctx, draft, w) : MARGENT_OK;
}

margent_error mg_apply_units(margent_context *ctx, mg_draft *draft)
{
    margent_problem *problem = draft->problem;
    size_t tables = (size_t)problem->layout.table_count;
    workspace w = {.draft = draft};
    for (size_t t = 0; t < tables; t++)
        if (mg_is_tally(&draft->tables[t]))
            problem->tables[t].unit = draft->tables[t].unit = MG_UNIT_SUM;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, w.sums, tables));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, w.sorted, tables));
    MG_TRY(MG_TAKE(ctx, &draft->kept, problem->scale, tables * draft->zone_count));
    mg_range stated = stated_total(draft);
    if (draft->settings->proportions && stated.low < stated.high)
        return mg_fail(ctx, MARGENT_ERROR_USAGE,
                       "`proportions=true` needs an exact total, or none");
    if (problem->zone_column) return make_zones(ctx, draft, &w);
    sum_tables(problem, w.sums);
    MG_TRY(divide(ctx, problem, &w));
    return note_totals(ctx, draft, &w);
}
