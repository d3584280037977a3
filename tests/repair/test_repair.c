/* Repairs of small random problems, judged by listing every assignment.
 * MARGENT_FIRST_SEED and MARGENT_SEED_COUNT in the environment choose other problems. */
#include <string.h>

#include "common/brute.h"
#include "common/full_lp.h"
#include "common/general.h"
#include "common/testing.h"
#include "margent/margent.h"
#include "proof/verify.h"
#include "space/open.h"
#include "task/repair/repair.h"
#include "task/repair/routes.h"
#include "task/repair/slopes.h"

/* How the assignments are offered, which decides the routes that a repair can take. */
typedef enum offering { WHOLE_SPACE, RECORDS, MAXIMISE_ALONE, OFFERING_COUNT } offering;

typedef struct example {
    mg_layout layout;
    mg_network base;
    double *p, *sigma;
    mg_targets targets;
} example;

static int from_environment(const char *name, int usual)
{
    const char *text = getenv(name); // NOLINT(concurrency-mt-unsafe)
    return text ? (int)strtol(text, NULL, 10) : usual;
}

static int first_seed(void)
{
    return from_environment("MARGENT_FIRST_SEED", 0);
}

static int last_seed(int usual_count)
{
    return first_seed() + from_environment("MARGENT_SEED_COUNT", usual_count);
}

/* Below margent_solve(), the tolerance must be a number. */
static margent_options usual_options(void)
{
    margent_options options = margent_options_default();
    options.tolerance = 1e-9;
    return options;
}

static void set_margins(example *e)
{
    e->targets = (mg_targets){.layout = &e->layout, .p = e->p, .sigma = e->sigma};
    if (mg_network_exists(&e->base)) e->targets.space.base = &e->base;
}

static void free_example(example *e)
{
    mg_layout_free(&e->layout);
    mg_network_free(&e->base);
    free(e->p);
    free(e->sigma);
}

/* Noisy marginals. The seed's digits choose the noise, and whether there are sigmas, held cells,
 * unknown cells and forbidden combinations. */
static void make_example(margent_context *ctx, int seed, int variables, int states, int tables,
                         example *e)
{
    mg_random random = mg_random_new((uint64_t)seed, 0);
    *e = (example){.layout = random_layout(ctx, &random, variables, states, tables, 3)};
    e->p = random_marginals(&random, &e->layout, seed % 7 < 3 ? 5 : 100);
    e->sigma = filled(e->layout.cell_count, 1);
    double noise = (double[]){0.1, 0.01, 1e-4}[seed % 3];
    for (size_t c = 0; c < e->layout.cell_count; c++) {
        if (seed & 1) e->sigma[c] = 0.01 * exp(mg_random_normal(&random));
        if (seed & 2 && (c < e->layout.tables[0].cell_count || mg_random_uniform(&random) < 0.15))
            e->sigma[c] = 0;
        if (e->sigma[c] > 0 && mg_random_uniform(&random) < 0.7)
            e->p[c] += noise * mg_random_normal(&random);
        if (seed & 4 && mg_random_uniform(&random) < 0.2) e->p[c] = NAN;
    }
    if (seed & 8) {
        mg_layout pair = random_layout(ctx, &random, variables, states, 0, 1);
        memcpy(pair.states, e->layout.states, (size_t)variables * sizeof *pair.states);
        assert_ok(ctx, mg_layout_add(ctx, &pair, (int[]){0, variables - 1}, 2));
        assert_ok(ctx, mg_network_init(ctx, &e->base, &pair, NULL));
        e->base.log[mg_random_below(&random, pair.cell_count)] = -INFINITY;
        mg_layout_free(&pair);
    }
    set_margins(e);
}

