/* Local search by swaps: one person leaves an item and joins another of the same set.
 *
 * It takes a missed cell, and the best of some swaps that move it the right way. Where none lowers
 * the weighted misses, the cell's weight grows, as in Morris's breakout method. It returns to the
 * best counts so far at growing intervals, and ends there. */
#ifndef MG_TASK_POPULATE_SWAPS_H
#define MG_TASK_POPULATE_SWAPS_H

#include "base/buckets.h"
#include "base/random.h"
#include "base/range.h"
#include "base/sparse.h"

typedef struct mg_priced_cell {
    mg_range range;
    double price;  /* of a miss of 1; the cheapest cell has 1 */
    double value;  /* from the items' counts */
    double weight; /* the search's own, like `place` */
    size_t place;
} mg_priced_cell;

static inline double mg_beyond(mg_range range, double value)
{
    return value < range.low ? range.low - value : value > range.high ? value - range.high : 0;
}

typedef struct mg_items {
    size_t count;
    double *expected, *people;
    const int *set_of;
    mg_buckets sets;
    mg_sparse adds;    /* a column per item: what one person adds to the cells */
    mg_sparse members; /* its transpose */
} mg_items;

typedef struct mg_swap_search {
    mg_items *items;
    mg_priced_cell *cells;
    const size_t *watched; /* the cells to mend, with all others that their items' sets add to */
    size_t watched_count;
    double enough;   /* it ends at this cost, */
    double patience; /* or after so many look-ups without a better one */
    mg_random *random;
} mg_swap_search;

margent_error mg_swap(margent_context *ctx, const mg_swap_search *search);

#endif
