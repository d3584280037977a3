#include "space/open.h"

#include <stdlib.h>

#include "base/memory.h"
#include "space/branch/oracle.h"
#include "space/derived.h"
#include "space/lookup.h"
#include "space/records/rows.h"
#include "space/tree/exact.h"
#include "space/user/user.h"

static margent_error open_network(margent_context *ctx, const mg_layout *layout,
                                  const mg_network *base, margent_inference inference,
                                  mg_oracle **oracle)
{
    if (layout->lookup_count || (base && base->layout.lookup_count))
        return mg_lookup_oracle_new(ctx, layout, base, inference, open_network, oracle);
    return inference == MARGENT_INFERENCE_BRANCH_AND_CUT
               ? mg_branch_oracle_new(ctx, layout, base, oracle)
               : mg_exact_oracle_new(ctx, layout, base, inference, oracle);
}

margent_error mg_oracle_open(margent_context *ctx, const mg_layout *layout, const mg_space *space,
                             margent_inference inference, mg_oracle **oracle)
{
    const mg_network *base = space ? space->base : NULL;
    *oracle = NULL;
    if (space && space->user) return mg_user_oracle_new(ctx, layout, space->user, oracle);
    if (space && space->records) return mg_rows_oracle_new(ctx, layout, space, oracle);
    MG_TRY(open_network(ctx, mg_sources(layout), base, inference, oracle));
    return layout->features ? mg_derived_oracle_new(ctx, layout, oracle) : MARGENT_OK;
}

margent_error mg_map_oracle_open(margent_context *ctx, const mg_layout *layout,
                                 const mg_space *space, margent_inference inference,
                                 mg_oracle **oracle)
{
    margent_error err = mg_oracle_open(ctx, layout, space, inference, oracle);
    if (err != MARGENT_ERROR_TOO_WIDE || inference != MARGENT_INFERENCE_AUTO) return err;
    return mg_oracle_open(ctx, layout, space, MARGENT_INFERENCE_BRANCH_AND_CUT, oracle);
}

margent_error mg_network_marginals(margent_context *ctx, const mg_network *network,
                                   const mg_layout *wanted, double *ln_z, double *marginals)
{
    margent_error err = MARGENT_OK;
    mg_oracle *oracle = NULL;
    double *zeros = NULL, unused;
    mg_space space = {.base = network};
    MG_CHECK(mg_oracle_open(ctx, wanted, &space, MARGENT_INFERENCE_AUTO, &oracle));
    MG_CHECK(mg_doubles(ctx, wanted->cell_count, &zeros));
    MG_CHECK(mg_partition(ctx, oracle, zeros, ln_z ? ln_z : &unused, marginals));
done:
    free(zeros);
    mg_oracle_free(oracle);
    return err;
}
