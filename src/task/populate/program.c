/* Each count is a random rounding of the fit, plus an integer column, less another. The simplex
 * method therefore starts next to the fit, and changes few counts. */
#include "task/populate/program.h"

#include <math.h>

#include "task/populate/integer.h"

static const double LEAST_COUNT = 1e-7; /* less is the error of the simplex method */
static const double LEAST_ROOM = 1e-13; /* less is the rounding of a difference */

typedef struct builder {
    const mg_population_program *program;
    mg_integer_program *lp;
    mg_buckets housed; /* the sources of each piece */
    /* A constraint per cell of the tables and then of the separators. A separator's says that the
     * child's people there are the parent's. */
    int *row;     /* its row, or -1 until an entry needs it */
    double *used; /* what the starting counts give it */
    int *column;  /* per entry with room; the next column subtracts, if the start is positive */
    int *rows, length;
    double *values;
    int *scratch;
    /* Costs are in people of the cells with the greatest sigma, so that none is too small for the
     * simplex method, and `unit` of them are a distance of 1. */
    double most_sigma, unit, fixed_cost;
    double steepest; /* a step that costs this much already loses to the best population so far */
    mg_pool pool;
} builder;

static int row_of(builder *b, size_t constraint)
{
    if (b->row[constraint] < 0) b->row[constraint] = mg_integer_add_row(b->lp);
    return b->row[constraint];
}

static void add_term(builder *b, size_t constraint, double value, double start)
{
    b->used[constraint] += value * start;
    b->rows[b->length] = row_of(b, constraint);
    b->values[b->length++] = value;
}

static void list_terms(builder *b, int piece, const int *states, double start)
{
    const mg_layout *layout = b->program->targets->layout;
    const mg_control *controls = b->program->controls->cells;
    const mg_buckets *children = &b->program->pieces->children;
    const mg_layout *separators = &b->program->pieces->plan.separators;
    size_t cells = layout->cell_count;
    b->length = 0;
    for (size_t i = b->housed.start[piece]; i < b->housed.start[piece + 1]; i++) {
        size_t cell = mg_cell_of(mg_sources(layout), (int)b->housed.items[i], states);
        const mg_entry *e = &(mg_entry){(int)cell, 1}, *end = e + 1;
        if (layout->features) {
            e = mg_column_begin(&layout->features->matrix, cell);
            end = mg_column_end(&layout->features->matrix, cell);
        }
        for (; e < end; e++)
            if (controls[e->row].known) add_term(b, (size_t)e->row, e->value, start);
    }
    add_term(b, cells + mg_cell_of(separators, piece, states), 1, start);
    for (size_t i = children->start[piece]; i < children->start[piece + 1]; i++)
        add_term(b, cells + mg_cell_of(separators, (int)children->items[i], states), -1, start);
}

static int add_change(builder *b, double most)
{
    double cost = b->program->closest ? 0 : 1;
    return mg_integer_add_column(b->lp, cost, most, !b->program->fractional, b->length, b->rows,
                                 b->values);
}

static void add_piece(builder *b, int piece, mg_random *random, double *counts)
{
    const mg_pieces *pieces = b->program->pieces;
    size_t first = mg_first_entry(pieces, piece);
    double total = b->program->total, carried = mg_random_uniform(random);
    for (size_t e = first; e < first + mg_piece_size(pieces, piece); e++) {
        counts[e] = 0;
        if (!(pieces->room[e] > 0)) continue;
        carried += total * pieces->probability[e];
        carried -= counts[e] = floor(carried);
        list_terms(b, piece, mg_entry_states(pieces, piece, e - first, b->scratch), counts[e]);
        b->column[e] = add_change(b, b->program->controls->totals.high);
        if (counts[e] == 0) continue;
        for (int i = 0; i < b->length; i++) b->values[i] = -b->values[i];
        add_change(b, counts[e]);
    }
}

static void require(builder *b, size_t constraint, double people)
{
    double change = people - b->used[constraint];
    if (change != 0) mg_integer_set_row(b->lp, row_of(b, constraint), change);
}

