/* Limited-memory BFGS (Nocedal, 1980): the last steps, and how each changed the gradient, correct
 * an approximate inverse Hessian. */
#ifndef MG_NUMERIC_LBFGS_H
#define MG_NUMERIC_LBFGS_H

#include "base/memory.h"

enum { MG_MOST_LBFGS_STEPS = 40 };

typedef struct mg_lbfgs {
    size_t size;
    int capacity, count, newest;
    double *steps, *changes; /* capacity x size */
    double curvature[MG_MOST_LBFGS_STEPS], share[MG_MOST_LBFGS_STEPS];
} mg_lbfgs;

/* Check the pool after. */
mg_lbfgs mg_lbfgs_new(size_t size, int capacity, mg_pool *pool);

/* Notes a step of `length` times `direction` that changed the gradient `from` to `to`. */
void mg_lbfgs_add(mg_lbfgs *lbfgs, const double *direction, double length, const double *from,
                  const double *to);

/* The corrected inverse is mg_lbfgs_before(), the approximate inverse, mg_lbfgs_after(). */
void mg_lbfgs_before(mg_lbfgs *lbfgs, double *vector);
void mg_lbfgs_after(const mg_lbfgs *lbfgs, double *vector);

#endif
