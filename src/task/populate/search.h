/* Local search towards a goal, one person at a time.
 *
 * A tally prices each cell by its weight times the square of its miss. The search mends a missed
 * cell, then a cell that this spoilt, and so on for a few moves, and keeps the chain unless it
 * raised the cost. Where it fails, the cell's weight grows, as in Morris's breakout method. */
#ifndef MG_TASK_POPULATE_SEARCH_H
#define MG_TASK_POPULATE_SEARCH_H

#include "base/memory.h"
#include "base/random.h"
#include "task/populate/goal.h"

typedef struct mg_headcount {
    const mg_goal *goal;
    mg_random *random;
    double *count, *weight; /* per cell */
    double *up, *down;      /* per cell, what one more or one fewer person would add to the cost */
    int *table;             /* per cell that is not derived */
    size_t *missed, *place; /* the cells outside their range; per cell, its place in that list */
    size_t missed_count;
    size_t spoilt, spoilt_count; /* one, at random, of the cells that the last move made worse */
    double cost;                 /* only its changes matter, and moves may add terms of their own */
    double work;                 /* look-ups so far; moves add theirs */
} mg_headcount;

/* Takes `counts`, a place per cell, as its own `count`. Its other arrays come from the pool. */
margent_error mg_headcount_init(margent_context *ctx, mg_pool *pool, const mg_goal *goal,
                                double *counts, mg_random *random, mg_headcount *tally);
void mg_headcount_add(mg_headcount *tally, size_t cell, double people);
void mg_headcount_add_entries(mg_headcount *tally, const mg_entry *entries, size_t count,
                              double people);
/* What that would add to the cost. */
double mg_headcount_price(const mg_headcount *tally, const mg_entry *entries, size_t count,
                          double people);
/* Moves one person between two cells of a table, and notes which got worse. */
void mg_headcount_shift(mg_headcount *tally, size_t from, size_t to);

static inline bool mg_headcount_has_surplus(const mg_headcount *tally, size_t cell)
{
    return tally->count[cell] > tally->goal->ranges[cell].high;
}

/* The cheapest of the options offered to it; among equals, each has a chance by its odds. */
typedef struct mg_choice {
    double cost, odds; /* start as INFINITY and 0 */
} mg_choice;

/* Whether this option is now the chosen one. */
static inline bool mg_choice_offer(mg_choice *choice, mg_random *random, double cost, double odds)
{
    if (cost > choice->cost) return false;
    choice->odds = cost < choice->cost ? odds : choice->odds + odds;
    choice->cost = cost;
    return mg_random_uniform(random) * choice->odds <= odds;
}

/* One person leaves `from` and joins `to`: two entries or two rows. */
typedef struct mg_move {
    size_t from, to;
    int variable, old_state; /* what differs between two rows */
} mg_move;

enum { MG_LONGEST_CHAIN = 4 };

typedef struct mg_moves {
    /* Makes a good move for a missed cell, as chain[length], without taking back an earlier one.
     * False if it finds none. */
    bool (*make)(void *state, size_t cell, mg_move *chain, int length);
    void (*undo)(void *state, const mg_move *move);
} mg_moves;

/* Searches until no cell is missed, the tally's work reaches `most_work` or the context stops. */
void mg_search(margent_context *ctx, mg_headcount *tally, const mg_moves *moves, void *state,
               double most_work);

#endif