/* Lets the cell move by up to `most` to one side, at this cost for each person. */
static void add_slack(builder *b, size_t cell, int side, double cost, double most)
{
    bool whole = b->program->controls->cells[cell].step == 1;
    if (most > LEAST_ROOM)
        mg_integer_add_column(b->lp, cost, most, whole, 1, &(int){row_of(b, cell)},
                              &(double){-side});
}

/* The cost is the distance at the multiples of the cell's step and linear between them, which is as
 * tight as one cell allows: from the nearest, a step across an end is cheaper than all others.
 * `tilt` is a further cost for each person in the cell. */
static void charge_distance(builder *b, size_t cell, double tilt)
{
    const mg_control *c = &b->program->controls->cells[cell];
    double price = b->most_sigma / b->program->targets->sigma[cell];
    double steepest = c->step == 1 ? b->steepest : INFINITY;
    for (int side = -1; side <= 1; side += 2) {
        double from = side > 0 ? c->nearest.high : c->nearest.low;
        double room = side * ((side > 0 ? c->reach.high : c->reach.low) - from);
        double gap = side * ((side > 0 ? c->ends.high : c->ends.low) - from);
        double across = gap > 0 ? fmin(room, c->step) : 0;
        double cheaper = across > 0 ? price * (1 - (gap + mg_control_miss(c, from)) / c->step) : 0;
        add_slack(b, cell, side, fmin(cheaper, steepest) + side * tilt, across);
        add_slack(b, cell, side, fmin(price, steepest) + side * tilt, room - across);
    }
}

/* A complete table holds everyone, so charging each person in it the same changes the objective by
 * a constant. If that is the price of all its cells, a shortfall becomes free and a surplus costs
 * double: the objective then moves in steps of 2, to which branch and bound rounds its bounds. */
static double tilt_of(const builder *b, int t)
{
    const mg_targets *targets = b->program->targets;
    const mg_table *table = &targets->layout->tables[t];
    if (!mg_total_is_fixed(targets) || !mg_table_is_complete(targets->layout, targets->p, t))
        return 0;
    double sigma = targets->sigma[table->first_cell];
    for (size_t c = table->first_cell; c < table->first_cell + table->cell_count; c++)
        if (targets->sigma[c] != sigma) return 0;
    return b->program->closest && sigma > 0 ? fmin(b->most_sigma / sigma, b->steepest) : 0;
}

static void add_table_targets(builder *b, int t)
{
    const mg_targets *targets = b->program->targets;
    const mg_table *table = &targets->layout->tables[t];
    double tilt = tilt_of(b, t), surplus = -b->program->total;
    for (size_t c = table->first_cell; c < table->first_cell + table->cell_count; c++) {
        const mg_control *control = &b->program->controls->cells[c];
        if (!control->known) continue;
        bool priced = b->program->closest && targets->sigma[c] > 0;
        mg_range free = priced ? control->nearest : mg_control_widen(control, control->nearest);
        double start = mg_nearest(free, b->used[c]);
        surplus += start;
        require(b, c, start);
        add_slack(b, c, -1, 0, start - free.low);
        add_slack(b, c, 1, 0, free.high - start);
        if (priced) charge_distance(b, c, tilt);
    }
    b->fixed_cost += tilt * surplus;
}

/* Lowering a price keeps every bound true. Where it makes no population better than the best so
 * far, it also loses nothing, and it brings sigmas that lie far apart together. */
static void set_prices(builder *b)
{
    const mg_targets *targets = b->program->targets;
    const mg_control *controls = b->program->controls->cells;
    size_t cells = targets->layout->cell_count;
    for (size_t c = 0; c < cells; c++)
        if (controls[c].known) b->most_sigma = fmax(b->most_sigma, targets->sigma[c]);
    if (b->most_sigma == 0) b->most_sigma = 1;
    b->unit = b->most_sigma * b->program->controls->nominal;
    for (size_t c = 0; c < cells && b->program->closest; c++)
        if (targets->sigma[c] > 0)
            b->fixed_cost += mg_control_miss(&controls[c], controls[c].nearest.low) *
                             b->most_sigma / targets->sigma[c];
    b->steepest = 2 * ceil(fmax(1, b->unit * b->program->to_beat - b->fixed_cost));
}

