/* What every test program includes: cmocka, and assertions in double precision. */
#ifndef TESTS_COMMON_TESTING_H
#define TESTS_COMMON_TESTING_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/context.h"

/* cmocka's fail_msg() does not return; abort() tells static analysis so. */
#define fail_test(...)                                                                             \
    do {                                                                                           \
        fail_msg(__VA_ARGS__);                                                                     \
        abort();                                                                                   \
    } while (0)

/* Equal infinities are close; NaN is close to nothing. */
#define assert_close(got, want, within)                                                            \
    do {                                                                                           \
        double got_ = (got), want_ = (want);                                                       \
        if (!(got_ == want_ || fabs(got_ - want_) <= (within)))                                    \
            fail_test("%s is %.17g, wanted %.17g", #got, got_, want_);                             \
    } while (0)

#define assert_ok(ctx, call)                                                                       \
    do {                                                                                           \
        if (call) fail_test("%s failed: %s", #call, margent_context_message(ctx));                 \
    } while (0)

/* For a case that would take too long in scripts/test_arm.sh, or cannot run there. */
static inline void skip_if_emulated(void)
{
    if (getenv("MARGENT_EMULATED")) skip();
}

/* Runs the tests with a context as their state: `margent_context *ctx = *state;`. */
#define run_tests_with_context(tests) cmocka_run_group_tests(tests, open_context, close_context)

static inline int open_context(void **state)
{
    *state = margent_context_new();
    return *state == NULL;
}

static inline int close_context(void **state)
{
    margent_context_free(*state);
    return 0;
}

#endif
