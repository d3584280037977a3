#include "common/general.h"

#include "common/brute.h"
#include "common/problems.h"
#include "common/testing.h"

static bool one_in(mg_random *random, uint64_t count)
{
    return mg_random_below(random, count) == 0;
}

/* A value in [-1, 1], or [0, 1] in every other table, for one cell of the table or for two. */
static size_t derive(const void *data, int table, size_t source_cell, mg_entry *entries)
{
    const mg_layout *layout = data;
    mg_random random = mg_random_new(layout->cell_count + (size_t)table, source_cell);
    size_t cells = layout->tables[table].cell_count, count = 0;
    for (size_t c = mg_random_below(&random, cells); c < cells && count < 2; c++) {
        double u = mg_random_uniform(&random);
        entries[count++] = (mg_entry){(int)c, table % 2 ? 2 * u - 1 : u};
    }
    return count;
}

static void add_moments(margent_context *ctx, mg_random *random, margent_problem *problem)
{
    mg_layout *layout = &problem->layout, scopes;
    bool derived[BRUTE_MOST_VARIABLES];
    assert_ok(ctx, mg_layout_init(ctx, &scopes, layout->variable_count, layout->states));
    for (int t = 0; t < layout->table_count; t++) {
        int first = (int)mg_random_below(random, (uint64_t)layout->variable_count - 1);
        derived[t] = t == 1 || one_in(random, 3);
        assert_ok(
            ctx, derived[t]
                     ? mg_layout_add(ctx, &scopes, (int[]){first + 1, first}, 1 + one_in(random, 2))
                     : mg_layout_add(ctx, &scopes, mg_scope(layout, t), layout->tables[t].arity));
    }
    assert_ok(ctx,
              mg_features_build(ctx, layout, &scopes, derived, derive, layout, &problem->features));
    layout->features = &problem->features;
    mg_layout_free(&scopes);
}

mg_rows listed_space(margent_context *ctx, const mg_targets *targets)
{
    const mg_network *base = targets->space.base;
    const mg_rows *records = targets->space.records;
    mg_rows rows = {.width = targets->layout->variable_count};
    int a[BRUTE_MOST_VARIABLES] = {0};
    for (size_t r = 0; records ? r < records->count : !r || next_assignment(targets->layout, a);
         r++) {
        const int *row = records ? mg_row(records, r) : a;
        double weight = (records ? records->weight[r] : 1) *
                        exp(base ? mg_score(&base->layout, base->log, row) : 0);
        if (weight > 0) assert_ok(ctx, mg_rows_add(ctx, &rows, row, weight));
    }
    return rows;
}

static void disturb(mg_random *random, int kinds, margent_problem *problem)
{
    bool all_ranged = one_in(random, 3);
    for (size_t c = 0; c < problem->layout.cell_count; c++) {
        double *p = &problem->p[c], width = pow(10, -0.5 - 3 * mg_random_uniform(random));
        if (kinds & GENERAL_NOISE && one_in(random, 3)) *p += 0.1 * mg_random_normal(random);
        if (kinds & GENERAL_SIGMAS)
            problem->sigma[c] = one_in(random, 8) ? 0 : exp(mg_random_normal(random));
        if (!problem->ranges) continue;
        mg_range *range = &problem->ranges[c];
        *range = MG_ANY_VALUE;
        if (!all_ranged && one_in(random, 2)) continue;
        if (!one_in(random, 6)) range->low = *p - width * mg_random_uniform(random);
        if (!one_in(random, 6)) range->high = *p + width * mg_random_uniform(random);
        if (!mg_is_signed(&problem->layout, c) && isfinite(range->low) && range->high > 0)
            range->low = fmax(0, range->low);
        *p = NAN;
    }
}

