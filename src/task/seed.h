/* A seed table as the user laid it out, and a fit in that layout. */
#ifndef MG_TASK_SEED_H
#define MG_TASK_SEED_H

#include "space/matrix/matrix.h"
#include "task/result.h"

/* A grid, whose cells are numbered row after row. In the plain form it has one column. */
typedef struct mg_seed {
    int arity, *variables;
    int down; /* this many variables label the rows; in a cross-tab one more is across */
    size_t height, width;
    int *row_states, *column_states; /* height x down, and width */
    bool names_across;               /* in the corner, as in product\use */
    const char *heading;             /* of the values in the plain form, or NULL */

    size_t filled; /* the cells that are not 0 */
    double mass;   /* the sum of their sizes */
    /* With negative cells, a variable of its own that is 1 in them and otherwise 0; else -1. Such
     * a cell has q = |cell|, and takes its weight from every table. */
    int sign;
    size_t *cell_of;  /* if it is kept as the problem's distinct rows: the cell of each */
    bool may_borrow;  /* its values outlive the problem */
    mg_matrix matrix; /* without values, unless they are used where they lie */
} mg_seed;

static inline bool mg_has_signs(const margent_problem *problem)
{
    return problem->seed && problem->seed->sign >= 0;
}

static inline double mg_sign_of(const margent_problem *problem, const int *assignment)
{
    return mg_has_signs(problem) && assignment[problem->seed->sign] ? -1 : 1;
}

static inline bool mg_borrows_seed(const margent_problem *problem)
{
    return problem->seed && problem->seed->matrix.values;
}

/* Sets each cell of the seed to `total` times its signed share of the witness. */
margent_error mg_balance(margent_context *ctx, const margent_problem *problem,
                         const mg_proof *witness, double total, double *cells);

/* The witness of a borrowed seed has only the tables' factors. This is its result with the seed as
 * one more, for the parts that cost as much as that anyway. */
typedef struct mg_whole_fit {
    margent_problem problem;
    margent_result result;
    mg_network network;
} mg_whole_fit;

/* Points *result at `whole`, if it is of that kind. The caller frees the network, also after a
 * failure. */
margent_error mg_make_whole(margent_context *ctx, const margent_result **result,
                            mg_whole_fit *whole);

/* Appends a factor over all variables with the logarithms of the rows' weights. */
margent_error mg_add_rows_as_factor(margent_context *ctx, const mg_layout *layout,
                                    const mg_rows *rows, mg_network *network);

#endif
