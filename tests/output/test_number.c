#include <float.h>
#include <stdio.h>
#include <string.h>

#include "base/random.h"
#include "common/testing.h"
#include "io/write/number.h"

static int significant_digits(const char *text)
{
    int digits = 0, zeros = 0;
    for (text += strspn(text, "-0."); *text && *text != 'e'; text++) {
        if (*text == '.') continue;
        zeros = *text == '0' ? zeros + 1 : 0;
        digits++;
    }
    return digits - zeros;
}

static int fewest_digits(double x)
{
    char text[64];
    for (int digits = 1;; digits++) {
        snprintf(text, sizeof text, "%.*e", digits - 1, x);
        if (strtod(text, NULL) == x) return digits;
    }
}

static void check_round_trip(double x)
{
    char text[MG_NUMBER_SIZE];
    size_t length = mg_format_number(x, text);
    assert_int_equal(length, strlen(text));
    assert_close(strtod(text, NULL), x, 0);
    if (fabs(x) >= DBL_MIN) assert_true(significant_digits(text) <= fewest_digits(x));
}

static void numbers_read_back_exactly_and_are_short(void **state)
{
    (void)state;
    mg_random random = mg_random_new(1, 0);
    for (int i = 0; i < 20000; i++) {
        check_round_trip(mg_random_normal(&random) * pow(10, 40 * mg_random_uniform(&random) - 20));
        check_round_trip((double)mg_random_below(&random, 1000000) / 1000);
    }
    for (int exponent = -1074; exponent <= 1023; exponent++) {
        check_round_trip(ldexp(1, exponent));
        check_round_trip(nextafter(ldexp(1, exponent), 0));
    }
    check_round_trip(-DBL_MAX);
}

static void numbers_are_spelled_as_people_expect(void **state)
{
    (void)state;
    const double values[] = {-0.0, 120, -0.25, 0.0001, 1.5e-7, 1e6, 1e21};
    const char *const texts[] = {"0", "120", "-0.25", "0.0001", "1.5e-7", "1000000", "1e21"};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        char text[MG_NUMBER_SIZE];
        mg_format_number(values[i], text);
        assert_string_equal(text, texts[i]);
    }
    assert_string_equal(mg_figure(1.0 / 3).text, "0.333333");
    assert_string_equal(mg_figure(123456789.4).text, "123456789");
    assert_string_equal(mg_figure_beside(2.0000001, 2).text, "2.0000001");
}

static void tidying_removes_noise_and_keeps_to_its_slack(void **state)
{
    (void)state;
    mg_random random = mg_random_new(2, 0);
    assert_close(mg_tidy(700.0000000000001, 1e-10), 700, 0);
    assert_close(mg_tidy(0.1 + 0.2, 1e-15), 0.3, 0);
    for (int i = 0; i < 20000; i++) {
        double x = mg_random_normal(&random) * pow(10, 30 * mg_random_uniform(&random) - 20);
        double slack = fabs(x) * pow(10, -16 * mg_random_uniform(&random));
        assert_close(mg_tidy(x, slack), x, slack);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_read_back_exactly_and_are_short),
        cmocka_unit_test(numbers_are_spelled_as_people_expect),
        cmocka_unit_test(tidying_removes_noise_and_keeps_to_its_slack)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
