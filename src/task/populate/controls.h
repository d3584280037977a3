/* The targets counted in people, and what whole people can make of them. */
#ifndef MG_TASK_POPULATE_CONTROLS_H
#define MG_TASK_POPULATE_CONTROLS_H

#include "proof/targets.h"

typedef struct mg_control {
    bool known;
    mg_range ends;  /* as given */
    mg_range reach; /* no population lies outside it */
    /* The cell is a multiple of this: 1 for a count, and 0 if its features have no common step. */
    double step;
    /* The first and last multiples within the ends and the reach, or else the nearest. */
    mg_range nearest;
    double slack; /* a miss of this size is the tolerance's */
} mg_control;

typedef struct mg_controls {
    mg_control *cells;
    double nominal; /* the people in a share of 1 */
    mg_range
        totals; /* whole numbers; crossed if the range holds none. An exact total is rounded. */
} mg_controls;

margent_error mg_controls_init(margent_context *ctx, mg_pool *pool, const mg_targets *targets,
                               double nominal, double tolerance, mg_controls *controls);

/* Each of n people adds v to a sum, plus a multiple of the step between their values. So the sum is
 * n v plus such a multiple, which branch and bound never sees. Sets *found if that rules out a cell
 * of `table`, a sum or a mean within groups whose sizes an exact table or total gives. */
margent_error mg_find_off_lattice(margent_context *ctx, const mg_targets *targets,
                                  const mg_controls *controls, int table, size_t *cell,
                                  bool *found);

static inline double mg_control_miss(const mg_control *control, double value)
{
    return fabs(value - mg_nearest(control->ends, value));
}

static inline bool mg_control_is_met(const mg_control *control, double value)
{
    return mg_control_miss(control, value) <= control->slack;
}

/* Widens a range of the cell's values by the rounding of a sum that is not of whole numbers. */
static inline mg_range mg_control_widen(const mg_control *control, mg_range range)
{
    double margin = control->step == 1 ? 0 : control->slack / 2;
    return (mg_range){range.low - margin, range.high + margin};
}

/* The multiples on either side of a value, or the one that it is but for the slack. */
mg_range mg_control_around(const mg_control *control, double value);

#endif
