/* The shape of mini-bucket elimination (Dechter and Rish, 2003), without its tables.
 *
 * A variable's bucket holds the tables and messages in which it is the first to be eliminated. If
 * together they have too many cells, the bucket is split, and each part sends its own message. */
#ifndef MG_NETWORK_BUCKETS_PARTITION_H
#define MG_NETWORK_BUCKETS_PARTITION_H

#include "base/buckets.h"

/* A reduced network's variables have two states or more, and its tables at most INT_MAX cells. */
enum { MG_MOST_BUCKET_ARITY = 31 };

/* {0} may be freed. Mini-buckets come before those that they send to. */
typedef struct mg_minibuckets {
    int *first; /* per variable in the order of elimination, and one more: its first mini-bucket */
    int split_count; /* of buckets; with none, elimination is exact */

    /* A table per mini-bucket. A clique starts with the variable that it eliminates. */
    mg_layout cliques;
    mg_layout separators; /* the clique's other variables */
    mg_layout shared;     /* the variables that all parts of its bucket have */

    /* Per mini-bucket: tables of the network, and messages, numbered on from the last table. */
    mg_buckets inputs;
    mg_pool pool;
} mg_minibuckets;

/* Fills `order` with the variables. It searches for the best order only if exact elimination can
 * do with `exact_cells` in all, and is otherwise content with the first. */
margent_error mg_bucket_order(margent_context *ctx, const mg_layout *layout, double exact_cells,
                              int *order);

/* `layout` is a reduced network's. No clique has more than `size` cells, unless it lies within a
 * table. The caller frees the result, also after a failure. */
margent_error mg_minibuckets_build(margent_context *ctx, const mg_layout *layout, const int *order,
                                   double size, mg_minibuckets *buckets);
void mg_minibuckets_free(mg_minibuckets *buckets);

#endif
