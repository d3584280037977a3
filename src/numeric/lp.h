/* Linear and integer programs. This is the only module that talks to GLPK.
 *
 * Rows and columns count from 0. Bounds may be infinite. A failure inside GLPK (such as no memory)
 * is remembered: later calls do nothing, and the next solve returns the error. */
#ifndef MG_NUMERIC_LP_H
#define MG_NUMERIC_LP_H

#include "base/context.h"

typedef struct mg_lp mg_lp;

typedef enum mg_lp_outcome {
    MG_LP_OPTIMAL,
    MG_LP_INFEASIBLE,
    MG_LP_UNBOUNDED,
    MG_LP_STOPPED, /* by the time limit, an interrupt, or the iteration limit */
    MG_LP_FEASIBLE /* an integer program was stopped, and has a solution that may not be the best */
} mg_lp_outcome;

/* {0} is the primal simplex method with GLPK's tolerances (1e-7) and no iteration limit. */
typedef struct mg_lp_settings {
    bool dual; /* the dual simplex method: the one to use after adding rows or changing bounds */
    double tolerance;
    int most_iterations; /* in all, over a whole branch and bound too */
    bool first_solution; /* an integer program stops at its first solution */
    bool last_first;     /* an integer program branches on its last column that is not whole */
    double most_miss;    /* of a bound, where that is to be more than the tolerance */
} mg_lp_settings;

/* An empty program that minimises. It keeps no context, so it may outlive the one that made it.
 * The caller frees *lp, also after a failure. */
margent_error mg_lp_new(margent_context *ctx, mg_lp **lp);
void mg_lp_free(mg_lp *lp);

int mg_lp_column_count(const mg_lp *lp);

/* Each returns the new index. Indices within one call are distinct; NULL `values` means all 1. */
int mg_lp_add_row(mg_lp *lp, double low, double high, int count, const int *columns,
                  const double *values);
int mg_lp_add_column(mg_lp *lp, double cost, double low, double high, int count, const int *rows,
                     const double *values);

/* Later rows or columns move down. The basis survives if the rows are basic (slack) or the columns
 * are not. */
void mg_lp_delete_rows(mg_lp *lp, int count, const int *rows);
void mg_lp_delete_columns(mg_lp *lp, int count, const int *columns);

void mg_lp_set_cost(mg_lp *lp, int column, double cost);
void mg_lp_set_row_bounds(mg_lp *lp, int row, double low, double high);
void mg_lp_set_column_bounds(mg_lp *lp, int column, double low, double high);
void mg_lp_set_integer(mg_lp *lp, int column);

/* Solves the linear relaxation, warm from the last basis. */
margent_error mg_lp_solve(margent_context *ctx, mg_lp *lp, mg_lp_settings settings,
                          mg_lp_outcome *outcome);
/* Branch and bound. Afterwards the objective and the columns' values are the integer solution's. */
margent_error mg_lp_solve_integer(margent_context *ctx, mg_lp *lp, mg_lp_settings settings,
                                  mg_lp_outcome *outcome);

/* GLPK's own figure, which ignores small costs. It is no bound: work one out from the duals. */
double mg_lp_objective(const mg_lp *lp);
double mg_lp_value(const mg_lp *lp, int column);
/* A column's reduced cost is its cost less the sum of its coefficients times the rows' duals. */
double mg_lp_dual(const mg_lp *lp, int row);
/* After the dual simplex method found no solution: the multipliers of the rows that should show
 * it, up to their sign. False if there are none. */
bool mg_lp_farkas(mg_lp *lp, double *multipliers);
bool mg_lp_row_is_basic(const mg_lp *lp, int row);
bool mg_lp_column_is_basic(const mg_lp *lp, int column);

#endif
