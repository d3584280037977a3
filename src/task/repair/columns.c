/* Column generation around an interior point. The restricted program is solved only about as well
 * as the missing columns allow, so its prices stay central and do not swing from round to round;
 * and each round goes on from the last one's point. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "task/repair/equations.h"
#include "task/repair/routes.h"

enum { PATIENCE = 500 }; /* rounds in a row that move neither bound */
/* Past this many columns for each event, those go that are dear and have a small share of a mean.
 */
static const double COLUMNS_PER_EVENT = 3, SMALL_SHARE = 0.02, DEAR = 3;
static const double FOUND_PER_EVENT = 0.5;
static const double LEAST_PRODUCT = 0.1; /* of a new column's, for every other */
static const double FALL = 0.1;          /* of the gap in a round, at the most */

typedef struct generation {
    mg_bracket *bracket;
    mg_rows *columns; /* in the program's order */
    mg_rows found;
    mg_best best;
    mg_equations equations;
    mg_interior solver;
    double pruned_at;
    bool open; /* the solver has the present columns */
} generation;

static double event_count(const mg_layout *layout)
{
    double count = 1 + layout->variable_count;
    for (int t = 0; t < layout->table_count; t++) {
        double own = 1;
        for (int i = 0; i < layout->tables[t].arity; i++)
            own *= layout->states[mg_scope(layout, t)[i]] - 1;
        count += own;
    }
    return count;
}

static mg_form best_form(const mg_bracket *bracket)
{
    double known = (double)mg_known_cells(bracket->targets);
    bool events = !bracket->layout->features && mg_total_is_fixed(bracket->targets) &&
                  1.3 * event_count(bracket->layout) < known &&
                  mg_event_entries(bracket->layout) < 8 * known;
    return events ? MG_FORM_EVENTS : MG_FORM_CELLS;
}

double mg_columns_work(const mg_bracket *bracket)
{
    double rows = fmin(event_count(bracket->layout), (double)mg_known_cells(bracket->targets));
    double entries = fmin(bracket->layout->table_count, rows / 3);
    return rows * rows * (1 + rows / 100) + 2 * rows * entries * entries + bracket->oracle->cost;
}

static mg_amount *shares_of(const generation *g)
{
    return g->equations.qp.amounts + g->equations.first_mass;
}

static double *total_price(const generation *g)
{
    return &g->equations.qp.y[g->equations.cell_rows];
}

static void write_column(generation *g, const int *assignment)
{
    mg_equations *e = &g->equations;
    for (int t = 0; t < mg_sources(g->bracket->layout)->table_count; t++)
        mg_equations_enter(e, t, assignment);
    mg_sparse_put(&e->qp.matrix, e->cell_rows, 1);
}

/* Appends the found assignments that are not columns yet, each with its score as its weight. */
static margent_error merge_found(generation *g)
{
    for (size_t r = 0; r < g->found.count; r++)
        MG_TRY(mg_rows_add(g->bracket->ctx, g->columns, mg_row(&g->found, r), g->found.weight[r]));
    return mg_rows_merge(g->bracket->ctx, g->columns, NULL);
}

/* Forgets the columns whose share has dwindled. */
static void prune(generation *g, double least_share)
{
    mg_qp *qp = &g->equations.qp;
    mg_amount *shares = shares_of(g);
    mg_equations_drop_masses(&g->equations);
    for (size_t r = 0; r < g->columns->count; r++) {
        g->columns->weight[r] = shares[r].x >= least_share || shares[r].z < DEAR * g->solver.gap;
        if (g->columns->weight[r] == 0) continue;
        write_column(g, mg_row(g->columns, r));
        mg_qp_close_column(qp, shares[r]);
    }
    mg_rows_drop_empty(g->columns);
}

/* Adds the new columns, and brings every product x z within reach of the gap that they open. */
static margent_error add_found(generation *g, double level, double excess)
{
    mg_qp *qp = &g->equations.qp;
    if ((double)g->columns->count > 100 + COLUMNS_PER_EVENT * event_count(g->bracket->layout) &&
        g->bracket->lower > g->pruned_at) {
        prune(g, SMALL_SHARE / (double)g->columns->count);
        g->pruned_at = g->bracket->lower;
    }
    size_t before = g->columns->count;
    MG_TRY(merge_found(g));
    if (before == g->columns->count) g->found.count = 0;
    double product = (g->solver.gap + excess) / g->solver.signed_count;
    for (size_t r = before; r < g->columns->count; r++) {
        double z = fmax(level - g->columns->weight[r], excess);
        write_column(g, mg_row(g->columns, r));
        mg_qp_close_column(qp, (mg_amount){.x = product / z, .z = z});
    }
    MG_TRY(qp->matrix.err);
    product *= LEAST_PRODUCT;
    for (mg_amount *a = qp->amounts; a < qp->amounts + qp->matrix.column_count; a++) {
        if (a->signless || a->x * a->z >= product) continue;
        if (a->x * excess * g->solver.signed_count < a->z)
            mg_qp_raise(qp, (int)(a - qp->amounts), product / a->z);
        if (a->x * a->z < 0.99 * product) a->z = product / a->x;
    }
    g->open = false;
    return MARGENT_OK;
}

