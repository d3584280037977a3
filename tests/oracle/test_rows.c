/* The oracle over rows, against plain sums over those rows. */
#include "common/testing.h"

#include "common/brute.h"
#include "space/records/rows.h"

typedef struct fixture {
    mg_layout layout;
    mg_network base;
    mg_rows rows;
    mg_rows model; /* the same rows, weighted by their probabilities */
    double *theta, ln_z;
    mg_oracle *oracle;
} fixture;

static double log_measure(const fixture *f, size_t row)
{
    return log(f->rows.weight[row]) + mg_score(&f->base.layout, f->base.log, mg_row(&f->rows, row));
}

static double score(const fixture *f, size_t row)
{
    if (log_measure(f, row) == -INFINITY) return -INFINITY;
    return mg_score(&f->layout, f->theta, mg_row(&f->rows, row));
}

static void add_random_rows(margent_context *ctx, mg_random *random, fixture *f, size_t count)
{
    int row[BRUTE_MOST_VARIABLES] = {0};
    assert_ok(ctx, mg_rows_add(ctx, &f->rows, row, 1)); /* no zero below falls on this one */
    for (size_t r = 1; r < count; r++) {
        for (int v = 0; v < f->rows.width; v++)
            row[v] = (int)mg_random_below(random, (size_t)f->layout.states[v]);
        assert_ok(ctx, mg_rows_add(ctx, &f->rows, row, r % 7 ? mg_random_uniform(random) : 0));
    }
    assert_ok(ctx, mg_rows_merge(ctx, &f->rows, NULL));
}

/* Takes the layout. The base forbids one cell, and theta another. */
static void open_fixture(margent_context *ctx, mg_random *random, mg_layout layout, size_t count,
                         fixture *f)
{
    *f = (fixture){.layout = layout};
    f->rows.width = f->model.width = layout.variable_count;
    add_random_rows(ctx, random, f, count);
    double *log_base = random_normals(random, layout.cell_count, 0.1);
    log_base[1] = -INFINITY;
    assert_ok(ctx, mg_network_init(ctx, &f->base, &layout, log_base));
    free(log_base);
    f->theta = random_normals(random, layout.cell_count, 0.3);
    f->theta[layout.cell_count - 1] = -INFINITY;

    double z = 0;
    for (size_t r = 0; r < f->rows.count; r++) {
        double weight = exp(log_measure(f, r) + score(f, r));
        assert_ok(ctx, mg_rows_add(ctx, &f->model, mg_row(&f->rows, r), weight));
        z += weight;
    }
    for (size_t r = 0; r < f->rows.count; r++) f->model.weight[r] /= z;
    f->ln_z = log(z);
    assert_ok(ctx,
              mg_rows_oracle_new(ctx, &f->layout,
                                 &(mg_space){.base = &f->base, .records = &f->rows}, &f->oracle));
}

static void close_fixture(fixture *f)
{
    mg_oracle_free(f->oracle);
    mg_layout_free(&f->layout);
    mg_network_free(&f->base);
    mg_rows_free(&f->rows);
    mg_rows_free(&f->model);
    free(f->theta);
}

/* From one row, which is never bundled, to enough for bundles and for several threads. */
static void on_random_problems(margent_context *ctx, void check(margent_context *, fixture *))
{
    margent_context_set_threads(ctx, 3);
    for (int trial = 0; trial <= 24; trial++) {
        mg_random random = mg_random_new((uint64_t)trial, 0);
        mg_layout layout = trial == 24 ? random_layout(ctx, &random, 20, 4, 40, 3)
                           : trial % 2 ? random_layout(ctx, &random, 9, 5, 1 + trial / 2, 3)
                                       : pairs_layout(ctx, 2 + trial / 2, 2);
        fixture f;
        open_fixture(ctx, &random, layout, trial == 24 ? 40000 : 1 + 9 * (size_t)trial * trial, &f);
        check(ctx, &f);
        close_fixture(&f);
    }
}

static void assert_marginals(const fixture *f, const double *got, double within)
{
    double *want = filled(f->layout.cell_count, 0);
    mg_rows_tabulate(&f->model, &f->layout, want);
    for (size_t c = 0; c < f->layout.cell_count; c++)
        assert_close(got[c], want[c], want[c] == 0 ? 0 : within);
    free(want);
}

static void check_partition(margent_context *ctx, fixture *f)
{
    double ln_z, *cells = filled(f->layout.cell_count, NAN), *p = filled(f->rows.count, NAN);
    assert_ok(ctx, mg_partition(ctx, f->oracle, f->theta, &ln_z, cells));
    assert_close(ln_z, f->ln_z, 1e-12);
    assert_marginals(f, cells, 1e-13);
    mg_rows_oracle_probabilities(ctx, f->oracle, f->theta, p);
    for (size_t r = 0; r < f->rows.count; r++) assert_close(p[r], f->model.weight[r], 1e-13);

    for (size_t c = 0; c < f->layout.tables[0].cell_count; c++) f->theta[c] = -INFINITY;
    assert_ok(ctx, mg_partition(ctx, f->oracle, f->theta, &ln_z, cells));
    assert_close(ln_z, -INFINITY, 0);
    for (size_t c = 0; c < f->layout.cell_count; c++) assert_close(cells[c], 0, 0);
    free(cells);
    free(p);
}

