/* The junction tree's program over a working set, from a point that is already near the optimum.
 *
 * Most cells of a large clique are of no use or interchangeable, and yet a barrier on each makes
 * the steps many and short. So only a sample has columns, and after each step the sieve prices the
 * rest. Likewise, an l1 cell that plainly rises or falls has its weight fixed and needs no row. */
#include <math.h>

#include "base/vector.h"
#include "space/open.h"
#include "task/repair/routes.h"
#include "task/repair/sieve.h"

enum { SWEEPS = 3, LEAST_STEPS = 2 /* between revisions */, MOST_STEPS = 200 };
/* Urgencies: for which the program is revised, and beyond which its point goes back up the path. */
static const double URGENT = 3, TOO_LATE = 20;
static const double SPARE = 0.1;         /* a share of the rows or columns that is worth removing */
static const double NEAR_THE_END = 1e-7; /* a gap, relative to the cost */
static const double LAST_STEP = 1e3;     /* how far one step can lower the gap */
static const double LAG = 0.03;          /* the least gap to aim at, over the worth of the errors */
/* The sureness at which a weight is fixed and set free, and the products that a change must pass.
 */
static const double SURE = 1, UNSURE = 0.3, CLEAR = 50;
static const double TIES_GAP = 1e-3; /* relative; where the path to the spread ties parts */

typedef struct sifter {
    mg_tree_program tree;
    mg_sieve sieve;
    bool *was_fixed; /* per cell of the tables */
    double product;
} sifter;

/* A few sweeps of proportional fitting, which come near the cells even if nothing has them all. */
static margent_error fit_roughly(mg_bracket *b, const double *cells, double *scratch,
                                 mg_network *network)
{
    const mg_layout *layout = b->layout;
    MG_TRY(mg_network_init(b->ctx, network, layout, NULL));
    for (int i = 0; i < SWEEPS * layout->table_count && !mg_should_stop(b->ctx); i++) {
        const mg_table *table = &layout->tables[i % layout->table_count];
        double ln_z;
        MG_TRY(mg_partition(b->ctx, b->oracle, network->log, &ln_z, scratch));
        for (size_t c = table->first_cell; c < table->first_cell + table->cell_count; c++)
            if (scratch[c] > 0) network->log[c] += log(cells[c] / scratch[c]);
    }
    return MARGENT_OK;
}

static double *separator_prices(const sifter *s)
{
    return s->tree.equations.qp.y + s->tree.equations.cell_rows;
}

static margent_error begin(sifter *s, const mg_guide *guide)
{
    mg_bracket *b = s->tree.bracket;
    mg_equations *e = &s->tree.equations;
    s->sieve = mg_sieve_new(&s->tree, &s->tree.pool);
    s->was_fixed = MG_NEW(&s->tree.pool, bool, b->layout->cell_count);
    MG_TRY(mg_pool_check(b->ctx, &s->tree.pool));
    mg_network fit = {0};
    margent_error err =
        guide->optimum ? MARGENT_OK : fit_roughly(b, guide->cells, e->weights, &fit);
    if (!err)
        err = mg_network_marginals(b->ctx, guide->optimum ? guide->optimum : &fit,
                                   &s->tree.plan.cliques, NULL, s->sieve.mass);
    mg_network_free(&fit);
    MG_TRY(err);
    s->product = guide->product;
    for (size_t c = 0; c < b->layout->cell_count; c++)
        mg_equations_place(e, c, guide->cells[c], guide->weights[c], s->product);
    mg_sieve_price(&s->sieve, guide->weights, s->product, separator_prices(s));
    (guide->optimum ? mg_sieve_sample_face : mg_sieve_sample)(&s->sieve, s->product);
    mg_equations_weigh(e);
    return MARGENT_OK;
}

/* How surely a cell changes in the way that its weight says: the change over the smaller of its
 * figure and its marginal. */
