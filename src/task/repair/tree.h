/* The repair as one program: a probability per cell of each clique, and a row per cell of each
 * separator, on which a clique and its parent agree. */
#ifndef MG_TASK_REPAIR_TREE_H
#define MG_TASK_REPAIR_TREE_H

#include "network/elimination/plan.h"
#include "task/repair/equations.h"

typedef struct mg_tree_program {
    mg_bracket *bracket;
    const mg_network *base;
    mg_plan plan;
    mg_buckets children, tenants; /* per clique; tenants are sources, then the base's factors */
    int *assignment;
    int *column_of; /* per cell of the cliques; -1 if it has none */
    mg_equations equations;
    mg_interior solver;
    mg_pool pool;
} mg_tree_program;

/* Writes all but the probabilities. The plan has no cliques if a step would take far more than
 * `most_work` nanoseconds. The caller frees the program, also after a failure. */
margent_error mg_tree_open(mg_bracket *bracket, double most_work, mg_tree_program *t);
void mg_tree_close(mg_tree_program *t);

/* Gives a column to each cell that the base allows, or to those of them that are `kept`, in place
 * of any earlier ones. They start from the uniform distribution. */
void mg_tree_write(mg_tree_program *t, const bool *kept);

/* Offers the bracket the present point and its weights. */
margent_error mg_tree_offer(mg_tree_program *t);

#endif
