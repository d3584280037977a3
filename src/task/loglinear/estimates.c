#include "task/loglinear/estimates.h"

#include <string.h>

#include "base/cost.h"
#include "numeric/dense.h"
#include "task/loglinear/information.h"
#include "task/seed.h"

static const double LEAST_WEIGHT = 1e-7; /* of a direction in a parameter, beside its largest */

typedef struct workspace {
    const mg_layout *layout;
    const mg_terms *terms;
    double *cells, *potentials; /* over the layout, and over its sources */
    double *effects;            /* this and the next two: per parameter */
    double *pull, *pullers; /* the sum of the signs with which zeros pull it, and their number */
} workspace;

/* What potentials on the layout's cells add to each parameter. */
static void find_effects(const workspace *w, const double *theta)
{
    if (w->layout->features) mg_source_potentials(w->layout, theta, w->potentials);
    mg_decompose(w->terms, MG_CONTRAST_WEIGHTS, w->layout->features ? w->potentials : theta,
                 w->effects);
}

/* The same for a direction, with 0 in place of rounding. */
static void find_direction(const workspace *w, const double *theta)
{
    double least = LEAST_WEIGHT * fmax(1, mg_largest_size(w->layout->cell_count, theta));
    find_effects(w, theta);
    for (size_t k = 0; k < w->terms->layout.cell_count; k++)
        if (fabs(w->effects[k]) <= least) w->effects[k] = 0;
}

/* A fit on the boundary is a limit, along the logarithm of each zero cell and along each face. */
static void find_pulls(const workspace *w, const mg_proof *proof)
{
    for (size_t c = 0; c < w->terms->factors->cell_count; c++)
        w->potentials[c] = proof->network.log[c] == -INFINITY ? -1 : 0;
    mg_decompose(w->terms, MG_CONTRAST_SIGNS, w->potentials, w->pull);
    mg_decompose(w->terms, MG_CONTRAST_REACH, w->potentials, w->pullers);
    size_t count = w->terms->layout.cell_count;
    mg_scale(w->pullers, count, -1);
    for (int f = 0; f < proof->face_count; f++) {
        find_direction(w, proof->faces + (size_t)f * w->layout->cell_count);
        for (size_t k = 0; k < count; k++) {
            w->pull[k] += (w->effects[k] > 0) - (w->effects[k] < 0);
            w->pullers[k] += w->effects[k] != 0;
        }
    }
}

/* With the information L L', each column of the inverse of L' is an independent error. The other
 * directions change no probability, so what they move is not identified. */
static margent_error add_variances(margent_context *ctx, const workspace *w,
                                   const mg_hessian *hessian, double *estimates, double *variances)
{
    int count = hessian->basis.count;
    size_t parameters = w->terms->layout.cell_count;
    mg_pool pool = {0};
    double *column = MG_NEW(&pool, double, 2 * (size_t)count);
    MG_TRY(mg_pool_check(ctx, &pool));
    double *features = column + count;
    for (int j = 0; j < count; j++) {
        bool identified = j < hessian->rank;
        memset(column, 0, (size_t)count * sizeof *column);
        column[j] = 1;
        if (identified)
            cblas_dtrsv(CblasRowMajor, CblasLower, CblasTrans, CblasNonUnit, j + 1, hessian->factor,
                        count, column, 1);
        for (int i = 0; i < count; i++) features[hessian->pivots[i]] = column[i];
        if (!identified) mg_hessian_flatten(hessian, features);
        mg_basis_spread(&hessian->basis, features, w->cells);
        (identified ? find_effects : find_direction)(w, w->cells);
        for (size_t k = 0; k < parameters; k++)
            if (identified)
                variances[k] += w->effects[k] * w->effects[k];
            else if (w->effects[k] != 0)
                estimates[k] = NAN;
    }
    mg_pool_free(&pool);
    return MARGENT_OK;
}

/* What add_variances() takes: a triangular solve and a decomposition for each feature. */
static double variances_cost(const mg_targets *given, const mg_terms *terms)
{
    double size = mg_information_size(given);
    return size *
           (size * size / 6 * 4 * MG_PRODUCT_COST + MG_LOOKUP_COST * (double)terms->effect_count);
}

margent_error mg_estimate_parameters(margent_context *ctx, const margent_result *fit,
                                     const mg_terms *terms, double total, double budget,
                                     double *estimates, double *errors)
{
    const mg_network *network = &fit->proof.network;
    mg_targets given = mg_problem_targets(fit->problem);
    size_t count = terms->layout.cell_count, cells = terms->factors->cell_count;
    margent_error err = MARGENT_OK;
    mg_information information = {0};
    mg_pool pool = {0};
    workspace w = {given.layout,
                   terms,
                   MG_NEW(&pool, double, given.layout->cell_count),
                   MG_NEW(&pool, double, cells),
                   MG_NEW(&pool, double, count),
                   MG_NEW(&pool, double, count),
                   MG_NEW(&pool, double, count)};
    MG_CHECK(mg_pool_check(ctx, &pool));
    for (size_t c = 0; c < cells; c++)
        w.potentials[c] = isfinite(network->log[c]) ? network->log[c] : 0;
    mg_decompose(terms, MG_CONTRAST_WEIGHTS, w.potentials, estimates);
    bool on_boundary = mg_has_zeros(network);
    if (on_boundary) find_pulls(&w, &fit->proof);

    memset(errors, 0, count * sizeof *errors);
    if ((total > 0 || on_boundary) && !mg_borrows_seed(fit->problem))
        MG_CHECK(mg_information_of(ctx, &given, network, budget - variances_cost(&given, terms),
                                   &information));
    if (information.known)
        MG_CHECK(add_variances(ctx, &w, &information.hessian, estimates, errors));
    for (size_t k = 0; k < count; k++) {
        if (w.pullers[k] > 0)
            estimates[k] = fabs(w.pull[k]) == w.pullers[k] ? copysign(INFINITY, w.pull[k]) : NAN;
        errors[k] = information.known && isfinite(estimates[k]) ? sqrt(errors[k] / total) : NAN;
    }
done:
    mg_information_free(&information);
    mg_pool_free(&pool);
    return err;
}
