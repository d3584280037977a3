/* Whole-number populations that have given tables and stay close to their fit. */
#ifndef MG_TASK_POPULATE_POPULATION_H
#define MG_TASK_POPULATE_POPULATION_H

#include "proof/proof.h"
#include "task/problem.h"

typedef enum mg_population_status {
    MG_POPULATION_STOPPED, /* with options->repair there may be rows, not proved the closest */
    MG_POPULATION_FOUND,   /* it has the tables or, with options->repair, is the closest to them */
    MG_POPULATION_NEAR,    /* the search for the closest ended without a proof */
    MG_POPULATION_NONE     /* proved; `reason` says how */
} mg_population_status;

/* Starts as {0}. The caller frees `rows`. */
typedef struct mg_population {
    mg_population_status status;
    mg_rows rows; /* distinct and sorted; the weights are whole numbers */
    /* With options->repair: the weighted l1 distance from the population's counts to the given
     * ones, over the problem's total, and a bound below which no population of an allowed size
     * lies. An exact total is rounded. Otherwise 0. */
    double distance, lower_bound;
    char reason[256]; /* for a person, unless the status is FOUND or NEAR */
} mg_population;

/* Fails with a usage error if the problem has no total or the options do not suit a population.
 * It needs no fit, so call it first. */
margent_error mg_population_check(margent_context *ctx, const margent_problem *problem,
                                  const margent_options *options);

/* `fit` is the fit of the problem's cells or, if they were repaired, of `repaired`, and then
 * `repair_bound` is the proved lower bound on their distance; otherwise pass NULL and 0. With
 * `within_rounding`, shares stay within their last digit if they can. The result depends on
 * options->seed and the problem's zone label, and not on the number of threads.
 *
 * The search for an exact population goes on until it is decided or a limit is reached. The
 * search for the closest one ends after a fixed effort. If the options smooth, `repaired` has the
 * fit's cells, which are followed with a fixed effort, and only the held cells are exact. */
margent_error mg_populate(margent_context *ctx, const margent_problem *problem,
                          const margent_options *options, const mg_proof *fit,
                          const double *repaired, double repair_bound, bool within_rounding,
                          mg_population *population);

#endif
