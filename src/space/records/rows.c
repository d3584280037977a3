#include "space/records/rows.h"

#include <math.h>
#include <string.h>

#include "base/kernel/kernel.h"
#include "base/vector.h"
#include "numeric/dense.h"
#include "space/records/calibration.h"
#include "space/records/panel.h"
#include "space/records/rows_index.h"

typedef struct rows_oracle {
    mg_oracle oracle;
    const mg_rows *rows;
    mg_row_index index;
    mg_panel panel;
    double *log_measure; /* per row */
    double *barred;      /* per row, -INFINITY where q is 0 and otherwise 0; NULL if q never is */
    double *values;      /* per row: scores or weights, whichever the last call needed */
    double *sources;     /* scratch per cell of the sources, which the index is over */
    mg_calibration calibration; /* without rows unless the weights have bounds */
    double *scratch;            /* with it: two places per row */
} rows_oracle;

static double score_rows(margent_context *ctx, rows_oracle *self, const double *theta,
                         const double *offsets, double *scores)
{
    if (mg_panel_takes(&self->panel, theta))
        return mg_panel_scores(&self->panel, theta, offsets, scores);
    mg_source_potentials(self->oracle.layout, theta, self->sources);
    return mg_row_scores(ctx, &self->index, self->sources, offsets, scores);
}

static void sum_rows(margent_context *ctx, rows_oracle *self, const double *weights, double *cells)
{
    if (self->panel.values) {
        mg_panel_sums(&self->panel, weights, cells);
        return;
    }
    mg_row_sums(ctx, &self->index, weights, self->sources);
    mg_derive_cells(self->oracle.layout, self->sources, cells);
}

/* Leaves weights in proportion to p, and returns the factor that makes them probabilities. */
static double weigh(margent_context *ctx, rows_oracle *self, const double *theta, double *weights,
                    double *ln_z)
{
    size_t count = self->rows->count;
    if (self->calibration.count) {
        score_rows(ctx, self, theta, NULL, self->scratch);
        *ln_z = mg_calibrate(&self->calibration, self->scratch, weights, self->scratch + count);
        return 1;
    }
    double largest = score_rows(ctx, self, theta, self->log_measure, weights);
    if (largest == -INFINITY) {
        memset(weights, 0, count * sizeof *weights);
        *ln_z = -INFINITY;
        return 0;
    }
    double sum = 0;
    for (size_t r = 0; r < count; r++) weights[r] -= largest;
    MG_TUNED_KERNELS.exp(weights, count);
    for (size_t r = 0; r < count; r++) sum += weights[r];
    *ln_z = largest + log(sum);
    return 1 / sum;
}

static void tabulate(margent_context *ctx, rows_oracle *self, double factor, double *marginals)
{
    if (!marginals) return;
    sum_rows(ctx, self, self->values, marginals);
    mg_scale(marginals, self->oracle.layout->cell_count, factor);
}

static margent_error partition(margent_context *ctx, mg_oracle *oracle, const double *theta,
                               double *ln_z, double *marginals)
{
    rows_oracle *self = (rows_oracle *)oracle;
    if (marginals && !self->calibration.count && mg_panel_takes(&self->panel, theta))
        *ln_z = mg_panel_partition(&self->panel, theta, self->log_measure, marginals);
    else
        tabulate(ctx, self, weigh(ctx, self, theta, self->values, ln_z), marginals);
    return MARGENT_OK;
}

static margent_error moments(margent_context *ctx, mg_oracle *oracle, const double *theta,
                             const mg_events *events, double *ln_z, double *marginals,
                             double *pairs)
{
    rows_oracle *self = (rows_oracle *)oracle;
    mg_scale(self->values, self->rows->count, weigh(ctx, self, theta, self->values, ln_z));
    tabulate(ctx, self, 1, marginals);
    return mg_row_pairs(ctx, &self->index, events, self->values, pairs);
}

