#include "space/branch/tree.h"

#include <math.h>

static const double WHOLE = 1e-7, LAST_DIGITS = 1e-14;
/* Below the root, cutting ends when a round closes less than this share of the node's gap. */
static const double TAILING_OFF = 0.1, TAILING_OFF_AT_ROOT = 0.002;

typedef struct fixing {
    int column;
    double other_side; /* a bound on it; -INFINITY if it needs no search */
} fixing;

typedef struct tree {
    margent_context *ctx;
    const mg_branching *branching;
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
    for (int c = 0; c < t->branching->columns; c++)
        typical += fabs(program->gain[c]) / t->branching->columns;
    for (int c = 0; c < t->branching->columns; c++) {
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
    for (int c = 0; c < t->branching->columns; c++)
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
        bound += t->branching->constant;
        t->node = fmin(t->node, bound);
        if (is_beaten(t, t->node)) return MARGENT_OK;
        int rows = t->program->row_count;
        MG_TRY(t->branching->examine(t->ctx, incumbent, t->branching->state));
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
    if (!err && isfinite(bound)) t->node = fmin(t->node, bound + t->branching->constant);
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

margent_error mg_branch(margent_context *ctx, const mg_branching *branching,
                        mg_incumbent *incumbent)
{
    mg_pool pool = {0};
    mg_best *best = incumbent->best;
    tree t = {ctx,
              branching,
              branching->program,
              incumbent,
              .node = best->bound,
              .closed = -INFINITY,
              .trail = MG_NEW(&pool, fixing, branching->columns)};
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
