#include "base/random.h"
#include "common/testing.h"
#include "numeric/ellipsoid.h"

enum { MOST_DIMENSIONS = 12 };

/* 1 + the l1 distance to a target, over the box [-box, box]^d: not smooth, with a known minimum. */
typedef struct target {
    int dimension;
    double point[MOST_DIMENSIONS];
    double box, minimum;
} target;

static margent_error cut_distance(void *user, const double *point,
                                  const mg_ellipsoid_bounds *bounds, mg_cut *cut)
{
    const target *goal = user;
    if (bounds->radius > 2e3) assert_true(bounds->lower <= goal->minimum + 1e-10);
    *cut = (mg_cut){MG_CUT_OBJECTIVE, 1, cut->normal};
    for (int i = 0; i < goal->dimension; i++) {
        cut->value += fabs(point[i] - goal->point[i]);
        cut->normal[i] = point[i] > goal->point[i] ? 1 : -1;
    }
    for (int i = 0; i < goal->dimension; i++) {
        if (fabs(point[i]) <= goal->box) continue;
        *cut = (mg_cut){MG_CUT_CONSTRAINT, fabs(point[i]) - goal->box, cut->normal};
        for (int j = 0; j < goal->dimension; j++)
            cut->normal[j] = j == i ? copysign(1, point[i]) : 0;
    }
    return MARGENT_OK;
}

static mg_ellipsoid_bounds find_target(margent_context *ctx, int dimension, double radius,
                                       double box)
{
    mg_random random = mg_random_new(1, (uint64_t)dimension);
    target goal = {.dimension = dimension, .box = box, .minimum = 1};
    for (int i = 0; i < dimension; i++) {
        goal.point[i] = (i % 2 ? 100 : -100) * (0.2 + mg_random_uniform(&random));
        goal.minimum += fmax(0, fabs(goal.point[i]) - box);
    }
    mg_ellipsoid_problem problem = {dimension, radius, 1e8, 1e-9, cut_distance, &goal};
    double best[MOST_DIMENSIONS];
    mg_ellipsoid_bounds bounds;
    assert_ok(ctx, mg_ellipsoid_minimise(ctx, &problem, best, &bounds));
    assert_close(bounds.upper, goal.minimum, 1e-9);
    assert_close(bounds.lower, goal.minimum, 1e-9);
    for (int i = 0; i < dimension; i++)
        assert_close(best[i], fmax(-box, fmin(box, goal.point[i])), 1e-8);
    return bounds;
}

static void both_bounds_reach_the_minimum(void **state)
{
    for (int d = 0; d <= MOST_DIMENSIONS; d++) {
        assert_true(find_target(*state, d, 1e4, INFINITY).radius == 1e4);
        find_target(*state, d, 1e4, 60);
    }
}

static void the_ball_grows_to_hold_the_minimum(void **state)
{
    for (int d = 1; d <= 6; d++) assert_true(find_target(*state, d, 0.1, INFINITY).radius >= 1e3);
}

static void stops_when_the_time_is_up(void **state)
{
    margent_context stopped;
    mg_context_fork(*state, &stopped);
    margent_context_interrupt(&stopped);
    target goal = {.dimension = 8, .point = {3}, .box = INFINITY, .minimum = 1};
    mg_ellipsoid_problem problem = {8, 1e4, 1e4, 1e-9, cut_distance, &goal};
    double best[8];
    mg_ellipsoid_bounds bounds;
    assert_ok(&stopped, mg_ellipsoid_minimise(&stopped, &problem, best, &bounds));
    assert_true(bounds.cuts < 100 && bounds.lower < 1 && bounds.upper > 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_bounds_reach_the_minimum),
        cmocka_unit_test(the_ball_grows_to_hold_the_minimum),
        cmocka_unit_test(stops_when_the_time_is_up),
    };
    return run_tests_with_context(tests);
}
