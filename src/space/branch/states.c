
#include "network/reduce/reduce.h"
#include "network/relax/local.h"
#include "space/branch/searches.h"
#include "space/branch/tree.h"

static margent_error examine(margent_context *ctx, mg_incumbent *incumbent, void *state)
{
    (void)ctx;
    mg_local_round(state, incumbent);
    return MARGENT_OK;
}

margent_error mg_branch_on_states(margent_context *ctx, mg_incumbent *incumbent)
{
    mg_local local;
    margent_error err = mg_local_init(ctx, &incumbent->rounder.domains, &local);
    mg_branching branching = {&local.program, 0, (int)mg_state_count(&incumbent->network->layout),
                              examine, &local};
    if (!err) err = mg_branch(ctx, &branching, incumbent);
    mg_local_free(&local);
    return err;
}
