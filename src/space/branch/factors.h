/* A dual (dual.h) in a form that can be rewritten: without the states that are ruled out, and with
 * variables eliminated wherever the table that takes their place is small. The shifts go along, so
 * the bound gets no worse. */
#ifndef MG_SPACE_BRANCH_FACTORS_H
#define MG_SPACE_BRANCH_FACTORS_H

#include "space/branch/dual.h"

/* A table of two or more variables. None lies within another. */
typedef struct mg_factor {
    size_t scope; /* offset into `scopes` */
    size_t cells; /* offset into `values`; the shifts follow the cells */
    size_t cell_count, shift_count;
    int arity; /* 0 once it is gone */
} mg_factor;

typedef struct mg_factor_list {
    size_t own;   /* offset into `values` of its own table */
    size_t first; /* of its list in `entries`, or 0 */
    size_t cells; /* of its factors together */
    size_t made;  /* cells of the factor that would replace them, or 0 while it is in the queue */
    bool gone;    /* it is settled or eliminated */
} mg_factor_list;

/* Starts as {0}, and keeps its memory from one use to the next. Variables keep their numbers. */
typedef struct mg_factors {
    double constant;
    double cost; /* estimated nanoseconds since the load began */
    int variable_count;
    int *states; /* per variable, how many are left */
    mg_factor_list *variables;
    mg_factor *factors;
    int *scopes;
    double *values;
    struct mg_factor_entry *entries;
    /* For each elimination: the best state for each cell over the neighbours, the neighbours, their
     * number, the number of cells, and the variable. */
    int *choices;
    size_t factor_count, scope_length, value_count, entry_count, choice_count;

    int *queue;           /* a ring of the variables to consider for elimination */
    size_t taken, queued; /* how many have left it, and entered it */
    int *map;             /* scratch */
    double *joint;
    size_t state_capacity, variable_capacity, factor_capacity, scope_capacity, value_capacity,
        entry_capacity, choice_capacity, map_capacity, joint_capacity, queue_capacity;
} mg_factors;

/* Each variable must have a state left. `kept` gets their numbers, from the place of each
 * variable's first state on. The source needs no links, and without shifts they are 0. */
margent_error mg_factors_load(margent_context *ctx, mg_factors *f, const mg_dual *source,
                              int *kept);
/* After a stop it may leave variables that it would have eliminated. */
margent_error mg_factors_eliminate(margent_context *ctx, mg_factors *f);
void mg_factors_free(mg_factors *f);

#endif
