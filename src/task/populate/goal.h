/* What a population must tabulate to: a range for each cell of some plain tables, and after those
 * for each derived cell. */
#ifndef MG_TASK_POPULATE_GOAL_H
#define MG_TASK_POPULATE_GOAL_H

#include "base/features.h"
#include "base/range.h"

/* {0} may be freed. */
typedef struct mg_goal {
    mg_layout layout;
    mg_range *ranges; /* per cell */
    size_t cell_count, capacity;
    const mg_layout *given; /* that it was made from */
    size_t *place;          /* per cell of that, its cell here */
    double total;
} mg_goal;

/* The plain tables of `layout`, one for the total, and the derived cells. The others are free. */
margent_error mg_goal_init(margent_context *ctx, mg_goal *goal, const mg_layout *layout,
                           double total);
void mg_goal_free(mg_goal *goal);

/* What an assignment adds to the derived cells. `entries` has room for mg_most_entries(given). */
size_t mg_goal_entries(const mg_goal *goal, const int *assignment, mg_entry *entries);

/* Appends a table with these counts or, if `counts` is NULL, with every cell free. The goal has no
 * derived cells. */
margent_error mg_goal_add(margent_context *ctx, mg_goal *goal, const int *scope, int arity,
                          const double *counts);

/* Narrows `goal` to what a table of `source` says of `scope`, which is part of that table's. */
margent_error mg_goal_add_margin(margent_context *ctx, mg_goal *goal, const mg_goal *source,
                                 int table, const int *scope, int arity);

/* The largest table that fixes every cell and sums to the total. A goal always has one. */
int mg_goal_largest_exact(const mg_goal *goal);

#endif
