/* The likelihood-ratio test of a fit against the records that its tables were counted from. */
#ifndef MG_TASK_LOGLINEAR_DEVIANCE_H
#define MG_TASK_LOGLINEAR_DEVIANCE_H

#include "task/result.h"

/* Sets the deviance, df and p-value of an exact fit of records. Time is
 * that of a few calls to the oracle and a pass over the distinct records; zeros may add a Hessian.
 */
margent_error mg_test_fit(margent_context *ctx, margent_result *fit);

/* Sets those of all the zones together. */
void mg_test_zones(margent_result *result);

#endif
