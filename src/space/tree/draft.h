/* The steps of a program as scopes alone, before any table is allocated. */
#ifndef MG_SPACE_TREE_DRAFT_H
#define MG_SPACE_TREE_DRAFT_H

#include "space/tree/program.h"

/* {0} may be freed. Step s makes node input_count + s. */
typedef struct mg_schedule {
    mg_layout tables; /* per node, without the variables that have one state */
    mg_layout steps;  /* per step, all its variables; those not in its output are summed out */
    int *consumer;    /* per node, a step or -1 */
    size_t capacity;
    int input_count, clique_count, width;
} mg_schedule;

margent_error mg_draft_build(margent_context *ctx, const mg_layout *layout, const mg_network *base,
                             mg_tree_shape shape, mg_schedule *draft);
void mg_draft_free(mg_schedule *draft);

/* A clique's variables, slowest first. Bit i of a mask stands for the i-th. */
typedef struct mg_clique {
    int arity;
    int variables[MG_MOST_ARITY];
    double states[MG_MOST_ARITY];
} mg_clique;

static inline double mg_mask_cells(const mg_clique *clique, uint64_t mask)
{
    double cells = 1;
    for (; mask; mask &= mask - 1) cells *= clique->states[__builtin_ctzll(mask)];
    return cells;
}

/* A node on its way into a step. */
typedef struct mg_factor {
    int node;
    uint64_t mask;
    uint64_t bundle; /* the variables of the bundle that it joins */
    int group;       /* the number of that bundle */
    uint64_t key;
    double cells; /* scratch */
} mg_factor;

/* Groups the factors of a step over `scope` into bundles, wherever that saves passes over its
 * cells, and sorts them by group. A factor alone in a bundle of its own variables needs none. */
void mg_bundle(const mg_clique *clique, uint64_t scope, uint64_t summed, mg_factor *factors,
               int count);

#endif
