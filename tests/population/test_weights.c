/* Record weights, against plain raking and against a linear program with a column per record. */
#include <string.h>

#include "common/brute.h"
#include "common/census.h"
#include "common/testing.h"
#include "numeric/lp.h"

typedef struct survey {
    mg_rows records; /* with design weights that sum to the total */
    margent_problem *problem;
} survey;

static void scale_to(mg_rows *rows, double total)
{
    double sum = 0;
    for (size_t r = 0; r < rows->count; r++) sum += rows->weight[r];
    for (size_t r = 0; r < rows->count; r++) rows->weight[r] *= total / sum;
}

/* The targets are those of the same records under other weights, so free raking meets them. */
static survey random_survey(margent_context *ctx, int trial)
{
    mg_random random = mg_random_new(7, (uint64_t)trial);
    mg_layout layout = random_layout(ctx, &random, 3 + trial % 4, 3, 2 + trial % 5, 2);
    survey s = {.records = random_people(ctx, &random, &layout, NULL, 40 + trial * 7 % 100)};
    for (size_t r = 0; r < s.records.count; r++)
        s.records.weight[r] = exp(0.5 * mg_random_normal(&random));
    s.problem = census_of(ctx, layout, &s.records);
    for (size_t r = 0; r < s.records.count; r++)
        s.records.weight[r] = 1 + 4 * mg_random_uniform(&random);
    give_records(ctx, s.problem, &s.records);
    scale_to(&s.records, s.problem->total);
    return s;
}

static void free_survey(survey *s)
{
    mg_rows_free(&s->records);
    margent_problem_free(s->problem);
}

static double clipped(const survey *s, size_t r, double ratio, const margent_options *options)
{
    return s->records.weight[r] * fmin(fmax(ratio, options->weight_low), options->weight_high);
}

/* Scales the ratios of a cell's records, by bisection, until their clipped weights meet it. */
static double meet_cell(const survey *s, int table, size_t cell, const margent_options *options,
                        double *ratios)
{
    size_t members[200], count = 0;
    for (size_t r = 0; r < s->records.count; r++)
        if (mg_cell_of(&s->problem->layout, table, mg_row(&s->records, r)) == cell)
            members[count++] = r;
    double low = 0.5, high = 2;
    while (count && high - low > 1e-13) {
        double middle = (low + high) / 2, sum = 0;
        for (size_t i = 0; i < count; i++)
            sum += clipped(s, members[i], middle * ratios[members[i]], options);
        *(sum < s->problem->p[cell] * s->problem->total ? &low : &high) = middle;
    }
    for (size_t i = 0; i < count; i++) ratios[members[i]] *= low;
    return count ? fabs(low - 1) : 0;
}

static void assert_raked(const survey *s, const margent_options *options, const double *weights)
{
    const mg_layout *layout = &s->problem->layout;
    double *ratios = filled(s->records.count, 1), change = 1;
    for (int pass = 0; pass < 5000 && change > 1e-10; pass++) {
        change = 0;
        for (int t = 0; t < layout->table_count; t++)
            for (size_t c = 0; c < layout->tables[t].cell_count; c++)
                change += meet_cell(s, t, layout->tables[t].first_cell + c, options, ratios);
    }
    for (size_t r = 0; r < s->records.count; r++)
        assert_close(weights[r] / clipped(s, r, ratios[r], options), 1, 1e-6);
    free(ratios);
}

static void assert_design_ratios_kept(const survey *s, const double *weights)
{
    const size_t *row_of = s->problem->records.row_of;
    for (size_t a = 0; a < s->records.count; a++)
        for (size_t b = 0; b < a; b++)
            if (row_of[a] == row_of[b])
                assert_close(weights[a] / s->records.weight[a], weights[b] / s->records.weight[b],
                             1e-12);
}

static void test_free_weights_are_those_of_raking(void **state)
{
    margent_context *ctx = *state;
    margent_options options = margent_options_default();
    for (int trial = 0; trial < 30; trial++) {
        survey s = random_survey(ctx, trial);
        margent_result *result = solved(ctx, s.problem, MARGENT_FIT, &options);
        assert_int_equal(result->status, MARGENT_CONSISTENT);
        assert_raked(&s, &options, result->record_weights);
        assert_design_ratios_kept(&s, result->record_weights);
        margent_result_free(result);
        free_survey(&s);
    }
}

static double bounded_distance(margent_context *ctx, const survey *s,
                               const margent_options *options)
{
    const mg_layout *layout = &s->problem->layout;
    mg_lp *lp;
    mg_lp_outcome outcome;
    int rows[BRUTE_MOST_VARIABLES];
    assert_ok(ctx, mg_lp_new(ctx, &lp));
    for (size_t c = 0; c < layout->cell_count; c++) {
        int row = mg_lp_add_row(lp, s->problem->p[c], s->problem->p[c], 0, NULL, NULL);
        for (int sign = -1; sign <= 1; sign += 2)
            mg_lp_add_column(lp, 1, 0, INFINITY, 1, &row, (double[]){sign});
    }
    rows[layout->table_count] = mg_lp_add_row(lp, 1, 1, 0, NULL, NULL);
    for (size_t r = 0; r < s->records.count; r++) {
        double share = s->records.weight[r] / s->problem->total;
        for (int t = 0; t < layout->table_count; t++)
            rows[t] = (int)mg_cell_of(layout, t, mg_row(&s->records, r));
        mg_lp_add_column(lp, 0, options->weight_low * share, options->weight_high * share,
                         layout->table_count + 1, rows, NULL);
    }
    assert_ok(ctx, mg_lp_solve(ctx, lp, (mg_lp_settings){.tolerance = 1e-10}, &outcome));
    assert_int_equal(outcome, MG_LP_OPTIMAL);
    double distance = mg_lp_objective(lp);
    mg_lp_free(lp);
    return distance;
}

