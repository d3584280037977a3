/* GLPK's branch and bound goes first, as it is good at finding solutions. If it claims to have
 * finished, a depth-first search of our own repeats the proof: weak duality bounds each node, and
 * Farkas's lemma shows one empty. */
#include "task/populate/integer.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/sum.h"

static const double ROUNDING = 64 * DBL_EPSILON, WHOLE = 1e-6, LP_TOLERANCE = 1e-9;
static const double CLOSED = 1e-7;    /* a node this near to the cutoff, relatively, is left */
static const double GRID = 3600;      /* costs that are multiples of 1 / GRID have a common step */
static const double MOST_BLUR = 0.01; /* beyond this, a fraction could pass for whole */
enum { MOST_DEPTH = 2000 };

typedef struct term {
    int row;
    double value;
} term;

typedef struct column {
    double cost, low, high;
    bool whole;
    size_t first, end;        /* of its terms */
    double gain[2], tries[2]; /* pseudocosts of branching down and up */
} column;

struct mg_integer_program {
    margent_context *ctx;
    margent_error err;
    mg_lp *lp;
    int row_count, column_count;
    column *columns;
    term *terms;
    size_t term_count, column_capacity, term_capacity;
    double *rhs, *duals, *best;
    mg_integer_search search;
    double step; /* of the cost between solutions, or 0 */
    double blur; /* of a value, by rounding: values are sums of the right-hand sides */
    double nodes_left;
    bool found;
    mg_pool pool;
};

margent_error mg_integer_new(margent_context *ctx, size_t most_rows, mg_integer_program **program)
{
    mg_integer_program *m = *program = calloc(1, sizeof *m);
    if (!m) return mg_out_of_memory(ctx);
    m->ctx = ctx;
    m->rhs = MG_NEW(&m->pool, double, most_rows);
    m->duals = MG_NEW(&m->pool, double, most_rows);
    MG_TRY(mg_pool_check(ctx, &m->pool));
    return mg_lp_new(ctx, &m->lp);
}

void mg_integer_free(mg_integer_program *program)
{
    if (!program) return;
    mg_lp_free(program->lp);
    free(program->columns);
    free(program->terms);
    mg_pool_free(&program->pool);
    free(program);
}

int mg_integer_add_row(mg_integer_program *program)
{
    program->row_count++;
    return mg_lp_add_row(program->lp, 0, 0, 0, NULL, NULL);
}

void mg_integer_set_row(mg_integer_program *program, int row, double value)
{
    program->rhs[row] = value;
    mg_lp_set_row_bounds(program->lp, row, value, value);
}

int mg_integer_add_column(mg_integer_program *program, double cost, double most, bool whole,
                          int count, const int *rows, const double *values)
{
    mg_integer_program *m = program;
    int j = m->column_count++;
    size_t end = m->term_count + (size_t)count;
    if (!m->err) m->err = MG_RESERVE(m->ctx, m->columns, m->column_capacity, (size_t)j + 1);
    if (!m->err) m->err = MG_RESERVE(m->ctx, m->terms, m->term_capacity, end);
    if (m->err) return j;
    m->columns[j] = (column){cost, 0, most, whole, m->term_count, .end = end};
    for (int i = 0; i < count; i++) m->terms[m->term_count++] = (term){rows[i], values[i]};
    mg_lp_add_column(m->lp, cost, 0, most, count, rows, values);
    if (whole) mg_lp_set_integer(m->lp, j);
    return j;
}

/* The greatest common divisor of the costs. */
static double common_step(const mg_integer_program *m)
{
    double step = 0;
    for (int j = 0; j < m->column_count; j++) {
        double cost = GRID * fabs(m->columns[j].cost), other = round(cost);
        if (fabs(cost - other) > 1e-12 * cost || (cost > 0 && !m->columns[j].whole)) return 0;
        while (other > 0) {
            double rest = fmod(step, other);
            step = other;
            other = rest;
        }
    }
    return step / GRID;
}

