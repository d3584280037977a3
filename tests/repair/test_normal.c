/* The sparse Cholesky solver, judged by multiplying its solutions back. */
#include "common/brute.h"
#include "common/testing.h"
#include "numeric/normal.h"

/* Each column has a few rows within `band` of each other. */
static mg_sparse random_matrix(margent_context *ctx, mg_random *random, int rows, int columns,
                               int band)
{
    mg_sparse matrix = {.ctx = ctx};
    for (int j = 0; j < columns; j++) {
        int row = (int)mg_random_below(random, (size_t)rows);
        for (size_t left = mg_random_below(random, 6); left && row < rows; left--) {
            mg_sparse_put(&matrix, row, mg_random_uniform(random) < 0.5 ? 1 : -1);
            row += 1 + (int)mg_random_below(random, (size_t)band);
        }
        mg_sparse_close(&matrix);
    }
    assert_ok(ctx, matrix.err);
    return matrix;
}

static double *product(const mg_sparse *matrix, int rows, const double *weights, const double *y)
{
    double *b = filled((size_t)rows, 0);
    for (size_t j = 0; j < (size_t)matrix->column_count; j++)
        mg_column_add(matrix, j, weights[j] * mg_column_dot(matrix, j, y), b);
    return b;
}

/* With few columns the equations are singular, and some rows are empty. */
static void solutions_satisfy_the_equations(void **state)
{
    margent_context *ctx = *state;
    for (int seed = 0; seed < 125; seed++) {
        mg_random random = mg_random_new((uint64_t)seed, 0);
        ctx->threads = 1 + seed % 3;
        int rows = seed < 120 ? 1 + 3 * seed : 13 * seed; /* the last have fronts of many tiles */
        int columns = seed % 4 ? 4 * rows : 1 + rows / 3;
        mg_sparse matrix = random_matrix(ctx, &random, rows, columns, 1 + seed % 5 * rows / 8);
        double *weights = random_normals(&random, (size_t)columns, 1);
        for (int j = 0; j < columns; j++) weights[j] = exp(weights[j]);
        double *truth = random_normals(&random, (size_t)rows, 1);
        double *b = product(&matrix, rows, weights, truth);
        double *y = product(&matrix, rows, weights, truth);
        mg_normal normal;
        assert_ok(ctx, mg_normal_open(ctx, &matrix, rows, INFINITY, &normal));
        assert_true(mg_normal_factor(ctx, &normal, weights));
        mg_normal_solve(&normal, y);
        double *back = product(&matrix, rows, weights, y);
        for (int i = 0; i < rows; i++) assert_close(back[i], b[i], 1e-9);
        mg_normal_free(&normal);
        mg_sparse_free(&matrix);
        double *arrays[] = {weights, truth, b, y, back};
        for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) free(arrays[i]);
    }
}

static void too_much_work_is_declined(void **state)
{
    margent_context *ctx = *state;
    mg_random random = mg_random_new(0, 0);
    mg_sparse matrix = random_matrix(ctx, &random, 2000, 8000, 500);
    mg_normal normal;
    assert_ok(ctx, mg_normal_open(ctx, &matrix, 2000, 1e6, &normal));
    assert_true(isinf(normal.shape.work));
    mg_normal_free(&normal);
    mg_sparse_free(&matrix);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(solutions_satisfy_the_equations),
                                       cmocka_unit_test(too_much_work_is_declined)};
    return run_tests_with_context(tests);
}
