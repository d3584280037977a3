/* The tables as a chain of conditional distributions.
 *
 * The complete tables are put in order, and each notes its overlaps: the largest parts of its scope
 * that earlier tables already settle. If no table has two, the model is decomposable and the chain
 * is the fit. Otherwise the chain runs along the strongest dependences, and it gives a starting
 * point and an approximate inverse Hessian, both in time linear in the cells. */
#ifndef MG_TASK_FIT_CHAIN_H
#define MG_TASK_FIT_CHAIN_H

#include "task/fit/dual.h"

typedef struct mg_overlap {
    size_t cell_count;
    const int *map; /* per cell of the table, its cell of the overlap */
} mg_overlap;

typedef struct mg_link {
    bool complete;
    int overlap_count;
    mg_overlap *overlaps;
} mg_link;

typedef struct mg_chain {
    const mg_targets *targets;
    mg_link *links; /* per table */
    bool decomposable;
    double *scratch; /* three times the largest table or overlap */
} mg_chain;

margent_error mg_chain_build(margent_context *ctx, const mg_targets *targets, mg_pool *pool,
                             mg_chain *chain);

/* Sets the potentials of the free cells to the logarithms of the conditional distributions. A table
 * that closes a loop or has unknown cells is left as it is. */
void mg_chain_start(const mg_chain *chain, double *theta);

/* Multiplies a vector over the cells by the approximate inverse Hessian at a point. It is symmetric
 * and semidefinite, and exact at the fit of a decomposable model. */
void mg_chain_solve(const mg_dual *dual, const mg_chain *chain, const mg_point *point,
                    double *vector);

#endif