static mg_proof repair(margent_context *ctx, const example *e, offering kind,
                       const margent_options *options)
{
    mg_targets targets = e->targets;
    mg_rows records = {.width = e->layout.variable_count};
    if (kind != WHOLE_SPACE) {
        int assignment[BRUTE_MOST_VARIABLES] = {0};
        do assert_ok(ctx, mg_rows_add(ctx, &records, assignment, 1));
        while (next_assignment(&e->layout, assignment));
        targets.space.records = &records;
    }
    mg_oracle *oracle;
    assert_ok(ctx, mg_oracle_open(ctx, &e->layout, &targets.space, options->inference, &oracle));
    const mg_oracle_ops *all = oracle->ops, few = {.name = "test", .maximise = all->maximise};
    if (kind == MAXIMISE_ALONE) oracle->ops = &few;
    mg_proof proof = {0};
    assert_ok(ctx, mg_repair(ctx, &targets, oracle, options, &proof));
    oracle->ops = all;
    mg_oracle_free(oracle);
    mg_rows_free(&records);
    return proof;
}

static void assert_held_conflict(const example *e, const mg_proof *proof)
{
    assert_false(mg_proof_has_witness(proof));
    assert_non_null(proof->certificate);
    assert_true(brute_bound(&e->targets, proof->certificate, MARGENT_NORM_L1) == INFINITY);
}

/* Returns the repaired cells, or NULL if there rightly are none. */
static double *assert_optimal(margent_context *ctx, const example *e, const mg_proof *proof,
                              margent_norm norm)
{
    double least = full_lp_distance(ctx, &e->targets);
    if (isinf(least)) {
        assert_held_conflict(e, proof);
        return NULL;
    }
    assert_false(proof->ties_unsettled);
    double *cells = brute_witness(&e->targets, proof);
    double distance = mg_distance(&e->targets, cells, norm);
    for (size_t c = 0; c < e->layout.cell_count; c++)
        if (e->sigma[c] == 0 && !isnan(e->p[c])) assert_close(cells[c], e->p[c], 1e-10);
    if (least < 1e-11) {
        assert_true(mg_max_error(&e->targets, cells) <= 1e-9);
        assert_null(proof->certificate);
        return cells;
    }
    double bound = brute_bound(&e->targets, proof->certificate, norm);
    assert_close(bound, distance, 3e-7 * distance);
    if (norm == MARGENT_NORM_L1) assert_close(distance, least, 3e-7 * least + 1e-10);
    return cells;
}

static double *repaired_cells(margent_context *ctx, const example *e, offering kind,
                              const margent_options *options)
{
    mg_proof proof = repair(ctx, e, kind, options);
    double *cells = assert_optimal(ctx, e, &proof, options->norm);
    mg_proof_free(&proof);
    return cells;
}

static void assert_same_cells(const example *e, const double *got, const double *wanted)
{
    for (size_t c = 0; wanted && got && c < e->layout.cell_count; c++) {
        if (!isnan(e->p[c])) assert_close(got[c], wanted[c], 1e-7);
    }
}

static void any_ties_give_the_full_programs_distance(void **state)
{
    margent_options options = usual_options();
    options.ties = MARGENT_TIES_ANY;
    for (int seed = first_seed(); seed < last_seed(150); seed++) {
        example e;
        make_example(*state, seed, 5, 3, 2 + seed % 11, &e);
        for (offering kind = 0; kind < OFFERING_COUNT; kind++)
            free(repaired_cells(*state, &e, kind, &options));
        free_example(&e);
    }
}

/* The routes share no arithmetic in the same order, so only a unique optimum makes them agree. */
static void assert_routes_agree(margent_context *ctx, margent_norm norm)
{
    margent_options options = usual_options();
    options.norm = norm;
    for (int seed = first_seed(); seed < last_seed(100); seed++) {
        example e;
        make_example(ctx, seed, 5, 3, 2 + seed % 11, &e);
        double *wanted = repaired_cells(ctx, &e, WHOLE_SPACE, &options);
        for (offering kind = RECORDS; kind < OFFERING_COUNT; kind++) {
            double *cells = repaired_cells(ctx, &e, kind, &options);
            assert_same_cells(&e, cells, wanted);
            free(cells);
        }
        free(wanted);
        free_example(&e);
    }
}

