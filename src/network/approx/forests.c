/* Weights for the tree-reweighted bound. A forest is a set of tables whose factor graph has no
 * cycle, and the bound holds for the chances of any distribution over forests. */
#include <math.h>

#include "base/stop.h"
#include "network/approx/approx.h"
#include "network/ising/graph.h"
#include "numeric/dense.h"

/* The exact weights invert a dense matrix, which at this size takes about a second. */
enum { MOST_EXACT_VARIABLES = 2600, LEAST_FORESTS = 100 };

typedef struct forester {
    const mg_layout *layout;
    int *tables, count; /* those that couple their variables */
    mg_side *sets;      /* per variable */
    mg_pool pool;
} forester;

/* Kirchhoff: the uniform spanning tree has an edge as often as its effective resistance says. */
static margent_error weigh_uniformly(margent_context *ctx, forester *f, double *weights)
{
    enum { STRIP = 128 };
    int n = f->layout->variable_count;
    MG_TRY(mg_require_memory(ctx, 2.0 * n * n * sizeof(double), "the spanning trees' weights"));
    double *laplacian = MG_NEW(&f->pool, double, (size_t)n *n);
    double *roots = MG_NEW(&f->pool, double, (size_t)n *n);
    MG_TRY(mg_pool_check(ctx, &f->pool));
    mg_sides_reset(f->sets, n);
    for (int i = 0; i < f->count; i++) {
        int a = mg_scope(f->layout, f->tables[i])[0], b = mg_scope(f->layout, f->tables[i])[1];
        laplacian[a * n + a]++;
        laplacian[b * n + b]++;
        laplacian[b * n + a]--;
        mg_sides_join(f->sets, a, b, false);
    }
    for (int v = 0; v < n; v++) {
        /* Earthing one vertex of each component changes no resistance. */
        laplacian[v * n + v] += f->sets[v].parent == v;
        roots[v * n + v] = 1;
    }
    if (!mg_cholesky_until(ctx, n, laplacian))
        return mg_should_stop(ctx) ? mg_stopped(ctx)
                                   : mg_fail(ctx, MARGENT_ERROR_NUMERIC,
                                             "the graph's Laplacian could not be factored");
    mg_pacer pacer = {.ctx = ctx};
    for (int v = 0; v < n; v += STRIP) { /* these rows are 0 before column v */
        cblas_dtrsm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit,
                    n - v < STRIP ? n - v : STRIP, n - v, 1, laplacian + v * n + v, n,
                    roots + v * n + v, n);
        MG_TRY(mg_pace(&pacer, MG_PRODUCT_COST * STRIP * (n - v) * (n - v) / 2));
    }
    for (int i = 0; i < f->count; i++) {
        const int *ends = mg_scope(f->layout, f->tables[i]);
        const double *a = roots + ends[0] * n, *b = roots + ends[1] * n;
        double resistance = 0;
        for (int v = ends[0]; v < n; v++) resistance += (a[v] - b[v]) * (a[v] - b[v]);
        weights[f->tables[i]] = fmin(resistance, 1);
        MG_TRY(mg_pace(&pacer, n - ends[0]));
    }
    return MARGENT_OK;
}

static bool add_to_forest(forester *f, int table)
{
    const int *scope = mg_scope(f->layout, table);
    int arity = f->layout->tables[table].arity;
    for (int i = 1; i < arity; i++)
        for (int j = 0; j < i; j++)
            if (mg_sides_find(f->sets, scope[i]).parent == mg_sides_find(f->sets, scope[j]).parent)
                return false;
    for (int i = 1; i < arity; i++) mg_sides_join(f->sets, scope[0], scope[i], false);
    return true;
}

/* Grows a forest from the tables in order, and keeps them sorted by their uses. */
static void grow_forest(forester *f, double *uses, int *taken)
{
    int taken_count = 0, left = 0;
    mg_sides_reset(f->sets, f->layout->variable_count);
    for (int i = 0; i < f->count; i++) {
        int table = f->tables[i];
        bool fits = add_to_forest(f, table);
        uses[table] += fits;
        *(fits ? &taken[taken_count++] : &f->tables[left++]) = table;
    }
    for (int at = f->count; taken_count;) {
        bool from_left = left && uses[f->tables[left - 1]] > uses[taken[taken_count - 1]];
        f->tables[--at] = from_left ? f->tables[--left] : taken[--taken_count];
    }
}

/* Forests that each prefer the tables used least so far, which evens out the weights. */
static margent_error weigh_evenly(margent_context *ctx, forester *f, double *weights)
{
    int *taken = MG_NEW(&f->pool, int, f->count), forests = 0;
    MG_TRY(mg_pool_check(ctx, &f->pool));
    for (int i = 0; i < f->count; i++) weights[f->tables[i]] = 0;
    for (; forests < LEAST_FORESTS || weights[f->tables[0]] == 0; forests++) {
        if (mg_should_stop(ctx) && weights[f->tables[0]] > 0) break;
        grow_forest(f, weights, taken);
    }
    for (int i = 0; i < f->count; i++) weights[f->tables[i]] /= forests;
    return MARGENT_OK;
}

margent_error mg_forest_weights(margent_context *ctx, const mg_layout *layout, double *weights)
{
    forester f = {.layout = layout};
    f.tables = MG_NEW(&f.pool, int, layout->table_count);
    f.sets = MG_NEW(&f.pool, mg_side, layout->variable_count);
    bool exact = layout->variable_count <= MOST_EXACT_VARIABLES;
    margent_error err;
    MG_CHECK(mg_pool_check(ctx, &f.pool));
    for (int t = 0; t < layout->table_count; t++) {
        if (weights[t] == 0) continue;
        f.tables[f.count++] = t;
        exact &= layout->tables[t].arity == 2;
    }
    if (f.count) err = (exact ? weigh_uniformly : weigh_evenly)(ctx, &f, weights);
done:
    mg_pool_free(&f.pool);
    return err;
}
