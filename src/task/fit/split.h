/* Divides a problem at the separators whose margins a table gives. The fit is the product of the
 * parts' fits over the separators' margins, so each part can be fitted alone. */
#ifndef MG_TASK_FIT_SPLIT_H
#define MG_TASK_FIT_SPLIT_H

#include "task/fit/strategy.h"

/* For a plain space. If the problem has parts that are worth fitting alone, sets *divided and
 * leaves in `fitted` a certificate, or the evaluated product and the sum of the parts' faces. */
margent_error mg_fit_by_parts(const mg_dual *dual, const mg_request *request, mg_fitted *fitted,
                              bool *divided);

#endif
