/* What to ask of a problem, and how. */
#ifndef MARGENT_OPTIONS_H
#define MARGENT_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum margent_task {
    MARGENT_CHECK,    /* can one distribution have all the tables? */
    MARGENT_REPAIR,   /* the closest tables that one can have */
    MARGENT_FIT,      /* the maximum-entropy distribution */
    MARGENT_SUPPORT,  /* a distribution with at most m + 1 rows */
    MARGENT_POPULATE, /* a whole-number population */
    MARGENT_BOUNDS    /* the range of each cell of a cross-classification, or of the tables */
} margent_task;

typedef enum margent_method {
    MARGENT_METHOD_AUTO,
    MARGENT_METHOD_ELLIPSOID,   /* the ellipsoid method from start to end */
    MARGENT_METHOD_NEWTON,      /* fits by Newton's method */
    MARGENT_METHOD_ACCELERATED, /* fits by an accelerated first-order method */
    MARGENT_METHOD_SAMPLING     /* fits by Monte Carlo; the result is approximate */
} margent_method;

typedef enum margent_inference {
    MARGENT_INFERENCE_AUTO,
    MARGENT_INFERENCE_ENUMERATE,
    MARGENT_INFERENCE_JUNCTION_TREE,
    MARGENT_INFERENCE_BRANCH_AND_CUT
} margent_inference;

typedef enum margent_norm { MARGENT_NORM_L1, MARGENT_NORM_L2 } margent_norm;

/* Which of several equally close l1 repairs to give. */
typedef enum margent_ties { MARGENT_TIES_SPREAD, MARGENT_TIES_ANY } margent_ties;

/* Deville and Sarndal's distances of fitted weights from design weights. Logit needs bounds. */
typedef enum margent_distance {
    MARGENT_DISTANCE_RAKING,
    MARGENT_DISTANCE_LINEAR,
    MARGENT_DISTANCE_LOGIT
} margent_distance;

typedef struct margent_options {
    margent_method method;
    margent_inference inference;
    margent_norm norm;
    margent_ties ties;
    /* The largest error in any cell, as a probability. 0 is the default: 1e-9 or a hundredth of a
     * count, whichever is less, and at least 1e-14. */
    double tolerance;
    bool repair; /* fit, support, populate and bounds repair inconsistent tables first */
    uint64_t seed;
    double weight_low; /* each record's weight stays within these multiples of its design weight */
    double weight_high;
    const int *over; /* for MARGENT_BOUNDS: the variables to cross, by index */
    int over_count;  /* 0 audits the tables' own unknown and ranged cells */
    bool whole;      /* for MARGENT_BOUNDS: only whole numbers of people count */
    margent_distance distance;
    double weight_min; /* limits on each record's fitted weight itself */
    double weight_max;
    /* Fit and populate trade the miss of noisy tables against entropy: they minimise
     * chi-square / 2 + strength x total x KL from independence. */
    bool smooth;
    double smoothing; /* the strength, which implies `smooth`; 0 chooses it from the sigmas */
} margent_options;

/* Automatic method and inference, l1, spread ties, tolerance 0, seed 0, raking, and weights and
 * their multiples from 0 to INFINITY. */
margent_options margent_options_default(void);

#ifdef __cplusplus
}
#endif
#endif
