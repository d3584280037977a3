/* Pools of arrays that are freed together, and arrays that grow. */
#ifndef MG_BASE_MEMORY_H
#define MG_BASE_MEMORY_H

#include "base/context.h"

/* Starts as {0}. A failure is remembered, so take several arrays and then check once:
 *
 *     double *a = MG_NEW(&pool, double, n), *b = MG_NEW(&pool, double, m);
 *     MG_CHECK(mg_pool_check(ctx, &pool));
 */
typedef struct mg_pool {
    struct mg_block *blocks;
    bool failed;
} mg_pool;

/* Zeroed and aligned to a cache line. A count of 0 gives a valid pointer; failure gives NULL. */
void *mg_pool_take(mg_pool *pool, size_t count, size_t size);
#define MG_NEW(pool, type, count) ((type *)mg_pool_take((pool), (count), sizeof(type)))

/* A copy of `count` elements, or of a string. */
void *mg_pool_copy(mg_pool *pool, const void *source, size_t count, size_t size);
#define MG_COPY(pool, type, source, count)                                                         \
    ((type *)mg_pool_copy((pool), (source), (count), sizeof(type)))
char *mg_pool_text(mg_pool *pool, const char *text);

static inline margent_error mg_pool_check(margent_context *ctx, const mg_pool *pool)
{
    return pool->failed ? mg_out_of_memory(ctx) : MARGENT_OK;
}

/* Leaves the pool empty and ready for use again. */
void mg_pool_free(mg_pool *pool);

/* Makes room for `count` elements in a malloc'ed array, at least doubling it when it must grow.
 * `array` is the address of the pointer. On failure the array stays as it was. */
margent_error mg_reserve(margent_context *ctx, void *array, size_t *capacity, size_t count,
                         size_t size);
#define MG_RESERVE(ctx, array, capacity, count)                                                    \
    mg_reserve((ctx), &(array), &(capacity), (count), sizeof *(array))

/* A zeroed array that the caller frees with free(). */
margent_error mg_doubles(margent_context *ctx, size_t count, double **array);

#endif
