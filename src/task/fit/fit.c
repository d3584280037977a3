#include "task/fit/fit.h"

#include <math.h>
#include <stdlib.h>

#include "proof/face.h"
#include "space/open.h"
#include "space/records/rows.h"
#include "task/fit/mask.h"
#include "task/fit/strategy.h"

static margent_error weigh_records(const mg_dual *dual, const double *theta, const double *face,
                                   mg_rows *rows)
{
    const mg_rows *records = dual->targets->space.records;
    *rows = (mg_rows){.width = records->width};
    MG_TRY(mg_rows_reserve(dual->ctx, rows, records->count));
    for (size_t r = 0; r < records->count; r++)
        MG_TRY(mg_rows_add(dual->ctx, rows, mg_row(records, r), 0));
    mg_rows_oracle_probabilities(dual->ctx, dual->oracle, theta, rows->weight);
    if (face) mg_mask_rows(dual, face, rows);
    mg_rows_drop_empty(rows);
    return MARGENT_OK;
}

static margent_error write_witness(const mg_dual *dual, const double *theta, const double *face,
                                   mg_proof *proof)
{
    const mg_space *space = &dual->targets->space;
    if (space->records) return weigh_records(dual, theta, face, &proof->rows);
    MG_TRY(mg_network_init(dual->ctx, &proof->network, dual->layout, theta));
    MG_TRY(mg_network_append(dual->ctx, &proof->network, space->base));
    return face ? mg_mask_network(dual, face, &proof->network) : MARGENT_OK;
}

/* A face holds only to within rounding, so it could cut off a given cell that is smaller still. */
static margent_error keeps_cells(const mg_dual *dual, const mg_proof *proof, double *cells,
                                 bool *keeps)
{
    if (proof->rows.count)
        mg_rows_tabulate(&proof->rows, dual->layout, cells);
    else
        MG_TRY(mg_network_marginals(dual->ctx, &proof->network, dual->layout, NULL, cells));
    *keeps = mg_max_error(dual->targets, cells) <= dual->tolerance;
    for (size_t c = 0; c < dual->layout->cell_count; c++)
        if (mg_cell_is_free(dual->targets->p[c]) && cells[c] == 0) *keeps = false;
    return MARGENT_OK;
}

static margent_error write_proof(const mg_dual *dual, mg_fitted *fitted, mg_proof *proof)
{
    proof->method = fitted->method;
    proof->certificate = fitted->certificate;
    fitted->certificate = NULL;
    if (proof->certificate || fitted->point.value == -INFINITY) return MARGENT_OK;
    if (!fitted->face) return write_witness(dual, fitted->point.theta, NULL, proof);
    bool sound = false;
    proof->faces = fitted->face;
    proof->face_count = 1;
    fitted->face = NULL;
    MG_TRY(write_witness(dual, fitted->point.theta, proof->faces, proof));
    MG_TRY(keeps_cells(dual, proof, fitted->point.marginals, &sound));
    if (sound) MG_TRY(mg_zeros_are_forced(dual->ctx, dual->targets, 0, proof, &sound));
    if (sound) return MARGENT_OK;
    mg_proof_drop_witness(proof);
    return write_witness(dual, fitted->point.theta, NULL, proof);
}

margent_error mg_fit(margent_context *ctx, const mg_targets *targets, mg_oracle *oracle,
                     const margent_options *options, const mg_fit_hints *hints, mg_proof *proof)
{
    mg_dual dual = {ctx, targets, targets->layout, oracle, options->tolerance};
    mg_request request = {.method = options->method,
                          .any_witness = hints && hints->any_witness,
                          .start = hints ? hints->start : NULL};
    mg_fitted fitted;
    margent_error err = mg_optimise(&dual, &request, &fitted);
    if (!err) err = write_proof(&dual, &fitted, proof);
    mg_fitted_free(&fitted);
    return err;
}
