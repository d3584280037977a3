/* Supports, populations and sampled fits for ranges, derived tables and totals in a range, against
 * sums over the listed space and a list of every population. */
#include <string.h>

#include "common/brute.h"
#include "common/general.h"
#include "common/problems.h"
#include "common/testing.h"
#include "task/result.h"

static margent_result *solved(margent_context *ctx, const margent_problem *problem,
                              margent_task task, margent_options options)
{
    margent_result *result;
    assert_ok(ctx, margent_solve(ctx, problem, task, &options, &result));
    return result;
}

static void supports_are_small_and_within_the_ends(void **state)
{
    (void)state;
    margent_context *ctx = margent_context_new();
    int searched = 0;
    for (int seed = 0; seed < 128; seed++) {
        mg_random random = mg_random_new((uint64_t)seed, 1);
        margent_problem *problem = general_problem(ctx, &random, seed & ~GENERAL_NOISE);
        mg_targets targets = mg_problem_targets(problem);
        margent_options options = margent_options_default();
        if (seed & GENERAL_NOISE && !(seed & GENERAL_RECORDS)) /* the bit is free: go as if wide */
            options.inference = MARGENT_INFERENCE_BRANCH_AND_CUT;
        margent_result *result = solved(ctx, problem, MARGENT_SUPPORT, options);
        searched +=
            !mg_targets_are_plain(&targets) && strcmp(result->proof.method, "local-search") == 0;
        const mg_rows *rows = &result->proof.rows;
        double *cells = filled(problem->layout.cell_count, 0),
               total = mg_proof_total(&result->proof);
        for (size_t r = 0; r < rows->count; r++)
            mg_add_assignment(&problem->layout, mg_row(rows, r), total * rows->weight[r], cells);
        if (result->status != MARGENT_CONSISTENT) fail_msg("seed %d", seed);
        assert_in_range(rows->count, 1, mg_known_cells(&targets) + 1);
        assert_true(mg_max_error(&targets, cells) <= 1e-8);
        free(cells);
        margent_result_free(result);
        margent_problem_free(problem);
    }
    assert_true(searched >= 9); /* of the 12 with an exact total, which is all it tries */
    margent_context_free(ctx);
}

/* INFINITY if a cell that must be met is not. */
static double distance_of(const mg_targets *targets, const double *cells, bool repair)
{
    for (size_t c = 0; c < targets->layout->cell_count; c++)
        if ((!repair || targets->sigma[c] == 0) && fabs(mg_miss(targets, c, cells[c])) > 1e-9)
            return INFINITY;
    return mg_distance(targets, cells, MARGENT_NORM_L1);
}

enum { PEOPLE = 3 };

static bool is_allowed(const mg_targets *targets, double people)
{
    return people > 0 && mg_nearest(mg_totals(targets), people / PEOPLE) == people / PEOPLE;
}

/* Over all ways to add people from the rows from `first` on. */
static double least_distance(const mg_targets *targets, const mg_rows *space, size_t first,
                             int people, double *cells, bool repair) // NOLINT(misc-no-recursion)
{
    double least = is_allowed(targets, people) ? distance_of(targets, cells, repair) : INFINITY;
    for (size_t r = first; r < space->count && people + 1 <= PEOPLE * mg_totals(targets).high;
         r++) {
        mg_add_assignment(targets->layout, mg_row(space, r), 1.0 / PEOPLE, cells);
        least = fmin(least, least_distance(targets, space, r, people + 1, cells, repair));
        mg_add_assignment(targets->layout, mg_row(space, r), -1.0 / PEOPLE, cells);
    }
    return least;
}

/* Moves the targets onto some whole people, and widens the ranges. */
static void plant(mg_random *random, const mg_rows *space, size_t people, margent_problem *problem)
{
    double *cells = filled(problem->layout.cell_count, 0);
    for (size_t i = 0; i < people; i++)
        mg_add_assignment(&problem->layout, mg_row(space, mg_random_below(random, space->count)),
                          1 / problem->total, cells);
    for (size_t c = 0; c < problem->layout.cell_count; c++) {
        if (!isnan(problem->p[c]))
            problem->p[c] = cells[c];
        else if (isfinite(problem->ranges[c].high))
            problem->ranges[c] =
                (mg_range){cells[c] - 1.5 * mg_random_uniform(random) / problem->total,
                           cells[c] + 1.5 * mg_random_uniform(random) / problem->total};
        else
            problem->ranges[c].low = cells[c];
    }
    free(cells);
}

/* Rounds the features to multiples of 1/7, as those of a sum of whole numbers are. */
static void coarsen(margent_problem *problem)
{
    mg_sparse *matrix = &problem->features.matrix;
    for (size_t i = 0; i < matrix->entry_count; i++)
        matrix->entries[i].value =
            copysign(ceil(7 * fabs(matrix->entries[i].value)) / 7, matrix->entries[i].value);
}

static double population_distance(const margent_problem *problem, const mg_rows *people,
                                  bool repair)
{
    mg_targets targets = mg_problem_targets(problem);
    double *cells = filled(problem->layout.cell_count, 0);
    for (size_t r = 0; r < people->count; r++) {
        assert_true(people->weight[r] == floor(people->weight[r]));
        mg_add_assignment(&problem->layout, mg_row(people, r), people->weight[r] / problem->total,
                          cells);
    }
    double distance = people->count ? distance_of(&targets, cells, repair) : INFINITY;
    free(cells);
    return distance;
}

