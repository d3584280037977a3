/* What is left of a dual (dual.h) once it is simplified (factors.h), as independent parts. */
#ifndef MG_SPACE_BRANCH_SPLIT_H
#define MG_SPACE_BRANCH_SPLIT_H

#include "space/branch/factors.h"

typedef struct mg_part {
    mg_dual dual;
    int *source; /* per variable, its number in the dual that was split */
    int *origin; /* ... and in the network where splitting began */
} mg_part;

/* {0} may be freed. */
typedef struct mg_split {
    double constant; /* the best score is this plus those of the parts */
    mg_part *parts;  /* the smallest first */
    int part_count;

    int *states, *kept, *choices; /* as in mg_factors */
    size_t choice_count;
    mg_pool pool;
} mg_split;

/* `factors` is scratch. The whole is as for mg_factors_load(). */
margent_error mg_split_part(margent_context *ctx, mg_factors *factors, const mg_part *whole,
                            mg_split *split);
void mg_split_free(mg_split *split);

/* Joins the parts' best assignments into one for the whole's layout. */
void mg_split_join(const mg_split *split, const mg_layout *layout, int *assignment);

#endif
