#include "task/conflict/wide.h"

#include "network/relax/inequalities.h"
#include "task/conflict/conflict.h"
#include "task/support/search.h"

margent_error mg_refute_by_cycle(margent_context *ctx, const mg_targets *targets, double tolerance,
                                 mg_proof *proof)
{
    mg_inequalities inequalities;
    const mg_cycle *cycles;
    size_t count;
    margent_error err;
    proof->method = "cycles";
    MG_CHECK(mg_inequalities_init(ctx, targets->layout, targets->p, &inequalities));
    MG_CHECK(mg_find_inequalities(ctx, &inequalities, targets->p, tolerance, &cycles, &count));
    if (!count) goto done;
    MG_CHECK(mg_doubles(ctx, targets->layout->cell_count, &proof->certificate));
    mg_inequality_add(&inequalities, cycles, proof->certificate);
done:
    mg_inequalities_free(&inequalities);
    return err;
}

margent_error mg_decide_by_search(margent_context *ctx, const mg_targets *targets,
                                  const margent_options *options, mg_proof *proof)
{
    MG_TRY(mg_search_witness(ctx, targets, options, proof));
    if (!proof->certificate) return MARGENT_OK;
    return mg_seek_local_conflict(ctx, targets, options, proof->certificate);
}
