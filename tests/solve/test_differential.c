/* Every task on random tables of counts, against the full linear program in rational arithmetic,
 * and `verify` on every folder. Totals run from 10 to 1e12 and sigmas over six orders.
 * MARGENT_PROBLEMS and MARGENT_FIRST_SEED in the environment choose a longer run. */
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/brute.h"
#include "common/exact_lp.h"
#include "common/testing.h"
#include "margent/margent.h"
#include "task/result.h"

enum { MOST_STATES = 3, MOST_ARITY = 3, MOST_CELLS = 27, MOST_TABLES = 6 };

typedef struct trial {
    margent_context *ctx;
    const char *folder;
    uint64_t seed;
    margent_problem *problem;
    margent_options options;
    bool counted;     /* the tables are those of some population */
    double tolerance; /* as a count */
    double least_error, distance;
    int faults;
} trial;

static int below(mg_random *random, int count)
{
    return (int)(mg_random_uniform(random) * count);
}

/* Few or many rows, whose sizes run from one person to most of them. */
static void count_people(mg_random *random, const mg_layout *layout, double total, double *counts)
{
    int rows = below(random, 2) ? 2 + below(random, 8) : 200, a[BRUTE_MOST_VARIABLES];
    int kind = below(random, 3);
    for (int r = rows; r > 0; r--) {
        double u = mg_random_uniform(random), share = total / r;
        double sizes[] = {2 * u * share, pow(share, u), r > 3 ? fmin(share, 3 * u) : u * share};
        double people = r == 1 ? total : floor(sizes[kind]);
        total -= people;
        for (int v = 0; v < layout->variable_count; v++) a[v] = below(random, layout->states[v]);
        for (int t = 0; t < layout->table_count; t++) counts[mg_cell_of(layout, t, a)] += people;
    }
}

/* A few people are added, lost or moved within a table, or every cell is noisy. */
static void disturb(mg_random *random, const mg_layout *layout, double total, double *counts)
{
    int kind = below(random, 3);
    double noise = pow(total / 10, mg_random_uniform(random));
    for (size_t c = 0; kind == 0 && c < layout->cell_count; c++)
        counts[c] += round(noise * mg_random_normal(random));
    for (int slips = kind ? 1 + below(random, 3) : 0; slips; slips--) {
        const mg_table *table = &layout->tables[below(random, layout->table_count)];
        double *cells = counts + table->first_cell, people = below(random, 2) ? 1 : -2;
        cells[below(random, (int)table->cell_count)] += people;
        if (kind == 2) cells[below(random, (int)table->cell_count)] -= people;
    }
}

static void add_table(trial *t, margent_input *input, const mg_layout *layout, int table,
                      const double *counts, const double *sigma)
{
    static const char *const names[] = {"a", "b", "c", "d", "e", "f"};
    const char *variables[MOST_ARITY], *states[MOST_ARITY * MOST_STATES];
    int sizes[MOST_ARITY], state_count = 0;
    const mg_table *shape = &layout->tables[table];
    for (int i = 0; i < shape->arity; i++) {
        variables[i] = names[mg_scope(layout, table)[i]];
        sizes[i] = layout->states[mg_scope(layout, table)[i]];
        for (int s = 0; s < sizes[i]; s++) states[state_count++] = names[s];
    }
    margent_table given = {names[table],
                           shape->arity,
                           variables,
                           sizes,
                           states,
                           counts + shape->first_cell,
                           sigma ? sigma + shape->first_cell : NULL,
                           MARGENT_COUNT};
    assert_ok(t->ctx, margent_input_add_table(t->ctx, input, &given));
    if (table == 0 && t->seed % 7 == 0)
        assert_ok(t->ctx, margent_input_set(t->ctx, input, "hold", names[0]));
}

static void draw_problem(trial *t, mg_random *random)
{
    double total = below(random, 4) ? round(pow(10, 1 + 11 * mg_random_uniform(random))) : 1e12;
    mg_layout layout = random_layout(t->ctx, random, 3 + below(random, 3), MOST_STATES,
                                     2 + below(random, MOST_TABLES - 1), MOST_ARITY);
    double counts[MOST_TABLES * MOST_CELLS] = {0}, sigma[MOST_TABLES * MOST_CELLS];
    count_people(random, &layout, total, counts);
    t->counted = !below(random, 3);
    if (!t->counted) disturb(random, &layout, total, counts);
    bool hidden = !below(random, 4), weighed = below(random, 2);
    for (size_t c = 0; c < layout.cell_count; c++) {
        sigma[c] = pow(10, below(random, 7));
        if (hidden && c % 2 && !below(random, 3)) counts[c] = NAN;
    }
    char text[32];
    margent_input *input;
    (void)snprintf(text, sizeof text, "%.0f", total);
    assert_ok(t->ctx, margent_input_new(t->ctx, &input));
    assert_ok(t->ctx, margent_input_set(t->ctx, input, "total", text));
    for (int i = 0; i < layout.table_count; i++)
        add_table(t, input, &layout, i, counts, weighed ? sigma : NULL);
    assert_ok(t->ctx, margent_input_read(t->ctx, input, &t->problem));
    margent_input_free(input);
    mg_layout_free(&layout);
}