static void assert_within_bounds(const survey *s, const margent_result *result)
{
    for (size_t r = 0; r < s->records.count; r++) {
        double weight = result->record_weights[r];
        assert_close(weight, clipped(s, r, weight / s->records.weight[r], &result->options),
                     1e-9 * weight);
    }
}

static void test_bounds_are_kept_or_proved_impossible(void **state)
{
    margent_context *ctx = *state;
    static const double bounds[][2] = {{0.8, 1.25}, {0.5, 2},   {0, 1.4}, {0.7, INFINITY},
                                       {1, 1},      {0.6, 1.7}, {0.3, 3}};
    int kept = 0, refused = 0;
    for (int trial = 0; trial < 105; trial++) {
        survey s = random_survey(ctx, trial);
        margent_options options = margent_options_default();
        options.weight_low = bounds[trial % 7][0];
        options.weight_high = bounds[trial % 7][1];
        double distance = bounded_distance(ctx, &s, &options);
        margent_result *result = solved(ctx, s.problem, MARGENT_FIT, &options);
        if (distance < 1e-10) {
            kept++;
            assert_int_equal(result->status, MARGENT_CONSISTENT);
            assert_raked(&s, &options, result->record_weights);
        } else {
            refused++;
            assert_int_equal(result->status, MARGENT_INCONSISTENT);
            margent_result_free(result);
            options.repair = true;
            result = solved(ctx, s.problem, MARGENT_FIT, &options);
            assert_int_equal(result->status, MARGENT_REPAIRED);
            assert_close(result->distance, distance, 1e-6 * distance);
        }
        assert_within_bounds(&s, result);
        assert_design_ratios_kept(&s, result->record_weights);
        margent_result_free(result);
        free_survey(&s);
    }
    assert_true(kept >= 20 && refused >= 20);
}

/* Every method gives one repair, in either norm, whatever the order of the records. */
static void test_a_bounded_repair_is_unique(void **state)
{
    margent_context *ctx = *state;
    static const char *const names[] = {"interior-point", "ellipsoid"};
    int repaired = 0;
    for (int trial = 0; trial < 24; trial++) {
        survey s = random_survey(ctx, 5 * trial);
        margent_options options = margent_options_default();
        options.weight_low = 0.9;
        options.weight_high = 1.15;
        options.norm = trial % 3 ? MARGENT_NORM_L1 : MARGENT_NORM_L2;
        margent_result *first = solved(ctx, s.problem, MARGENT_REPAIR, &options);
        mg_rows *rows = &s.problem->distinct;
        assert_ok(ctx, mg_rows_sort(ctx, rows));
        options.method = trial % 2 ? MARGENT_METHOD_ELLIPSOID : MARGENT_METHOD_AUTO;
        margent_result *second = solved(ctx, s.problem, MARGENT_REPAIR, &options);
        assert_int_not_equal(first->status, MARGENT_UNDECIDED);
        assert_int_equal(second->status, first->status);
        for (size_t c = 0; c < s.problem->layout.cell_count; c++)
            assert_close(second->repaired[c], first->repaired[c], 1e-7);
        if (first->status == MARGENT_REPAIRED) {
            repaired++;
            assert_string_equal(second->proof.method, names[trial % 2]);
        }
        margent_result_free(first);
        margent_result_free(second);
        free_survey(&s);
    }
    assert_true(repaired >= 12);
}

static void test_every_method_gives_the_bounded_fit(void **state)
{
    margent_context *ctx = *state;
    static const char *const names[] = {[MARGENT_METHOD_ELLIPSOID] = "ellipsoid",
                                        [MARGENT_METHOD_NEWTON] = "newton",
                                        [MARGENT_METHOD_ACCELERATED] = "accelerated"};
    int fitted = 0;
    for (int trial = 0; trial < 30; trial++) {
        survey s = random_survey(ctx, trial);
        margent_options options = margent_options_default();
        options.weight_low = 0.6;
        options.weight_high = 1.7;
        options.method = (margent_method)(MARGENT_METHOD_ELLIPSOID + trial % 3);
        bool possible = bounded_distance(ctx, &s, &options) < 1e-10;
        margent_result *result = solved(ctx, s.problem, MARGENT_FIT, &options);
        assert_int_equal(result->status, possible ? MARGENT_CONSISTENT : MARGENT_INCONSISTENT);
        if (possible) {
            assert_raked(&s, &options, result->record_weights);
            fitted += strcmp(result->proof.method, names[options.method]) == 0;
        }
        margent_result_free(result);
        free_survey(&s);
    }
    assert_true(fitted >= 15);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_free_weights_are_those_of_raking),
        cmocka_unit_test(test_bounds_are_kept_or_proved_impossible),
        cmocka_unit_test(test_a_bounded_repair_is_unique),
        cmocka_unit_test(test_every_method_gives_the_bounded_fit),
    };
    return run_tests_with_context(tests);
}
