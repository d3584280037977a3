/* Ranges, moments, sigmas, held cells and totals that are ranges: verdicts and repairs against the
 * full linear program, fits against a plain convex solver, and both against the ellipsoid.
 * MARGENT_PROBLEMS and MARGENT_FIRST_SEED in the environment choose a longer run. */
#include "common/brute.h"
#include "common/full_lp.h"
#include "common/general.h"
#include "common/problems.h"
#include "common/testing.h"

typedef struct trial {
    margent_context *ctx;
    int seed, kinds, faults;
    margent_problem *problem;
    mg_targets targets;
    mg_rows space;
} trial;

static bool expect(trial *t, const margent_result *result, bool holds, const char *what, double got,
                   double wanted)
{
    if (holds) return true;
    t->faults++;
    print_error("seed %d, kinds %d, task %d, method %d, norm %d, %s: %s (%.12g, %.12g)\n", t->seed,
                t->kinds, result->task, result->options.method, result->options.norm,
                margent_status_name(result->status), what, got, wanted);
    return false;
}

static margent_result *run(trial *t, margent_task task, margent_options options,
                           margent_status wanted)
{
    margent_result *result;
    assert_ok(t->ctx, margent_solve(t->ctx, t->problem, task, &options, &result));
    if (expect(t, result, result->status == wanted, "wrong status", result->distance,
               result->lower_bound))
        return result;
    margent_result_free(result);
    return NULL;
}

static double probability_of(const trial *t, const mg_proof *proof, const int *row)
{
    for (size_t r = 0; r < proof->rows.count; r++) {
        int v = 0;
        while (v < t->space.width && mg_row(&proof->rows, r)[v] == row[v]) v++;
        if (v == t->space.width) return proof->rows.weight[r];
    }
    const mg_network *network = &proof->network;
    if (proof->rows.count) return 0;
    return exp(mg_score(&network->layout, network->log, row) -
               brute_partition(&network->layout, NULL, network->log, NULL));
}

/* The dual's value at any total bounds the entropy there, and the fit must reach it at its own. */
static void judge_fit(trial *t, const margent_result *fit)
{
    double *plain = filled(t->space.count, 0), total = mg_proof_total(&fit->proof), entropy = 0;
    double bound = plain_fit(&t->targets, &t->space, total, plain), apart = 0;
    for (size_t r = 0; r < t->space.count; r++) {
        double p = probability_of(t, &fit->proof, mg_row(&t->space, r));
        if (p > 0) entropy -= p * log(p / t->space.weight[r]);
        apart = fmax(apart, fabs(p - plain[r]));
    }
    expect(t, fit, entropy <= bound + 1e-7, "an entropy above the bound", entropy, bound);
    /* The plain solver can crawl, and its bound is then loose. The fit's own multipliers give one.
     */
    const double *y = fit->proof.multipliers;
    double z = 0, claim = y ? mg_claimed(&t->targets, y) / total : 0;
    for (size_t r = 0; y && r < t->space.count; r++)
        z += t->space.weight[r] * exp(mg_score(t->targets.layout, y, mg_row(&t->space, r)) - claim);
    if (y) expect(t, fit, log(z) <= entropy + 1e-6, "a duality gap", log(z), entropy);
    expect(t, fit, apart <= 1e-5 + 3 * sqrt(fabs(bound - entropy)), "another fit", apart,
           bound - entropy);
    mg_range totals = mg_totals(&t->targets);
    if (total < totals.high - 1e-6 && total > totals.low + 1e-6 && t->problem->ranges) {
        bool fixed = false;
        for (int i = 0; i < t->targets.layout->table_count; i++)
            fixed |= mg_table_is_complete(t->targets.layout, t->targets.p, i);
        expect(t, fit, fixed || fabs(claim) <= 1e-5, "a better total", claim, total);
    }
    free(plain);
}

static void fits_are_the_best(trial *t)
{
    margent_options options = margent_options_default();
    options.method = (margent_method)(t->seed / 8 % 4);
    if (options.method == MARGENT_METHOD_ELLIPSOID && t->targets.layout->cell_count > 16)
        options.method = MARGENT_METHOD_AUTO;
    margent_result *fit = run(t, MARGENT_FIT, options, MARGENT_CONSISTENT);
    if (fit) judge_fit(t, fit);
    margent_result_free(fit);
}

