#include "task/repair/equations.h"

#include <math.h>

#include "task/fit/basis.h"

enum { CREEPING = 6 }; /* steps that do not halve the suboptimality */

/* Each cell names an event, and has a row for it. The first cell to name an event ties it to the
 * probabilities, and each later one to the cell before. */
typedef struct event_rows {
    int *row;    /* per cell; -1 if it has none */
    int *later;  /* per cell, the row of the next cell with its event, or -1 */
    bool *first; /* per cell */
    size_t *implied;
} event_rows;

double mg_event_entries(const mg_layout *layout)
{
    double entries = 0;
    for (int t = 0; t < layout->table_count; t++) {
        double count = 1;
        for (int i = 0; i < layout->tables[t].arity; i++)
            count *= 2 * layout->states[mg_scope(layout, t)[i]] - 1;
        entries += count;
    }
    return entries;
}

static margent_error number_events(mg_equations *e, bool with_first, mg_pool *pool,
                                   event_rows *events)
{
    const mg_layout *layout = e->bracket->layout;
    size_t count = layout->cell_count;
    *events = (event_rows){MG_NEW(pool, int, count), MG_NEW(pool, int, count),
                           MG_NEW(pool, bool, count), MG_NEW(pool, size_t, count)};
    double *positive = MG_NEW(pool, double, count);
    MG_TRY(mg_pool_check(e->bracket->ctx, pool));
    for (size_t c = 0; c < count; c++) positive[c] = 1; /* so that no event is left out */
    mg_targets complete = {.layout = layout, .p = positive};
    mg_basis basis;
    MG_TRY(mg_basis_build(e->bracket->ctx, &complete, pool, &basis));
    size_t *latest = events->implied;
    for (size_t c = 0; c < count; c++) {
        int event = basis.event_of[c];
        events->first[c] = event >= 0 && basis.event_cell[event] == c;
        events->row[c] = with_first || !events->first[c] ? e->cell_rows++ : -1;
        events->later[c] = -1;
        if (event >= 0 && !events->first[c]) events->later[latest[event]] = events->row[c];
        if (event >= 0) latest[event] = c;
    }
    return MARGENT_OK;
}

/* Lists the cells whose events this one lies in: itself, with any of its states put to 0. */
static size_t list_implied(const mg_layout *layout, int table, size_t cell, size_t *implied)
{
    size_t count = 1, stride = 1;
    implied[0] = layout->tables[table].first_cell;
    for (int i = layout->tables[table].arity - 1; i >= 0; i--) {
        size_t states = (size_t)layout->states[mg_scope(layout, table)[i]];
        size_t offset = cell / stride % states * stride;
        for (size_t k = 0; offset && k < count; k++) implied[count + k] = implied[k] + offset;
        if (offset) count *= 2;
        stride *= states;
    }
    return count;
}

static void put_events(mg_equations *e, const event_rows *events, int table, size_t cell)
{
    size_t count = list_implied(e->bracket->layout, table, cell, events->implied);
    for (const size_t *c = events->implied; c < events->implied + count; c++) {
        if (events->row[*c] >= 0) mg_sparse_put(&e->changes, events->row[*c], 1);
        if (events->later[*c] >= 0) mg_sparse_put(&e->changes, events->later[*c], -1);
        if (events->row[*c] >= 0 && events->first[*c])
            mg_sparse_put(&e->masses, events->row[*c], 1);
    }
}

static margent_error make_rows(mg_equations *e, mg_form form, int own_rows, mg_pool *pool)
{
    const mg_layout *layout = e->bracket->layout;
    event_rows events = {0};
    if (form != MG_FORM_CELLS) MG_TRY(number_events(e, form == MG_FORM_EVENTS, pool, &events));
    for (int t = 0; t < layout->table_count; t++)
        for (size_t c = 0; c < layout->tables[t].cell_count; c++) {
            bool known = mg_is_known(e->bracket->targets, layout->tables[t].first_cell + c);
            if (events.row) put_events(e, &events, t, c);
            if (form == MG_FORM_LOCAL || (form == MG_FORM_CELLS && known)) {
                mg_sparse_put(&e->changes, e->cell_rows, 1);
                mg_sparse_put(&e->masses, e->cell_rows++, 1);
            }
            mg_sparse_close(&e->changes);
            mg_sparse_close(&e->masses);
        }
    e->qp.row_count = e->cell_rows + own_rows;
    e->qp.b = MG_NEW(&e->pool, double, (size_t)e->qp.row_count);
    e->qp.b_tail = MG_NEW(&e->pool, double, (size_t)e->qp.row_count);
    e->qp.y = MG_NEW(&e->pool, double, (size_t)e->qp.row_count);
    e->constants = MG_NEW(&e->pool, double, (size_t)e->qp.row_count);
    e->weights = MG_NEW(&e->pool, double, layout->cell_count);
    e->fixed = MG_NEW(&e->pool, double, layout->cell_count);
    e->first_change = MG_NEW(&e->pool, int, layout->cell_count);
    MG_TRY(mg_pool_check(e->bracket->ctx, &e->pool));
    /* A table's first cell names the event that always happens. */
    for (int t = 0; events.row && t < layout->table_count; t++) {
        int row = events.row[layout->tables[t].first_cell];
        e->qp.b[row] = e->constants[row] = -1;
    }
    return e->changes.err ? e->changes.err : e->masses.err;
}

