/* Relax, then prove. The relaxation only makes the tables agree where they overlap, and gains cycle
 * inequalities as its optimum breaks them. An interior point ends at the centre of the optimal
 * face, which is as likely as any to be real, and a fit then shows that it is. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "network/relax/inequalities.h"
#include "task/fit/fit.h"
#include "task/repair/equations.h"
#include "task/repair/routes.h"
#include "task/support/search.h"

static const double GUIDE_GAP = 0.2;       /* relative */
static const double GUIDE_WORTH = 4;       /* a guide repays steps that are so many times dearer */
static const double BROKEN = 1e-11;        /* by more than this, an inequality is added */
static const double WITNESS_ERROR = 1e-12; /* so that unchanged cells come out unchanged */
static const double ROUGH = 1e-3;          /* a relative gap at which cuts can be told already */
/* The fit starts with this log potential against each unit of slack in a tight inequality. A slack
 * is even, so what is left off the face is below rounding. */
static const double REPULSION = 18;

static const double PROOF_SECONDS = 5;

typedef struct relaxation {
    mg_bracket *bracket;
    mg_guide *guide;
    mg_inequalities inequalities;
    mg_sparse cuts; /* a column per inequality: its cells, and its limit as one more */
    mg_equations equations;
    mg_interior solver;
    double *cells, *prices; /* the last program's solution and its dual */
    double promise;         /* about the bound that those prices give */
    double *weights;        /* scratch; 0 between uses */
    double work_left;       /* nanoseconds */
    mg_pool pool;
} relaxation;

static size_t cell_count(const relaxation *r)
{
    return r->bracket->layout->cell_count;
}

static void add_cut(relaxation *r, const mg_cycle *cycle)
{
    mg_inequality_add(&r->inequalities, cycle, r->weights);
    for (int i = 0; i < cycle->length; i++) {
        int t = mg_inequality_table(&r->inequalities, cycle->edges[i]);
        const mg_table *table = &r->bracket->layout->tables[t];
        for (size_t c = table->first_cell; c < table->first_cell + table->cell_count; c++) {
            if (r->weights[c] != 0) mg_sparse_put(&r->cuts, (int)c, r->weights[c]);
            r->weights[c] = 0;
        }
    }
    mg_sparse_put(&r->cuts, (int)cell_count(r), cycle->limit);
    mg_sparse_close(&r->cuts);
}

/* A column per cell for its probability, and then one per cut for its slack. */
static margent_error write_program(relaxation *r)
{
    const mg_layout *layout = r->bracket->layout;
    mg_equations *e = &r->equations;
    mg_sparse by_cell = {.ctx = r->bracket->ctx};
    margent_error err;
    MG_CHECK(mg_equations_build(r->bracket, MG_FORM_LOCAL, r->cuts.column_count, e));
    MG_CHECK(mg_sparse_transpose(&r->cuts, cell_count(r) + 1, e->cell_rows, &by_cell));
    for (int t = 0; t < layout->table_count; t++)
        for (size_t c = 0; c < layout->tables[t].cell_count; c++) {
            size_t cell = layout->tables[t].first_cell + c;
            mg_sparse_put_column(&e->qp.matrix, &e->masses, cell, 1);
            mg_sparse_put_column(&e->qp.matrix, &by_cell, cell, 1);
            mg_equations_close(e, 1 / (double)layout->tables[t].cell_count);
        }
    mg_column_add(&by_cell, cell_count(r), 1, e->qp.b);
    for (int cut = 0; cut < r->cuts.column_count; cut++) {
        mg_sparse_put(&e->qp.matrix, e->cell_rows + cut, 1);
        mg_equations_close(e, 0.5);
    }
done:
    mg_sparse_free(&by_cell);
    return err;
}

static const mg_amount *mass_of(const relaxation *r, size_t column)
{
    return &r->equations.qp.amounts[(size_t)r->equations.first_mass + column];
}

