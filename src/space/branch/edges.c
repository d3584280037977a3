/* Branch and cut for a maximum cut: a column in [0, 1] for each edge, under cycle inequalities. */
#include <math.h>

#include "space/branch/searches.h"

static const double WHOLE = 1e-7, LAST_DIGITS = 1e-14;
/* Below the root, cutting ends when a round closes less than this share of the node's gap. */
static const double TAILING_OFF = 0.1, TAILING_OFF_AT_ROOT = 0.002;
enum { MOST_PASSES = 20 };

/* The edges that leave a set of vertices. */
typedef struct border {
    double total; /* of their |weights| */
    double largest;
    int heaviest;
} border;

static void measure_borders(const mg_ising *ising, mg_side *sides, border *borders)
{
    const mg_graph *graph = &ising->graph;
    for (int v = 0; v < graph->vertex_count; v++) borders[v] = (border){0};
    for (int e = 0; e < graph->edge_count; e++) {
        int ends[] = {mg_sides_find(sides, graph->edges[e].a).parent,
                      mg_sides_find(sides, graph->edges[e].b).parent};
        double size = fabs(ising->weight[e]);
        for (int i = 0; i < 2 && ends[0] != ends[1]; i++) {
            border *b = &borders[ends[i]];
            b->total += size;
            if (size > b->largest) *b = (border){b->total, size, e};
        }
    }
}

/* If one edge outweighs all others that leave a set of vertices, every optimum satisfies it: else
 * flipping the set would gain. Its ends then form one set, and the test goes on. With the added
 * vertex at one end, this is the persistency of a variable with a strong field. */
static margent_error fix_persistent_edges(margent_context *ctx, mg_cut_program *cuts)
{
    const mg_ising *ising = &cuts->ising;
    const mg_graph *graph = &ising->graph;
    mg_pool pool = {0};
    mg_side *sides = MG_NEW(&pool, mg_side, graph->vertex_count);
    border *borders = MG_NEW(&pool, border, graph->vertex_count);
    margent_error err;
    MG_CHECK(mg_pool_check(ctx, &pool));
    mg_sides_reset(sides, graph->vertex_count);
    for (int pass = 0, joined = 1; joined && pass < MOST_PASSES; pass++) {
        measure_borders(ising, sides, borders);
        joined = 0;
        for (const border *b = borders; b < borders + graph->vertex_count; b++) {
            if (!(b->largest > (0.5 + 1e-9) * b->total)) continue;
            mg_edge edge = graph->edges[b->heaviest];
            mg_sides_join(sides, edge.a, edge.b, ising->weight[b->heaviest] > 0);
            joined++;
        }
    }
    for (int e = 0; e < graph->edge_count; e++) {
        mg_side a = mg_sides_find(sides, graph->edges[e].a);
        mg_side b = mg_sides_find(sides, graph->edges[e].b);
        mg_lazy_lp_fix(&cuts->program, e, a.parent == b.parent ? a.flipped != b.flipped : MG_FREE);
    }
done:
    mg_pool_free(&pool);
    return err;
}

typedef struct fixing {
    int column;
    double other_side; /* a bound on it; -INFINITY if it needs no search */
} fixing;

typedef struct tree {
    margent_context *ctx;
    mg_cut_program *cuts;
    mg_lazy_lp *program;
    mg_incumbent *incumbent;
    fixing *trail;
    int depth;
    double node;   /* a bound on the node at hand */
    double closed; /* ... and on all that are done with */
} tree;

static bool is_beaten(const tree *t, double bound)
{
    return mg_is_tight(&(mg_best){.score = t->incumbent->best->score, .bound = bound});
}

static void fix(tree *t, int column, int value, double other_side)
{
    t->trail[t->depth++] = (fixing){column, other_side};
    mg_lazy_lp_fix(t->program, column, value);
}

/* The column whose fraction leaves the most in doubt, or -1 if all are whole. */
static int choose_column(const tree *t)
{
    const mg_lazy_lp *program = t->program;
    int chosen = -1;
    double most = 0, typical = 1e-30;
    for (int c = 0; c < program->column_count; c++)
        typical += fabs(program->gain[c]) / program->column_count;
    for (int c = 0; c < program->column_count; c++) {
        double fraction = fmin(program->x[c], 1 - program->x[c]);
        double score = fraction * (typical + fabs(program->gain[c]));
        if (program->fixed[c] != MG_FREE || fraction <= WHOLE || score <= most) continue;
        most = score;
        chosen = c;
    }
    return chosen;
}

