/* One step of Monte Carlo maximum likelihood, after Geyer and Thompson: draws from a network, each
 * weighted by exp(step(a)), stand in for draws from the network plus that step. */
#ifndef MG_TASK_SAMPLING_REWEIGHT_H
#define MG_TASK_SAMPLING_REWEIGHT_H

#include "network/chains/tally.h"
#include "proof/penalty.h"
#include "proof/targets.h"
#include "task/sampling/metric.h"

enum { MG_MOST_MODES = 8 };

typedef struct mg_reweighter {
    const mg_targets *targets;
    const mg_penalty *penalties; /* NULL, or the caller's, which replace the targets' ends */
    const mg_layout *layout,
        *sources; /* steps are over the first, and draws are tallied in the second */
    const double *theta, *marginals; /* of the network that was drawn from */
    double *variance;                /* per cell, of what one draw adds to it */
    double *source_cells, *taken;    /* scratch; the step so far */
    mg_metric metric;
    mg_tally *tallies; /* per thread */
    double *partial;   /* parts x cells */
    int threads;
    size_t parts;                                                /* of the draws */
    double *start, *ridge, *error, *scaled, *former, *direction; /* per cell */
    double *log_weight, *slope;                                  /* per row */
    /* Modes x cells: how the latest modes differ from the draws, and the metric's step for each. */
    double *modes, *mode_steps;
    double mode_mass;
    size_t mode_count; /* of all that were noted */
} mg_reweighter;

margent_error mg_reweighter_init(margent_context *ctx, mg_pool *pool, const mg_targets *targets,
                                 const double *theta, const double *marginals, size_t most_rows,
                                 mg_reweighter *reweighter);

/* How far a known cell should move once its potential has changed by `step`. A cell with a range
 * yields to its potential, as in the proximal method, which so rests only at 0 or at an end. */
double mg_wanted_shift(const mg_reweighter *reweighter, size_t cell, double step);

/* Notes a mode far from the draws, from the `shift` that chains showed which had fallen into it.
 * Later steps change its probability no faster than if it had a little mass. */
void mg_reweighter_note_mode(mg_reweighter *reweighter, const double *shift);

/* Finds the step, a log potential per cell, that moves the draws' cells by `shift`. Where that is
 * NaN, the cell is free and its step is 0. Returns false if the step had to stop short, because
 * the weights grew too uneven to trust. Overwrites the draws' weights. */
bool mg_reweight(margent_context *ctx, mg_reweighter *reweighter, mg_rows *draws,
                 const double *shift, double damping, double *step);

#endif
