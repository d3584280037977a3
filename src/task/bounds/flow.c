#include "task/bounds/flow.h"

#include <stdlib.h>

#include "base/incidence.h"
#include "base/stop.h"

static const double MOST_ARCS = 4e6, NO_ROOM = 1e-15;
enum { SOURCE, SINK, NONE = -1 };
enum { TOTAL, ROWS, COLUMNS, INSIDE }; /* what a table's cells are */

/* Step 2a goes along arc a, and step 2a + 1 against it. So step s starts at node[s], and is limited
 * by the end of cell limit[s], if any. */
struct mg_flow {
    margent_context *ctx;
    int node_count, arc_count;
    double unit; /* the flow that stands for a share of 1 */
    mg_range *ends;
    double *flow;
    int *node, *limit;
    int *arc_of;        /* per cell */
    int *start, *steps; /* per node, those that may ever have room */
    int *via, *queue;   /* per node: the step by which the search came, or NONE */
    int reached;
    mg_pool pool;
};

/* Finds each table's kind, and a table for the rows and one for the columns. */
static bool classify(const mg_layout *layout, int *kinds, int *margins, int *shared)
{
    for (int t = 0; t < layout->table_count; t++) {
        int arity = layout->tables[t].arity;
        kinds[t] = !arity ? TOTAL : arity == layout->variable_count ? INSIDE : NONE;
        for (int m = 0; m < 2 && kinds[t] == NONE; m++) {
            if (margins[m] == NONE) margins[m] = t;
            if (layout->tables[margins[m]].arity == arity &&
                mg_shared_variables(layout, margins[m], mg_scope(layout, t), arity, shared) ==
                    arity)
                kinds[t] = ROWS + m;
        }
        if (kinds[t] == NONE) return false;
    }
    return true;
}

static int add_arc(mg_flow *f, int from, int to, mg_range ends)
{
    size_t a = (size_t)f->arc_count++;
    f->node[2 * a] = from;
    f->node[2 * a + 1] = to;
    f->limit[2 * a] = f->limit[2 * a + 1] = NONE;
    f->ends[a] = ends;
    return (int)a;
}

/* The total is arc 0, and a margin's node n has arc n - 1. */
static void add_arcs(mg_flow *f, const mg_targets *targets, const int *kinds, const int *margins,
                     int rows, int *assignment)
{
    const mg_layout *layout = targets->layout;
    const mg_network *base = targets->space.base;
    add_arc(f, SINK, SOURCE, mg_totals(targets));
    for (int n = 2; n < f->node_count; n++)
        add_arc(f, n < 2 + rows ? SOURCE : n, n < 2 + rows ? n : SINK, (mg_range){0, INFINITY});
    do {
        int nodes[2] = {2, 2 + rows};
        for (int m = 0; m < 2 && margins[m] != NONE; m++)
            nodes[m] += (int)(mg_cell_of(layout, margins[m], assignment) -
                              layout->tables[margins[m]].first_cell);
        bool barred = base && mg_score(&base->layout, base->log, assignment) == -INFINITY;
        int arcs[] = {0, nodes[0] - 1, nodes[1] - 1,
                      add_arc(f, nodes[0], nodes[1], (mg_range){0, barred ? 0 : INFINITY})};
        for (int t = 0; t < layout->table_count; t++)
            f->arc_of[mg_cell_of(layout, t, assignment)] = arcs[kinds[t]];
    } while (mg_next_assignment(layout, assignment));
    for (size_t c = 0; c < layout->cell_count; c++) {
        mg_range ends = mg_ends(targets, c);
        size_t a = (size_t)f->arc_of[c];
        if (ends.high < f->ends[a].high) f->limit[2 * a] = (int)c;
        if (ends.low > f->ends[a].low) f->limit[2 * a + 1] = (int)c;
        f->ends[a].low = fmax(f->ends[a].low, ends.low);
        f->ends[a].high = fmin(f->ends[a].high, fmax(0, ends.high));
    }
}

/* Each assignment starts at its low end, where an exact one stays, out of every search. */
static void link_arcs(mg_flow *f)
{
    for (size_t a = (size_t)f->node_count - 1; a < (size_t)f->arc_count; a++) {
        size_t cycle[] = {0, (size_t)f->node[2 * a] - 1, (size_t)f->node[2 * a + 1] - 1, a};
        for (int i = 0; i < 4; i++) f->flow[cycle[i]] += f->ends[a].low;
    }
    for (int pass = 0; pass < 2; pass++) {
        for (int s = 0; s < 2 * f->arc_count; s++) {
            if (s / 2 >= f->node_count - 1 && f->ends[s / 2].low == f->ends[s / 2].high) continue;
            if (pass)
                f->steps[f->start[f->node[s] + 1]++] = s;
            else
                f->start[f->node[s] + 2]++;
        }
        for (int n = 0; !pass && n < f->node_count; n++) f->start[n + 2] += f->start[n + 1];
    }
    for (int n = 0; n < f->node_count; n++) f->via[n] = NONE;
}

