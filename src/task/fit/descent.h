/* Minimises the dual by quasi-Newton steps. They start from the chain's approximate inverse Hessian
 * and change to the exact one when the steps that it would save outweigh its cost. */
#ifndef MG_TASK_FIT_DESCENT_H
#define MG_TASK_FIT_DESCENT_H

#include "numeric/lbfgs.h"
#include "task/fit/chain.h"
#include "task/fit/dual.h"
#include "task/fit/gauge.h"
#include "task/fit/hessian.h"

typedef enum mg_aim {
    MG_AIM_TOLERANCE, /* cells within the tolerance */
    MG_AIM_SETTLED,   /* and potentials that have stopped moving, unless they are running off */
    MG_AIM_FLOOR      /* potentials that have run as far as rounding allows; needs the Hessian */
} mg_aim;

typedef enum mg_descent_end {
    MG_DESCENT_ARRIVED,
    MG_DESCENT_DRIFTING, /* within the tolerance, but moving as they would on the boundary */
    MG_DESCENT_PAUSED,   /* the steps allowed are used up */
    MG_DESCENT_FAILED    /* there is a certificate, no more progress, or no more time */
} mg_descent_end;

typedef struct mg_descent {
    const mg_dual *dual;
    const mg_chain *chain;
    mg_gauge *gauge; /* NULL, or that of a ridge, under which there is no certificate to seek */
    mg_hessian *hessian;
    mg_fitted *fitted; /* has the best point so far */
    mg_point at, trial;
    mg_lbfgs lbfgs;
    double *direction;
    double *earlier;                /* the potentials when they last had good reason to move */
    double reach;                   /* the most that a potential may change in the next step */
    double step_cost, hessian_cost; /* nanoseconds */
    int steps, hessians;
    int steps_on_hessian;          /* since it was last computed, or since the start */
    int idle_steps, idle_hessians; /* since the error last halved */
    double error_to_halve;
    double first_error;      /* the least so far, when `steps_on_hessian` was 0 */
    double gain;             /* by which the chain's steps are multiplied */
    double ridge;            /* of the latest Hessian */
    double damping;          /* the next one's, per unit of error */
    bool stuck;              /* the last step went nowhere, even without the history */
    bool small_cells_missed; /* at the latest point */
} mg_descent;

/* Starts from the evaluated point of `fitted`. Check the pool after. */
mg_descent mg_descent_new(const mg_dual *dual, const mg_chain *chain, mg_hessian *hessian,
                          mg_fitted *fitted, mg_pool *pool);

/* Takes up a point that something else has put in `fitted`. */
void mg_descent_restart(mg_descent *descent);

/* Whether the next step would compute the Hessian. */
bool mg_descent_wants_hessian(const mg_descent *descent, margent_method method);

/* Goes on from where it is. `method` says when to use the Hessian: always, never or by cost. */
margent_error mg_descend(mg_descent *descent, margent_method method, mg_aim aim, int most_steps,
                         mg_descent_end *end);

#endif
