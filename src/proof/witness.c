/* The half of the verify step that examines a witness. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/sum.h"
#include "network/lookup.h"
#include "proof/verify.h"
#include "space/open.h"
#include "space/witness.h"

static const double ROUNDING = 1e-10;

static margent_error examine_rows(margent_context *ctx, const mg_targets *targets,
                                  const mg_rows *rows, double *cells, mg_witness_facts *facts)
{
    double mass = mg_sum_of(rows->weight, rows->count), entropy = 0, measure;
    for (size_t r = 0; r < rows->count; r++) {
        if (!(rows->weight[r] > 0)) return MARGENT_OK;
        entropy -= rows->weight[r] * log(rows->weight[r]);
    }
    mg_rows_tabulate(rows, targets->layout, cells);
    for (size_t c = 0; c < targets->layout->cell_count; c++) cells[c] /= mass;
    if (!(fabs(mass - 1) <= ROUNDING)) return MARGENT_OK;
    MG_TRY(mg_space_measure(ctx, &targets->space, rows, &measure));
    *facts = (mg_witness_facts){isfinite(measure), entropy, -entropy - measure};
    return MARGENT_OK;
}

static void add_mean_log(mg_sum *sum, size_t count, const double *log, const double *marginals)
{
    for (size_t c = 0; c < count; c++)
        if (marginals[c] != 0) mg_sum_add_product(sum, marginals[c], log[c]);
}

/* `own` is the mean of ln p, less that of ln q if the network inherits q. The mean of ln q is
 * infinite if p lacks a zero of q. */
static mg_witness_facts network_facts(double own, double measure, bool inherits)
{
    return (mg_witness_facts){isfinite(own) && isfinite(measure),
                              fmax(0, inherits ? -own - measure : -own),
                              inherits ? own : own - measure};
}

static bool has_weights(const mg_network *network, int factor)
{
    const mg_table *table = &network->layout.tables[factor];
    const double *log = network->log + table->first_cell;
    size_t weights = 0;
    for (size_t c = 0; c < table->cell_count; c++) weights += (log[c] != 0) & (log[c] != -INFINITY);
    return weights;
}

/* One call of a new oracle gives the marginals of the factors, the tables and the base. If the
 * network `inherits` a copy of the base, that is left to the oracle's space. */
static margent_error examine_network(margent_context *ctx, const mg_targets *targets,
                                     const mg_network *network, bool inherits, double *cells,
                                     mg_witness_facts *facts)
{
    const mg_network *base = targets->space.base;
    const mg_layout *sources = mg_sources(targets->layout), *factors = &network->layout;
    bool shares_tables = mg_layout_starts_with(factors, sources);
    int base_count = base ? base->layout.table_count : 0;
    margent_error err = MARGENT_OK;
    mg_network own = {0};
    mg_oracle *oracle = NULL;
    double *marginals = NULL, ln_z;
    MG_CHECK(mg_layout_init(ctx, &own.layout, factors->variable_count, factors->states));
    MG_CHECK(mg_layout_add_lookups(ctx, &own.layout, factors));
    for (int f = 0; f < factors->table_count; f++)
        if (!inherits || f < sources->table_count || f >= sources->table_count + base_count)
            MG_CHECK(mg_network_add(ctx, &own, mg_scope(factors, f), factors->tables[f].arity,
                                    network->log + factors->tables[f].first_cell));
    size_t first_cell = shares_tables ? 0 : own.layout.cell_count;
    for (int t = 0; !shares_tables && t < sources->table_count; t++)
        MG_CHECK(mg_network_add(ctx, &own, mg_scope(sources, t), sources->tables[t].arity, NULL));
    int first_base = own.layout.table_count;
    for (int b = 0; b < base_count; b++) /* a table without variables stands for one not needed */
        MG_CHECK(mg_network_add(
            ctx, &own, mg_scope(&base->layout, b),
            inherits && !has_weights(base, b) ? 0 : base->layout.tables[b].arity, NULL));
    MG_CHECK(mg_doubles(ctx, own.layout.cell_count, &marginals));
    mg_space space = inherits ? targets->space : mg_space_without_factors(targets->space);
    MG_CHECK(mg_oracle_open(ctx, &own.layout, &space, MARGENT_INFERENCE_AUTO, &oracle));
    MG_CHECK(mg_partition(ctx, oracle, own.log, &ln_z, marginals));
    mg_derive_cells(targets->layout, marginals + first_cell, cells);
    mg_sum ln_p = {.rounded = -ln_z}, measure = {0};
    add_mean_log(&ln_p, own.layout.cell_count, own.log, marginals);
    for (int b = 0; b < base_count; b++) {
        const mg_table *table = &own.layout.tables[first_base + b];
        if (table->arity == base->layout.tables[b].arity)
            add_mean_log(&measure, table->cell_count, base->log + base->layout.tables[b].first_cell,
                         marginals + table->first_cell);
    }
    *facts = network_facts(mg_sum_value(ln_p), mg_sum_value(measure), inherits);
done:
    mg_oracle_free(oracle);
    mg_network_free(&own);
    free(marginals);
    return err;
}

