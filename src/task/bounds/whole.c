/* The ranges over fractions, rounded inwards, are mostly attained, and each population that is
 * found shows that for many ends at once. Only the others need a proof by branch and bound.
 *
 * A sum or a mean depends only on how many people are in each cell of its source. To branch
 * on those groups first spares refuting each way to spread a group that cannot be, but it is poor
 * at finding populations. So it takes turns with the usual rule, at an effort that doubles. */
#include "task/bounds/whole.h"

#include "task/bounds/flow.h"
#include "task/populate/controls.h"
#include "task/populate/integer.h"

static const double MOST_ASSIGNMENTS = 1e6, NEAR = 1e-6;
enum { FIRST_ITERATIONS = 1000, MOST_ITERATIONS = 1000000000 };

typedef struct whole_program {
    margent_context *ctx;
    const mg_asked *asked;
    size_t sum_count;  /* the cells, then the total, then the groups */
    mg_sparse columns; /* what each possible assignment adds to those sums */
    mg_controls controls;
    mg_range *ends;         /* per sum: in people, finite */
    mg_range *attained;     /* per asked cell */
    double *cells, *values; /* scratch, as `ends` */
    int *row, *rows;        /* the row of each of the `ends`, or -1; scratch */
    mg_entry *entries;
    bool *grouped; /* per source: its cells are groups */
} whole_program;

static void add_assignment(whole_program *s, const int *assignment)
{
    const mg_targets *targets = &s->asked->targets;
    const mg_network *base = targets->space.base;
    if (base && mg_score(&base->layout, base->log, assignment) == -INFINITY) return;
    size_t count = mg_entries_of(targets->layout, assignment, s->entries);
    for (size_t i = 0; i < count; i++) {
        size_t cell = (size_t)s->entries[i].row;
        if (mg_is_zero(targets, cell) && s->entries[i].value > s->controls.cells[cell].slack)
            return;
    }
    s->entries[count++] = (mg_entry){(int)targets->layout->cell_count, 1};
    for (size_t i = 0; i < count; i++)
        mg_sparse_put(&s->columns, s->entries[i].row, s->entries[i].value);
    for (int source = 0; source < mg_sources(targets->layout)->table_count; source++) {
        if (!s->grouped[source]) continue;
        size_t group = mg_cell_of(mg_sources(targets->layout), source, assignment);
        group += targets->layout->cell_count + 1;
        mg_sparse_put(&s->columns, (int)group, 1);
        s->ends[group].high = s->controls.totals.high;
    }
    mg_sparse_close(&s->columns);
}

static margent_error list_assignments(whole_program *s, int *assignment)
{
    const mg_targets *targets = &s->asked->targets;
    for (int t = 0; t < targets->layout->table_count; t++)
        if (mg_is_derived(targets->layout, t))
            s->grouped[targets->layout->features->source_of[t]] = true;
    if (mg_space_is_listed(&targets->space)) {
        mg_rows rows = {.width = targets->layout->variable_count};
        margent_error err = mg_space_list(s->ctx, &targets->space, &rows);
        for (size_t r = 0; r < rows.count; r++) add_assignment(s, mg_row(&rows, r));
        mg_rows_free(&rows);
        return err ? err : s->columns.err;
    }
    double count = mg_assignment_count(targets->layout);
    if (count > MOST_ASSIGNMENTS)
        return mg_fail(s->ctx, MARGENT_ERROR_TOO_WIDE,
                       "`whole=` lists every combination of the variables; there are %.3g, and the "
                       "limit is %.0f",
                       count, MOST_ASSIGNMENTS);
    for (bool more = true; more; more = mg_next_assignment(targets->layout, assignment))
        add_assignment(s, assignment);
    return s->columns.err;
}

/* Returns false if a cell has no value left. A sum of fractions gets room for its rounding, which
 * would otherwise prove the program empty. */
