/* A fit within ranges, or with a total that is one, by the proximal point method: a few smooth fits
 * in which each such figure is drawn, ever more weakly, to where the last fit left it. */
#ifndef MG_TASK_FIT_PROXIMAL_H
#define MG_TASK_FIT_PROXIMAL_H

#include "task/fit/strategy.h"

/* As mg_optimise(), but it seeks no face, and leaves the value -INFINITY unless it has the witness
 * that was asked for. `pinned`, a place per cell, gets exact cells that have the same fit with a
 * total of 1: the ends that bind, and NaN elsewhere. */
margent_error mg_optimise_in_ranges(const mg_dual *dual, const mg_request *request,
                                    mg_fitted *fitted, double *pinned);

#endif
