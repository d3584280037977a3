/* One point of the rerooting experiments; scripts/benchmark/rerooting.py runs them all.
 *
 * Prints the mean absolute error of ln Z, and then of p(x = 1) over the variables, each for the
 * original model, the best root, the worst root, maxw and maxtw. Then come the numbers of runs that
 * did not converge and of all runs. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "margent/infer.h"
#include "task/problem.h"

enum { ORIGINAL, BEST, WORST, MAXW, MAXTW, CHOICES };
enum { LN_Z, MARGINALS, MEASURES };
enum { MOST_VARIABLES = 400 };
/* Under strong couplings the last digits take ten times as long, and no plot shows them. */
enum { TRW_ITERATIONS = 1000 };

typedef struct point {
    margent_algorithm algorithm;
    int variables;
    int side; /* of the grid; 0 for a complete graph */
    double most_theta, least_w, most_w;
    double errors[MEASURES][CHOICES];
    long unconverged, runs;
} point;

static double between(mg_random *random, double low, double high)
{
    return low + (high - low) * mg_random_uniform(random);
}

static margent_error draw_model(margent_context *ctx, const point *p, int seed, mg_network *network)
{
    mg_random random = mg_random_new(0, (uint64_t)seed);
    int states[MOST_VARIABLES];
    for (int v = 0; v < p->variables; v++) states[v] = 2;
    mg_layout bare = {.variable_count = p->variables, .states = states};
    MG_TRY(mg_network_init(ctx, network, &bare, NULL));
    for (int a = 0; a < p->variables; a++) {
        double theta = between(&random, -p->most_theta, p->most_theta);
        MG_TRY(mg_network_add(ctx, network, &a, 1, (double[]){0, theta}));
        for (int b = a + 1; b < p->variables; b++) {
            if (p->side && b != a + p->side && !(b == a + 1 && b % p->side)) continue;
            double apart = -between(&random, p->least_w, p->most_w) / 2;
            MG_TRY(mg_network_add(ctx, network, (int[]){a, b}, 2, (double[]){0, apart, apart, 0}));
        }
    }
    return MARGENT_OK;
}

static margent_error measure(margent_context *ctx, point *p, const margent_model *model,
                             const margent_answer *truth, int root, double errors[static MEASURES])
{
    margent_infer_options options = margent_infer_options_default();
    options.question = MARGENT_MAR;
    options.algorithm = p->algorithm;
    options.root = root;
    if (p->algorithm == MARGENT_TRW) options.iterations = TRW_ITERATIONS;
    margent_answer answer;
    margent_error err = margent_infer(ctx, model, &options, &answer);
    errors[LN_Z] = fabs(answer.ln_z - truth->ln_z);
    errors[MARGINALS] = 0;
    for (int v = 0; v < p->variables && !err; v++)
        errors[MARGINALS] += fabs(answer.marginals[2 * v] - truth->marginals[2 * v]) / p->variables;
    p->unconverged += !answer.finished;
    p->runs++;
    margent_answer_free(&answer);
    return err;
}

static margent_error choose(margent_context *ctx, const margent_model *model, int *root)
{
    margent_model *rerooted;
    margent_error err = margent_reroot(ctx, model, root, &rerooted);
    margent_model_free(rerooted);
    return err;
}

static margent_error add_model(margent_context *ctx, point *p, int seed)
{
    margent_model model = {0};
    margent_answer truth = {0};
    margent_infer_options exact = margent_infer_options_default();
    exact.question = MARGENT_MAR;
    double errors[MOST_VARIABLES + 1][MEASURES] = {0}; /* by root + 1, so the original is first */
    int maxw = MARGENT_ROOT_MAXW, maxtw = MARGENT_ROOT_MAXTW;
    margent_error err;
    MG_CHECK(draw_model(ctx, p, seed, &model.network));
    MG_CHECK(margent_infer(ctx, &model, &exact, &truth));
    MG_CHECK(choose(ctx, &model, &maxw));
    MG_CHECK(choose(ctx, &model, &maxtw));
    for (int root = MARGENT_ROOT_NONE; root < p->variables; root++)
        MG_CHECK(measure(ctx, p, &model, &truth, root, errors[root + 1]));
    for (int m = 0; m < MEASURES; m++) {
        double best = INFINITY, worst = 0;
        for (int i = 0; i <= p->variables; i++) {
            best = fmin(best, errors[i][m]);
            worst = fmax(worst, errors[i][m]);
        }
        double chosen[] = {errors[0][m], best, worst, errors[maxw + 1][m], errors[maxtw + 1][m]};
        for (int c = 0; c < CHOICES; c++) p->errors[m][c] += chosen[c];
    }
done:
    margent_answer_free(&truth);
    mg_network_free(&model.network);
    return err;
}

static int usage(void)
{
    fputs(
        "usage: bench_rerooting mf|bethe|trw complete|grid SIZE MOST_THETA LEAST_W MOST_W MODELS\n",
        stderr);
    return 2;
}

int main(int argc, char **argv)
{
    if (argc != 8) return usage();
    int size = (int)strtol(argv[3], NULL, 10), models = (int)strtol(argv[7], NULL, 10);
    bool grid = strcmp(argv[2], "grid") == 0;
    if (size < 1 || (grid ? (double)size * size : size) > MOST_VARIABLES || models < 1)
        return usage();
    point p = {.algorithm = strcmp(argv[1], "mf") == 0    ? MARGENT_MEAN_FIELD
                            : strcmp(argv[1], "trw") == 0 ? MARGENT_TRW
                                                          : MARGENT_BETHE,
               .variables = grid ? size * size : size,
               .side = grid ? size : 0,
               .most_theta = strtod(argv[4], NULL),
               .least_w = strtod(argv[5], NULL),
               .most_w = strtod(argv[6], NULL)};
    margent_context *ctx = margent_context_new();
    if (!ctx) return 1;
    margent_context_set_threads(ctx, 1);
    margent_error err = MARGENT_OK;
    for (int seed = 0; seed < models && !err; seed++) err = add_model(ctx, &p, seed);
    for (int m = 0; m < MEASURES && !err; m++)
        for (int c = 0; c < CHOICES; c++) printf("%.6g ", p.errors[m][c] / models);
    if (err)
        fprintf(stderr, "%s\n", margent_context_message(ctx));
    else
        printf("%ld %ld\n", p.unconverged, p.runs);
    margent_context_free(ctx);
    return err != MARGENT_OK;
}
