/* Random small problems with everything that a target can be: exact, ranged or unknown, a count or
 * a moment, held or with a sigma, under a total that is exact or a range. */
#ifndef TESTS_COMMON_GENERAL_H
#define TESTS_COMMON_GENERAL_H

#include "base/random.h"
#include "task/problem.h"

/* The bits of `kinds`. Without GENERAL_NOISE, a distribution without zeros has the targets. */
enum {
    GENERAL_RANGES = 1,
    GENERAL_MOMENTS = 2,
    GENERAL_TOTALS = 4,
    GENERAL_NOISE = 8,
    GENERAL_SIGMAS = 16,
    GENERAL_RECORDS = 32, /* the space is some of the assignments, with weights */
    GENERAL_FEW_ROWS = 64 /* the targets come from a distribution on a few assignments instead */
};

margent_problem *general_problem(margent_context *ctx, mg_random *random, int kinds);

/* Every assignment of the space, with its measure as its weight. The caller frees them. */
mg_rows listed_space(margent_context *ctx, const mg_targets *targets);

/* The fit at one total by the plainest method: one potential at a time, each by bisection. Gives a
 * probability per row of `space`, and returns the dual's value, which bounds the relative entropy.
 */
double plain_fit(const mg_targets *targets, const mg_rows *space, double total,
                 double *probabilities);

#endif
