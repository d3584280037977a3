#include "space/tree/draft.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Beyond this a single pass takes many seconds, however little memory it needs. */
static const double MOST_CELLS = 0x1p33;
/* A clique this small is summed in one step, and any clique costs about this much. */
static const double FEW_CELLS = 64;

typedef struct builder {
    margent_context *ctx;
    mg_schedule *draft;
    mg_plan plan; /* its parents and the order within its scopes are changed here */
    int *order;   /* the cliques, children first */
    int *first;   /* per clique, the first of the nodes that wait for it, or -1 */
    int *next;    /* per input, and then per clique for its message */
    int *message; /* per clique, its node */
    int *place;   /* per variable, its position in the clique at hand */
    mg_clique clique;
    mg_factor *factors;
} builder;

static margent_error add_node(margent_context *ctx, mg_schedule *draft, const int *scope, int arity)
{
    size_t node = (size_t)draft->tables.table_count;
    MG_TRY(MG_RESERVE(ctx, draft->consumer, draft->capacity, node + 1));
    draft->consumer[node] = -1;
    return mg_layout_add(ctx, &draft->tables, scope, arity);
}

/* A variable with one state changes no cell's index, and would only tie cliques together. */
static margent_error add_inputs(margent_context *ctx, mg_schedule *draft, const mg_layout *layout)
{
    for (int t = 0; t < layout->table_count; t++) {
        int scope[MG_MOST_ARITY], arity = 0;
        for (int i = 0; i < layout->tables[t].arity; i++)
            if (layout->states[mg_scope(layout, t)[i]] > 1) scope[arity++] = mg_scope(layout, t)[i];
        MG_TRY(add_node(ctx, draft, scope, arity));
        draft->input_count++;
    }
    return MARGENT_OK;
}

static margent_error plan_one_clique(margent_context *ctx, const mg_layout *tables, mg_plan *plan)
{
    int scope[MG_MOST_ARITY] = {0}, arity = 0;
    double cells = 1;
    for (int v = 0; v < tables->variable_count; v++) {
        if (tables->states[v] == 1) continue;
        cells *= tables->states[v];
        if (cells <= MOST_CELLS) scope[arity] = v;
        arity++;
    }
    char need[32];
    if (cells > MOST_CELLS)
        return mg_fail(ctx, MARGENT_ERROR_TOO_WIDE,
                       "too wide to enumerate: width %d gives %.3g assignments (%s of memory as a "
                       "table), and the limit is %.3g",
                       arity - 1, cells, mg_format_bytes(cells * sizeof(double), need), MOST_CELLS);
    plan->width = arity - 1;
    plan->parent = MG_COPY(&plan->pool, int, &(int){-1}, 1);
    plan->home = MG_NEW(&plan->pool, int, (size_t)tables->table_count);
    MG_TRY(mg_pool_check(ctx, &plan->pool));
    MG_TRY(mg_layout_init(ctx, &plan->cliques, tables->variable_count, tables->states));
    return mg_layout_add(ctx, &plan->cliques, scope, arity);
}

/* Roots a tree that has most of the work at its middle, so that its halves can run side by side.
 * `below` starts as zeros. */
static void root_at_middle(builder *b, double *below)
{
    const mg_layout *cliques = &b->plan.cliques;
    int *parent = b->plan.parent, count = cliques->table_count, front = 0, back = count;
    double half = ((double)cliques->cell_count + FEW_CELLS * count) / 2;
    for (int c = 0, previous = -1; c < count; c++) {
        below[c] += (double)cliques->tables[c].cell_count + FEW_CELLS;
        if (parent[c] >= 0) below[parent[c]] += below[c];
        if (below[c] > half) { /* on the path from the middle to the old root */
            parent[c] = previous;
            b->order[--back] = previous = c;
        } else {
            b->order[front++] = c;
        }
    }
}

static int *scope_of(const builder *b, int clique)
{
    return b->plan.cliques.scopes + b->plan.cliques.tables[clique].first_variable;
}

static bool contains(const int *scope, int arity, int variable)
{
    for (int i = 0; i < arity; i++)
        if (scope[i] == variable) return true;
    return false;
}

