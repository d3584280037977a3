/* Minimises sum (cost x + curvature x^2 / 2) subject to A x = b and x >= 0, by a primal-dual
 * interior-point method: Mehrotra's predictor and corrector, with Gondzio's centring. */
#ifndef MG_NUMERIC_INTERIOR_H
#define MG_NUMERIC_INTERIOR_H

#include "numeric/normal.h"

/* A column's cost, and its part of the current point: x and its reduced cost z are positive. */
typedef struct mg_amount {
    double cost, curvature;
    double x, z;
    double tail;   /* what rounding has taken from x */
    bool signless; /* x may be negative; then z is 0 */
    bool is_rest;  /* x is what the column before leaves of its upper bound */
} mg_amount;

/* A program and a point, which need not satisfy the equations. */
typedef struct mg_qp {
    mg_sparse matrix;
    mg_amount *amounts; /* per column */
    size_t capacity;
    int row_count;
    bool curved;    /* some column is */
    double offset;  /* a constant in the objective */
    double grain;   /* an error in A x = b that is not worth removing */
    double *b, *y;  /* per row, borrowed */
    double *b_tail; /* likewise; what rounding has taken from b */
} mg_qp;

/* Ends the matrix's open column. A failure is remembered in the matrix. */
void mg_qp_close_column(mg_qp *qp, mg_amount amount);
/* The same with `room` as an upper bound, which if finite takes a second, empty column. Sets z so
 * that x z is `product` in both. */
void mg_qp_close_box(mg_qp *qp, mg_amount amount, double room, double product);
/* Raises a column's x, though no further than to the middle of its box. */
void mg_qp_raise(mg_qp *qp, int column, double x);
/* Adds a multiple of a column to b, and loses no digit in the sums. */
void mg_qp_add_to_b(mg_qp *qp, const mg_sparse *matrix, size_t column, double times);
void mg_qp_free(mg_qp *qp);

typedef struct mg_direction {
    double *x, *y, *z;
    double primal, dual; /* the longest steps that keep x and z positive */
} mg_direction;

/* {0} may be freed. */
typedef struct mg_interior {
    margent_context *ctx;
    mg_qp *qp;
    mg_normal normal;

    double objective;
    double gap; /* x . z */
    /* About how far the objective is from its least: the gap, and the errors' worth. */
    double suboptimality;
    double noise; /* how far rounding may have moved a reduced cost */
    bool stalled; /* by rounding, or because the context stopped */

    double miss;     /* the largest error in A x = b */
    double price;    /* the largest |y| */
    double cheapest; /* the least positive cost, which the price has yet to reach; or 0 */
    double most_weight;
    double suboptimality_to_halve;
    int steps, idle_steps, signed_count;
    double *weights, *wanted, *dual_error; /* per column */
    double *error, *scratch;               /* per row */
    mg_direction direction, trial;
    mg_pool pool;
} mg_interior;

/* Borrows the program. See mg_normal_open() for `most_work`. The caller frees the solver, also
 * after a failure. */
margent_error mg_interior_open(margent_context *ctx, mg_qp *qp, double most_work,
                               mg_interior *solver);
/* The same for an open solver whose program has changed in a few columns. */
margent_error mg_interior_renew(mg_interior *solver);
void mg_interior_free(mg_interior *solver);

/* Takes up the program's costs, right-hand side and point, as they are now. */
void mg_interior_start(mg_interior *solver);

/* Moves the point towards the optimum, but aims at no gap below `least_gap`. */
void mg_interior_step(mg_interior *solver, double least_gap);

#endif
