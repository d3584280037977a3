#include "io/write/figures.h"

#include <string.h>

#include "io/write/ranges.h"
#include "io/write/view.h"
#include "margent/result.h"

const mg_figure_name MG_FIGURE_NAMES[MG_FIGURE_COUNT] = {
    [MG_TOTAL] = {"total", "Total"},
    [MG_MAX_ERROR] = {"max_error", "Largest error in a cell"},
    [MG_STANDARD_ERROR] = {"standard_error", "Largest standard error"},
    [MG_ENTROPY] = {"entropy", "Entropy (nats)"},
    [MG_DISTANCE] = {"distance", "Distance"},
    [MG_LOWER_BOUND] = {"lower_bound", "Proved least distance"},
    [MG_SMOOTHING] = {"smoothing", "Strength of the smoothing"},
    [MG_DEVIANCE] = {"deviance", "Deviance"},
    [MG_DF] = {"df", "Degrees of freedom"},
    [MG_P_VALUE] = {"p_value", "p-value"},
    [MG_SUPPORT_SIZE] = {"support_size", "Rows in the support"},
    [MG_POPULATION_SIZE] = {"population_size", "Population"},
    [MG_EFFECTIVE_SAMPLE_SIZE] = {"effective_sample_size", "Effective sample size"},
    [MG_DESIGN_EFFECT] = {"design_effect", "Design effect"},
    [MG_MIN_WEIGHT] = {"min_weight", "Least weight"},
    [MG_MAX_WEIGHT] = {"max_weight", "Greatest weight"},
    [MG_DISCLOSED] = {"disclosed", "Cells given away"},
};

const char *mg_task_name(margent_task task)
{
    static const char *const names[] = {"check", "repair", "fit", "support", "populate", "bounds"};
    return names[task];
}

const char *mg_norm_name(margent_norm norm)
{
    return norm == MARGENT_NORM_L1 ? "l1" : "l2";
}

/* Kish's effective sample size is (sum w)^2 / sum w^2, and his design effect the count over it. */
static void weight_figures(const double *weights, size_t count, double *figures)
{
    double sum = 0, squares = 0, least = INFINITY, most = 0;
    for (size_t r = 0; r < count; r++) {
        sum += weights[r];
        squares += weights[r] * weights[r];
        if (weights[r] < least) least = weights[r];
        if (weights[r] > most) most = weights[r];
    }
    figures[MG_EFFECTIVE_SAMPLE_SIZE] = sum * sum / squares;
    figures[MG_DESIGN_EFFECT] = (double)count * squares / (sum * sum);
    figures[MG_MIN_WEIGHT] = least;
    figures[MG_MAX_WEIGHT] = most;
}

static double population_size(const margent_result *result)
{
    double size = 0;
    for (size_t z = 0; z < mg_zone_count(result); z++) {
        const margent_result *zone = mg_zone(result, z);
        if (!mg_shows_distribution(zone)) continue;
        for (size_t r = 0; r < zone->population.count; r++) size += zone->population.weight[r];
    }
    return size > 0 ? size : NAN;
}

void mg_figures(const margent_result *result, double figures[static MG_FIGURE_COUNT])
{
    for (int f = 0; f < MG_FIGURE_COUNT; f++) figures[f] = NAN;
    if (!result->zones) figures[MG_TOTAL] = mg_answer_total(result);
    figures[MG_MAX_ERROR] = result->max_error;
    figures[MG_STANDARD_ERROR] = result->standard_error;
    figures[MG_SMOOTHING] = result->smoothing;
    figures[MG_DEVIANCE] = result->deviance;
    figures[MG_DF] = result->df;
    figures[MG_P_VALUE] = result->p_value;
    figures[MG_ENTROPY] = result->entropy;
    figures[MG_DISTANCE] = result->distance;
    figures[MG_LOWER_BOUND] = result->lower_bound;
    figures[MG_POPULATION_SIZE] = population_size(result);
    figures[MG_DISCLOSED] = mg_disclosed(result);
    if (!mg_shows_distribution(result)) return;
    if (result->record_weights)
        weight_figures(result->record_weights, result->problem->records.count, figures);
    else if (result->proof.rows.count)
        figures[MG_SUPPORT_SIZE] = (double)result->proof.rows.count;
}

bool mg_is_rounding_at_fault(const margent_result *result)
{
    bool within = false;
    for (size_t z = 0; z < mg_zone_count(result); z++) {
        const margent_result *zone = mg_zone(result, z);
        if (!zone->within_rounding && zone->status == MARGENT_INCONSISTENT) return false;
        within |= zone->within_rounding;
    }
    return within;
}

double margent_result_figure(const margent_result *result, const char *name)
{
    if (!strcmp(name, "seconds")) return result->seconds;
    if (!strcmp(name, "oracle_calls")) return (double)result->oracle_calls;
    if (!strcmp(name, "tolerance")) return mg_loosest_tolerance(result);
    if (!strcmp(name, "within_rounding")) return mg_is_rounding_at_fault(result);
    double figures[MG_FIGURE_COUNT];
    mg_figures(result, figures);
    for (int f = 0; f < MG_FIGURE_COUNT; f++)
        if (!strcmp(name, MG_FIGURE_NAMES[f].key)) return figures[f];
    return NAN;
}

const int *margent_result_conflict(const margent_result *result, int *count)
{
    *count = result->conflict_count;
    return result->conflict;
}

const margent_result *margent_result_zone(const margent_result *result, size_t zone)
{
    return result->zones && zone < result->problem->zone_count ? &result->zones[zone] : NULL;
}