static void repairs_are_the_nearest(trial *t)
{
    margent_options options = margent_options_default();
    double distance = full_lp_distance(t->ctx, &t->targets);
    if (distance > 1e-11 && distance < 1e-6) return; /* too near for this judge */
    margent_status wanted = isinf(distance)    ? MARGENT_INCONSISTENT
                            : distance > 1e-11 ? MARGENT_REPAIRED
                                               : MARGENT_CONSISTENT;
    margent_result_free(
        run(t, MARGENT_CHECK, options, distance > 1e-11 ? MARGENT_INCONSISTENT : wanted));
    options.norm = t->seed % 3 ? MARGENT_NORM_L1 : MARGENT_NORM_L2;
    options.repair = true;
    margent_result *fast = run(t, t->seed % 5 < 2 ? MARGENT_FIT : MARGENT_REPAIR, options, wanted);
    options.method =
        t->targets.layout->cell_count <= 16 ? MARGENT_METHOD_ELLIPSOID : MARGENT_METHOD_AUTO;
    options.inference = MARGENT_INFERENCE_BRANCH_AND_CUT;
    margent_result *other = run(t, MARGENT_REPAIR, options, wanted);
    if (fast && other && wanted == MARGENT_REPAIRED) {
        if (options.norm == MARGENT_NORM_L2) distance = other->distance;
        expect(t, fast, fabs(fast->distance - distance) <= 2e-6 * distance, "the distance",
               fast->distance, distance);
        expect(t, other, fabs(other->distance - distance) <= 2e-6 * distance, "the distance",
               other->distance, distance);
        for (size_t c = 0; c < t->targets.layout->cell_count; c++) {
            double ours = mg_miss(&t->targets, c, fast->repaired[c]),
                   theirs = mg_miss(&t->targets, c, other->repaired[c]);
            if (!expect(t, other, fabs(ours - theirs) <= 1e-5, "a cell's change", ours, theirs))
                break;
        }
    }
    margent_result_free(fast);
    margent_result_free(other);
}

static int from_environment(const char *name, int otherwise)
{
    const char *text = getenv(name); // NOLINT(concurrency-mt-unsafe)
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

static void try_seeds(margent_context *ctx, int always, int sometimes, void (*judge)(trial *))
{
    int first = from_environment("MARGENT_FIRST_SEED", 0);
    trial t = {.ctx = ctx};
    for (t.seed = first; t.seed < first + from_environment("MARGENT_PROBLEMS", 96); t.seed++) {
        mg_random random = mg_random_new((uint64_t)t.seed, (uint64_t)always);
        t.kinds = always | (1 + t.seed % 7) | ((int)mg_random_below(&random, 128) & sometimes);
        t.problem = general_problem(ctx, &random, t.kinds);
        t.targets = mg_problem_targets(t.problem);
        t.space = listed_space(ctx, &t.targets);
        judge(&t);
        mg_rows_free(&t.space);
        margent_problem_free(t.problem);
    }
    assert_int_equal(t.faults, 0);
}

static void test_fits(void **state)
{
    try_seeds(*state, 0, GENERAL_RECORDS | GENERAL_FEW_ROWS, fits_are_the_best);
}

static void test_repairs(void **state)
{
    try_seeds(*state, GENERAL_NOISE, GENERAL_SIGMAS | GENERAL_RECORDS | GENERAL_FEW_ROWS,
              repairs_are_the_nearest);
}

/* One person is in the first of six cells, so the evenest population has six. */
static void test_a_total_far_from_the_nominal_one(void **state)
{
    margent_context *ctx = *state;
    mg_layout layout;
    assert_ok(ctx, mg_layout_init(ctx, &layout, 1, (int[]){6}));
    assert_ok(ctx, mg_layout_add(ctx, &layout, (int[]){0}, 1));
    margent_problem *problem =
        problem_of(ctx, &layout, (double[]){1e-6, NAN, NAN, NAN, NAN, NAN}, NULL);
    problem->totals = (mg_range){1e-6, 2};
    margent_result *fit = answer(ctx, problem, MARGENT_FIT, NULL, MARGENT_CONSISTENT);
    assert_close(fit->entropy, log(6), 1e-9);
    assert_close(mg_proof_total(&fit->proof), 6e-6, 1e-11);
    margent_result_free(fit);
    margent_problem_free(problem);
    mg_layout_free(&layout);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_fits), cmocka_unit_test(test_repairs),
                                       cmocka_unit_test(test_a_total_far_from_the_nominal_one)};
    return run_tests_with_context(tests);
}