static void l2_is_proved_and_the_same_by_every_route(void **state)
{
    assert_routes_agree(*state, MARGENT_NORM_L2);
}

static void spread_ties_are_the_same_by_every_route(void **state)
{
    assert_routes_agree(*state, MARGENT_NORM_L1);
}

static void spread_ties_go_by_the_size_of_the_cells(void **state)
{
    margent_context *ctx = *state;
    margent_options options = usual_options();
    example e = {.p = filled(7, 0), .sigma = filled(7, 1)};
    assert_ok(ctx, mg_layout_init(ctx, &e.layout, 2, (int[]){4, 3}));
    for (int v = 0; v < 2; v++) assert_ok(ctx, mg_layout_add(ctx, &e.layout, &v, 1));
    set_margins(&e);
    const double wanted[] = {0.6, 0.3, 0.1, 0, 0.7, 0.3, 0};
    const double off[] = {-0.06, -0.03, -0.01, 0, 0.07, 0.03, -0.1};
    for (int digits = 0; digits <= 10; digits += 2) {
        double scale = pow(0.1, digits);
        options.tolerance = fmin(1e-9, 1e-4 * scale);
        for (size_t c = 0; c < 7; c++) e.p[c] = wanted[c] + scale * off[c];
        for (offering kind = 0; kind < OFFERING_COUNT; kind++) {
            mg_proof proof = repair(ctx, &e, kind, &options);
            double *cells = brute_witness(&e.targets, &proof);
            for (size_t c = 0; c < 7; c++)
                assert_close(cells[c], wanted[c], options.tolerance / 10);
            free(cells);
            mg_proof_free(&proof);
        }
    }
    free_example(&e);
}

static const mg_oracle_ops *plain_ops;
static long calls_left;

static margent_error maximise_until_late(margent_context *ctx, mg_oracle *oracle,
                                         const double *theta, mg_best *best)
{
    if (calls_left-- == 0) ctx->deadline = 0;
    return plain_ops->maximise(ctx, oracle, theta, best);
}

/* Wherever the time runs out, a repair that counts as done has the spread cells. */
static void a_stopped_repair_does_not_pass_for_a_spread_one(void **state)
{
    margent_context *ctx = *state;
    margent_options options = usual_options();
    options.tolerance = 1e-9;
    example e;
    make_example(ctx, 0, 5, 3, 6, &e);
    double *wanted = repaired_cells(ctx, &e, WHOLE_SPACE, &options), deadline = ctx->deadline;
    mg_oracle *oracle;
    assert_ok(ctx, mg_oracle_open(ctx, &e.layout, NULL, options.inference, &oracle));
    plain_ops = oracle->ops;
    mg_oracle_ops late = *plain_ops;
    late.maximise = maximise_until_late;
    mg_verdict verdict = {.status = MARGENT_UNDECIDED};
    int closest_but_stopped = 0;
    for (long calls = 0; verdict.status == MARGENT_UNDECIDED; calls++) {
        assert_true(calls < 1000);
        mg_proof proof = {0};
        calls_left = calls;
        oracle->ops = &late;
        assert_ok(ctx, mg_repair(ctx, &e.targets, oracle, &options, &proof));
        oracle->ops = plain_ops;
        ctx->deadline = deadline;
        double *cells = brute_witness(&e.targets, &proof);
        assert_ok(ctx, mg_verify(ctx, &e.targets, oracle, &options, &proof, cells, &verdict));
        if (verdict.status == MARGENT_REPAIRED)
            assert_same_cells(&e, cells, wanted);
        else
            closest_but_stopped +=
                verdict.distance <= (1 + MG_AGREEMENT) * verdict.certificate.bound;
        free(cells);
        mg_proof_free(&proof);
    }
    assert_true(closest_but_stopped > 0);
    mg_oracle_free(oracle);
    free(wanted);
    free_example(&e);
}