margent_error mg_flow_new(margent_context *ctx, const mg_targets *targets, double people,
                          mg_flow **flow)
{
    const mg_layout *layout = targets->layout;
    double inside = mg_assignment_count(layout);
    *flow = NULL;
    if (layout->features || mg_space_is_listed(&targets->space) || inside > MOST_ARCS)
        return MARGENT_OK;
    mg_flow *f = *flow = calloc(1, sizeof *f);
    if (!f) return mg_out_of_memory(ctx);
    int *kinds = MG_NEW(&f->pool, int, layout->table_count), margins[2] = {NONE, NONE}, sizes[2];
    int *shared = MG_NEW(&f->pool, int, layout->variable_count);
    int *assignment = MG_NEW(&f->pool, int, layout->variable_count);
    MG_TRY(mg_pool_check(ctx, &f->pool));
    if (!classify(layout, kinds, margins, shared)) {
        mg_flow_free(f);
        *flow = NULL;
        return MARGENT_OK;
    }
    for (int m = 0; m < 2; m++)
        sizes[m] = margins[m] == NONE ? 1 : (int)layout->tables[margins[m]].cell_count;
    f->ctx = ctx;
    f->unit = people > 0 ? people : 1;
    f->node_count = 2 + sizes[0] + sizes[1];
    size_t arcs = (size_t)inside + (size_t)f->node_count;
    f->ends = MG_NEW(&f->pool, mg_range, arcs);
    f->flow = MG_NEW(&f->pool, double, arcs);
    f->node = MG_NEW(&f->pool, int, 2 * arcs);
    f->limit = MG_NEW(&f->pool, int, 2 * arcs);
    f->steps = MG_NEW(&f->pool, int, 2 * arcs);
    f->arc_of = MG_NEW(&f->pool, int, layout->cell_count);
    f->start = MG_NEW(&f->pool, int, f->node_count + 2);
    f->via = MG_NEW(&f->pool, int, f->node_count);
    f->queue = MG_NEW(&f->pool, int, f->node_count);
    MG_TRY(mg_pool_check(ctx, &f->pool));
    add_arcs(f, targets, kinds, margins, sizes[0], assignment);
    for (int a = 0; people > 0 && a < f->arc_count; a++)
        f->ends[a] = mg_whole_ends(f->ends[a], people);
    link_arcs(f);
    return MARGENT_OK;
}

void mg_flow_free(mg_flow *flow)
{
    if (flow) mg_pool_free(&flow->pool);
    free(flow);
}

static double room(const mg_flow *f, int step)
{
    int a = step / 2;
    return step % 2 ? f->flow[a] - f->ends[a].low : f->ends[a].high - f->flow[a];
}

/* Breadth first, for a way back from the end of a step to its start. */
static bool find_cycle(mg_flow *f, int step)
{
    while (f->reached) f->via[f->queue[--f->reached]] = NONE;
    f->via[f->queue[f->reached++] = f->node[step ^ 1]] = step;
    for (int next = 0; next < f->reached; next++)
        for (int i = f->start[f->queue[next]]; i < f->start[f->queue[next] + 1]; i++) {
            int s = f->steps[i], to = f->node[s ^ 1];
            if (f->via[to] != NONE || s == (step ^ 1) || room(f, s) <= NO_ROOM) continue;
            f->via[f->queue[f->reached++] = to] = s;
            if (to == f->node[step]) return true;
        }
    return false;
}

/* Edmonds and Karp. Returns false if less than `wanted` got round; the last search is the cut. */
static bool push(mg_flow *f, int step, double wanted)
{
    while (wanted > NO_ROOM) {
        if (!find_cycle(f, step)) return false;
        double amount = wanted;
        for (int s = f->via[f->node[step]]; s != step; s = f->via[f->node[s]])
            amount = fmin(amount, room(f, s));
        int s = step;
        do {
            f->flow[s / 2] += s % 2 ? -amount : amount;
            s = f->via[f->node[s]];
        } while (s != step);
        wanted -= amount;
    }
    return true;
}

double mg_flow_start(mg_flow *flow)
{
    double miss = 0;
    for (int s = 0; s < 2 * flow->arc_count && !mg_should_stop(flow->ctx); s++)
        push(flow, s ^ 1, -room(flow, s));
    for (int s = 0; s < 2 * flow->arc_count; s++) miss = fmax(miss, -room(flow, s));
    return miss / flow->unit;
}

/* Adds a full step to a proof, and returns what it claims. */
static double weigh(const mg_flow *f, int step, mg_end_proof *proof)
{
    if (f->limit[step] != NONE) {
        proof->places[proof->count] = (size_t)f->limit[step];
        proof->weights[proof->count++] = step % 2 ? 1 : -1;
    }
    return step % 2 ? f->ends[step / 2].low : -f->ends[step / 2].high;
}

double mg_flow_minimise(mg_flow *flow, size_t cell, mg_end_proof *proof)
{
    int step = 2 * flow->arc_of[cell] + (proof->sign > 0);
    proof->count = 0;
    if (push(flow, step, room(flow, step))) return weigh(flow, step, proof) / flow->unit;
    double least = 0;
    for (int s = 0; s < 2 * flow->arc_count; s += 2) {
        bool tail = flow->via[flow->node[s]] != NONE, head = flow->via[flow->node[s + 1]] != NONE;
        if (tail != head && s / 2 != step / 2) least += weigh(flow, s + head, proof);
    }
    return least / flow->unit;
}
