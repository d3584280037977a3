#include "io/write/words.h"

#include <string.h>

#include "io/write/figures.h"

enum { MOST_NAMED_TABLES = 12 };

void mg_put_states(mg_writer *writer, const margent_problem *problem, const int *scope, int arity,
                   size_t cell)
{
    size_t stride = (size_t)mg_scope_cells(problem->layout.states, scope, arity);
    if (!arity) mg_put(writer, "the total");
    for (int i = 0; i < arity; i++) {
        const mg_variable *variable = &problem->variables[scope[i]];
        stride /= (size_t)problem->layout.states[scope[i]];
        if (i) mg_put(writer, ", ");
        mg_put_label(writer, variable->name);
        mg_put(writer, "=");
        mg_put_label(writer, variable->states[cell / stride]);
        cell %= stride;
    }
}

void mg_put_cell(mg_writer *writer, const margent_problem *problem, int table, size_t cell)
{
    const mg_layout *layout = &problem->layout;
    const char *heading = problem->tables[table].heading;
    int arity = layout->tables[table].arity;
    if (heading) {
        mg_put_label(writer, heading);
        if (arity) mg_put(writer, " for ");
    }
    if (arity || !heading) mg_put_states(writer, problem, mg_scope(layout, table), arity, cell);
    if (heading && !strcmp(heading, problem->tables[table].name)) return;
    mg_put(writer, " in ");
    mg_put_label(writer, problem->tables[table].name);
}

void mg_put_amount(mg_writer *writer, const margent_problem *problem, int table, double p,
                   double other)
{
    double scale = problem->scale[table];
    mg_put(writer, mg_figure_beside(p * scale, other * scale).text);
    if (problem->tables[table].unit == MG_UNIT_PERCENT) mg_put(writer, "%");
}

void mg_put_ends(mg_writer *writer, const margent_problem *problem, int table, mg_range ends,
                 double other)
{
    if (isinf(ends.low) || isinf(ends.high)) {
        mg_put(writer, isinf(ends.low) ? "at most " : "at least ");
    } else if (ends.low < ends.high) {
        mg_put_amount(writer, problem, table, ends.low, ends.high);
        mg_put(writer, " to ");
        other = ends.low;
    }
    double end = isinf(ends.high) ? ends.low : ends.high;
    mg_put_amount(writer, problem, table, end, isnan(other) ? end : other);
}

void mg_put_separator(mg_writer *writer, size_t index, size_t count)
{
    if (index) mg_put(writer, index + 1 == count ? " and " : ", ");
}

bool mg_is_in_conflict(const margent_result *result, int table)
{
    int low = 0, high = result->conflict_count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (result->conflict[middle] < table)
            low = middle + 1;
        else
            high = middle;
    }
    return low < result->conflict_count && result->conflict[low] == table;
}

void mg_put_conflict(mg_writer *writer, const margent_result *result)
{
    size_t count = (size_t)result->conflict_count;
    size_t named = count <= MOST_NAMED_TABLES ? count : MOST_NAMED_TABLES - 2;
    for (size_t i = 0; i < named; i++) {
        mg_put_separator(writer, i, count);
        mg_put_label(writer, result->problem->tables[result->conflict[i]].name);
    }
    if (named < count) mg_putf(writer, " and %zu more tables", count - named);
}

static void put_subject(mg_writer *writer, const margent_result *result)
{
    const margent_problem *problem = result->problem;
    bool bounded = mg_has_weight_bounds(result);
    if (problem->records.count)
        mg_put(writer, bounded ? "weighting of the records within the weight bounds"
                               : "weighting of the records");
    else if (problem->has_prior)
        mg_put(writer, "distribution on the prior's cells");
    else if (mg_network_exists(&problem->base))
        mg_put(writer, "distribution on the possible combinations");
    else
        mg_put(writer, "distribution");
}

void mg_put_impossibility(mg_writer *writer, const margent_result *result)
{
    mg_put(writer, "no ");
    put_subject(writer, result);
    mg_put(writer, " has ");
    if (result->lower_bound == INFINITY) mg_put(writer, "the held cells of ");
    int count = result->conflict_count;
    mg_put(writer, !count       ? "all these tables"
                   : count == 1 ? "the table "
                   : count == 2 ? "both "
                                : "all of ");
    mg_put_conflict(writer, result);
    mg_put(writer, ".");
}

