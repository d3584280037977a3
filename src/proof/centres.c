#include "proof/centres.h"

margent_error mg_select_centres(margent_context *ctx, const mg_targets *box, const double *centres,
                                mg_selection *twice)
{
    int count = box->layout->table_count;
    size_t cells = box->layout->cell_count;
    mg_pool pool = {0};
    *twice = (mg_selection){0};
    int *tables = MG_NEW(&pool, int, 2 * (size_t)count);
    if (!tables) return mg_out_of_memory(ctx);
    for (int t = 0; t < 2 * count; t++) tables[t] = t % count;
    margent_error err = mg_select(ctx, box, tables, 2 * count, twice);
    mg_pool_free(&pool);
    MG_TRY(err);
    double *p = MG_NEW(&twice->pool, double, 2 * cells);
    double *sigma = MG_NEW(&twice->pool, double, 2 * cells);
    mg_range *ranges = MG_NEW(&twice->pool, mg_range, 2 * cells);
    MG_TRY(mg_pool_check(ctx, &twice->pool));
    for (size_t c = 0; c < cells; c++) {
        p[c] = centres[c];
        sigma[c] = isnan(centres[c]) ? 1 : box->sigma[c];
        ranges[c] = MG_ANY_VALUE;
        p[cells + c] = box->p[c];
        sigma[cells + c] = !mg_is_known(box, c);
        ranges[cells + c] = isnan(box->p[c]) ? mg_ends(box, c) : MG_ANY_VALUE;
    }
    twice->targets.p = p;
    twice->targets.sigma = sigma;
    twice->targets.ranges = ranges;
    return MARGENT_OK;
}

/* The scale is that of a Lagrange multiplier, of the l1 distance or of half the squared l2 one. */
void mg_fold_certificate(const mg_selection *twice, const double *certificate, margent_norm norm,
                         double distance, double *weights)
{
    size_t cells = twice->layout.cell_count / 2;
    double scale =
        (norm == MARGENT_NORM_L1 ? 1 : distance) / mg_dual_norm(&twice->targets, certificate, norm);
    for (size_t c = 0; c < cells; c++)
        weights[c] = scale * (certificate[c] + certificate[cells + c]);
}

/* Any split of the weights between the halves gives a true bound. At that scale this is the best:
 * a centre takes the slope of its distance, as far as that goes within the box. */
margent_error mg_examine_folded(margent_context *ctx, const mg_targets *box, const double *centres,
                                const margent_options *options, const double *weights,
                                mg_certificate_facts *facts)
{
    margent_error err = MARGENT_OK;
    size_t cells = box->layout->cell_count;
    mg_selection twice;
    MG_CHECK(mg_select_centres(ctx, box, centres, &twice));
    double *split = MG_NEW(&twice.pool, double, 2 * cells);
    MG_CHECK(mg_pool_check(ctx, &twice.pool));
    for (size_t c = 0; c < cells; c++) {
        double sigma = box->sigma[c], variance = sigma * sigma;
        mg_range ends = mg_ends(box, c), slopes = {0, 0};
        if (!isnan(centres[c]))
            slopes = options->norm == MARGENT_NORM_L1
                         ? (mg_range){-1 / sigma, 1 / sigma}
                         : (mg_range){(centres[c] - ends.high) / variance,
                                      (centres[c] - ends.low) / variance};
        split[c] = mg_nearest(slopes, weights[c]);
        split[cells + c] = weights[c] - split[c];
    }
    err = mg_examine_certificate(ctx, &twice.targets, NULL, options, split, facts);
done:
    mg_selection_free(&twice);
    return err;
}
