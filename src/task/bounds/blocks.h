/* The part of a problem that bears on one of its tables, in blocks that share only small
 * separators. Each block can then choose its assignments by itself. */
#ifndef MG_TASK_BOUNDS_BLOCKS_H
#define MG_TASK_BOUNDS_BLOCKS_H

#include "proof/targets.h"

typedef struct mg_piece {
    int block;
    int twin;   /* a separator appears in two blocks: the second names the first, all else has -1 */
    int source; /* the problem's table of which it is a margin, or -1 */
} mg_piece;

/* Starts as {0}, and must not be moved. */
typedef struct mg_blocks {
    int count;
    mg_targets targets; /* the problem's own if it stays whole */
    int asked;          /* the table of those whose ranges are wanted; it is in block 0 */
    mg_piece *pieces;   /* per table */
    mg_layout layout;
    double *p;
    mg_range *ranges;
    size_t piece_capacity, p_capacity, range_capacity;
} mg_blocks;

/* The caller frees the blocks, also after a failure. */
margent_error mg_blocks_build(margent_context *ctx, const mg_targets *targets, int asked,
                              mg_blocks *blocks);
void mg_blocks_free(mg_blocks *blocks);

#endif