static void repairing_a_repair_changes_nothing(void **state)
{
    margent_options options = usual_options();
    for (int seed = first_seed(); seed < last_seed(60); seed++) {
        example e;
        make_example(*state, seed, 5, 3, 7, &e);
        options.norm = seed % 5 < 2 ? MARGENT_NORM_L2 : MARGENT_NORM_L1;
        double *cells = repaired_cells(*state, &e, WHOLE_SPACE, &options);
        if (cells) memcpy(e.p, cells, e.layout.cell_count * sizeof *cells);
        for (offering kind = 0; cells && kind < OFFERING_COUNT; kind++)
            free(repaired_cells(*state, &e, kind, &options));
        free(cells);
        free_example(&e);
    }
}

/* Of 2 k + 1 binary variables, at most k (k + 1) pairs differ. */
static void a_facet_is_told_from_a_hair_outside(void **state)
{
    margent_options options = usual_options();
    for (int variables = 3; variables <= 9; variables += 2)
        for (int side = -1; side <= 1; side++) {
            example e = {.layout = pairs_layout(*state, variables, 2)};
            e.p = filled(e.layout.cell_count, 0);
            e.sigma = filled(e.layout.cell_count, 1);
            double differ = (variables + 1) / (2.0 * variables) + side * 1e-7;
            for (size_t c = 0; c < e.layout.cell_count; c++)
                e.p[c] = (c % 4 == 1 || c % 4 == 2 ? differ : 1 - differ) / 2;
            set_margins(&e);
            for (options.norm = 0; options.norm <= MARGENT_NORM_L2; options.norm++)
                for (offering kind = 0; kind < OFFERING_COUNT; kind++) {
                    mg_proof proof = repair(*state, &e, kind, &options);
                    assert_int_equal(proof.certificate != NULL, side > 0);
                    free(assert_optimal(*state, &e, &proof, options.norm));
                    mg_proof_free(&proof);
                }
            free_example(&e);
        }
}

static void the_ellipsoid_gives_the_same_repair_in_few_rows(void **state)
{
    margent_options usual = usual_options();
    for (int seed = first_seed(); seed < last_seed(32); seed++) {
        example e;
        make_example(*state, seed, 4, 2, 4, &e);
        usual.norm = seed % 5 < 2 ? MARGENT_NORM_L2 : MARGENT_NORM_L1;
        margent_options options = usual;
        options.method = MARGENT_METHOD_ELLIPSOID;
        mg_proof proof = repair(*state, &e, seed % OFFERING_COUNT, &options);
        double *cells = assert_optimal(*state, &e, &proof, options.norm);
        double *wanted = repaired_cells(*state, &e, WHOLE_SPACE, &usual);
        assert_same_cells(&e, cells, wanted);
        assert_string_equal(proof.method, "ellipsoid");
        assert_false(mg_network_exists(&proof.network));
        assert_true(proof.rows.count <= mg_known_cells(&e.targets) + 1);
        mg_proof_free(&proof);
        free(cells);
        free(wanted);
        free_example(&e);
    }
}

/* A few kinds of people in equal numbers, whose tables are off by a few counts. */
static void make_census(margent_context *ctx, int seed, double total, example *e)
{
    make_example(ctx, seed & ~8, 4, 3, 2 + seed % 5, e);
    mg_random random = mg_random_new((uint64_t)seed, 1);
    mg_rows people = {.width = e->layout.variable_count};
    for (int kind = 0, kinds = seed % 7 < 3 ? 5 : 40; kind < kinds; kind++) {
        int person[BRUTE_MOST_VARIABLES];
        for (int v = 0; v < people.width; v++)
            person[v] = (int)mg_random_below(&random, (size_t)e->layout.states[v]);
        assert_ok(ctx, mg_rows_add(ctx, &people, person, total / kinds));
    }
    double *counts = filled(e->layout.cell_count, 0);
    mg_rows_tabulate(&people, &e->layout, counts);
    for (size_t c = 0; c < e->layout.cell_count; c++) {
        double off = e->sigma[c] > 0 ? (double)mg_random_below(&random, 7) - 3 : 0;
        if (!isnan(e->p[c])) e->p[c] = (counts[c] + off) / total;
        if (e->sigma[c] == 0) continue;
        e->sigma[c] = (seed & 1 ? pow(10, (double)mg_random_below(&random, 7) - 3) : 1) / total;
    }
    mg_rows_free(&people);
    free(counts);
}

