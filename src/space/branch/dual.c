#include "space/branch/dual.h"

#include <math.h>
#include <string.h>

#include "base/vector.h"
#include "network/reduce/reduce.h"

static const double LINK_COST = 25, CELL_COST = 0.7; /* nanoseconds in a sweep */
static const double ROUNDING = 1e-9;
enum { MOST_CLIMBS = 8, LONG_ROW = 8 };

margent_error mg_dual_link(margent_context *ctx, mg_pool *pool, mg_dual *dual)
{
    const mg_layout *layout = &dual->network.layout;
    size_t n = (size_t)layout->variable_count, largest = mg_largest_table(layout);
    size_t *next = dual->first_link = MG_NEW(pool, size_t, n + 2);
    dual->links = MG_NEW(pool, mg_link, layout->scope_length - n);
    dual->belief = MG_NEW(pool, double, mg_state_count(layout));
    dual->best = MG_NEW(pool, int, n);
    dual->trial = MG_NEW(pool, int, n);
    dual->before = MG_NEW(pool, double, largest);
    dual->after = MG_NEW(pool, double, largest);
    dual->merit = MG_NEW(pool, double, largest);
    MG_TRY(mg_pool_check(ctx, pool));
    dual->bound = INFINITY;
    dual->score = -INFINITY;

    for (size_t i = n; i < layout->scope_length; i++) next[layout->scopes[i] + 2]++;
    for (size_t v = 0; v < n; v++) next[v + 2] += next[v + 1];
    double *shift = dual->shifts;
    for (int t = layout->variable_count; t < layout->table_count; t++) {
        const mg_table *table = &layout->tables[t];
        mg_link link = {dual->network.log + table->first_cell, .end = shift,
                        .scope = mg_scope(layout, t), .arity = table->arity, .outer = 1};
        for (int i = 0; i < link.arity; i++) link.end += layout->states[link.scope[i]];
        for (; link.place < link.arity; link.place++) {
            int v = link.scope[link.place];
            link.shift = shift;
            link.inner = mg_stride(layout, t, link.place);
            dual->links[next[v + 1]++] = link;
            link.outer *= (size_t)layout->states[v];
            shift += layout->states[v];
        }
        dual->cost += link.arity * (LINK_COST + CELL_COST * (double)table->cell_count);
    }
    return MARGENT_OK;
}

/* For each cell of a table over these variables, the sum of their shifts, which end at `end`. */
static inline const double *sum_shifts(const int *states, const int *scope, int count,
                                       const double *end, double *sums)
{
    static const double NONE = 0;
    if (count == 0) return &NONE;
    size_t filled = (size_t)states[scope[count - 1]];
    const double *shift = end - filled, *known = shift;
    for (int i = count - 2; i >= 0; i--) {
        size_t size = (size_t)states[scope[i]];
        shift -= size;
        for (size_t s = size; s-- > 0;) {
            double term = shift[s], *row = sums + s * filled;
#pragma omp simd
            for (size_t c = 0; c < filled; c++) row[c] = known[c] + term;
        }
        known = sums;
        filled *= size;
    }
    return known;
}

static inline const double *shifts_before(const mg_dual *dual, const mg_link *link)
{
    return sum_shifts(dual->network.layout.states, link->scope, link->place, link->shift,
                      dual->before);
}

static inline const double *shifts_after(const mg_dual *dual, const mg_link *link)
{
    return sum_shifts(dual->network.layout.states, link->scope + link->place + 1,
                      link->arity - link->place - 1, link->end, dual->after);
}

static inline double larger(double a, double b)
{
    return a > b ? a : b;
}

/* Of a[i * stride] + b[i]. Two running maxima hide each other's latency. */
static inline double largest_sum(const double *a, size_t stride, const double *b, size_t count)
{
    double most = a[0] + b[0], other = a[(count - 1) * stride] + b[count - 1];
    for (size_t i = 1; i + 1 < count; i += 2) {
        most = larger(most, a[i * stride] + b[i]);
        other = larger(other, a[(i + 1) * stride] + b[i + 1]);
    }
    return larger(most, other);
}

