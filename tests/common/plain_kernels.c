/* The reference kernels: one cell at a time. */
#include <math.h>

#include "common/plain_kernels.h"

static size_t cell_in_table(const mg_pattern *pattern, size_t cell)
{
    return pattern->offsets[cell / pattern->run] + (pattern->constant ? 0 : cell % pattern->run);
}

static double apply(mg_operation operation, double old, double value)
{
    switch (operation) {
    case MG_MULTIPLY:
        return old * value;
    case MG_ADD:
        return old + value;
    case MG_MAXIMUM:
        return fmax(old, value);
    default:
        return value;
    }
}

static void spread(mg_operation operation, double *block, const double *table,
                   const mg_pattern *pattern)
{
    for (size_t c = 0; c < (size_t)pattern->run * pattern->run_count; c++)
        block[c] = apply(operation, block[c], table[cell_in_table(pattern, c)]);
}

static void collect(mg_operation operation, double *table, const double *block,
                    const mg_pattern *pattern)
{
    for (size_t c = 0; c < (size_t)pattern->run * pattern->run_count; c++) {
        double *cell = &table[cell_in_table(pattern, c)];
        *cell = apply(operation, *cell, block[c]);
    }
}

static void exponentials(double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) values[i] = exp(values[i]);
}

static void logarithms(double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) values[i] = log(values[i]);
}

static mg_extremes range(const double *values, size_t count, double zero)
{
    mg_extremes found = {INFINITY, zero};
    for (size_t i = 0; i < count; i++)
        if (values[i] > zero)
            found = (mg_extremes){fmin(found.least, values[i]), fmax(found.most, values[i])};
    return found;
}

static void divide(double *values, const double *top, double factor, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (values[i] > 0) values[i] = top[i] / values[i] * factor;
}

static void subtract(double *values, const double *top, double term, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (values[i] > -INFINITY) values[i] = top[i] - values[i] + term;
}

static void yates(double *block, const uint32_t *states, int count)
{
    size_t cells = 1, stride = 1;
    for (int v = 0; v < count; v++) cells *= states[v];
    for (int v = count - 1; v >= 0; stride *= states[v--])
        for (size_t c = 0; c < cells; c++) {
            size_t state = c / stride % states[v];
            if (state) block[c - state * stride] += block[c];
        }
}

const mg_kernels PLAIN_KERNELS = {spread, collect,  exponentials, logarithms, range,
                                  divide, subtract, yates,        false};