margent_problem *general_problem(margent_context *ctx, mg_random *random, int kinds)
{
    int variables = 2 + (int)mg_random_below(random, 3),
        tables = 2 + (int)mg_random_below(random, 3);
    mg_layout layout = random_layout(ctx, random, variables, 3, tables, 2);
    double *zeros = filled(layout.cell_count, 0), sum = 0;
    margent_problem *problem =
        problem_of(ctx, &layout, zeros, kinds & GENERAL_SIGMAS ? zeros : NULL);
    if (kinds & GENERAL_MOMENTS) add_moments(ctx, random, problem);
    if (kinds & GENERAL_RANGES)
        problem->ranges = MG_NEW(&problem->pool, mg_range, layout.cell_count);
    if (kinds & GENERAL_TOTALS)
        problem->totals = one_in(random, 2) ? (mg_range){0, 2} : (mg_range){0.9, 1.15};
    mg_targets targets = mg_problem_targets(problem);
    mg_rows truth = listed_space(ctx, &targets);
    problem->distinct.width = variables;
    for (size_t r = 0; r < truth.count; r++) {
        bool dropped = r && kinds & GENERAL_RECORDS && one_in(random, 3);
        if (!dropped && kinds & GENERAL_RECORDS)
            assert_ok(ctx, mg_rows_add(ctx, &problem->distinct, mg_row(&truth, r),
                                       1 + mg_random_uniform(random)));
        dropped |= r && kinds & GENERAL_FEW_ROWS && !one_in(random, 1 + truth.count / 3);
        sum += truth.weight[r] = dropped ? 0 : exp(mg_random_normal(random));
    }
    double total = kinds & GENERAL_TOTALS ? 0.9 + 0.25 * mg_random_uniform(random) : 1;
    for (size_t r = 0; r < truth.count; r++) truth.weight[r] *= total / sum;
    mg_rows_tabulate(&truth, &problem->layout, problem->p);
    disturb(random, kinds, problem);
    mg_rows_free(&truth);
    mg_layout_free(&layout);
    free(zeros);
    return problem;
}

/* The mean of one cell's feature once its potential has moved by `step`. */
static double mean_after(size_t rows, const double *weights, const double *feature, double step)
{
    double sum = 0, mass = 0;
    for (size_t r = 0; r < rows; r++) {
        double weight = feature[r] != 0 ? weights[r] * exp(step * feature[r]) : weights[r];
        sum += weight * feature[r];
        mass += weight;
    }
    return sum / mass;
}

double plain_fit(const mg_targets *targets, const mg_rows *space, double total,
                 double *probabilities)
{
    size_t cells = targets->layout->cell_count, rows = space->count;
    double *features = filled(cells * rows, 0), *theta = filled(cells, 0), moved = 1, ln_z = 0;
    for (size_t c = 0; c < cells; c++) {
        theta[c] = 1;
        for (size_t r = 0; r < rows; r++)
            features[c * rows + r] = mg_score(targets->layout, theta, mg_row(space, r));
        theta[c] = 0;
    }
    for (size_t r = 0; r < rows; r++) probabilities[r] = space->weight[r];
    for (int pass = 0; pass < 1500 && moved > 1e-7; pass++) {
        moved = 0;
        for (size_t c = 0; c < cells; c++) {
            const double *feature = features + c * rows;
            double wanted = mg_nearest(mg_ends(targets, c),
                                       total * mean_after(rows, probabilities, feature, -theta[c]));
            double step = -theta[c], low = -2, high = 2, sum = 0;
            if (wanted != total * mean_after(rows, probabilities, feature, step)) {
                while (high - low > 1e-8)
                    *(total * mean_after(rows, probabilities, feature, (low + high) / 2) < wanted
                          ? &low
                          : &high) = (low + high) / 2;
                step = mg_usable_weight(mg_ends(targets, c), theta[c] + low) - theta[c];
            }
            for (size_t r = 0; r < rows; r++) sum += probabilities[r] *= exp(step * feature[r]);
            for (size_t r = 0; r < rows; r++) probabilities[r] /= sum;
            ln_z += log(sum);
            theta[c] += step;
            moved = fmax(moved, fabs(step));
        }
    }
    double value = ln_z - mg_claimed(targets, theta) / total;
    free(features);
    free(theta);
    return value;
}
