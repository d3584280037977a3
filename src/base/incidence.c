#include "base/incidence.h"

margent_error mg_incidence_build(margent_context *ctx, const mg_layout *layout, mg_pool *pool,
                                 mg_incidence *incidence)
{
    /* Counting two places ahead lets the filling pass move each start into its final place. */
    int *start = MG_NEW(pool, int, (size_t)layout->variable_count + 2);
    int *tables = MG_NEW(pool, int, layout->scope_length);
    MG_TRY(mg_pool_check(ctx, pool));
    for (size_t i = 0; i < layout->scope_length; i++) start[layout->scopes[i] + 2]++;
    for (int v = 0; v < layout->variable_count; v++) start[v + 2] += start[v + 1];
    for (int t = 0; t < layout->table_count; t++)
        for (int i = 0; i < layout->tables[t].arity; i++)
            tables[start[mg_scope(layout, t)[i] + 1]++] = t;
    *incidence = (mg_incidence){start, tables};
    return MARGENT_OK;
}

int mg_shared_variables(const mg_layout *layout, int table, const int *scope, int arity,
                        int *shared)
{
    int count = 0;
    for (int i = 0; i < arity; i++)
        for (int j = 0; j < layout->tables[table].arity; j++)
            if (mg_scope(layout, table)[j] == scope[i]) shared[count++] = scope[i];
    return count;
}
