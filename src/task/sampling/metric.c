#include "task/sampling/metric.h"

#include <math.h>
#include <string.h>

#include "numeric/dense.h"

/* Added to the diagonal of the correlations, so that copies of a variable get finite steps. */
static const double RIDGE = 0.02;

static size_t level_of(const mg_metric *metric, int variable)
{
    return metric->pairs.first_level[variable] + (size_t)metric->assignment[variable];
}

/* Steps `assignment` to the table's next cell, and from the last back to all zeros. */
static void next_cell(mg_metric *metric, int table)
{
    const mg_layout *layout = metric->pairs.layout;
    for (int k = layout->tables[table].arity - 1; k >= 0; k--) {
        int v = mg_scope(layout, table)[k];
        if (++metric->assignment[v] < layout->states[v]) return;
        metric->assignment[v] = 0;
    }
}

/* The probability of the current cell's other levels, were the variables independent. */
static double share_beside(const mg_metric *metric, int table, int position)
{
    const mg_layout *layout = metric->pairs.layout;
    double share = 1;
    for (int k = 0; k < layout->tables[table].arity; k++)
        if (k != position) share *= metric->share[level_of(metric, mg_scope(layout, table)[k])];
    return share;
}

/* Adds each cell to its levels or, if `averaged`, each cell times share_beside(). */
static void add_to_levels(mg_metric *metric, int table, const double *cells, bool averaged,
                          double *levels)
{
    const mg_layout *layout = metric->pairs.layout;
    const mg_table *shape = &layout->tables[table];
    for (size_t c = 0; c < shape->cell_count; c++, next_cell(metric, table))
        for (int k = 0; k < shape->arity; k++)
            levels[level_of(metric, mg_scope(layout, table)[k])] +=
                cells[shape->first_cell + c] * (averaged ? share_beside(metric, table, k) : 1);
}

/* The transpose of add_to_levels(), times `sign`. */
static void add_to_cells(mg_metric *metric, int table, const double *levels, bool averaged,
                         double sign, double *cells)
{
    const mg_layout *layout = metric->pairs.layout;
    const mg_table *shape = &layout->tables[table];
    for (size_t c = 0; c < shape->cell_count; c++, next_cell(metric, table))
        for (int k = 0; k < shape->arity; k++)
            cells[shape->first_cell + c] += sign *
                                            levels[level_of(metric, mg_scope(layout, table)[k])] *
                                            (averaged ? share_beside(metric, table, k) : 1);
}

/* Each variable's margin, as the mean over its tables. */
static void one_way_margins(mg_metric *metric, const double *cells, double *levels)
{
    memset(levels, 0, metric->pairs.levels * sizeof *levels);
    for (int t = 0; t < metric->pairs.layout->table_count; t++)
        add_to_levels(metric, t, cells, false, levels);
    for (size_t l = 0; l < metric->pairs.levels; l++) levels[l] /= fmax(1, metric->degree[l]);
}

/* Takes the one-way parts out of each table of errors or, transposed, of `potentials`. */
static void centre(mg_metric *metric, bool potentials, double *cells)
{
    const mg_layout *layout = metric->pairs.layout;
    const size_t *first = metric->pairs.first_level;
    for (int t = 0; t < layout->table_count; t++) {
        for (int k = 0; k < layout->tables[t].arity; k++) {
            int v = mg_scope(layout, t)[k];
            memset(metric->part + first[v], 0, (first[v + 1] - first[v]) * sizeof(double));
        }
        add_to_levels(metric, t, cells, potentials, metric->part);
        add_to_cells(metric, t, metric->part, !potentials, -1, cells);
    }
}

margent_error mg_metric_init(margent_context *ctx, mg_pool *pool, const mg_layout *layout,
                             mg_metric *metric)
{
    mg_pairs *pairs = &metric->pairs;
    MG_TRY(mg_pairs_init(ctx, pool, layout, pairs));
    pairs->dense = mg_pairs_entries(pairs) < 3 * pairs->cell_count;
    size_t entries = pairs->dense ? mg_pairs_entries(pairs) : 0;
    metric->share = MG_NEW(pool, double, pairs->levels);
    metric->degree = MG_NEW(pool, double, pairs->levels);
    metric->scale = MG_NEW(pool, double, layout->cell_count);
    metric->whole = MG_NEW(pool, double, pairs->levels);
    metric->part = MG_NEW(pool, double, pairs->levels);
    metric->assignment = MG_NEW(pool, int, (size_t)layout->variable_count);
    metric->inverse = MG_NEW(pool, double, entries);
    metric->matrix = MG_NEW(pool, double, entries);
    metric->product = MG_NEW(pool, double, entries);
    MG_TRY(mg_pool_check(ctx, pool));
    for (size_t i = 0; i < layout->scope_length; i++) {
        const size_t *first = pairs->first_level + layout->scopes[i];
        for (size_t l = first[0]; l < first[1]; l++) metric->degree[l]++;
    }
    return MARGENT_OK;
}

