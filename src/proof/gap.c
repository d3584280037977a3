#include "proof/gap.h"

#include "base/sum.h"
#include "proof/penalty.h"
#include "space/records/calibration.h"
#include "space/witness.h"

/* Of the bound by the logarithm of the total. The gain from a better total is about its square. */
static const double MOST_SLOPE = 1e-5;

static mg_penalty penalty_of(const mg_targets *targets, size_t cell, double value, double tolerance)
{
    mg_range ends = mg_ends(targets, cell);
    if (fabs(value - ends.low) <= tolerance) ends.low = value;
    if (fabs(value - ends.high) <= tolerance) ends.high = value;
    return (mg_penalty){.ends = ends, .slope = INFINITY};
}

/* The bound has claim / total in it, so a positive claim calls for a larger total. */
static bool has_best_total(const mg_targets *targets, double total, double claim, double tolerance)
{
    for (int t = 0; t < targets->layout->table_count; t++)
        if (mg_table_is_complete(targets->layout, targets->p, t)) return true;
    return fabs(claim) <= (MOST_SLOPE + tolerance) * total ||
           fabs(total - mg_best_total(targets, claim)) <= tolerance;
}

void mg_usable_multipliers(const mg_targets *targets, double tolerance, const double *cells,
                           const double *multipliers, double *usable)
{
    for (size_t c = 0; c < targets->layout->cell_count; c++) {
        mg_range ends = penalty_of(targets, c, cells[c], tolerance).ends;
        bool zero = ends.high <= 0 && !mg_is_signed(targets->layout, c);
        usable[c] = isfinite(multipliers[c]) ? mg_usable_weight(ends, multipliers[c])
                    : zero                   ? -INFINITY
                                             : 0;
    }
}

margent_error mg_duality_gap(margent_context *ctx, const mg_targets *targets, mg_oracle *oracle,
                             double tolerance, const mg_primal *witness, const double *multipliers,
                             double *gap, double *rounding)
{
    mg_pool pool = {0};
    double *y = MG_NEW(&pool, double, targets->layout->cell_count), ln_z = NAN, terms = 0;
    const mg_space *space = &targets->space;
    bool own_scale = space->own_scale, bounded = mg_space_is_bounded(space);
    double *cells =
        own_scale && bounded ? MG_NEW(&pool, double, targets->layout->cell_count) : NULL;
    mg_sum claims = {0};
    MG_TRY(mg_pool_check(ctx, &pool));
    mg_usable_multipliers(targets, tolerance, witness->cells, multipliers, y);
    for (size_t c = 0; c < targets->layout->cell_count; c++) {
        if (isinf(y[c])) continue;
        mg_penalty penalty = penalty_of(targets, c, witness->cells[c], tolerance);
        double own = mg_conjugate_of(&penalty, y[c]).claim;
        mg_sum_add(&claims, own);
        terms += fabs(own) / witness->total;
    }
    margent_error err = mg_partition(ctx, oracle, y, &ln_z, cells);
    double claim = mg_sum_value(claims), divergence = witness->divergence, mass;
    if (cells) { /* the linear distance of the weights themselves, from that of their shares */
        double design = mg_space_mass(space), ratio = witness->total * space->total / design;
        divergence = ratio * (divergence + log(design) + 0.5) - 1;
        ln_z = mg_unnormalise(space, targets->layout->cell_count, y, ln_z, cells, &mass) /
               witness->total;
    } else if (bounded) {
        ln_z += log(mg_space_mass(space));
    } else if (own_scale) { /* the bound has Z for ln Z, which adds a gap unless Z is the total */
        double ln_ratio = ln_z - log(witness->total * targets->space.total);
        ln_z += expm1(ln_ratio) - ln_ratio;
    }
    mg_pool_free(&pool);
    if (rounding) *rounding = MG_ROUNDING * terms;
    *gap = divergence - (claim / witness->total - ln_z) + MG_ROUNDING * terms;
    if (!isfinite(*gap) ||
        !(own_scale || has_best_total(targets, witness->total, claim, tolerance)))
        *gap = INFINITY;
    return err;
}
