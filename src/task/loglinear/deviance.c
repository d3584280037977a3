#include "task/loglinear/deviance.h"

#include <gsl/gsl_cdf.h>
#include <string.h>

#include "base/sum.h"
#include "space/open.h"
#include "task/loglinear/information.h"

static const double RANK_BUDGET = 1e10; /* nanoseconds */
/* Past this, GSL's continued fraction may give up, and its error handler would end the process. */
static const double MOST_EXACT_DF = 1e5;

static double chi_square_tail(double x, double df)
{
    if (!(x >= 0 && df >= 0) || isinf(x) || isinf(df)) return NAN;
    if (x == 0 || df == 0) return 1;
    /* Wilson and Hilferty's cube root is nearly normal. */
    double variance = 2 / (9 * df), z = (cbrt(x / df) - 1 + variance) / sqrt(variance);
    return df > MOST_EXACT_DF || z > 100 ? gsl_cdf_ugaussian_Q(z) : gsl_cdf_chisq_Q(x, df);
}

static double deviance_of(const mg_rows *records, const mg_network *network, double ln_z)
{
    mg_sum sum = {0};
    double total = mg_sum_of(records->weight, records->count);
    for (size_t r = 0; r < records->count; r++) {
        double weight = records->weight[r];
        double ln_p = mg_score(&network->layout, network->log, mg_row(records, r)) - ln_z;
        mg_sum_add(&sum, weight * (log(weight / total) - ln_p));
    }
    return mg_sum_value(sum) > 1e-13 * total ? 2 * mg_sum_value(sum) : 0;
}

/* The tables of a model, less those that have been peeled off. */
typedef struct core {
    const mg_layout *layout;
    const double *p;
    bool *gone;     /* per table */
    int *tables_of; /* per variable, how many of the remaining tables have it */
    int *map;       /* scratch, per cell of a table, as is ... */
    bool *seen;     /* ... this */
} core;

/* How many cells of a table's margin are not 0. */
static double filled_cells(const core *c, int table, const int *scope, int arity)
{
    const mg_table *shape = &c->layout->tables[table];
    double filled = 0;
    mg_cell_map(c->layout->states, mg_scope(c->layout, table), shape->arity, scope, arity, c->map);
    memset(c->seen, 0, shape->cell_count * sizeof *c->seen);
    for (size_t i = 0; i < shape->cell_count; i++) {
        if (c->p[shape->first_cell + i] == 0 || c->seen[c->map[i]]) continue;
        c->seen[c->map[i]] = true;
        filled++;
    }
    return filled;
}

/* Graham's reduction. A table that meets the rest within one other is a free distribution of its
 * own variables given the shared ones. Returns the parameters of the tables that go this way. */
static double peel(margent_context *ctx, const core *c, int *shared)
{
    const mg_layout *layout = c->layout;
    double parameters = 0;
    for (bool changed = true; changed && !mg_should_stop(ctx);) {
        changed = false;
        for (int t = 0; t < layout->table_count; t++) {
            if (c->gone[t]) continue;
            const int *scope = mg_scope(layout, t);
            int arity = layout->tables[t].arity, count = 0, other = 0;
            for (int i = 0; i < arity; i++)
                if (c->tables_of[scope[i]] > 1) shared[count++] = scope[i];
            while (count && other < layout->table_count &&
                   (other == t || c->gone[other] || !mg_table_covers(layout, other, shared, count)))
                other++;
            if (other == layout->table_count) continue;
            parameters += filled_cells(c, t, scope, arity) - filled_cells(c, t, shared, count);
            for (int i = 0; i < arity; i++) c->tables_of[scope[i]]--;
            changed = c->gone[t] = true;
        }
    }
    return parameters;
}

/* Adds the parameters of the tables that remain. */
static margent_error rank_of_core(margent_context *ctx, const core *c, const mg_network *fitted,
                                  double *parameters)
{
    margent_error err = MARGENT_OK;
    mg_information information = {0};
    mg_network tables = {0};
    MG_CHECK(mg_layout_init(ctx, &tables.layout, c->layout->variable_count, c->layout->states));
    for (int t = 0; t < c->layout->table_count; t++) {
        const mg_table *shape = &c->layout->tables[t];
        if (!c->gone[t])
            MG_CHECK(mg_network_add(ctx, &tables, mg_scope(c->layout, t), shape->arity,
                                    c->p + shape->first_cell));
    }
    if (!tables.layout.table_count) goto done;
    mg_targets remaining = {&tables.layout, .p = tables.log};
    MG_CHECK(mg_information_of(ctx, &remaining, fitted, RANK_BUDGET, &information));
    *parameters += information.known ? (double)information.hessian.rank : NAN;
done:
    mg_information_free(&information);
    mg_network_free(&tables);
    return err;
}

