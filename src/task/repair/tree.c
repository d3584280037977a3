#include "task/repair/tree.h"

#include <math.h>

#include "base/cost.h"
#include "space/open.h"
#include "task/repair/routes.h"

static const double CELL_BYTES = 300, ENTRY_BYTES = 32;

static bool is_allowed(const mg_tree_program *t, size_t clique)
{
    const size_t *tenants = mg_bucket(&t->tenants, clique);
    for (size_t i = 0; t->base && i < mg_bucket_size(&t->tenants, clique); i++) {
        int factor = (int)tenants[i] - mg_sources(t->bracket->layout)->table_count;
        if (factor >= 0 && isinf(t->base->log[mg_cell_of(&t->base->layout, factor, t->assignment)]))
            return false;
    }
    return true;
}

static void enter_separator(mg_tree_program *t, size_t clique, double sign)
{
    size_t cell = mg_cell_of(&t->plan.separators, (int)clique, t->assignment);
    mg_sparse_put(&t->equations.qp.matrix, t->equations.cell_rows + (int)cell, sign);
}

static void add_clique(mg_tree_program *t, size_t clique, const bool *kept)
{
    const mg_table *shape = &t->plan.cliques.tables[clique];
    const size_t *tenants = mg_bucket(&t->tenants, clique);
    mg_equations *e = &t->equations;
    for (size_t c = 0; c < shape->cell_count && !e->qp.matrix.err; c++) {
        size_t cell = shape->first_cell + c;
        t->column_of[cell] = -1;
        if (kept && !kept[cell]) continue;
        mg_cell_states(&t->plan.cliques, (int)clique, c, t->assignment);
        if (!is_allowed(t, clique)) continue;
        t->column_of[cell] = e->qp.matrix.column_count;
        for (size_t i = 0; i < mg_bucket_size(&t->tenants, clique); i++)
            if (tenants[i] < (size_t)mg_sources(t->bracket->layout)->table_count)
                mg_equations_enter(e, (int)tenants[i], t->assignment);
        enter_separator(t, clique, 1);
        for (size_t i = 0; i < mg_bucket_size(&t->children, clique); i++)
            enter_separator(t, mg_bucket(&t->children, clique)[i], -1);
        mg_equations_close(e, 1 / (double)shape->cell_count);
    }
}

void mg_tree_write(mg_tree_program *t, const bool *kept)
{
    mg_equations_drop_masses(&t->equations);
    for (size_t clique = 0; clique < (size_t)t->plan.cliques.table_count; clique++)
        add_clique(t, clique, kept);
}

/* Leaves the plan without cliques if they would be too many. */
static margent_error plan_tree(const mg_bracket *bracket, double most_work, mg_plan *plan)
{
    const mg_space *space = &bracket->targets->space;
    if (!mg_space_is_network(space)) return MARGENT_OK;
    double most_cells =
        fmin(most_work / MG_CLIQUE_CELL_COST, mg_memory_left(bracket->ctx) / CELL_BYTES);
    margent_error err = mg_plan_build(bracket->ctx, mg_sources(bracket->layout),
                                      space->base ? &space->base->layout : NULL, most_cells, plan);
    if (err != MARGENT_ERROR_TOO_WIDE) return err;
    mg_plan_free(plan);
    *plan = (mg_plan){0};
    return MARGENT_OK;
}

margent_error mg_tree_open(mg_bracket *bracket, double most_work, mg_tree_program *t)
{
    *t = (mg_tree_program){.bracket = bracket, .base = bracket->targets->space.base};
    MG_TRY(plan_tree(bracket, most_work, &t->plan));
    if (!t->plan.cliques.table_count) return MARGENT_OK;
    margent_context *ctx = bracket->ctx;
    const mg_layout *layout = mg_sources(t->bracket->layout);
    size_t cliques = (size_t)t->plan.cliques.table_count;
    int tenants = layout->table_count + (t->base ? t->base->layout.table_count : 0);
    t->assignment = MG_NEW(&t->pool, int, (size_t)layout->variable_count);
    t->column_of = MG_NEW(&t->pool, int, t->plan.cliques.cell_count);
    MG_TRY(mg_pool_check(ctx, &t->pool));
    MG_TRY(mg_buckets_build(ctx, &t->pool, t->plan.parent, cliques, cliques, &t->children));
    MG_TRY(mg_buckets_build(ctx, &t->pool, t->plan.home, (size_t)tenants, cliques, &t->tenants));
    MG_TRY(mg_equations_build(t->bracket, MG_FORM_CELLS, (int)t->plan.separators.cell_count,
                              &t->equations));
    mg_equations *e = &t->equations;
    for (size_t clique = 0; clique < cliques; clique++)
        if (t->plan.parent[clique] < 0)
            mg_equations_sum_to_total(e, e->cell_rows +
                                             (int)t->plan.separators.tables[clique].first_cell);
    mg_equations_close_total(e);
    return e->qp.matrix.err;
}

