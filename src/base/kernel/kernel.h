/* The loops over tables. They work on a block: the cells of a clique's last few variables, small
 * enough to stay in the cache. They never allocate, and arrays never overlap. */
#ifndef MG_BASE_KERNEL_KERNEL_H
#define MG_BASE_KERNEL_KERNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Where each cell of a block falls in a table. The block is a series of runs of equal length; a run
 * falls on consecutive cells of the table or, if `constant`, on one. */
typedef struct mg_pattern {
    uint32_t run, run_count;
    bool constant;
    const uint32_t *offsets; /* per run, its first cell in the table */
} mg_pattern;

/* The pattern of a block over `count` variables, the last fastest, in a table where one step of
 * each moves by its stride (0 if the table lacks it). It needs `run_count` offsets, which a first
 * call with `offsets` NULL tells. */
mg_pattern mg_pattern_of(const uint32_t *states, const uint32_t *strides, int count,
                         uint32_t *offsets);

/* A block that falls on as many consecutive cells, or on one. */
static inline mg_pattern mg_single_run(size_t cells, bool constant)
{
    static const uint32_t first = 0;
    return (mg_pattern){(uint32_t)cells, 1, constant, &first};
}

typedef enum mg_operation { MG_COPY_OVER, MG_MULTIPLY, MG_ADD, MG_MAXIMUM } mg_operation;

typedef struct mg_extremes {
    double least, most;
} mg_extremes;

typedef struct mg_kernels {
    /* Combines a table into a block by MG_COPY_OVER, MG_MULTIPLY or MG_ADD. */
    void (*spread)(mg_operation operation, double *block, const double *table,
                   const mg_pattern *pattern);
    /* Combines a block into a table by MG_ADD or MG_MAXIMUM. */
    void (*collect)(mg_operation operation, double *table, const double *block,
                    const mg_pattern *pattern);

    /* In place. An exponential below 1e-307 may become 0. */
    void (*exp)(double *values, size_t count);
    void (*log)(double *values, size_t count);

    /* The least value above `zero`, or INFINITY; and the largest value. */
    mg_extremes (*range)(const double *values, size_t count, double zero);

    /* values = factor * top / values, and 0 stays 0. */
    void (*divide)(double *values, const double *top, double factor, size_t count);
    /* values = term + top - values, and -INFINITY stays -INFINITY. */
    void (*subtract)(double *values, const double *top, double term, size_t count);

    /* Yates's transform: for each variable in turn, state 0 gets the sum over all its states. A
     * cell then holds the sum over the assignments that share its states other than 0. */
    void (*yates)(double *block, const uint32_t *states, int count);

    bool matrix_products; /* whether sums of products may go to BLAS */
} mg_kernels;

/* They equal those of tests/common/plain_kernels.c up to rounding, with the instruction set chosen
 * when the library is loaded. */
extern const mg_kernels MG_TUNED_KERNELS;

#endif
