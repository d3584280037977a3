#include "network/elimination/plan.h"

#include <math.h>
#include <stdlib.h>

#include "network/elimination/order.h"
#include "network/lookup.h"

/* A step of the elimination. Its bag is its variable with the neighbours that it had left. */
typedef struct step {
    int next;   /* the first later step whose variable is in the bag, or -1 */
    int origin; /* the step whose bag is the maximal clique that holds this one */
    int heir;   /* the earlier step whose bag holds all of this one, or -1 */
    int clique; /* at an origin */
} step;

typedef struct builder {
    const mg_elimination *elimination;
    const mg_layout *cliques;
    int count;
    int *position; /* per variable, its step */
    step *steps;
    int *scope;
} builder;

static int joined_count(const builder *b, int s)
{
    return (int)(b->elimination->start[s + 1] - b->elimination->start[s]);
}

static int earliest(const builder *b, const int *variables, int count)
{
    int first = -1;
    for (int i = 0; i < count; i++)
        if (first < 0 || b->position[variables[i]] < first) first = b->position[variables[i]];
    return first;
}

static void link_steps(builder *b)
{
    const mg_elimination *e = b->elimination;
    for (int s = 0; s < b->count; s++) {
        b->position[e->order[s]] = s;
        b->steps[s].heir = -1;
    }
    for (int s = 0; s < b->count; s++) {
        step *at = &b->steps[s];
        at->origin = at->heir < 0 ? s : b->steps[at->heir].origin;
        at->next = earliest(b, e->joined + e->start[s], joined_count(b, s));
        if (at->next >= 0 && joined_count(b, at->next) + 1 == joined_count(b, s))
            b->steps[at->next].heir = s;
    }
}

/* Whether step s is the last of its clique, so that its neighbours are the separator. A settled
 * variable is in no table any more, and gets no clique. */
static bool closes_clique(const builder *b, int s)
{
    if (mg_leader(b->cliques, b->elimination->order[s]) != b->elimination->order[s]) return false;
    return b->steps[s].next < 0 || b->steps[b->steps[s].next].heir != s;
}

/* Writes the bag of step s to `scope`, the last variable to be eliminated first. */
static void sort_bag(builder *b, int s)
{
    const int *joined = b->elimination->joined + b->elimination->start[s];
    int count = joined_count(b, s);
    for (int i = 0; i < count; i++) {
        int at = i;
        for (; at && b->position[b->scope[at - 1]] < b->position[joined[i]]; at--)
            b->scope[at] = b->scope[at - 1];
        b->scope[at] = joined[i];
    }
    b->scope[count] = b->elimination->order[s];
}

static int clique_of(const builder *b, int s)
{
    return s < 0 ? -1 : b->steps[b->steps[s].origin].clique;
}

static margent_error add_cliques(margent_context *ctx, builder *b, mg_plan *plan)
{
    for (int s = 0; s < b->count; s++) {
        if (!closes_clique(b, s)) continue;
        int origin = b->steps[s].origin;
        b->steps[origin].clique = plan->cliques.table_count;
        sort_bag(b, origin);
        MG_TRY(mg_layout_add(ctx, &plan->cliques, b->scope, joined_count(b, origin) + 1));
        MG_TRY(mg_layout_add(ctx, &plan->separators, b->scope, joined_count(b, s)));
    }
    for (int s = 0; s < b->count; s++)
        if (closes_clique(b, s)) plan->parent[clique_of(b, s)] = clique_of(b, b->steps[s].next);
    if (b->count) return MARGENT_OK;
    /* Without variables, one empty clique is the home of any tables. */
    plan->parent[0] = -1;
    MG_TRY(mg_layout_add(ctx, &plan->cliques, b->scope, 0));
    return mg_layout_add(ctx, &plan->separators, b->scope, 0);
}

static margent_error assemble(margent_context *ctx, const mg_layout *layout,
                              const mg_elimination *elimination, mg_plan *plan)
{
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    size_t count = (size_t)layout->variable_count;
    builder b = {elimination,
                 &plan->cliques,
                 layout->variable_count,
                 MG_NEW(&pool, int, count),
                 MG_NEW(&pool, step, count),
                 MG_NEW(&pool, int, (size_t)elimination->width + 1)};
    plan->parent = MG_NEW(&plan->pool, int, count + 1);
    plan->home = MG_NEW(&plan->pool, int, (size_t)layout->table_count);
    MG_CHECK(mg_pool_check(ctx, &pool));
    MG_CHECK(mg_pool_check(ctx, &plan->pool));
    link_steps(&b);
    MG_CHECK(add_cliques(ctx, &b, plan));
    for (int t = 0; t < layout->table_count; t++) {
        int first = earliest(&b, mg_scope(layout, t), layout->tables[t].arity);
        plan->home[t] = first < 0 ? plan->cliques.table_count - 1 : clique_of(&b, first);
    }
done:
    mg_pool_free(&pool);
    return err;
}

static margent_error refuse(margent_context *ctx, const mg_elimination *elimination,
                            double most_cells)
{
    char need[32];
    return mg_fail(
        ctx, MARGENT_ERROR_TOO_WIDE,
        "too wide for exact inference: the best junction tree found has width %d or "
        "more, and at least %.3g cells (%s of memory as tables); the limit is %.3g cells",
        elimination->width, elimination->cells,
        mg_format_bytes(elimination->cells * sizeof(double), need), most_cells);
}

margent_error mg_plan_build(margent_context *ctx, const mg_layout *layout, const mg_layout *more,
                            double most_cells, mg_plan *plan)
{
    margent_error err = MARGENT_OK;
    mg_layout both = {0}, inner = {0};
    mg_elimination elimination = {0};
    *plan = (mg_plan){0};
    most_cells = fmin(most_cells, 0x1p50);
    if (more) {
        MG_CHECK(mg_layout_copy(ctx, layout, &both));
        MG_CHECK(mg_layout_append(ctx, &both, more));
        layout = &both;
    }
    MG_CHECK(mg_layout_init(ctx, &plan->cliques, layout->variable_count, layout->states));
    MG_CHECK(mg_layout_init(ctx, &plan->separators, layout->variable_count, layout->states));
    if (layout->lookup_count) {
        MG_CHECK(mg_layout_add_lookups(ctx, &plan->cliques, layout));
        MG_CHECK(mg_substitute_layout(ctx, layout, layout, &inner));
        layout = &inner;
    }
    MG_CHECK(mg_find_order(ctx, layout, most_cells, &elimination));
    plan->width = elimination.width;
    err = elimination.complete ? assemble(ctx, layout, &elimination, plan)
                               : refuse(ctx, &elimination, most_cells);
done:
    mg_elimination_free(&elimination);
    mg_layout_free(&both);
    mg_layout_free(&inner);
    return err;
}

void mg_plan_free(mg_plan *plan)
{
    mg_layout_free(&plan->cliques);
    mg_layout_free(&plan->separators);
    mg_pool_free(&plan->pool);
    *plan = (mg_plan){0};
}
