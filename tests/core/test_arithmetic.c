/* Arithmetic that must be right to the last digit on every processor. */
#include <float.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/digits.h"
#include "base/kernel/kernel.h"
#include "base/random.h"
#include "base/sum.h"
#include "common/testing.h"

enum { BLOCK = 1001 }; /* odd, so that the last value is in no vector */

static void assert_as_in_libm(void (*kernel)(double *, size_t), double (*function)(double),
                              const double *values, size_t count)
{
    double got[BLOCK];
    for (size_t i = 0; i < count; i++) got[i] = values[i];
    kernel(got, count);
    for (size_t i = 0; i < count; i++) {
        double want = function(values[i]);
        assert_close(got[i], want, isinf(want) ? 0 : DBL_EPSILON * fabs(want));
    }
}

static void exponentials_are_good_to_the_last_place(void **state)
{
    (void)state;
    const double edges[] = {0,     1e-300,   -706.99, 709.78, 709.79,
                            1e300, INFINITY, -800,    -1e300, -INFINITY};
    assert_as_in_libm(MG_TUNED_KERNELS.exp, exp, edges, sizeof edges / sizeof *edges);
    mg_random random = mg_random_new(1, 0);
    for (int halvings = 0; halvings < 60; halvings++) {
        double x[BLOCK];
        for (int i = 0; i < BLOCK; i++)
            x[i] = ldexp(1416 * mg_random_uniform(&random) - 706, -halvings);
        assert_as_in_libm(MG_TUNED_KERNELS.exp, exp, x, BLOCK);
    }
}

static void logarithms_are_good_to_the_last_place(void **state)
{
    (void)state;
    const double edges[] = {0, DBL_TRUE_MIN, DBL_MIN, M_SQRT1_2, 1, M_SQRT2, DBL_MAX, INFINITY};
    assert_as_in_libm(MG_TUNED_KERNELS.log, log, edges, sizeof edges / sizeof *edges);
    mg_random random = mg_random_new(2, 0);
    for (int halvings = 0; halvings < 60; halvings++) {
        double x[BLOCK];
        for (int i = 0; i < BLOCK; i++)
            x[i] = exp(ldexp(1455 * mg_random_uniform(&random) - 745, -halvings));
        assert_as_in_libm(MG_TUNED_KERNELS.log, log, x, BLOCK);
    }
}

/* Whole numbers give the exact answer, which a sum of doubles misses by thousands. */
static void sums_lose_nothing_to_cancellation(void **state)
{
    (void)state;
    mg_random random = mg_random_new(3, 0);
    mg_sum sum = {0};
    int64_t exact = 0;
    for (int i = 0; i < 1000; i++) {
        int64_t a = (int64_t)(mg_random_bits(&random) >> 24),
                b = (int64_t)(mg_random_bits(&random) >> 24);
        mg_sum_add_product(&sum, (double)a, (double)b);
        mg_sum_add(&sum, i);
        mg_sum_add_product(&sum, (double)(1 - a), (double)b);
        exact += b + i;
    }
    assert_close(mg_sum_value(sum), (double)exact, 0);
    assert_close(mg_sum_of((double[]){1, 1e100, 1, -1e100}, 4), 2, 0);
    assert_close(mg_sum_of((double[]){1, -INFINITY, 1}, 3), -INFINITY, 0);
    assert_true(isnan(mg_sum_of((double[]){1, NAN, 1}, 3)));
}

static void assert_as_strtod(uint64_t whole, int exponent)
{
    char text[MG_NUMBER_SIZE];
    snprintf(text, sizeof text, "%" PRIu64 "e%d", whole, exponent);
    assert_close(mg_times_power_of_ten(whole, exponent), strtod(text, NULL), 0);
}

static void powers_of_ten_are_correctly_rounded(void **state)
{
    (void)state;
    mg_random random = mg_random_new(4, 0);
    for (int exponent = -MG_MOST_EXACT_POWER; exponent <= MG_MOST_EXACT_POWER; exponent++)
        for (int bit = 0; bit < 64; bit++)
            assert_as_strtod((mg_random_bits(&random) | (uint64_t)1 << 63) >> bit, exponent);
    for (int i = 0; i < 1000; i++) { /* midway between two doubles, and just to either side */
        uint64_t tie = mg_random_bits(&random) >> 11 | (uint64_t)1 << 53 | 1;
        for (int off = -1; off <= 1; off++) assert_as_strtod(625 * tie + (uint64_t)off, -4);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exponentials_are_good_to_the_last_place),
        cmocka_unit_test(logarithms_are_good_to_the_last_place),
        cmocka_unit_test(sums_lose_nothing_to_cancellation),
        cmocka_unit_test(powers_of_ten_are_correctly_rounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
