#include "base/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE = 64 };

struct mg_block {
    struct mg_block *next;
};

void *mg_pool_take(mg_pool *pool, size_t count, size_t size)
{
    const size_t slack = sizeof(struct mg_block) + CACHE_LINE;
    bool fits = size == 0 || count <= (PTRDIFF_MAX - slack) / size;
    /* A later success would make the budget forget that it was the cause. */
    struct mg_block *block = fits && !pool->failed ? calloc(1, count * size + slack) : NULL;
    if (!block) {
        pool->failed = true;
        return NULL;
    }
    block->next = pool->blocks;
    pool->blocks = block;
    char *data = (char *)(block + 1);
    return data + (CACHE_LINE - (uintptr_t)data % CACHE_LINE);
}

void *mg_pool_copy(mg_pool *pool, const void *source, size_t count, size_t size)
{
    void *copy = mg_pool_take(pool, count, size);
    if (copy && count) memcpy(copy, source, count * size);
    return copy;
}

char *mg_pool_text(mg_pool *pool, const char *text)
{
    return mg_pool_copy(pool, text, strlen(text) + 1, 1);
}

void mg_pool_free(mg_pool *pool)
{
    while (pool->blocks) {
        struct mg_block *next = pool->blocks->next;
        free(pool->blocks);
        pool->blocks = next;
    }
    pool->failed = false;
}

margent_error mg_reserve(margent_context *ctx, void *array, size_t *capacity, size_t count,
                         size_t size)
{
    if (count <= *capacity && *capacity) return MARGENT_OK;
    size_t grown = count > 2 * *capacity + 4 ? count : 2 * *capacity + 4;
    size_t bytes;
    if (__builtin_mul_overflow(grown, size ? size : 1, &bytes)) return mg_out_of_memory(ctx);
    void *data;
    memcpy(&data, array, sizeof data);
    data = realloc(data, bytes);
    if (!data) return mg_out_of_memory(ctx);
    memcpy(array, &data, sizeof data);
    *capacity = grown;
    return MARGENT_OK;
}

margent_error mg_doubles(margent_context *ctx, size_t count, double **array)
{
    *array = calloc(count ? count : 1, sizeof **array);
    return *array ? MARGENT_OK : mg_out_of_memory(ctx);
}
