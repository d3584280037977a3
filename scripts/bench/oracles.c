/* Nanoseconds per cell of one oracle call that gives ln Z and every table's margin: tuned on one
 * and on two threads, the plain twin, and a bare vector exp over as many cells. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/plain_kernels.h"
#include "network/elimination/plan.h"
#include "space/tree/exact.h"

enum { MOST_VARIABLES = 4000, BLOCK = 1024 };
static const double LEAST_SECONDS = 0.5;

typedef struct example {
    const char *name;
    int variables, states;
    int row; /* the length of a grid's rows; 0 for all pairs */
    margent_inference inference;
} example;

static const example EXAMPLES[] = {
    {"k16", 16, 2, 0, MARGENT_INFERENCE_ENUMERATE},
    {"k24", 24, 2, 0, MARGENT_INFERENCE_ENUMERATE},
    {"k8x6", 8, 6, 0, MARGENT_INFERENCE_ENUMERATE},
    {"grid10", 100, 2, 10, MARGENT_INFERENCE_JUNCTION_TREE},
    {"grid16", 256, 2, 16, MARGENT_INFERENCE_JUNCTION_TREE},
    {"ladder2000", 4000, 4, 2, MARGENT_INFERENCE_JUNCTION_TREE},
};

static margent_error lay_out(margent_context *ctx, const example *e, mg_layout *layout)
{
    int states[MOST_VARIABLES];
    for (int v = 0; v < e->variables; v++) states[v] = e->states;
    MG_TRY(mg_layout_init(ctx, layout, e->variables, states));
    for (int a = 0; a < e->variables; a++)
        for (int b = a + 1; b < e->variables; b++)
            if (!e->row || b == a + e->row || (b == a + 1 && b % e->row))
                MG_TRY(mg_layout_add(ctx, layout, (int[]){a, b}, 2));
    return MARGENT_OK;
}

/* The quickest call's nanoseconds. */
static margent_error time_oracle(margent_context *ctx, const example *e, const mg_layout *layout,
                                 const mg_kernels *kernels, int threads, double *least)
{
    mg_oracle *oracle = NULL;
    double *theta = NULL, ln_z;
    mg_random random = mg_random_new(0, 0);
    margent_error err;
    margent_context_set_threads(ctx, threads);
    MG_CHECK(mg_doubles(ctx, 2 * layout->cell_count, &theta));
    for (size_t c = 0; c < layout->cell_count; c++) theta[c] = 0.3 * mg_random_normal(&random);
    MG_CHECK(mg_exact_oracle_with(ctx, layout, NULL, e->inference, kernels, &oracle));
    *least = INFINITY;
    for (double end = mg_now() + LEAST_SECONDS; mg_now() < end;) {
        double began = mg_now();
        MG_CHECK(mg_partition(ctx, oracle, theta, &ln_z, theta + layout->cell_count));
        *least = fmin(*least, 1e9 * (mg_now() - began));
    }
done:
    mg_oracle_free(oracle);
    free(theta);
    return err;
}

/* Per cell, in a block that stays in the cache. */
static double time_exp(void)
{
    enum { REPEATS = 1000 };
    static double source[BLOCK], block[BLOCK];
    double least = INFINITY;
    for (int i = 0; i < BLOCK; i++) source[i] = -i / 100.0;
    for (double end = mg_now() + LEAST_SECONDS; mg_now() < end;) {
        double began = mg_now();
        for (int r = 0; r < REPEATS; r++) {
            memcpy(block, source, sizeof block);
            MG_TUNED_KERNELS.exp(block, BLOCK);
        }
        least = fmin(least, 1e9 * (mg_now() - began) / REPEATS / BLOCK);
    }
    return least;
}

static margent_error print_row(margent_context *ctx, const example *e, double bare)
{
    mg_layout layout = {0};
    mg_plan plan = {0};
    double one, two, plain;
    margent_error err;
    MG_CHECK(lay_out(ctx, e, &layout));
    MG_CHECK(mg_plan_build(ctx, &layout, NULL, 0x1p33, &plan));
    MG_CHECK(time_oracle(ctx, e, &layout, &MG_TUNED_KERNELS, 1, &one));
    MG_CHECK(time_oracle(ctx, e, &layout, &MG_TUNED_KERNELS, 2, &two));
    MG_CHECK(time_oracle(ctx, e, &layout, &PLAIN_KERNELS, 1, &plain));
    double cells = (double)plan.cliques.cell_count;
    printf("| %s | %s | %.0f | %.2f | %.2f | %.2f | %.2fx | %.2fx |\n", e->name,
           e->row ? "junction tree" : "enumeration", cells, one / cells, plain / cells, bare,
           one / cells / bare, one / two);
done:
    mg_plan_free(&plan);
    mg_layout_free(&layout);
    return err;
}

int main(void)
{
    margent_context *ctx = margent_context_new();
    if (!ctx) return 1;
    margent_error err = MARGENT_OK;
    double bare = time_exp();
    puts("| Graph | Oracle | Cells | Tuned, ns | Plain twin, ns | Bare exp, ns | Tuned / exp | "
         "Two threads |\n| --- | --- | --- | --- | --- | --- | --- | --- |");
    for (size_t i = 0; i < sizeof EXAMPLES / sizeof *EXAMPLES && !err; i++)
        err = print_row(ctx, &EXAMPLES[i], bare);
    if (err) fprintf(stderr, "%s\n", margent_context_message(ctx));
    margent_context_free(ctx);
    return err != MARGENT_OK;
}
