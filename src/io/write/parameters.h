/* parameters.csv */
#ifndef MG_IO_WRITE_PARAMETERS_H
#define MG_IO_WRITE_PARAMETERS_H

#include "io/write/frame.h"
#include "task/result.h"

/* Leaves *frame NULL unless the result is a fit of a network with few enough parameters. */
margent_error mg_parameters_frame(margent_context *ctx, const margent_result *result,
                                  margent_frame **frame);

#endif
