/* Thins each clique of a junction tree as a small problem of its own. */
#include "base/incidence.h"
#include "task/support/glue.h"
#include "task/support/prune.h"
#include "task/support/thin.h"

/* Adds a table over a subset of a clique to that clique's layout, whose variables are those that
 * the clique knows. A separator within a table adds nothing. `scratch` has two places per variable.
 */
static margent_error add_duty(margent_context *ctx, const mg_plan *plan, int clique,
                              const mg_layout *source, int table, int *scratch, mg_layout *duties)
{
    const int *scope = mg_scope(source, table);
    int arity = source->tables[table].arity, *members = scratch + arity;
    mg_known_variables(&plan->cliques, clique, members);
    for (int i = 0; i < arity; i++)
        for (scratch[i] = 0; members[scratch[i]] != scope[i];) scratch[i]++;
    for (int t = 0; source == &plan->separators && t < duties[clique].table_count; t++)
        if (mg_shared_variables(&duties[clique], t, scratch, arity, scratch + arity) == arity)
            return MARGENT_OK;
    return mg_layout_add(ctx, &duties[clique], scratch, arity);
}

/* For each clique, the tables that it must keep. */
static margent_error list_duties(margent_context *ctx, const mg_layout *layout, const mg_plan *plan,
                                 int *scratch, mg_layout *duties)
{
    for (int q = 0; q < plan->cliques.table_count; q++) {
        int arity = mg_known_variables(&plan->cliques, q, scratch);
        for (int i = 0; i < arity; i++) scratch[i] = layout->states[scratch[i]];
        MG_TRY(mg_layout_init(ctx, &duties[q], arity, scratch));
    }
    for (int t = 0; t < layout->table_count; t++)
        MG_TRY(add_duty(ctx, plan, plan->home[t], layout, t, scratch, duties));
    for (int q = 0; q < plan->cliques.table_count; q++) {
        if (plan->parent[q] < 0) continue;
        MG_TRY(add_duty(ctx, plan, q, &plan->separators, q, scratch, duties));
        MG_TRY(add_duty(ctx, plan, plan->parent[q], &plan->separators, q, scratch, duties));
    }
    return MARGENT_OK;
}

static bool keeps_every_cell(const mg_layout *duties, const mg_table *clique)
{
    for (int t = 0; t < duties->table_count; t++)
        if (duties->tables[t].cell_count >= clique->cell_count) return true;
    return false;
}

/* `finished` is set once the clique was thinned as a whole. */
static margent_error thin_clique(margent_context *ctx, const mg_layout *cliques, int clique,
                                 const mg_layout *duties, size_t batch, double slack, int *scratch,
                                 double *mass, bool *finished)
{
    margent_error err;
    mg_layout whole = {0};
    mg_rows rows = {.width = duties->variable_count};
    int *known = scratch, *row = known + rows.width, *assignment = row + rows.width;
    mg_known_variables(cliques, clique, known);
    for (int v = 0; v < rows.width; v++) row[v] = v;
    MG_CHECK(mg_layout_init(ctx, &whole, rows.width, duties->states));
    MG_CHECK(mg_layout_add(ctx, &whole, row, cliques->tables[clique].arity));
    for (size_t c = 0; c < whole.cell_count; c++) {
        if (!(mass[c] > 0)) continue;
        mg_cell_states(cliques, clique, c, assignment);
        for (int v = 0; v < rows.width; v++) row[v] = assignment[known[v]];
        MG_CHECK(mg_rows_add(ctx, &rows, row, mass[c]));
    }
    if (batch == MG_FIRST_BATCH && duties->cell_count > MG_FEW_CELLS) {
        MG_CHECK(mg_prune(ctx, duties, NULL, duties->cell_count, slack, &rows));
        *finished = rows.count <= duties->cell_count;
    } else {
        *finished = rows.count <= batch;
        MG_CHECK(mg_thin(ctx, duties, NULL, batch, slack, &rows));
    }
    mg_rows_tabulate(&rows, &whole, mass);
done:
    mg_rows_free(&rows);
    mg_layout_free(&whole);
    return err;
}

margent_error mg_thin_cliques(margent_context *ctx, const mg_layout *layout, const mg_plan *plan,
                              size_t most, double slack, double *mass)
{
    margent_error err;
    mg_pool pool = {0};
    int cliques = plan->cliques.table_count, unfinished = cliques;
    mg_layout *duties = MG_NEW(&pool, mg_layout, (size_t)cliques);
    bool *finished = MG_NEW(&pool, bool, (size_t)cliques);
    int *scratch = MG_NEW(&pool, int, 3 * (size_t)layout->variable_count);
    MG_CHECK(mg_pool_check(ctx, &pool));
    MG_CHECK(list_duties(ctx, layout, plan, scratch, duties));
    for (size_t batch = MG_FIRST_BATCH, count; unfinished && !mg_should_stop(ctx); batch *= 2) {
        MG_CHECK(mg_glued_count(ctx, plan, mass, &count));
        if (count <= most) break;
        for (int q = 0; q < cliques; q++) {
            if (finished[q]) continue;
            finished[q] = keeps_every_cell(&duties[q], &plan->cliques.tables[q]);
            if (!finished[q])
                MG_CHECK(thin_clique(ctx, &plan->cliques, q, &duties[q], batch, slack, scratch,
                                     mass + plan->cliques.tables[q].first_cell, &finished[q]));
            unfinished -= finished[q];
        }
    }
done:
    for (int q = 0; duties && q < cliques; q++) mg_layout_free(&duties[q]);
    mg_pool_free(&pool);
    return err;
}
