/* The few largest of many items, in one pass. */
#ifndef MG_IO_WRITE_RANKING_H
#define MG_IO_WRITE_RANKING_H

#include <stddef.h>

enum { MG_MOST_RANKED = 200 };

/* Starts as {.limit = how many to keep}. The largest comes first. */
typedef struct mg_ranking {
    int limit, count;
    size_t items[MG_MOST_RANKED];
    double sizes[MG_MOST_RANKED];
} mg_ranking;

/* Sizes are not negative. Those that differ only by rounding stay in the order offered. */
void mg_rank(mg_ranking *ranking, size_t item, double size);

/* Puts the items, but not their sizes, in ascending order. */
void mg_ranking_sort_items(mg_ranking *ranking);

#endif
