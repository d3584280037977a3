/* Each count is a random rounding of the fit, plus an integer column, less another. The simplex
 * method therefore starts next to the fit, and changes few counts. */
#include "population/program.h"

#include <math.h>

static const double ROUNDING = 1e-14;   /* relative, of a count that was divided by the total */
static const double LEAST_COUNT = 1e-7; /* less is the error of the simplex method */

typedef struct builder {
    const mg_program *program;
    mg_lp *lp;
    mg_buckets housed; /* the tables of each piece */
    /* A constraint per cell of the tables and then of the separators. A separator's says that the
     * child's people there are the parent's. */
    int *row;     /* its row, or -1 until an entry needs it */
    double *used; /* what the starting counts give it */
    int *column;  /* per entry with room; the next column subtracts, if the start is positive */
    int *rows, length;
    double *values;
    int *scratch;
    double least_sigma, fixed_cost;
    mg_pool pool;
} builder;

static int row_of(builder *b, size_t constraint)
{
    if (b->row[constraint] < 0) b->row[constraint] = mg_lp_add_row(b->lp, 0, 0, 0, NULL, NULL);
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
    const mg_margins *margins = b->program->margins;
    const mg_buckets *children = &b->program->pieces->children;
    const mg_layout *separators = &b->program->pieces->plan.separators;
    size_t cells = margins->layout->cell_count;
    b->length = 0;
    for (size_t i = b->housed.start[piece]; i < b->housed.start[piece + 1]; i++) {
        size_t cell = mg_cell_of(margins->layout, (int)b->housed.items[i], states);
        if (!isnan(margins->p[cell])) add_term(b, cell, 1, start);
    }
    add_term(b, cells + mg_cell_of(separators, piece, states), 1, start);
    for (size_t i = children->start[piece]; i < children->start[piece + 1]; i++)
        add_term(b, cells + mg_cell_of(separators, (int)children->items[i], states), -1, start);
}

static int add_change(builder *b, double most)
{
    double cost = b->program->closest ? 0 : 1;
    int column = mg_lp_add_column(b->lp, cost, 0, most, b->length, b->rows, b->values);
    if (!b->program->fractional) mg_lp_set_integer(b->lp, column);
    return column;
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
        b->column[e] = add_change(b, total);
        if (counts[e] == 0) continue;
        for (int i = 0; i < b->length; i++) b->values[i] = -b->values[i];
        add_change(b, counts[e]);
    }
}

static void require(builder *b, size_t constraint, double people)
{
    double change = people - b->used[constraint];
    if (change != 0) mg_lp_set_row_bounds(b->lp, row_of(b, constraint), change, change);
}

static void add_miss(builder *b, int row, double direction, double cost, double most)
{
    mg_lp_set_integer(b->lp, mg_lp_add_column(b->lp, cost, 0, most, 1, &row, &direction));
}

/* The cost is the distance at whole numbers and linear between them, which is as tight as one cell
 * allows: a slope below the target's floor, one up to its ceiling, and one above. `tilt` is a
 * further cost for each person in the cell. */
static void charge_distance(builder *b, size_t cell, double target, double price, double tilt)
{
    if (fabs(target - round(target)) <= ROUNDING * fabs(target)) target = round(target);
    double fraction = target - floor(target);
    int row = row_of(b, cell);
    require(b, cell, floor(target));
    add_miss(b, row, 1, price - tilt, INFINITY);
    if (fraction > 0) add_miss(b, row, -1, price * (1 - 2 * fraction) + tilt, 1);
    add_miss(b, row, -1, price + tilt, INFINITY);
    b->fixed_cost += price * fraction + tilt * floor(target);
}

/* A complete table holds everyone, so charging each person in it the same changes the objective by
 * a constant. If that is the price of all its cells, a shortfall becomes free and a surplus costs
 * double: the objective then moves in steps of 2, to which branch and bound rounds its bounds. */
static double tilt_of(const builder *b, const mg_table *table)
{
    const mg_margins *margins = b->program->margins;
    double sigma = margins->sigma[table->first_cell];
    for (size_t c = table->first_cell; c < table->first_cell + table->cell_count; c++)
        if (isnan(margins->p[c]) || margins->sigma[c] != sigma) return 0;
    return b->program->closest && sigma > 0 ? b->least_sigma / sigma : 0;
}

static void add_table_targets(builder *b, const mg_table *table)
{
    const mg_margins *margins = b->program->margins;
    double tilt = tilt_of(b, table);
    b->fixed_cost -= tilt * b->program->total;
    for (size_t c = table->first_cell; c < table->first_cell + table->cell_count; c++) {
        double target = margins->p[c] * b->program->divisor;
        if (isnan(target)) continue;
        if (b->program->closest && margins->sigma[c] > 0)
            charge_distance(b, c, target, b->least_sigma / margins->sigma[c], tilt);
        else
            require(b, c, round(target));
    }
}