/* Moves all that the table can give to the variable: each state's best shifted cell becomes 0. */
__attribute__((always_inline)) static inline void collect(const mg_dual *dual, const mg_link *link,
                                                          size_t states)
{
    const double *cells = link->cells;
    double *restrict shift = link->shift;
    if (link->outer * link->inner == 2 && states == 2) {
        const double *other = link->place ? shift - 2 : shift + 2;
        shift[0] = -larger(cells[0] + other[0], cells[link->outer] + other[1]);
        shift[1] = -larger(cells[link->inner] + other[0], cells[3] + other[1]);
        return;
    }
    const double *before = shifts_before(dual, link), *after = shifts_after(dual, link);
    size_t width = states * link->inner;
    if (link->outer > 1) {
        double *restrict most = dual->merit;
        if (width < LONG_ROW) {
            for (size_t c = 0; c < width; c++)
                most[c] = largest_sum(cells + c, width, before, link->outer);
        } else {
            for (size_t c = 0; c < width; c++) most[c] = before[0] + cells[c];
            for (size_t o = 1; o < link->outer; o++) {
                double sum = before[o];
                if (sum == -INFINITY) continue;
                for (size_t c = 0; c < width; c++)
                    most[c] = larger(most[c], sum + cells[o * width + c]);
            }
        }
        cells = most;
    }
    for (size_t s = 0; s < states; s++)
        shift[s] = -largest_sum(cells + s * link->inner, 1, after, link->inner);
}

static void rule_out(mg_dual *dual, int v, size_t state)
{
    mg_own_table(dual, v)[state] = mg_belief(dual, v)[state] = -INFINITY;
    for (size_t l = dual->first_link[v]; l < dual->first_link[v + 1]; l++)
        dual->links[l].shift[state] = -INFINITY;
}

/* Collects from the tables that the sweep has met, and shares out among those that it will meet
 * again. Drops the states that lie `gap` or more below the best, and returns the best's rest. */
__attribute__((always_inline)) static inline double visit(mg_dual *dual, int v, size_t states,
                                                          bool forwards, double gap)
{
    const mg_link *first = dual->links + dual->first_link[v];
    const mg_link *end = dual->links + dual->first_link[v + 1];
    double *own = mg_own_table(dual, v), *belief = mg_belief(dual, v);
    long ahead = 0;
    for (size_t s = 0; s < states; s++) belief[s] = own[s];
    for (const mg_link *link = first; link < end; link++) {
        if (link->place != (forwards ? 0 : link->arity - 1)) collect(dual, link, states);
        ahead += link->place != (forwards ? link->arity - 1 : 0);
        for (size_t s = 0; s < states; s++) belief[s] -= link->shift[s];
    }
    double most = -INFINITY;
    for (size_t s = 0; s < states; s++)
        if (own[s] > -INFINITY) most = larger(most, belief[s]);
    if (most == -INFINITY) return most;

    long shares = 2 * ahead > end - first ? ahead : end - first - ahead;
    double share = shares ? 1 / (double)shares : 0;
    for (const mg_link *link = first; link < end; link++)
        if (link->place != (forwards ? link->arity - 1 : 0))
            for (size_t s = 0; s < states; s++) link->shift[s] += share * belief[s];
    for (size_t s = 0; s < states; s++) {
        belief[s] -= most;
        if (own[s] == -INFINITY || belief[s] <= -gap) rule_out(dual, v, s);
    }
    return most * (1 - (double)ahead * share);
}

/* A pass leaves every table with a maximum of 0, so the bound is what the variables keep. */
MG_VECTORISED static double pass(mg_dual *dual, bool forwards, double gap)
{
    const mg_layout *layout = &dual->network.layout;
    double bound = 0;
    for (int i = 0; i < layout->variable_count && bound > -INFINITY; i++) {
        int v = forwards ? i : layout->variable_count - 1 - i;
        size_t states = (size_t)layout->states[v];
        /* The constant lets the compiler unroll the commonest case. */
        bound +=
            states == 2 ? visit(dual, v, 2, forwards, gap) : visit(dual, v, states, forwards, gap);
    }
    return bound;
}

void mg_dual_sweep(mg_dual *dual, double floor)
{
    for (int turn = 0; turn < 2 && dual->bound > floor; turn++)
        dual->bound = pass(dual, turn == 0, dual->bound - floor);
}

