#include "task/populate/search.h"

#include <math.h>

enum { CHAINS_BETWEEN_POLLS = 64 };

static double miss(mg_range range, double count)
{
    return count < range.low ? range.low - count : count > range.high ? count - range.high : 0;
}

static void price(mg_headcount *tally, size_t cell)
{
    mg_range range = tally->goal->ranges[cell];
    double count = tally->count[cell], now = miss(range, count);
    double more = miss(range, count + 1), fewer = miss(range, count - 1);
    tally->up[cell] = tally->weight[cell] * (more - now) * (more + now);
    tally->down[cell] = tally->weight[cell] * (fewer - now) * (fewer + now);
}

static void list_missed(mg_headcount *tally, size_t cell)
{
    tally->place[cell] = tally->missed_count;
    tally->missed[tally->missed_count++] = cell;
}

margent_error mg_headcount_init(margent_context *ctx, mg_pool *pool, const mg_goal *goal,
                                double *counts, mg_random *random, mg_headcount *tally)
{
    size_t cells = goal->cell_count;
    *tally = (mg_headcount){.goal = goal,
                            .random = random,
                            .count = counts,
                            .weight = MG_NEW(pool, double, cells),
                            .up = MG_NEW(pool, double, cells),
                            .down = MG_NEW(pool, double, cells),
                            .table = MG_NEW(pool, int, cells),
                            .missed = MG_NEW(pool, size_t, cells),
                            .place = MG_NEW(pool, size_t, cells)};
    MG_TRY(mg_pool_check(ctx, pool));
    for (int t = 0; t < goal->layout.table_count; t++) {
        const mg_table *table = &goal->layout.tables[t];
        for (size_t c = 0; c < table->cell_count; c++) tally->table[table->first_cell + c] = t;
    }
    for (size_t c = 0; c < cells; c++) {
        tally->weight[c] = 1;
        price(tally, c);
        if (miss(goal->ranges[c], counts[c]) > 0) list_missed(tally, c);
    }
    return MARGENT_OK;
}

void mg_headcount_add(mg_headcount *tally, size_t cell, double people)
{
    mg_range range = tally->goal->ranges[cell];
    double before = miss(range, tally->count[cell]);
    double after = miss(range, tally->count[cell] += people);
    tally->cost += tally->weight[cell] * (after - before) * (after + before);
    price(tally, cell);
    if (before == 0 && after > 0) list_missed(tally, cell);
    if (before > 0 && after == 0) {
        size_t last = tally->missed[--tally->missed_count];
        tally->missed[tally->place[cell]] = last;
        tally->place[last] = tally->place[cell];
    }
}

void mg_headcount_add_entries(mg_headcount *tally, const mg_entry *entries, size_t count,
                              double people)
{
    for (size_t i = 0; i < count; i++)
        mg_headcount_add(tally, (size_t)entries[i].row, people * entries[i].value);
}

double mg_headcount_price(const mg_headcount *tally, const mg_entry *entries, size_t count,
                          double people)
{
    double cost = 0;
    for (size_t i = 0; i < count; i++) {
        int cell = entries[i].row;
        double before = miss(tally->goal->ranges[cell], tally->count[cell]);
        double after =
            miss(tally->goal->ranges[cell], tally->count[cell] + people * entries[i].value);
        cost += tally->weight[cell] * (after - before) * (after + before);
    }
    return cost;
}

static void note_spoilt(mg_headcount *tally, size_t cell)
{
    if (mg_random_below(tally->random, ++tally->spoilt_count) == 0) tally->spoilt = cell;
}

void mg_headcount_shift(mg_headcount *tally, size_t from, size_t to)
{
    if (from == to) return;
    if (tally->down[from] > 0) note_spoilt(tally, from);
    if (tally->up[to] > 0) note_spoilt(tally, to);
    mg_headcount_add(tally, from, -1);
    mg_headcount_add(tally, to, 1);
}

/* Whether the cost fell. A chain that leaves it level is kept too, to cross plateaus. */
static bool try_chain(mg_headcount *tally, const mg_moves *moves, void *state, size_t cell)
{
    mg_move chain[MG_LONGEST_CHAIN];
    int length = 0, level = 0;
    tally->cost = 0;
    while (length < MG_LONGEST_CHAIN) {
        tally->spoilt_count = 0;
        if (!moves->make(state, cell, chain, length)) break;
        length++;
        if (tally->cost < 0 || !tally->missed_count) return true;
        if (tally->cost == 0) level = length;
        if (!tally->spoilt_count) break;
        cell = tally->spoilt;
    }
    while (length > level) moves->undo(state, &chain[--length]);
    return false;
}

void mg_search(margent_context *ctx, mg_headcount *tally, const mg_moves *moves, void *state,
               double most_work)
{
    for (size_t chains = 1;; chains++) {
        if (!tally->missed_count || tally->work >= most_work) return;
        if (chains % CHAINS_BETWEEN_POLLS == 0 && mg_should_stop(ctx)) return;
        size_t cell = tally->missed[mg_random_below(tally->random, tally->missed_count)];
        tally->work += 50;
        if (try_chain(tally, moves, state, cell)) continue;
        double off = miss(tally->goal->ranges[cell], tally->count[cell]),
               *weight = &tally->weight[cell];
        if (off == 0) continue;
        /* A miss of a small fraction must soon count as much as one of a whole person. */
        *weight += *weight * off * off < 1 ? *weight : 1;
        price(tally, cell);
    }
}
