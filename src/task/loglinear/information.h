/* Fisher's information of one record under a fitted network: the Hessian of ln Z there. */
#ifndef MG_TASK_LOGLINEAR_INFORMATION_H
#define MG_TASK_LOGLINEAR_INFORMATION_H

#include "task/fit/hessian.h"

/* Starts as {0}, and must not be moved. */
typedef struct mg_information {
    bool known;
    mg_hessian hessian; /* its rank counts the parameters that the zeros leave */
    mg_targets targets;
    mg_pool pool;
} mg_information;

/* About how many rows it has. */
double mg_information_size(const mg_targets *given);

/* For the parameters of the cells that `given` knows. It stays unknown if it would take more than
 * `budget` nanoseconds, or the context stops. The caller frees it, also after a failure. */
margent_error mg_information_of(margent_context *ctx, const mg_targets *given,
                                const mg_network *fitted, double budget,
                                mg_information *information);
void mg_information_free(mg_information *information);

#endif