/* The least of (charge c - A'y) . x + y . b within the columns' bounds, for y = sign * duals. A
 * reduced cost that is only rounding counts as such, and not times a range of billions. A proof
 * that there is no solution, with a charge of 0, gets no such allowance. */
static double lagrangian(const mg_integer_program *m, double charge, double sign)
{
    mg_sum sum = {0};
    double noise = 0, size = 0;
    for (int r = 0; r < m->row_count; r++) {
        mg_sum_add_product(&sum, sign * m->duals[r], m->rhs[r]);
        noise = fmax(noise, ROUNDING * fabs(m->duals[r]));
    }
    for (int j = 0; j < m->column_count; j++) {
        const column *c = &m->columns[j];
        mg_sum cost = {.rounded = charge * c->cost};
        for (size_t t = c->first; t < c->end; t++)
            mg_sum_add_product(&cost, -sign * m->duals[m->terms[t].row], m->terms[t].value);
        double reduced = mg_sum_value(cost);
        bool level = charge != 0 && fabs(reduced) <= noise;
        double x = level ? mg_lp_value(m->lp, j) : reduced > 0 ? c->low : c->high;
        mg_sum_add_product(&sum, cost.rounded, x);
        mg_sum_add(&sum, cost.lost * x);
        size += level;
    }
    return mg_sum_value(sum) - noise * (1 + size);
}

/* Solves the relaxation. `bound` is what its duals prove, without the offset. A miss that proves
 * nothing is the rounding of the values, and is let pass in a second try. */
static margent_error relax(mg_integer_program *m, bool *solved, double *bound)
{
    mg_lp_settings settings = m->search.settings;
    mg_lp_outcome outcome = MG_LP_INFEASIBLE;
    settings.tolerance = LP_TOLERANCE;
    *bound = -INFINITY;
    for (int turn = 0; turn < 2 && outcome == MG_LP_INFEASIBLE && *bound < INFINITY; turn++) {
        settings.most_miss = turn ? m->blur : 0;
        MG_TRY(mg_lp_solve(m->ctx, m->lp, settings, &outcome));
        if (outcome == MG_LP_INFEASIBLE && mg_lp_farkas(m->lp, m->duals) &&
            (lagrangian(m, 0, 1) > 0 || lagrangian(m, 0, -1) > 0))
            *bound = INFINITY;
    }
    *solved = outcome == MG_LP_OPTIMAL;
    for (int r = 0; *solved && r < m->row_count; r++) m->duals[r] = mg_lp_dual(m->lp, r);
    if (*solved) *bound = lagrangian(m, 1, 1);
    return MARGENT_OK;
}

static double full_bound(const mg_integer_program *m, double bound)
{
    if (m->step > 0)
        bound = fmax(bound, m->step * ceil((bound - 1e-10 * fabs(bound)) / m->step - WHOLE));
    return bound + m->search.offset;
}

static bool is_closed(const mg_integer_program *m, double bound)
{
    return (m->found && m->search.settings.first_solution) ||
           full_bound(m, bound) + m->search.gap >= (1 - CLOSED) * m->search.cutoff;
}

static double solution_value(const mg_integer_program *m, int j)
{
    double value = mg_lp_value(m->lp, j);
    return m->columns[j].whole ? round(value) : value;
}

/* GLPK lets a value pass a bound by a share of it, which in billions may be whole people. */
static void keep_if_better(mg_integer_program *m)
{
    double cost = m->search.offset;
    for (int j = 0; j < m->column_count; j++) {
        const column *c = &m->columns[j];
        double value = solution_value(m, j);
        if (value < c->low - m->blur || value > c->high + m->blur) return;
        cost += c->cost * value;
    }
    if (!(cost < m->search.cutoff)) return;
    for (int j = 0; j < m->column_count; j++) m->best[j] = solution_value(m, j);
    m->search.cutoff = cost;
    m->found = true;
}

