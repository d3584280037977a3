/* Reading assignments out of a forward pass, from the roots down. */
#ifndef MG_SPACE_TREE_DECODE_H
#define MG_SPACE_TREE_DECODE_H

#include "space/oracle.h"
#include "space/tree/program.h"

/* {0} is ready for use, with one program. */
typedef struct mg_decoder {
    const mg_program *program;
    mg_pattern *patterns; /* per node, over the variables that its consumer sums out */
    double *terms;        /* of the sum at hand */
    int *assignment;
    mg_pool pool;
} mg_decoder;

/* The oracle's operations of the same names. `rows` may be NULL if `limit` is 0. */
margent_error mg_decode_improving(margent_context *ctx, mg_decoder *decoder, mg_program *program,
                                  const double *theta, double threshold, size_t limit,
                                  mg_best *best, mg_rows *rows);
margent_error mg_decode_sample(margent_context *ctx, mg_decoder *decoder, mg_program *program,
                               const double *theta, mg_random *random, size_t count, mg_rows *rows);

#endif