/* A variable's levels sum to 1, so their own block is singular. Leaving out its rank-one term
 * mends that and changes nothing for errors that sum to 0. Pairs without a table count as
 * independent, which may take a larger ridge. `scale` is scratch here. */
static void invert_covariance(mg_metric *metric, const double *cells, double least)
{
    const mg_pairs *pairs = &metric->pairs;
    const mg_layout *layout = pairs->layout;
    size_t levels = pairs->levels;
    for (int t = 0; t < layout->table_count; t++) {
        size_t first = layout->tables[t].first_cell, end = first + layout->tables[t].cell_count;
        for (size_t c = first; c < end; c++, next_cell(metric, t))
            metric->scale[c] = cells[c] - share_beside(metric, t, -1);
    }
    double diagonal = 1 + RIDGE;
    do {
        mg_pairs_spread(pairs, metric->scale, metric->matrix);
        for (size_t l = 0; l < levels; l++)
            metric->matrix[l * levels + l] = diagonal * metric->share[l] + sqrt(least);
        diagonal *= 1.25;
    } while (!mg_cholesky((int)levels, metric->matrix));
    memset(metric->inverse, 0, mg_pairs_entries(pairs) * sizeof *metric->inverse);
    for (size_t l = 0; l < levels; l++) {
        metric->inverse[l * levels + l] = 1;
        mg_cholesky_solve((int)levels, metric->matrix, metric->inverse + l * levels);
    }
}

void mg_metric_set(mg_metric *metric, const double *cells, double least)
{
    one_way_margins(metric, cells, metric->share);
    for (size_t l = 0; l < metric->pairs.levels; l++)
        metric->share[l] = fmax(metric->share[l], least);
    if (metric->pairs.dense) invert_covariance(metric, cells, least);
    for (size_t c = 0; c < metric->pairs.layout->cell_count; c++)
        metric->scale[c] = 1 / fmax(cells[c], least);
}

static void scale_interactions(mg_metric *metric, double *cells)
{
    const mg_pairs *pairs = &metric->pairs;
    const mg_layout *layout = pairs->layout;
    for (int t = 0; t < layout->table_count; t++) {
        size_t first = layout->tables[t].first_cell, end = first + layout->tables[t].cell_count;
        for (size_t c = first; c < end && !mg_pairs_cover(pairs, t); c++)
            cells[c] *= metric->scale[c];
    }
    if (!pairs->dense) return;
    int n = (int)pairs->levels;
    mg_pairs_spread(pairs, cells, metric->matrix);
    cblas_dsymm(CblasRowMajor, CblasLeft, CblasLower, n, n, 1, metric->inverse, n, metric->matrix,
                n, 0, metric->product, n);
    cblas_dsymm(CblasRowMajor, CblasRight, CblasLower, n, n, 1, metric->inverse, n, metric->product,
                n, 0, metric->matrix, n);
    mg_pairs_gather(pairs, metric->matrix, cells);
}

void mg_metric_apply(mg_metric *metric, const double *error, double *step)
{
    const mg_pairs *pairs = &metric->pairs;
    memcpy(step, error, pairs->layout->cell_count * sizeof *step);
    centre(metric, false, step);
    scale_interactions(metric, step);
    centre(metric, true, step);

    one_way_margins(metric, error, metric->part);
    for (size_t l = 0; l < pairs->levels; l++) {
        double field = pairs->dense
                           ? cblas_ddot((int)pairs->levels, metric->inverse + l * pairs->levels, 1,
                                        metric->part, 1)
                           : metric->part[l] / metric->share[l];
        metric->whole[l] = field / fmax(1, metric->degree[l]);
    }
    for (int t = 0; t < pairs->layout->table_count; t++)
        add_to_cells(metric, t, metric->whole, false, 1, step);
}