/* Moving a column off its bound costs its reduced gain, which may be more than the gap allows. */
static void fix_by_reduced_gains(tree *t, double bound)
{
    const mg_lazy_lp *program = t->program;
    for (int c = 0; c < program->column_count; c++)
        if (program->fixed[c] == MG_FREE &&
            bound - fabs(program->reduced[c]) < t->incumbent->best->score)
            fix(t, c, program->reduced[c] > 0, -INFINITY);
}

/* Sets *column to the one to branch on, or to -1 if the node is done with. */
static margent_error solve_node(tree *t, bool at_root, int *column)
{
    mg_incumbent *incumbent = t->incumbent;
    t->program->pruned_at = INFINITY;
    for (double former = INFINITY;;) {
        double bound;
        *column = -1;
        MG_TRY(mg_lazy_lp_solve(t->ctx, t->program, &bound, &incumbent->stopped));
        incumbent->rounds++;
        bound += t->cuts->ising.constant;
        t->node = fmin(t->node, bound);
        if (is_beaten(t, t->node)) return MARGENT_OK;
        int rows = t->program->row_count;
        MG_TRY(mg_round_cut(t->ctx, &t->cuts->ising.graph, t->program->x, incumbent->trial));
        mg_offer_trial(incumbent);
        MG_TRY(mg_add_cycles(t->ctx, t->cuts));
        incumbent->stopped |= mg_should_stop(t->ctx);
        if (is_beaten(t, t->node) || incumbent->stopped) return MARGENT_OK;
        fix_by_reduced_gains(t, bound);
        *column = choose_column(t);
        double enough =
            (at_root ? TAILING_OFF_AT_ROOT : TAILING_OFF) * (bound - incumbent->best->score);
        if (rows == t->program->row_count || (*column >= 0 && former - bound < enough))
            return MARGENT_OK;
        former = bound;
    }
}

/* What the simplex method's tolerance leaves between a closed node and the incumbent would swamp
 * the excess of a certificate for one person in billions. */
static margent_error polish_node(tree *t)
{
    double score = t->incumbent->best->score, bound;
    if (!(t->node - score > LAST_DIGITS * (1 + fabs(score)))) return MARGENT_OK;
    bool stopped = false;
    t->program->finely = true;
    margent_error err = mg_lazy_lp_solve(t->ctx, t->program, &bound, &stopped);
    t->program->finely = false;
    /* So finely, rounding alone can make a program seem infeasible. */
    if (!err && isfinite(bound)) t->node = fmin(t->node, bound + t->cuts->ising.constant);
    return err;
}

/* Moves to the deepest side that has not been searched. False if there is none. */
static bool backtrack(tree *t)
{
    t->closed = fmax(t->closed, t->node);
    t->node = -INFINITY;
    for (; t->depth; t->depth--) {
        fixing *last = &t->trail[t->depth - 1];
        if (!t->incumbent->stopped && !is_beaten(t, last->other_side)) {
            t->node = last->other_side;
            last->other_side = -INFINITY;
            mg_lazy_lp_fix(t->program, last->column, !t->program->fixed[last->column]);
            return true;
        }
        t->closed = fmax(t->closed, last->other_side);
        mg_lazy_lp_fix(t->program, last->column, MG_FREE);
    }
    return false;
}

static double overall_bound(const tree *t)
{
    double bound = fmax(t->incumbent->best->score, fmax(t->closed, t->node));
    for (int i = 0; i < t->depth; i++) bound = fmax(bound, t->trail[i].other_side);
    return bound;
}

margent_error mg_branch_on_edges(margent_context *ctx, mg_cut_program *cuts,
                                 mg_incumbent *incumbent)
{
    MG_TRY(fix_persistent_edges(ctx, cuts));
    mg_pool pool = {0};
    mg_best *best = incumbent->best;
    tree t = {ctx,
              cuts,
              &cuts->program,
              incumbent,
              .node = best->bound,
              .closed = -INFINITY,
              .trail = MG_NEW(&pool, fixing, cuts->program.column_count)};
    margent_error err = mg_pool_check(ctx, &pool);
    for (bool more = !err, at_root = true; more; at_root = false) {
        int column;
        err = solve_node(&t, at_root, &column);
        if (!err && column < 0 && !incumbent->stopped) err = polish_node(&t);
        incumbent->stopped |=
            err || mg_progress(ctx, "branch and cut", best->score, overall_bound(&t), NAN);
        if (column >= 0 && !incumbent->stopped)
            fix(&t, column, t.program->x[column] > 0.5, t.node);
        else
            more = backtrack(&t);
    }
    if (!err) best->bound = overall_bound(&t);
    mg_pool_free(&pool);
    return err;
}
