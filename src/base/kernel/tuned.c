/* The vector kernels. Each loop is written once and inlined with its operation, and with the
 * commonest lengths of run, as constants. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/kernel/kernel.h"
#include "base/platform.h"

#define CLONED MG_CLONED("arch=x86-64-v3")
#ifdef MG_HAS_LIBMVEC
/* glibc has these in libmvec, but declares them so only under -ffast-math. */
__attribute__((simd("notinbranch"))) double exp(double);
__attribute__((simd("notinbranch"))) double log(double);
#endif
#define INLINED static inline __attribute__((always_inline))

enum { LANES = 4 };
typedef double lanes __attribute__((vector_size(LANES * sizeof(double)), aligned(8), may_alias));

/* exp() leaves its vector path below this. */
static const double LEAST_EXPONENT = -707;

INLINED double apply(mg_operation operation, double old, double value)
{
    if (operation == MG_MAXIMUM) return old > value ? old : value;
    return operation == MG_COPY_OVER ? value : operation == MG_MULTIPLY ? old * value : old + value;
}

INLINED void apply_lanes(mg_operation operation, lanes *old, const lanes *value)
{
    lanes a = *old, b = *value;
    if (operation == MG_MAXIMUM)
        for (int l = 0; l < LANES; l++) b[l] = a[l] > b[l] ? a[l] : b[l];
    if (operation == MG_MULTIPLY) b *= a;
    if (operation == MG_ADD) b += a;
    *old = b;
}

/* `from` is one value if `constant`. */
INLINED void apply_run(mg_operation operation, double *restrict to, const double *restrict from,
                       size_t run, bool constant)
{
    const lanes first = {*from, *from, *from, *from};
    size_t i = 0;
    for (; i + 2 * LANES <= run; i += 2 * LANES) {
        apply_lanes(operation, (lanes *)(to + i), constant ? &first : (const lanes *)(from + i));
        apply_lanes(operation, (lanes *)(to + i) + 1,
                    constant ? &first : (const lanes *)(from + i) + 1);
    }
    if (run & LANES) {
        apply_lanes(operation, (lanes *)(to + i), constant ? &first : (const lanes *)(from + i));
        i += LANES;
    }
    if (run & 2) {
        double a = apply(operation, to[i], from[constant ? 0 : i]);
        double b = apply(operation, to[i + 1], from[constant ? 0 : i + 1]);
        to[i++] = a;
        to[i++] = b;
    }
    if (run & 1) to[i] = apply(operation, to[i], from[constant ? 0 : i]);
}

INLINED double reduce_run(mg_operation operation, const double *from, size_t run)
{
    double total = from[0];
    size_t i = 1;
    if (run >= LANES) {
        const lanes *vectors = (const lanes *)from;
        lanes sum = vectors[0];
        size_t v = 1, count = run / LANES;
        if (count >= 4) { /* four chains hide the latency of an addition */
            lanes b = vectors[1], c = vectors[2], d = vectors[3];
            for (v = 4; v + 4 <= count; v += 4) {
                apply_lanes(operation, &sum, vectors + v);
                apply_lanes(operation, &b, vectors + v + 1);
                apply_lanes(operation, &c, vectors + v + 2);
                apply_lanes(operation, &d, vectors + v + 3);
            }
            apply_lanes(operation, &sum, &b);
            apply_lanes(operation, &c, &d);
            apply_lanes(operation, &sum, &c);
        }
        for (; v < count; v++) apply_lanes(operation, &sum, vectors + v);
        total =
            apply(operation, apply(operation, sum[0], sum[2]), apply(operation, sum[1], sum[3]));
        i = count * LANES;
    }
    for (; i < run; i++) total = apply(operation, total, from[i]);
    return total;
}

/* One of `to` and `from` is the block, and the other the table. */
INLINED void move_runs(mg_operation operation, bool spreads, double *restrict to,
                       const double *restrict from, const mg_pattern *pattern, size_t run,
                       bool constant)
{
    const uint32_t *offsets = pattern->offsets;
    for (size_t r = 0, count = pattern->run_count; r < count; r++) {
        if (spreads)
            apply_run(operation, to + r * run, from + offsets[r], run, constant);
        else if (constant)
            to[offsets[r]] =
                apply(operation, to[offsets[r]], reduce_run(operation, from + r * run, run));
        else
            apply_run(operation, to + offsets[r], from + r * run, run, false);
    }
}

INLINED void move_by_length(mg_operation operation, bool spreads, double *to, const double *from,
                            const mg_pattern *pattern, bool constant)
{
    switch (pattern->run) {
    case 1:
        move_runs(operation, spreads, to, from, pattern, 1, constant);
        break;
    case 2:
        move_runs(operation, spreads, to, from, pattern, 2, constant);
        break;
    case 3:
        move_runs(operation, spreads, to, from, pattern, 3, constant);
        break;
    case 4:
        move_runs(operation, spreads, to, from, pattern, 4, constant);
        break;
    case 8:
        move_runs(operation, spreads, to, from, pattern, 8, constant);
        break;
    case 16:
        move_runs(operation, spreads, to, from, pattern, 16, constant);
        break;
    default:
        move_runs(operation, spreads, to, from, pattern, pattern->run, constant);
    }
}

