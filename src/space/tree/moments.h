/* The probabilities of all pairs of events, by whichever of two ways is cheaper. */
#ifndef MG_SPACE_TREE_MOMENTS_H
#define MG_SPACE_TREE_MOMENTS_H

#include "space/oracle.h"
#include "space/tree/program.h"

/* One sweep over all assignments. Two events that can both hold do so on one cell of the joint
 * table's Yates transform, which is made block by block. {0} is ready for use, with one program. */
typedef struct mg_joint {
    mg_program program;
    mg_events events; /* a copy of those that the rest is for */
    /* The transform's cells that are needed, by block. Cell 0 of block 0, the total, is first. */
    uint32_t *block_start, *cells;
    uint32_t *slots; /* per pair, its place in `cells`, or UINT32_MAX if the events clash */
    size_t count, most_subsets;
    int parts;
    double *sums, *blocks; /* per thread */
    uint32_t *subsets;
    mg_pool pool;
} mg_joint;

/* Nanoseconds; INFINITY if there are too many assignments. */
double mg_joint_cost(const mg_program *tree, int event_count);
/* `ln_z` is that of `theta`, and finite. */
margent_error mg_joint_pairs(margent_context *ctx, mg_joint *joint, const mg_program *tree,
                             const double *theta, double ln_z, const mg_events *events,
                             double *pairs);
void mg_joint_free(mg_joint *joint);

/* A pass over the tree for each event, given that it holds. `marginals` are those of `theta`. */
double mg_conditioned_cost(const mg_program *tree, int event_count);
margent_error mg_conditioned_pairs(margent_context *ctx, mg_program *tree, const double *theta,
                                   const double *marginals, const mg_events *events, double *pairs);

#endif
