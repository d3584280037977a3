/* Many small objects carved from a pool's blocks. Readers make several for each label. */
#ifndef MG_IO_READ_STORE_H
#define MG_IO_READ_STORE_H

#include "base/memory.h"

/* Starts as {.pool = the pool that will own the memory}. */
typedef struct mg_store {
    mg_pool *pool;
    char *next;
    size_t left;
    size_t taken; /* bytes in all, which count against the memory limit */
} mg_store;

/* Zeroed. Without memory it gives NULL, and the context has the message. */
void *mg_store_take(margent_context *ctx, mg_store *store, size_t count, size_t size);

/* Points `array` at `count` zeroed elements, and yields an error code. */
#define MG_TAKE(ctx, store, array, count)                                                          \
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): the elements may be pointers */                 \
    mg_taken((array) = mg_store_take((ctx), (store), (count), sizeof *(array)))

static inline margent_error mg_taken(const void *memory)
{
    return memory ? MARGENT_OK : MARGENT_ERROR_MEMORY;
}

margent_error mg_store_text(margent_context *ctx, mg_store *store, const char *text,
                            const char **copy);

#endif
