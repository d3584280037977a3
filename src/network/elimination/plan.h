/* The shape of a junction tree, without its tables: cheap to build, so its cost is known first. */
#ifndef MG_NETWORK_ELIMINATION_PLAN_H
#define MG_NETWORK_ELIMINATION_PLAN_H

#include "base/layout.h"
#include "base/memory.h"

/* A forest of maximal cliques that covers every variable but those that lookups settle. The cliques
 * have the lookups, so mg_cell_states() sets those too. Children come before their parents.
 * All scopes follow one order of the variables, in which a clique starts with its separator. */
typedef struct mg_plan {
    mg_layout cliques;    /* a table per clique */
    mg_layout separators; /* per clique, what it shares with its parent; empty at a root */
    int *parent;          /* per clique; -1 at a root */
    int *home;            /* per table of the input, a clique that knows its variables */
    int width;            /* the most variables in a clique, less one */
    mg_pool pool;
} mg_plan;

/* Plans for the tables of `layout` and then those of `more`, which may be NULL. Fails promptly with
 * MARGENT_ERROR_TOO_WIDE, and the width and memory in the message, if the cliques would have more
 * than `most_cells` cells in all. The caller frees the plan, also after a failure. */
margent_error mg_plan_build(margent_context *ctx, const mg_layout *layout, const mg_layout *more,
                            double most_cells, mg_plan *plan);
void mg_plan_free(mg_plan *plan);

#endif