/* By the product of the pseudocosts, where an untried direction comes first. -1 if all is whole. */
static int choose_column(const mg_integer_program *m)
{
    int chosen = -1;
    double most = 0;
    for (int j = 0; j < m->column_count; j++) {
        const column *c = &m->columns[j];
        double value = mg_lp_value(m->lp, j), part = value - floor(value), score = 1;
        /* To branch on a value that GLPK let pass its bound would change nothing. */
        double blur = value < c->low || value > c->high ? MOST_BLUR : m->blur;
        if (!c->whole || fabs(value - round(value)) <= blur) continue;
        for (int up = 0; up < 2; up++)
            score *= (up ? 1 - part : part) *
                     (c->tries[up] > 0 ? 1e-6 + c->gain[up] / c->tries[up] : 1 + fabs(c->cost));
        if (score <= most && !m->search.settings.last_first) continue;
        most = score;
        chosen = j;
    }
    return chosen;
}

static void confine(mg_integer_program *m, int j, double low, double high)
{
    m->columns[j].low = low;
    m->columns[j].high = high;
    mg_lp_set_column_bounds(m->lp, j, low, high);
}

/* The node's relaxation has just been solved. Raises *bound to the least of its leaves'. */
static margent_error branch(mg_integer_program *m, int depth,
                            double *bound) // NOLINT(misc-no-recursion)
{
    if (is_closed(m, *bound)) return MARGENT_OK;
    int j = choose_column(m);
    if (j < 0) keep_if_better(m);
    if (j < 0 || depth == MOST_DEPTH) return MARGENT_OK;
    column *c = &m->columns[j];
    double value = mg_lp_value(m->lp, j), low = c->low, high = c->high, least = INFINITY;
    for (int turn = 0; turn < 2; turn++) {
        if (is_closed(m, *bound) || m->nodes_left-- <= 0 || mg_should_stop(m->ctx))
            return MARGENT_OK;
        bool up = (round(value) > value) != turn, solved;
        double child, end = up ? ceil(value) : floor(value);
        confine(m, j, up ? end : low, up ? high : end);
        MG_TRY(relax(m, &solved, &child));
        child = fmax(child, *bound);
        c->gain[up] += isinf(child) ? 1 + fabs(c->cost) : (child - *bound) / fabs(end - value);
        c->tries[up]++;
        if (solved) MG_TRY(branch(m, depth + 1, &child));
        confine(m, j, low, high);
        least = fmin(least, child);
    }
    *bound = least;
    return MARGENT_OK;
}

static margent_error find_and_prove(mg_integer_program *m, double *bound)
{
    bool solved;
    mg_lp_outcome outcome;
    MG_TRY(relax(m, &solved, bound));
    if (!solved || is_closed(m, *bound)) return MARGENT_OK;
    MG_TRY(mg_lp_solve_integer(m->ctx, m->lp, m->search.settings, &outcome));
    if (outcome == MG_LP_OPTIMAL || outcome == MG_LP_FEASIBLE) keep_if_better(m);
    if (outcome == MG_LP_FEASIBLE || outcome == MG_LP_STOPPED || is_closed(m, *bound))
        return MARGENT_OK;
    MG_TRY(relax(m, &solved, bound));
    return solved ? branch(m, 0, bound) : MARGENT_OK;
}

margent_error mg_integer_solve(mg_integer_program *program, mg_integer_search search,
                               const double **solution, double *bound)
{
    MG_TRY(program->err);
    program->best = MG_NEW(&program->pool, double, (size_t)program->column_count);
    MG_TRY(mg_pool_check(program->ctx, &program->pool));
    program->search = search;
    double largest = 0;
    for (int r = 0; r < program->row_count; r++) largest = fmax(largest, fabs(program->rhs[r]));
    program->blur = fmin(WHOLE + ROUNDING * largest, MOST_BLUR);
    program->step = search.settings.first_solution ? 0 : common_step(program);
    program->nodes_left = search.settings.most_iterations;
    MG_TRY(find_and_prove(program, bound));
    *bound = full_bound(program, *bound);
    *solution = program->found ? program->best : NULL;
    return MARGENT_OK;
}