static void add_targets(builder *b)
{
    const mg_targets *targets = b->program->targets;
    const mg_plan *plan = &b->program->pieces->plan;
    size_t cells = targets->layout->cell_count;
    set_prices(b);
    for (int t = 0; t < targets->layout->table_count; t++) add_table_targets(b, t);
    mg_range totals = b->program->controls->totals;
    b->length = 0;
    for (int piece = 0; piece < plan->separators.table_count; piece++) {
        size_t first = cells + plan->separators.tables[piece].first_cell;
        for (size_t c = 0; c < plan->separators.tables[piece].cell_count; c++)
            require(b, first + c, plan->parent[piece] < 0 ? totals.low : 0);
        if (plan->parent[piece] < 0) add_term(b, first, -1, 0);
    }
    if (totals.high > totals.low) /* the people beyond the fewest, as many under each root */
        mg_integer_add_column(b->lp, 0, totals.high - totals.low, true, b->length, b->rows,
                              b->values);
}

static margent_error build(margent_context *ctx, builder *b, mg_random *random, double *counts)
{
    const mg_pieces *pieces = b->program->pieces;
    const mg_layout *layout = b->program->targets->layout;
    size_t constraints = layout->cell_count + pieces->plan.separators.cell_count;
    size_t most_terms = mg_most_entries(layout) + (size_t)pieces->count;
    b->row = MG_NEW(&b->pool, int, constraints);
    b->used = MG_NEW(&b->pool, double, constraints);
    b->column = MG_NEW(&b->pool, int, pieces->entry_count);
    b->rows = MG_NEW(&b->pool, int, most_terms);
    b->values = MG_NEW(&b->pool, double, most_terms);
    b->scratch = MG_NEW(&b->pool, int, (size_t)layout->variable_count);
    MG_TRY(mg_buckets_build(ctx, &b->pool, pieces->plan.home,
                            (size_t)mg_sources(layout)->table_count, (size_t)pieces->count,
                            &b->housed));
    MG_TRY(mg_integer_new(ctx, constraints, &b->lp));
    for (size_t i = 0; i < constraints; i++) b->row[i] = -1;
    for (int piece = 0; piece < pieces->count; piece++) add_piece(b, piece, random, counts);
    add_targets(b);
    return MARGENT_OK;
}

static void read_counts(const builder *b, const double *solution, double *counts)
{
    const mg_pieces *pieces = b->program->pieces;
    for (size_t e = 0; e < pieces->entry_count; e++) {
        if (!(pieces->room[e] > 0)) continue;
        double less = counts[e] > 0 ? solution[b->column[e] + 1] : 0;
        counts[e] += solution[b->column[e]] - less;
        if (!b->program->fractional || counts[e] < LEAST_COUNT) counts[e] = fabs(round(counts[e]));
    }
}

double mg_program_terms(const mg_targets *targets, const mg_pieces *pieces)
{
    double terms = 0;
    int sources = mg_sources(targets->layout)->table_count;
    for (int s = 0; s < sources; s++)
        terms += (double)(mg_piece_size(pieces, pieces->plan.home[s]) *
                          mg_most_entries(targets->layout)) /
                 sources;
    for (int piece = 0; piece < pieces->count; piece++)
        terms += (double)(mg_piece_size(pieces, piece) *
                          (1 + mg_bucket_size(&pieces->children, (size_t)piece)));
    return terms;
}

margent_error mg_program_solve(margent_context *ctx, const mg_population_program *program,
                               mg_random *random, double *counts, bool *found, double *bound)
{
    margent_error err = MARGENT_OK;
    builder b = {.program = program};
    mg_lp_settings settings = {.dual = true,
                               .most_iterations = program->most_iterations,
                               .first_solution = !program->closest};
    const double *solution = NULL;
    MG_CHECK(build(ctx, &b, random, counts));
    mg_integer_search search = {settings, b.unit * program->to_beat, b.fixed_cost, 0};
    MG_CHECK(mg_integer_solve(b.lp, search, &solution, bound));
    *bound /= b.unit;
    if (solution) read_counts(&b, solution, counts);
done:
    *found = solution != NULL;
    mg_integer_free(b.lp);
    mg_pool_free(&b.pool);
    return err;
}
