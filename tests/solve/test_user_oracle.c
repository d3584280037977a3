/* Callbacks that list a family of assignments give what the same family gives as allowed
 * combinations. */
#include <string.h>

#include "common/brute.h"
#include "common/full_lp.h"
#include "common/problems.h"
#include "common/testing.h"
#include "margent/oracle.h"

typedef struct family {
    mg_layout layout;
    mg_network allowed; /* one factor over all variables */
    double *p;
} family;

static bool list_best(void *user, const double *theta, int *best)
{
    const family *f = user;
    int assignment[BRUTE_MOST_VARIABLES] = {0};
    double most = NAN;
    do {
        double score = mg_score(&f->layout, theta, assignment);
        if (mg_score(&f->allowed.layout, f->allowed.log, assignment) < 0 || score <= most) continue;
        most = score;
        memcpy(best, assignment, (size_t)f->layout.variable_count * sizeof *best);
    } while (next_assignment(&f->layout, assignment));
    return true;
}

static bool list_sum(void *user, const double *theta, double *ln_z, double *marginals)
{
    const family *f = user;
    *ln_z = brute_partition(&f->layout, &f->allowed, theta, marginals);
    return true;
}

/* Five binary variables with two or three ones. Odd seeds take the margins from outside it. */
static family make_family(margent_context *ctx, uint64_t seed)
{
    mg_random random = mg_random_new(seed, 0);
    family f = {.layout = random_layout(ctx, &random, 5, 2, 6, 2)};
    mg_layout none;
    assert_ok(ctx, mg_layout_init(ctx, &none, 5, f.layout.states));
    assert_ok(ctx, mg_layout_add(ctx, &none, (int[]){0, 1, 2, 3, 4}, 5));
    assert_ok(ctx, mg_network_init(ctx, &f.allowed, &none, NULL));
    for (unsigned a = 0; a < 32; a++)
        f.allowed.log[a] = __builtin_popcount(a) / 2 == 1 ? 0 : -INFINITY;
    double *theta = random_normals(&random, f.layout.cell_count, seed % 2 ? 2 : 0.7);
    f.p = filled(f.layout.cell_count, 0);
    brute_partition(&f.layout, seed % 2 ? NULL : &f.allowed, theta, f.p);
    free(theta);
    mg_layout_free(&none);
    return f;
}

static void free_family(family *f)
{
    mg_layout_free(&f->layout);
    mg_network_free(&f->allowed);
    free(f->p);
}

static void check_answer(const family *f, const mg_targets *targets, const margent_result *result)
{
    const double *theta = margent_result_potentials(result);
    if (result->status == MARGENT_INCONSISTENT) {
        assert_true(brute_bound(targets, result->proof.certificate, MARGENT_NORM_L1) > 0);
    } else if (theta) {
        double *cells = filled(f->layout.cell_count, 0);
        brute_partition(&f->layout, &f->allowed, theta, cells);
        assert_true(mg_max_error(targets, cells) <= 1e-9);
        free(cells);
    }
}

static void callbacks_drive_the_solvers(void **state)
{
    margent_context *ctx = *state;
    int conflicts = 0;
    for (uint64_t seed = 0; seed < 36; seed++) {
        family f = make_family(ctx, seed);
        margent_problem *problem = problem_of(ctx, &f.layout, f.p, NULL);
        margent_oracle oracle = {seed % 3 == 1 ? NULL : list_best, seed % 3 == 2 ? NULL : list_sum,
                                 &f};
        assert_ok(ctx, margent_problem_set_oracle(ctx, problem, &oracle));
        mg_targets targets = {&f.layout, f.p, problem->sigma, .space = {.base = &f.allowed}};
        double distance = full_lp_distance(ctx, &targets);
        conflicts += distance > 1e-9;
        for (margent_task task = MARGENT_CHECK; task <= MARGENT_SUPPORT; task++) {
            margent_result *result;
            if (task == MARGENT_FIT ? !oracle.partition
                                    : task != MARGENT_CHECK && !oracle.maximise) {
                assert_int_equal(margent_solve(ctx, problem, task, NULL, &result),
                                 MARGENT_ERROR_USAGE);
                continue;
            }
            margent_status refusal =
                task == MARGENT_REPAIR ? MARGENT_REPAIRED : MARGENT_INCONSISTENT;
            result =
                answer(ctx, problem, task, NULL, distance > 1e-9 ? refusal : MARGENT_CONSISTENT);
            if (task == MARGENT_REPAIR)
                assert_close(result->distance, distance, 1e-6 * distance + 1e-9);
            check_answer(&f, &targets, result);
            margent_result_free(result);
        }
        margent_problem_free(problem);
        free_family(&f);
    }
    assert_true(conflicts >= 6);
}

static bool give_a_bad_state(void *user, const double *theta, int *assignment)
{
    list_best(user, theta, assignment);
    assignment[2] = 2;
    return true;
}

static void a_bad_answer_is_an_error(void **state)
{
    margent_context *ctx = *state;
    family f = make_family(ctx, 0);
    margent_problem *problem = problem_of(ctx, &f.layout, f.p, NULL);
    margent_oracle oracle = {give_a_bad_state, NULL, &f};
    margent_result *result;
    assert_ok(ctx, margent_problem_set_oracle(ctx, problem, &oracle));
    assert_int_equal(margent_solve(ctx, problem, MARGENT_CHECK, NULL, &result),
                     MARGENT_ERROR_NUMERIC);
    assert_non_null(strstr(margent_context_message(ctx), "maximise"));
    margent_problem_free(problem);
    free_family(&f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(callbacks_drive_the_solvers),
        cmocka_unit_test(a_bad_answer_is_an_error),
    };
    return run_tests_with_context(tests);
}
