#include "common/fit_case.h"
#include "common/testing.h"
#include "proof/face.h"

enum { SEEDS = 150 };

typedef enum variety { PLAIN, UNKNOWN_CELLS, WITH_BASE, OVER_RECORDS, VARIETIES } variety;

static void add_base(fit_case *c, mg_random *random)
{
    mg_layout layout;
    assert_ok(c->ctx, mg_layout_init(c->ctx, &layout, c->layout.variable_count, c->layout.states));
    assert_ok(c->ctx, mg_layout_add(c->ctx, &layout, (int[]){2, 0, 1}, 3));
    double *log = random_normals(random, layout.cell_count, 2);
    for (int i = 0; i < 3; i++) log[mg_random_below(random, layout.cell_count)] = -INFINITY;
    assert_ok(c->ctx, mg_network_init(c->ctx, &c->base, &layout, log));
    c->targets.space.base = &c->base;
    free(log);
    mg_layout_free(&layout);
}

static void add_records(fit_case *c, mg_random *random)
{
    int a[BRUTE_MOST_VARIABLES] = {0};
    do {
        if (c->records.count && mg_random_below(random, 3)) continue;
        assert_ok(c->ctx, mg_rows_add(c->ctx, &c->records, a, exp(mg_random_normal(random))));
    } while (next_assignment(&c->layout, a));
    c->targets.space.records = &c->records;
}

static void make_sparse_case(fit_case *c, margent_context *ctx, int seed, variety kind)
{
    mg_random random = mg_random_new((uint64_t)seed, kind);
    mg_layout layout = seed % 3 == 0   ? pairs_layout(ctx, 4 + seed % 5, 2)
                       : seed % 3 == 1 ? pairs_layout(ctx, 3 + seed % 2, 3)
                                       : random_layout(ctx, &random, 5, 3, 9, 3);
    fit_case_init(c, ctx, layout, NULL);
    if (kind == WITH_BASE) add_base(c, &random);
    if (kind == OVER_RECORDS) add_records(c, &random);
    fit_case_tabulate(c, &random, 5 + (int)mg_random_below(&random, 20));
    for (size_t cell = 0; kind == UNKNOWN_CELLS && cell < layout.cell_count; cell++)
        if (mg_random_below(&random, 4) == 0) c->p[cell] = NAN;
}

static void assert_zeros_of_the_full_program(margent_context *ctx, margent_method method)
{
    for (variety kind = PLAIN; kind < VARIETIES; kind++) {
        int on_hidden_faces = 0;
        for (int seed = 0; seed < SEEDS; seed++) {
            fit_case c;
            make_sparse_case(&c, ctx, seed, kind);
            c.options.method = method;
            fit_case_run(&c);
            assert_fits(&c);
            on_hidden_faces += assert_right_zeros(&c) > 0;
            fit_case_free(&c);
        }
        assert_true(on_hidden_faces > SEEDS / 10);
    }
}

static void zeros_are_those_of_the_full_program(void **state)
{
    assert_zeros_of_the_full_program(*state, MARGENT_METHOD_AUTO);
}

static void zeros_are_the_same_without_the_hessian(void **state)
{
    assert_zeros_of_the_full_program(*state, MARGENT_METHOD_ACCELERATED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zeros_are_those_of_the_full_program),
        cmocka_unit_test(zeros_are_the_same_without_the_hessian),
    };
    return run_tests_with_context(tests);
}