/* Faults are counted, so that a long run lists them all. */
static bool expect(trial *t, const margent_result *result, bool holds, const char *what, double got,
                   double wanted)
{
    if (holds) return true;
    t->faults++;
    print_error("seed %llu, task %d, norm %d, inference %d, total %g, %s: %s (%.15g, %.15g)\n",
                (unsigned long long)t->seed, result->task, result->options.norm,
                result->options.inference, t->problem->total, margent_status_name(result->status),
                what, got, wanted);
    return false;
}

static bool judge_status(trial *t, const margent_result *result, bool repairs)
{
    margent_status wanted = t->least_error <= t->tolerance     ? MARGENT_CONSISTENT
                            : repairs && isfinite(t->distance) ? MARGENT_REPAIRED
                                                               : MARGENT_INCONSISTENT;
    if (result->task == MARGENT_POPULATE && wanted == MARGENT_CONSISTENT && !t->counted &&
        result->status == (repairs ? MARGENT_REPAIRED : MARGENT_NO_POPULATION))
        return true; /* fractions of people may be all that fits */
    return expect(t, result, result->status == wanted, "wrong status", result->distance,
                  result->lower_bound);
}

static void judge_witness(trial *t, const margent_result *result)
{
    mg_targets met = mg_problem_targets(t->problem);
    double total = t->problem->total;
    mg_proof proof = result->proof;
    if (result->task == MARGENT_POPULATE) {
        proof.rows = result->population;
        proof.rows.weight = filled(proof.rows.count, 0);
        for (size_t r = 0; r < proof.rows.count; r++)
            proof.rows.weight[r] = result->population.weight[r] / total;
    }
    double *cells = brute_witness(&met, &proof);
    if (result->repaired) met.p = result->repaired;
    double error = mg_max_error(&met, cells) * total;
    expect(t, result, error <= t->tolerance + 1e-15 * total, "the witness misses", error,
           t->tolerance);
    if (result->task == MARGENT_POPULATE) free(proof.rows.weight);
    free(cells);
}

/* The repaired cells are doubles, so their distance is known only to their last bits. */
static void judge_distance(trial *t, const margent_result *result)
{
    mg_targets targets = mg_problem_targets(t->problem);
    margent_norm norm = result->options.norm;
    double least = norm == MARGENT_NORM_L1 ? t->distance
                                           : brute_bound(&targets, result->proof.certificate, norm);
    double slack = 2e-6 * least, distance = mg_distance(&targets, result->repaired, norm);
    for (size_t c = 0; c < targets.layout->cell_count; c++)
        if (!isnan(targets.p[c]) && targets.sigma[c] > 0) slack += 1e-15 / targets.sigma[c];
    bool holds = distance >= least - slack &&
                 (distance <= least + slack || result->task == MARGENT_POPULATE);
    expect(t, result, holds, "wrong distance", distance, least);
}

static void judge_bounds(trial *t, const margent_result *result)
{
    const int *states = t->problem->layout.states;
    for (int cell = 0; cell < states[0] * states[1]; cell++)
        for (int sign = -1; sign <= 1; sign += 2) {
            double got = (sign > 0 ? result->low : result->high)[cell] * t->problem->total;
            double wanted = exact_extreme(t->problem, cell / states[1], cell % states[1], sign);
            if (!expect(t, result, fabs(got - wanted) <= t->tolerance, "wrong bound", got, wanted))
                return;
        }
}

static void judge_folder(trial *t, const margent_result *result)
{
    bool holds;
    char *findings;
    assert_ok(t->ctx, margent_result_write(t->ctx, result, t->folder));
    assert_ok(t->ctx,
              margent_verify(t->ctx, t->problem, &t->options, t->folder, &holds, &findings));
    expect(t, result, holds, findings, NAN, NAN);
    margent_text_free(findings);
}

