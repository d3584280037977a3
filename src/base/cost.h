/* Estimates of work, in nanoseconds on one x86-64 core with AVX2. Choices between methods rest on
 * these and not on the clock, so that results repeat. */
#ifndef MG_BASE_COST_H
#define MG_BASE_COST_H

static const double MG_THREAD_COST = 1e5;   /* the work that repays waking a thread */
static const double MG_PRODUCT_COST = 0.05; /* to multiply and add in a dense block */
static const double MG_SCATTER_COST = 1;    /* to add to a place that must be looked up */
static const double MG_MISS_COST = 20;      /* to fetch what is in no cache */
static const double MG_LOOKUP_COST = 10;    /* to find a key in a hash table */

/* A junction tree: a pass over a block, each of its runs and cells, and a cell of a matrix product;
 * then each table, and each cell that it takes or gives. */
static const double MG_PASS_COST = 6, MG_RUN_COST = 0.6, MG_BLOCK_CELL_COST = 0.09,
                    MG_PRODUCT_CELL_COST = 0.1;
static const double MG_NODE_COST = 15, MG_INPUT_CELL_COST = 2.5, MG_OUTPUT_CELL_COST = 0.8;
/* Second moments: from the joint table, by conditioning, and over records. */
static const double MG_JOINT_CELL_COST = 1.7, MG_JOINT_PAIR_COST = 2, MG_CONDITIONED_PAIR_COST = 4,
                    MG_RECORD_PAIR_COST = 1.2;
/* Per cell of a user's callback. It cannot be known, so solvers are told to save calls. */
static const double MG_CALLBACK_COST = 1000;
static const double MG_DRAW_COST = 2;   /* per variable */
static const double MG_DEAL_COST = 50;  /* to place one row of a population */
static const double MG_PARSE_COST = 30; /* to read one value */

/* A step of a solver, beside its oracle call: a cut of the ellipsoid, a cell in a descent, an entry
 * of Newton's matrix, and an entry of an interior-point method's matrix and a clique's cell in it.
 */
static const double MG_CUT_COST = 300, MG_DESCENT_CELL_COST = 30, MG_HESSIAN_ENTRY_COST = 3,
                    MG_ENTRY_COST = 25, MG_CLIQUE_CELL_COST = 100;

#endif