static void add_change(mg_equations *e, size_t cell, double sign, mg_amount amount)
{
    mg_sparse_put_column(&e->qp.matrix, &e->changes, cell, -sign);
    mg_qp_close_column(&e->qp, amount);
}

static void add_changes(mg_equations *e, size_t cell, double typical)
{
    mg_penalty penalty = e->bracket->penalties[cell];
    e->first_change[cell] = e->qp.matrix.column_count;
    if (mg_column_begin(&e->changes, cell) == mg_column_end(&e->changes, cell)) return;
    if (!mg_is_known(e->bracket->targets, cell)) {
        add_change(e, cell, 1, (mg_amount){.x = typical, .signless = true});
        return;
    }
    bool from_low = isfinite(penalty.ends.low);
    double width = penalty.ends.high - penalty.ends.low;
    mg_qp_add_to_b(&e->qp, &e->changes, cell, from_low ? penalty.ends.low : penalty.ends.high);
    if (width > 0) { /* the place within the range, at no cost */
        mg_sparse_put_column(&e->qp.matrix, &e->changes, cell, from_low ? -1 : 1);
        mg_qp_close_box(&e->qp, (mg_amount){.x = fmin(typical, width / 2)}, width, e->product);
    }
    if (penalty.slope == 0) {
        add_change(e, cell, 1, (mg_amount){.curvature = penalty.curvature, .signless = true});
        return;
    }
    double x = fmin(1, e->product / penalty.slope);
    mg_amount amount = {penalty.slope, penalty.curvature, .x = x, .z = e->product / x};
    add_change(e, cell, 1, amount);
    add_change(e, cell, -1, amount);
}

/* A point that starts far below the final prices spends its gap before it meets the equations. */
static double starting_price(const mg_bracket *bracket, double typical)
{
    double steepest = 0;
    for (size_t c = 0; c < bracket->layout->cell_count; c++) {
        mg_penalty penalty = bracket->penalties[c];
        if (!mg_is_known(bracket->targets, c)) continue;
        steepest = fmax(steepest, penalty.slope > 0 ? penalty.slope : penalty.curvature * typical);
    }
    return fmax(bracket->norm == MARGENT_NORM_L1 ? 1 : typical, steepest / 200);
}

margent_error mg_equations_build(mg_bracket *bracket, mg_form form, int own_rows,
                                 mg_equations *equations)
{
    const mg_layout *layout = bracket->layout;
    mg_sparse empty = {.ctx = bracket->ctx};
    double typical = (layout->table_count + 1) / ((double)layout->cell_count + 1);
    *equations = (mg_equations){.bracket = bracket,
                                .qp = {.matrix = empty, .grain = bracket->grain},
                                .changes = empty,
                                .masses = empty,
                                .product = typical * starting_price(bracket, typical)};
    mg_pool pool = {0};
    margent_error err = make_rows(equations, form, own_rows, &pool);
    mg_pool_free(&pool);
    MG_TRY(err);
    for (size_t c = 0; c < layout->cell_count; c++) add_changes(equations, c, typical);
    equations->first_mass = equations->qp.matrix.column_count;
    return equations->qp.matrix.err;
}

void mg_equations_free(mg_equations *equations)
{
    mg_qp_free(&equations->qp);
    mg_sparse_free(&equations->changes);
    mg_sparse_free(&equations->masses);
    mg_pool_free(&equations->pool);
}

void mg_equations_enter(mg_equations *equations, int source, const int *assignment)
{
    const mg_layout *layout = equations->bracket->layout;
    size_t cell = mg_cell_of(mg_sources(layout), source, assignment);
    if (!layout->features) {
        equations->cost -= equations->fixed[cell];
        if (equations->fixed[cell] == 0)
            mg_sparse_put_column(&equations->qp.matrix, &equations->masses, cell, 1);
        return;
    }
    const mg_sparse *map = &layout->features->matrix;
    for (const mg_entry *e = mg_column_begin(map, cell); e < mg_column_end(map, cell); e++)
        mg_sparse_put_column(&equations->qp.matrix, &equations->masses, (size_t)e->row, e->value);
}

void mg_equations_sum_to_total(mg_equations *equations, int row)
{
    equations->qp.b[row] = mg_totals(equations->bracket->targets).low;
    if (!mg_total_is_fixed(equations->bracket->targets))
        mg_sparse_put(&equations->qp.matrix, row, -1);
}

void mg_equations_close_total(mg_equations *equations)
{
    mg_range totals = mg_totals(equations->bracket->targets);
    double width = totals.high - totals.low;
    if (width > 0)
        mg_qp_close_box(&equations->qp, (mg_amount){.x = fmin(1, width / 2)}, width,
                        equations->product);
    equations->first_mass = equations->qp.matrix.column_count;
}