/* Each row counts by how fast its weight follows its score. */
static margent_error hessian(margent_context *ctx, mg_oracle *oracle, const double *theta,
                             double blur, const size_t *cells, int count, double *matrix)
{
    rows_oracle *self = (rows_oracle *)oracle;
    const mg_layout *layout = oracle->layout;
    size_t size = (size_t)count;
    mg_pool pool = {0};
    int *place = MG_NEW(&pool, int, layout->cell_count); /* in the matrix, from 1 */
    mg_entry *entries = MG_NEW(&pool, mg_entry, mg_most_entries(layout));
    double *sums = MG_NEW(&pool, double, size), total = 0, ln_z;
    margent_error err = mg_pool_check(ctx, &pool);
    if (err) goto done;
    double share = weigh(ctx, self, theta, self->values, &ln_z);
    memset(matrix, 0, size * size * sizeof *matrix);
    for (int i = 0; i < count; i++) place[cells[i]] = i + 1;
    for (size_t r = 0; r < self->rows->count; r++) {
        double slope =
            self->scratch ? self->scratch[self->rows->count + r] : share * self->values[r];
        if (slope == 0 && blur > 0 && self->scratch)
            slope =
                mg_blurred_slope(&self->calibration, r, self->scratch[r], self->values[r], blur);
        total += self->values[r] = slope;
        if (self->panel.values) continue;
        size_t length = slope > 0 ? mg_entries_of(layout, mg_row(self->rows, r), entries) : 0;
        for (size_t k = 0, kept = 0; k < length; k++) {
            mg_entry e = {place[entries[k].row] - 1, entries[k].value};
            if (e.row < 0) continue;
            entries[kept++] = e;
            sums[e.row] += slope * e.value;
            for (const mg_entry *o = entries; o < entries + kept; o++) {
                size_t a = (size_t)e.row, b = (size_t)o->row;
                matrix[a > b ? a * size + b : b * size + a] += slope * e.value * o->value;
            }
        }
    }
    if (self->panel.values)
        MG_CHECK(mg_panel_products(ctx, &self->panel, self->values, cells, count, sums, matrix));
    const mg_calibration *c = &self->calibration;
    if (c->space.own_scale) /* no shift holds the total, so nothing is centred */
        mg_scale(matrix, size * size, c->mass / c->space.total);
    else if (total > 0 && count)
        cblas_dsyr(CblasRowMajor, CblasLower, count, -1 / total, sums, 1, matrix, count);
done:
    mg_pool_free(&pool);
    return err;
}

static double moments_cost(const mg_oracle *oracle, int event_count)
{
    double entries = (double)mg_most_entries(oracle->layout);
    const mg_panel *panel = &((const rows_oracle *)oracle)->panel;
    if (panel->values)
        return oracle->cost + (double)panel->rows * event_count * (2 + event_count / 25.0);
    if (oracle->ops->hessian)
        return oracle->cost +
               (double)((const rows_oracle *)oracle)->rows->count * entries * (10 + entries / 2);
    return oracle->cost + mg_row_pairs_cost(&((const rows_oracle *)oracle)->index, event_count);
}

static size_t first_with_score(const rows_oracle *self, double score)
{
    size_t row = 0;
    while (self->values[row] != score) row++;
    return row;
}

static margent_error maximise(margent_context *ctx, mg_oracle *oracle, const double *theta,
                              mg_best *best)
{
    rows_oracle *self = (rows_oracle *)oracle;
    best->score = best->bound = score_rows(ctx, self, theta, self->barred, self->values);
    if (best->assignment && best->score > -INFINITY)
        memcpy(best->assignment, mg_row(self->rows, first_with_score(self, best->score)),
               (size_t)self->rows->width * sizeof(int));
    if (self->calibration.count)
        best->bound = mg_calibration_reach(&self->calibration, self->values, self->scratch);
    return MARGENT_OK;
}

static margent_error extreme_point(margent_context *ctx, mg_oracle *oracle, const double *theta,
                                   mg_best *best, double *marginals)
{
    rows_oracle *self = (rows_oracle *)oracle;
    MG_TRY(maximise(ctx, oracle, theta, best));
    sum_rows(ctx, self, self->scratch, marginals);
    return MARGENT_OK;
}

/* The highest scores belong to rows that are much alike. For variety, the rows above the threshold
 * are cut into equal runs, and each run gives its best. */
static margent_error improving(margent_context *ctx, mg_oracle *oracle, const double *theta,
                               double threshold, size_t limit, mg_best *best, mg_rows *found)
{
    rows_oracle *self = (rows_oracle *)oracle;
    double *scores = self->values;
    MG_TRY(maximise(ctx, oracle, theta, best));
    if (!(best->score > threshold) || !limit) return MARGENT_OK;
    size_t top = first_with_score(self, best->score), left = 0, row = 0;
    MG_TRY(mg_rows_add(ctx, found, mg_row(self->rows, top), best->score));
    scores[top] = -INFINITY;
    for (size_t r = 0; r < self->rows->count; r++) left += scores[r] > threshold;
    for (size_t runs = limit - 1 < left ? limit - 1 : left; runs > 0; runs--) {
        size_t length = left / runs;
        left -= length;
        for (top = row; length > 0; row++) {
            length -= scores[row] > threshold;
            if (scores[row] > scores[top]) top = row;
        }
        MG_TRY(mg_rows_add(ctx, found, mg_row(self->rows, top), scores[top]));
    }
    return MARGENT_OK;
}

static margent_error max_marginals(margent_context *ctx, mg_oracle *oracle, const double *theta,
                                   double *scores)
{
    rows_oracle *self = (rows_oracle *)oracle;
    score_rows(ctx, self, theta, self->barred, self->values);
    mg_row_maxima(&self->index, self->values, self->sources);
    mg_derive_maxima(oracle->layout, self->sources, scores);
    return MARGENT_OK;
}

