/* The ranges over fractions, rounded inwards, are mostly attained, and each population that is
 * found shows that for many ends at once. Only the others need a proof by branch and bound. */
#include "task/bounds/whole.h"

#include "task/bounds/flow.h"
#include "task/populate/controls.h"
#include "task/populate/integer.h"

static const double MOST_ASSIGNMENTS = 1e6, NEAR = 1e-6;
enum { MOST_ITERATIONS = 1000000000 };

typedef struct whole_program {
    margent_context *ctx;
    const mg_asked *asked;
    mg_sparse columns; /* what each possible assignment adds to the cells, and to the total */
    mg_controls controls;
    mg_range *ends;         /* per cell, and last for the total: in people, finite */
    mg_range *attained;     /* per asked cell */
    double *cells, *values; /* scratch, as `ends` */
    int *row, *rows;        /* the row of each of the `ends`, or -1; scratch */
    mg_entry *entries;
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
    mg_sparse_close(&s->columns);
}

static margent_error list_assignments(whole_program *s, int *assignment)
{
    const mg_targets *targets = &s->asked->targets;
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
    for (size_t c = 0; c <= total; c++) {
        bool binds = c == total || mg_is_known(&s->asked->targets, c);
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
    for (size_t c = 0; c <= total; c++)
        if (s->row[c] >= 0 && s->ends[c].high > s->ends[c].low)
            mg_integer_add_column(program, 0, s->ends[c].high - s->ends[c].low, false, 1,
                                  &s->row[c], (double[]){-1});
}

static void record(whole_program *s, const double *solution)
{
    for (size_t c = 0; c <= s->asked->targets.layout->cell_count; c++) s->cells[c] = 0;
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

/* Raises *proved, a lower bound on sign times an asked cell; to INFINITY if there is no population.
 * The offset makes the costs small and positive, as the search's relative gaps need. */
static margent_error minimise(whole_program *s, size_t i, double sign, double *proved)
{
    mg_integer_program *program = NULL;
    const double *solution = NULL;
    double bound = -INFINITY, offset = 1 - *proved;
    mg_integer_search goal = {.settings = {.dual = true, .most_iterations = MOST_ITERATIONS},
                              .cutoff = best_attained(s, i, sign) + offset,
                              .offset = offset};
    margent_error err = mg_integer_new(s->ctx, s->asked->targets.layout->cell_count + 1, &program);
    if (!err) build(s, program, s->asked->first + i, sign);
    if (!err) err = mg_integer_solve(program, goal, &solution, &bound);
    if (solution) record(s, solution);
    *proved = fmin(fmax(*proved, bound - offset), best_attained(s, i, sign));
    mg_integer_free(program);
    return err;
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
            double near = NEAR;
            if (mg_is_derived(layout, t))
                near += 2 * s->controls.cells[asked->first + i].slack;
            else
                proved = mg_whole_ends((mg_range){sign * *end, 0}, people).low;
            if (best_attained(s, i, sign) > proved + near &&
                !mg_progress(s->ctx, "whole bounds", (double)k, 2 * (double)count, NAN))
                MG_TRY(minimise(s, i, sign, &proved));
            found->empty = proved == INFINITY;
            found->sharp &= best_attained(s, i, sign) <= proved + near;
            *end = sign * proved / people;
        }
    return MARGENT_OK;
}

margent_error mg_narrow_to_whole(margent_context *ctx, const mg_asked *asked, double people,
                                 double tolerance, mg_ranges *found)
{
    const mg_layout *layout = asked->targets.layout;
    size_t count = layout->cell_count + 1;
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    whole_program s = {.ctx = ctx,
                       .asked = asked,
                       .columns = {.ctx = ctx},
                       .ends = MG_NEW(&pool, mg_range, count),
                       .attained = MG_NEW(&pool, mg_range, asked->count),
                       .cells = MG_NEW(&pool, double, count),
                       .values = MG_NEW(&pool, double, count),
                       .row = MG_NEW(&pool, int, count),
                       .rows = MG_NEW(&pool, int, count),
                       .entries = MG_NEW(&pool, mg_entry, mg_most_entries(layout) + 1)};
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