/* A stable sort that makes the variables with most states fastest, for long runs. */
static void sort_by_states(const int *states, int *scope, int arity, bool then_by_index)
{
    for (int i = 1; i < arity; i++) {
        int v = scope[i], at = i;
        for (; at; at--) {
            int u = scope[at - 1];
            if (states[u] < states[v] || (states[u] == states[v] && (!then_by_index || u < v)))
                break;
            scope[at] = u;
        }
        scope[at] = v;
    }
}

/* A clique follows its parent's order. Its own variables take the place of the first one that it
 * lacks, so that along a chain the fastest variables seldom change. */
static void arrange(builder *b, int c)
{
    const mg_layout *cliques = &b->plan.cliques;
    int *scope = scope_of(b, c), arity = cliques->tables[c].arity, parent = b->plan.parent[c];
    sort_by_states(cliques->states, scope, arity, true);
    if (parent < 0) return;
    const int *above = scope_of(b, parent);
    int arranged[MG_MOST_ARITY], length = 0, above_arity = cliques->tables[parent].arity;
    bool placed = false;
    for (int i = 0; i < above_arity; i++) {
        if (contains(scope, arity, above[i])) {
            arranged[length++] = above[i];
        } else if (!placed) {
            for (int j = 0; j < arity; j++)
                if (!contains(above, above_arity, scope[j])) arranged[length++] = scope[j];
            placed = true;
        }
    }
    memcpy(scope, arranged, (size_t)length * sizeof *scope);
    sort_by_states(cliques->states, scope, arity, false);
}

static int list_variables(const mg_clique *clique, uint64_t mask, int *scope)
{
    int arity = 0;
    for (; mask; mask &= mask - 1) scope[arity++] = clique->variables[__builtin_ctzll(mask)];
    return arity;
}

/* Adds a step after those of its bundles. Its output is then the last node. */
static margent_error add_step(builder *b, uint64_t scope, uint64_t summed, mg_factor *factors,
                              int count)
{
    mg_schedule *draft = b->draft;
    int operands = 0, variables[MG_MOST_ARITY];
    mg_bundle(&b->clique, scope, summed, factors, count);
    for (int first = 0, end = 0; first < count; first = end) {
        mg_factor head = factors[first];
        while (end < count && factors[end].group == head.group) end++;
        if (end - first > 1 || head.bundle != head.mask) {
            MG_TRY(add_step(b, head.bundle, 0, factors + first, end - first));
            head.node = draft->tables.table_count - 1;
        }
        factors[operands++] = head;
    }
    for (int i = 0; i < operands; i++) draft->consumer[factors[i].node] = draft->steps.table_count;
    int arity = list_variables(&b->clique, scope, variables);
    MG_TRY(mg_layout_add(b->ctx, &draft->steps, variables, arity));
    arity = list_variables(&b->clique, scope & ~summed, variables);
    return add_node(b->ctx, draft, variables, arity);
}

/* The slowest of `own` that make about the cube root of the cells. With pairwise factors, two
 * bundles and the message then each have the cells to the power 2/3. */
static uint64_t next_summed(const mg_clique *clique, uint64_t scope, uint64_t own)
{
    double cells = mg_mask_cells(clique, scope), terms = 1;
    if (cells <= FEW_CELLS) return own;
    uint64_t rest = own;
    for (; rest; rest &= rest - 1) {
        double states = clique->states[__builtin_ctzll(rest)];
        if (terms > 1 && terms * sqrt(states) > cbrt(cells)) break;
        terms *= states;
    }
    return own & ~rest;
}

/* Sums out the clique's own variables, a few at a time, each time with the factors that have them.
 */
static margent_error add_steps(builder *b, uint64_t own, int count, bool at_once)
{
    uint64_t scope = ((uint64_t)1 << b->clique.arity) - 1;
    do {
        uint64_t summed = at_once ? own : next_summed(&b->clique, scope, own);
        int waiting = 0;
        own &= ~summed;
        for (int i = 0; i < count && own; i++) {
            mg_factor factor = b->factors[i];
            if (factor.mask & summed) continue;
            b->factors[i] = b->factors[waiting];
            b->factors[waiting++] = factor;
        }
        MG_TRY(add_step(b, scope, summed, b->factors + waiting, count - waiting));
        scope &= ~summed;
        b->factors[waiting] = (mg_factor){.node = b->draft->tables.table_count - 1, .mask = scope};
        count = waiting + 1;
    } while (own);
    return MARGENT_OK;
}

