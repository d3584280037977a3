/* Chooses the way to few rows: along a junction tree where the tables are many and the cliques
 * small, and otherwise by one dense least-squares problem that draws and the oracle feed. */
#include "task/support/support.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "space/open.h"
#include "task/support/glue.h"
#include "task/support/nnls.h"
#include "task/support/prune.h"
#include "task/support/thin.h"

enum { CLIQUE_CELLS = 256 }; /* per known cell, the most clique cells worth listing */

typedef struct job {
    const mg_targets *targets;
    const mg_proof *proof;
    double *known;   /* per cell, NaN if it may change */
    size_t most;     /* m + 1 */
    size_t occupied; /* known cells that are not 0 */
    double slack;    /* the error that one stage may add */
    mg_rows rows;
} job;

/* Leaves the plan empty if a tree is not the way. */
static margent_error plan_tree(margent_context *ctx, const job *work, mg_plan *plan)
{
    const mg_space *space = &work->targets->space;
    if (work->occupied <= MG_FEW_CELLS || !mg_space_is_network(space)) return MARGENT_OK;
    const mg_network *zeros = &work->proof->network;
    if (!mg_network_exists(zeros)) zeros = space->base;
    margent_error err =
        mg_plan_build(ctx, mg_sources(work->targets->layout), zeros ? &zeros->layout : NULL,
                      CLIQUE_CELLS * (double)work->most, plan);
    if (err && err != MARGENT_ERROR_TOO_WIDE) return err;
    /* Thinning keeps the separators, so each of their cells can cost a row. */
    if (!err &&
        (plan->separators.cell_count <= 4 * work->most || mg_glue_is_short(plan, 2 * work->most)))
        return MARGENT_OK;
    mg_plan_free(plan);
    *plan = (mg_plan){0};
    return MARGENT_OK;
}

static margent_error glue_tree(margent_context *ctx, job *work, const mg_plan *plan)
{
    margent_error err = MARGENT_OK;
    double *mass;
    MG_TRY(mg_doubles(ctx, plan->cliques.cell_count, &mass));
    if (mg_network_exists(&work->proof->network))
        MG_CHECK(mg_network_marginals(ctx, &work->proof->network, &plan->cliques, NULL, mass));
    else
        mg_rows_tabulate(&work->proof->rows, &plan->cliques, mass);
    if (!mg_glue_is_short(plan, work->most))
        MG_CHECK(mg_thin_cliques(ctx, mg_sources(work->targets->layout), plan, work->most,
                                 work->slack, mass));
    MG_CHECK(mg_glue(ctx, plan, mass, work->slack, &work->rows));
done:
    free(mass);
    return err;
}

/* Draws from the network are cheap and lie on the right face. The oracle's best rows supply what
 * they miss: rare cells, and the last digits. */
static margent_error generate_columns(margent_context *ctx, mg_oracle *oracle, const double *theta,
                                      uint64_t seed, double goal, mg_nnls *nnls)
{
    margent_error err;
    mg_pool pool = {0};
    mg_rows found = {.width = nnls->rows.width};
    mg_random random = mg_random_new(seed, 0);
    mg_best best = {.assignment = MG_NEW(&pool, int, (size_t)found.width)};
    MG_CHECK(mg_pool_check(ctx, &pool));
    if (oracle->ops->sample && theta)
        MG_CHECK(mg_sample(ctx, oracle, theta, &random, 2 * nnls->most_rows, &found));
    MG_CHECK(mg_rows_merge(ctx, &found, NULL));
    MG_CHECK(mg_nnls_sift(ctx, nnls, &found, goal, INT_MAX));
    while (nnls->error > goal && !mg_progress(ctx, "choosing rows", NAN, NAN, nnls->error)) {
        double before = nnls->squares;
        MG_CHECK(mg_improving(ctx, oracle, nnls->residual, nnls->threshold, 4 * mg_nnls_batch(nnls),
                              &best, &found));
        MG_CHECK(mg_nnls_sift(ctx, nnls, &found, goal, INT_MAX));
        if (!(nnls->squares < before)) break;
    }
done:
    mg_rows_free(&found);
    mg_pool_free(&pool);
    return err;
}

