#include "io/write/ranking.h"

#include <stdlib.h>

void mg_rank(mg_ranking *ranking, size_t item, double size)
{
    int at = ranking->count;
    for (; at > 0 && size > ranking->sizes[at - 1] * (1 + 1e-6); at--) {
        if (at == ranking->limit) continue;
        ranking->items[at] = ranking->items[at - 1];
        ranking->sizes[at] = ranking->sizes[at - 1];
    }
    if (at == ranking->limit) return;
    ranking->items[at] = item;
    ranking->sizes[at] = size;
    ranking->count += ranking->count < ranking->limit;
}

static int ascending(const void *a, const void *b)
{
    size_t x = *(const size_t *)a, y = *(const size_t *)b;
    return (x > y) - (x < y);
}

void mg_ranking_sort_items(mg_ranking *ranking)
{
    qsort(ranking->items, (size_t)ranking->count, sizeof *ranking->items, ascending);
}