/* A witness has no lookups but the base's. If it lacks one, it must show that it has those zeros.
 */
static margent_error examine_without_lookups(margent_context *ctx, const mg_targets *targets,
                                             const mg_network *network, double *cells,
                                             mg_witness_facts *facts)
{
    mg_targets spelt = *targets;
    mg_network plain = {0};
    margent_error err = mg_spell_out(ctx, &spelt.space.base, &plain);
    if (!err) err = examine_network(ctx, &spelt, network, false, cells, facts);
    mg_network_free(&plain);
    return err;
}

static margent_error examine_distribution(margent_context *ctx, const mg_targets *targets,
                                          mg_oracle *oracle, const mg_proof *proof, double *cells,
                                          mg_witness_facts *facts)
{
    const mg_network *network = &proof->network;
    if (proof->rows.count) return examine_rows(ctx, targets, &proof->rows, cells, facts);
    if (!mg_network_exists(network) || mg_space_is_listed(&targets->space)) return MARGENT_OK;
    const mg_network *base = targets->space.base;
    if (base && network->layout.lookup_count < base->layout.lookup_count)
        return examine_without_lookups(ctx, targets, network, cells, facts);
    const mg_layout *sources = mg_sources(targets->layout);
    int tables = sources->table_count, base_count = base ? base->layout.table_count : 0;
    bool inherits = mg_layout_starts_with(&network->layout, sources);
    for (int b = 0; inherits && b < base_count; b++)
        inherits = mg_factor_is_copy(network, tables + b, base, b);
    /* The oracle at hand will do for potentials on the tables, within the base's zeros. */
    bool will_do = oracle && oracle->ops->partition && !targets->layout->features && inherits &&
                   network->layout.table_count == tables + base_count;
    for (int b = 0; will_do && b < base_count; b++) will_do = !has_weights(base, b);
    if (!will_do) return examine_network(ctx, targets, network, inherits, cells, facts);
    double ln_z;
    MG_TRY(mg_partition(ctx, oracle, network->log, &ln_z, cells));
    mg_sum ln_p = {.rounded = -ln_z};
    add_mean_log(&ln_p, sources->cell_count, network->log, cells);
    *facts = network_facts(mg_sum_value(ln_p), 0, false);
    return MARGENT_OK;
}

margent_error mg_examine_witness(margent_context *ctx, const mg_targets *targets, mg_oracle *oracle,
                                 const mg_proof *proof, double *cells, mg_witness_facts *facts)
{
    *facts = (mg_witness_facts){false, NAN, NAN};
    MG_TRY(examine_distribution(ctx, targets, oracle, proof, cells, facts));
    double total = mg_nearest(mg_totals(targets), mg_proof_total(proof));
    facts->valid &= fabs(total - mg_proof_total(proof)) <= ROUNDING;
    for (size_t c = 0; total != 1 && c < targets->layout->cell_count; c++) cells[c] *= total;
    return MARGENT_OK;
}
