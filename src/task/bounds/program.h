/* The linear program over the blocks' assignments, whose columns are generated as needed
 * (Dantzig-Wolfe). It stays warm from one cell to the next. */
#ifndef MG_TASK_BOUNDS_PROGRAM_H
#define MG_TASK_BOUNDS_PROGRAM_H

#include "task/bounds/blocks.h"

typedef struct mg_range_program mg_range_program;

/* Borrows the blocks. The caller frees *program, also after a failure. */
margent_error mg_range_program_new(margent_context *ctx, const mg_blocks *blocks,
                                   mg_range_program **program);
void mg_range_program_free(mg_range_program *program);

/* Finds a distribution with the targets or, as they may be a hair outside, with the closest ones.
 * Call it once, first. `found` is false if it was stopped or the misses add up to more. */
margent_error mg_range_program_start(mg_range_program *program, double most_miss, bool *found);

/* Minimises sign times a cell of the asked table. `proved` comes in as a lower bound on that, and
 * goes out at least as high. The search ends when the current distribution attains it, or when it
 * is stopped. */
margent_error mg_range_program_minimise(mg_range_program *program, size_t cell, double sign,
                                        double *proved);

/* Sets a weight per cell of the problem: those that prove the last rise of `proved`. */
void mg_range_program_weights(const mg_range_program *program, const mg_targets *targets,
                              double *weights);

/* The current distribution's cells of the asked table. False if the last step left none. */
bool mg_range_program_cells(const mg_range_program *program, double *cells);

#endif
