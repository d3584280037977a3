#include "task/loglinear/information.h"

#include "base/cost.h"
#include "base/stop.h"
#include "network/elimination/plan.h"
#include "space/open.h"

/* Above the Hessian's rounding, and below the share of one record among ten billion. */
static const double LEAST_VARIANCE = 1e-11;
static const double OPENING_COST = 5e4;

double mg_information_size(const mg_targets *given)
{
    return given->layout->features ? (double)mg_known_cells(given) : mg_basis_estimate(given);
}

/* A sampled fit may be far too wide, which a plan shows before any memory is spent. */
static margent_error open_within(margent_context *ctx, const mg_targets *targets, double budget,
                                 mg_oracle **oracle)
{
    mg_plan plan = {0};
    margent_error err =
        mg_plan_build(ctx, &targets->space.base->layout, NULL, budget / MG_JOINT_CELL_COST, &plan);
    mg_plan_free(&plan);
    MG_TRY(err);
    return mg_oracle_open(ctx, targets->layout, &targets->space, MARGENT_INFERENCE_AUTO, oracle);
}

margent_error mg_information_of(margent_context *ctx, const mg_targets *given,
                                const mg_network *fitted, double budget,
                                mg_information *information)
{
    const mg_layout *layout = given->layout;
    double size = mg_information_size(given);
    budget -= OPENING_COST + MG_CLIQUE_CELL_COST * (double)fitted->layout.cell_count;
    if (size * size * size / 3 * MG_PRODUCT_COST >= budget) return MARGENT_OK;

    /* With the fit as the measure, the potentials are 0. Of `p` only its pattern counts. */
    margent_error err = MARGENT_OK;
    mg_hessian *hessian = &information->hessian;
    double *p = MG_NEW(&information->pool, double, layout->cell_count);
    information->targets = (mg_targets){layout, p, .space = {.base = fitted}};
    mg_dual dual = {ctx, &information->targets, layout, .oracle = NULL};
    MG_CHECK(mg_pool_check(ctx, &information->pool));
    for (size_t c = 0; c < layout->cell_count; c++) p[c] = mg_is_known(given, c) ? 1 : (double)NAN;
    mg_point point = mg_point_new(&dual, &information->pool);
    MG_CHECK(mg_pool_check(ctx, &information->pool));
    MG_CHECK(open_within(ctx, dual.targets, budget, &dual.oracle));
    MG_CHECK(mg_point_evaluate(&dual, &point));
    for (size_t c = 0; c < layout->cell_count; c++) /* a smoothed fit fills the given zeros */
        if (mg_is_zero(given, c) && point.marginals[c] == 0) p[c] = 0;
    if (mg_hessian_cost(&dual, hessian) > budget) goto done;
    MG_CHECK(mg_hessian_update(&dual, &point, 0, hessian));
    hessian->rank = mg_hessian_rank_above(hessian, LEAST_VARIANCE);
    information->known = !mg_should_stop(ctx);
done:
    mg_oracle_free(dual.oracle);
    return err == MARGENT_ERROR_TOO_WIDE ? MARGENT_OK : mg_unless_stopped(err);
}

void mg_information_free(mg_information *information)
{
    mg_hessian_free(&information->hessian);
    mg_pool_free(&information->pool);
}
