/* The vector kernels. Each loop is written once and inlined with its operation, and with the
 * commonest lengths of run, as constants. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/kernel/kernel.h"
#include "base/platform.h"

#define INLINED static inline __attribute__((always_inline))

enum { LANES = MG_VECTOR_BYTES / sizeof(double) };
typedef double lanes __attribute__((vector_size(LANES * sizeof(double)), aligned(8), may_alias));

INLINED double apply(mg_operation operation, double old, double value)
{
    if (operation == MG_MAXIMUM) return old > value ? old : value;
    return operation == MG_COPY_OVER ? value : operation == MG_MULTIPLY ? old * value : old + value;
}

INLINED void apply_lanes(mg_operation operation, lanes *old, const lanes *value)
{
    lanes a = *old, b = *value;
    if (operation == MG_MAXIMUM) {
#pragma omp simd
        for (int l = 0; l < LANES; l++) b[l] = a[l] > b[l] ? a[l] : b[l];
    }
    if (operation == MG_MULTIPLY) b *= a;
    if (operation == MG_ADD) b += a;
    *old = b;
}

/* `from` is one value if `constant`. */
INLINED void apply_run(mg_operation operation, double *restrict to, const double *restrict from,
                       size_t run, bool constant)
{
    const lanes first = *from - (lanes){0};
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
    if (LANES > 2 && run & 2) {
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
        for (int half = LANES / 2; half; half /= 2)
            for (int l = 0; l < half; l++) sum[l] = apply(operation, sum[l], sum[l + half]);
        total = sum[0];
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

MG_VECTORISED static void spread(mg_operation operation, double *block, const double *table,
                                 const mg_pattern *pattern)
{
    if (operation == MG_COPY_OVER)
        move(MG_COPY_OVER, true, block, table, pattern);
    else if (operation == MG_MULTIPLY)
        move(MG_MULTIPLY, true, block, table, pattern);
    else
        move(MG_ADD, true, block, table, pattern);
}

MG_VECTORISED static void collect(mg_operation operation, double *table, const double *block,
                                  const mg_pattern *pattern)
{
    if (operation == MG_ADD)
        move(MG_ADD, false, table, block, pattern);
    else
        move(MG_MAXIMUM, false, table, block, pattern);
}

INLINED uint64_t bits_of(double x)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

INLINED double from_bits(uint64_t bits)
{
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* A choice without a branch, which would keep the loops around it from being vectorised. */
INLINED double choose(bool first, double a, double b)
{
    uint64_t mask = -(uint64_t)first;
    return from_bits((bits_of(a) & mask) | (bits_of(b) & ~mask));
}

/* The first part is short, so that its product with any exponent is exact. */
static const double LN2_HIGH = 0x1.62e42fefp-1, LN2_LOW = 0x1.473de6af278edp-34;

/* The C library's exp() and log() take one value at a time, so these two stand in for them, good to
 * about one unit in the last place. Here x = k ln 2 + r, and Taylor's series gives exp(r). */
MG_VECTORISED static void exponentials(double *values, size_t count)
{
    const double rounder = 0x1.8p52; /* in a sum with this, the last bits are a whole number */
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double x = choose(values[i] < 710, values[i], 710), rounded = x * M_LOG2E + rounder;
        double k = rounded - rounder, r = x - k * LN2_HIGH - k * LN2_LOW, rr = r * r;
        double even =
            1. / 2 +
            rr * (1. / 24 + rr * (1. / 720 +
                                  rr * (1. / 40320 + rr * (1. / 3628800 + rr * (1. / 479001600)))));
        double odd =
            1. / 6 +
            rr * (1. / 120 + rr * (1. / 5040 + rr * (1. / 362880 + rr * (1. / 39916800 +
                                                                         rr * (1. / 6227020800)))));
        double half_power = from_bits((bits_of(rounded) + 1022) << 52); /* 2^k may overflow */
        double twice = 2 + 2 * (r + rr * (even + r * odd));
        values[i] = choose(values[i] > -707, twice * half_power, 0);
    }
}

/* Here x = 2^k (1 + f), with 1 + f within a factor sqrt 2 of 1. Then ln(1 + f) is 2 atanh(s) for
 * s = f / (2 + f), whose series starts with 2 s = f - s f. */
MG_VECTORISED static void logarithms(double *values, size_t count)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double x = values[i];
        bool subnormal = x < DBL_MIN;
        uint64_t bits = bits_of(x * choose(subnormal, 0x1p54, 1));
        uint64_t biased = (bits + bits_of(1) - bits_of(M_SQRT1_2)) >> 52;
        double k = from_bits(bits_of(0x1p52) | biased) -
                   choose(subnormal, 0x1p52 + 1023 + 54, 0x1p52 + 1023);
        double f = from_bits(bits + bits_of(1) - (biased << 52)) - 1;
        double s = f / (2 + f), z = s * s, zz = z * z;
        double odd = 2. / 3 + zz * (2. / 7 + zz * (2. / 11 + zz * (2. / 15 + zz * (2. / 19))));
        double even = 2. / 5 + zz * (2. / 9 + zz * (2. / 13 + zz * (2. / 17 + zz * (2. / 21))));
        double ln = k * LN2_HIGH + (f + (k * LN2_LOW - s * (f - z * (odd + z * even))));
        values[i] = choose(x > 0, choose(x < INFINITY, ln, x), -INFINITY);
    }
}

MG_VECTORISED static mg_extremes range(const double *values, size_t count, double zero)
{
    /* The least is kept as the largest of the negated values. */
    lanes most = zero - (lanes){0}, least = -INFINITY - (lanes){0};
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        lanes x = *(const lanes *)(values + i), negated = -x;
#pragma omp simd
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

MG_VECTORISED static void divide(double *values, const double *top, double factor, size_t count)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        values[i] = top[i] / choose(values[i] > 0, values[i], INFINITY) * factor;
}

MG_VECTORISED static void subtract(double *values, const double *top, double term, size_t count)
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

MG_VECTORISED static void yates(double *block, const uint32_t *states, int count)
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
