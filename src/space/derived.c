#include "space/derived.h"

#include <string.h>

#include "base/stop.h"

typedef struct derived {
    mg_oracle oracle;
    mg_oracle *inner;
    double *potentials, *values; /* per cell of the sources */
} derived;

static derived *at(mg_oracle *oracle, const double *theta)
{
    derived *self = (derived *)oracle;
    mg_source_potentials(oracle->layout, theta, self->potentials);
    return self;
}

static margent_error partition(margent_context *ctx, mg_oracle *oracle, const double *theta,
                               double *ln_z, double *marginals)
{
    derived *self = at(oracle, theta);
    MG_TRY(self->inner->ops->partition(ctx, self->inner, self->potentials, ln_z,
                                       marginals ? self->values : NULL));
    if (marginals) mg_derive_cells(oracle->layout, self->values, marginals);
    return MARGENT_OK;
}

static margent_error maximise(margent_context *ctx, mg_oracle *oracle, const double *theta,
                              mg_best *best)
{
    derived *self = at(oracle, theta);
    return self->inner->ops->maximise(ctx, self->inner, self->potentials, best);
}

static margent_error improving(margent_context *ctx, mg_oracle *oracle, const double *theta,
                               double threshold, size_t limit, mg_best *best, mg_rows *rows)
{
    derived *self = at(oracle, theta);
    return self->inner->ops->improving(ctx, self->inner, self->potentials, threshold, limit, best,
                                       rows);
}

static margent_error max_marginals(margent_context *ctx, mg_oracle *oracle, const double *theta,
                                   double *scores)
{
    derived *self = at(oracle, theta);
    MG_TRY(self->inner->ops->max_marginals(ctx, self->inner, self->potentials, self->values));
    mg_derive_maxima(oracle->layout, self->values, scores);
    return MARGENT_OK;
}

static margent_error sample(margent_context *ctx, mg_oracle *oracle, const double *theta,
                            mg_random *random, size_t count, mg_rows *rows)
{
    derived *self = at(oracle, theta);
    return self->inner->ops->sample(ctx, self->inner, self->potentials, random, count, rows);
}

/* Weighing each assignment by 1 + e f moves the mean of g by e Cov(f, g) / (1 + e E f). A feature f
 * lies within one source, so that is a change of potentials, and one call gives an exact row. */
static margent_error hessian(margent_context *ctx, mg_oracle *oracle, const double *theta,
                             double blur, const size_t *cells, int count, double *matrix)
{
    (void)blur;
    const mg_layout *layout = oracle->layout;
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    mg_sparse rows = {.ctx = ctx};
    double *means = MG_NEW(&pool, double, layout->cell_count), ln_z;
    double *moved = MG_NEW(&pool, double, layout->cell_count);
    MG_CHECK(mg_pool_check(ctx, &pool));
    MG_CHECK(mg_sparse_transpose(&layout->features->matrix, layout->cell_count, 0, &rows));
    MG_CHECK(partition(ctx, oracle, theta, &ln_z, means));
    for (size_t i = 0; i < (size_t)count && !mg_should_stop(ctx); i++) {
        const mg_entry *first = mg_column_begin(&rows, cells[i]);
        const mg_entry *end = mg_column_end(&rows, cells[i]);
        double size = 1e-100;
        for (const mg_entry *e = first; e < end; e++) size = fmax(size, 2 * fabs(e->value));
        derived *self = at(oracle, theta);
        for (const mg_entry *e = first; e < end; e++)
            self->potentials[e->row] += log1p(e->value / size);
        MG_CHECK(mg_partition(ctx, self->inner, self->potentials, &ln_z, self->values));
        mg_derive_cells(layout, self->values, moved);
        for (size_t j = 0; j <= i; j++)
            matrix[i * (size_t)count + j] =
                (moved[cells[j]] - means[cells[j]]) * (size + means[cells[i]]);
    }
done:
    mg_sparse_free(&rows);
    mg_pool_free(&pool);
    return err;
}

static double hessian_cost(const mg_oracle *oracle, int count)
{
    return (count + 1) * oracle->cost;
}

static void free_oracle(mg_oracle *oracle)
{
    mg_oracle_free(((derived *)oracle)->inner);
}

margent_error mg_derived_oracle_new(margent_context *ctx, const mg_layout *layout,
                                    mg_oracle **oracle)
{
    const mg_oracle_ops *has = (*oracle)->ops;
    mg_oracle_ops ops = {.name = has->name,
                         .partition = has->partition ? partition : NULL,
                         .maximise = maximise,
                         .improving = has->improving ? improving : NULL,
                         .max_marginals = has->max_marginals ? max_marginals : NULL,
                         .hessian = has->partition ? hessian : NULL,
                         .moments_cost = hessian_cost,
                         .sample = has->sample ? sample : NULL,
                         .free = free_oracle};
    derived *self = mg_oracle_new(sizeof *self, layout, ops);
    if (!self) return mg_oracle_done(*oracle, mg_out_of_memory(ctx), oracle);
    self->inner = *oracle;
    self->potentials = MG_NEW(&self->oracle.pool, double, mg_sources(layout)->cell_count);
    self->values = MG_NEW(&self->oracle.pool, double, mg_sources(layout)->cell_count);
    self->oracle.cost = self->inner->cost + 4 * (double)layout->features->matrix.entry_count;
    return mg_oracle_done(&self->oracle, mg_pool_check(ctx, &self->oracle.pool), oracle);
}