/* Repairs a census, checks the proof, and returns the distance and how far rounding may move it. */
static double census_distance(margent_context *ctx, int seed, double total, offering kind,
                              margent_options options, double *rounding)
{
    example e;
    make_census(ctx, seed, total, &e);
    options.tolerance = fmin(1e-9, 0.01 / total);
    mg_proof proof = repair(ctx, &e, kind, &options);
    double *cells = brute_witness(&e.targets, &proof), distance = 0;
    assert_false(proof.ties_unsettled);
    *rounding = 0;
    for (size_t c = 0; c < e.layout.cell_count; c++)
        if ((e.sigma[c] == 0 || !proof.certificate) && !isnan(e.p[c]))
            assert_close(cells[c], e.p[c], options.tolerance);
    if (proof.certificate) {
        mg_drop_rounding(&e.targets, options.tolerance, cells);
        distance = mg_distance(&e.targets, cells, options.norm);
        *rounding = MG_ROUNDING * mg_claim_terms(&e.targets, proof.certificate) /
                    mg_dual_norm(&e.targets, proof.certificate, options.norm);
        assert_true(*rounding < distance / 4);
        assert_close(brute_bound(&e.targets, proof.certificate, options.norm), distance,
                     1e-6 * distance + *rounding);
    }
    free(cells);
    mg_proof_free(&proof);
    free_example(&e);
    return distance;
}

/* No kind of person runs out, so the same errors in counts are as far off in a town as in a world.
 */
static void compare_totals(margent_context *ctx, int seed)
{
    margent_options options = usual_options();
    for (options.norm = 0; options.norm <= MARGENT_NORM_L2; options.norm++) {
        double slack, rounding;
        double wanted = census_distance(ctx, seed, 1e4, WHOLE_SPACE, options, &slack);
        for (offering kind = 0; kind < OFFERING_COUNT; kind++) {
            double total = pow(100, 3 + (seed / 8 + (int)kind) % 4);
            double got = census_distance(ctx, seed, total, kind, options, &rounding);
            assert_close(got, wanted, 2e-6 * wanted + slack + rounding);
        }
    }
}

static void the_distance_in_counts_is_the_same_at_any_total(void **state)
{
    static const int hard[] = {249, 423, 467, 878, 933, 7119};
    for (size_t i = 0; i < sizeof hard / sizeof *hard; i++) compare_totals(*state, hard[i]);
    for (int seed = first_seed(); seed < last_seed(40); seed++) compare_totals(*state, seed);
}

