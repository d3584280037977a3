/* Words for the reason why the tables of a conflict cannot all be right. */
#include "task/conflict/cause.h"

#include "io/write/figures.h"
#include "io/write/words.h"

enum { MOST_TERMS = 24 };

/* The end of `own` that faces `other`, as in "at most 4". */
static void put_end(mg_writer *writer, const margent_problem *problem, int table, mg_range own,
                    mg_range other)
{
    bool above = own.low > other.high;
    if (own.low < own.high) mg_put(writer, above ? "at least " : "at most ");
    mg_put_amount(writer, problem, table, above ? own.low : own.high,
                  above ? other.high : other.low);
}

static void put_cell_flaw(mg_writer *writer, const margent_problem *problem, const mg_flaw *flaw)
{
    mg_put_cell(writer, problem, flaw->table, flaw->cell);
    mg_put(writer, " is ");
    size_t cell = problem->layout.tables[flaw->table].first_cell + flaw->cell;
    if (mg_is_ratio(problem, cell)) {
        mg_put_ends(writer, problem, flaw->table, mg_given_ends(problem, cell), NAN);
        mg_put(writer, ", but that is out of reach");
        return;
    }
    put_end(writer, problem, flaw->table, flaw->stated, flaw->allowed);
    if (flaw->kind == MG_FLAW_EMPTY) {
        mg_put(writer, problem->records.count ? ", but no usable record is in that cell"
                       : problem->has_prior   ? ", but the prior has nothing in that cell"
                                              : ", but that combination is not possible");
    } else if (flaw->kind == MG_FLAW_CELL && isinf(flaw->allowed.high)) {
        mg_put(writer, ", but no cell can be negative");
    } else {
        mg_put(writer, flaw->kind == MG_FLAW_WEIGHTS ? ", but weights within the bounds give "
                                                     : ", but it can only be ");
        put_end(writer, problem, flaw->table, flaw->allowed, flaw->stated);
    }
}

static void put_total_flaw(mg_writer *writer, const margent_result *result, const mg_flaw *flaw)
{
    const margent_problem *problem = result->problem;
    const mg_table_info *table = &problem->tables[flaw->table];
    bool counts = table->unit == MG_UNIT_COUNT, exact = flaw->allowed.low == flaw->allowed.high;
    int other = counts && exact ? result->cause->table_with_total : -1;
    mg_put_label(writer, table->name);
    mg_put(writer, " adds up to ");
    put_end(writer, problem, flaw->table, flaw->stated, flaw->allowed);
    mg_put(writer, other >= 0 ? ", but " : counts || !exact ? ", but the total is " : ", not ");
    if (other >= 0) {
        mg_put_label(writer, problem->tables[other].name);
        mg_put(writer, " adds up to ");
    }
    put_end(writer, problem, flaw->table, flaw->allowed, flaw->stated);
}

static void put_margin_flaw(mg_writer *writer, const margent_problem *problem, const mg_flaw *flaw)
{
    const int tables[] = {flaw->table, flaw->other};
    const mg_range ends[] = {flaw->stated, flaw->allowed};
    mg_put_states(writer, problem, flaw->scope, flaw->arity, flaw->cell);
    for (int i = 0, side = flaw->other < flaw->table; i < 2; i++, side = !side) {
        mg_put(writer, i ? " but " : " is ");
        put_end(writer, problem, tables[side], ends[side], ends[!side]);
        mg_put(writer, " in ");
        mg_put_label(writer, problem->tables[tables[side]].name);
    }
}

/* The cell's figure, or the end of its range that the weight counts on. */
static void put_term(mg_writer *writer, const margent_problem *problem, int table, size_t cell,
                     double weight)
{
    const mg_table_info *info = &problem->tables[table];
    size_t at = problem->layout.tables[table].first_cell + cell;
    mg_range ends = mg_given_ends(problem, at);
    double size =
        !info->of ? 1 : problem->scale[table] / (info->unit == MG_UNIT_SUM ? problem->total : 1);
    mg_putf(writer, "    %s%s for ", weight > 0 ? "+" : "", mg_figure(weight / size).text);
    if (info->is_control || info->of_persons) {
        mg_put(writer, info->of_persons ? "each person of the " : "a household of the ");
    } else if (info->of) {
        mg_put(writer, "each unit of ");
        mg_put_label(writer, info->of);
        if (mg_is_ratio(problem, at))
            mg_putf(writer, " above %s", mg_figure(problem->ratios[at].mean * size).text);
        mg_put(writer, ", by ");
    }
    mg_put_cell(writer, problem, table, cell);
    mg_put(writer, ends.low == ends.high ? " (" : weight > 0 ? " (at least " : " (at most ");
    mg_put_amount(writer, problem, table, weight > 0 ? ends.low : ends.high, 0);
    mg_put(writer, ")\n");
}

