#include "proof/whole.h"

/* The population's cells, if it is a list of whole people within the space. */
static margent_error tabulate(margent_context *ctx, mg_targets targets, double tolerance,
                              const mg_whole_proof *proof, double *cells, bool *valid)
{
    const mg_rows *people = proof->people;
    mg_pool pool = {0};
    mg_proof shares = {.rows = *people};
    shares.rows.weight = MG_NEW(&pool, double, people->count);
    MG_TRY(mg_pool_check(ctx, &pool));
    double total = 0;
    for (size_t r = 0; r < people->count; r++) total += people->weight[r];
    double share = total / proof->nominal_total;
    *valid =
        mg_total_is_fixed(&targets) || fabs(share - mg_nearest(targets.totals, share)) <= tolerance;
    for (size_t r = 0; r < people->count; r++) {
        *valid &= people->weight[r] == floor(people->weight[r]);
        shares.rows.weight[r] = people->weight[r] / total;
    }
    mg_witness_facts facts;
    targets.totals = (mg_range){0};
    margent_error err = mg_examine_witness(ctx, &targets, NULL, &shares, cells, &facts);
    *valid &= facts.valid;
    for (size_t c = 0; c < targets.layout->cell_count; c++)
        cells[c] = cells[c] * total / proof->nominal_total;
    mg_pool_free(&pool);
    return err;
}

double mg_whole_bound(const mg_targets *targets, double nominal_total, double certified)
{
    const mg_layout *layout = targets->layout;
    double fractions = 0;
    for (int t = 0; t < layout->table_count; t++)
        for (size_t i = 0; !mg_is_derived(layout, t) && i < layout->tables[t].cell_count; i++) {
            size_t c = layout->tables[t].first_cell + i;
            if (isnan(targets->p[c]) || targets->sigma[c] == 0) continue;
            double people = targets->p[c] * nominal_total, off = fabs(people - round(people));
            if (off > MG_ROUNDING * fabs(people)) fractions += off / targets->sigma[c];
        }
    /* A total that had to be rounded is not the one that the certificate speaks of. */
    bool applies = !mg_total_is_fixed(targets) ||
                   fabs(nominal_total - round(nominal_total)) <= MG_ROUNDING * nominal_total;
    return fmax(applies ? certified : 0, fractions / nominal_total);
}

static bool has_held_cells(const mg_targets *targets, const double *cells, double tolerance)
{
    for (size_t c = 0; c < targets->layout->cell_count; c++)
        if (targets->sigma[c] == 0 && fabs(cells[c] - targets->p[c]) > tolerance) return false;
    return true;
}

margent_error mg_verify_population(margent_context *ctx, const mg_targets *targets,
                                   const margent_options *options, const mg_whole_proof *proof,
                                   double *cells, bool *repairs, mg_verdict *verdict)
{
    bool valid;
    *repairs = false;
    verdict->status =
        proof->none_exists && !proof->people->count ? MARGENT_NO_POPULATION : MARGENT_UNDECIDED;
    if (!proof->people->count) return MARGENT_OK;
    MG_TRY(tabulate(ctx, *targets, options->tolerance, proof, cells, &valid));
    mg_drop_rounding(targets, options->tolerance, cells);
    mg_keep_ranges(targets, cells);
    verdict->max_error = valid ? mg_max_error(targets, cells) : NAN;
    double exact = fmin(options->tolerance, 0.25 / proof->nominal_total);
    if (proof->smoothed) {
        if (!valid || !has_held_cells(targets, cells, exact)) return MARGENT_OK;
        mg_targets fit = *targets;
        fit.p = proof->smoothed;
        *repairs = true;
        verdict->status = MARGENT_SMOOTHED;
        verdict->max_error = mg_max_error(&fit, cells);
        verdict->distance = mg_distance(targets, cells, options->norm);
    } else if (verdict->max_error <= exact) {
        verdict->status = MARGENT_CONSISTENT;
    } else if (valid && options->repair) {
        *repairs = true;
        verdict->max_error = 0;
        verdict->distance = mg_distance(targets, cells, MARGENT_NORM_L1);
        verdict->certificate.bound = proof->lower_bound;
        if (verdict->distance <=
            (1 + MG_AGREEMENT) * proof->lower_bound + verdict->certificate.rounding) {
            verdict->status = MARGENT_REPAIRED;
        } else if (proof->ended) {
            verdict->status = MARGENT_NEAR;
            verdict->certificate.bound =
                mg_whole_bound(targets, proof->nominal_total, proof->certified);
        }
    }
    return MARGENT_OK;
}
