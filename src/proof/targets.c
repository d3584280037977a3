#include "proof/targets.h"

#include <math.h>

#include "base/sum.h"

size_t mg_known_cells(const mg_targets *targets)
{
    size_t known = 0;
    for (size_t c = 0; c < targets->layout->cell_count; c++) known += mg_is_known(targets, c);
    return known;
}

mg_targets mg_held_targets(const mg_targets *targets, mg_pool *pool)
{
    size_t count = targets->layout->cell_count;
    mg_targets held = *targets;
    double *p = MG_NEW(pool, double, count);
    mg_range *ranges = targets->ranges ? MG_NEW(pool, mg_range, count) : NULL;
    for (size_t c = 0; c < count && !pool->failed; c++) {
        p[c] = targets->sigma[c] == 0 ? targets->p[c] : NAN;
        if (ranges) ranges[c] = targets->sigma[c] == 0 ? targets->ranges[c] : MG_ANY_VALUE;
    }
    held.p = p;
    held.ranges = ranges;
    return held;
}

void mg_keep_ranges(const mg_targets *targets, double *cells)
{
    for (size_t c = 0; c < targets->layout->cell_count; c++)
        if (isnan(targets->p[c]) && mg_miss(targets, c, cells[c]) == 0) cells[c] = NAN;
}

double mg_max_error(const mg_targets *targets, const double *cells)
{
    double largest = 0;
    for (size_t c = 0; c < targets->layout->cell_count; c++) {
        double error = fabs(mg_miss(targets, c, cells[c]));
        if (error > largest) largest = error;
    }
    return largest;
}

double mg_distance(const mg_targets *targets, const double *cells, margent_norm norm)
{
    double sum = 0;
    for (size_t c = 0; c < targets->layout->cell_count; c++) {
        double gap = targets->sigma[c] > 0 ? mg_miss(targets, c, cells[c]) / targets->sigma[c] : 0;
        sum += norm == MARGENT_NORM_L1 ? fabs(gap) : gap * gap;
    }
    return norm == MARGENT_NORM_L1 ? sum : sqrt(sum);
}

double mg_dual_norm(const mg_targets *targets, const double *weights, margent_norm norm)
{
    double largest = 0, squares = 0;
    for (size_t c = 0; c < targets->layout->cell_count; c++) {
        if (!mg_is_known(targets, c)) continue;
        double size = fabs(weights[c] * targets->sigma[c]);
        if (size > largest) largest = size;
        squares += size * size;
    }
    return norm == MARGENT_NORM_L1 ? largest : sqrt(squares);
}

static double claimed_end(const mg_targets *targets, size_t cell, double weight)
{
    return weight > 0 ? mg_ends(targets, cell).low : mg_ends(targets, cell).high;
}

double mg_claimed(const mg_targets *targets, const double *weights)
{
    mg_sum sum = {0};
    for (size_t c = 0; c < targets->layout->cell_count; c++)
        if (weights[c] != 0 && mg_is_known(targets, c) && claimed_end(targets, c, weights[c]) != 0)
            mg_sum_add_product(&sum, weights[c], claimed_end(targets, c, weights[c]));
    return mg_sum_value(sum);
}

double mg_claim_terms(const mg_targets *targets, const double *weights)
{
    double terms = 0;
    for (int t = 0; t < targets->layout->table_count; t++) {
        const mg_table *table = &targets->layout->tables[t];
        double largest = 0;
        for (size_t c = table->first_cell; c < table->first_cell + table->cell_count; c++) {
            if (weights[c] == 0) continue;
            terms += fabs(weights[c] * claimed_end(targets, c, weights[c]));
            largest = fmax(largest, fabs(weights[c]));
        }
        terms += largest * mg_totals(targets).high;
    }
    return terms;
}

void mg_drop_rounding(const mg_targets *targets, double tolerance, double *cells)
{
    for (size_t c = 0; c < targets->layout->cell_count; c++) {
        double end = mg_nearest(mg_ends(targets, c), cells[c]), change = fabs(cells[c] - end);
        double size = mg_is_signed(targets->layout, c) ? 1 : end;
        if (size >= 0 && change <= DBL_EPSILON + MG_ROUNDING * size && change <= tolerance / 2)
            cells[c] = end;
    }
}

double mg_table_sum(const mg_targets *targets, int table, bool *complete)
{
    const mg_table *shape = &targets->layout->tables[table];
    mg_sum sum = {0};
    *complete = !mg_is_derived(targets->layout, table);
    for (size_t c = shape->first_cell; c < shape->first_cell + shape->cell_count; c++) {
        if (isnan(targets->p[c]))
            *complete = false;
        else
            mg_sum_add(&sum, targets->p[c]);
    }
    return mg_sum_value(sum);
}