static margent_error rows_of_network(margent_context *ctx, job *work, mg_oracle *given,
                                     const margent_options *options)
{
    const mg_targets *targets = work->targets;
    const mg_network *network = &work->proof->network;
    margent_error err;
    mg_pool pool = {0};
    mg_nnls nnls = {0};
    mg_oracle *own = NULL;
    double *target = MG_NEW(&pool, double, targets->layout->cell_count), ln_z;
    const double *theta = MG_NEW(&pool, double, targets->layout->cell_count);
    MG_CHECK(mg_pool_check(ctx, &pool));
    if (mg_space_is_opaque(&targets->space)) {
        theta = network->log;
    } else {
        /* With the network as its base, an oracle offers only rows that the network allows. */
        mg_space space = {.base = network};
        MG_CHECK(mg_oracle_open(ctx, targets->layout, &space, MARGENT_INFERENCE_AUTO, &own));
    }
    mg_oracle *oracle = own ? own : given;
    if (!oracle->ops->maximise)
        MG_CHECK(mg_fail(ctx, MARGENT_ERROR_INPUT, "a small support needs a MAP oracle"));
    MG_CHECK(mg_partition(ctx, oracle, theta, &ln_z, target));
    for (size_t c = 0; c < targets->layout->cell_count; c++)
        if (isnan(work->known[c])) target[c] = NAN;
    MG_CHECK(mg_nnls_init(ctx, &nnls, targets->layout, target));
    MG_CHECK(generate_columns(ctx, oracle, theta, options->seed, work->slack, &nnls));
    mg_nnls_take_rows(&nnls, &work->rows);
done:
    mg_nnls_free(&nnls);
    mg_oracle_free(own);
    mg_pool_free(&pool);
    return err;
}

static margent_error copy_rows(margent_context *ctx, job *work)
{
    const mg_rows *rows = &work->proof->rows;
    for (size_t r = 0; r < rows->count; r++)
        MG_TRY(mg_rows_add(ctx, &work->rows, mg_row(rows, r), rows->weight[r]));
    return mg_rows_merge(ctx, &work->rows, NULL);
}

static margent_error thin_rows(margent_context *ctx, job *work)
{
    bool few = work->occupied <= MG_FEW_CELLS;
    if (!few)
        MG_TRY(mg_prune(ctx, work->targets->layout, work->known, work->most, work->slack,
                        &work->rows));
    size_t batch = few ? work->rows.count : MG_FIRST_BATCH;
    for (bool last = false; !last && work->rows.count > work->most; batch *= 2) {
        last = batch >= work->rows.count;
        MG_TRY(mg_thin(ctx, work->targets->layout, work->known, batch, work->slack, &work->rows));
    }
    return MARGENT_OK;
}

margent_error mg_support(margent_context *ctx, const mg_targets *targets, mg_oracle *oracle,
                         const margent_options *options, mg_proof *proof)
{
    job work = {.targets = targets,
                .proof = proof,
                .most = mg_known_cells(targets) + 1,
                .slack = fmin(fmax(options->tolerance * 1e-4, 1e-15), 1e-12),
                .rows.width = targets->layout->variable_count};
    bool is_network = mg_network_exists(&proof->network);
    if (!is_network && proof->rows.count <= work.most) return MARGENT_OK;
    MG_TRY(mg_doubles(ctx, targets->layout->cell_count, &work.known));
    for (size_t c = 0; c < targets->layout->cell_count; c++) {
        work.known[c] = mg_is_known(targets, c) ? 0 : NAN;
        work.occupied += mg_is_known(targets, c) && !mg_is_zero(targets, c);
    }

    margent_error err;
    mg_plan plan = {0};
    MG_CHECK(plan_tree(ctx, &work, &plan));
    if (plan.cliques.table_count)
        MG_CHECK(glue_tree(ctx, &work, &plan));
    else
        MG_CHECK(is_network ? rows_of_network(ctx, &work, oracle, options) : copy_rows(ctx, &work));
    MG_CHECK(thin_rows(ctx, &work));
    if (mg_should_stop(ctx)) goto done;
    double total = proof->total;
    mg_proof_drop_witness(proof);
    proof->total = total;
    proof->rows = work.rows;
    work.rows = (mg_rows){0};
done:
    free(work.known);
    mg_plan_free(&plan);
    mg_rows_free(&work.rows);
    return err;
}
