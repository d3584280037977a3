/* A junction tree compiled into steps. A step multiplies a few tables, block by block, into a new
 * table: either a message, by summing some variables out, or a bundle of small tables, so that a
 * large clique is passed over once for all of them. A clique's own table is never stored. */
#ifndef MG_SPACE_TREE_PROGRAM_H
#define MG_SPACE_TREE_PROGRAM_H

#include "base/kernel/kernel.h"
#include "base/stop.h"
#include "network/elimination/plan.h"
#include "network/network.h"

/* Sets of a clique's variables are bit masks. Its cells are too many long before this. */
enum { MG_MOST_ARITY = 64 };

/* How values are held and combined. */
typedef enum mg_domain {
    MG_LINEAR,      /* sums of products; fast, but its range is finite */
    MG_LOGARITHMIC, /* the same in logarithms */
    MG_TROPICAL     /* maxima of sums */
} mg_domain;

/* A table: an input, a bundle or a message. After the backward pass, `values` holds its marginal,
 * which for a message is divided by its former value. */
typedef struct mg_node {
    double *values;
    size_t cells;
    double shift; /* taken out of the values: a power of 2 if linear and made by a step, or of e */
    float low, high; /* if linear, log2 of bounds on the values other than 0 */
    int consumer;    /* the step that uses it; -1 at a root */
    bool message;
    bool wanted; /* whether some marginal of the layout depends on its own */
} mg_node;

/* A node as a step sees it. */
typedef struct mg_operand {
    mg_node *node;
    const uint32_t *strides; /* per variable of the step */
    mg_pattern block;
} mg_operand;

/* A message that is the product of two matrices: `left` transposed, times `right`. */
typedef struct mg_product {
    mg_node *left, *right;    /* NULL if the step is no such product */
    int terms, rows, columns; /* `left` is terms x rows, and `right` terms x columns */
} mg_product;

typedef struct mg_step {
    /* Its variables, slowest first. The first `outer` of them number the blocks. */
    const int *variables;
    const uint32_t *states;
    int arity, outer;
    uint64_t summed;   /* bit i is set if variable i is summed out */
    float summed_bits; /* log2 of the terms in each sum */
    size_t block_cells, block_count;
    mg_operand *operands; /* `count` inputs, and then the output */
    int count;
    int parts;   /* into which it is cut for threads */
    size_t room; /* the doubles that the marginals of its wanted inputs take */
    double cost; /* nanoseconds, forward and back */
    mg_product product;
} mg_step;

/* One thread's scratch space. */
typedef struct mg_worker {
    double *block, *room;
    double *spare; /* a second room, for the steps in parts that it leads */
} mg_worker;

typedef struct mg_program {
    const mg_kernels *kernels;
    const mg_layout *layout;
    const mg_network *base;
    mg_layout tables; /* per node: the layout's tables, the base's, and each step's output */
    int input_count;
    mg_node *nodes;
    double *inputs; /* the values of the first `input_count` nodes */
    mg_step *steps; /* each after those that make its inputs */
    int step_count, clique_count;
    /* Lane l runs the steps schedule[lane_start[l]] to schedule[lane_start[l + 1] - 1], which are
     * whole subtrees. The lanes run side by side, and lane `lane_count` after them. */
    int *schedule, *lane_start, lane_count;
    mg_worker *workers;
    int worker_count;
    double cost;              /* nanoseconds, forward and back, on one core */
    mg_domain domain;         /* of the latest pass */
    double total;             /* its ln Z, or its best score */
    margent_context *watched; /* during a pass that is long enough to be given up */
    mg_pool pool;
} mg_program;

typedef enum mg_tree_shape {
    MG_SHAPE_TREE,   /* a junction tree */
    MG_SHAPE_CLIQUE, /* one clique of all variables */
    MG_SHAPE_JOINT   /* the same, and its last step has them all, in large blocks */
} mg_tree_shape;

/* Borrows `layout` and `base`, which may be NULL. Fails with MARGENT_ERROR_TOO_WIDE before any
 * large allocation. The caller frees the program, also on failure. */
margent_error mg_program_build(margent_context *ctx, const mg_layout *layout,
                               const mg_network *base, mg_tree_shape shape,
                               const mg_kernels *kernels, mg_program *program);
void mg_program_free(mg_program *program);

/* Whether the pass under way is to be given up. It then fails with MARGENT_ERROR_STOPPED. */
static inline bool mg_program_abandoned(const mg_program *program)
{
    return program->watched && mg_overdue(program->watched);
}
enum { MG_BLOCKS_PER_POLL = 64 };

/* The forward pass for ln Z, in the linear domain unless some product could leave its range. */
margent_error mg_program_sum(margent_context *ctx, mg_program *program, const double *theta);
/* The forward pass for the best score. The base counts only by its zeros. */
margent_error mg_program_maximise(margent_context *ctx, mg_program *program, const double *theta);
/* After a forward pass, which it uses up: the marginals or max-marginals of the layout's cells. */
margent_error mg_program_backward(margent_context *ctx, mg_program *program, double *cells);

/* The forward pass of mg_program_sum() up to the last step, whose blocks can then be made. Its
 * total is the logarithm of the factor that they lack. */
margent_error mg_program_prepare(margent_context *ctx, mg_program *program, const double *theta);

#endif