/* On a ring the cycle inequalities are all that agreement lacks, so the relaxation must succeed. */
static void the_relaxation_repairs_a_frustrated_ring(void **state)
{
    margent_context *ctx = *state;
    margent_options options = usual_options();
    for (int length = 3; length <= 8; length++) {
        mg_random random = mg_random_new((uint64_t)length, 0);
        example e = {.p = filled(4 * (size_t)length, 0), .sigma = filled(4 * (size_t)length, 1)};
        assert_ok(ctx, mg_layout_init(ctx, &e.layout, length, (int[]){2, 2, 2, 2, 2, 2, 2, 2}));
        for (int v = 0; v < length; v++)
            assert_ok(ctx, mg_layout_add(ctx, &e.layout, (int[]){v, (v + 1) % length}, 2));
        for (size_t c = 0; c < e.layout.cell_count; c++) {
            bool differ = c % 4 == 1 || c % 4 == 2;
            e.p[c] = (differ == (c < 4) ? 0.47 : 0) + 0.03 * mg_random_uniform(&random);
        }
        set_margins(&e);
        mg_oracle *oracle;
        mg_pool pool = {0};
        mg_proof proof = {0};
        mg_bracket bracket;
        bool solved;
        assert_ok(ctx, mg_oracle_open(ctx, &e.layout, NULL, options.inference, &oracle));
        assert_ok(ctx, mg_bracket_init(ctx, &e.targets, oracle, &options, &pool, &proof, &bracket));
        mg_penalise_distance(&bracket, 1);
        assert_ok(ctx, mg_repair_by_relaxing(&bracket, INFINITY, NULL, &(mg_guide){0}, &solved));
        assert_true(solved);
        free(assert_optimal(ctx, &e, &proof, options.norm));
        mg_proof_free(&proof);
        mg_pool_free(&pool);
        mg_oracle_free(oracle);
        free_example(&e);
    }
}

/* Noisy tables of a few hundred people, who leave most cells of the cliques empty. Odd seeds have
 * whole counts, which make the programs degenerate. */
static void make_sparse_census(margent_context *ctx, int seed, example *e)
{
    enum { VARIABLES = 6, PEOPLE = 300 };
    mg_random random = mg_random_new((uint64_t)seed, 2);
    *e = (example){0};
    assert_ok(ctx,
              mg_layout_init(ctx, &e->layout, VARIABLES, (int[]){4, 5, 3, 4, 5, 1 + seed % 4}));
    for (int v = 0; v < VARIABLES; v++)
        for (int w = 0; w < v; w++)
            if (w > 0 || v < 3 + seed % 3)
                assert_ok(ctx, mg_layout_add(ctx, &e->layout, (int[]){v, w}, 2));
    if (seed % 5 == 0) assert_ok(ctx, mg_layout_add(ctx, &e->layout, (int[]){1, 4, 2}, 3));
    e->p = filled(e->layout.cell_count, 0);
    e->sigma = filled(e->layout.cell_count, 1);
    for (int i = 0; i < PEOPLE; i++) {
        int person[VARIABLES];
        double kind = pow(mg_random_uniform(&random), 2);
        for (int v = 0; v < VARIABLES; v++)
            person[v] =
                (int)(e->layout.states[v] * (0.6 * kind + 0.4 * mg_random_uniform(&random)));
        mg_add_assignment(&e->layout, person, 1.0 / PEOPLE, e->p);
    }
    for (size_t c = seed & 2 ? e->layout.tables[0].cell_count : 0; c < e->layout.cell_count; c++) {
        double noise = 4 * mg_random_normal(&random);
        e->p[c] = (round(e->p[c] * PEOPLE) + (seed & 1 ? round(noise) : noise)) / PEOPLE;
        if (seed & 4 && mg_random_uniform(&random) < 0.1) e->p[c] = NAN;
        if (seed & 8) e->sigma[c] = exp(mg_random_normal(&random) / 2);
    }
    for (size_t c = 0; seed & 2 && c < e->layout.tables[0].cell_count; c++) e->sigma[c] = 0;
    set_margins(e);
}

/* Sifting alone, which mg_repair() would choose for no tree so small. Returns the repaired cells.
 */
