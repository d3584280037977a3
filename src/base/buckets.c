#include "base/buckets.h"

margent_error mg_buckets_build(margent_context *ctx, mg_pool *pool, const int *keys, size_t count,
                               size_t key_count, mg_buckets *buckets)
{
    size_t *start = buckets->start = MG_NEW(pool, size_t, key_count + 2);
    buckets->items = MG_NEW(pool, size_t, count);
    MG_TRY(mg_pool_check(ctx, pool));
    for (size_t i = 0; i < count; i++)
        if (keys[i] >= 0) start[keys[i] + 2]++;
    for (size_t k = 0; k < key_count; k++) start[k + 2] += start[k + 1];
    for (size_t i = 0; i < count; i++)
        if (keys[i] >= 0) buckets->items[start[keys[i] + 1]++] = i;
    return MARGENT_OK;
}