static bool set_ends(whole_program *s, double people)
{
    const mg_targets *targets = &s->asked->targets;
    const mg_layout *layout = targets->layout;
    mg_range total = s->ends[layout->cell_count] = mg_whole_ends(mg_totals(targets), people);
    bool possible = total.low <= total.high;
    for (int t = 0; t < layout->table_count; t++)
        for (size_t i = 0; i < layout->tables[t].cell_count; i++) {
            size_t c = layout->tables[t].first_cell + i;
            const mg_control *control = &s->controls.cells[c];
            if (mg_is_derived(layout, t)) {
                double room = control->step > 0 ? MG_ROUNDING * total.high : control->slack;
                if (control->step == 1) room = 0;
                s->ends[c] = (mg_range){control->nearest.low - room, control->nearest.high + room};
                possible &= mg_control_is_met(control, control->nearest.low);
            } else {
                mg_range ends = mg_whole_ends(mg_ends(targets, c), people);
                s->ends[c] = (mg_range){fmax(ends.low, 0), fmin(ends.high, total.high)};
                possible &= s->ends[c].low <= s->ends[c].high;
            }
        }
    return possible;
}

static void build(whole_program *s, mg_integer_program *program, size_t cell, double sign)
{
    size_t total = s->asked->targets.layout->cell_count;
    for (size_t c = 0; c < s->sum_count; c++) {
        bool binds =
            c < total ? mg_is_known(&s->asked->targets, c) : c == total || s->ends[c].high > 0;
        s->row[c] = binds ? mg_integer_add_row(program) : -1;
        if (binds) mg_integer_set_row(program, s->row[c], s->ends[c].low);
    }
    for (size_t j = 0; j < (size_t)s->columns.column_count; j++) {
        int count = 0;
        double cost = 0;
        const mg_entry *end = mg_column_end(&s->columns, j);
        for (const mg_entry *e = mg_column_begin(&s->columns, j); e < end; e++) {
            if ((size_t)e->row == cell) cost = sign * e->value;
            s->rows[count] = s->row[e->row];
            s->values[count] = e->value;
            count += s->row[e->row] >= 0;
        }
        mg_integer_add_column(program, cost, s->ends[total].high, true, count, s->rows, s->values);
    }
    for (size_t c = 0; c < s->sum_count; c++)
        if (s->row[c] >= 0 && s->ends[c].high > s->ends[c].low)
            mg_integer_add_column(program, 0, s->ends[c].high - s->ends[c].low, c > total, 1,
                                  &s->row[c], (double[]){-1});
}

static void record(whole_program *s, const double *solution)
{
    for (size_t c = 0; c < s->sum_count; c++) s->cells[c] = 0;
    for (size_t j = 0; j < (size_t)s->columns.column_count; j++)
        mg_column_add(&s->columns, j, solution[j], s->cells);
    for (size_t i = 0; i < s->asked->count; i++) {
        s->attained[i].low = fmin(s->attained[i].low, s->cells[s->asked->first + i]);
        s->attained[i].high = fmax(s->attained[i].high, s->cells[s->asked->first + i]);
    }
}

static double best_attained(const whole_program *s, size_t i, double sign)
{
    return sign > 0 ? s->attained[i].low : -s->attained[i].high;
}

/* What the room for rounding in a sum may add to an asked cell. */
static double slack_of(const whole_program *s, size_t i)
{
    const mg_control *control = &s->controls.cells[s->asked->first + i];
    return control->step == 1 ? 0 : control->slack;
}

static bool is_attained(const whole_program *s, size_t i, double sign, double proved)
{
    return best_attained(s, i, sign) <= proved + NEAR + 2 * slack_of(s, i);
}

/* Raises *proved, a lower bound on sign times an asked cell; to INFINITY if there is no population.
 * The offset makes the costs small and positive, as the search's relative gaps need. */
