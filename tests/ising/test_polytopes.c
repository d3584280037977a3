#include "base/random.h"
#include "common/testing.h"
#include "margent/ising.h"

enum { SIZE = 5, VALUES = 2 * SIZE };
static const margent_graph RING = {SIZE, SIZE, (const int[]){0, 1, 2, 1, 2, 3, 3, 4, 4, 0}};

static void vertex_of(unsigned assignment, double *marginals, double *cut)
{
    for (int v = 0; v < SIZE; v++) {
        unsigned here = assignment >> v & 1, next = assignment >> (v + 1) % SIZE & 1;
        marginals[v] = cut[v] = here;
        marginals[SIZE + v] = here & next;
        cut[SIZE + v] = here ^ next;
    }
}

static void assignments_map_to_cuts_and_back(void **state)
{
    margent_context *ctx = *state;
    for (unsigned assignment = 0; assignment < 1 << SIZE; assignment++) {
        double marginals[VALUES], cut[VALUES], point[VALUES];
        vertex_of(assignment, marginals, cut);
        assert_ok(ctx, margent_marginals_to_cut(ctx, &RING, marginals, point));
        for (int i = 0; i < VALUES; i++) assert_close(point[i], cut[i], 0);
        assert_ok(ctx, margent_cut_to_marginals(ctx, &RING, point, point));
        for (int i = 0; i < VALUES; i++) assert_close(point[i], marginals[i], 0);
    }
}

static double dot(const double *a, const double *b)
{
    double sum = 0;
    for (int i = 0; i < VALUES; i++) sum += a[i] * b[i];
    return sum;
}

/* Checks that a broken inequality holds for every cut. */
static bool is_inside(margent_context *ctx, margent_polytope polytope, const double *point)
{
    double coefficients[VALUES], limit, excess, marginals[VALUES], cut[VALUES];
    assert_ok(ctx, margent_cut_violation(ctx, &RING, polytope, point, 1e-9, coefficients, &limit,
                                         &excess));
    assert_close(dot(coefficients, point) - limit, excess, 1e-12);
    for (unsigned assignment = 0; assignment < 1 << SIZE; assignment++) {
        vertex_of(assignment, marginals, cut);
        assert_true(dot(coefficients, cut) <= limit);
    }
    return excess == 0;
}

/* The wheel's chordless cycles are its spokes' triangles, which LOC covers, and its rim. */
static void membership_matches_the_listed_inequalities(void **state)
{
    margent_context *ctx = *state;
    mg_random random = mg_random_new(16, 0);
    int seen[3] = {0};
    for (int trial = 0; trial < 3000; trial++) {
        double point[VALUES], alpha[VALUES];
        for (int v = 0; v < SIZE; v++) {
            point[v] = 0.45 + 0.1 * mg_random_uniform(&random);
            point[SIZE + v] =
                fabs((double)(mg_random_bits(&random) & 1) - 0.4 * mg_random_uniform(&random));
        }
        assert_ok(ctx, margent_cut_to_marginals(ctx, &RING, point, alpha));
        bool local = true, rim = true;
        for (int v = 0; v < SIZE; v++) {
            double a = alpha[v], b = alpha[(v + 1) % SIZE];
            local &= fmax(0, a + b - 1) <= alpha[SIZE + v] && alpha[SIZE + v] <= fmin(a, b);
        }
        for (unsigned odd = 0; odd < 1 << SIZE; odd++) {
            double length = 0;
            for (int e = 0; e < SIZE; e++) length += fabs((odd >> e & 1) - point[SIZE + e]);
            rim &= !__builtin_parity(odd) || length >= 1;
        }
        assert_int_equal(is_inside(ctx, MARGENT_RMET, point), local);
        assert_int_equal(is_inside(ctx, MARGENT_MET, point), local && rim);
        seen[local + (local && rim)]++;
    }
    assert_true(seen[0] > 100 && seen[1] > 100 && seen[2] > 100);
}

static void refuses_bad_graphs_and_points(void **state)
{
    margent_context *ctx = *state;
    const int ends[][4] = {{0, 1, 1, 0}, {0, 1, 1, 1}, {0, 1, 0, 2}};
    double point[VALUES] = {0}, row[VALUES], limit, excess;
    for (int i = 0; i < 3; i++)
        assert_int_equal(margent_cut_violation(ctx, &(margent_graph){2, 2, ends[i]}, MARGENT_MET,
                                               point, 0, row, &limit, &excess),
                         MARGENT_ERROR_USAGE);
    point[0] = NAN;
    assert_int_equal(margent_cut_violation(ctx, &RING, MARGENT_MET, point, 0, row, &limit, &excess),
                     MARGENT_ERROR_USAGE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(assignments_map_to_cuts_and_back),
                                       cmocka_unit_test(membership_matches_the_listed_inequalities),
                                       cmocka_unit_test(refuses_bad_graphs_and_points)};
    return run_tests_with_context(tests);
}
