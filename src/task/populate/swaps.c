#include "task/populate/swaps.h"

#include <math.h>
#include <stdlib.h>

#include "task/populate/search.h"

enum { MOST_TRIES = 32, AMPLE_PARTNERS = 256, MOST_PARTNERS = 4096, DRAWS = 8 };
enum { FIRST_INTERVAL = 32, STEPS_BETWEEN_POLLS = 64 };
static const double COST_OF_STRAYING = 0.1; /* from the whole numbers next to the expected count */
static const double LEAST_ODDS = 1e-4, CHANCE_OF_CLIMBING = 0.05, NO_GAIN = 1e-9;

typedef struct swap {
    size_t from, to;
} swap;

typedef struct walk {
    const mg_swap_search *search;
    mg_items *items;
    mg_priced_cell *cells;
    size_t *missed, missed_count;
    swap *trail; /* since the best counts */
    size_t length, capacity;
    double work;
} walk;

static void add_to_cell(walk *w, size_t c, double amount)
{
    mg_priced_cell *cell = &w->cells[c];
    bool was_missed = mg_beyond(cell->range, cell->value) > 0;
    cell->value += amount;
    if (was_missed == (mg_beyond(cell->range, cell->value) > 0)) return;
    if (was_missed) {
        size_t last = w->missed[cell->place] = w->missed[--w->missed_count];
        w->cells[last].place = cell->place;
    } else {
        w->missed[cell->place = w->missed_count++] = c;
    }
}

static void add_person(walk *w, size_t item, double step)
{
    const mg_sparse *adds = &w->items->adds;
    w->items->people[item] += step;
    for (const mg_entry *e = mg_column_begin(adds, item); e < mg_column_end(adds, item); e++)
        add_to_cell(w, (size_t)e->row, step * e->value);
}

static double cost_now(const walk *w)
{
    double cost = 0;
    for (size_t i = 0; i < w->missed_count; i++) {
        const mg_priced_cell *cell = &w->cells[w->missed[i]];
        cost += cell->price * mg_beyond(cell->range, cell->value);
    }
    return cost;
}

/* What a step of 1 or -1 would add to the weighted misses. *own is what the item adds to `mended`.
 */
static inline double price_step(walk *w, size_t item, double step, size_t mended, double *own)
{
    double lack = step * (w->items->expected[item] - w->items->people[item]);
    double cost = COST_OF_STRAYING * ((lack <= 0) - (lack >= 1));
    const mg_entry *e = mg_column_begin(&w->items->adds, item),
                   *end = mg_column_end(&w->items->adds, item);
    w->work += (double)(end - e);
    for (*own = 0; e < end; e++) {
        const mg_priced_cell *cell = &w->cells[e->row];
        if ((size_t)e->row == mended) *own = e->value;
        cost += cell->weight * (mg_beyond(cell->range, cell->value + step * e->value) -
                                mg_beyond(cell->range, cell->value));
    }
    return cost;
}

static double odds_of(const mg_items *items, size_t item, double step)
{
    double lack = step * (items->expected[item] - items->people[item]);
    return lack > LEAST_ODDS ? lack : LEAST_ODDS;
}

/* An item that can gain or lose a person to move the cell in this direction, or NULL. */
static const mg_entry *draw_member(walk *w, size_t cell, double direction)
{
    mg_random *random = w->search->random;
    const mg_entry *members = mg_column_begin(&w->items->members, cell), *chosen = NULL;
    size_t size = (size_t)(mg_column_end(&w->items->members, cell) - members);
    size_t at = mg_random_below(random, size), i = 0;
    mg_choice choice = {INFINITY, 0};
    for (int drawn = 0; i < size && drawn < DRAWS; i++, at = at + 1 < size ? at + 1 : 0) {
        double step = direction * members[at].value > 0 ? 1 : -1;
        size_t item = (size_t)members[at].row;
        if (w->items->people[item] + step < 0) continue;
        drawn++;
        if (mg_choice_offer(&choice, random, 0, 0.02 + odds_of(w->items, item, step)))
            chosen = &members[at];
    }
    w->work += (double)i + 4 * DRAWS;
    return chosen;
}

