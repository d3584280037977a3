#include "task/populate/round.h"

#include <math.h>

#include "task/populate/search.h"

enum { MOST_SCANNED = 4096 };
static const double AMPLE_LOOKUPS = 4e6; /* candidates times tables */
static const double FINEST_GRAIN = 1e-4, COARSEST_GRAIN = 0.1;
/* Against 1 for a cell that is one off, so the search strays only where it is stuck. */
static const double COST_OF_STRAYING = 3;

/* An entry that may get people. */
typedef struct candidate {
    size_t entry;
    double expected, floor, count;
} candidate;

typedef struct rounding {
    const mg_goal *goal;
    size_t tables;
    int exact;
    mg_random *random;
    candidate *candidates; /* in the order of their cells in the exact table */
    size_t count;
    int *cells;         /* count x tables */
    mg_buckets members; /* per cell, the places in `cells` that hold it */
    mg_headcount tally;
    mg_pool pool;
} rounding;

static const int *cells_of(const rounding *r, size_t c)
{
    return r->cells + c * r->tables;
}

/* Scales the entries of one cell of the exact table to its people. Those that expect less than a
 * grain are thinned out by systematic sampling, so that a vast piece has few candidates. */
static margent_error add_group(margent_context *ctx, rounding *r, const double *probability,
                               const size_t *entries, size_t count, double people, double grain)
{
    double mass = 0, carried = grain * mg_random_uniform(r->random);
    if (people == 0) return MARGENT_OK;
    for (size_t i = 0; i < count; i++) mass += probability[entries[i]];
    if (!(mass > 0))
        return mg_fail(ctx, MARGENT_ERROR_NUMERIC,
                       "the fit is too coarse to round; give a smaller tolerance");
    size_t first = r->count;
    double kept = 0;
    for (size_t i = 0; i < count; i++) {
        double expected = people * (probability[entries[i]] / mass);
        if (expected < grain) {
            carried += expected;
            if (carried < grain) continue;
            carried -= expected = grain;
        }
        kept += r->candidates[r->count].expected = expected;
        r->candidates[r->count++].entry = entries[i];
    }
    for (candidate *c = r->candidates + first; c < r->candidates + r->count; c++) {
        c->expected *= people / kept;
        c->count = c->floor = floor(c->expected);
    }
    return MARGENT_OK;
}

static margent_error list_candidates(margent_context *ctx, rounding *r, const mg_pieces *pieces,
                                     int piece)
{
    const mg_layout *layout = &r->goal->layout;
    const mg_table *exact = &layout->tables[r->exact];
    const double *probability = pieces->probability + mg_first_entry(pieces, piece);
    size_t size = mg_piece_size(pieces, piece);
    double grain = FINEST_GRAIN;
    if ((double)(size * r->tables) > AMPLE_LOOKUPS)
        grain = fmin(COARSEST_GRAIN, r->goal->total * (double)r->tables / AMPLE_LOOKUPS);
    double most = fmin((double)size, r->goal->total / grain + (double)exact->cell_count);

    int *scratch = MG_NEW(&r->pool, int, (size_t)layout->variable_count);
    int *group = MG_NEW(&r->pool, int, size);
    r->candidates = MG_NEW(&r->pool, candidate, (size_t)most);
    MG_TRY(mg_pool_check(ctx, &r->pool));
    for (size_t e = 0; e < size; e++) {
        group[e] = -1;
        if (probability[e] == 0) continue;
        const int *states = mg_entry_states(pieces, piece, e, scratch);
        group[e] = (int)(mg_cell_of(layout, r->exact, states) - exact->first_cell);
    }
    mg_buckets groups;
    MG_TRY(mg_buckets_build(ctx, &r->pool, group, size, exact->cell_count, &groups));
    for (size_t g = 0; g < exact->cell_count; g++)
        MG_TRY(add_group(ctx, r, probability, mg_bucket(&groups, g), mg_bucket_size(&groups, g),
                         r->goal->ranges[exact->first_cell + g].low, grain));

    size_t lookups = r->count * r->tables;
    MG_TRY(mg_require_memory(ctx, (double)lookups * (sizeof(int) + sizeof(size_t)), "rounding"));
    r->cells = MG_NEW(&r->pool, int, lookups);
    MG_TRY(mg_pool_check(ctx, &r->pool));
    for (size_t c = 0; c < r->count; c++) {
        const int *states = mg_entry_states(pieces, piece, r->candidates[c].entry, scratch);
        for (size_t t = 0; t < r->tables; t++)
            r->cells[c * r->tables + t] = (int)mg_cell_of(layout, (int)t, states);
    }
    return MARGENT_OK;
}