static margent_error add_broken_cuts(relaxation *r, double tolerance, size_t *count)
{
    const mg_cycle *cycles;
    for (size_t c = 0; c < cell_count(r); c++)
        r->cells[c] = mg_settled_share(&r->equations.qp, mass_of(r, c));
    MG_TRY(mg_find_inequalities(r->bracket->ctx, &r->inequalities, r->cells, tolerance, &cycles,
                                count));
    for (size_t i = 0; i < *count; i++) add_cut(r, &cycles[i]);
    return r->cuts.err;
}

/* The relaxation's path is near the true one until its gap is as small as their difference. */
static void leave_guide(relaxation *r)
{
    mg_interior *solver = &r->solver;
    for (double gap = 0; solver->suboptimality > gap;) {
        mg_interior_step(solver, 0.7 * gap);
        if (solver->stalled || mg_bracket_progress(r->bracket) ||
            solver->suboptimality <= mg_final_gap(r->bracket, solver))
            return;
        gap = GUIDE_GAP * fmax(0, solver->objective - solver->suboptimality);
    }
    mg_equations_weigh(&r->equations);
    memcpy(r->guide->weights, r->equations.weights, cell_count(r) * sizeof(double));
    for (size_t c = 0; c < cell_count(r); c++) r->guide->cells[c] = mass_of(r, c)->x;
    r->guide->product = solver->gap / solver->signed_count;
}

/* Solves the program of the present cuts as far as it takes to find more. Sets *settled if its
 * optimum breaks none. */
static margent_error solve_round(relaxation *r, bool *settled)
{
    mg_bracket *b = r->bracket;
    mg_interior *solver = &r->solver;
    mg_interior_free(solver);
    mg_equations_free(&r->equations);
    MG_TRY(write_program(r));
    double most_work = r->work_left / MG_USUAL_STEPS;
    if (r->guide->cells && !r->cuts.column_count) most_work *= GUIDE_WORTH;
    MG_TRY(mg_interior_open(b->ctx, &r->equations.qp, most_work, solver));
    if (solver->normal.shape.work > most_work) {
        r->work_left = 0;
        return MARGENT_OK;
    }
    size_t added = 0;
    mg_interior_start(solver);
    double rough = ROUGH * solver->gap;
    if (r->guide->cells) leave_guide(r);
    mg_approach(b, solver, rough);
    MG_TRY(add_broken_cuts(r, ROUGH + 100 * solver->miss, &added));
    if (!added) mg_approach(b, solver, 0);
    if (!added) MG_TRY(add_broken_cuts(r, BROKEN, &added));
    r->work_left -= solver->steps * (solver->normal.shape.work +
                                     MG_ENTRY_COST * (double)r->equations.qp.matrix.entry_count);
    /* A round that is cut short may have come less far than the one before. */
    double promise = solver->objective - solver->suboptimality;
    if (mg_should_stop(b->ctx) && r->promise > fmax(0, promise)) return MARGENT_OK;
    r->promise = promise;
    *settled = !added;
    mg_equations_weigh(&r->equations);
    memcpy(r->prices, r->equations.weights, cell_count(r) * sizeof *r->prices);
    return MARGENT_OK;
}

static margent_error prove(relaxation *r, bool *solved)
{
    mg_bracket *b = r->bracket;
    for (int cut = 0; cut < r->cuts.column_count; cut++) {
        const mg_amount *slack = mass_of(r, cell_count(r) + (size_t)cut);
        if (slack->x < fmin(BROKEN, slack->z))
            mg_column_add(&r->cuts, (size_t)cut, REPULSION, r->weights);
    }
    mg_targets wanted = *b->targets;
    wanted.p = r->cells;
    margent_options options = margent_options_default();
    options.tolerance = fmin(WITNESS_ERROR, b->tolerance);
    mg_fit_hints hints = {.any_witness = true, .start = r->weights};
    mg_proof fit = {0};
    margent_context quiet;
    mg_context_fork(b->ctx, &quiet);
    margent_error err = mg_fit(&quiet, &wanted, b->oracle, &options, &hints, &fit);
    double ln_z, *cells = r->weights;
    if (!err && mg_network_exists(&fit.network)) {
        err = mg_partition(&quiet, b->oracle, fit.network.log, &ln_z, cells);
        *solved = !err && mg_max_error(&wanted, cells) <= options.tolerance;
        if (*solved) mg_offer_witness(b, &fit, cells);
    }
    mg_proof_free(&fit);
    return mg_context_join(&quiet, err);
}

