/* Limited-memory BFGS (Nocedal, 1980): the last steps, and how each changed the gradient, correct
 * an approximate inverse Hessian. */
#ifndef MG_TASK_FIT_LBFGS_H
#define MG_TASK_FIT_LBFGS_H

#include "task/fit/dual.h"

enum { MG_MOST_HISTORY = 40 };

typedef struct mg_history {
    size_t cells;
    int capacity, count, newest;
    double *steps, *changes; /* capacity x cells */
    double curvature[MG_MOST_HISTORY], share[MG_MOST_HISTORY];
} mg_history;

/* Check the pool after. */
mg_history mg_history_new(size_t cells, int capacity, mg_pool *pool);

/* Notes a step of `length` times `direction` between two points. */
void mg_history_add(mg_history *history, const double *direction, double length,
                    const mg_point *from, const mg_point *to);

/* The corrected inverse is mg_history_before(), the approximate inverse, mg_history_after(). */
void mg_history_before(mg_history *history, double *vector);
void mg_history_after(const mg_history *history, double *vector);

#endif
