#include "common/brute.h"

#include <string.h>

#include "common/testing.h"

mg_layout random_layout(margent_context *ctx, mg_random *random, int variables, int most_states,
                        int tables, int most_arity)
{
    int states[BRUTE_MOST_VARIABLES] = {0}, order[BRUTE_MOST_VARIABLES] = {0};
    for (int v = 0; v < variables; v++) {
        states[v] = 2 + (int)mg_random_below(random, (size_t)most_states - 1);
        order[v] = v;
    }
    mg_layout layout;
    assert_ok(ctx, mg_layout_init(ctx, &layout, variables, states));
    if (most_arity > variables) most_arity = variables;
    for (int t = 0; t < tables; t++) {
        int arity = 1 + (int)mg_random_below(random, (size_t)most_arity);
        for (int i = 0; i < arity; i++) {
            int j = i + (int)mg_random_below(random, (size_t)(variables - i)), chosen = order[j];
            order[j] = order[i];
            order[i] = chosen;
        }
        assert_ok(ctx, mg_layout_add(ctx, &layout, order, arity));
    }
    return layout;
}

mg_layout pairs_layout(margent_context *ctx, int variables, int states)
{
    int *counts = calloc((size_t)variables, sizeof *counts);
    if (!counts) fail_test("no memory");
    for (int v = 0; v < variables; v++) counts[v] = states;
    mg_layout layout;
    assert_ok(ctx, mg_layout_init(ctx, &layout, variables, counts));
    free(counts);
    for (int u = 0; u < variables; u++)
        for (int v = u + 1; v < variables; v++)
            assert_ok(ctx, mg_layout_add(ctx, &layout, (int[]){u, v}, 2));
    return layout;
}

double *filled(size_t count, double value)
{
    double *array = calloc(count + 1, sizeof *array);
    if (!array) fail_test("no memory");
    for (size_t i = 0; i < count; i++) array[i] = value;
    return array;
}

double *random_normals(mg_random *random, size_t count, double deviation)
{
    double *array = filled(count, 0);
    for (size_t i = 0; i < count; i++) array[i] = deviation * mg_random_normal(random);
    return array;
}

double *random_marginals(mg_random *random, const mg_layout *layout, int rows)
{
    double *cells = filled(layout->cell_count, 0), total = 0;
    int *assignment = calloc((size_t)layout->variable_count, sizeof *assignment);
    if (!assignment) fail_test("no memory");
    for (int r = 0; r < rows; r++) {
        for (int v = 0; v < layout->variable_count; v++)
            assignment[v] = (int)mg_random_below(random, (size_t)layout->states[v]);
        double weight = 0.1 + mg_random_uniform(random);
        total += weight;
        for (int t = 0; t < layout->table_count; t++)
            cells[mg_cell_of(layout, t, assignment)] += weight;
    }
    for (size_t c = 0; c < layout->cell_count; c++) cells[c] /= total;
    free(assignment);
    return cells;
}

bool next_assignment(const mg_layout *layout, int *assignment)
{
    for (int v = layout->variable_count - 1; v >= 0; v--) {
        if (++assignment[v] < layout->states[v]) return true;
        assignment[v] = 0;
    }
    return false;
}

static double base_score(const mg_network *base, const int *assignment)
{
    return base ? mg_score(&base->layout, base->log, assignment) : 0;
}

double brute_partition(const mg_layout *layout, const mg_network *base, const double *theta,
                       double *marginals)
{
    int a[BRUTE_MOST_VARIABLES] = {0};
    double peak = -INFINITY, z = 0;
    do {
        peak = fmax(peak, mg_score(layout, theta, a) + base_score(base, a));
    } while (next_assignment(layout, a));
    if (marginals) memset(marginals, 0, layout->cell_count * sizeof *marginals);
    if (peak == -INFINITY) return peak;
    do {
        double weight = exp(mg_score(layout, theta, a) + base_score(base, a) - peak);
        z += weight;
        for (int t = 0; marginals && t < layout->table_count; t++)
            marginals[mg_cell_of(layout, t, a)] += weight;
    } while (next_assignment(layout, a));
    for (size_t c = 0; marginals && c < layout->cell_count; c++) marginals[c] /= z;
    return peak + log(z);
}

double brute_maximum(const mg_layout *layout, const mg_network *base, const double *theta)
{
    int a[BRUTE_MOST_VARIABLES] = {0};
    double best = -INFINITY;
    do {
        if (base_score(base, a) > -INFINITY) best = fmax(best, mg_score(layout, theta, a));
    } while (next_assignment(layout, a));
    return best;
}

static void network_witness(const mg_targets *targets, const mg_network *network, double *cells)
{
    int a[BRUTE_MOST_VARIABLES] = {0};
    do {
        if (base_score(targets->space.base, a) == -INFINITY)
            assert_true(base_score(network, a) == -INFINITY);
    } while (next_assignment(targets->layout, a));
    double *zeros = filled(targets->layout->cell_count, 0);
    assert_true(isfinite(brute_partition(targets->layout, network, zeros, cells)));
    free(zeros);
}

static void rows_witness(const mg_targets *targets, const mg_rows *rows, double *cells)
{
    double total = 0;
    for (size_t r = 0; r < rows->count; r++) {
        assert_true(rows->weight[r] > 0);
        assert_true(base_score(targets->space.base, mg_row(rows, r)) > -INFINITY);
        total += rows->weight[r];
        for (int t = 0; t < targets->layout->table_count; t++)
            cells[mg_cell_of(targets->layout, t, mg_row(rows, r))] += rows->weight[r];
    }
    assert_close(total, 1, 1e-10);
}

double *brute_witness(const mg_targets *targets, const mg_proof *proof)
{
    double *cells = filled(targets->layout->cell_count, 0);
    if (mg_network_exists(&proof->network))
        network_witness(targets, &proof->network, cells);
    else
        rows_witness(targets, &proof->rows, cells);
    return cells;
}

double brute_bound(const mg_targets *targets, const double *certificate, margent_norm norm)
{
    double claimed = 0, largest = 0, squares = 0;
    if (!certificate) fail_test("there is no certificate");
    for (size_t c = 0; c < targets->layout->cell_count; c++) {
        if (isnan(targets->p[c])) {
            assert_true(certificate[c] == 0);
            continue;
        }
        claimed += certificate[c] * targets->p[c];
        largest = fmax(largest, fabs(certificate[c] * targets->sigma[c]));
        squares += pow(certificate[c] * targets->sigma[c], 2);
    }
    double excess = claimed - brute_maximum(targets->layout, targets->space.base, certificate);
    return excess / (norm == MARGENT_NORM_L1 ? largest : sqrt(squares));
}