/* On a wide graph, local search comes near the relaxed cells in place of a fit. */
static margent_error approach(relaxation *r, mg_rows *columns)
{
    mg_bracket *b = r->bracket;
    mg_targets wanted = *b->targets;
    wanted.p = r->cells;
    margent_options options = margent_options_default();
    mg_proof near = {0};
    margent_error err = mg_search_witness(b->ctx, &wanted, &options, &near);
    if (!err) err = mg_offer_rows(b, &near.rows);
    for (size_t row = 0; !err && row < near.rows.count; row++)
        err = mg_rows_add(b->ctx, columns, mg_row(&near.rows, row), 1);
    mg_proof_free(&near);
    return err;
}

static margent_error tighten(relaxation *r, bool *settled)
{
    mg_bracket *b = r->bracket;
    r->cells = MG_NEW(&r->pool, double, cell_count(r));
    r->prices = MG_NEW(&r->pool, double, cell_count(r));
    r->weights = MG_NEW(&r->pool, double, cell_count(r) + 1);
    MG_TRY(mg_pool_check(b->ctx, &r->pool));
    MG_TRY(mg_inequalities_init(b->ctx, b->layout, NULL, &r->inequalities));
    while (!*settled && r->work_left > 0 && !mg_should_stop(b->ctx))
        MG_TRY(mg_unless_stopped(solve_round(r, settled)));
    return MARGENT_OK;
}

/* Any stage may take for ever on a wide graph, so each gets a third of the time that is left. */
static margent_error relax_wide(relaxation *r, mg_rows *columns)
{
    margent_context *ctx = r->bracket->ctx;
    double deadline = ctx->deadline, began = mg_now();
    bool settled = false;
    ctx->deadline = began + (deadline - began) / 3;
    margent_error err = tighten(r, &settled);
    double now = mg_now();
    ctx->deadline = now + fmin((deadline - now) / 3, PROOF_SECONDS + now - began);
    if (!err) err = mg_try_weights(r->bracket, r->prices);
    ctx->deadline = mg_now() + (deadline - mg_now()) / 3;
    if (!err && settled) err = approach(r, columns);
    ctx->deadline = deadline;
    return err;
}

static margent_error relax(relaxation *r, bool *solved)
{
    bool settled = false;
    MG_TRY(tighten(r, &settled));
    MG_TRY(mg_try_weights(r->bracket, r->prices));
    return settled ? prove(r, solved) : MARGENT_OK;
}

margent_error mg_repair_by_relaxing(mg_bracket *bracket, double most_work, mg_rows *columns,
                                    mg_guide *guide, bool *solved)
{
    *solved = false;
    if (!mg_can_be_relaxed(bracket) ||
        MG_USUAL_STEPS * MG_ENTRY_COST * mg_event_entries(bracket->layout) > most_work)
        return MARGENT_OK;
    relaxation r = {
        .bracket = bracket, .guide = guide, .cuts.ctx = bracket->ctx, .work_left = most_work};
    margent_error err =
        bracket->oracle->ops->partition ? relax(&r, solved) : relax_wide(&r, columns);
    mg_interior_free(&r.solver);
    mg_equations_free(&r.equations);
    mg_sparse_free(&r.cuts);
    mg_inequalities_free(&r.inequalities);
    mg_pool_free(&r.pool);
    return err;
}