void mg_equations_close(mg_equations *equations, double share)
{
    mg_qp_close_column(&equations->qp,
                       (mg_amount){equations->cost, .x = share, .z = equations->product / share});
    equations->cost = 0;
}

void mg_equations_drop_masses(mg_equations *equations)
{
    mg_sparse *matrix = &equations->qp.matrix;
    matrix->column_count = equations->first_mass;
    matrix->entry_count = matrix->column_count ? matrix->ends[matrix->column_count - 1] : 0;
}

/* The x and z with this product, whose difference in units of `size` and the slope is as given. */
static void centre(mg_amount *amount, double x, double z, double size, double product)
{
    double rate = amount->cost / size, half = (x - z / rate) / 2;
    double larger = fabs(half) + sqrt(half * half + product / rate);
    amount->x = half > 0 ? larger : product / rate / larger;
    amount->z = product / amount->x;
    amount->tail = 0;
}

void mg_equations_place(mg_equations *e, size_t cell, double marginal, double weight,
                        double product)
{
    if (!mg_is_known(e->bracket->targets, cell)) return;
    const mg_layout *layout = e->bracket->layout;
    mg_range ends = e->bracket->penalties[cell].ends;
    mg_amount *a = &e->qp.amounts[e->first_change[cell]];
    int row = mg_column_begin(&e->masses, cell)->row;
    double end = isfinite(ends.low) ? ends.low : ends.high, width = ends.high - ends.low;
    double within = mg_nearest(ends, marginal), change = marginal - within;
    e->qp.offset -= e->fixed[cell] * (end - e->qp.b[row]);
    e->fixed[cell] = 0;
    e->qp.b[row] = end;
    e->qp.y[row] = weight;
    if (width > 0) {
        double margin = fmin(width / 2, product / fmax(fabs(weight), e->product));
        a->x = fmax(margin, fmin(fabs(within - end), width - margin));
        if (isfinite(width)) a[1].x = width - a->x;
        for (mg_amount *last = a + isfinite(width); a <= last; a++) a->z = product / a->x;
    }
    if (a->signless) {
        a->x = change;
        return;
    }
    double size = layout->table_count / (double)layout->cell_count;
    for (int sign = 1; sign >= -1; sign -= 2, a++) {
        double x = fmax(0, sign * change);
        centre(a, x, a->cost + a->curvature * x + sign * weight, size, product);
    }
}

/* The row stays, with the change as it is now, and so that part of the objective is kept. */
void mg_equations_fix(mg_equations *e, size_t cell, double marginal, double weight)
{
    e->qp.b[mg_column_begin(&e->masses, cell)->row] -= marginal;
    e->qp.offset += weight * marginal;
    e->fixed[cell] = weight;
}

double mg_equations_weigh(mg_equations *equations)
{
    const mg_bracket *bracket = equations->bracket;
    const double *y = equations->qp.y;
    for (size_t c = 0; c < bracket->layout->cell_count; c++) {
        double weight = equations->fixed[c];
        if (weight == 0) weight = mg_column_dot(&equations->changes, c, y);
        equations->weights[c] = mg_usable_weight(mg_ends(bracket->targets, c), weight);
    }
    double offset = 0;
    for (int i = 0; i < equations->cell_rows; i++) offset -= equations->constants[i] * y[i];
    return offset;
}

double mg_final_gap(const mg_bracket *bracket, const mg_interior *solver)
{
    bool consistent = solver->objective <= bracket->negligible;
    return consistent ? bracket->negligible : bracket->precision * solver->objective;
}

void mg_note_shortfall(mg_bracket *bracket, const mg_interior *solver, double gap)
{
    bool arrived = solver->suboptimality <= fmax(gap, mg_final_gap(bracket, solver));
    /* Steps at the limit of precision spoil the prices, but not the probabilities. */
    double reached = fmin(solver->suboptimality, fmax(solver->suboptimality_to_halve, solver->gap));
    bracket->shortfall = arrived || reached <= solver->noise ? 0 : reached / solver->objective;
}

/* Where the weights are capped, a point that is held at one gap only creeps to the central path,
 * and its dual errors stay far above that gap. They fall with it. */
void mg_approach(mg_bracket *bracket, mg_interior *solver, double gap)
{
    double least_gap = gap / 2;
    bool arrived;
    do {
        mg_interior_step(solver, least_gap);
        if (solver->idle_steps >= CREEPING && solver->gap <= gap) least_gap /= 10;
        arrived = solver->suboptimality <= fmax(gap, mg_final_gap(bracket, solver));
    } while (!solver->stalled && !mg_bracket_progress(bracket) && !arrived);
    mg_note_shortfall(bracket, solver, gap);
}

double mg_settled_share(const mg_qp *qp, const mg_amount *amount)
{
    return amount->x < fmin(qp->grain / 3, amount->z) ? 0 : amount->x;
}