static double sureness(const sifter *s, size_t cell, double weight)
{
    double end = s->tree.bracket->penalties[cell].ends.low, marginal = s->sieve.marginals[cell];
    if (end <= 0) return INFINITY;
    return (weight < 0 ? marginal - end : end - marginal) /
           (fmin(marginal, end) + CLEAR * s->product / fabs(weight));
}

static bool can_be_fixed(const sifter *s, size_t cell)
{
    const mg_penalty *penalty = &s->tree.bracket->penalties[cell];
    return !s->was_fixed[cell] && penalty->curvature == 0 &&
           penalty->ends.low == penalty->ends.high &&
           sureness(s, cell, s->tree.equations.weights[cell]) > SURE;
}

static bool must_be_freed(const sifter *s, size_t cell, double least)
{
    double weight = s->tree.equations.fixed[cell];
    return weight != 0 && sureness(s, cell, weight) < least;
}

static void revise_rows(sifter *s, double rise)
{
    mg_equations *e = &s->tree.equations;
    for (size_t c = 0; c < e->bracket->layout->cell_count; c++) {
        const mg_penalty *penalty = &e->bracket->penalties[c];
        double end = penalty->ends.low, marginal = s->sieve.marginals[c];
        if (must_be_freed(s, c, UNSURE)) {
            mg_equations_place(e, c, must_be_freed(s, c, 0) ? end : marginal, e->fixed[c],
                               s->product);
        } else if (can_be_fixed(s, c)) {
            mg_equations_fix(e, c, marginal, marginal >= end ? -penalty->slope : penalty->slope);
            s->was_fixed[c] = true;
        } else if (rise > 1 && e->fixed[c] == 0) {
            mg_equations_place(e, c, marginal, e->weights[c], s->product);
        }
    }
}

/* The columns start where the sieve has them. */
static margent_error write_columns(sifter *s)
{
    mg_tree_program *t = &s->tree;
    mg_qp *qp = &t->equations.qp;
    size_t cells = t->plan.cliques.cell_count;
    mg_tree_write(t, s->sieve.kept);
    MG_TRY(qp->matrix.err);
    for (size_t c = 0; c < cells; c++) {
        if (t->column_of[c] < 0) continue;
        qp->amounts[t->column_of[c]].x = s->sieve.mass[c];
        qp->amounts[t->column_of[c]].z = s->sieve.cost[c];
    }
    return MARGENT_OK;
}

/* A column keeps its own reduced cost, which is positive. */
static void price(sifter *s)
{
    mg_tree_program *t = &s->tree;
    for (size_t c = 0; c < t->plan.cliques.cell_count; c++)
        if (t->column_of[c] >= 0) s->sieve.mass[c] = t->equations.qp.amounts[t->column_of[c]].x;
    s->product = t->solver.gap / t->solver.signed_count;
    mg_equations_weigh(&t->equations);
    mg_sieve_price(&s->sieve, t->equations.weights, MG_KEPT_PER_ROW * s->product,
                   separator_prices(s));
    for (size_t c = 0; c < t->plan.cliques.cell_count; c++)
        if (t->column_of[c] >= 0) s->sieve.cost[c] = t->equations.qp.amounts[t->column_of[c]].z;
}

/* Adds to what the sieve finds. A cell on the wrong side of its figure is as urgent as the cost
 * that its fixed weight hides. */
static mg_sifting survey(const sifter *s, double noise)
{
    const mg_bracket *b = s->tree.bracket;
    const double *fixed = s->tree.equations.fixed;
    mg_sifting found = mg_sieve_survey(&s->sieve, noise);
    double rows = 0, spare = 0;
    for (size_t c = 0; c < b->layout->cell_count; c++) {
        rows += fixed[c] == 0;
        spare += can_be_fixed(s, c);
        if (!must_be_freed(s, c, 0)) continue;
        double hidden = fabs(fixed[c] * (s->sieve.marginals[c] - b->penalties[c].ends.low));
        found.urgency = fmax(found.urgency, URGENT + hidden / (MG_KEPT_PER_ROW * s->product));
        found.excess = INFINITY;
    }
    found.useless = fmax(found.useless, spare / rows);
    return found;
}

