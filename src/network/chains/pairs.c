#include "network/chains/pairs.h"

#include <string.h>

margent_error mg_pairs_init(margent_context *ctx, mg_pool *pool, const mg_layout *layout,
                            mg_pairs *pairs)
{
    *pairs = (mg_pairs){.layout = layout};
    pairs->first_level = MG_NEW(pool, size_t, (size_t)layout->variable_count + 1);
    MG_TRY(mg_pool_check(ctx, pool));
    for (int v = 0; v < layout->variable_count; v++)
        pairs->first_level[v + 1] = pairs->levels += (size_t)layout->states[v];
    for (int t = 0; t < layout->table_count; t++) {
        if (layout->tables[t].arity != 2) continue;
        pairs->table_count++;
        pairs->cell_count += layout->tables[t].cell_count;
    }
    return MARGENT_OK;
}

void mg_pairs_spread(const mg_pairs *pairs, const double *cells, double *matrix)
{
    const size_t *first = pairs->first_level, levels = pairs->levels;
    if (pairs->dense) memset(matrix, 0, mg_pairs_entries(pairs) * sizeof *matrix);
    for (int t = 0; t < pairs->layout->table_count; t++) {
        if (!mg_pairs_cover(pairs, t)) continue;
        const int *scope = mg_scope(pairs->layout, t);
        const double *cell = cells + pairs->layout->tables[t].first_cell;
        for (size_t i = first[scope[0]]; i < first[scope[0] + 1]; i++)
            for (size_t j = first[scope[1]]; j < first[scope[1] + 1]; j++)
                matrix[j * levels + i] = matrix[i * levels + j] += *cell++;
    }
}

void mg_pairs_gather(const mg_pairs *pairs, const double *matrix, double *cells)
{
    const size_t *first = pairs->first_level, levels = pairs->levels;
    for (int t = 0; t < pairs->layout->table_count; t++) {
        if (!mg_pairs_cover(pairs, t)) continue;
        const int *scope = mg_scope(pairs->layout, t);
        double *cell = cells + pairs->layout->tables[t].first_cell;
        for (size_t i = first[scope[0]]; i < first[scope[0] + 1]; i++)
            for (size_t j = first[scope[1]]; j < first[scope[1] + 1]; j++)
                *cell++ = matrix[i > j ? i * levels + j : j * levels + i];
    }
}