static margent_error minimise(whole_program *s, size_t i, double sign, mg_lp_settings settings,
                              double *proved)
{
    mg_integer_program *program = NULL;
    const double *solution = NULL;
    double bound = -INFINITY, offset = 1 - *proved;
    mg_integer_search goal = {settings, best_attained(s, i, sign) + offset, offset, slack_of(s, i)};
    margent_error err = mg_integer_new(s->ctx, s->sum_count, &program);
    if (!err) build(s, program, s->asked->first + i, sign);
    if (!err) err = mg_integer_solve(program, goal, &solution, &bound);
    if (solution) record(s, solution);
    *proved = fmin(fmax(*proved, bound - offset), best_attained(s, i, sign));
    mg_integer_free(program);
    return err;
}

static margent_error close_end(whole_program *s, size_t i, double sign, double *proved)
{
    double effort = s->asked->targets.layout->features ? FIRST_ITERATIONS : MOST_ITERATIONS;
    for (bool by_group = false; effort <= MOST_ITERATIONS; by_group = !by_group) {
        mg_lp_settings settings = {
            .dual = true, .most_iterations = (int)effort, .last_first = by_group};
        MG_TRY(minimise(s, i, sign, settings, proved));
        if (is_attained(s, i, sign, *proved) || mg_should_stop(s->ctx)) break;
        effort *= 2;
    }
    return MARGENT_OK;
}

static margent_error narrow(whole_program *s, double people, mg_ranges *found)
{
    const mg_asked *asked = s->asked;
    const mg_layout *layout = asked->targets.layout;
    for (size_t i = 0; i < asked->count; i++) s->attained[i] = (mg_range){INFINITY, -INFINITY};
    found->sharp = true;
    for (int t = asked->first_table; t < layout->table_count; t++)
        for (size_t k = 0; k < 2 * layout->tables[t].cell_count && !found->empty; k++) {
            size_t count = layout->tables[t].cell_count;
            size_t i = layout->tables[t].first_cell + (k < count ? k : k - count) - asked->first;
            double sign = k < count ? -1 : 1, *end = sign > 0 ? &found->low[i] : &found->high[i];
            double proved = sign * *end * people;
            if (!mg_is_derived(layout, t))
                proved = mg_whole_ends((mg_range){sign * *end, 0}, people).low;
            if (!is_attained(s, i, sign, proved) &&
                !mg_progress(s->ctx, "whole bounds", (double)k, 2 * (double)count, NAN))
                MG_TRY(close_end(s, i, sign, &proved));
            found->empty = proved == INFINITY;
            found->sharp &= is_attained(s, i, sign, proved);
            *end = sign * proved / people;
        }
    return MARGENT_OK;
}

margent_error mg_narrow_to_whole(margent_context *ctx, const mg_asked *asked, double people,
                                 double tolerance, mg_ranges *found)
{
    const mg_layout *layout = asked->targets.layout;
    size_t count = layout->cell_count + 1 + (layout->features ? mg_sources(layout)->cell_count : 0);
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    whole_program s = {.ctx = ctx,
                       .asked = asked,
                       .sum_count = count,
                       .columns = {.ctx = ctx},
                       .ends = MG_NEW(&pool, mg_range, count),
                       .attained = MG_NEW(&pool, mg_range, asked->count),
                       .cells = MG_NEW(&pool, double, count),
                       .values = MG_NEW(&pool, double, count),
                       .row = MG_NEW(&pool, int, count),
                       .rows = MG_NEW(&pool, int, count),
                       .entries = MG_NEW(&pool, mg_entry, mg_most_entries(layout) + 1),
                       .grouped = MG_NEW(&pool, bool, mg_sources(layout)->table_count)};
    int *assignment = MG_NEW(&pool, int, layout->variable_count);
    MG_CHECK(mg_pool_check(ctx, &pool));
    MG_CHECK(mg_controls_init(ctx, &pool, &asked->targets, people, tolerance, &s.controls));
    MG_CHECK(list_assignments(&s, assignment));
    found->empty = !set_ends(&s, people);
    MG_CHECK(narrow(&s, people, found));
done:
    mg_sparse_free(&s.columns);
    mg_pool_free(&pool);
    return err;
}
