#include "io/read/rounding.h"

#include <math.h>

#include "io/read/cells.h"
#include "task/gaps.h"
#include "task/seed.h"

enum { MOST_DECIMALS = 15 };

static bool is_multiple(double value, double step)
{
    return fabs(value - step * rint(value / step)) <= MG_ROUNDING * fabs(value);
}

/* Numbers that were not read from text have as many decimals as the longest needs. */
static double find_last_digit(const mg_plain *table)
{
    if (table->last_digit) return table->last_digit;
    int decimals = 0;
    double power = 1;
    for (size_t r = 0; r < table->count; r++)
        while (decimals < MOST_DECIMALS && !isnan(table->values[r]) &&
               !is_multiple(table->values[r], 1 / power)) {
            decimals++;
            power *= 10;
        }
    return 1 / power;
}

/* How far the truth may be from a figure. Counts that were rounded to a whole step were whole. */
static double reach_of(const mg_settings *settings, const mg_table_info *table)
{
    double step = settings->rounding_step;
    if (settings->rounding == MG_ROUNDED_AS_PRINTED) return table->last_digit / 2;
    bool whole = table->unit == MG_UNIT_COUNT && step > 1 && step == floor(step);
    if (settings->rounding == MG_ROUNDED_AT_RANDOM) return whole ? step - 1 : step;
    return whole ? floor(step / 2) : step / 2;
}

/* A step that suits the counts need not be that of the means beside them. */
double mg_moment_reach(const mg_settings *settings, const mg_plain *table)
{
    double step = table->derived->is_correlation ? 0 : settings->rounding_step;
    for (size_t r = 0; step && r < table->count; r++)
        if (!isnan(table->values[r]) && !is_multiple(table->values[r], step)) step = 0;
    if (!step) return settings->rounding ? find_last_digit(table) / 2 : 0;
    return settings->rounding == MG_ROUNDED_AT_RANDOM ? step : step / 2;
}

margent_error mg_round_figure(margent_context *ctx, mg_draft *draft, mg_plain *table, size_t row,
                              mg_range ends)
{
    if (!table->ranges) MG_TRY(mg_open_ranges(ctx, &draft->scratch, table->count, &table->ranges));
    if (!table->printed) {
        MG_TRY(MG_TAKE(ctx, &draft->scratch, table->printed, table->count));
        for (size_t r = 0; r < table->count; r++) table->printed[r] = NAN;
    }
    table->printed[row] = table->values[row];
    table->values[row] = NAN;
    table->ranges[row] = ends;
    return MARGENT_OK;
}

margent_error mg_round_moments(margent_context *ctx, mg_draft *draft)
{
    for (size_t t = 0; draft->settings->rounding && t < draft->table_count; t++) {
        mg_plain *table = &draft->tables[t];
        if (!mg_is_moment(table->unit) || table->derived->is_sd) continue;
        double reach = table->derived->reach = mg_moment_reach(draft->settings, table);
        for (size_t r = 0; r < table->count; r++) {
            double value = table->values[r];
            if (isnan(value)) continue;
            MG_TRY(mg_round_figure(ctx, draft, table, r, (mg_range){value - reach, value + reach}));
        }
    }
    return MARGENT_OK;
}

/* A figure that has turned out to be held is exact again, and the others get their centres. */
static void settle_moments(mg_draft *draft, int t)
{
    const mg_plain *table = &draft->tables[t];
    margent_problem *problem = draft->problem;
    for (size_t r = 0; table->printed && r < table->count; r++) {
        if (isnan(table->printed[r])) continue;
        size_t c = problem->layout.tables[t].first_cell +
                   mg_plain_cell(draft, table, r, problem->layout.cell_count);
        bool held = problem->sigma[c] == 0;
        if (held && problem->ranges) problem->ranges[c] = MG_ANY_VALUE;
        if (!table->derived->lower_half)
            (held ? problem->p : problem->printed)[c] = table->printed[r];
    }
}

static margent_error note_stray_figure(margent_context *ctx, mg_draft *draft, int t)
{
    const mg_plain *table = &draft->tables[t];
    const mg_table_info *info = &draft->problem->tables[t];
    double step = draft->settings->rounding_step;
    for (size_t r = 0; step && !info->held && r < table->count; r++)
        if (!isnan(table->values[r]) && !is_multiple(table->values[r], step))
            return mg_draft_note(ctx, draft,
                                 "%s has %.15g, which is no multiple of %.15g, and is taken as "
                                 "rounded all the same. If the table is exact, hold it.",
                                 info->name, table->values[r], step);
    return MARGENT_OK;
}

/* Under a seed with signs, only an open low end stops at 0. */
static void settle_cell(margent_problem *problem, size_t c, double reach, bool is_moment)
{
    bool is_signed = is_moment || mg_has_signs(problem);
    double p = problem->p[c];
    mg_range *range = &problem->ranges[c];
    bool rounded = problem->printed && !is_moment && !isnan(p) && problem->sigma[c] != 0;
    if (problem->printed) problem->printed[c] = rounded ? p : NAN;
    if (rounded)
        *range = (mg_range){p - reach, p + reach};
    else if (!isnan(p))
        return;
    bool stays = is_signed && (isfinite(range->low) || range->high < 0 || isinf(range->high));
    if (!is_moment && !stays) range->low = fmax(range->low, fmin(0, range->high));
    bool exact = range->low == range->high;
    problem->p[c] = exact ? range->low : NAN;
    if (exact && rounded) problem->printed[c] = NAN;
    if (exact || (!is_signed && range->low == 0 && range->high == INFINITY)) *range = MG_ANY_VALUE;
}

margent_error mg_apply_rounding(margent_context *ctx, mg_draft *draft)
{
    margent_problem *problem = draft->problem;
    const mg_layout *layout = &problem->layout;
    mg_rounding rounding = draft->settings->rounding;
    if (rounding) {
        MG_TRY(mg_need_ranges(ctx, draft));
        MG_TRY(
            MG_TAKE(ctx, &draft->kept, problem->printed, layout->cell_count * draft->zone_count));
    }
    for (int t = 0; t < layout->table_count; t++) {
        mg_table_info *info = &problem->tables[t];
        bool is_moment = mg_is_moment(info->unit);
        if (!is_moment && (info->unit != MG_UNIT_COUNT || rounding == MG_ROUNDED_AS_PRINTED))
            info->last_digit = find_last_digit(&draft->tables[t]);
        if (!is_moment) MG_TRY(note_stray_figure(ctx, draft, t));
        double reach = reach_of(draft->settings, info);
        for (size_t z = 0; problem->ranges && z < draft->zone_count; z++)
            for (size_t c = 0; c < layout->tables[t].cell_count; c++)
                settle_cell(problem, z * layout->cell_count + layout->tables[t].first_cell + c,
                            mg_is_gap_cell(problem, t, c) ? 0 : reach, is_moment);
        if (problem->ranges) settle_moments(draft, t);
    }
    return MARGENT_OK;
}
