/* An integer program whose bounds are proved. GLPK proposes solutions and duals, and neither its
 * objective nor its word that there is no solution is believed. */
#ifndef MG_TASK_POPULATE_INTEGER_H
#define MG_TASK_POPULATE_INTEGER_H

#include "numeric/lp.h"

/* Rows are equations. */
typedef struct mg_integer_program mg_integer_program;

/* The caller frees *program, also after a failure. */
margent_error mg_integer_new(margent_context *ctx, size_t most_rows, mg_integer_program **program);
void mg_integer_free(mg_integer_program *program);

/* As in mg_lp, each returns the new index, and a failure shows in the next solve. */
int mg_integer_add_row(mg_integer_program *program);
void mg_integer_set_row(mg_integer_program *program, int row, double value);
/* The column lies between 0 and `most`, which is finite. */
int mg_integer_add_column(mg_integer_program *program, double cost, double most, bool whole,
                          int count, const int *rows, const double *values);

typedef struct mg_integer_search {
    mg_lp_settings settings;
    double cutoff; /* only solutions that cost less are sought; INFINITY for any */
    double offset; /* a constant part of the cost */
    double gap;    /* solutions that gain no more than this are not sought */
} mg_integer_search;

/* No solution costs less than *bound, which is INFINITY if there is none. *solution belongs to the
 * program, and is NULL if none was found. */
margent_error mg_integer_solve(mg_integer_program *program, mg_integer_search search,
                               const double **solution, double *bound);

#endif
