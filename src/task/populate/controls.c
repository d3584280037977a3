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

static double in_people(const mg_control *control, double share, double nominal)
{
    double people = share * nominal;
    bool whole = control->step == 1 && fabs(people - round(people)) <= ROUNDING * fabs(people);
    return whole ? round(people) : people;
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
        cell->ends =
            (mg_range){in_people(cell, ends.low, nominal), in_people(cell, ends.high, nominal)};
        cell->reach = (mg_range){cell->reach.low * totals.high, cell->reach.high * totals.high};
        /* Each person's entry is rounded, and so is the figure. That hides any finer step. */
        double rounding = MG_ROUNDING * totals.high;
        if (cell->step / 4 < rounding) cell->step = 0;
        cell->slack = fmax(rounding, cell->step > 0 ? fmin(slack, cell->step / 4) : slack);
        double low = mg_control_around(cell, mg_nearest(cell->reach, cell->ends.low)).high;
        double high = mg_control_around(cell, mg_nearest(cell->reach, cell->ends.high)).low;
        if (low > high)
            low = high = mg_control_miss(cell, low) <= mg_control_miss(cell, high) ? low : high;
        cell->nearest = (mg_range){low, high};
    }
    return MARGENT_OK;
}

typedef struct lattice {
    double people, origin, step; /* a step of 0 is none */
    bool seen, irregular;
} lattice;

static bool covers(const mg_layout *layout, int outer, int inner)
{
    int found = 0;
    for (int i = 0; i < layout->tables[outer].arity; i++)
        for (int k = 0; k < layout->tables[inner].arity; k++)
            found += mg_scope(layout, outer)[i] == mg_scope(layout, inner)[k];
    return found == layout->tables[inner].arity;
}

static bool count_groups(const mg_targets *targets, const mg_controls *controls, int table,
                         int *states, lattice *groups)
{
    const mg_layout *layout = targets->layout;
    for (int t = 0; t < layout->table_count; t++) {
        if (!covers(layout, t, table) || !mg_table_is_complete(layout, targets->p, t)) continue;
        for (size_t i = 0; i < layout->tables[t].cell_count; i++) {
            mg_cell_states(layout, t, i, states);
            groups[mg_cell_of(layout, table, states) - layout->tables[table].first_cell].people +=
                controls->cells[layout->tables[t].first_cell + i].nearest.low;
        }
        return true;
    }
    groups->people = controls->totals.low;
    return !layout->tables[table].arity && controls->totals.low == controls->totals.high;
}

/* The first pass finds the steps, and the second checks them. */
static void find_steps(const mg_targets *targets, const mg_rows *records, int table, int *states,
                       lattice *groups)
{
    const mg_layout *layout = targets->layout, *sources = mg_sources(layout);
    const mg_sparse *matrix = &layout->features->matrix;

    int source = layout->features->source_of[table];
    size_t count = records ? records->count : sources->tables[source].cell_count;
    for (size_t i = 0; i < 2 * count; i++) {
        size_t kind = i < count ? i : i - count;
        if (!records) mg_cell_states(sources, source, kind, states);
        const int *person = records ? mg_row(records, kind) : states;
        size_t cell = mg_cell_of(layout, table, person),
               column = mg_cell_of(sources, source, person);
        double value = 0;
        for (const mg_entry *e = mg_column_begin(matrix, column); e < mg_column_end(matrix, column);
             e++)
            if ((size_t)e->row == cell) value = e->value;
        lattice *group = &groups[cell - layout->tables[table].first_cell];
        if (!group->seen) group->origin = value;
        group->seen = true;
        double away = fabs(value - group->origin);
        if (i >= count)
            group->irregular |=
                group->step < FINEST_STEP || fabs(remainder(away, group->step)) > ROUNDING;
        else if (away > 0)
            group->step = group->step > 0 ? common_step(group->step, away) : away;
    }
}

margent_error mg_find_off_lattice(margent_context *ctx, const mg_targets *targets,
                                  const mg_controls *controls, int table, size_t *cell, bool *found)
{
    const mg_table *own = &targets->layout->tables[table];
    mg_pool pool = {0};
    lattice *groups = MG_NEW(&pool, lattice, own->cell_count);
    int *states = MG_NEW(&pool, int, (size_t)targets->layout->variable_count);
    margent_error err = mg_pool_check(ctx, &pool);
    bool counted = !err && count_groups(targets, controls, table, states, groups);
    mg_rows records = {.width = targets->layout->variable_count};
    if (counted) err = mg_space_list(ctx, &targets->space, &records);
    counted &= !err;
    if (counted) find_steps(targets, records.count ? &records : NULL, table, states, groups);
    mg_rows_free(&records);
    *found = false;
    for (size_t i = 0; counted && !*found && i < own->cell_count; i++) {
        const lattice *group = &groups[i];
        *cell = own->first_cell + i;
        const mg_control *control = &controls->cells[*cell];
        if (!group->seen || group->irregular) continue;
        double start = group->people * group->origin,
               slack = control->slack + ROUNDING * group->people;
        *found = ceil((control->ends.low - slack - start) / group->step) >
                 floor((control->ends.high + slack - start) / group->step);
    }
    mg_pool_free(&pool);
    return err;
}