static void run_task(trial *t, margent_task task, mg_random *random)
{
    margent_options *options = &t->options;
    options->repair = below(random, 2);
    options->norm = task == MARGENT_POPULATE ? MARGENT_NORM_L1 : (margent_norm)below(random, 2);
    bool needs_sums = task == MARGENT_FIT || task >= MARGENT_POPULATE;
    options->inference = (margent_inference)below(random, needs_sums ? 3 : 4);
    bool by_ellipsoid = task == MARGENT_CHECK && t->problem->layout.cell_count <= 16;
    options->method = by_ellipsoid ? MARGENT_METHOD_ELLIPSOID : MARGENT_METHOD_AUTO;
    margent_result *result;
    if (margent_solve(t->ctx, t->problem, task, options, &result)) {
        t->faults++;
        print_error("seed %llu, task %d: %s\n", (unsigned long long)t->seed, task,
                    margent_context_message(t->ctx));
        return;
    }
    if (judge_status(t, result,
                     task == MARGENT_REPAIR || (options->repair && task != MARGENT_CHECK))) {
        if (result->status == MARGENT_CONSISTENT || result->status == MARGENT_REPAIRED)
            judge_witness(t, result);
        if (result->status == MARGENT_REPAIRED) judge_distance(t, result);
        if (task == MARGENT_BOUNDS && t->least_error == 0) judge_bounds(t, result);
        judge_folder(t, result);
    }
    margent_result_free(result);
}

static void print_problem(const trial *t)
{
    char *text;
    assert_ok(t->ctx, margent_problem_json(t->ctx, t->problem, &text));
    for (char *at = text; (at = strchr(at, '\n'));) *at = ' ';
    (void)printf("problem %llu, --tol %.17g: %s\n", (unsigned long long)t->seed,
                 t->tolerance / t->problem->total, text);
    margent_text_free(text);
}

static void run_trial(trial *t)
{
    int earlier_faults = t->faults;
    static const int over[] = {0, 1};
    mg_random random = mg_random_new(t->seed, 0);
    draw_problem(t, &random);
    double total = t->problem->total;
    t->least_error = exact_least_error(t->problem);
    t->distance = exact_distance(t->problem);
    t->options = margent_options_default();
    t->options.over = over;
    t->options.over_count = 2;
    t->tolerance = fmin(1e-9 * total, 0.01);
    /* Some get a tolerance just to one side of their least error, where only that can decide. */
    double near = t->least_error * (below(&random, 2) ? 1.2 : 0.85) / total;
    bool stated = t->seed % 4 == 1 && t->seed % 7 && near >= 1e-14 && near <= 0.1;
    if (stated) t->tolerance = (t->options.tolerance = near) * total;
    for (margent_task task = MARGENT_CHECK; task <= MARGENT_BOUNDS; task++)
        if ((task != MARGENT_POPULATE || (!stated && total <= 1e11)) &&
            (task != MARGENT_BOUNDS || t->problem->layout.variable_count > 1))
            run_task(t, task, &random);
    if (t->faults > earlier_faults) print_problem(t);
    margent_problem_free(t->problem);
}

static uint64_t setting(const char *name, uint64_t usual)
{
    const char *text = getenv(name); /* NOLINT(concurrency-mt-unsafe) */
    return text ? strtoull(text, NULL, 10) : usual;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void every_task_agrees_with_the_exact_program(void **state)
{
    /* Every folder is flushed, which on a disk takes far longer than all else. */
    char scratch[64], folder[sizeof scratch + 4];
    (void)snprintf(scratch, sizeof scratch, "%s/margent-XXXXXX",
                   access("/dev/shm", W_OK) ? "/tmp" : "/dev/shm");
    assert_non_null(mkdtemp(scratch));
    (void)snprintf(folder, sizeof folder, "%s/out", scratch);
    trial t = {.ctx = *state, .folder = folder};
    t.ctx->threads = 1;
    uint64_t first = setting("MARGENT_FIRST_SEED", 0), count = setting("MARGENT_PROBLEMS", 100);
    for (t.seed = first; t.seed < first + count; t.seed++) run_trial(&t);
    static const uint64_t hard[] = {1030, 1308, 1437, 1647, 1889, 2136, 2861, 2949, 3920, 4341};
    for (size_t i = 0; i < sizeof hard / sizeof *hard; i++) {
        t.seed = hard[i];
        run_trial(&t);
    }
    t.seed = 697; /* its tables miss each other by more than the tolerance of a few cells */
    run_trial(&t);
    assert_int_equal(nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    assert_int_equal(t.faults, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_task_agrees_with_the_exact_program)};
    return run_tests_with_context(tests);
}