static double *sifted_cells(margent_context *ctx, const mg_targets *targets,
                            const margent_options *options)
{
    size_t count = targets->layout->cell_count;
    mg_oracle *oracle;
    mg_pool pool = {0};
    mg_proof proof = {0};
    mg_bracket b;
    mg_guide guide = {MG_NEW(&pool, double, count), MG_NEW(&pool, double, count), 0, NULL};
    bool taken;
    assert_ok(ctx, mg_oracle_open(ctx, targets->layout, NULL, options->inference, &oracle));
    assert_ok(ctx, mg_bracket_init(ctx, targets, oracle, options, &pool, &proof, &b));
    mg_penalise_distance(&b, mg_ample_steepness(&b));
    assert_ok(ctx, mg_repair_by_relaxing(&b, INFINITY, NULL, &guide, &taken));
    assert_true(guide.product > 0);
    assert_ok(ctx, mg_bracket_restart(&b, &pool, &proof));
    assert_ok(ctx, mg_repair_by_sifting(&b, &guide, INFINITY, &taken));
    assert_true(taken && mg_bracket_is_closed(&b, 1e-9));
    b.took_latest = options->norm == MARGENT_NORM_L2;
    for (int attempt = 0; !b.took_latest; attempt++) {
        assert_true(attempt < 2);
        mg_penalise_distance(&b, 2 * mg_proved_steepness(&b));
        mg_penalise_unevenness(&b, (attempt ? 1e-6 : 1e-4) / mg_relative_change(&b));
        guide = mg_guide_to_ties(&b);
        assert_ok(ctx, mg_repair_by_sifting(&b, &guide, INFINITY, &taken));
    }
    double *cells = brute_witness(targets, &proof);
    double distance = mg_distance(targets, cells, options->norm);
    double bound =
        targets->ranges ? b.lower : brute_bound(targets, proof.certificate, options->norm);
    assert_close(bound, distance, 1e-8 * distance);
    mg_proof_free(&proof);
    mg_pool_free(&pool);
    mg_oracle_free(oracle);
    return cells;
}

/* Listed records leave only column generation. Later seeds give each fourth cell a range. */
static void sifting_gives_the_repair_that_columns_do(void **state)
{
    margent_context *ctx = *state;
    margent_options options = usual_options();
    for (int seed = first_seed(); seed < last_seed(24); seed++) {
        example e;
        make_sparse_census(ctx, seed, &e);
        mg_range *ranges = calloc(e.layout.cell_count, sizeof *ranges);
        assert_non_null(ranges);
        for (size_t c = 0; c < e.layout.cell_count; c++) {
            ranges[c] = MG_ANY_VALUE;
            if (!(seed & 16) || c % 4 || isnan(e.p[c]) || e.sigma[c] == 0) continue;
            ranges[c] =
                (mg_range){c % 12 ? e.p[c] : -INFINITY, c % 12 == 4 ? INFINITY : e.p[c] + 0.01};
            e.p[c] = NAN;
        }
        if (seed & 16) e.targets.ranges = ranges;
        for (options.norm = 0; options.norm <= MARGENT_NORM_L2; options.norm++) {
            mg_proof proof = repair(ctx, &e, RECORDS, &options);
            double *wanted = brute_witness(&e.targets, &proof);
            double *cells = sifted_cells(ctx, &e.targets, &options);
            assert_same_cells(&e, cells, wanted);
            free(cells);
            free(wanted);
            mg_proof_free(&proof);
        }
        free(ranges);
        free_example(&e);
    }
}

/* The repair by passes alone, which mg_repair() would choose for none of these small problems. */
static mg_proof repair_by_passes(margent_context *ctx, const mg_targets *targets,
                                 const margent_options *options)
{
    mg_oracle *oracle;
    mg_pool pool = {0};
    mg_proof proof = {0};
    mg_bracket b;
    bool solved;
    assert_ok(ctx,
              mg_oracle_open(ctx, targets->layout, &targets->space, options->inference, &oracle));
    assert_ok(ctx, mg_bracket_init(ctx, targets, oracle, options, &pool, &proof, &b));
    /* Held cells may need more than is ample, and then mg_repair() climbs too. */
    for (int rise = 0; rise < 3 && !mg_keeps_held_cells(&b); rise++) {
        mg_penalise_distance(&b, mg_ample_steepness(&b) * pow(10, rise));
        assert_ok(ctx, mg_repair_by_passes(&b, 1e5 * mg_pass_work(&b), &solved));
        assert_true(solved);
    }
    assert_true(mg_bracket_is_closed(&b, 1e-7));
    mg_pool_free(&pool);
    mg_oracle_free(oracle);
    return proof;
}

