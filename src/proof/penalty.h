/* What it costs for a cell to take the value z. Every task minimises one of these:
 *
 *     exact   ends that are equal, and an infinite slope
 *     range   an infinite slope
 *     l1      a slope
 *     l2      a curvature; beside the entropy, that is a ridge on the potential
 *
 * The proximal method adds a pull to a range, which rounds off the kink in its conjugate. */
#ifndef MG_PROOF_PENALTY_H
#define MG_PROOF_PENALTY_H

#include "base/range.h"

/* With d the distance from z to the ends: slope d + curvature d^2 / 2 + pull (z - centre)^2 / 2. */
typedef struct mg_penalty {
    mg_range ends;
    double slope, curvature;
    double centre, pull;
} mg_penalty;

typedef struct mg_conjugate {
    double claim; /* the least of weight z + cost(z) */
    double z;     /* where that is, and so its derivative by the weight */
    double give;  /* how fast z falls as the weight rises */
} mg_conjugate;

/* Without a curvature or a pull, the weight is at most the slope and points to a finite end. */
static inline mg_conjugate mg_conjugate_of(const mg_penalty *p, double weight)
{
    double z = p->pull > 0   ? p->centre - weight / p->pull
               : weight != 0 ? -weight * INFINITY
                             : p->centre;
    double end = mg_nearest(p->ends, z), stiffness = p->curvature + p->pull, beyond = 0;
    double give = p->pull > 0 ? 1 / p->pull : 0;
    if (end != z) {
        double force = fabs(weight + p->pull * (end - p->centre)) - p->slope;
        give = force >= 0 && stiffness > 0 ? 1 / stiffness : 0;
        beyond = give > 0 ? force * give : 0;
        z = end + copysign(beyond, z - end);
    }
    double cost = beyond > 0 ? beyond * (p->slope + p->curvature * beyond / 2) : 0;
    return (mg_conjugate){weight * z + cost + p->pull * (z - p->centre) * (z - p->centre) / 2, z,
                          give};
}

#endif
