/* A binary heap of numbered items. */
#ifndef MG_BASE_HEAP_H
#define MG_BASE_HEAP_H

#include <stdbool.h>
#include <stddef.h>

/* The least key comes first, then the least second key, then the least rank. */
typedef struct mg_heap_entry {
    double key, second_key;
    int item, rank;
} mg_heap_entry;

/* The caller provides the arrays. */
typedef struct mg_heap {
    mg_heap_entry *entries;
    int *place; /* NULL, or per item: its index in `entries`, which is -1 once it is popped */
    size_t count;
} mg_heap;

static inline bool mg_heap_precedes(const mg_heap_entry *a, const mg_heap_entry *b)
{
    if (a->key != b->key) return a->key < b->key;
    return a->second_key != b->second_key ? a->second_key < b->second_key : a->rank < b->rank;
}

static inline void mg_heap_put(mg_heap *heap, size_t at, mg_heap_entry entry)
{
    heap->entries[at] = entry;
    if (heap->place) heap->place[entry.item] = (int)at;
}

/* Replaces the entry at an index, and sifts the new one up or down. */
static inline void mg_heap_replace(mg_heap *heap, size_t at, mg_heap_entry entry)
{
    const mg_heap_entry *e = heap->entries;
    for (; at && mg_heap_precedes(&entry, &e[(at - 1) / 2]); at = (at - 1) / 2)
        mg_heap_put(heap, at, e[(at - 1) / 2]);
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && mg_heap_precedes(&e[child + 1], &e[child]);
        if (!mg_heap_precedes(&e[child], &entry)) break;
        mg_heap_put(heap, at, e[child]);
    }
    mg_heap_put(heap, at, entry);
}

static inline void mg_heap_push(mg_heap *heap, mg_heap_entry entry)
{
    mg_heap_replace(heap, heap->count++, entry);
}

static inline mg_heap_entry mg_heap_pop(mg_heap *heap)
{
    mg_heap_entry first = heap->entries[0];
    if (--heap->count) mg_heap_replace(heap, 0, heap->entries[heap->count]);
    if (heap->place) heap->place[first.item] = -1;
    return first;
}

#endif