static void populations_agree_with_a_list_of_all(void **state)
{
    (void)state;
    margent_context *ctx = margent_context_new();
    int faults = 0, none = 0, met = 0, repaired = 0;
    for (int seed = 0; seed < 900; seed++) {
        mg_random random = mg_random_new((uint64_t)seed, 2);
        margent_problem *problem = general_problem(ctx, &random, seed % 64);
        problem->total = PEOPLE;
        if (problem->totals.high > 0) problem->totals = (mg_range){0.5, 1.4};
        if (seed / 64 % 2) coarsen(problem);
        mg_targets targets = mg_problem_targets(problem);
        mg_rows space = listed_space(ctx, &targets);
        if (seed / 128 % 3 == 0)
            plant(&random, &space, PEOPLE - (problem->totals.high > 0), problem);
        double *cells = filled(problem->layout.cell_count, 0);
        for (int repair = 0; repair < 2 && space.count <= 18; repair++) {
            margent_options options = margent_options_default();
            options.repair = repair;
            margent_result *result = solved(ctx, problem, MARGENT_POPULATE, options);
            double least = least_distance(&targets, &space, 0, 0, cells, repair), people = 0;
            double got = population_distance(problem, &result->population, repair);
            for (size_t r = 0; r < result->population.count; r++)
                people += result->population.weight[r];
            margent_status status = result->status;
            bool right = isinf(least)
                             ? status == MARGENT_NO_POPULATION || status == MARGENT_INCONSISTENT
                             : status == (least < 1e-7 ? MARGENT_CONSISTENT : MARGENT_REPAIRED) &&
                                   fabs(got - least) <= 1e-7 + 1e-6 * least &&
                                   is_allowed(&targets, people);
            if (!right)
                print_error("seed %d, repair %d: %s at %.9g, not %.9g; bound %.9g\n", seed, repair,
                            margent_status_name(status), got, least, result->lower_bound);
            faults += !right;
            none += status == MARGENT_NO_POPULATION;
            met += status == MARGENT_CONSISTENT;
            repaired += status == MARGENT_REPAIRED;
            margent_result_free(result);
        }
        free(cells);
        mg_rows_free(&space);
        margent_problem_free(problem);
    }
    assert_int_equal(faults, 0);
    assert_true(none > 20 && met > 20 && repaired > 20);
    margent_context_free(ctx);
}

static void planted_populations_are_found(void **state)
{
    (void)state;
    margent_context *ctx = margent_context_new();
    for (int seed = 0; seed < 40; seed++) {
        mg_random random = mg_random_new((uint64_t)seed, 3);
        margent_problem *problem =
            general_problem(ctx, &random, seed % 8 | (seed & GENERAL_RECORDS));
        problem->total = 5000;
        coarsen(problem);
        mg_targets targets = mg_problem_targets(problem);
        mg_rows space = listed_space(ctx, &targets);
        plant(&random, &space, 5000, problem);
        margent_result *result = solved(ctx, problem, MARGENT_POPULATE, margent_options_default());
        assert_int_equal(result->status, MARGENT_CONSISTENT);
        assert_true(population_distance(problem, &result->population, false) < 1e-8);
        margent_result_free(result);
        mg_rows_free(&space);
        margent_problem_free(problem);
    }
    margent_context_free(ctx);
}

static void sampled_fits_are_near_the_plain_fit(void **state)
{
    skip_if_emulated();
    (void)state;
    margent_context *ctx = margent_context_new();
    margent_options options = margent_options_default();
    options.method = MARGENT_METHOD_SAMPLING;
    for (int seed = 0; seed < 3; seed++) {
        mg_random random = mg_random_new((uint64_t)seed, 4);
        margent_problem *problem = general_problem(ctx, &random, 1 + seed % 3);
        mg_targets targets = mg_problem_targets(problem);
        mg_rows space = listed_space(ctx, &targets);
        margent_result *result = solved(ctx, problem, MARGENT_FIT, options);
        const mg_network *network = &result->proof.network;
        double *plain = filled(space.count, 0), apart = 0;
        double ln_z = brute_partition(&network->layout, NULL, network->log, NULL);
        plain_fit(&targets, &space, 1, plain);
        for (size_t r = 0; r < space.count; r++)
            apart =
                fmax(apart,
                     fabs(plain[r] -
                          exp(mg_score(&network->layout, network->log, mg_row(&space, r)) - ln_z)));
        if (result->status != MARGENT_APPROXIMATE || apart > 5e-3)
            fail_msg("seed %d: %s, %g apart", seed, margent_status_name(result->status), apart);
        free(plain);
        margent_result_free(result);
        mg_rows_free(&space);
        margent_problem_free(problem);
    }
    margent_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(supports_are_small_and_within_the_ends),
        cmocka_unit_test(populations_agree_with_a_list_of_all),
        cmocka_unit_test(planted_populations_are_found),
        cmocka_unit_test(sampled_fits_are_near_the_plain_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
