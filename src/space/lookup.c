#include "space/lookup.h"

#include "base/cost.h"
#include "base/vector.h"
#include "network/lookup.h"

typedef struct substituted {
    mg_oracle oracle;
    mg_layout rules; /* the lookups */
    mg_substitution tables;
    mg_network base;
    mg_oracle *inner;
    double *values; /* per inner cell: a tree has read its potentials before it writes there */
} substituted;

static substituted *at(mg_oracle *oracle, const double *theta)
{
    substituted *self = (substituted *)oracle;
    mg_to_inner_cells(&self->tables, theta, self->values);
    return self;
}

static margent_error partition(margent_context *ctx, mg_oracle *oracle, const double *theta,
                               double *ln_z, double *marginals)
{
    substituted *self = at(oracle, theta);
    MG_TRY(self->inner->ops->partition(ctx, self->inner, self->values, ln_z,
                                       marginals ? self->values : NULL));
    if (!marginals) return MARGENT_OK;
    mg_fill(marginals, oracle->layout->cell_count, 0);
    mg_to_outer_cells(&self->tables, false, self->values, marginals);
    return MARGENT_OK;
}

static margent_error max_marginals(margent_context *ctx, mg_oracle *oracle, const double *theta,
                                   double *scores)
{
    substituted *self = at(oracle, theta);
    MG_TRY(self->inner->ops->max_marginals(ctx, self->inner, self->values, self->values));
    mg_fill(scores, oracle->layout->cell_count, -INFINITY);
    mg_to_outer_cells(&self->tables, true, self->values, scores);
    return MARGENT_OK;
}

static margent_error improving(margent_context *ctx, mg_oracle *oracle, const double *theta,
                               double threshold, size_t limit, mg_best *best, mg_rows *rows)
{
    substituted *self = at(oracle, theta);
    size_t first = rows ? rows->count : 0;
    MG_TRY(
        self->inner->ops->improving(ctx, self->inner, self->values, threshold, limit, best, rows));
    if (best->assignment && best->score > -INFINITY) mg_complete(&self->rules, best->assignment);
    for (size_t r = first; rows && r < rows->count; r++) mg_complete(&self->rules, mg_row(rows, r));
    return MARGENT_OK;
}

static margent_error maximise(margent_context *ctx, mg_oracle *oracle, const double *theta,
                              mg_best *best)
{
    substituted *self = at(oracle, theta);
    MG_TRY(self->inner->ops->maximise(ctx, self->inner, self->values, best));
    if (best->assignment && best->score > -INFINITY) mg_complete(&self->rules, best->assignment);
    return MARGENT_OK;
}

static margent_error sample(margent_context *ctx, mg_oracle *oracle, const double *theta,
                            mg_random *random, size_t count, mg_rows *rows)
{
    substituted *self = at(oracle, theta);
    size_t first = rows->count;
    MG_TRY(self->inner->ops->sample(ctx, self->inner, self->values, random, count, rows));
    for (size_t r = first; r < rows->count; r++) mg_complete(&self->rules, mg_row(rows, r));
    return MARGENT_OK;
}

static void free_oracle(mg_oracle *oracle)
{
    substituted *self = (substituted *)oracle;
    mg_oracle_free(self->inner);
    mg_layout_free(&self->rules);
    mg_substitution_free(&self->tables);
    mg_network_free(&self->base);
}

static margent_error substitute(margent_context *ctx, const mg_network *base, substituted *self)
{
    const mg_layout *layout = self->oracle.layout;
    MG_TRY(mg_layout_init(ctx, &self->rules, layout->variable_count, layout->states));
    MG_TRY(mg_layout_add_lookups(ctx, &self->rules, layout));
    if (base) {
        MG_TRY(mg_layout_add_lookups(ctx, &self->rules, &base->layout));
        MG_TRY(mg_substitute_network(ctx, &self->rules, base, &self->base));
    }
    MG_TRY(mg_substitution_init(ctx, &self->rules, layout, &self->tables));
    self->values = MG_NEW(&self->oracle.pool, double, self->tables.inner.cell_count);
    return mg_pool_check(ctx, &self->oracle.pool);
}

margent_error mg_lookup_oracle_new(margent_context *ctx, const mg_layout *layout,
                                   const mg_network *base, margent_inference inference,
                                   mg_open_fn *open, mg_oracle **oracle)
{
    substituted *self = mg_oracle_new(sizeof *self, layout, (mg_oracle_ops){.free = free_oracle});
    if (!self) return mg_out_of_memory(ctx);
    margent_error err = substitute(ctx, base, self);
    if (!err)
        err = open(ctx, &self->tables.inner, base ? &self->base : NULL, inference, &self->inner);
    if (err) return mg_oracle_done(&self->oracle, err, oracle);
    const mg_oracle_ops *has = self->inner->ops;
    self->oracle.own = (mg_oracle_ops){.name = has->name,
                                       .partition = has->partition ? partition : NULL,
                                       .maximise = maximise,
                                       .improving = has->improving ? improving : NULL,
                                       .max_marginals = has->max_marginals ? max_marginals : NULL,
                                       .sample = has->sample ? sample : NULL,
                                       .free = free_oracle};
    self->oracle.cost =
        self->inner->cost + 2 * MG_SCATTER_COST * (double)self->tables.inner.cell_count;
    return mg_oracle_done(&self->oracle, MARGENT_OK, oracle);
}
