/* parameters.csv */
#ifndef MG_IO_WRITE_PARAMETERS_H
#define MG_IO_WRITE_PARAMETERS_H

#include "io/write/frame.h"
#include "task/result.h"

static const double MG_MOST_EFFECTS = 1e6;
static const double MG_ERRORS_BUDGET = 5e8; /* nanoseconds; this and the above are for all zones */

bool mg_has_parameters(const margent_result *zone);

/* Leaves *frame NULL unless the result is a fit of a network with few enough parameters. */
margent_error mg_parameters_frame(margent_context *ctx, const margent_result *result,
                                  margent_frame **frame);

#endif
