#include "io/read/lookups.h"

#include <math.h>

#include "io/read/cells.h"
#include "network/elimination/plan.h"
#include "network/lookup.h"

/* Below this the plain tree is kept, which also has second moments. */
static const double LEAST_SAVING = 4;

/* Adds the table to `rules`, and sets *place, if it is a large lookup. A state that it does not
 * list leads to state 0. */
static margent_error read_lookup(margent_context *ctx, mg_draft *draft, const mg_plain *table,
                                 const int *scope, mg_layout *rules, int *place)
{
    int from = !mg_is_finer(rules, scope[0], scope[1]);
    mg_lookup lookup = {scope[from], scope[!from], NULL};
    if (!mg_may_look_up(rules, lookup.from, lookup.to)) return MARGENT_OK;
    bool *listed;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, lookup.state, (size_t)rules->states[lookup.from]));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, listed, (size_t)rules->states[lookup.from]));
    for (size_t r = 0; r < table->count; r++) {
        int key = mg_listed_state(table, r, from), state = mg_listed_state(table, r, !from);
        if (listed[key] && lookup.state[key] != state) return MARGENT_OK;
        listed[key] = true;
        lookup.state[key] = state;
    }
    *place = from;
    return mg_layout_add_lookup(ctx, rules, &lookup);
}

/* The cells of a junction tree's cliques, which are infinite if there is none. */
static margent_error tree_cells(margent_context *ctx, const mg_layout *layout,
                                const mg_layout *factors, double *cells)
{
    mg_plan plan = {0};
    margent_error err = mg_plan_build(ctx, layout, factors, INFINITY, &plan);
    *cells = err ? INFINITY : (double)plan.cliques.cell_count;
    mg_plan_free(&plan);
    return err == MARGENT_ERROR_TOO_WIDE ? MARGENT_OK : err;
}

/* `factors` gets the scopes of the space's files, and the lookups among them. */
static margent_error survey(margent_context *ctx, mg_draft *draft, mg_layout *factors, int *finer,
                            bool *pays)
{
    const mg_layout *layout = &draft->problem->layout;
    MG_TRY(mg_layout_init(ctx, factors, layout->variable_count, layout->states));
    for (size_t t = (size_t)draft->problem->layout.table_count; t < draft->table_count; t++) {
        const mg_plain *table = &draft->tables[t];
        if (table->origin->role == MARGENT_PRIOR && !table->values) continue;
        int scope[MG_MOST_ARITY], arity;
        double cells;
        MG_TRY(mg_plain_scope(ctx, draft, table, scope, &arity, &cells));
        if (arity == 2 && table->origin->role == MARGENT_ALLOWED)
            MG_TRY(read_lookup(ctx, draft, table, scope, factors, &finer[t]));
        if (finer[t] >= 0 || cells <= MG_MOST_CELLS)
            MG_TRY(mg_layout_add(ctx, factors, scope, arity));
    }
    if (!factors->lookup_count) return MARGENT_OK;
    mg_layout plain = *factors;
    plain.lookup_count = 0;
    double before, after;
    MG_TRY(tree_cells(ctx, layout, &plain, &before));
    MG_TRY(tree_cells(ctx, layout, factors, &after));
    *pays = LEAST_SAVING * after < before;
    return MARGENT_OK;
}

margent_error mg_find_lookups(margent_context *ctx, mg_draft *draft, int **finer)
{
    MG_TRY(MG_TAKE(ctx, &draft->scratch, *finer, draft->table_count));
    for (size_t t = 0; t < draft->table_count; t++) (*finer)[t] = -1;
    if (draft->settings->by) return MARGENT_OK;
    margent_error err;
    mg_layout factors = {0}, *base = &draft->problem->base.layout;
    bool pays = false;
    MG_CHECK(survey(ctx, draft, &factors, *finer, &pays));
    for (size_t t = 0; !pays && t < draft->table_count; t++) (*finer)[t] = -1;
    if (!pays) goto done;
    MG_CHECK(mg_layout_init(ctx, base, factors.variable_count, factors.states));
    err = mg_layout_add_lookups(ctx, base, &factors);
done:
    mg_layout_free(&factors);
    return err;
}