static margent_error offer_mixture(generation *g)
{
    for (size_t r = 0; r < g->columns->count; r++)
        g->columns->weight[r] = mg_settled_share(&g->equations.qp, &shares_of(g)[r]);
    return mg_offer_rows(g->bracket, g->columns);
}

static margent_error price(generation *g, double threshold)
{
    mg_bracket *bracket = g->bracket;
    size_t limit = (size_t)(20 + FOUND_PER_EVENT * event_count(bracket->layout));
    g->found.count = 0;
    MG_TRY(mg_improving(bracket->ctx, bracket->oracle, g->equations.weights, threshold, limit,
                        &g->best, &g->found));
    return mg_offer_weights(bracket, g->equations.weights, g->best.bound);
}

static margent_error begin(generation *g)
{
    mg_equations *e = &g->equations;
    MG_TRY(mg_equations_build(g->bracket, best_form(g->bracket), 1, e));
    mg_equations_sum_to_total(e, e->cell_rows);
    mg_equations_close_total(e);
    if (!g->columns->count) MG_TRY(price(g, -INFINITY));
    MG_TRY(merge_found(g));
    for (size_t r = 0; r < g->columns->count; r++) {
        write_column(g, mg_row(g->columns, r));
        mg_equations_close(e, 1 / (double)g->columns->count);
    }
    return e->qp.matrix.err;
}

static margent_error generate(generation *g)
{
    mg_bracket *bracket = g->bracket;
    MG_TRY(begin(g));
    double gap = INFINITY, upper = INFINITY; /* the least so far, as rounding makes it waver */
    for (int idle = 0; g->columns->count && idle < PATIENCE; idle++) {
        double lower = bracket->lower;
        upper = fmin(upper, bracket->upper);
        if (!g->open) {
            mg_interior_free(&g->solver);
            MG_TRY(mg_interior_open(bracket->ctx, &g->equations.qp, INFINITY, &g->solver));
            mg_interior_start(&g->solver);
            g->open = true;
        }
        mg_approach(bracket, &g->solver, isinf(gap) ? g->solver.gap / 10 : gap);
        double level = mg_equations_weigh(&g->equations) - *total_price(g);
        double noise = 3 * g->solver.noise;
        MG_TRY(price(g, level));
        double excess = g->best.score - level, final = mg_final_gap(bracket, &g->solver);
        bool complete = excess <= fmax(noise, final) || g->solver.objective <= bracket->negligible;
        if (complete && isinf(g->best.bound)) MG_TRY(mg_try_weights(bracket, g->equations.weights));
        bool solved = g->solver.stalled || g->solver.suboptimality <= final;
        MG_TRY(offer_mixture(g));
        if ((complete && solved) || mg_bracket_progress(bracket)) break;
        gap = fmax(g->solver.gap * FALL, complete ? 0 : excess);
        if (complete) continue;
        MG_TRY(add_found(g, level, excess));
        if (!g->found.count && solved) break;
        bracket->shortfall = INFINITY;
        if (bracket->lower > lower || bracket->upper < upper) idle = 0;
    }
    return MARGENT_OK;
}

margent_error mg_repair_by_columns(mg_bracket *bracket, mg_rows *columns)
{
    mg_pool pool = {0};
    generation g = {.bracket = bracket,
                    .columns = columns,
                    .found.width = columns->width,
                    .best.assignment = MG_NEW(&pool, int, (size_t)columns->width)};
    margent_error err = mg_pool_check(bracket->ctx, &pool);
    if (!err) err = generate(&g);
    if (err == MARGENT_ERROR_STOPPED && isinf(bracket->upper)) { /* any mixture is a repair */
        for (size_t r = 0; r < columns->count; r++) columns->weight[r] = 1;
        err = mg_offer_rows(bracket, columns);
    }
    mg_interior_free(&g.solver);
    mg_equations_free(&g.equations);
    mg_rows_free(&g.found);
    mg_pool_free(&pool);
    return mg_unless_stopped(err);
}
