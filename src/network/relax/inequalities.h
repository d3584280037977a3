/* Cycle inequalities over the cells of any tables.
 *
 * "Variable v is in state s" is a yes-or-no question, and around any cycle of such questions the
 * answers change an even number of times (Sontag and Jaakkola, "New outer bounds on the marginal
 * polytope", 2007). Every distribution obeys these, whatever the width of its graph. */
#ifndef MG_NETWORK_RELAX_INEQUALITIES_H
#define MG_NETWORK_RELAX_INEQUALITIES_H

#include "base/layout.h"
#include "network/ising/cycles.h"

/* {0} may be freed. */
typedef struct mg_inequalities {
    const mg_layout *layout;
    mg_graph graph; /* a vertex per question, and an edge where a table has both ends */
    struct mg_crossing *crossings; /* per edge */
    double *differ;                /* per edge */
    mg_cycle_finder *finder;
    mg_pool pool;
} mg_inequalities;

/* Leaves out variables with many states and, if `known` is given, tables where it has a NaN. */
margent_error mg_inequalities_init(margent_context *ctx, const mg_layout *layout,
                                   const double *known, mg_inequalities *q);
void mg_inequalities_free(mg_inequalities *inequalities);

/* As mg_find_cycles(), for these cells. */
margent_error mg_find_inequalities(margent_context *ctx, mg_inequalities *q, const double *cells,
                                   double tolerance, const mg_cycle **cycles, size_t *count);

/* Adds the cycle's left-hand side to `weights`. No assignment scores above its `limit` there. */
void mg_inequality_add(const mg_inequalities *q, const mg_cycle *cycle, double *weights);

/* The table whose cells an edge weighs. */
int mg_inequality_table(const mg_inequalities *inequalities, int edge);

#endif
