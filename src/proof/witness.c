/* The half of the verify step that examines a witness. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "proof/verify.h"
#include "space/open.h"
#include "space/witness.h"

static const double ROUNDING = 1e-10;

static margent_error examine_rows(margent_context *ctx, const mg_targets *targets,
                                  const mg_rows *rows, double *cells, mg_witness_facts *facts)
{
    long double mass = 0;
    double entropy = 0, measure;
    for (size_t r = 0; r < rows->count; r++) {
        if (!(rows->weight[r] > 0)) return MARGENT_OK;
        mass += rows->weight[r];
        entropy -= rows->weight[r] * log(rows->weight[r]);
    }
    mg_rows_tabulate(rows, targets->layout, cells);
    for (size_t c = 0; c < targets->layout->cell_count; c++) cells[c] = (double)(cells[c] / mass);
    if (!(fabsl(mass - 1) <= ROUNDING)) return MARGENT_OK;
    MG_TRY(mg_space_measure(ctx, &targets->space, rows, &measure));
    *facts = (mg_witness_facts){isfinite(measure), entropy, -entropy - measure};
    return MARGENT_OK;
}

static mg_witness_facts network_facts(const mg_network *network, double ln_z,
                                      const double *marginals)
{
    long double energy = 0;
    for (size_t c = 0; c < network->layout.cell_count; c++)
        if (marginals[c] > 0) energy += (long double)marginals[c] * network->log[c];
    return (mg_witness_facts){isfinite(ln_z), fmax(0, (double)(ln_z - energy)),
                              (double)(energy - ln_z)};
}

/* One call of a new oracle gives the marginals of the factors, the tables and the base. */
static margent_error examine_network(margent_context *ctx, const mg_targets *targets,
                                     const mg_network *network, double *cells,
                                     mg_witness_facts *facts)
{
    const mg_network *base = targets->space.base;
    const mg_layout *sources = mg_sources(targets->layout);
    bool shares_tables = mg_layout_starts_with(&network->layout, sources);
    size_t first_cell = shares_tables ? 0 : network->layout.cell_count;
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    mg_layout layout = {0};
    mg_oracle *oracle = NULL;
    MG_CHECK(mg_layout_copy(ctx, &network->layout, &layout));
    if (!shares_tables) MG_CHECK(mg_layout_append(ctx, &layout, sources));
    size_t first_base_cell = layout.cell_count;
    if (base) MG_CHECK(mg_layout_append(ctx, &layout, &base->layout));
    double *theta = MG_NEW(&pool, double, layout.cell_count);
    double *marginals = MG_NEW(&pool, double, layout.cell_count), ln_z;
    MG_CHECK(mg_pool_check(ctx, &pool));
    memcpy(theta, network->log, network->layout.cell_count * sizeof *theta);
    mg_space space = mg_space_without_factors(targets->space);
    MG_CHECK(mg_oracle_open(ctx, &layout, &space, MARGENT_INFERENCE_AUTO, &oracle));
    MG_CHECK(mg_partition(ctx, oracle, theta, &ln_z, marginals));
    mg_derive_cells(targets->layout, marginals + first_cell, cells);
    *facts = network_facts(network, ln_z, marginals);
    for (size_t c = 0; base && c < base->layout.cell_count; c++)
        if (marginals[first_base_cell + c] != 0)
            facts->divergence -= marginals[first_base_cell + c] * base->log[c];
    facts->valid &= isfinite(facts->divergence); /* it keeps the base's zeros */
done:
    mg_oracle_free(oracle);
    mg_layout_free(&layout);
    mg_pool_free(&pool);
    return err;
}

static margent_error examine_distribution(margent_context *ctx, const mg_targets *targets,
                                          mg_oracle *oracle, const mg_proof *proof, double *cells,
                                          mg_witness_facts *facts)
{
    const mg_network *network = &proof->network;
    if (proof->rows.count) return examine_rows(ctx, targets, &proof->rows, cells, facts);
    if (!mg_network_exists(network) || mg_space_is_listed(&targets->space)) return MARGENT_OK;
    bool same_layout = !targets->layout->features &&
                       network->layout.table_count == targets->layout->table_count &&
                       mg_layout_starts_with(&network->layout, targets->layout);
    if (!oracle || !oracle->ops->partition || !same_layout || targets->space.base)
        return examine_network(ctx, targets, network, cells, facts);
    double ln_z;
    MG_TRY(mg_partition(ctx, oracle, network->log, &ln_z, cells));
    *facts = network_facts(network, ln_z, cells);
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
