/* Depth-first branch and bound on states. Each node is a network of its own (split.h), so it
 * shrinks on the way down, and falls into parts that are solved one by one.
 *
 * Scores up to a `floor` are of no use to the caller. The functions that take one improve the
 * dual's best assignment, and give a bound on the assignments that beat both that and the floor. */
#include <math.h>
#include <string.h>

#include "base/stop.h"
#include "network/elimination/order.h"
#include "network/reduce/reduce.h"
#include "space/branch/searches.h"
#include "space/branch/split.h"
#include "space/tree/exact.h"

/* A gap below the first is closed. Sweeps still narrow it to the second while they can, since what
 * is left would swamp the excess of a certificate for one person in billions. */
static const double CLOSED = 1e-10, LAST_DIGITS = 1e-14;
/* Sweeps go on while so many like the last would close the gap. */
static const double HORIZON = 4, HORIZON_AT_TOP = 50;
static const double POLL_COST = 1e6;    /* nanoseconds between polls */
static const double TREE_CELL_COST = 2; /* nanoseconds, for a junction tree that is used once */
/* Nanoseconds of work before an order is sought, for each variable of each table. */
static const double COST_BEFORE_ORDER = 1500;
/* What a node holds while the search is below it. The least keeps the recursion shallow. */
static const double BYTES_PER_COST = 8, LEAST_BYTES = 0x1p18, MOST_HELD = 0x1p28;
/* The first floor that is aspired to lies this part of the gap below the bound; the next, further.
 */
static const double FIRST_FALL = 12, GROWTH = 1.5;
enum { SWEEPS_FOR_ASPIRATION = 1000, MANY_STATES = 10 };

typedef struct search {
    margent_context *ctx;
    mg_factors factors;
    double *dead_ends;      /* per variable of the whole network, the branches it closed at once */
    double room;            /* bytes that more nodes may hold */
    double work, next_poll; /* estimated nanoseconds */
    double allowance;       /* ... that branching may still take */
    bool stopped;

    /* The outermost part that is branched on, or NULL, and its junction tree once that is cheaper.
     */
    const mg_dual *top;
    double top_began, next_order;
    double aspiration_ends; /* the work at which a guess is given up; INFINITY if there is none */
    mg_oracle *tree;

    /* For reports of progress: what the rest of the network adds to the top part's score and bound,
     * and the whole network's bound. */
    double rest_score, rest_bound, upper;
} search;

/* A variable, and the range of its states that is tried first. */
typedef struct decision {
    int variable, low, high;
} decision;

static bool must_unwind(const search *s)
{
    return s->stopped || s->tree || s->work > s->aspiration_ends || (s->top && s->allowance < 0);
}

static void spend(search *s, double nanoseconds)
{
    s->work += nanoseconds;
    if (s->top) s->allowance -= nanoseconds;
    if (s->work < s->next_poll || s->stopped) return;
    s->next_poll = s->work + POLL_COST;
    double lower = s->top ? s->rest_score + s->top->score : NAN;
    s->stopped =
        mg_progress(s->ctx, "branch and cut", isfinite(lower) ? lower : NAN, s->upper, NAN);
}

static double gap_of(const mg_dual *dual, double floor)
{
    return dual->bound - fmax(floor, dual->score);
}

/* Lowers the bound and rules out states while that pays. Returns whether a gap is left. */
static bool descend(search *s, mg_dual *dual, double floor, bool rounding)
{
    double horizon = s->top ? HORIZON : HORIZON_AT_TOP, first = 0;
    for (unsigned sweeps = 1, more = true; more; sweeps++) {
        double former = dual->bound;
        mg_dual_sweep(dual, fmax(floor, dual->score));
        spend(s, dual->cost);
        double gap = gap_of(dual, floor);
        if (!(gap > LAST_DIGITS * (1 + fabs(dual->bound)))) return false;
        if (sweeps == 1) first = dual->bound;
        /* Until an assignment is known, the gap is guessed from the fall so far. */
        if (gap == INFINITY) gap = CLOSED + 4 * (first - dual->bound);
        more = (former - dual->bound) * horizon > gap && !must_unwind(s);
        bool doubled = !(sweeps & (sweeps - 1));
        if (!rounding || (more && (s->top || !doubled))) continue;
        mg_dual_round(dual);
        spend(s, dual->cost);
    }
    if (gap_of(dual, floor) <= CLOSED) return false;
    mg_dual_drop_dominated(dual);
    spend(s, dual->cost);
    return true;
}

