/* Coordinates for the potentials, with few redundant ones.
 *
 * A cell names an event: its variables that are not in state 0 have the cell's states. Complete
 * tables contribute their distinct events as features. A table with unknown cells contributes its
 * free cells, each a signed sum of events. Zeros and the space may leave features dependent. */
#ifndef MG_TASK_FIT_BASIS_H
#define MG_TASK_FIT_BASIS_H

#include "task/fit/dual.h"

typedef struct mg_basis {
    const mg_targets *targets;
    bool *complete; /* per table */

    mg_events events;   /* without those that the stated zeros rule out */
    int *event_of;      /* per cell; -1 for the constant or an event that is ruled out */
    size_t *event_cell; /* per event, a cell that names it */
    int *event_table;   /* and that cell's table */

    int count;       /* of features */
    int plain_count; /* the first so many features are the events of the same index */
    size_t *cell;    /* per feature */

    double *scratch; /* per cell */
} mg_basis;

/* About how many features there are, without listing them. */
double mg_basis_estimate(const mg_targets *targets);

margent_error mg_basis_build(margent_context *ctx, const mg_targets *targets, mg_pool *pool,
                             mg_basis *basis);

/* The free cells as features, and no events. Check the pool after. */
mg_basis mg_basis_of_cells(const mg_targets *targets, mg_pool *pool);

/* Each feature's sum of a measure over the cells, such as the gradient. */
void mg_basis_gather(const mg_basis *basis, const double *cells, double *features);

/* The transpose: the potentials of a combination of features, 0 except on free cells. */
void mg_basis_spread(const mg_basis *basis, const double *features, double *cells);

/* The inverse: features that give each assignment the same score, up to a constant. */
void mg_basis_collect(const mg_basis *basis, const double *cells, double *features);

/* Each event's probability, from the marginals. */
void mg_basis_events(const mg_basis *basis, const double *marginals, double *events);

/* From covariances with the events, those with the features that are not plain. */
void mg_basis_extend(const mg_basis *basis, const double *events, double *features);

#endif