/* Of a cell's candidates that are still to be rounded: how many there are, the sum of their
 * fractions, and how many should go up. */
typedef struct balance {
    double left, mass, need;
} balance;

/* The factor on the odds of rounding up that brings a cell from its mass to its need. */
static double tilt(const balance *b)
{
    const double smoothing = 0.02;
    double need = b->need < 0 ? 0 : b->need > b->left ? b->left : b->need;
    return (need + smoothing) * (b->left - b->mass + smoothing) /
           ((b->left - need + smoothing) * (b->mass + smoothing));
}

static bool rounds_up(rounding *r, const balance *balances, size_t c)
{
    const int *cells = cells_of(r, c);
    const balance *group = &balances[cells[r->exact]];
    if (group->need <= 0 || group->need >= group->left) return group->need > 0;
    double fraction = r->candidates[c].expected - r->candidates[c].floor;
    double odds = fraction / (1 - fraction);
    for (size_t t = 0; t < r->tables; t++) odds *= tilt(&balances[cells[t]]);
    return mg_random_uniform(r->random) * (1 + odds) >= 1;
}

/* Rounds the candidates in random order, each leaning the way that its cells still need. */
static margent_error round_in_turn(margent_context *ctx, rounding *r, double *cell_counts)
{
    size_t cell_count = r->goal->layout.cell_count;
    balance *balances = MG_NEW(&r->pool, balance, cell_count);
    size_t *order = MG_NEW(&r->pool, size_t, r->count);
    MG_TRY(mg_pool_check(ctx, &r->pool));
    for (size_t c = 0; c < r->count; c++) {
        size_t place = mg_random_below(r->random, c + 1);
        order[c] = order[place];
        order[place] = c;
        for (size_t t = 0; t < r->tables; t++) {
            int cell = cells_of(r, c)[t];
            cell_counts[cell] += r->candidates[c].floor;
            balances[cell].mass += r->candidates[c].expected - r->candidates[c].floor;
            balances[cell].left++;
        }
    }
    for (size_t cell = 0; cell < cell_count; cell++) {
        mg_range range = r->goal->ranges[cell];
        double count = cell_counts[cell];
        balances[cell].need =
            fmin(fmax(balances[cell].mass, range.low - count), range.high - count);
    }
    for (size_t i = 0; i < r->count; i++) {
        candidate *next = &r->candidates[order[i]];
        double up = rounds_up(r, balances, order[i]), fraction = next->expected - next->floor;
        next->count += up;
        for (size_t t = 0; t < r->tables; t++) {
            int cell = cells_of(r, order[i])[t];
            cell_counts[cell] += up;
            balances[cell].left--;
            balances[cell].mass -= fraction;
            balances[cell].need -= up;
        }
    }
    return MARGENT_OK;
}

static double straying(const candidate *c, double count)
{
    double beyond = count < c->floor ? c->floor - count : count - c->floor - 1;
    return beyond > 0 ? COST_OF_STRAYING * beyond * beyond : 0;
}

static double straying_change(const candidate *c, double step)
{
    return straying(c, c->count + step) - straying(c, c->count);
}

static bool takes_back(size_t c, double step, const mg_move *chain, int length)
{
    for (int i = 0; i < length; i++)
        if (c == (step > 0 ? chain[i].from : chain[i].to)) return true;
    return false;
}

/* The best candidate in `cell` to gain (step 1) or lose (step -1) a person, or SIZE_MAX. It lies
 * outside the cell `shunned`, if that is another. A move's second half has the first as `partner`.
 */
