/* Eliminates the variables of a graph one at a time, joining the neighbours of each. */
#ifndef MG_NETWORK_ELIMINATION_ELIMINATE_H
#define MG_NETWORK_ELIMINATION_ELIMINATE_H

#include "base/layout.h"
#include "base/memory.h"
#include "base/random.h"

/* Which variable goes next. */
typedef struct mg_rule {
    enum { MG_LEAST_FILL, MG_LEAST_WEIGHTED_FILL, MG_LEAST_CELLS, MG_LEAST_RANK } measure;
    const int *rank;   /* per variable, for MG_LEAST_RANK */
    mg_random *random; /* if set, it breaks ties and near ties */
} mg_rule;

/* {0} may be freed. */
typedef struct mg_elimination {
    bool complete; /* false if it was given up; `cells` and `width` then tell how far it got */
    bool perfect;  /* it added no edge, so no order is better */
    double cells;  /* of the maximal cliques */
    int width;
    double work;   /* the edges that were looked up */
    int *order;    /* the variables, as they were eliminated */
    size_t *start; /* per step and one more, an offset into `joined` */
    int *joined;   /* the neighbours that each step's variable had left */
    size_t capacity;
} mg_elimination;

/* Two variables are neighbours if a table of `layout` has both. Gives up beyond `most_cells`.
 * For a bounded width, time is O(n log n), however many neighbours a variable starts with. */
margent_error mg_eliminate(margent_context *ctx, const mg_layout *layout, mg_rule rule,
                           double most_cells, mg_elimination *elimination);
void mg_elimination_free(mg_elimination *elimination);

#endif
