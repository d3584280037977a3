/* Chooses among the optimisers by their estimated costs, and runs them. */
#ifndef MG_TASK_FIT_STRATEGY_H
#define MG_TASK_FIT_STRATEGY_H

#include "proof/selection.h"
#include "task/fit/dual.h"

typedef struct mg_request {
    margent_method method;
    bool any_witness;
    const double *start;  /* as in mg_fit_hints */
    const double *resume; /* NULL, or the potentials to start from instead */
    bool is_part;         /* of a larger problem, and not to be divided again */
} mg_request;

/* Only the potentials of the fitted point are certain to be set. The caller frees `fitted`, also
 * after a failure. */
margent_error mg_optimise(const mg_dual *dual, const mg_request *request, mg_fitted *fitted);

/* The same for some margins of a larger problem, with an oracle of their own and `share` of the
 * tolerance. */
margent_error mg_optimise_part(const mg_dual *whole, const mg_targets *part,
                               const mg_request *request, double share, mg_fitted *fitted);

/* For a plain space. If the problem has parts that are worth fitting alone, sets *divided and
 * leaves in `fitted` a certificate, or the evaluated product and the sum of the parts' faces. */
margent_error mg_fit_by_parts(const mg_dual *dual, const mg_request *request, mg_fitted *fitted,
                              bool *divided);

#endif