static size_t best_in_cell(rounding *r, size_t cell, double step, size_t shunned, size_t partner,
                           const mg_move *chain, int length)
{
    const double *prices = step > 0 ? r->tally.up : r->tally.down;
    const size_t *members = mg_bucket(&r->members, cell);
    size_t size = mg_bucket_size(&r->members, cell), best = SIZE_MAX, scanned = 0, i = 0;
    mg_choice choice = {INFINITY, 0};
    for (size_t at = mg_random_below(r->random, size); i < size && scanned < MOST_SCANNED; i++) {
        size_t c = members[at] / r->tables;
        at = at + 1 < size ? at + 1 : 0;
        const candidate *option = &r->candidates[c];
        const int *cells = cells_of(r, c);
        if (c == partner || option->count + step < 0 || takes_back(c, step, chain, length))
            continue;
        if (shunned != cell && (size_t)cells[r->tally.table[shunned]] == shunned) continue;
        double cost = straying_change(option, step),
               lack = step * (option->expected - option->count);
        for (size_t t = 0; t < r->tables; t++) cost += prices[cells[t]];
        if (mg_choice_offer(&choice, r->random, cost, lack > 0 ? lack : FINEST_GRAIN)) best = c;
        scanned++;
    }
    r->tally.work += (double)(i + scanned * r->tables);
    return best;
}

static void move_person(rounding *r, size_t from, size_t to)
{
    r->tally.cost += straying_change(&r->candidates[from], -1);
    r->tally.cost += straying_change(&r->candidates[to], 1);
    r->candidates[from].count--;
    r->candidates[to].count++;
    for (size_t t = 0; t < r->tables; t++)
        mg_headcount_shift(&r->tally, (size_t)cells_of(r, from)[t], (size_t)cells_of(r, to)[t]);
}

/* A person moves within a cell of the exact table, so that table stays as it is. */
static bool make_move(void *state, size_t cell, mg_move *chain, int length)
{
    rounding *r = state;
    double step = mg_headcount_has_surplus(&r->tally, cell) ? -1 : 1;
    size_t first = best_in_cell(r, cell, step, cell, SIZE_MAX, chain, length);
    if (first == SIZE_MAX) return false;
    const int *cells = cells_of(r, first);
    for (size_t t = 0; t < r->tables; t++) mg_headcount_add(&r->tally, (size_t)cells[t], step);
    size_t group = (size_t)cells[r->exact];
    size_t second = best_in_cell(r, group, -step, cell, first, chain, length);
    for (size_t t = 0; t < r->tables; t++) mg_headcount_add(&r->tally, (size_t)cells[t], -step);
    if (second == SIZE_MAX) return false;
    chain[length] = (mg_move){.from = step < 0 ? first : second, .to = step < 0 ? second : first};
    move_person(r, chain[length].from, chain[length].to);
    return true;
}

static void undo_move(void *state, const mg_move *move)
{
    move_person(state, move->to, move->from);
}

margent_error mg_round_piece(margent_context *ctx, const mg_pieces *pieces, int piece,
                             const mg_goal *goal, int exact, double effort, mg_random *random,
                             double *counts)
{
    static const mg_moves moves = {make_move, undo_move};
    margent_error err = MARGENT_OK;
    rounding r = {
        .goal = goal, .tables = (size_t)goal->layout.table_count, .exact = exact, .random = random};
    double *cell_counts = MG_NEW(&r.pool, double, goal->cell_count);
    MG_CHECK(list_candidates(ctx, &r, pieces, piece));
    MG_CHECK(round_in_turn(ctx, &r, cell_counts));
    MG_CHECK(mg_headcount_init(ctx, &r.pool, goal, cell_counts, random, &r.tally));
    if (r.tally.missed_count) {
        size_t lookups = r.count * r.tables;
        MG_CHECK(
            mg_buckets_build(ctx, &r.pool, r.cells, lookups, goal->layout.cell_count, &r.members));
        /* After a list there is no other search, so it gets more. */
        double work = (pieces->listed ? 1000 : 50) * (double)lookups + 1e4;
        mg_search(ctx, &r.tally, &moves, &r, effort * work);
    }
    for (size_t c = 0; c < r.count; c++) counts[r.candidates[c].entry] = r.candidates[c].count;
done:
    mg_pool_free(&r.pool);
    return err;
}
