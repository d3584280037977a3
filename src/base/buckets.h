/* Items listed by a small whole-number key, in linear time. */
#ifndef MG_BASE_BUCKETS_H
#define MG_BASE_BUCKETS_H

#include "base/layout.h"
#include "base/memory.h"

/* The items with key k are items[start[k]] up to items[start[k + 1]], in ascending order. */
typedef struct mg_buckets {
    size_t *start;
    size_t *items;
} mg_buckets;

/* Item i has keys[i], which is below `key_count`, or negative to leave the item out. */
margent_error mg_buckets_build(margent_context *ctx, mg_pool *pool, const int *keys, size_t count,
                               size_t key_count, mg_buckets *buckets);

static inline size_t mg_bucket_size(const mg_buckets *buckets, size_t key)
{
    return buckets->start[key + 1] - buckets->start[key];
}

static inline size_t *mg_bucket(const mg_buckets *buckets, size_t key)
{
    return buckets->items + buckets->start[key];
}

#endif
