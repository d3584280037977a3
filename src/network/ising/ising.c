#include "network/ising/ising.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

typedef struct table_pair {
    mg_edge ends;
    int table;
} table_pair;

/* A sum, and the size of its terms, by which to tell a true zero from rounding error. */
typedef struct field {
    double sum, size;
} field;

bool mg_is_binary_pairwise(const mg_layout *layout)
{
    for (int v = 0; v < layout->variable_count; v++)
        if (layout->states[v] != 2) return false;
    for (int t = 0; t < layout->table_count; t++)
        if (layout->tables[t].arity > 2) return false;
    return true;
}

static int compare_pairs(const void *left, const void *right)
{
    mg_edge x = ((const table_pair *)left)->ends, y = ((const table_pair *)right)->ends;
    return x.a != y.a ? x.a - y.a : x.b - y.b;
}

static void add_pair_edges(mg_ising *ising, table_pair *pairs)
{
    const mg_layout *layout = &ising->network->layout;
    size_t count = 0;
    for (int t = 0; t < layout->table_count; t++) {
        if (layout->tables[t].arity != 2) continue;
        int a = mg_scope(layout, t)[0], b = mg_scope(layout, t)[1];
        pairs[count++] = (table_pair){{a < b ? a : b, a < b ? b : a}, t};
    }
    qsort(pairs, count, sizeof *pairs, compare_pairs);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || compare_pairs(&pairs[i - 1], &pairs[i]) != 0)
            ising->graph.edges[ising->graph.edge_count++] = pairs[i].ends;
        ising->table_edge[pairs[i].table] = ising->graph.edge_count - 1;
    }
}

static double without_noise(double sum, double size)
{
    return fabs(sum) <= 2 * DBL_EPSILON * size ? 0 : sum;
}

static void weigh_table(mg_ising *ising, int t, field *fields)
{
    const mg_layout *layout = &ising->network->layout;
    const mg_table *table = &layout->tables[t];
    const double *log = ising->network->log + table->first_cell;
    double size = 1, shares[2] = {0};
    for (size_t c = 0; c < table->cell_count; c++) size += fabs(log[c]);
    if (isinf(size)) {
        ising->hard_tables[ising->hard_count++] = t;
        return;
    }
    ising->constant += log[0];
    if (table->arity == 1) shares[0] = log[1] - log[0];
    if (table->arity == 2) {
        ising->weight[ising->table_edge[t]] +=
            without_noise(((log[1] - log[0]) + (log[2] - log[3])) / 2, size);
        shares[0] = ((log[3] - log[0]) + (log[2] - log[1])) / 2;
        shares[1] = ((log[3] - log[0]) - (log[2] - log[1])) / 2;
    }
    for (int i = 0; i < table->arity && i < 2; i++) {
        fields[mg_scope(layout, t)[i]].sum += shares[i];
        if (shares[i] != 0) fields[mg_scope(layout, t)[i]].size += size;
    }
}

static void add_field_edges(mg_ising *ising, const field *fields, bool all)
{
    mg_graph *graph = &ising->graph;
    for (int v = 0; v < mg_added_vertex(ising); v++) {
        double weight = without_noise(fields[v].sum, fields[v].size);
        bool has_field = all || weight != 0;
        ising->field_edge[v] = has_field ? graph->edge_count : -1;
        if (!has_field) continue;
        ising->weight[graph->edge_count] = weight;
        graph->edges[graph->edge_count++] = (mg_edge){v, mg_added_vertex(ising)};
    }
}

margent_error mg_ising_init(margent_context *ctx, const mg_network *network, bool all_fields,
                            mg_ising *ising)
{
    size_t n = (size_t)network->layout.variable_count, tables = (size_t)network->layout.table_count;
    *ising = (mg_ising){.network = network, .graph.vertex_count = (int)n + 1};
    mg_pool *pool = &ising->pool;
    ising->graph.edges = MG_NEW(pool, mg_edge, tables + n);
    ising->weight = MG_NEW(pool, double, tables + n);
    ising->table_edge = MG_NEW(pool, int, tables);
    ising->hard_tables = MG_NEW(pool, int, tables);
    ising->field_edge = MG_NEW(pool, int, n);
    table_pair *pairs = MG_NEW(pool, table_pair, tables);
    field *fields = MG_NEW(pool, field, n);
    MG_TRY(mg_pool_check(ctx, pool));

    add_pair_edges(ising, pairs);
    for (int t = 0; t < network->layout.table_count; t++) weigh_table(ising, t, fields);
    add_field_edges(ising, fields, all_fields);
    return mg_graph_link(ctx, pool, &ising->graph);
}

void mg_ising_free(mg_ising *ising)
{
    mg_pool_free(&ising->pool);
}
