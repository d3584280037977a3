/* Small problems for the fit, and a judge of its answers that lists every assignment. */
#ifndef TESTS_COMMON_FIT_CASE_H
#define TESTS_COMMON_FIT_CASE_H

#include "common/brute.h"
#include "task/fit/fit.h"

/* It points into itself, so it must not be moved. */
typedef struct fit_case {
    margent_context *ctx;
    mg_layout layout;
    mg_network base;
    mg_rows records;
    double *p, *sigma;
    mg_targets targets;
    margent_options options;
    mg_fit_hints hints;
    bool partition_only; /* hides the oracle's other operations */
    mg_proof proof;
    long calls; /* to the oracle, in the last fit */
} fit_case;

/* Takes over the layout and the cells. */
void fit_case_init(fit_case *c, margent_context *ctx, mg_layout layout, double *p);
void fit_case_free(fit_case *c);

/* The shares among `rows` random assignments of those that the case's space allows. */
void fit_case_tabulate(fit_case *c, mg_random *random, int rows);

void fit_case_run(fit_case *c);

/* Asserts that the witness has the cells, and is the space's measure times a potential for each
 * known cell wherever it is positive. With the right zeros, that makes it the fit. */
void assert_fits(const fit_case *c);

/* Asserts that the witness is 0 exactly where a linear program over all assignments says that every
 * distribution with these cells is. Returns how many of those zeros are not stated. */
int assert_right_zeros(const fit_case *c);

#endif
