/* The complete method: an integer program with a count for each entry of the pieces. */
#ifndef MG_TASK_POPULATE_PROGRAM_H
#define MG_TASK_POPULATE_PROGRAM_H

#include "base/random.h"
#include "task/populate/controls.h"
#include "task/populate/pieces.h"

typedef struct mg_population_program {
    const mg_targets *targets;
    const mg_pieces *pieces;
    const mg_controls *controls;
    double total; /* of the counts that it starts from, a whole number */
    /* Only held cells must be met, and the weighted l1 distance to the others is minimised. */
    bool closest;
    bool fractional; /* only the tables' cells must be whole, which is much easier */
    double to_beat;  /* the distance of the best population so far, or INFINITY */
    int most_iterations;
} mg_population_program;

/* Fills `counts`, a place per entry, if a solution is `found`. *bound is INFINITY if there is none.
 * With `closest`, no population is nearer than *bound. Cells that must be met have a
 * multiple of their step within their ends. */
margent_error mg_program_solve(margent_context *ctx, const mg_population_program *program,
                               mg_random *random, double *counts, bool *found, double *bound);

/* At most how many coefficients the program has, which sets its memory and the cost of a step. */
double mg_program_terms(const mg_targets *targets, const mg_pieces *pieces);

#endif
