#include "io/read/rounding.h"

#include <math.h>

#include "io/read/cells.h"

enum { MOST_DECIMALS = 15 };

static bool is_multiple(double value, double step)
{
    return fabs(remainder(value, step)) <= MG_ROUNDING * fabs(value);
}

/* Numbers that were not read from text have as many decimals as the longest needs. */
static double find_last_digit(const mg_plain *table)
{
    if (table->last_digit) return table->last_digit;
    int decimals = 0;
    double digit = 1;
    for (size_t r = 0; r < table->count; r++)
        while (decimals < MOST_DECIMALS && !isnan(table->values[r]) &&
               !is_multiple(table->values[r], digit))
            digit = pow(10, -++decimals);
    return digit;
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

static void settle_cell(margent_problem *problem, size_t c, double reach, bool is_moment)
{
    double p = problem->p[c];
    mg_range *range = &problem->ranges[c];
    bool rounded = problem->printed && !is_moment && !isnan(p) && problem->sigma[c] != 0;
    if (problem->printed) problem->printed[c] = rounded ? p : NAN;
    if (rounded)
        *range = (mg_range){p - reach, p + reach};
    else if (!isnan(p))
        return;
    if (!is_moment) range->low = fmax(range->low, fmin(0, range->high));
    bool exact = range->low == range->high;
    problem->p[c] = exact ? range->low : NAN;
    if (exact && rounded) problem->printed[c] = NAN;
    if (exact || (!is_moment && range->low == 0 && range->high == INFINITY)) *range = MG_ANY_VALUE;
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
                            reach, is_moment);
    }
    return MARGENT_OK;
}
