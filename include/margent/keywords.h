/* The command's options by name, for clients that take them as keywords. */
#ifndef MARGENT_KEYWORDS_H
#define MARGENT_KEYWORDS_H

#include "margent/options.h"
#include "margent/problem.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Sets any option of the commands on tables that names no file, from the text that the command
 * takes. A bad name or value is a usage error, and so is one whose place is NULL.
 *
 *   in the context  time-limit, memory-limit, threads
 *   in the options  method, inference, norm, ties, distance, tol, seed, smoothing, weight-bounds,
 *                   weight-limits; and repair, smooth and whole, which take "true" or "false"
 *   in the input    those of margent_input_set() */
margent_error margent_set(margent_context *ctx, margent_input *input, margent_options *options,
                          const char *name, const char *value);

#ifdef __cplusplus
}
#endif
#endif
