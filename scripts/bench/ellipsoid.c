/* Nanoseconds per step of the ellipsoid method, without an oracle, beside the least that a step
 * needs from BLAS: one matrix-vector product and one rank-one update. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/platform.h"
#include "base/random.h"
#include "numeric/dense.h"
#include "numeric/ellipsoid.h"

enum { NORMALS = 61, ROUNDS = 15 };
static const int DIMENSIONS[] = {6, 15, 36, 100, 300, 1000};

/* Central cuts in random directions. The clock runs from the first to the last. */
typedef struct trial {
    int dimension, steps;
    const double *normals;
    double began, nanoseconds;
} trial;

static margent_error cut_at(void *user, const double *point, const mg_ellipsoid_bounds *bounds,
                            mg_cut *cut)
{
    (void)point;
    trial *t = user;
    size_t d = (size_t)t->dimension;
    memcpy(cut->normal, t->normals + (size_t)bounds->cuts % NORMALS * d, d * sizeof(double));
    cut->kind = bounds->cuts < t->steps ? MG_CUT_OBJECTIVE : MG_CUT_DONE;
    if (!bounds->cuts) t->began = mg_now();
    if (cut->kind == MG_CUT_DONE)
        t->nanoseconds = 1e9 * (mg_now() - t->began) / (double)bounds->cuts;
    return MARGENT_OK;
}

static double time_blas(const trial *t, double *matrix, double *product)
{
    int n = t->dimension;
    double began = mg_now();
    for (int step = 0; step < t->steps; step++) {
        const double *normal = t->normals + (size_t)(step % NORMALS) * (size_t)n;
        cblas_dgemv(CblasRowMajor, CblasNoTrans, n, n, 1, matrix, n, normal, 1, 0, product, 1);
        cblas_dger(CblasRowMajor, n, n, -1e-6, product, 1, normal, 1, matrix, n);
    }
    return 1e9 * (mg_now() - began) / t->steps;
}

static margent_error print_row(margent_context *ctx, int dimension)
{
    size_t d = (size_t)dimension;
    mg_pool pool = {0};
    mg_random random = mg_random_new(0, 0);
    double *normals = MG_NEW(&pool, double, NORMALS *d), *matrix = MG_NEW(&pool, double, d *d);
    double *vector = MG_NEW(&pool, double, d), ours = INFINITY, blas = INFINITY;
    margent_error err;
    MG_CHECK(mg_pool_check(ctx, &pool));
    for (size_t i = 0; i < NORMALS * d; i++) normals[i] = mg_random_normal(&random);
    for (size_t i = 0; i < d * d; i++) matrix[i] = mg_random_normal(&random);
    trial t = {dimension, 10 + 4000 / (dimension + 10), normals, 0, INFINITY};
    for (int round = 0; round < ROUNDS; round++) {
        mg_ellipsoid_problem problem = {dimension, 1, 1, 0, cut_at, &t};
        mg_ellipsoid_bounds bounds;
        MG_CHECK(mg_ellipsoid_minimise(ctx, &problem, vector, &bounds));
        ours = fmin(ours, t.nanoseconds);
        blas = fmin(blas, time_blas(&t, matrix, vector));
    }
    printf("| %d | %.0f | %.0f | %.2fx |\n", dimension, ours, blas, ours / blas);
done:
    mg_pool_free(&pool);
    return err;
}

int main(void)
{
    margent_context *ctx = margent_context_new();
    if (!ctx) return 1;
    margent_error err = MARGENT_OK;
    puts("| Dimensions | Step, ns | dgemv and dger, ns | Step / BLAS |\n| --- | --- | --- | --- |");
    for (size_t i = 0; i < sizeof DIMENSIONS / sizeof *DIMENSIONS && !err; i++)
        err = print_row(ctx, DIMENSIONS[i]);
    if (err) fprintf(stderr, "%s\n", margent_context_message(ctx));
    margent_context_free(ctx);
    return err != MARGENT_OK;
}
