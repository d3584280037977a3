#include "task/conflict/misfit.h"

#include "task/conflict/cause.h"

/* Two counts of one population differ by up to this ratio, or by what rounding and noise add. */
static const double NEAR_RATIO = 1.1, NOISE = 5;
/* Among many states, one may equal the excess by accident. That must be rarer than this. */
static const double CHANCE = 0.05;

/* Looks for a state whose cells add up to `excess`, a probability. */
static bool find_subtotal(const margent_problem *problem, double excess, mg_misfit *misfit)
{
    const mg_layout *layout = &problem->layout;
    const mg_table *table = &layout->tables[misfit->table];
    const double *p = problem->p + table->first_cell;
    size_t stride = table->cell_count;
    for (int i = 0; i < table->arity; i++) {
        misfit->variable = mg_scope(layout, misfit->table)[i];
        int states = layout->states[misfit->variable];
        size_t period = stride;
        stride /= (size_t)states;
        int found = -1, others = 0; /* from half the excess to twice */
        /* A subtotal needs two states to add up. */
        for (int s = 0; states > 2 && s < states; s++) {
            double sum = 0;
            for (size_t at = (size_t)s * stride; at < table->cell_count; at += period)
                for (size_t c = at; c < at + stride; c++) sum += p[c];
            if (found < 0 && fabs(sum - excess) <= 1e-9 * excess)
                found = s;
            else
                others += sum > excess / 2 && sum < 2 * excess;
        }
        misfit->state = found;
        if (found >= 0 && others <= CHANCE * 1.5 * excess * problem->scale[misfit->table])
            return true;
    }
    return false;
}

static mg_misfit of_total(const margent_result *result, const mg_flaw *flaw)
{
    const margent_problem *problem = result->problem;
    const mg_table_info *info = &problem->tables[flaw->table];
    if (flaw->kind != MG_FLAW_TOTAL || info->unit != MG_UNIT_COUNT || info->has_sigma)
        return (mg_misfit){0};
    bool above = flaw->stated.low > flaw->allowed.high;
    double high = above ? flaw->stated.low : flaw->allowed.low;
    double low = above ? flaw->allowed.high : flaw->stated.high;
    mg_misfit misfit = {MG_MISFIT_SUBTOTAL, above ? flaw->table : result->cause->table_with_total,
                        0, 0};
    if ((high - low) * problem->scale[flaw->table] > NOISE + 1e-6) {
        if (misfit.table >= 0 && find_subtotal(problem, high - low, &misfit)) return misfit;
        if (high > NEAR_RATIO * low + 1e-9) return (mg_misfit){.kind = MG_MISFIT_UNITS};
    }
    return (mg_misfit){.kind = flaw->stated.low == flaw->stated.high ? MG_MISFIT_TOTALS
                                                                     : MG_MISFIT_NONE};
}

static mg_misfit of_conflict(const margent_result *result)
{
    const mg_layout *layout = &result->problem->layout;
    for (int k = 0; k < result->conflict_count; k++)
        for (int i = 0, t = result->conflict[k]; i < layout->tables[t].arity; i++) {
            int v = mg_scope(layout, t)[i];
            mg_mismatch mismatch = result->problem->variables[v].mismatch;
            if (mismatch)
                return (mg_misfit){mismatch == MG_OTHER_BANDS ? MG_MISFIT_BANDS : MG_MISFIT_LABELS,
                                   t, v, 0};
        }
    mg_misfit gravest = {0};
    for (size_t i = 0; result->cause && i < result->cause->flaws.count && i < MG_LISTED_FLAWS;
         i++) {
        mg_misfit misfit = of_total(result, &result->cause->flaws.listed[i]);
        if (misfit.kind > gravest.kind) gravest = misfit;
    }
    return gravest;
}

mg_misfit mg_find_misfit(const margent_result *result)
{
    size_t votes[MG_MISFIT_KINDS] = {0};
    mg_misfit commonest = {0};
    if (!result->zones) return of_conflict(result);
    for (size_t z = 0; z < result->problem->zone_count; z++) {
        if (!result->zones[z].conflict_count) continue;
        mg_misfit misfit = of_conflict(&result->zones[z]);
        if (++votes[misfit.kind] >= votes[commonest.kind]) commonest = misfit;
    }
    return commonest;
}
