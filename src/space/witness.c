#include "space/witness.h"

#include <string.h>

#include "base/sum.h"
#include "space/records/calibration.h"
#include "space/records/rows.h"

static const double ROUNDING = 1e-10;

margent_error mg_space_witness(margent_context *ctx, const mg_space *space, mg_oracle *oracle,
                               const double *theta, mg_network *network, mg_rows *rows)
{
    if (!space->records) {
        MG_TRY(mg_network_init(ctx, network, mg_sources(oracle->layout), NULL));
        mg_source_potentials(oracle->layout, theta, network->log);
        return mg_network_append(ctx, network, space->base);
    }
    *rows = (mg_rows){.width = space->records->width};
    MG_TRY(mg_rows_reserve(ctx, rows, space->records->count));
    for (size_t r = 0; r < space->records->count; r++)
        MG_TRY(mg_rows_add(ctx, rows, mg_row(space->records, r), 0));
    mg_rows_oracle_probabilities(ctx, oracle, theta, rows->weight);
    return MARGENT_OK;
}

bool mg_factor_is_copy(const mg_network *network, int factor, const mg_network *base, int original)
{
    if (factor >= network->layout.table_count || original < 0 ||
        original >= base->layout.table_count)
        return false;
    const mg_table *a = &network->layout.tables[factor], *b = &base->layout.tables[original];
    return a->arity == b->arity &&
           !memcmp(mg_scope(&network->layout, factor), mg_scope(&base->layout, original),
                   (size_t)a->arity * sizeof(int)) &&
           !memcmp(network->log + a->first_cell, base->log + b->first_cell,
                   a->cell_count * sizeof(double));
}

margent_error mg_locate_rows(margent_context *ctx, const mg_rows *rows, const mg_rows *records,
                             size_t *places)
{
    size_t found = 0, bytes = (size_t)rows->width * sizeof(int);
    for (size_t r = 0; r < records->count && found < rows->count; r++)
        if (memcmp(mg_row(records, r), mg_row(rows, found), bytes) == 0) places[found++] = r;
    if (found == rows->count) return MARGENT_OK; /* a fit keeps the records' order */

    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    mg_rows both = {.width = rows->width};
    size_t *merged = MG_NEW(&pool, size_t, records->count + rows->count);
    MG_CHECK(mg_pool_check(ctx, &pool));
    for (size_t r = 0; r < records->count; r++)
        MG_CHECK(mg_rows_add(ctx, &both, mg_row(records, r), 1));
    for (size_t r = 0; r < rows->count; r++) MG_CHECK(mg_rows_add(ctx, &both, mg_row(rows, r), 1));
    MG_CHECK(mg_rows_merge(ctx, &both, merged));
    memcpy(places, merged + records->count, rows->count * sizeof *places);
done:
    mg_rows_free(&both);
    mg_pool_free(&pool);
    return err;
}

double mg_space_mass(const mg_space *space)
{
    double total = 0;
    for (size_t r = 0; r < space->records->count; r++)
        total += exp(mg_row_log_measure(space->records, space->base, r));
    return total;
}

margent_error mg_space_measure(margent_context *ctx, const mg_space *space, const mg_rows *rows,
                               double *measure)
{
    const mg_network *base = space->base;
    mg_sum sum = {0};
    for (size_t r = 0; base && r < rows->count; r++)
        mg_sum_add(&sum, rows->weight[r] * mg_score(&base->layout, base->log, mg_row(rows, r)));
    *measure = mg_sum_value(sum);
    if (!space->records) return MARGENT_OK;
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    size_t *places = MG_NEW(&pool, size_t, rows->count);
    double *probabilities = MG_NEW(&pool, double, space->records->count);
    MG_CHECK(mg_pool_check(ctx, &pool));
    MG_CHECK(mg_locate_rows(ctx, rows, space->records, places));
    for (size_t r = 0; r < rows->count && isfinite(sum.rounded); r++) {
        double weight = places[r] < space->records->count ? space->records->weight[places[r]] : 0;
        mg_sum_add(&sum, weight > 0 ? rows->weight[r] * log(weight) : -INFINITY);
        if (weight > 0) probabilities[places[r]] += rows->weight[r];
    }
    *measure = mg_sum_value(sum);
    mg_calibration bounds = {0};
    if (mg_space_is_bounded(space)) MG_CHECK(mg_calibration_open(ctx, space, &pool, &bounds));
    for (size_t r = 0; r < bounds.count; r++)
        if (probabilities[r] < bounds.least[r] * (1 - ROUNDING) ||
            probabilities[r] > bounds.most[r] * (1 + ROUNDING))
            *measure = -INFINITY;
done:
    mg_pool_free(&pool);
    return err;
}

/* A fit keeps the order of the records. */
bool mg_space_omits_only(const mg_space *space, const mg_rows *witness, const mg_layout *layout,
                         const double *theta, double most)
{
    size_t next = 0, bytes = (size_t)witness->width * sizeof(int);
    for (size_t r = 0; r < space->records->count; r++) {
        const int *row = mg_row(space->records, r);
        bool kept = next < witness->count && memcmp(row, mg_row(witness, next), bytes) == 0;
        next += kept;
        if (kept || mg_row_log_measure(space->records, space->base, r) == -INFINITY) continue;
        if (mg_score(layout, theta, row) > most) return false;
    }
    return true;
}