static void add_targets(builder *b)
{
    const mg_margins *margins = b->program->margins;
    const mg_plan *plan = &b->program->pieces->plan;
    size_t cells = margins->layout->cell_count;
    b->least_sigma = INFINITY;
    for (size_t c = 0; c < cells; c++)
        if (!isnan(margins->p[c]) && margins->sigma[c] > 0)
            b->least_sigma = fmin(b->least_sigma, margins->sigma[c]);
    for (int t = 0; t < margins->layout->table_count; t++)
        add_table_targets(b, &margins->layout->tables[t]);
    for (int piece = 0; piece < plan->separators.table_count; piece++) {
        const mg_table *separator = &plan->separators.tables[piece];
        for (size_t c = 0; c < separator->cell_count; c++)
            require(b, cells + separator->first_cell + c,
                    plan->parent[piece] < 0 ? b->program->total : 0);
    }
}

static margent_error build(margent_context *ctx, builder *b, mg_random *random, double *counts)
{
    const mg_pieces *pieces = b->program->pieces;
    const mg_layout *layout = b->program->margins->layout;
    size_t constraints = layout->cell_count + pieces->plan.separators.cell_count;
    size_t most_terms = (size_t)layout->table_count + (size_t)pieces->count;
    b->row = MG_NEW(&b->pool, int, constraints);
    b->used = MG_NEW(&b->pool, double, constraints);
    b->column = MG_NEW(&b->pool, int, pieces->entry_count);
    b->rows = MG_NEW(&b->pool, int, most_terms);
    b->values = MG_NEW(&b->pool, double, most_terms);
    b->scratch = MG_NEW(&b->pool, int, (size_t)layout->variable_count);
    MG_TRY(mg_buckets_build(ctx, &b->pool, pieces->plan.home, (size_t)layout->table_count,
                            (size_t)pieces->count, &b->housed));
    MG_TRY(mg_lp_new(ctx, &b->lp));
    for (size_t i = 0; i < constraints; i++) b->row[i] = -1;
    for (int piece = 0; piece < pieces->count; piece++) add_piece(b, piece, random, counts);
    add_targets(b);
    return MARGENT_OK;
}

static void read_counts(const builder *b, double *counts)
{
    const mg_pieces *pieces = b->program->pieces;
    for (size_t e = 0; e < pieces->entry_count; e++) {
        if (!(pieces->room[e] > 0)) continue;
        double less = counts[e] > 0 ? mg_lp_value(b->lp, b->column[e] + 1) : 0;
        counts[e] += mg_lp_value(b->lp, b->column[e]) - less;
        if (!b->program->fractional || counts[e] < LEAST_COUNT) counts[e] = fabs(round(counts[e]));
    }
}

static double distance_of(const builder *b, double objective)
{
    return (objective + b->fixed_cost) / (b->least_sigma * b->program->divisor);
}

double mg_program_terms(const mg_margins *margins, const mg_pieces *pieces)
{
    double terms = 0;
    for (int t = 0; t < margins->layout->table_count; t++)
        terms += (double)mg_piece_size(pieces, pieces->plan.home[t]);
    for (int piece = 0; piece < pieces->count; piece++)
        terms += (double)(mg_piece_size(pieces, piece) *
                          (1 + mg_bucket_size(&pieces->children, (size_t)piece)));
    return terms;
}

margent_error mg_program_solve(margent_context *ctx, const mg_program *program, mg_random *random,
                               double *counts, mg_lp_outcome *outcome, double *bound)
{
    margent_error err = MARGENT_OK;
    builder b = {.program = program};
    mg_lp_settings settings = {.dual = true,
                               .most_iterations = program->most_iterations,
                               .first_solution = !program->closest};
    *bound = 0;
    MG_CHECK(build(ctx, &b, random, counts));
    MG_CHECK(mg_lp_solve(ctx, b.lp, settings, outcome));
    if (*outcome != MG_LP_OPTIMAL) goto done;
    *bound = distance_of(&b, mg_lp_objective(b.lp));
    MG_CHECK(mg_lp_solve_integer(ctx, b.lp, settings, outcome));
    *bound = fmax(*bound, distance_of(&b, mg_lp_integer_bound(b.lp)));
    if (*outcome == MG_LP_OPTIMAL || *outcome == MG_LP_FEASIBLE) read_counts(&b, counts);
done:
    mg_lp_free(b.lp);
    mg_pool_free(&b.pool);
    return err;
}