static void check_maxima(margent_context *ctx, fixture *f)
{
    double *got = filled(f->layout.cell_count, NAN),
           *want = filled(f->layout.cell_count, -INFINITY);
    for (size_t r = 0; r < f->rows.count; r++) {
        double value = score(f, r);
        for (int t = 0; t < f->layout.table_count; t++) {
            size_t cell = mg_cell_of(&f->layout, t, mg_row(&f->rows, r));
            want[cell] = fmax(want[cell], value);
        }
    }
    assert_ok(ctx, mg_max_marginals(ctx, f->oracle, f->theta, got));
    for (size_t c = 0; c < f->layout.cell_count; c++) assert_close(got[c], want[c], 1e-12);
    free(got);
    free(want);
}

static void check_improving(margent_context *ctx, fixture *f)
{
    enum { LIMIT = 12 };
    double largest = -INFINITY;
    size_t above = 0;
    for (size_t r = 0; r < f->rows.count; r++) largest = fmax(largest, score(f, r));
    for (size_t r = 0; r < f->rows.count; r++) above += score(f, r) > largest - 2;

    int assignment[BRUTE_MOST_VARIABLES];
    mg_best best = {.assignment = assignment};
    mg_rows found = {.width = f->rows.width};
    assert_ok(ctx, mg_improving(ctx, f->oracle, f->theta, largest - 2, LIMIT, &best, &found));
    assert_close(best.score, largest, 1e-12);
    assert_close(mg_score(&f->layout, f->theta, assignment), largest, 1e-12);
    assert_ok(ctx, mg_rows_merge(ctx, &found, NULL));
    assert_int_equal(found.count, above < LIMIT ? above : LIMIT);
    assert_close(found.weight[0], largest, 1e-12);
    for (size_t r = 0; r < found.count; r++) {
        assert_true(found.weight[r] > largest - 2);
        assert_close(found.weight[r], mg_score(&f->layout, f->theta, mg_row(&found, r)), 1e-12);
    }
    mg_rows_free(&found);
}

enum { MOST_EVENTS = 24 };

static bool holds(const mg_events *events, int event, const int *row)
{
    for (int i = events->start[event]; i < events->start[event + 1]; i++)
        if (row[events->variable[i]] != events->state[i]) return false;
    return true;
}

/* Events on a table's first variable hold in many rows, and those on all its variables in few. */
static void check_moments_of(margent_context *ctx, fixture *f, bool whole_scopes)
{
    int start[MOST_EVENTS + 1] = {0}, variable[3 * MOST_EVENTS], state[3 * MOST_EVENTS];
    int n = f->layout.table_count < MOST_EVENTS ? f->layout.table_count : MOST_EVENTS;
    mg_events events = {n, start, variable, state};
    for (int e = 0, length = 0; e < n; e++) {
        int table = f->layout.table_count - 1 - e;
        for (int i = 0; i < (whole_scopes ? f->layout.tables[table].arity : 1); i++) {
            variable[length] = mg_scope(&f->layout, table)[i];
            state[length++] = 1;
        }
        start[e + 1] = length;
    }
    double ln_z, got[MOST_EVENTS * MOST_EVENTS], want[MOST_EVENTS * MOST_EVENTS] = {0};
    double *cells = filled(f->layout.cell_count, NAN);
    for (size_t r = 0; r < f->rows.count; r++)
        for (int i = 0; i < n; i++)
            for (int j = 0; j <= i && holds(&events, i, mg_row(&f->rows, r)); j++)
                want[i * n + j] += holds(&events, j, mg_row(&f->rows, r)) * f->model.weight[r];
    assert_ok(ctx, mg_moments(ctx, f->oracle, f->theta, &events, &ln_z, cells, got));
    assert_close(ln_z, f->ln_z, 1e-12);
    assert_marginals(f, cells, 1e-13);
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++) assert_close(got[i * n + j], want[i * n + j], 1e-13);
    free(cells);
}

static void check_moments(margent_context *ctx, fixture *f)
{
    check_moments_of(ctx, f, true);
    check_moments_of(ctx, f, false);
}

static void check_sample(margent_context *ctx, fixture *f)
{
    enum { DRAWS = 4000 };
    mg_random random = mg_random_new(1, 1);
    mg_rows draws = {.width = f->rows.width};
    double *cells = filled(f->layout.cell_count, NAN);
    assert_ok(ctx, mg_sample(ctx, f->oracle, f->theta, &random, DRAWS, &draws));
    mg_rows_tabulate(&draws, &f->layout, cells);
    for (size_t c = 0; c < f->layout.cell_count; c++) cells[c] /= DRAWS;
    assert_marginals(f, cells, 5 * 0.5 / sqrt(DRAWS));
    mg_rows_free(&draws);
    free(cells);
}

static void partition_is_the_sum_over_rows(void **state)
{
    on_random_problems(*state, check_partition);
}

static void max_marginals_skip_impossible_rows(void **state)
{
    on_random_problems(*state, check_maxima);
}

static void improving_rows_are_distinct_and_begin_with_the_best(void **state)
{
    on_random_problems(*state, check_improving);
}

static void moments_are_the_probabilities_of_pairs(void **state)
{
    on_random_problems(*state, check_moments);
}

static void draws_have_the_marginals(void **state)
{
    on_random_problems(*state, check_sample);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(partition_is_the_sum_over_rows),
        cmocka_unit_test(max_marginals_skip_impossible_rows),
        cmocka_unit_test(improving_rows_are_distinct_and_begin_with_the_best),
        cmocka_unit_test(moments_are_the_probabilities_of_pairs),
        cmocka_unit_test(draws_have_the_marginals),
    };
    return run_tests_with_context(tests);
}