static size_t first_above(const double *ascending, size_t count, double value)
{
    size_t low = 0, high = count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ascending[middle] > value)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static margent_error sample(margent_context *ctx, mg_oracle *oracle, const double *theta,
                            mg_random *random, size_t count, mg_rows *draws)
{
    rows_oracle *self = (rows_oracle *)oracle;
    size_t rows = self->rows->count;
    double ln_z, *cumulative = self->values;
    if (weigh(ctx, self, theta, cumulative, &ln_z) == 0)
        return mg_fail(ctx, MARGENT_ERROR_INPUT, "no record has a positive probability");
    for (size_t r = 1; r < rows; r++) cumulative[r] += cumulative[r - 1];
    for (size_t i = 0; i < count; i++) {
        double mark = mg_random_uniform(random) * cumulative[rows - 1];
        MG_TRY(mg_rows_add(ctx, draws, mg_row(self->rows, first_above(cumulative, rows, mark)), 1));
    }
    return MARGENT_OK;
}

static void free_oracle(mg_oracle *oracle)
{
    mg_row_index_free(&((rows_oracle *)oracle)->index);
}

static const mg_oracle_ops OPS = {.name = "rows",
                                  .partition = partition,
                                  .maximise = maximise,
                                  .improving = improving,
                                  .max_marginals = max_marginals,
                                  .moments = moments,
                                  .moments_cost = moments_cost,
                                  .sample = sample,
                                  .free = free_oracle};

static margent_error measure_rows(margent_context *ctx, rows_oracle *self, const mg_space *space)
{
    size_t count = self->rows->count;
    self->values = MG_NEW(&self->oracle.pool, double, count);
    self->sources = MG_NEW(&self->oracle.pool, double, self->index.layout->cell_count);
    self->log_measure = MG_NEW(&self->oracle.pool, double, count);
    MG_TRY(mg_pool_check(ctx, &self->oracle.pool));
    for (size_t r = 0; r < count; r++) {
        self->log_measure[r] = mg_row_log_measure(self->rows, space->base, r);
        if (self->log_measure[r] > -INFINITY) continue;
        if (!self->barred) self->barred = MG_NEW(&self->oracle.pool, double, count);
        if (!self->barred) return mg_out_of_memory(ctx);
        self->barred[r] = -INFINITY;
    }
    if (!mg_space_is_bounded(space)) return MARGENT_OK;
    self->scratch = MG_NEW(&self->oracle.pool, double, 2 * count);
    return mg_calibration_open(ctx, space, &self->oracle.pool, &self->calibration);
}

margent_error mg_rows_oracle_new(margent_context *ctx, const mg_layout *layout,
                                 const mg_space *space, mg_oracle **oracle)
{
    margent_error err = MARGENT_OK;
    rows_oracle *self = mg_oracle_new(sizeof *self, layout, OPS);
    if (!self) return mg_out_of_memory(ctx);
    const mg_rows *rows = self->rows = space->records;
    bool bounded = mg_space_is_bounded(space);
    MG_CHECK(mg_row_index_build(ctx, mg_sources(layout), rows, &self->index));
    self->panel = mg_panel_new(layout, rows, &self->oracle.pool);
    MG_CHECK(measure_rows(ctx, self, space));
    double per_row = (bounded ? 40 : 4) + 1.2 * self->index.bundles.table_count;
    double cost = 50 + per_row * (double)rows->count + 3 * (double)layout->cell_count;
    if (layout->features)
        cost += (self->panel.values ? 0.6 : 2) * (double)layout->features->matrix.entry_count;
    if (layout->features || bounded) self->oracle.own.hessian = hessian;
    if (bounded) self->oracle.own.extreme_point = extreme_point;
    self->oracle.cost = cost;
done:
    return mg_oracle_done(&self->oracle, err, oracle);
}

margent_error mg_rows_oracle_fork(margent_context *ctx, const mg_oracle *original,
                                  const mg_space *space, mg_oracle **oracle)
{
    const rows_oracle *other = (const rows_oracle *)original;
    rows_oracle *self = mg_oracle_new(sizeof *self, original->layout, *original->ops);
    if (!self) return mg_out_of_memory(ctx);
    self->oracle.own.free = NULL;
    self->oracle.cost = original->cost;
    self->rows = space->records;
    self->panel = other->panel;
    self->index = other->index;
    self->index.sums =
        MG_NEW(&self->oracle.pool, double, (self->index.parts * self->index.bundles.cell_count));
    return mg_oracle_done(&self->oracle, measure_rows(ctx, self, space), oracle);
}

margent_error mg_rows_oracle_hessian(margent_context *ctx, mg_oracle *oracle, const double *theta,
                                     const size_t *cells, int count, double *matrix)
{
    return hessian(ctx, oracle, theta, 0, cells, count, matrix);
}

const mg_rows *mg_rows_oracle_rows(const mg_oracle *oracle)
{
    return ((const rows_oracle *)oracle)->rows;
}

void mg_rows_oracle_probabilities(margent_context *ctx, mg_oracle *oracle, const double *theta,
                                  double *probabilities)
{
    rows_oracle *self = (rows_oracle *)oracle;
    double ln_z;
    mg_scale(probabilities, self->rows->count, weigh(ctx, self, theta, probabilities, &ln_z));
}