margent_error mg_open_tree_within(margent_context *ctx, const mg_layout *layout, double nanoseconds,
                                  mg_oracle **tree)
{
    mg_elimination order = {0};
    margent_error err = mg_find_order(ctx, layout, nanoseconds / TREE_CELL_COST, &order);
    if (!err && order.complete)
        err = mg_exact_oracle_new(ctx, layout, NULL, MARGENT_INFERENCE_JUNCTION_TREE, tree);
    mg_elimination_free(&order);
    bool too_large = err == MARGENT_ERROR_TOO_WIDE || err == MARGENT_ERROR_MEMORY;
    return too_large ? MARGENT_OK : mg_unless_stopped(err);
}

/* Whenever the work on the top part has tripled, looks for a junction tree that costs about as
 * much again. */
static margent_error consider_tree(search *s)
{
    double spent = s->work - s->top_began;
    if (spent < s->next_order || must_unwind(s)) return MARGENT_OK;
    s->next_order = 3 * spent;
    return mg_open_tree_within(s->ctx, &s->top->network.layout, 2 * spent, &s->tree);
}

static margent_error use_tree(search *s, mg_dual *dual, double *bound)
{
    mg_best best = {.assignment = dual->trial};
    margent_error err = s->tree->ops->maximise(s->ctx, s->tree, dual->network.log, &best);
    if (err) return mg_unless_stopped(err);
    *bound = best.score;
    mg_dual_offer_trial(dual, best.score);
    return MARGENT_OK;
}

static int live_states(const mg_dual *dual, int v)
{
    int live = 0;
    for (int state = 0; state < dual->network.layout.states[v]; state++)
        live += mg_own_table(dual, v)[state] > -INFINITY;
    return live;
}

/* One with many tables, few states, and a record of dead ends. */
static int choose_variable(const search *s, const mg_part *part)
{
    const mg_dual *dual = &part->dual;
    int chosen = 0;
    double most = 0;
    for (int v = 0; v < dual->network.layout.variable_count; v++) {
        int live = live_states(dual, v);
        double degree = (double)(dual->first_link[v + 1] - dual->first_link[v]);
        double merit = live > 1 ? degree * sqrt(1 + s->dead_ends[part->origin[v]]) / live : 0;
        if (merit <= most) continue;
        most = merit;
        chosen = v;
    }
    return chosen;
}

/* The most believed state, or the half of many states that it is in. */
static decision decide(const mg_dual *dual, int v)
{
    int favourite = mg_favourite(dual, v), live = live_states(dual, v), middle = 0;
    if (live <= MANY_STATES) return (decision){v, favourite, favourite};
    for (int seen = 0; seen < live / 2; middle++) seen += mg_own_table(dual, v)[middle] > -INFINITY;
    return favourite < middle ? (decision){v, 0, middle - 1}
                              : (decision){v, middle, dual->network.layout.states[v] - 1};
}

static void apply(mg_dual *dual, decision d, bool taken)
{
    for (int state = 0; state < dual->network.layout.states[d.variable]; state++)
        if ((state >= d.low && state <= d.high) != taken)
            mg_own_table(dual, d.variable)[state] = -INFINITY;
}

static margent_error solve_parts(search *s, mg_part *whole, double floor, double *bound);

