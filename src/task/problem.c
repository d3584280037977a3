#include "task/problem.h"

#include <stdlib.h>

#include "margent/model.h"
#include "margent/oracle.h"

margent_error margent_problem_set_oracle(margent_context *ctx, margent_problem *problem,
                                         const margent_oracle *oracle)
{
    MG_CHARGE_TO(ctx);
    if (!oracle || (!oracle->maximise && !oracle->partition))
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "an oracle needs at least one callback");
    if (problem->zone_count || problem->distinct.count || mg_network_exists(&problem->base))
        return mg_fail(ctx, MARGENT_ERROR_USAGE,
                       "an oracle alone says which assignments there are: it cannot be used with "
                       "zones, a prior, or allowed or forbidden combinations");
    const margent_oracle *copy = MG_COPY(&problem->pool, margent_oracle, oracle, 1);
    if (!copy) return mg_out_of_memory(ctx);
    problem->user_oracle = copy;
    return MARGENT_OK;
}

void margent_model_free(margent_model *model)
{
    if (!model) return;
    mg_network_free(&model->network);
    mg_pool_free(&model->pool);
    free(model);
}
