#include "proof/face.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "space/open.h"
#include "space/witness.h"

/* A face rules a cell out if it leaves room for no more than this probability there. */
static const double MOST_MASS = 1e-6;

/* Arrays over the problem's sources and then the network's factors. */
typedef struct sieve {
    const mg_targets *targets;
    mg_oracle *oracle;
    double *ruled_out; /* 0 or -INFINITY */
    double *theta, *scores;
    double floor; /* the last face rules out what scores less under theta */
} sieve;

/* The mean score is w . p, so a cell whose best score is far below the top has little mass. */
static margent_error apply_face(margent_context *ctx, sieve *s, const double *weights)
{
    size_t count = s->oracle->layout->cell_count;
    double top = -INFINITY, size = 0;
    if (!isfinite(mg_claim_terms(s->targets, weights))) return MARGENT_OK;
    for (size_t c = 0; c < s->targets->layout->cell_count; c++) size = fmax(size, fabs(weights[c]));
    memset(s->theta, 0, count * sizeof *s->theta);
    mg_source_potentials(s->targets->layout, weights, s->theta);
    for (size_t c = 0; c < count; c++) s->theta[c] += s->ruled_out[c];
    MG_TRY(mg_max_marginals(ctx, s->oracle, s->theta, s->scores));
    for (size_t c = 0; c < count; c++) top = fmax(top, s->scores[c]);
    double excess =
        fabs(mg_reach(s->targets, top) - mg_claimed(s->targets, weights)) + 1e-14 * size;
    s->floor = top - excess / MOST_MASS;
    for (size_t c = 0; c < count; c++)
        if (s->scores[c] < s->floor) s->ruled_out[c] = -INFINITY;
    return MARGENT_OK;
}

static bool zeros_are_among(const mg_network *network, const double *ruled_out)
{
    for (size_t c = 0; c < network->layout.cell_count; c++)
        if (network->log[c] == -INFINITY && !(ruled_out && ruled_out[c] == -INFINITY)) return false;
    return true;
}

margent_error mg_zeros_are_forced(margent_context *ctx, const mg_targets *targets, double tolerance,
                                  const mg_proof *proof, bool *holds)
{
    size_t cells = targets->layout->cell_count;
    mg_layout layout = {0};
    mg_pool pool = {0};
    sieve s = {.targets = targets, .floor = -INFINITY};
    margent_error err;
    *holds = !proof->rows.count && zeros_are_among(&proof->network, NULL);
    if (*holds) return MARGENT_OK;
    MG_CHECK(mg_layout_copy(ctx, mg_sources(targets->layout), &layout));
    MG_CHECK(mg_layout_append(ctx, &layout, &proof->network.layout));
    double *zeros = MG_NEW(&pool, double, cells);
    s.ruled_out = MG_NEW(&pool, double, layout.cell_count);
    s.theta = MG_NEW(&pool, double, layout.cell_count);
    s.scores = MG_NEW(&pool, double, layout.cell_count);
    MG_CHECK(mg_pool_check(ctx, &pool));
    MG_CHECK(mg_oracle_open(ctx, &layout, &targets->space, MARGENT_INFERENCE_AUTO, &s.oracle));
    for (size_t c = 0; c < cells; c++)
        if (mg_ends(targets, c).high <= tolerance && !mg_is_signed(targets->layout, c))
            zeros[c] = -INFINITY;
    mg_source_potentials(targets->layout, zeros, s.ruled_out);
    for (int f = 0; f < proof->face_count; f++)
        MG_CHECK(apply_face(ctx, &s, proof->faces + (size_t)f * cells));
    if (proof->rows.count) {
        *holds = mg_space_omits_only(&targets->space, &proof->rows, mg_sources(targets->layout),
                                     s.theta, s.floor);
        goto done;
    }
    MG_CHECK(mg_max_marginals(ctx, s.oracle, s.ruled_out, s.scores));
    *holds = zeros_are_among(&proof->network, s.scores + mg_sources(targets->layout)->cell_count);
done:
    mg_oracle_free(s.oracle);
    mg_layout_free(&layout);
    mg_pool_free(&pool);
    return err;
}
