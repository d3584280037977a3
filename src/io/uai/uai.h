/* The file formats of the UAI inference competitions: models and evidence.
 * The parsers take text with a NUL at text[length]; `name` is the file's, for messages. */
#ifndef MG_IO_UAI_UAI_H
#define MG_IO_UAI_UAI_H

#include <stdio.h>

#include "task/problem.h"

enum { MG_UAI_MOST_STATES = 1000000 };

/* Reads a MARKOV or BAYES model. The caller frees model->network and model->pool, also after a
 * failure. Time and memory are linear in the text, whatever its header promises. */
margent_error mg_uai_parse(margent_context *ctx, const char *name, const char *text, size_t length,
                           margent_model *model);

/* Reads evidence, with or without the leading number of samples, into a state per variable of the
 * layout; -1 is unobserved. Empty text observes nothing. */
margent_error mg_uai_parse_evidence(margent_context *ctx, const char *name, const char *text,
                                    size_t length, const mg_layout *layout, int *observed);

/* Writes a MARKOV model with the network's distribution and its ln Z. A factor whose values a
 * double cannot hold is written as a product of several. The caller checks the stream. */
margent_error mg_uai_write(margent_context *ctx, const mg_network *network, FILE *out);

#endif
