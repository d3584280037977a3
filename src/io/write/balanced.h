/* The frame of a fit in its seed's own layout. */
#ifndef MG_IO_WRITE_BALANCED_H
#define MG_IO_WRITE_BALANCED_H

#include "io/write/frame.h"
#include "task/result.h"

bool mg_has_balanced(const margent_result *zone);
/* Whether the fit is rows of a seed, which make a model of one factor. */
bool mg_has_sparse_model(const margent_result *result);
void mg_balanced_columns(margent_frame *frame, const margent_result *result);
margent_error mg_fill_balanced(margent_context *ctx, margent_frame *frame,
                               const margent_result *zone);

#endif