/* Offers the swaps of one member with the others of its set, and returns how many they are. */
static size_t offer_partners(walk *w, size_t cell, const mg_entry *member, double step,
                             mg_choice *choice, swap *best)
{
    const mg_items *items = w->items;
    size_t first = (size_t)member->row, set = (size_t)items->set_of[first], priced = 0, i = 0;
    const size_t *partners = mg_bucket(&items->sets, set);
    size_t size = mg_bucket_size(&items->sets, set), at = mg_random_below(w->search->random, size);
    swap last = w->length ? w->trail[w->length - 1] : (swap){first, first};
    double own, half = price_step(w, first, step, cell, &own);
    add_person(w, first, step);
    for (; i < size && priced < MOST_PARTNERS; i++, at = at + 1 < size ? at + 1 : 0) {
        size_t other = partners[at];
        if (items->people[other] < step) continue;
        swap next = step < 0 ? (swap){first, other} : (swap){other, first};
        double cost = half + price_step(w, other, -step, cell, &own);
        priced++;
        bool helps = (member->value - own) * member->value > 0;
        if (helps && (next.from != last.to || next.to != last.from) &&
            mg_choice_offer(choice, w->search->random, cost, odds_of(items, other, -step)))
            *best = next;
    }
    add_person(w, first, -step);
    w->work += (double)i;
    return priced;
}

static void take_step(walk *w)
{
    mg_random *random = w->search->random;
    size_t c = w->missed[mg_random_below(random, w->missed_count)], priced = 0;
    mg_priced_cell *cell = &w->cells[c];
    double direction = cell->value < cell->range.low ? 1 : -1;
    mg_choice choice = {INFINITY, 0};
    swap best = {0};
    for (int i = 0; i < MOST_TRIES && priced < AMPLE_PARTNERS && choice.cost >= 0; i++) {
        const mg_entry *member = draw_member(w, c, direction);
        if (!member) break;
        priced +=
            offer_partners(w, c, member, direction * member->value > 0 ? 1 : -1, &choice, &best);
    }
    /* A miss of a small fraction must soon count as much as one of a whole person. */
    if (choice.cost >= 0)
        cell->weight += cell->weight * mg_beyond(cell->range, cell->value) < cell->price
                            ? cell->weight
                            : cell->price;
    if (choice.cost == INFINITY ||
        (choice.cost > 2 * COST_OF_STRAYING && mg_random_uniform(random) > CHANCE_OF_CLIMBING))
        return;
    add_person(w, best.from, -1);
    add_person(w, best.to, 1);
    w->trail[w->length++] = best;
}

static void return_to_best(walk *w)
{
    while (w->length) {
        swap last = w->trail[--w->length];
        add_person(w, last.to, -1);
        add_person(w, last.from, 1);
    }
    for (size_t i = 0; i < w->search->watched_count; i++) {
        mg_priced_cell *cell = &w->cells[w->search->watched[i]];
        cell->weight = cell->price;
    }
}

margent_error mg_swap(margent_context *ctx, const mg_swap_search *search)
{
    walk w = {.search = search, .items = search->items, .cells = search->cells};
    mg_pool pool = {0};
    w.missed = MG_NEW(&pool, size_t, search->watched_count);
    MG_TRY(mg_pool_check(ctx, &pool));
    for (size_t i = 0; i < search->watched_count; i++) {
        mg_priced_cell *cell = &w.cells[search->watched[i]];
        if (mg_beyond(cell->range, cell->value) > 0)
            w.missed[cell->place = w.missed_count++] = search->watched[i];
    }
    return_to_best(&w);
    margent_error err = MARGENT_OK;
    double least = cost_now(&w);
    size_t interval = FIRST_INTERVAL, idle = 0;
    for (size_t steps = 1; w.missed_count && least > search->enough && w.work < search->patience;
         steps++) {
        if (steps % STEPS_BETWEEN_POLLS == 0 && mg_should_stop(ctx)) break;
        MG_CHECK(MG_RESERVE(ctx, w.trail, w.capacity, w.length + 1));
        take_step(&w);
        double cost = cost_now(&w);
        w.work += (double)w.missed_count + DRAWS;
        if (cost < least * (1 - NO_GAIN)) {
            least = cost;
            w.length = idle = 0;
            w.work = 0;
        } else if (++idle >= interval) {
            return_to_best(&w);
            interval += interval / 4;
            idle = 0;
        }
    }
    return_to_best(&w);
done:
    free(w.trail);
    mg_pool_free(&pool);
    return err;
}
