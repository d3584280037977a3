#include <math.h>
#include <stdlib.h>

#include "margent/oracle.h"
#include "proof/options.h"
#include "task/result.h"

margent_result mg_result_empty(const margent_problem *problem, margent_task task,
                               const margent_options *options)
{
    margent_options own = *options;
    if (!problem->zone_count) own.tolerance = mg_tolerance(options, problem->total);
    return (margent_result){.problem = problem,
                            .task = task,
                            .options = own,
                            .inference = "none",
                            .proof = {.method = "none"},
                            .max_error = NAN,
                            .standard_error = NAN,
                            .entropy = NAN,
                            .distance = NAN,
                            .lower_bound = NAN,
                            .smoothing = NAN,
                            .deviance = NAN,
                            .df = NAN,
                            .p_value = NAN,
                            .claimed = NAN,
                            .reachable = NAN};
}

void mg_result_clear(margent_result *result)
{
    for (size_t z = 0; result->zones && z < result->problem->zone_count; z++)
        mg_result_clear(&result->zones[z]);
    result->zones = NULL;
    mg_proof_free(&result->proof);
    mg_rows_free(&result->population);
    mg_pool_free(&result->pool);
}

void margent_result_free(margent_result *result)
{
    if (result) mg_result_clear(result);
    free(result);
}

margent_status margent_result_status(const margent_result *result)
{
    return result->status;
}

const char *margent_status_name(margent_status status)
{
    static const char *const names[] = {[MARGENT_UNDECIDED] = "undecided",
                                        [MARGENT_CONSISTENT] = "consistent",
                                        [MARGENT_INCONSISTENT] = "inconsistent",
                                        [MARGENT_REPAIRED] = "repaired",
                                        [MARGENT_APPROXIMATE] = "approximate",
                                        [MARGENT_NO_POPULATION] = "no-population",
                                        [MARGENT_NEAR] = "near",
                                        [MARGENT_SMOOTHED] = "smoothed"};
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "unknown";
}

const double *margent_result_potentials(const margent_result *result)
{
    return result->task == MARGENT_FIT ? result->proof.network.log : NULL;
}