/* Searches where all of some decisions are taken, and then where each is the first that is not.
 * There is one decision until the nodes above have used up their room. From then on they cover an
 * eighth of the variables, so that all the nodes below hold only a few times as much as this one.
 */
// NOLINTNEXTLINE(misc-no-recursion): `room` limits the depth
static margent_error branch(search *s, mg_part *part, double floor, double *bound)
{
    mg_dual *dual = &part->dual;
    int n = dual->network.layout.variable_count, most = s->room > 0 ? 1 : 1 + n / 8, count = 0;
    size_t state_count = mg_state_count(&dual->network.layout);
    double above = dual->bound, room = s->room;
    mg_pool pool = {0};
    const double *own = MG_COPY(&pool, double, dual->network.log, state_count);
    const double *belief = MG_COPY(&pool, double, dual->belief, state_count);
    const double *shifts = MG_COPY(&pool, double, dual->shifts, dual->shift_count);
    decision *decisions = MG_NEW(&pool, decision, most);
    margent_error err;
    MG_CHECK(mg_pool_check(s->ctx, &pool));
    for (int i = 0, first = choose_variable(s, part); i < n && count < most; i++)
        if (live_states(dual, (first + i) % n) > 1)
            decisions[count++] = decide(dual, (first + i) % n);

    s->room -= fmax(LEAST_BYTES, BYTES_PER_COST * dual->cost);
    *bound = -INFINITY;
    for (int taken = count; taken >= 0; taken--) {
        MG_CHECK(consider_tree(s));
        if (must_unwind(s)) {
            *bound = above;
            break;
        }
        for (int i = 0; i <= taken && i < count; i++) apply(dual, decisions[i], i < taken);
        bool open = descend(s, dual, floor, false);
        double below = fmin(dual->bound, above);
        if (open) MG_CHECK(solve_parts(s, part, floor, &below));
        s->dead_ends[part->origin[decisions[0].variable]] += !open;
        *bound = fmax(*bound, below);
        memcpy(dual->network.log, own, state_count * sizeof *own);
        memcpy(dual->belief, belief, state_count * sizeof *belief);
        memcpy(dual->shifts, shifts, dual->shift_count * sizeof *shifts);
        dual->bound = above;
    }
done:
    s->room = room;
    mg_pool_free(&pool);
    return err;
}

/* Depth first, a poor first assignment can keep the search long among poor ones. So for a while it
 * aspires to more, with floors that fall away from the bound, before it settles for the true one.
 */
// NOLINTNEXTLINE(misc-no-recursion)
static margent_error branch_at_top(search *s, mg_part *part, double floor, double *bound)
{
    mg_dual *dual = &part->dual;
    double gap = gap_of(dual, floor), fall = gap < INFINITY ? gap / FIRST_FALL : 1;
    s->top = dual;
    s->upper = fmin(s->upper, s->rest_bound + *bound);
    s->next_order = COST_BEFORE_ORDER * (double)dual->network.layout.scope_length;
    s->aspiration_ends = s->work + SWEEPS_FOR_ASPIRATION * dual->cost;
    double below = INFINITY;
    margent_error err;
    while (fall < gap_of(dual, floor) / 2 && !must_unwind(s)) {
        double hope = dual->bound - fall;
        MG_CHECK(branch(s, part, hope, &below));
        *bound = fmin(*bound, fmax(below, hope));
        if (dual->score >= hope && !must_unwind(s)) goto done;
        fall *= GROWTH;
    }
    s->aspiration_ends = INFINITY;
    MG_CHECK(branch(s, part, floor, &below));
    *bound = fmin(*bound, below);
    if (s->tree) err = use_tree(s, dual, bound);
done:
    mg_oracle_free(s->tree);
    s->tree = NULL;
    s->top = NULL;
    s->aspiration_ends = INFINITY;
    return err;
}