/* Only a program that shrinks repays a new order of elimination. */
static margent_error revise(sifter *s, double rise, double noise, bool shrinks)
{
    mg_tree_program *t = &s->tree;
    mg_sieve_revise(&s->sieve, MG_KEPT_PER_ROW * s->product, rise, noise);
    s->product *= rise;
    revise_rows(s, rise);
    MG_TRY(write_columns(s));
    if (shrinks) mg_interior_free(&t->solver);
    MG_TRY(shrinks ? mg_interior_open(t->bracket->ctx, &t->equations.qp, INFINITY, &t->solver)
                   : mg_interior_renew(&t->solver));
    mg_interior_start(&t->solver);
    return MARGENT_OK;
}

static margent_error sift(sifter *s, const mg_guide *guide, double most_work, bool *taken)
{
    mg_bracket *b = s->tree.bracket;
    mg_interior *solver = &s->tree.solver;
    MG_TRY(begin(s, guide));
    revise_rows(s, 1);
    MG_TRY(write_columns(s));
    MG_TRY(mg_interior_open(b->ctx, &s->tree.equations.qp, most_work, solver));
    *taken = solver->normal.shape.work <= most_work;
    if (!*taken) return MARGENT_OK;
    mg_interior_start(solver);
    for (int steps = 1;; steps++) {
        mg_interior_step(solver, fmin(solver->gap, LAG * (solver->suboptimality - solver->gap)));
        price(s);
        double noise = 3 * solver->noise, final = mg_final_gap(b, solver);
        mg_sifting found = survey(s, noise);
        bool ended = solver->stalled || solver->suboptimality <= final;
        bool complete = found.urgency <= TOO_LATE || found.excess <= fmax(noise, final);
        if (mg_bracket_progress(b) || (ended && complete) || steps == MOST_STEPS) {
            mg_note_shortfall(b, solver, 0);
            if (!complete) b->shortfall = INFINITY;
            return mg_tree_offer(&s->tree);
        }
        bool shrinks = found.useless > SPARE && solver->gap > NEAR_THE_END * solver->objective;
        bool due =
            shrinks || (found.urgency > URGENT && solver->gap > LAST_STEP * fmax(noise, final));
        if (complete && !(due && solver->steps >= LEAST_STEPS)) continue;
        MG_TRY(revise(s, fmax(1, found.urgency / TOO_LATE), noise, shrinks));
    }
}

margent_error mg_repair_by_sifting(mg_bracket *bracket, const mg_guide *guide, double most_work,
                                   bool *taken)
{
    sifter s = {0};
    *taken = false;
    margent_error err = mg_tree_open(bracket, INFINITY, &s.tree);
    if (!err && s.tree.plan.cliques.table_count) err = sift(&s, guide, most_work, taken);
    const mg_sparse *matrix = &s.tree.equations.qp.matrix;
    bool has_point = !matrix->err && matrix->column_count > s.tree.equations.first_mass;
    if (err == MARGENT_ERROR_STOPPED && has_point) err = mg_tree_offer(&s.tree);
    mg_tree_close(&s.tree);
    return mg_unless_stopped(err);
}

mg_guide mg_guide_to_ties(const mg_bracket *b)
{
    double cost = 0;
    for (size_t c = 0; c < b->layout->cell_count; c++)
        cost += fabs(b->proof->certificate[c] * mg_miss(b->targets, c, b->cells[c]));
    return (mg_guide){b->cells, b->proof->certificate,
                      TIES_GAP * cost / (double)b->layout->cell_count, &b->proof->network};
}

double mg_sifting_work(const mg_bracket *bracket)
{
    return SWEEPS * bracket->layout->table_count * bracket->oracle->cost;
}
