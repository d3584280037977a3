/* Solving the zones of a problem in other processes or on other machines.
 *
 * One process reads the problem, opens a result and packs its zones in batches. Any process solves
 * a batch, and the first takes the answers in, in any order. The result is then that of
 * margent_solve(), with its proofs.
 *
 * A batch has its own zones' figures and records, in coded form. Batches and answers are copies of
 * memory: they are for the same build of the library, not for storage, and not from strangers. The
 * caller frees them with margent_text_free. */
#ifndef MARGENT_BATCH_H
#define MARGENT_BATCH_H

#include "margent/solve.h"

#ifdef __cplusplus
extern "C" {
#endif

/* As margent_solve(), but every zone is left undecided. Zones that a table ties stay together, so
 * there can be only *most_batches. */
margent_error margent_batch_open(margent_context *ctx, const margent_problem *problem,
                                 margent_task task, const margent_options *options,
                                 size_t *most_batches, margent_result **result);

/* Packs the `part`th, from 0, of `parts` nearly equal batches, which follow the larger areas. */
margent_error margent_batch_pack(margent_context *ctx, const margent_result *result, size_t part,
                                 size_t parts, size_t *size, char **batch);

/* Works within the context's limits. */
margent_error margent_batch_solve(margent_context *ctx, const char *batch, size_t batch_size,
                                  size_t *size, char **answer);

/* Puts an answer into the result that its batch was packed from. */
margent_error margent_batch_take(margent_context *ctx, margent_result *result, const char *answer,
                                 size_t size);

#ifdef __cplusplus
}
#endif
#endif