static inline size_t cell_within(const int *states, const int *scope, int count,
                                 const int *assignment)
{
    size_t cell = 0;
    for (int i = 0; i < count; i++)
        cell = cell * (size_t)states[scope[i]] + (size_t)assignment[scope[i]];
    return cell;
}

/* The best state given the trial's earlier ones, and its later ones too if it is `complete`. */
static int best_state(mg_dual *dual, int v, bool complete)
{
    const int *sizes = dual->network.layout.states, *trial = dual->trial;
    size_t states = (size_t)sizes[v];
    double *restrict merit = dual->merit;
    memcpy(merit, mg_own_table(dual, v), states * sizeof *merit);
    for (size_t l = dual->first_link[v]; l < dual->first_link[v + 1]; l++) {
        const mg_link *link = &dual->links[l];
        const double *rows = link->cells + cell_within(sizes, link->scope, link->place, trial) *
                                               states * link->inner;
        if (complete || link->inner == 1) {
            rows += cell_within(sizes, link->scope + link->place + 1, link->arity - link->place - 1,
                                trial);
            for (size_t s = 0; s < states; s++) merit[s] += rows[s * link->inner];
        } else {
            const double *after = shifts_after(dual, link);
            for (size_t s = 0; s < states; s++)
                merit[s] += largest_sum(rows + s * link->inner, 1, after, link->inner);
        }
    }
    int best = complete ? trial[v] : 0;
    for (int s = 0; s < sizes[v]; s++)
        if (merit[s] > merit[best]) best = s;
    return merit[best] > -INFINITY ? best : -1;
}

void mg_dual_offer_trial(mg_dual *dual, double score)
{
    if (!(score > dual->score)) return;
    dual->score = score;
    memcpy(dual->best, dual->trial, (size_t)dual->network.layout.variable_count * sizeof(int));
}

void mg_dual_round(mg_dual *dual)
{
    const mg_layout *layout = &dual->network.layout;
    for (int v = 0; v < layout->variable_count; v++)
        if ((dual->trial[v] = best_state(dual, v, false)) < 0) return;
    for (int climb = 0, changes = 1; changes && climb < MOST_CLIMBS; climb++) {
        changes = 0;
        for (int v = 0; v < layout->variable_count; v++) {
            int state = best_state(dual, v, true);
            changes += state != dual->trial[v];
            dual->trial[v] = state;
        }
    }
    mg_dual_offer_trial(dual, mg_score(layout, dual->network.log, dual->trial));
}

/* The least by which state `top` beats another in the table, over the cells that are left. */
static double least_lead(const mg_dual *dual, const mg_link *link, size_t states, size_t top,
                         size_t other)
{
    const double *before = shifts_before(dual, link), *after = shifts_after(dual, link);
    double least = INFINITY;
    for (size_t o = 0; o < link->outer; o++) {
        if (before[o] == -INFINITY) continue;
        const double *own = link->cells + (o * states + other) * link->inner;
        const double *rival = link->cells + (o * states + top) * link->inner;
        for (size_t i = 0; i < link->inner; i++)
            if (own[i] + after[i] > -INFINITY && rival[i] - own[i] < least)
                least = rival[i] - own[i];
    }
    return least;
}

/* The beliefs are about the most that the lead can be, so most states are let off early. */
static bool dominates(const mg_dual *dual, int v, size_t top, size_t other)
{
    size_t states = (size_t)dual->network.layout.states[v];
    double lead = mg_own_table(dual, v)[top] - mg_own_table(dual, v)[other];
    double hope = ROUNDING - mg_belief(dual, v)[other];
    for (size_t l = dual->first_link[v]; l < dual->first_link[v + 1]; l++) {
        const mg_link *link = &dual->links[l];
        double least = least_lead(dual, link, states, top, other);
        lead += least;
        hope -= larger(0, link->shift[other] - link->shift[top] - least);
        if (hope < 0) return false;
    }
    return lead >= 0;
}

void mg_dual_drop_dominated(mg_dual *dual)
{
    const mg_layout *layout = &dual->network.layout;
    for (int v = 0; v < layout->variable_count; v++) {
        size_t top = (size_t)mg_favourite(dual, v);
        for (size_t s = 0; s < (size_t)layout->states[v]; s++)
            if (s != top && mg_own_table(dual, v)[s] > -INFINITY && dominates(dual, v, top, s))
                rule_out(dual, v, s);
    }
}
