/* Anderson's acceleration of a slow iteration x <- g(x): the next point is the combination of the
 * last few values of g whose steps most nearly cancel. */
#ifndef MG_NUMERIC_ANDERSON_H
#define MG_NUMERIC_ANDERSON_H

#include "base/memory.h"

enum { MG_MOST_DEPTH = 48 };

typedef struct mg_anderson {
    size_t size;
    int depth;              /* how many past steps it combines */
    int seen;               /* set it to 0 to forget the past */
    double *value, *step;   /* the last g(x), and g(x) - x */
    double *values, *steps; /* depth x size: their changes from one call to the next */
    double products[MG_MOST_DEPTH][MG_MOST_DEPTH];
} mg_anderson;

/* Check the pool after. */
mg_anderson mg_anderson_new(size_t size, mg_pool *pool);

/* Replaces `value`, which is g(x), by the next point. */
void mg_anderson_mix(mg_anderson *anderson, const double *x, double *value);

#endif