INLINED void move(mg_operation operation, bool spreads, double *to, const double *from,
                  const mg_pattern *pattern)
{
    if (pattern->constant)
        move_by_length(operation, spreads, to, from, pattern, true);
    else
        move_by_length(operation, spreads, to, from, pattern, false);
}

CLONED static void spread(mg_operation operation, double *block, const double *table,
                          const mg_pattern *pattern)
{
    if (operation == MG_COPY_OVER)
        move(MG_COPY_OVER, true, block, table, pattern);
    else if (operation == MG_MULTIPLY)
        move(MG_MULTIPLY, true, block, table, pattern);
    else
        move(MG_ADD, true, block, table, pattern);
}

CLONED static void collect(mg_operation operation, double *table, const double *block,
                           const mg_pattern *pattern)
{
    if (operation == MG_ADD)
        move(MG_ADD, false, table, block, pattern);
    else
        move(MG_MAXIMUM, false, table, block, pattern);
}

/* A choice without a branch, which would keep the loops around it from being vectorised. */
INLINED double choose(bool first, double a, double b)
{
    uint64_t x, y, mask = -(uint64_t)first;
    memcpy(&x, &a, sizeof x);
    memcpy(&y, &b, sizeof y);
    x = (x & mask) | (y & ~mask);
    memcpy(&a, &x, sizeof a);
    return a;
}

CLONED static void exponentials(double *values, size_t count)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        bool normal = values[i] > LEAST_EXPONENT;
        values[i] = choose(normal, exp(choose(normal, values[i], 0)), 0);
    }
}

CLONED static void logarithms(double *values, size_t count)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        bool positive = values[i] > 0;
        values[i] = choose(positive, log(choose(positive, values[i], 1)), -INFINITY);
    }
}

CLONED static mg_extremes range(const double *values, size_t count, double zero)
{
    /* The least is kept as the largest of the negated values. */
    lanes most = {zero, zero, zero, zero}, least = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        lanes x = *(const lanes *)(values + i), negated = -x;
        for (int l = 0; l < LANES; l++) negated[l] = choose(x[l] > zero, negated[l], -INFINITY);
        apply_lanes(MG_MAXIMUM, &most, &x);
        apply_lanes(MG_MAXIMUM, &least, &negated);
    }
    mg_extremes found = {-reduce_run(MG_MAXIMUM, (const double *)&least, LANES),
                         reduce_run(MG_MAXIMUM, (const double *)&most, LANES)};
    for (; i < count; i++) {
        if (values[i] > found.most) found.most = values[i];
        if (values[i] < found.least && values[i] > zero) found.least = values[i];
    }
    return found;
}

CLONED static void divide(double *values, const double *top, double factor, size_t count)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        values[i] = top[i] / choose(values[i] > 0, values[i], INFINITY) * factor;
}

CLONED static void subtract(double *values, const double *top, double term, size_t count)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        values[i] = choose(values[i] > -INFINITY, top[i] - values[i] + term, -INFINITY);
}

INLINED void sum_states(double *block, size_t cells, size_t states, size_t stride)
{
    for (double *at = block; at < block + cells; at += states * stride)
        for (size_t s = 1; s < states; s++) apply_run(MG_ADD, at, at + s * stride, stride, false);
}

/* Two binary variables at once, which saves loads and stores. */
INLINED void sum_two_bits(double *block, size_t cells, size_t stride)
{
    for (double *at = block; at < block + cells; at += 4 * stride)
#pragma omp simd
        for (size_t i = 0; i < stride; i++) {
            double b = at[i + stride], d = at[i + 3 * stride], upper = at[i + 2 * stride] + d;
            at[i] += b + upper;
            at[i + stride] = b + d;
            at[i + 2 * stride] = upper;
        }
}

CLONED static void yates(double *block, const uint32_t *states, int count)
{
    size_t cells = 1, stride = 1;
    for (int v = 0; v < count; v++) cells *= states[v];
    for (int v = count - 1; v >= 0; stride *= states[v--]) {
        if (v && states[v] == 2 && states[v - 1] == 2) {
            if (stride == 1)
                sum_two_bits(block, cells, 1);
            else if (stride == 4)
                sum_two_bits(block, cells, 4);
            else
                sum_two_bits(block, cells, stride);
            stride *= states[v--];
        } else if (stride == 1) {
            for (size_t c = 0; c < cells; c += states[v])
                block[c] = reduce_run(MG_ADD, block + c, states[v]);
        } else {
            sum_states(block, cells, states[v], stride);
        }
    }
}

const mg_kernels MG_TUNED_KERNELS = {spread, collect,  exponentials, logarithms, range,
                                     divide, subtract, yates,        true};