/* The rank of the design on the possible cells, less the constant; NaN if that is too costly. */
static margent_error count_parameters(margent_context *ctx, const margent_result *fit,
                                      bool has_zeros, double *parameters)
{
    mg_targets given = mg_problem_targets(fit->problem);
    const mg_layout *layout = given.layout;
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    if (!has_zeros) {
        mg_basis basis;
        MG_CHECK(mg_basis_build(ctx, &given, &pool, &basis));
        *parameters = basis.count;
        goto done;
    }
    core c = {layout,
              given.p,
              MG_NEW(&pool, bool, (size_t)layout->table_count),
              MG_NEW(&pool, int, (size_t)layout->variable_count),
              MG_NEW(&pool, int, mg_largest_table(layout)),
              MG_NEW(&pool, bool, mg_largest_table(layout))};
    int *shared = MG_NEW(&pool, int, (size_t)layout->variable_count);
    MG_CHECK(mg_pool_check(ctx, &pool));
    for (size_t i = 0; i < layout->scope_length; i++) c.tables_of[layout->scopes[i]]++;
    /* Forbidden combinations may tie any tables together. */
    *parameters = mg_space_is_plain(&given.space) ? peel(ctx, &c, shared) : 0;
    MG_CHECK(rank_of_core(ctx, &c, &fit->proof.network, parameters));
done:
    mg_pool_free(&pool);
    return err;
}

/* ln Z, and the number of assignments that are possible. */
static margent_error measure(margent_context *ctx, const mg_network *network, bool has_zeros,
                             double *ln_z, double *cells)
{
    const mg_layout *layout = &network->layout;
    margent_error err = MARGENT_OK;
    mg_oracle *oracle = NULL;
    mg_pool pool = {0};
    double *mask = MG_NEW(&pool, double, layout->cell_count), ln_cells = 0;
    MG_CHECK(mg_pool_check(ctx, &pool));
    MG_CHECK(mg_oracle_open(ctx, layout, NULL, MARGENT_INFERENCE_AUTO, &oracle));
    MG_CHECK(mg_partition(ctx, oracle, network->log, ln_z, NULL));
    *cells = 1;
    for (int v = 0; v < layout->variable_count; v++) *cells *= layout->states[v];
    if (!has_zeros) goto done;
    for (size_t c = 0; c < layout->cell_count; c++)
        if (network->log[c] == -INFINITY) mask[c] = -INFINITY;
    MG_CHECK(mg_partition(ctx, oracle, mask, &ln_cells, NULL));
    *cells = round(exp(ln_cells));
done:
    mg_oracle_free(oracle);
    mg_pool_free(&pool);
    return err;
}

margent_error mg_test_fit(margent_context *ctx, margent_result *fit)
{
    const mg_network *network = &fit->proof.network;
    mg_targets given = mg_problem_targets(fit->problem);
    if (fit->task != MARGENT_FIT || !fit->problem->observed || fit->status != MARGENT_CONSISTENT ||
        !mg_network_exists(network) || !mg_targets_are_plain(&given) ||
        !mg_space_is_network(&given.space))
        return MARGENT_OK;
    bool has_zeros = mg_has_zeros(network);
    double ln_z = 0, cells = 0, parameters = 0;
    MG_TRY(measure(ctx, network, has_zeros, &ln_z, &cells));
    fit->deviance = deviance_of(fit->problem->observed, network, ln_z);
    MG_TRY(count_parameters(ctx, fit, has_zeros, &parameters));
    fit->df = cells - 1 - parameters;
    fit->p_value = chi_square_tail(fit->deviance, fit->df);
    return MARGENT_OK;
}

void mg_test_zones(margent_result *result)
{
    if (result->task != MARGENT_FIT || !result->zones->problem->observed) return;
    result->deviance = result->df = 0;
    for (size_t z = 0; z < result->problem->zone_count; z++) {
        const margent_result *zone = &result->zones[z];
        if (zone->problem->total == 0) continue;
        result->deviance += zone->deviance;
        result->df += zone->df;
    }
    result->p_value = chi_square_tail(result->deviance, result->df);
}
