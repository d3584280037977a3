#include "task/fit/lbfgs.h"

#include <math.h>

static const double LEAST_BEND = 1e-6;

mg_history mg_history_new(size_t cells, int capacity, mg_pool *pool)
{
    return (mg_history){.cells = cells,
                        .capacity = capacity,
                        .steps = MG_NEW(pool, double, (size_t)capacity *cells),
                        .changes = MG_NEW(pool, double, (size_t)capacity *cells)};
}

void mg_history_add(mg_history *history, const double *direction, double length,
                    const mg_point *from, const mg_point *to)
{
    size_t cells = history->cells;
    double slope = length * mg_dot(cells, direction, from->gradient);
    double curvature = length * mg_dot(cells, direction, to->gradient) - slope;
    if (!(curvature > LEAST_BEND * fabs(slope))) return;
    history->newest = (history->newest + 1) % history->capacity;
    if (history->count < history->capacity) history->count++;
    history->curvature[history->newest] = curvature;
    size_t first = (size_t)history->newest * cells;
    for (size_t c = 0; c < cells; c++) {
        history->steps[first + c] = length * direction[c];
        history->changes[first + c] = to->gradient[c] - from->gradient[c];
    }
}

static size_t slot(const mg_history *history, int age)
{
    return (size_t)((history->newest - age + history->capacity) % history->capacity);
}

static void add_multiple(size_t count, double factor, const double *values, double *sum)
{
    for (size_t c = 0; c < count; c++) sum[c] += factor * values[c];
}

void mg_history_before(mg_history *history, double *vector)
{
    size_t cells = history->cells;
    for (int age = 0; age < history->count; age++) {
        size_t k = slot(history, age);
        history->share[k] =
            mg_dot(cells, history->steps + k * cells, vector) / history->curvature[k];
        add_multiple(cells, -history->share[k], history->changes + k * cells, vector);
    }
}

void mg_history_after(const mg_history *history, double *vector)
{
    size_t cells = history->cells;
    for (int age = history->count - 1; age >= 0; age--) {
        size_t k = slot(history, age);
        double share = mg_dot(cells, history->changes + k * cells, vector) / history->curvature[k];
        add_multiple(cells, history->share[k] - share, history->steps + k * cells, vector);
    }
}
