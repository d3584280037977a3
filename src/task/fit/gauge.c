#include "task/fit/gauge.h"

#include <string.h>

static const double MOST_SPREAD = 2; /* of a covered table's gives */
static const double HELD_GIVE = 1e-60;

/* Along each variable, the Householder reflection that swaps state 0 with the constant. */
static void reflect(const mg_layout *layout, int table, double *cells)
{
    const mg_table *shape = &layout->tables[table];
    double *values = cells + shape->first_cell;
    size_t run = shape->cell_count;
    for (int i = 0; i < shape->arity; i++) {
        size_t period = run, states = (size_t)layout->states[mg_scope(layout, table)[i]];
        double unit = 1 / sqrt((double)states);
        run /= states;
        for (size_t block = 0; states > 1 && block < shape->cell_count; block += period)
            for (double *line = values + block; line < values + block + run; line++) {
                double sum = 0;
                for (size_t c = 0; c < period; c += run) sum += line[c];
                double shift = unit * (line[0] - unit * sum) / (1 - unit);
                for (size_t c = run; c < period; c += run) line[c] += shift;
                line[0] = unit * sum;
            }
    }
}

static void reflect_all(const mg_gauge *gauge, double *cells)
{
    for (int t = 0; t < gauge->layout->table_count; t++)
        if (!isnan(gauge->even[t])) reflect(gauge->layout, t, cells);
}

static double even_give(const mg_table *shape, const double *give)
{
    double sum = 0, least = INFINITY, most = 0;
    for (size_t c = shape->first_cell; c < shape->first_cell + shape->cell_count; c++) {
        sum += give[c];
        least = fmin(least, give[c]);
        most = fmax(most, give[c]);
    }
    return most <= MOST_SPREAD * least ? sum / (double)shape->cell_count : NAN;
}

static double size_of(const mg_layout *layout, int table, size_t cell)
{
    double absent = 1;
    for (int i = layout->tables[table].arity - 1; i >= 0; i--) {
        size_t states = (size_t)layout->states[mg_scope(layout, table)[i]];
        if (cell % states == 0) absent *= (double)states;
        cell /= states;
    }
    return 1 / sqrt(absent);
}

/* Sums weights times values by event. Cells of the constant, or not covered, have no weight. */
static void gather(mg_gauge *gauge, const double *weights, const double *values)
{
    memset(gauge->sums, 0, gauge->event_count * sizeof *gauge->sums);
    for (size_t c = 0; c < gauge->layout->cell_count; c++)
        if (gauge->size[c] > 0) gauge->sums[gauge->event_of[c]] += weights[c] * values[c];
}

margent_error mg_gauge_build(margent_context *ctx, const mg_layout *layout, const double *give,
                             mg_pool *pool, mg_gauge *gauge)
{
    size_t cells = layout->cell_count;
    *gauge = (mg_gauge){layout,
                        give,
                        .even = MG_NEW(pool, double, (size_t)layout->table_count),
                        .size = MG_NEW(pool, double, cells),
                        .share = MG_NEW(pool, double, cells),
                        .move = MG_NEW(pool, double, cells),
                        .sums = MG_NEW(pool, double, cells)};
    MG_TRY(mg_pool_check(ctx, pool));
    for (int t = 0; t < layout->table_count; t++)
        gauge->even[t] = layout->features ? NAN : even_give(&layout->tables[t], give);
    if (layout->features) return MARGENT_OK;
    mg_basis basis;
    for (size_t c = 0; c < cells; c++) gauge->move[c] = 1; /* no event is ruled out */
    MG_TRY(mg_basis_build(ctx, &(mg_targets){layout, .p = gauge->move}, pool, &basis));
    gauge->event_of = basis.event_of;
    gauge->event_count = (size_t)basis.events.count;
    for (int t = 0; t < layout->table_count; t++)
        for (size_t i = 1; !isnan(gauge->even[t]) && i < layout->tables[t].cell_count; i++) {
            size_t c = layout->tables[t].first_cell + i;
            gauge->size[c] = size_of(layout, t, i);
            gauge->share[c] = gauge->size[c] / fmax(gauge->even[t], HELD_GIVE);
        }
    gather(gauge, gauge->size, gauge->share);
    for (size_t c = 0; c < cells; c++)
        if (gauge->size[c] > 0) gauge->share[c] /= gauge->sums[gauge->event_of[c]];
    return MARGENT_OK;
}

void mg_gauge_before(mg_gauge *gauge, double *vector)
{
    reflect_all(gauge, vector);
    gather(gauge, gauge->share, vector);
    for (int t = 0; t < gauge->layout->table_count; t++) {
        const mg_table *shape = &gauge->layout->tables[t];
        double ease = gauge->even[t] > 0 ? 1 / (gauge->strength * gauge->even[t]) : 0;
        for (size_t i = 0; !isnan(gauge->even[t]) && i < shape->cell_count; i++) {
            size_t c = shape->first_cell + i;
            double agreed = i ? gauge->size[c] * gauge->sums[gauge->event_of[c]] : 0;
            gauge->move[c] = ease * (vector[c] - agreed);
            vector[c] = agreed;
        }
    }
    reflect_all(gauge, vector);
}

void mg_gauge_after(mg_gauge *gauge, const mg_targets *targets, double *vector)
{
    size_t cells = gauge->layout->cell_count;
    reflect_all(gauge, vector);
    for (size_t c = 0; c < cells; c++)
        if (gauge->size[c] > 0) vector[c] -= gauge->move[c];
    gather(gauge, gauge->size, vector);
    for (int t = 0; t < gauge->layout->table_count; t++) {
        const mg_table *shape = &gauge->layout->tables[t];
        for (size_t i = 0; !isnan(gauge->even[t]) && i < shape->cell_count; i++) {
            size_t c = shape->first_cell + i;
            vector[c] =
                gauge->move[c] + (i ? gauge->share[c] * gauge->sums[gauge->event_of[c]] : 0);
        }
    }
    reflect_all(gauge, vector);
    for (size_t c = 0; c < cells; c++)
        if (!mg_is_free(targets, c)) vector[c] = 0;
}
