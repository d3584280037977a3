/* (D-ME) as the paper solves it: by the ellipsoid method on the partition and gradient oracles. */
#ifndef MG_TASK_FIT_BY_ELLIPSOID_H
#define MG_TASK_FIT_BY_ELLIPSOID_H

#include "task/fit/hessian.h"

/* The estimated nanoseconds of a whole fit. */
double mg_ellipsoid_fit_cost(const mg_dual *dual);

/* Searches around the evaluated point of `fitted` until the error is at most `goal`, and leaves the
 * best point or a certificate. The Hessian only picks a basis of the cells' span. */
margent_error mg_ellipsoid_fit(const mg_dual *dual, double goal, mg_hessian *hessian,
                               mg_fitted *fitted);

#endif
