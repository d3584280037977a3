#include "network/ising/reroot.h"

#include <math.h>

/* A table of the uprooted network. */
typedef struct symmetric_table {
    int arity;
    int vertices[3];
    double log[8];
} symmetric_table;

static margent_error add_rooted(margent_context *ctx, const mg_ising *ising, int root,
                                const symmetric_table *table, mg_network *network)
{
    int scope[3], arity = 0, root_bit = 0, cells = 0;
    double log[8];
    for (int i = 0; i < table->arity; i++) {
        int v = table->vertices[i];
        if (v == root)
            root_bit = 1 << (table->arity - 1 - i);
        else
            scope[arity++] = v == mg_added_vertex(ising) && root != MG_UPROOTED ? root : v;
    }
    for (int c = 0; c < 1 << table->arity; c++)
        if (!(c & root_bit)) log[cells++] = table->log[c];
    return mg_network_add(ctx, network, scope, arity, log);
}

static symmetric_table uproot_table(const mg_ising *ising, int t)
{
    const mg_layout *layout = &ising->network->layout;
    const double *log = ising->network->log + layout->tables[t].first_cell;
    int last = (int)layout->tables[t].cell_count - 1;
    symmetric_table table = {.arity = layout->tables[t].arity};
    for (int i = 0; i < table.arity; i++) table.vertices[i] = mg_scope(layout, t)[i];

    bool symmetric = true;
    for (int c = 0; c <= last; c++) {
        table.log[c] = log[c];
        symmetric &= log[c] == log[last - c];
    }
    if (symmetric) return table;
    table.vertices[table.arity++] = mg_added_vertex(ising);
    for (int c = 0; c <= last; c++) {
        table.log[2 * c] = log[c];
        table.log[2 * c + 1] = log[last - c];
    }
    return table;
}

margent_error mg_reroot(margent_context *ctx, const mg_ising *ising, int root, mg_network *network)
{
    *network = (mg_network){0};
    mg_pool pool = {0};
    int count = mg_added_vertex(ising) + (root == MG_UPROOTED), *states = MG_NEW(&pool, int, count);
    margent_error err;
    MG_CHECK(mg_pool_check(ctx, &pool));
    for (int v = 0; v < count; v++) states[v] = 2;
    MG_CHECK(mg_network_init(ctx, network, &(mg_layout){.variable_count = count, .states = states},
                             NULL));
    for (int e = 0; e < ising->graph.edge_count; e++) {
        mg_edge edge = ising->graph.edges[e];
        symmetric_table table = {2, {edge.a, edge.b}, {0, ising->weight[e], ising->weight[e], 0}};
        MG_CHECK(add_rooted(ctx, ising, root, &table, network));
    }
    for (int h = 0; h < ising->hard_count; h++) {
        symmetric_table table = uproot_table(ising, ising->hard_tables[h]);
        MG_CHECK(add_rooted(ctx, ising, root, &table, network));
    }
    if (ising->constant != 0) MG_CHECK(mg_network_add(ctx, network, NULL, 0, &ising->constant));
done:
    mg_pool_free(&pool);
    return err;
}

static double heaviness(const mg_ising *ising, int v, bool saturate)
{
    double sum = 0;
    for (size_t a = ising->graph.first_arc[v]; a < ising->graph.first_arc[v + 1]; a++) {
        double strength = 2 * fabs(ising->weight[ising->graph.arcs[a].edge]);
        sum += saturate ? tanh(strength / 4) : strength;
    }
    return sum;
}

int mg_heaviest_vertex(const mg_ising *ising, bool saturate)
{
    int best = mg_added_vertex(ising);
    double most = heaviness(ising, best, saturate);
    for (int v = 0; v < mg_added_vertex(ising); v++) {
        double sum = heaviness(ising, v, saturate);
        if (sum <= most) continue;
        most = sum;
        best = v;
    }
    return best;
}

/* Rerooting swaps the root's neighbours for the added vertex's. If those include them all, the new
 * graph contains the old one. So only the neighbours without a field count. */
int mg_narrowing_root(const mg_ising *ising)
{
    const mg_graph *graph = &ising->graph;
    int best = MARGENT_ROOT_NONE, most = 0, added = mg_added_vertex(ising);
    for (int v = 0; v < added; v++) {
        int freed = 0;
        for (size_t a = graph->first_arc[v]; a < graph->first_arc[v + 1]; a++)
            freed += graph->arcs[a].to != added && ising->field_edge[graph->arcs[a].to] < 0;
        if (freed <= most) continue;
        most = freed;
        best = v;
    }
    return best;
}

void mg_unroot_assignment(const mg_ising *ising, int root, int *assignment)
{
    for (int v = 0; v < mg_added_vertex(ising); v++)
        if (v != root) assignment[v] ^= assignment[root];
}

void mg_cut_of_marginals(const mg_ising *ising, const mg_layout *rerooted, const double *marginals,
                         double *cut)
{
    for (int e = 0; e < ising->graph.edge_count; e++) {
        const double *cells = marginals + rerooted->tables[e].first_cell;
        cut[e] = fmin(1, rerooted->tables[e].arity == 1 ? cells[1] : cells[1] + cells[2]);
    }
}

bool mg_is_symmetric(const mg_ising *ising)
{
    return !ising->hard_count && !mg_arc_count(&ising->graph, mg_added_vertex(ising));
}

static double chance_of_one(const mg_ising *ising, const double *cut, int variable)
{
    return ising->field_edge[variable] < 0 ? 0.5 : cut[ising->field_edge[variable]];
}

void mg_pair_cells(double a, double b, double differ, double cells[static 4])
{
    cells[0] = 1 - (a + b + differ) / 2;
    cells[1] = (b + differ - a) / 2;
    cells[2] = (a + differ - b) / 2;
    cells[3] = (a + b - differ) / 2;
}

void mg_marginals_of_cut(const mg_ising *ising, const double *cut, double *marginals)
{
    const mg_layout *layout = &ising->network->layout;
    for (int t = 0; t < layout->table_count; t++) {
        double *cells = marginals + layout->tables[t].first_cell;
        int arity = layout->tables[t].arity;
        double a = arity ? chance_of_one(ising, cut, mg_scope(layout, t)[0]) : 0;
        cells[0] = 1 - a;
        if (arity == 1) cells[1] = a;
        if (arity < 2) continue;
        double b = chance_of_one(ising, cut, mg_scope(layout, t)[1]);
        double differ = fmin(fmax(cut[ising->table_edge[t]], fabs(a - b)), fmin(a + b, 2 - a - b));
        mg_pair_cells(a, b, differ, cells);
        for (int c = 0; c < 4; c++) cells[c] = fmax(cells[c], 0);
    }
}
