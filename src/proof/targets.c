#include "proof/targets.h"

#include <math.h>

size_t mg_known_cells(const mg_targets *targets)
{
    size_t known = 0;
    for (size_t c = 0; c < targets->layout->cell_count; c++) known += !isnan(targets->p[c]);
    return known;
}

double mg_max_error(const mg_targets *targets, const double *cells)
{
    double largest = 0;
    for (size_t c = 0; c < targets->layout->cell_count; c++) {
        if (isnan(targets->p[c])) continue;
        double error = fabs(cells[c] - targets->p[c]);
        if (isnan(error)) return INFINITY;
        if (error > largest) largest = error;
    }
    return largest;
}

double mg_distance(const mg_targets *targets, const double *cells, margent_norm norm)
{
    double sum = 0;
    for (size_t c = 0; c < targets->layout->cell_count; c++) {
        if (isnan(targets->p[c]) || targets->sigma[c] == 0) continue;
        double gap = (cells[c] - targets->p[c]) / targets->sigma[c];
        sum += norm == MARGENT_NORM_L1 ? fabs(gap) : gap * gap;
    }
    return norm == MARGENT_NORM_L1 ? sum : sqrt(sum);
}

double mg_dual_norm(const mg_targets *targets, const double *weights, margent_norm norm)
{
    double largest = 0, squares = 0;
    for (size_t c = 0; c < targets->layout->cell_count; c++) {
        if (isnan(targets->p[c])) continue;
        double size = fabs(weights[c] * targets->sigma[c]);
        if (size > largest) largest = size;
        squares += size * size;
    }
    return norm == MARGENT_NORM_L1 ? largest : sqrt(squares);
}

double mg_claimed(const mg_targets *targets, const double *weights)
{
    long double sum = 0;
    for (size_t c = 0; c < targets->layout->cell_count; c++)
        if (!isnan(targets->p[c])) sum += (long double)weights[c] * targets->p[c];
    return (double)sum;
}

double mg_claim_terms(const mg_targets *targets, const double *weights)
{
    double terms = 0;
    for (int t = 0; t < targets->layout->table_count; t++) {
        const mg_table *table = &targets->layout->tables[t];
        double largest = 0;
        for (size_t c = table->first_cell; c < table->first_cell + table->cell_count; c++) {
            if (weights[c] == 0) continue;
            terms += fabs(weights[c] * targets->p[c]);
            largest = fmax(largest, fabs(weights[c]));
        }
        terms += largest;
    }
    return terms;
}

void mg_drop_rounding(const mg_targets *targets, double tolerance, double *cells)
{
    for (size_t c = 0; c < targets->layout->cell_count; c++) {
        double p = targets->p[c], change = fabs(cells[c] - p);
        if (p >= 0 && change <= DBL_EPSILON + MG_ROUNDING * p && change <= tolerance / 2)
            cells[c] = p;
    }
}

bool mg_table_is_complete(const mg_layout *layout, const double *p, int table)
{
    const mg_table *shape = &layout->tables[table];
    for (size_t c = 0; c < shape->cell_count; c++)
        if (isnan(p[shape->first_cell + c])) return false;
    return true;
}

double mg_table_sum(const mg_targets *targets, int table, bool *complete)
{
    const mg_table *shape = &targets->layout->tables[table];
    long double sum = 0;
    *complete = true;
    for (size_t c = shape->first_cell; c < shape->first_cell + shape->cell_count; c++) {
        if (isnan(targets->p[c]))
            *complete = false;
        else
            sum += targets->p[c];
    }
    return (double)sum;
}
