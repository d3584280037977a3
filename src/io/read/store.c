#include "io/read/store.h"

#include <stdalign.h>
#include <stdint.h>
#include <string.h>

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
enum { SMALL = 0 }; /* a block for each object lets the sanitizer see overruns */
#else
enum { SMALL = 2048 };
#endif
enum { FIRST_BLOCK = 8192, LARGEST_BLOCK = 1 << 20 };

static void *take_block(margent_context *ctx, mg_store *store, size_t count, size_t size)
{
    double bytes = (double)count * (double)size;
    if (mg_require_memory(ctx, (double)store->taken + bytes, "the input")) return NULL;
    void *block = mg_pool_take(store->pool, count, size);
    if (!block) {
        (void)mg_out_of_memory(ctx);
        return NULL;
    }
    store->taken += count * size;
    mg_prefer_huge_pages(block, count * size);
    return block;
}

void *mg_store_take(margent_context *ctx, mg_store *store, size_t count, size_t size)
{
    if (count >= SMALL || count * size >= SMALL) return take_block(ctx, store, count, size);
    size_t bytes = (count * size + alignof(double) - 1) & ~(alignof(double) - 1);
    if (bytes >= store->left) {
        size_t block = store->taken < LARGEST_BLOCK ? FIRST_BLOCK + store->taken : LARGEST_BLOCK;
        store->next = take_block(ctx, store, block, 1);
        store->left = store->next ? block : 0;
        if (!store->next) return NULL;
    }
    store->left -= bytes;
    store->next += bytes;
    return store->next - bytes;
}

margent_error mg_store_text(margent_context *ctx, mg_store *store, const char *text,
                            const char **copy)
{
    size_t size = strlen(text) + 1;
    char *memory;
    MG_TRY(MG_TAKE(ctx, store, memory, size));
    *copy = memcpy(memory, text, size);
    return MARGENT_OK;
}
