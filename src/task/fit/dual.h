/* The function that a fit minimises: ln Z(theta) - theta . p, with a log potential per cell. Its
 * gradient is the model's marginals less the given cells. */
#ifndef MG_TASK_FIT_DUAL_H
#define MG_TASK_FIT_DUAL_H

#include "base/memory.h"
#include "base/vector.h"
#include "proof/penalty.h"
#include "proof/targets.h"
#include "space/oracle.h"

typedef struct mg_dual {
    margent_context *ctx;
    const mg_targets *targets;
    const mg_layout *layout;
    mg_oracle *oracle;
    double tolerance;
    /* NULL for exact cells and an exact total. Otherwise theta . p gives way to the sum of the
     * conjugates of a penalty per cell, and that sum to the conjugate of `scale`, the penalty on
     * the reciprocal of the total. */
    const mg_penalty *penalties;
    mg_penalty scale;
} mg_dual;

typedef struct mg_point {
    double *theta; /* 0 on unknown cells, -INFINITY on cells that are given as 0 */
    double *marginals;
    double *gradient;    /* 0 except on free cells */
    double claim, scale; /* the sum of the conjugates, and where `scale` has it */
    double claim_size;   /* the conjugates in absolute value, which sets the sum's rounding */
    double mass;         /* what the marginals add up to: 1, unless the dual is unnormalised */
    double stride;       /* how far the potentials moved to come here, but at most 1 */
    double value;
    double noise; /* how far rounding may have moved the value */
    double error; /* the largest in any known cell */
} mg_point;

/* What an optimiser found. Starts as {0}. */
typedef struct mg_fitted {
    mg_point point;
    double *face;        /* NULL, or weights whose maximum the given cells reach */
    double *certificate; /* NULL, or weights whose maximum they exceed */
    const char *method;
    mg_pool pool; /* holds the point */
} mg_fitted;

void mg_fitted_free(mg_fitted *fitted);

/* Whether the cell has a potential to be fitted. */
static inline bool mg_is_free(const mg_targets *targets, size_t cell)
{
    return targets->p[cell] > 0 || (mg_is_known(targets, cell) && !mg_is_zero(targets, cell));
}

/* Whether Z stands in place of ln Z, so that the potentials set the total too. */
static inline bool mg_is_unnormalised(const mg_dual *dual)
{
    return dual->targets->space.own_scale && !mg_total_is_fixed(dual->targets);
}

/* Whether a constant on the table's potentials changes nothing. */
static inline bool mg_is_partition(const mg_targets *targets, int table)
{
    return mg_total_is_fixed(targets) && mg_table_is_complete(targets->layout, targets->p, table);
}

/* The point with no potentials but the stated zeros, not yet evaluated. Check the pool after. */
mg_point mg_point_new(const mg_dual *dual, mg_pool *pool);
void mg_point_copy(const mg_dual *dual, const mg_point *source, mg_point *copy);

/* Computes the rest of the point from its theta. */
margent_error mg_point_evaluate(const mg_dual *dual, mg_point *point);

/* Where every q is 1 the dual bounds the entropy, so a negative value refutes the cells. */
static inline bool mg_point_is_impossible(const mg_dual *dual, const mg_point *point)
{
    const mg_space *space = &dual->targets->space;
    return !dual->penalties && !mg_space_has_prior(space) && point->value < -point->noise;
}

/* The curvature that a penalty adds to the dual. A range that has reached its end adds none, but a
 * step that trusted this would run back into the range and be cut short there. So it gets that of a
 * barrier of size `blur`. */
static inline double mg_blurred_give(const mg_penalty *penalty, double weight, double blur)
{
    mg_conjugate at = mg_conjugate_of(penalty, weight);
    if (at.give > 0 || penalty->pull == 0) return at.give;
    double beyond = weight + penalty->pull * (at.z - penalty->centre);
    return blur / (penalty->pull * blur + beyond * beyond + DBL_MIN);
}

double mg_largest_size(size_t count, const double *values);

/* How far rounding may move the difference between weights . p and the weights' maximum. */
double mg_weights_rounding(const mg_layout *layout, const double *weights);

/* These set *certificate, which the caller frees, if the dual falls without bound along
 * `direction`, or if the stated zeros and the space leave no assignment for a cell that needs one.
 */
margent_error mg_certify_direction(const mg_dual *dual, const double *direction,
                                   double **certificate);
margent_error mg_certify_unreachable(const mg_dual *dual, const mg_point *point,
                                     double **certificate);

#endif
