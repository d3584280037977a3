/* What the writers agree on about a result. */
#ifndef MG_IO_WRITE_VIEW_H
#define MG_IO_WRITE_VIEW_H

#include <float.h>
#include <math.h>

#include "io/write/number.h"
#include "task/result.h"
#include "task/vacant.h"

static inline bool mg_has_zones(const margent_problem *problem)
{
    return problem->zones && !problem->zone_label;
}

/* A result without zones counts as its own single zone. */
static inline size_t mg_zone_count(const margent_result *result)
{
    return result->zones ? result->problem->zone_count : 1;
}

static inline const margent_result *mg_zone(const margent_result *result, size_t zone)
{
    return result->zones ? &result->zones[zone] : result;
}

static inline double mg_loosest_tolerance(const margent_result *result)
{
    double tolerance = 0;
    for (size_t z = 0; z < mg_zone_count(result); z++)
        tolerance = fmax(tolerance, mg_zone(result, z)->options.tolerance);
    return tolerance;
}

static inline bool mg_is_answer(margent_status status)
{
    return status == MARGENT_CONSISTENT || status == MARGENT_REPAIRED ||
           status == MARGENT_APPROXIMATE || status == MARGENT_NEAR || status == MARGENT_SMOOTHED;
}

static inline bool mg_is_answered(const margent_result *result)
{
    return mg_is_answer(result->status);
}

static inline bool mg_has_weight_bounds(const margent_result *result)
{
    return result->options.weight_low > 0 || isfinite(result->options.weight_high) ||
           mg_has_limits(&result->options);
}

/* The input's unit: counts if there is a total, and percentages if every table has them. */
static inline double mg_common_scale(const margent_problem *problem)
{
    if (!isnan(problem->total)) return problem->total;
    for (int t = 0; t < problem->layout.table_count; t++)
        if (problem->tables[t].unit != MG_UNIT_PERCENT) return 1;
    return 100;
}

/* The total of the answer. It is the problem's, unless that is a range; NaN if there is none. */
static inline double mg_answer_total(const margent_result *result)
{
    const margent_problem *problem = result->problem;
    if (problem->totals.high == 0) return problem->total;
    double people = 0;
    for (size_t r = 0; r < result->population.count; r++) people += result->population.weight[r];
    if (people > 0) return people;
    if (!mg_proof_has_witness(&result->proof)) return mg_is_vacant(problem, result->task) ? 0 : NAN;
    double total = problem->total * mg_proof_total(&result->proof);
    /* The rows' weights must add up to it, however far below the nominal total it is. */
    return mg_tidy(total,
                   fmin(result->options.tolerance, 1e-9) * fmin(1e-3 * problem->total, total / 10));
}

/* A run that was cut short shows its best so far. A zone does not, because its rows could not be
 * told from the answers around them. */
static inline bool mg_shows_distribution(const margent_result *result)
{
    return mg_is_answered(result) ||
           (result->status != MARGENT_INCONSISTENT && !result->problem->zone_label);
}

static inline bool mg_shows_population(const margent_result *zone)
{
    bool best_so_far =
        zone->status == MARGENT_UNDECIDED && zone->repaired && zone->population.count;
    return zone->task == MARGENT_POPULATE && (mg_is_answered(zone) || best_so_far);
}

/* Over a user's oracle the network is only a part of the distribution. */
static inline bool mg_shows_network(const margent_result *result)
{
    return mg_network_exists(&result->proof.network) && !result->problem->user_oracle &&
           mg_shows_distribution(result);
}

/* A plain model's factors are its multipliers already. */
static inline bool mg_shows_multipliers(const margent_result *result)
{
    mg_targets targets = mg_problem_targets(result->problem);
    return result->proof.multipliers && result->task == MARGENT_FIT && mg_is_answered(result) &&
           (mg_space_is_listed(&targets.space) || !mg_targets_are_plain(&targets) ||
            result->status == MARGENT_SMOOTHED);
}

/* The cells after a repair, which are the given ones if they needed none. NULL if none was asked
 * for or found. */
static inline const double *mg_repaired_cells(const margent_result *result)
{
    if (result->zones || !mg_shows_distribution(result)) return NULL;
    if (result->repaired) return result->repaired;
    bool asked = result->task == MARGENT_REPAIR || result->options.repair;
    return asked && mg_is_answered(result) ? result->problem->p : NULL;
}

/* What a repair added to a cell, or 0 if that is within the tolerance. */
static inline double mg_change(const margent_result *result, size_t cell)
{
    const double *repaired = mg_repaired_cells(result);
    mg_targets given = mg_problem_targets(result->problem);
    double change = repaired && !isnan(repaired[cell]) ? mg_miss(&given, cell, repaired[cell]) : 0;
    return fabs(change) > result->options.tolerance ? change : 0;
}

/* How far a probability may move for the sake of a shorter number. The moves of all cells together
 * must not show in a repair's distance, in which a cell with a small sigma counts for more. */
static inline double mg_slack(const margent_result *result, double sigma)
{
    double slack = fmin(1e-3 * result->options.tolerance, 1e-12);
    if (!(sigma > 0 && result->distance > 0)) return slack;
    return fmin(slack,
                1e-7 * result->distance * sigma / (double)result->problem->layout.cell_count);
}

/* Rounding noise alone, as from dividing by the total and multiplying again. */
static inline double mg_denoise(double x)
{
    return mg_tidy(x, 2 * DBL_EPSILON * fabs(x));
}

/* The totals that are allowed, in counts. */
static inline mg_range mg_total_range(const margent_problem *problem)
{
    double total = problem->total;
    if (problem->totals.high == 0) return (mg_range){total, total};
    return (mg_range){mg_denoise(problem->totals.low * total),
                      mg_denoise(problem->totals.high * total)};
}

static inline const char *mg_moment_name(mg_unit unit)
{
    return unit == MG_UNIT_SUM ? "sum" : "mean";
}

/* A repaired cell in the unit that `scale` gives. */
static inline double mg_repaired_value(const margent_result *result, size_t cell, double scale)
{
    double p = mg_repaired_cells(result)[cell], given = result->problem->p[cell];
    double slack = mg_slack(result, result->problem->sigma[cell]);
    if (mg_is_ratio(result->problem, cell) && !isnan(p)) {
        double mean = result->problem->ratios[cell].mean;
        double mass = result->masses ? result->masses[cell] : 0;
        if (fabs(p) <= slack || mass <= 0) return mg_denoise(mean * scale);
        return mg_tidy((mean + p / mass) * scale, slack * scale);
    }
    if (given >= 0 && fabs(p - given) <= slack) return mg_denoise(given * scale);
    return mg_tidy(p * scale, slack * scale);
}

#endif
