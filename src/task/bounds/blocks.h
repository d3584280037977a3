/* The part of a problem that bears on one cross-classification, in blocks that share only small
 * separators. Each block can then choose its assignments by itself. */
#ifndef MG_TASK_BOUNDS_BLOCKS_H
#define MG_TASK_BOUNDS_BLOCKS_H

#include "proof/targets.h"

typedef struct mg_piece {
    int block;
    int twin;   /* a separator appears in two blocks: the second names the first, all else has -1 */
    int source; /* the problem's table of which it is a margin, or -1 */
} mg_piece;

/* Starts as {0}. Table 0 is the cross-classification. */
typedef struct mg_blocks {
    int count;
    mg_layout layout;
    mg_piece *pieces; /* per table */
    double *target;   /* per cell: its probability, which is NaN if free and 0 if impossible */
    size_t piece_capacity, target_capacity;
} mg_blocks;

/* The caller frees the blocks, also after a failure. */
margent_error mg_blocks_build(margent_context *ctx, const mg_targets *targets, const int *over,
                              int over_count, mg_blocks *blocks);
void mg_blocks_free(mg_blocks *blocks);

#endif
