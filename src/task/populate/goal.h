/* What a population must tabulate to: a range of whole numbers for each cell of some tables. */
#ifndef MG_TASK_POPULATE_GOAL_H
#define MG_TASK_POPULATE_GOAL_H

#include "base/layout.h"
#include "base/range.h"

/* {0} may be freed. */
typedef struct mg_goal {
    mg_layout layout;
    mg_range *ranges; /* per cell */
    size_t capacity;
    double total;
} mg_goal;

/* The tables of `layout` with every cell free, and after them one table for the total. */
margent_error mg_goal_init(margent_context *ctx, mg_goal *goal, const mg_layout *layout,
                           double total);
void mg_goal_free(mg_goal *goal);

/* Appends a table with these counts or, if `counts` is NULL, with every cell free. */
margent_error mg_goal_add(margent_context *ctx, mg_goal *goal, const int *scope, int arity,
                          const double *counts);

/* Narrows `goal` to what a table of `source` says of `scope`, which is part of that table's. */
margent_error mg_goal_add_margin(margent_context *ctx, mg_goal *goal, const mg_goal *source,
                                 int table, const int *scope, int arity);

/* The largest table that fixes every cell and sums to the total. A goal always has one. */
int mg_goal_largest_exact(const mg_goal *goal);

#endif
