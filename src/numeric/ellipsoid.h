/* The ellipsoid method for a convex function. It knows only points and cuts. */
#ifndef MG_NUMERIC_ELLIPSOID_H
#define MG_NUMERIC_ELLIPSOID_H

#include "base/context.h"

typedef enum mg_cut_kind {
    MG_CUT_OBJECTIVE,  /* the point is feasible: `value` is f there, `normal` a subgradient */
    MG_CUT_CONSTRAINT, /* it is not: feasible x have normal . (x - point) + value <= 0, value > 0 */
    MG_CUT_DONE        /* the caller has what it needs */
} mg_cut_kind;

typedef struct mg_cut {
    mg_cut_kind kind;
    double value;
    double *normal; /* the method's array, a place per dimension */
} mg_cut;

/* The state of the search. `lower` bounds the minimum over the ball of the current radius. */
typedef struct mg_ellipsoid_bounds {
    double lower, upper;
    double radius;
    long cuts;
} mg_ellipsoid_bounds;

typedef struct mg_ellipsoid_problem {
    int dimension;
    double radius;      /* of the first ball, around the origin */
    double most_radius; /* the ball grows up to this while the best point lies near its edge */
    double gap;         /* stop once upper - lower is at most this; 0 runs until rounding bites */
    /* The callback reports progress itself, as it alone knows what the bounds mean. */
    margent_error (*cut)(void *user, const double *point, const mg_ellipsoid_bounds *bounds,
                         mg_cut *cut);
    void *user;
} mg_ellipsoid_problem;

/* Minimises until the gap closes, the callback is done, rounding flattens the ellipsoid, or the
 * context stops. `best` gets the best feasible point. It takes about 30 d^2 cuts for nine digits,
 * each in O(d^2) time, and d^2 doubles. */
margent_error mg_ellipsoid_minimise(margent_context *ctx, const mg_ellipsoid_problem *problem,
                                    double *best, mg_ellipsoid_bounds *bounds);

#endif