// NOLINTNEXTLINE(misc-no-recursion)
static margent_error solve(search *s, mg_part *part, double floor, double *bound)
{
    mg_dual *dual = &part->dual;
    if (!s->top) s->top_began = s->work;
    bool open = descend(s, dual, floor, true);
    *bound = dual->bound;
    if (!open || must_unwind(s)) return MARGENT_OK;
    size_t states = mg_state_count(&dual->network.layout), dead = 0;
    for (size_t c = 0; c < states; c++) dead += dual->network.log[c] == -INFINITY;
    if (10 * dead >= states) return solve_parts(s, part, floor, bound);
    return (s->top ? branch : branch_at_top)(s, part, floor, bound);
}

/* Lowers *bound. A part matters only above the floor less the other parts' bounds. */
// NOLINTNEXTLINE(misc-no-recursion)
static margent_error solve_parts(search *s, mg_part *whole, double floor, double *bound)
{
    mg_dual *dual = &whole->dual;
    mg_split split;
    margent_error err;
    MG_CHECK(mg_split_part(s->ctx, &s->factors, whole, &split));
    spend(s, s->factors.cost);
    double *later = MG_NEW(&split.pool, double, split.part_count);
    MG_CHECK(mg_pool_check(s->ctx, &split.pool));
    for (int p = split.part_count - 1; p > 0; p--) {
        mg_dual_sweep(&split.parts[p].dual, -INFINITY);
        spend(s, split.parts[p].dual.cost);
        later[p - 1] = later[p] + split.parts[p].dual.bound;
    }

    floor = fmax(floor, dual->score);
    double earlier = split.constant, score = split.constant;
    double rest_score = s->rest_score, rest_bound = s->rest_bound;
    int p = 0;
    for (bool hopeful = true; p < split.part_count && hopeful; p++) {
        mg_part *part = &split.parts[p];
        double own_floor = floor - (earlier + later[p]), own_bound = -INFINITY;
        if (!s->top) {
            s->rest_score = p == split.part_count - 1 ? rest_score + score : -INFINITY;
            s->rest_bound = rest_bound + earlier + later[p];
        }
        if (earlier + later[p] > -INFINITY)
            MG_CHECK(solve(s, part, own_floor, &own_bound));
        else
            own_floor = -INFINITY;
        earlier += fmax(own_bound, fmax(own_floor, part->dual.score));
        score += part->dual.score;
        hopeful = part->dual.score > own_floor || own_bound > own_floor + CLOSED;
    }
    *bound = fmin(*bound, p ? earlier + later[p - 1] : earlier);
    if (p < split.part_count || !(score > dual->score)) goto done;
    dual->score = score;
    mg_split_join(&split, &dual->network.layout, dual->best);
done:
    mg_split_free(&split);
    return err;
}

margent_error mg_branch_on_states(margent_context *ctx, double allowance, mg_incumbent *incumbent)
{
    mg_best *best = incumbent->best;
    mg_pool pool = {0};
    int n = incumbent->network->layout.variable_count;
    search s = {ctx,
                .dead_ends = MG_NEW(&pool, double, n),
                .room = fmin(MOST_HELD, ctx->memory_limit / 4),
                .next_poll = POLL_COST,
                .allowance = allowance,
                .aspiration_ends = INFINITY,
                .upper = NAN};
    mg_part whole = {{*incumbent->network, .score = best->score, .best = best->assignment},
                     .origin = MG_NEW(&pool, int, n)};
    margent_error err;
    MG_CHECK(mg_pool_check(ctx, &pool));
    for (int v = 0; v < n; v++) whole.origin[v] = v;
    MG_CHECK(solve_parts(&s, &whole, -INFINITY, &best->bound));
    best->score = whole.dual.score;
    best->bound = fmax(best->bound, best->score);
    incumbent->stopped = s.stopped;
done:
    mg_factors_free(&s.factors);
    mg_pool_free(&pool);
    return err;
}