static bool weighs(const margent_result *result, int table, double sign)
{
    const mg_table *shape = &result->problem->layout.tables[table];
    const double *points = result->cause->points.weights;
    for (size_t c = shape->first_cell; c < shape->first_cell + shape->cell_count; c++)
        if (sign * (points ? points : result->conflict_weights)[c] > 1e-12) return true;
    return false;
}

/* Figures of persons that all pull one way, against those of households. */
static void put_want(mg_writer *writer, const margent_result *result)
{
    const margent_problem *problem = result->problem;
    bool more = false, fewer = false;
    for (int t = 0; t < problem->layout.table_count; t++) {
        more |= problem->tables[t].of_persons && weighs(result, t, 1);
        fewer |= problem->tables[t].of_persons && weighs(result, t, -1);
    }
    if (more == fewer) return;
    mg_put(writer, problem->zone_label ? "  Zone " : "  The area");
    if (problem->zone_label) mg_put_label(writer, problem->zone_label);
    mg_put(writer, more ? " wants more " : " wants fewer ");
    for (int t = 0, listed = 0; t < problem->layout.table_count; t++) {
        if (!problem->tables[t].of_persons || !weighs(result, t, more ? 1 : -1)) continue;
        if (listed++) mg_put(writer, " and ");
        if (!problem->tables[t].is_control) mg_put(writer, "persons in ");
        mg_put_label(writer, problem->tables[t].name);
    }
    mg_put(writer, more ? " than its households can hold.\n" : " than its households must have.\n");
}

static void put_terms(mg_writer *writer, const margent_result *result)
{
    size_t terms = 0;
    mg_putf(writer, "  To see why, give each %s these points:\n",
            result->problem->persons.first ? "household" : "member of a population");
    for (int k = 0; k < result->conflict_count; k++) {
        const mg_table *table = &result->problem->layout.tables[result->conflict[k]];
        for (size_t i = 0, c = table->first_cell; i < table->cell_count; i++, c++)
            if (result->cause->flaws.marked[c] && terms++ < MOST_TERMS)
                put_term(writer, result->problem, result->conflict[k], i,
                         result->cause->points.weights[c]);
    }
    if (terms > MOST_TERMS)
        mg_putf(writer, "    and so on, for %zu more cells\n", terms - MOST_TERMS);
}

static void put_scores(mg_writer *writer, const margent_result *result)
{
    const margent_problem *problem = result->problem;
    double total = problem->total, claimed = result->cause->points.claimed,
           reachable = result->cause->points.reachable;
    if (fabs(reachable) < 1e-12 * claimed) reachable = 0;
    bool exact = problem->totals.high == 0; /* otherwise no average is known */
    for (int k = 0; exact && k < result->conflict_count; k++)
        if (problem->scale[result->conflict[k]] != total) total = NAN;
    if (exact)
        mg_putf(writer, "  %s more than %s, but these tables need an average of %s%s",
                mg_has_weight_bounds(result) ? "No weights within the bounds give an average of"
                : problem->records.count     ? "No record can score"
                : problem->has_prior         ? "Nobody in the prior can score"
                                             : "Nobody can score",
                mg_figure_beside(reachable, claimed).text,
                mg_figure_beside(claimed, reachable).text, isnan(total) ? "" : ":\n");
    else if (isnan(total))
        total = 1;
    if (!isnan(total))
        mg_putf(writer, "  %s%s points in all, where at most %s are possible",
                exact ? "" : "These tables need ",
                mg_figure_beside(claimed * total, reachable * total).text,
                mg_figure_beside(reachable * total, claimed * total).text);
    mg_put(writer, ".\n");
}

void mg_put_cause(mg_writer *writer, const margent_result *result)
{
    if (!result->cause) return;
    const mg_flaws *flaws = &result->cause->flaws;
    if (!flaws->count || flaws->worst.kind == MG_FLAW_CELL) put_want(writer, result);
    for (size_t i = 0; i < flaws->count && i < MG_LISTED_FLAWS; i++) {
        const mg_flaw *flaw = &flaws->listed[i];
        mg_put(writer, "  ");
        if (flaw->kind == MG_FLAW_TOTAL)
            put_total_flaw(writer, result, flaw);
        else if (flaw->kind == MG_FLAW_MARGIN)
            put_margin_flaw(writer, result->problem, flaw);
        else
            put_cell_flaw(writer, result->problem, flaw);
        mg_put(writer, ".\n");
    }
    if (flaws->count > MG_LISTED_FLAWS)
        mg_putf(writer, "  And %zu more like these.\n", flaws->count - MG_LISTED_FLAWS);
    if (!result->cause->points.weights) return;
    put_terms(writer, result);
    put_scores(writer, result);
}
