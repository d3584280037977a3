/* The public view of a problem. */
#include "margent/problem.h"

#include <math.h>
#include <stdlib.h>

#include "io/read/label.h"

void margent_problem_free(margent_problem *problem)
{
    if (problem && !problem->is_share) {
        mg_layout_free(&problem->layout);
        mg_features_free(&problem->features);
        for (size_t z = 0; z < problem->zone_count; z++)
            mg_features_free(&problem->zones[z].features);
        mg_network_free(&problem->base);
        mg_rows_free(&problem->distinct);
        mg_pool_free(&problem->pool);
    }
    free(problem);
}

margent_error margent_problem_share(margent_context *ctx, const margent_problem *problem,
                                    size_t part, size_t parts, margent_problem **share)
{
    MG_CHARGE_TO(ctx);
    size_t zones = problem->zone_count;
    *share = NULL;
    if (mg_tying_level(problem))
        return mg_fail(ctx, MARGENT_ERROR_USAGE,
                       "a share would part zones that a table ties; use margent_batch_open()");
    if (part >= parts || parts > zones)
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "%zu zones have no part %zu of %zu", zones, part,
                       parts);
    *share = malloc(sizeof **share);
    if (!*share) return mg_out_of_memory(ctx);
    size_t first = zones * part / parts;
    **share = *problem;
    (*share)->is_share = true;
    (*share)->zones += first;
    (*share)->zone_count = zones * (part + 1) / parts - first;
    return MARGENT_OK;
}

static bool within(int index, int count)
{
    return index >= 0 && index < count;
}

int margent_problem_variable_count(const margent_problem *problem)
{
    return problem->layout.variable_count;
}

const char *margent_problem_variable_name(const margent_problem *problem, int variable)
{
    return within(variable, problem->layout.variable_count) ? problem->variables[variable].name
                                                            : NULL;
}

int margent_problem_state_count(const margent_problem *problem, int variable)
{
    return within(variable, problem->layout.variable_count) ? problem->layout.states[variable] : 0;
}

const char *margent_problem_state_name(const margent_problem *problem, int variable, int state)
{
    return within(state, margent_problem_state_count(problem, variable))
               ? problem->variables[variable].states[state]
               : NULL;
}

margent_error margent_problem_find_variable(margent_context *ctx, const margent_problem *problem,
                                            const char *label, int *variable)
{
    return mg_find_variable(ctx, problem->variables, problem->layout.variable_count, label,
                            variable);
}

margent_error margent_problem_find_state(margent_context *ctx, const margent_problem *problem,
                                         int variable, const char *label, int *state)
{
    if (!within(variable, problem->layout.variable_count))
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "there is no variable %d", variable);
    return mg_find_state(ctx, &problem->variables[variable], problem->layout.states[variable],
                         label, state);
}

int margent_problem_table_count(const margent_problem *problem)
{
    return problem->layout.table_count;
}

const char *margent_problem_table_name(const margent_problem *problem, int table)
{
    return within(table, problem->layout.table_count) ? problem->tables[table].name : NULL;
}

margent_unit margent_problem_table_unit(const margent_problem *problem, int table)
{
    static const margent_unit units[] = {[MG_UNIT_COUNT] = MARGENT_COUNT,
                                         [MG_UNIT_PROBABILITY] = MARGENT_PROBABILITY,
                                         [MG_UNIT_PERCENT] = MARGENT_PERCENT,
                                         [MG_UNIT_MEAN] = MARGENT_MEAN,
                                         [MG_UNIT_SUM] = MARGENT_SUM};
    return within(table, problem->layout.table_count) ? units[problem->tables[table].unit]
                                                      : MARGENT_COUNT;
}

const int *margent_problem_table_scope(const margent_problem *problem, int table, int *arity)
{
    bool exists = within(table, problem->layout.table_count);
    *arity = exists ? problem->layout.tables[table].arity : 0;
    return exists ? mg_scope(&problem->layout, table) : NULL;
}

size_t margent_problem_cell_count(const margent_problem *problem, int table)
{
    return within(table, problem->layout.table_count) ? problem->layout.tables[table].cell_count
                                                      : 0;
}

double margent_problem_cell(const margent_problem *problem, int table, size_t cell)
{
    if (problem->zone_count || cell >= margent_problem_cell_count(problem, table)) return NAN;
    const mg_table_info *info = &problem->tables[table];
    if (problem->total == 0 && info->unit == MG_UNIT_COUNT && !info->level &&
        !problem->scale[table])
        return 0;
    size_t c = problem->layout.tables[table].first_cell + cell;
    return isnan(problem->p[c]) ? NAN : mg_given_ends(problem, c).low * problem->scale[table];
}

void margent_problem_cell_range(const margent_problem *problem, int table, size_t cell, double *low,
                                double *high)
{
    *low = *high = margent_problem_cell(problem, table, cell);
    if (!isnan(*low) || problem->zone_count || cell >= margent_problem_cell_count(problem, table))
        return;
    size_t c = problem->layout.tables[table].first_cell + cell;
    mg_range ends = mg_given_ends(problem, c);
    *low = isinf(ends.low) ? ends.low : ends.low * problem->scale[table];
    *high = isinf(ends.high) ? ends.high : ends.high * problem->scale[table];
}

double margent_problem_total(const margent_problem *problem)
{
    return problem->total;
}

int margent_problem_note_count(const margent_problem *problem)
{
    return problem->note_count;
}

const char *margent_problem_note(const margent_problem *problem, int note)
{
    return within(note, problem->note_count) ? problem->notes[note] : NULL;
}

const char *margent_problem_zone_column(const margent_problem *problem)
{
    return problem->zone_column;
}

size_t margent_problem_zone_count(const margent_problem *problem)
{
    return problem->zone_count;
}

const margent_problem *margent_problem_zone(const margent_problem *problem, size_t zone)
{
    return zone < problem->zone_count ? &problem->zones[zone] : NULL;
}

const char *margent_problem_zone_label(const margent_problem *problem, size_t zone)
{
    return zone < problem->zone_count ? problem->zones[zone].zone_label : NULL;
}
