/* A cheap stand-in for the inverse covariance of the cells, which turns an error in the cells into
 * a step in the log potentials.
 *
 * An error splits into one-way margins and what each table has beyond them. For Gaussian variables
 * with covariance C, the first part has covariance C and the pairs' has C x C. The same is assumed
 * here where most pairs have a table; elsewhere C is taken to be diagonal. */
#ifndef MG_TASK_SAMPLING_METRIC_H
#define MG_TASK_SAMPLING_METRIC_H

#include "network/chains/pairs.h"

typedef struct mg_metric {
    mg_pairs pairs;
    double *share;  /* per level, its probability */
    double *degree; /* per level, the tables that have its variable */
    double *scale;  /* per cell, one over its variance */
    double *whole;  /* per level, scratch */
    double *part;   /* per level, scratch */
    int *assignment;
    double *inverse, *matrix, *product; /* levels x levels, if the pairs are dense */
} mg_metric;

margent_error mg_metric_init(margent_context *ctx, mg_pool *pool, const mg_layout *layout,
                             mg_metric *metric);

/* Adapts to a distribution with these cells. Probabilities below `least` count as that much. */
void mg_metric_set(mg_metric *metric, const double *cells, double least);

/* A symmetric, positive semidefinite map. Each table of `error` must sum to 0. */
void mg_metric_apply(mg_metric *metric, const double *error, double *step);

#endif
