/* A fit by sampling. Fresh chains judge it, in place of the verify step. */
#ifndef MG_TASK_SAMPLING_ESTIMATED_H
#define MG_TASK_SAMPLING_ESTIMATED_H

#include "task/fit/ridge.h"
#include "task/inquiry.h"
#include "task/result.h"

/* Fits the repaired cells if the result has any, and else the given ones. It replaces the
 * inquiry's witness, and the status becomes approximate or undecided. With a ridge it fits that,
 * and the result gets the estimated cells as `repaired`. */
margent_error mg_fit_approximately(mg_inquiry *inquiry, mg_ridge *ridge, margent_result *result);

#endif
