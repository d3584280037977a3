/* A linear program that maximises over columns in [0, 1], and gains rows as they are found broken.
 *
 * It keeps a copy of its rows, so that the bound comes from the dual values by plain arithmetic. It
 * therefore holds whatever the simplex method's tolerances, and when the method is stopped. */
#ifndef MG_NETWORK_RELAX_LAZY_LP_H
#define MG_NETWORK_RELAX_LAZY_LP_H

#include "numeric/lp.h"

enum { MG_FREE = -1 };

/* {0} may be freed. */
typedef struct mg_lazy_lp {
    mg_lp *lp;
    int column_count, row_count;
    double *x; /* per column, its value in the last solution, or the value it was added with */

    double *gain, *reduced; /* per column; `reduced` is the gain less the rows' prices */
    signed char *fixed;     /* per column: 0, 1 or MG_FREE */
    struct mg_lazy_lp_row *rows;
    struct mg_lazy_lp_entry *entries;
    size_t entry_count;
    double pruned_at; /* the bound when rows were last dropped */
    bool finely;      /* solve to the last digits, which is slower and less robust */
    size_t x_capacity, gain_capacity, reduced_capacity, fixed_capacity, row_capacity,
        entry_capacity;
} mg_lazy_lp;

/* Rows broken by less than this are not worth adding: the simplex method would not mend them. */
static const double MG_ROW_TOLERANCE = 1e-8;

margent_error mg_lazy_lp_init(margent_context *ctx, mg_lazy_lp *program);
void mg_lazy_lp_free(mg_lazy_lp *program);

/* The new column is number column_count - 1. */
margent_error mg_lazy_lp_add_column(margent_context *ctx, mg_lazy_lp *program, double gain,
                                    double value);
void mg_lazy_lp_set_gain(mg_lazy_lp *program, int column, double gain);
/* `value` is 0, 1 or MG_FREE. */
void mg_lazy_lp_fix(mg_lazy_lp *program, int column, int value);
/* The row is an equation, or else at most `limit`. Its columns are distinct. */
margent_error mg_lazy_lp_add_row(margent_context *ctx, mg_lazy_lp *program, int count,
                                 const int *columns, const double *values, bool equation,
                                 double limit);

/* Sets `x` and *bound, which is -INFINITY if the rows conflict, and then drops inequalities that
 * have long been slack. Sets *stopped if the optimum was not reached, and else leaves it. */
margent_error mg_lazy_lp_solve(margent_context *ctx, mg_lazy_lp *program, double *bound,
                               bool *stopped);

#endif
