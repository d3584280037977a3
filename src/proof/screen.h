/* Conflicts that arithmetic on intervals finds. Most real ones are of these kinds, and they are the
 * easiest to explain. */
#ifndef MG_PROOF_SCREEN_H
#define MG_PROOF_SCREEN_H

#include "proof/targets.h"
#include "space/oracle.h"

typedef enum mg_flaw_kind {
    MG_FLAW_NONE,
    MG_FLAW_CELL,    /* a cell is negative, or beyond what any assignment adds to it */
    MG_FLAW_EMPTY,   /* a cell is not 0, though the space has nothing in it */
    MG_FLAW_TOTAL,   /* a table does not add up to the total */
    MG_FLAW_WEIGHTS, /* a cell is beyond what weights within their bounds give */
    MG_FLAW_MARGIN   /* two tables disagree on a margin that they share */
} mg_flaw_kind;

/* Two intervals that should meet, and do not. */
typedef struct mg_flaw {
    mg_flaw_kind kind;
    int table, other;  /* the second only for a margin */
    mg_range stated;   /* by `table` */
    mg_range allowed;  /* by `other`, the total or the space */
    int *scope, arity; /* of the margin */
    size_t cell;       /* of the margin, or else counted from the table's first */
} mg_flaw;

enum { MG_LISTED_FLAWS = 6 };

/* Starts as {0}. */
typedef struct mg_flaws {
    size_t count;
    mg_flaw listed[MG_LISTED_FLAWS]; /* the first of them */
    mg_flaw worst;
    bool *marked; /* NULL, or the caller's place per cell, which is set for the cells at fault */
} mg_flaws;

/* Finds flaws that the tolerance cannot explain, of the plainest kind that has any, in time about
 * linear in the cells. Their scopes come from `pool`. If there are any, *certificate proves the
 * worst, and the caller frees it. `oracle` and `certificate` may be NULL. */
margent_error mg_screen(margent_context *ctx, const mg_targets *targets, mg_oracle *oracle,
                        double tolerance, mg_pool *pool, mg_flaws *flaws, double **certificate);

#endif
