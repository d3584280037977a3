/* Tables that share variables can pass potentials among themselves and leave the model as it is.
 * Along such moves only a ridge curves the dual, by far less than elsewhere, so a descent would
 * crawl. They are solved for here, in an orthonormal basis of each table in which they part into
 * one small problem per event. That covers the tables whose cells all give about alike. */
#ifndef MG_TASK_FIT_GAUGE_H
#define MG_TASK_FIT_GAUGE_H

#include "task/fit/basis.h"

typedef struct mg_gauge {
    const mg_layout *layout;
    const double *give; /* as in mg_smoothing */
    double strength;    /* the caller's to set */
    double *even;       /* per table, the mean give; NaN if the table is not covered */
    const int *event_of;
    size_t event_count;
    double *size, *share; /* per cell: what it adds to its event, and its part in the least ridge */
    double *move, *sums;  /* per cell and per event */
} mg_gauge;

margent_error mg_gauge_build(margent_context *ctx, const mg_layout *layout, const double *give,
                             mg_pool *pool, mg_gauge *gauge);

/* An approximate inverse Hessian is mg_gauge_before(), one that knows nothing of these moves, and
 * mg_gauge_after(). With 0 between them, it is the move alone. */
void mg_gauge_before(mg_gauge *gauge, double *vector);
void mg_gauge_after(mg_gauge *gauge, const mg_targets *targets, double *vector);

#endif
