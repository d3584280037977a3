#include "numeric/lbfgs.h"

#include <math.h>

#include "base/platform.h"
#include "base/vector.h"

static const double LEAST_BEND = 1e-6;

mg_lbfgs mg_lbfgs_new(size_t size, int capacity, mg_pool *pool)
{
    return (mg_lbfgs){.size = size,
                      .capacity = capacity,
                      .steps = MG_NEW(pool, double, (size_t)capacity *size),
                      .changes = MG_NEW(pool, double, (size_t)capacity *size)};
}

void mg_lbfgs_add(mg_lbfgs *lbfgs, const double *direction, double length, const double *from,
                  const double *to)
{
    size_t size = lbfgs->size;
    double slope = length * mg_dot(size, direction, from);
    double curvature = length * mg_dot(size, direction, to) - slope;
    if (!(curvature > LEAST_BEND * fabs(slope))) return;
    lbfgs->newest = lbfgs->count ? (lbfgs->newest + 1) % lbfgs->capacity : 0;
    if (lbfgs->count < lbfgs->capacity) lbfgs->count++;
    lbfgs->curvature[lbfgs->newest] = curvature;
    size_t first = (size_t)lbfgs->newest * size;
    for (size_t c = 0; c < size; c++) {
        lbfgs->steps[first + c] = length * direction[c];
        lbfgs->changes[first + c] = to[c] - from[c];
    }
}

static size_t slot(const mg_lbfgs *lbfgs, int age)
{
    return (size_t)((lbfgs->newest - age + lbfgs->capacity) % lbfgs->capacity);
}

MG_VECTORISED
static void add_multiple(size_t count, double factor, const double *values, double *sum)
{
    for (size_t c = 0; c < count; c++) sum[c] += factor * values[c];
}

void mg_lbfgs_before(mg_lbfgs *lbfgs, double *vector)
{
    size_t size = lbfgs->size;
    for (int age = 0; age < lbfgs->count; age++) {
        size_t k = slot(lbfgs, age);
        lbfgs->share[k] = mg_dot(size, lbfgs->steps + k * size, vector) / lbfgs->curvature[k];
        add_multiple(size, -lbfgs->share[k], lbfgs->changes + k * size, vector);
    }
}

void mg_lbfgs_after(const mg_lbfgs *lbfgs, double *vector)
{
    size_t size = lbfgs->size;
    for (int age = lbfgs->count - 1; age >= 0; age--) {
        size_t k = slot(lbfgs, age);
        double share = mg_dot(size, lbfgs->changes + k * size, vector) / lbfgs->curvature[k];
        add_multiple(size, lbfgs->share[k] - share, lbfgs->steps + k * size, vector);
    }
}