static void put_consistent(mg_writer *writer, const margent_result *result)
{
    int tables = result->problem->layout.table_count;
    mg_put(writer, "Consistent: ");
    if (result->task == MARGENT_POPULATE) {
        mg_put(writer, "a whole-number population");
    } else if (result->task == MARGENT_FIT && !result->problem->records.count) {
        mg_put(writer, result->problem->has_prior ? "the fit closest to the prior"
                                                  : "the maximum-entropy fit");
    } else {
        mg_put(writer, "a ");
        put_subject(writer, result);
    }
    if (tables <= 2)
        mg_put(writer, tables == 1 ? " has this table" : " has both tables");
    else
        mg_putf(writer, " has all %d tables", tables);
    mg_put(writer, result->task == MARGENT_REPAIR ? ", so they need no repair." : ".");
}

static void put_repaired(mg_writer *writer, const margent_result *result)
{
    const margent_problem *problem = result->problem;
    bool counts = true;
    for (int t = 0; t < problem->layout.table_count; t++)
        counts &= problem->scale[t] == problem->total;
    mg_putf(writer, "Repaired: the closest %s at %s distance %s",
            result->task == MARGENT_POPULATE ? "population is"
            : result->within_rounding        ? "consistent tables within the rounding are"
                                             : "consistent tables are",
            mg_norm_name(result->options.norm), mg_figure(result->distance).text);
    if (problem->noisy)
        mg_put(writer, " (in standard errors)");
    else if (counts)
        mg_putf(writer, " (%s in counts)", mg_figure(result->distance * problem->total).text);
    mg_put(writer, ".");
}

static void put_zones(mg_writer *writer, const margent_result *result)
{
    static const char *const states[] = {[MARGENT_UNDECIDED] = "undecided",
                                         [MARGENT_CONSISTENT] = "consistent",
                                         [MARGENT_INCONSISTENT] = "inconsistent",
                                         [MARGENT_REPAIRED] = "repaired",
                                         [MARGENT_APPROXIMATE] = "approximate",
                                         [MARGENT_NO_POPULATION] =
                                             "without a whole-number population",
                                         [MARGENT_NEAR] = "near",
                                         [MARGENT_SMOOTHED] = "smoothed"};
    enum { STATUSES = sizeof states / sizeof *states };
    size_t counts[STATUSES] = {0}, kinds = 0, zones = mg_zone_count(result);
    for (size_t z = 0; z < zones; z++) kinds += !counts[mg_zone(result, z)->status]++;
    mg_putf(writer, "Of %zu zone%s, ", zones, mg_plural(zones));
    for (size_t s = 0, listed = 0; s < STATUSES; s++) {
        if (!counts[s]) continue;
        mg_put_separator(writer, listed++, kinds);
        mg_putf(writer, "%zu %s %s", counts[s], counts[s] == 1 ? "is" : "are", states[s]);
    }
    mg_put(writer, ".");
}

void mg_put_verdict(mg_writer *writer, const margent_result *result)
{
    if (result->zones) {
        put_zones(writer, result);
        return;
    }
    switch (result->status) {
    case MARGENT_CONSISTENT:
        put_consistent(writer, result);
        break;
    case MARGENT_INCONSISTENT:
        mg_put(writer, "Inconsistent: ");
        mg_put_impossibility(writer, result);
        break;
    case MARGENT_REPAIRED:
        put_repaired(writer, result);
        break;
    case MARGENT_APPROXIMATE:
        mg_putf(writer, "Approximate: a sampled fit, whose cells have standard errors up to %s.",
                mg_significant(result->standard_error, 2).text);
        break;
    case MARGENT_NO_POPULATION:
        mg_put(writer, "No population: a distribution has these tables, but no whole numbers do.");
        break;
    case MARGENT_NEAR:
        mg_putf(writer, "Near: a population at a distance of %s, and none is nearer than %s.",
                mg_significant(result->distance, 6).text,
                mg_significant(result->lower_bound, 6).text);
        break;
    case MARGENT_SMOOTHED:
        mg_putf(writer, "Smoothed: the miss is traded against entropy, with a strength of %s.",
                mg_significant(result->smoothing, 3).text);
        break;
    case MARGENT_UNDECIDED:
        mg_put(writer, "Undecided: ");
        mg_put_label(writer, result->reason ? result->reason : "a limit was reached");
        mg_put(writer, ".");
        break;
    }
}
