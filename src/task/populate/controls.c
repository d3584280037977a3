#include "task/populate/controls.h"

static const double ROUNDING = 1e-14; /* relative, of a count that was divided by the total */
static const double FINEST_STEP = 1e-6, MOST_SLACK = 1e-3;

/* Euclid's algorithm on reals. Below FINEST_STEP, it has found no common step. */
static double common_step(double step, double value)
{
    double largest = fmax(step, value);
    while (value >= FINEST_STEP / 8) {
        double rest = fabs(remainder(step, value));
        step = value;
        value = rest;
    }
    return largest / round(largest / step);
}

/* Sets each cell's step, and its reach for one person. */
static void measure_features(const mg_sparse *matrix, mg_control *cells)
{
    for (size_t i = 0; i < matrix->entry_count; i++) {
        mg_control *cell = &cells[matrix->entries[i].row];
        double value = matrix->entries[i].value;
        bool first = cell->reach.low == cell->reach.high;
        cell->step = first ? fabs(value) : common_step(cell->step, fabs(value));
        cell->reach = (mg_range){fmin(cell->reach.low, value), fmax(cell->reach.high, value)};
    }
    for (size_t i = 0; i < matrix->entry_count; i++) {
        mg_control *cell = &cells[matrix->entries[i].row];
        double value = matrix->entries[i].value;
        if (cell->step < FINEST_STEP || fabs(remainder(value, cell->step)) > ROUNDING * fabs(value))
            cell->step = 0;
    }
}

mg_range mg_control_around(const mg_control *control, double value)
{
    double step = control->step;
    if (step == 0) return (mg_range){value, value};
    return (mg_range){step * floor((value + control->slack) / step),
                      step * ceil((value - control->slack) / step)};
}

static double in_people(double share, double nominal)
{
    double people = share * nominal;
    return fabs(people - round(people)) <= ROUNDING * fabs(people) ? round(people) : people;
}

margent_error mg_controls_init(margent_context *ctx, mg_pool *pool, const mg_targets *targets,
                               double nominal, double tolerance, mg_controls *controls)
{
    const mg_layout *layout = targets->layout;
    double slack = fmin(tolerance * nominal, MOST_SLACK) + 1e-15 * nominal;
    mg_range totals = {ceil(targets->totals.low * nominal - slack),
                       floor(targets->totals.high * nominal + slack)};
    if (mg_total_is_fixed(targets)) totals = (mg_range){round(nominal), round(nominal)};
    totals.low = fmax(1, totals.low);
    *controls = (mg_controls){MG_NEW(pool, mg_control, layout->cell_count), nominal, totals};
    MG_TRY(mg_pool_check(ctx, pool));
    if (layout->features) measure_features(&layout->features->matrix, controls->cells);
    for (size_t c = 0; c < layout->cell_count; c++) {
        mg_control *cell = &controls->cells[c];
        if (!layout->features) *cell = (mg_control){.step = 1, .reach = {0, 1}};
        mg_range ends = mg_ends(targets, c);
        cell->known = mg_is_known(targets, c);
        cell->ends = (mg_range){in_people(ends.low, nominal), in_people(ends.high, nominal)};
        cell->reach = (mg_range){cell->reach.low * totals.high, cell->reach.high * totals.high};
        cell->slack = cell->step > 0 ? fmin(slack, cell->step / 4) : slack;
        double low = mg_control_around(cell, mg_nearest(cell->reach, cell->ends.low)).high;
        double high = mg_control_around(cell, mg_nearest(cell->reach, cell->ends.high)).low;
        if (low > high)
            low = high = mg_control_miss(cell, low) <= mg_control_miss(cell, high) ? low : high;
        cell->nearest = (mg_range){low, high};
    }
    return MARGENT_OK;
}
