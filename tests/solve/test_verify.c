/* The verify step refuses proofs that are wrong. */
#include "common/brute.h"
#include "common/testing.h"
#include "proof/verify.h"

/* Three binary variables, each pair of which differs with probability 0.8. At most two pairs can
 * differ at once, and the closest tables have 2/3: an l1 distance of 0.8. */
typedef struct triangle {
    mg_layout layout;
    double p[12], sigma[12], weights[12], closest[12];
    mg_targets targets;
    mg_proof proof;
} triangle;

static void build(margent_context *ctx, triangle *t)
{
    *t = (triangle){.layout = pairs_layout(ctx, 3, 2), .proof.rows.width = 3};
    for (int c = 0; c < 12; c++) {
        bool differ = c % 4 == 1 || c % 4 == 2;
        t->p[c] = differ ? 0.4 : 0.1;
        t->closest[c] = differ ? 1 / 3.0 : 1 / 6.0;
        t->weights[c] = differ ? 1 : -1;
        t->sigma[c] = 1;
    }
    for (int a = 1; a < 7; a++)
        assert_ok(ctx,
                  mg_rows_add(ctx, &t->proof.rows, (int[]){a >> 2, a >> 1 & 1, a & 1}, 1 / 6.0));
    t->targets = (mg_targets){&t->layout, t->p, t->sigma, .space = {0}};
    t->proof.certificate = t->weights;
}

static margent_status judge(margent_context *ctx, triangle *t, const double *repaired)
{
    margent_options options = margent_options_default();
    mg_verdict verdict;
    assert_ok(ctx, mg_verify(ctx, &t->targets, NULL, &options, &t->proof, repaired, &verdict));
    mg_rows_free(&t->proof.rows);
    mg_layout_free(&t->layout);
    return verdict.status;
}

static void sound_proofs_hold(void **state)
{
    triangle t;
    build(*state, &t);
    assert_int_equal(judge(*state, &t, NULL), MARGENT_INCONSISTENT);
    build(*state, &t);
    assert_int_equal(judge(*state, &t, t.closest), MARGENT_REPAIRED);
    build(*state, &t);
    t.targets.p = t.closest;
    assert_int_equal(judge(*state, &t, NULL), MARGENT_CONSISTENT);
}

static void flawed_certificates_decide_nothing(void **state)
{
    triangle t;
    build(*state, &t);
    t.weights[0] = 9; /* now an assignment reaches what the tables claim */
    assert_int_equal(judge(*state, &t, NULL), MARGENT_UNDECIDED);
    build(*state, &t);
    t.p[0] = NAN; /* it weighs an unknown cell */
    assert_int_equal(judge(*state, &t, NULL), MARGENT_UNDECIDED);
    build(*state, &t);
    t.weights[1] = 0.999; /* still a proof, but not of the whole distance */
    assert_int_equal(judge(*state, &t, t.closest), MARGENT_UNDECIDED);
}

static void flawed_witnesses_decide_nothing(void **state)
{
    margent_context *ctx = *state;
    triangle t;
    build(ctx, &t);
    t.proof.rows.weight[0] += 1e-8;
    t.proof.rows.weight[1] -= 1e-8;
    assert_int_equal(judge(ctx, &t, t.closest), MARGENT_UNDECIDED);
    build(ctx, &t);
    t.sigma[0] = 0; /* the repair changes a held cell */
    assert_int_equal(judge(ctx, &t, t.closest), MARGENT_UNDECIDED);

    build(ctx, &t);
    mg_network base = {0};
    assert_ok(ctx, mg_network_init(ctx, &base, &t.layout, NULL));
    base.log[0] = -INFINITY; /* a row is forbidden */
    t.targets.p = t.closest;
    t.targets.space.base = &base;
    assert_int_equal(judge(ctx, &t, NULL), MARGENT_UNDECIDED);
    mg_network_free(&base);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sound_proofs_hold),
        cmocka_unit_test(flawed_certificates_decide_nothing),
        cmocka_unit_test(flawed_witnesses_decide_nothing),
    };
    return run_tests_with_context(tests);
}