static void wait_for(builder *b, int clique, int entry)
{
    b->next[entry] = b->first[clique];
    b->first[clique] = entry;
}

static margent_error add_clique(builder *b, int c, bool at_once)
{
    const mg_layout *cliques = &b->plan.cliques, *tables = &b->draft->tables;
    int parent = b->plan.parent[c], inputs = b->draft->input_count, count = 0;
    uint64_t own = 0;
    b->clique.arity = cliques->tables[c].arity;
    for (int i = 0; i < b->clique.arity; i++) {
        int v = b->clique.variables[i] = scope_of(b, c)[i];
        b->clique.states[i] = cliques->states[v];
        b->place[v] = i;
        if (parent < 0 || !contains(scope_of(b, parent), cliques->tables[parent].arity, v))
            own |= (uint64_t)1 << i;
    }
    for (int entry = b->first[c]; entry >= 0; entry = b->next[entry]) {
        mg_factor factor = {.node = entry < inputs ? entry : b->message[entry - inputs]};
        for (int i = 0; i < tables->tables[factor.node].arity; i++)
            factor.mask |= (uint64_t)1 << b->place[mg_scope(tables, factor.node)[i]];
        b->factors[count++] = factor;
    }
    MG_TRY(add_steps(b, own, count, at_once));
    b->message[c] = tables->table_count - 1;
    b->draft->clique_count += cliques->tables[c].cell_count > 1;
    if (parent >= 0) wait_for(b, parent, inputs + c);
    return MARGENT_OK;
}

static margent_error add_cliques(builder *b, bool at_once)
{
    int count = b->plan.cliques.table_count, inputs = b->draft->input_count;
    mg_pool *pool = &b->plan.pool;
    double *below = MG_NEW(pool, double, (size_t)count);
    b->order = MG_NEW(pool, int, (size_t)count);
    b->first = MG_NEW(pool, int, (size_t)count);
    b->message = MG_NEW(pool, int, (size_t)count);
    b->next = MG_NEW(pool, int, (size_t)inputs + (size_t)count);
    b->factors = MG_NEW(pool, mg_factor, (size_t)inputs + (size_t)count);
    b->place = MG_NEW(pool, int, (size_t)b->plan.cliques.variable_count);
    MG_TRY(mg_pool_check(b->ctx, pool));
    root_at_middle(b, below);
    for (int i = count - 1; i >= 0; i--) {
        arrange(b, b->order[i]);
        b->first[i] = -1;
    }
    for (int t = inputs - 1; t >= 0; t--) wait_for(b, b->plan.home[t], t);
    for (int i = 0; i < count; i++) MG_TRY(add_clique(b, b->order[i], at_once));
    return MARGENT_OK;
}

margent_error mg_draft_build(margent_context *ctx, const mg_layout *layout, const mg_network *base,
                             mg_tree_shape shape, mg_schedule *draft)
{
    margent_error err = MARGENT_OK;
    builder b = {.ctx = ctx, .draft = draft};
    *draft = (mg_schedule){0};
    MG_CHECK(mg_layout_init(ctx, &draft->tables, layout->variable_count, layout->states));
    MG_CHECK(mg_layout_init(ctx, &draft->steps, layout->variable_count, layout->states));
    MG_CHECK(add_inputs(ctx, draft, layout));
    if (base) MG_CHECK(add_inputs(ctx, draft, &base->layout));
    if (shape == MG_SHAPE_TREE)
        MG_CHECK(mg_plan_build(ctx, &draft->tables, NULL, MOST_CELLS, &b.plan));
    else
        MG_CHECK(plan_one_clique(ctx, &draft->tables, &b.plan));
    draft->width = b.plan.width;
    MG_CHECK(add_cliques(&b, shape == MG_SHAPE_JOINT));
done:
    mg_plan_free(&b.plan);
    return err;
}

void mg_draft_free(mg_schedule *draft)
{
    mg_layout_free(&draft->tables);
    mg_layout_free(&draft->steps);
    free(draft->consumer);
    *draft = (mg_schedule){0};
}
