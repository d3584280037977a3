/* The command's options by name. */
#include <string.h>

#include "common/testing.h"
#include "margent/keywords.h"

static void each_name_sets_its_field(void **state)
{
    static const char *const given[][2] = {{"method", "newton"},
                                           {"inference", "Junction-Tree"},
                                           {"norm", "l2"},
                                           {"ties", "any"},
                                           {"distance", "logit"},
                                           {"repair", "true"},
                                           {"smooth", "true"},
                                           {"whole", "true"},
                                           {"tol", "1e-6"},
                                           {"seed", "18446744073709551615"},
                                           {"smoothing", "0.25"},
                                           {"weight-bounds", "0.5,3"},
                                           {"weight-limits", "2,Inf"},
                                           {"memory-limit", "1.5 GiB"},
                                           {"threads", "1e0"}};
    margent_context *ctx = *state;
    margent_options o = margent_options_default();
    for (size_t i = 0; i < sizeof given / sizeof *given; i++)
        assert_ok(ctx, margent_set(ctx, NULL, &o, given[i][0], given[i][1]));
    assert_true(o.method == MARGENT_METHOD_NEWTON &&
                o.inference == MARGENT_INFERENCE_JUNCTION_TREE);
    assert_true(o.norm == MARGENT_NORM_L2 && o.ties == MARGENT_TIES_ANY);
    assert_true(o.distance == MARGENT_DISTANCE_LOGIT && o.repair && o.smooth && o.whole);
    assert_true(o.tolerance == 1e-6 && o.seed == UINT64_MAX && o.smoothing == 0.25);
    assert_true(o.weight_low == 0.5 && o.weight_high == 3);
    assert_true(o.weight_min == 2 && o.weight_max == INFINITY);
    assert_true(ctx->memory_limit == 1.5 * (1 << 30) && ctx->threads == 1);
}

static void a_bad_name_or_value_is_refused_by_name(void **state)
{
    static const char *const given[][2] = {{"norm", "l"},
                                           {"norm", ""},
                                           {"repair", "yes"},
                                           {"tol", "1"},
                                           {"tol", "nan"},
                                           {"seed", "-1"},
                                           {"seed", "1.5"},
                                           {"seed", "18446744073709551616"},
                                           {"weight-bounds", "3,1"},
                                           {"weight-bounds", "1"},
                                           {"weight-limits", "1,2,3"},
                                           {"memory-limit", "4X"},
                                           {"time-limit", "-1"},
                                           {"threads", "many"},
                                           {"total", "none"},
                                           {"colour", "red"}};
    margent_context *ctx = *state;
    margent_options options = margent_options_default();
    margent_input *input;
    assert_ok(ctx, margent_input_new(ctx, &input));
    for (size_t i = 0; i < sizeof given / sizeof *given; i++) {
        assert_int_equal(margent_set(ctx, input, &options, given[i][0], given[i][1]),
                         MARGENT_ERROR_USAGE);
        assert_non_null(strstr(margent_context_message(ctx), given[i][0]));
    }
    assert_ok(ctx, margent_set(ctx, input, NULL, "total", "100"));
    assert_int_equal(margent_set(ctx, NULL, &options, "total", "100"), MARGENT_ERROR_USAGE);
    assert_int_equal(margent_set(ctx, input, NULL, "norm", "l2"), MARGENT_ERROR_USAGE);
    margent_input_free(input);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_name_sets_its_field),
        cmocka_unit_test(a_bad_name_or_value_is_refused_by_name),
    };
    return run_tests_with_context(tests);
}
