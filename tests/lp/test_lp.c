#include <string.h>

#include "common/testing.h"
#include "numeric/lp.h"

/* Maximise 5x + 4y with 6x + 4y <= 24 and x + 2y <= 6: 21 at (3, 1.5), or 20 at the whole (4, 0).
 */
static mg_lp *small_program(margent_context *ctx)
{
    mg_lp *lp;
    assert_ok(ctx, mg_lp_new(ctx, &lp));
    mg_lp_add_column(lp, -5, 0, INFINITY, 0, NULL, NULL);
    mg_lp_add_column(lp, -4, 0, INFINITY, 0, NULL, NULL);
    mg_lp_add_row(lp, -INFINITY, 24, 2, (int[]){0, 1}, (double[]){6, 4});
    mg_lp_add_row(lp, -INFINITY, 6, 2, (int[]){0, 1}, (double[]){1, 2});
    return lp;
}

static void gives_values_duals_and_whole_numbers(void **state)
{
    margent_context *ctx = *state;
    mg_lp *lp = small_program(ctx);
    mg_lp_outcome outcome;
    assert_ok(ctx, mg_lp_solve(ctx, lp, (mg_lp_settings){0}, &outcome));
    assert_int_equal(outcome, MG_LP_OPTIMAL);
    assert_close(mg_lp_objective(lp), -21, 1e-12);
    assert_close(mg_lp_value(lp, 1), 1.5, 1e-12);
    assert_close(mg_lp_dual(lp, 0), -0.75, 1e-12);
    mg_lp_set_integer(lp, 0);
    mg_lp_set_integer(lp, 1);
    assert_ok(ctx, mg_lp_solve_integer(ctx, lp, (mg_lp_settings){0}, &outcome));
    assert_int_equal(outcome, MG_LP_OPTIMAL);
    assert_close(mg_lp_objective(lp), -20, 1e-12);
    mg_lp_free(lp);
}

static void tells_infeasible_from_unbounded(void **state)
{
    margent_context *ctx = *state;
    mg_lp *lp = small_program(ctx);
    mg_lp_outcome outcome;
    mg_lp_add_row(lp, 7, INFINITY, 2, (int[]){0, 1}, NULL);
    assert_ok(ctx, mg_lp_solve(ctx, lp, (mg_lp_settings){.dual = true}, &outcome));
    assert_int_equal(outcome, MG_LP_INFEASIBLE);
    mg_lp_delete_rows(lp, 2, (int[]){0, 1});
    assert_ok(ctx, mg_lp_solve(ctx, lp, (mg_lp_settings){0}, &outcome));
    assert_int_equal(outcome, MG_LP_UNBOUNDED);
    mg_lp_free(lp);
}

static void a_failure_inside_glpk_is_an_error_and_no_abort(void **state)
{
    margent_context *ctx = *state;
    mg_lp *broken = small_program(ctx), *bystander = small_program(ctx);
    mg_lp_outcome outcome;
    mg_lp_add_row(broken, 0, 1, 2, (int[]){0, 0}, NULL);
    assert_int_equal(mg_lp_solve(ctx, broken, (mg_lp_settings){0}, &outcome),
                     MARGENT_ERROR_NUMERIC);
    assert_ok(ctx, mg_lp_solve(ctx, bystander, (mg_lp_settings){0}, &outcome));
    mg_lp *later = small_program(ctx);
    mg_lp_free(broken);
    mg_lp_free(bystander);
    assert_ok(ctx, mg_lp_solve(ctx, later, (mg_lp_settings){0}, &outcome));
    assert_close(mg_lp_objective(later), -21, 1e-12);
    mg_lp_free(later);
}

static void obeys_the_context_of_the_solve_and_not_of_its_making(void **state)
{
    margent_context *ctx = *state, *maker = margent_context_new();
    margent_context_interrupt(maker);
    mg_lp *lp = small_program(maker);
    mg_lp_set_integer(lp, 0);
    mg_lp_set_integer(lp, 1);
    mg_lp_outcome outcome;
    assert_ok(ctx, mg_lp_solve_integer(ctx, lp, (mg_lp_settings){0}, &outcome));
    assert_int_equal(outcome, MG_LP_OPTIMAL);
    margent_context_free(maker);
    mg_lp_add_row(lp, 0, 1, 2, (int[]){0, 0}, NULL);
    assert_int_equal(mg_lp_solve(ctx, lp, (mg_lp_settings){0}, &outcome), MARGENT_ERROR_NUMERIC);
    assert_non_null(strstr(margent_context_message(ctx), "duplicate"));
    mg_lp_free(lp);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_values_duals_and_whole_numbers),
        cmocka_unit_test(tells_infeasible_from_unbounded),
        cmocka_unit_test(a_failure_inside_glpk_is_an_error_and_no_abort),
        cmocka_unit_test(obeys_the_context_of_the_solve_and_not_of_its_making),
    };
    return run_tests_with_context(tests);
}
