/* Branch and cut on a linear program whose columns lie in [0, 1]. */
#ifndef MG_SPACE_BRANCH_TREE_H
#define MG_SPACE_BRANCH_TREE_H

#include "network/relax/lazy_lp.h"
#include "network/relax/relax.h"

typedef struct mg_branching {
    mg_lazy_lp *program;
    double constant; /* a score less the program's objective */
    int columns;     /* the first so many are branched on */
    /* Offers the incumbent an assignment rounded from the program's solution, and may add rows that
     * the solution breaks. If it is whole and breaks none, the assignment must be that solution. */
    margent_error (*examine)(margent_context *ctx, mg_incumbent *incumbent, void *state);
    void *state;
} mg_branching;

/* Searches depth first, and lowers the incumbent's bound to what that proves, also when stopped.
 * The columns that were free are so again afterwards. */
margent_error mg_branch(margent_context *ctx, const mg_branching *branching,
                        mg_incumbent *incumbent);

#endif