static void compare_passes(margent_context *ctx, int seed)
{
    margent_options options = usual_options();
    example e;
    make_example(ctx, seed, 5, 3, 2 + seed % 5, &e);
    /* Beside held cells and uneven sigmas, passes may hand over to the other routes. */
    for (size_t c = 0; seed & 2 && c < e.layout.cell_count; c++) e.sigma[c] = e.sigma[c] > 0;
    double least = full_lp_distance(ctx, &e.targets);
    for (int l2 = 0; l2 < 2 && isfinite(least) && least > 1e-9; l2++) {
        options.norm = l2 ? MARGENT_NORM_L2 : MARGENT_NORM_L1;
        mg_targets targets = e.targets;
        mg_rows records = listed_space(ctx, &targets);
        if (l2 || seed % 5 < 2) targets.space = (mg_space){.records = &records};
        mg_proof proof = repair_by_passes(ctx, &targets, &options);
        mg_rows_free(&records);
        free(assert_optimal(ctx, &e, &proof, options.norm));
        mg_proof_free(&proof);
    }
    free_example(&e);
}

static void passes_give_the_full_programs_distance(void **state)
{
    static const int hard[] = {113, 134, 170, 182, 224,  260,  323, 329,
                               568, 815, 926, 954, 2774, 2849, 3824};
    for (size_t i = 0; i < sizeof hard / sizeof *hard; i++) compare_passes(*state, hard[i]);
    for (int seed = first_seed(); seed < last_seed(64); seed++) compare_passes(*state, seed);
}

static void passes_repair_ranges_moments_and_free_totals(void **state)
{
    margent_context *ctx = *state;
    margent_options options = usual_options();
    for (int seed = first_seed(); seed < last_seed(64); seed++) {
        mg_random random = mg_random_new((uint64_t)seed, 1);
        margent_problem *problem = general_problem(ctx, &random, seed % 64 | GENERAL_NOISE);
        mg_targets targets = mg_problem_targets(problem);
        double least = full_lp_distance(ctx, &targets);
        if (isfinite(least) && least > 1e-9) {
            mg_proof proof = repair_by_passes(ctx, &targets, &options);
            const mg_layout *layout = targets.layout;
            double *cells = filled(layout->cell_count, 0);
            if (proof.rows.count)
                mg_rows_tabulate(&proof.rows, layout, cells);
            else
                assert_ok(ctx, mg_network_marginals(ctx, &proof.network, layout, NULL, cells));
            for (size_t c = 0; c < layout->cell_count; c++) cells[c] *= mg_proof_total(&proof);
            assert_close(mg_distance(&targets, cells, options.norm), least, 3e-7 * least);
            free(cells);
            mg_proof_free(&proof);
        }
        margent_problem_free(problem);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_ties_give_the_full_programs_distance),
        cmocka_unit_test(l2_is_proved_and_the_same_by_every_route),
        cmocka_unit_test(spread_ties_are_the_same_by_every_route),
        cmocka_unit_test(spread_ties_go_by_the_size_of_the_cells),
        cmocka_unit_test(a_stopped_repair_does_not_pass_for_a_spread_one),
        cmocka_unit_test(repairing_a_repair_changes_nothing),
        cmocka_unit_test(a_facet_is_told_from_a_hair_outside),
        cmocka_unit_test(the_distance_in_counts_is_the_same_at_any_total),
        cmocka_unit_test(the_relaxation_repairs_a_frustrated_ring),
        cmocka_unit_test(sifting_gives_the_repair_that_columns_do),
        cmocka_unit_test(passes_give_the_full_programs_distance),
        cmocka_unit_test(passes_repair_ranges_moments_and_free_totals),
        cmocka_unit_test(the_ellipsoid_gives_the_same_repair_in_few_rows),
    };
    return run_tests_with_context(tests);
}
