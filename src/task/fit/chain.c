#include "task/fit/chain.h"

#include <math.h>
#include <string.h>

static const double DAMPING_PER_ERROR = 0.01;

static const double LEAST_REST = 1e-12;
static const double LEAST_RATIO = 1e-30;
static const double SIGNED_VARIANCE = 0.2; /* a guess, for a feature that is at most 1 in size */

void mg_chain_start(const mg_chain *chain, double *theta)
{
    const mg_layout *layout = chain->targets->layout;
    double *given = chain->scratch;
    for (int t = 0; t < layout->table_count; t++) {
        if (chain->links[t].overlap_count != 1) continue;
        const mg_overlap *overlap = chain->links[t].overlaps;
        size_t first = layout->tables[t].first_cell, cells = layout->tables[t].cell_count;
        const double *p = chain->targets->p + first;
        memset(given, 0, overlap->cell_count * sizeof *given);
        for (size_t c = 0; c < cells; c++)
            if (p[c] > 0) given[overlap->map[c]] += p[c];
        for (size_t c = 0; c < cells; c++)
            if (p[c] > 0) theta[first + c] = log(p[c] / given[overlap->map[c]]);
    }
}

/* The logarithmic mean, which turns the gap q - p into ln (q / p): the step of proportional
 * fitting, which is right however far apart the two are. */
static double curvature(double p, double q)
{
    if (fabs(q - p) < 0.25 * p) return 0.5 * (p + q);
    return (q - p) / log(fmax(q / p, LEAST_RATIO));
}

/* Takes from `values` their weighted mean within each cell of the overlap. */
static void remove_overlap(const mg_overlap *overlap, size_t cells, const double *weight,
                           double *values, double *scratch)
{
    double *sum = scratch, *mass = scratch + overlap->cell_count;
    memset(scratch, 0, 2 * overlap->cell_count * sizeof *scratch);
    for (size_t c = 0; c < cells; c++) {
        sum[overlap->map[c]] += weight[c] * values[c];
        mass[overlap->map[c]] += weight[c];
    }
    for (size_t s = 0; s < overlap->cell_count; s++) sum[s] = mass[s] > 0 ? sum[s] / mass[s] : 0;
    for (size_t c = 0; c < cells; c++) values[c] -= sum[overlap->map[c]];
}

/* There and back again, so that the product of the projections is symmetric. More rounds would
 * only shorten the step, which the descent's gain does too. */
static void remove_overlaps(const mg_link *link, size_t cells, const double *weight, double *values,
                            double *scratch)
{
    int last = link->overlap_count - 1;
    for (int k = 0; k <= 2 * last; k++)
        remove_overlap(&link->overlaps[k <= last ? k : 2 * last - k], cells, weight, values,
                       scratch);
}

/* A table's unknown cells act as one cell whose potential stays 0, so the others move instead. */
static double shift_for_unknown(size_t cells, const double *p, const double *q, const double *gaps,
                                double damping)
{
    double given = 1, fitted = 0, gap = 0;
    for (size_t c = 0; c < cells; c++) {
        if (isnan(p[c])) fitted += q[c];
        if (!(p[c] > 0)) continue;
        given -= p[c];
        gap += gaps[c];
    }
    return gap / (curvature(fmax(given, LEAST_REST), fmax(fitted, LEAST_REST)) + damping);
}

void mg_chain_solve(const mg_dual *dual, const mg_chain *chain, const mg_point *point,
                    double *vector)
{
    double damping = DAMPING_PER_ERROR * point->error;
    const mg_layout *layout = chain->targets->layout;
    for (int t = 0; t < layout->table_count; t++) {
        const mg_link *link = &chain->links[t];
        size_t first = layout->tables[t].first_cell, cells = layout->tables[t].cell_count;
        const double *p = chain->targets->p + first, *q = point->marginals + first;
        double *values = vector + first, *weight = chain->scratch;
        bool counts = !mg_is_derived(layout, t) && mg_total_is_fixed(chain->targets);
        double shift =
            link->complete || !counts ? 0 : shift_for_unknown(cells, p, q, values, damping);
        for (size_t c = 0; c < cells; c++) {
            double wanted = dual->penalties ? fmax(0, q[c] - point->gradient[first + c]) : p[c];
            weight[c] = !mg_is_free(chain->targets, first + c) ? 0
                        : mg_is_signed(layout, first + c)      ? SIGNED_VARIANCE
                                                               : curvature(wanted, q[c]) + damping;
            if (dual->penalties && mg_is_free(chain->targets, first + c))
                weight[c] += point->scale * mg_blurred_give(&dual->penalties[first + c],
                                                            point->theta[first + c],
                                                            point->stride * damping / 10);
            values[c] = weight[c] > 0 ? values[c] / weight[c] + (isnan(p[c]) ? 0 : shift) : 0;
        }
        if (link->complete) remove_overlaps(link, cells, weight, values, weight + cells);
        for (size_t c = 0; c < cells; c++)
            if (!(weight[c] > 0)) values[c] = 0;
    }
}