void mg_tree_close(mg_tree_program *t)
{
    mg_interior_free(&t->solver);
    mg_equations_free(&t->equations);
    mg_plan_free(&t->plan);
    mg_pool_free(&t->pool);
}

/* Each clique given its separator, which is the slowest part of its index. */
static void write_conditionals(const mg_tree_program *t, double *logs)
{
    const mg_layout *cliques = &t->plan.cliques;
    for (size_t c = 0; c < cliques->cell_count; c++) {
        int column = t->column_of[c];
        logs[c] =
            column < 0 ? 0 : mg_settled_share(&t->equations.qp, &t->equations.qp.amounts[column]);
    }
    for (int k = 0; k < cliques->table_count; k++) {
        size_t given = t->plan.separators.tables[k].cell_count;
        size_t run = cliques->tables[k].cell_count / given;
        for (size_t s = 0; s < given; s++, logs += run) {
            double total = 0;
            for (size_t c = 0; c < run; c++) total += logs[c];
            for (size_t c = 0; c < run; c++)
                logs[c] = logs[c] > 0 ? log(logs[c] / total) : -INFINITY;
        }
    }
}

margent_error mg_tree_offer(mg_tree_program *t)
{
    mg_bracket *bracket = t->bracket;
    mg_equations_weigh(&t->equations);
    MG_TRY(mg_try_weights(bracket, t->equations.weights));
    mg_proof witness = {0};
    double *cells = t->equations.weights, ln_z;
    margent_error err = MARGENT_OK;
    MG_CHECK(mg_network_init(bracket->ctx, &witness.network, &t->plan.cliques, NULL));
    write_conditionals(t, witness.network.log);
    MG_CHECK(mg_network_marginals(bracket->ctx, &witness.network, bracket->layout, &ln_z, cells));
    if (!mg_total_is_fixed(bracket->targets)) {
        mg_range totals = bracket->targets->totals;
        const mg_amount *above = &t->equations.qp.amounts[t->equations.first_mass - 2];
        witness.total = mg_nearest(totals, totals.low + above->x);
        for (size_t c = 0; c < bracket->layout->cell_count; c++) cells[c] *= witness.total;
    }
    if (isfinite(ln_z)) mg_offer_witness(bracket, &witness, cells);
done:
    mg_proof_free(&witness);
    return err;
}

/* A separator's rows are taken to be dense. But a lookup leaves zones apart, save for the few rows
 * of their regions, so a separator by zone has a block for each. */
static double block_count(const mg_plan *plan, int separator)
{
    const mg_layout *cliques = &plan->cliques;
    int most = 1;
    for (int i = 0; i < cliques->lookup_count; i++) {
        int finer = cliques->lookups[i].from;
        if (mg_table_covers(&plan->separators, separator, &finer, 1) &&
            cliques->states[finer] > most)
            most = cliques->states[finer];
    }
    return most;
}

margent_error mg_tree_work(const mg_bracket *bracket, double most, double *work)
{
    mg_plan plan = {0};
    margent_error err = plan_tree(bracket, most, &plan);
    bool planned = !err && plan.cliques.table_count;
    *work = planned ? 0 : INFINITY;
    for (int k = 0; *work <= most && k < plan.cliques.table_count; k++) {
        double separator = (double)plan.separators.tables[k].cell_count;
        *work += separator * separator / 2 / block_count(&plan, k) +
                 MG_CLIQUE_CELL_COST * (double)plan.cliques.tables[k].cell_count;
    }
    double entries = 0;
    for (int t = 0; planned && t < mg_sources(bracket->layout)->table_count; t++)
        entries += (double)plan.cliques.tables[plan.home[t]].cell_count;
    *work += MG_ENTRY_COST * entries;
    double bytes = CELL_BYTES * (double)plan.cliques.cell_count + ENTRY_BYTES * entries;
    if (*work > most || bytes > mg_memory_left(bracket->ctx)) *work = INFINITY;
    mg_plan_free(&plan);
    return err;
}

static margent_error solve(mg_tree_program *t, double most_work, bool *taken)
{
    mg_tree_write(t, NULL);
    MG_TRY(mg_interior_open(t->bracket->ctx, &t->equations.qp, most_work, &t->solver));
    *taken = t->solver.normal.shape.work <= most_work;
    if (!*taken) return MARGENT_OK;
    mg_interior_start(&t->solver);
    mg_approach(t->bracket, &t->solver, 0);
    return mg_tree_offer(t);
}

margent_error mg_repair_on_tree(mg_bracket *bracket, double most_work, bool *taken)
{
    mg_tree_program t;
    *taken = false;
    margent_error err = mg_tree_open(bracket, most_work, &t);
    if (!err && t.plan.cliques.table_count) err = solve(&t, most_work, taken);
    mg_tree_close(&t);
    return mg_unless_stopped(err);
}
