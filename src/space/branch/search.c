#include "space/branch/search.h"

#include <math.h>
#include <string.h>

#include "base/stop.h"
#include "network/chains/local_search.h"
#include "space/branch/searches.h"

/* The most nanoseconds of annealing, and of branching on states before a cut is sought. Neither
 * takes more than a share of what the cut would cost. */
static const double ANNEALING = 2e7, FIRST_TRY = 1e8, SHARE_OF_CUT = 0.1;
static const double DENSE = 0.35;       /* the share of all pairs that are edges */
static const double SMALL_UNIT = 0.125; /* smaller scores are scaled up, to suit the tolerances */
enum { WALKS = 32, MOST_SWEEPS = 256, MOST_FOR_SPECTRUM = 2000 };

/* Each table is an edge of the uprooted graph. */
static bool is_dense(const mg_layout *layout)
{
    double vertices = layout->variable_count + 1;
    return layout->table_count >= DENSE * vertices * (vertices - 1) / 2;
}

/* A rough guess, from spin glasses, at the nanoseconds that a maximum cut takes by cycles or dolls.
 * INFINITY where neither will do. */
static double cut_cost(const mg_layout *layout)
{
    if (!is_dense(layout)) return 100.0 * layout->table_count * layout->table_count;
    return layout->variable_count < MG_MOST_DOLLS ? 500 * exp2(layout->variable_count / 3.0)
                                                  : INFINITY;
}

static margent_error anneal(margent_context *ctx, double nanoseconds, mg_incumbent *incumbent)
{
    const mg_network *network = incumbent->network;
    int n = network->layout.variable_count;
    mg_annealer annealer;
    margent_error err;
    MG_CHECK(mg_annealer_init(ctx, &network->layout, NULL, 0, &annealer));
    double sweeps = nanoseconds / WALKS / (annealer.gibbs.sweep_cost + 1);
    annealer.sweeps = (int)fmin(sweeps, fmin(MOST_SWEEPS, n));
    MG_CHECK(mg_anneal(ctx, &annealer, network->log, incumbent->best->score, &(mg_rows){0}, WALKS));
    mg_keep_best_found(&annealer, &incumbent->best->score, incumbent->best->assignment);
done:
    mg_annealer_free(&annealer);
    return err;
}

static margent_error search_dense_cut(margent_context *ctx, mg_incumbent *incumbent)
{
    mg_ising ising;
    margent_error err;
    MG_CHECK(mg_ising_init(ctx, incumbent->network, false, &ising));
    if (ising.graph.vertex_count <= MOST_FOR_SPECTRUM)
        MG_CHECK(mg_bound_by_spectrum(ctx, &ising, incumbent->best));
    err = ising.graph.vertex_count <= MG_MOST_DOLLS ? mg_search_dolls(ctx, &ising, incumbent)
                                                    : mg_branch_on_states(ctx, INFINITY, incumbent);
done:
    mg_ising_free(&ising);
    return err;
}

static margent_error search_cut(margent_context *ctx, mg_cut_program *cuts, mg_incumbent *incumbent)
{
    MG_TRY(mg_rounder_init(ctx, incumbent->network, &incumbent->rounder));
    if (is_dense(&incumbent->network->layout)) return search_dense_cut(ctx, incumbent);
    double bound = incumbent->best->bound;
    MG_TRY(mg_cut_program_load(ctx, cuts, incumbent->network, false));
    margent_error err = mg_branch_on_edges(ctx, cuts, incumbent);
    /* If a linear program has to be given up, the bound from before the branching stands. */
    if (err == MARGENT_ERROR_STOPPED) incumbent->best->bound = bound;
    return mg_unless_stopped(err);
}

/* Finishes by a junction tree, if one fits in memory and is cheaper than the cut. */
static margent_error try_tree(margent_context *ctx, mg_incumbent *incumbent)
{
    const mg_network *network = incumbent->network;
    mg_best *best = incumbent->best, found = {.assignment = incumbent->trial};
    mg_oracle *tree = NULL;
    margent_error err;
    MG_CHECK(mg_open_tree_within(ctx, &network->layout, cut_cost(&network->layout), &tree));
    if (!tree) goto done;
    MG_CHECK(tree->ops->maximise(ctx, tree, network->log, &found));
    best->bound = best->score = found.score;
    memcpy(best->assignment, found.assignment,
           (size_t)network->layout.variable_count * sizeof(int));
done:
    mg_oracle_free(tree);
    incumbent->stopped = mg_should_stop(ctx);
    return mg_unless_stopped(err);
}

/* Branches on states. On a maximum cut that is a brief try, and only the root once an earlier call
 * has needed cycles. */
static margent_error search(margent_context *ctx, mg_cut_program *cuts, mg_incumbent *incumbent)
{
    const mg_network *network = incumbent->network;
    bool cut = mg_is_binary_pairwise(&network->layout) && !mg_has_zeros(network);
    double spare = cut ? fmin(SHARE_OF_CUT * cut_cost(&network->layout), FIRST_TRY) : INFINITY;
    incumbent->best->bound = INFINITY;
    MG_TRY(mg_branch_on_states(ctx, cut && cuts->program.lp ? 0 : spare, incumbent));
    bool may_be_narrow = cut && !cuts->program.lp && cut_cost(&network->layout) < INFINITY;
    if (may_be_narrow && !mg_is_tight(incumbent->best) && !incumbent->stopped)
        MG_TRY(try_tree(ctx, incumbent));
    if (mg_is_tight(incumbent->best)) return MARGENT_OK;
    MG_TRY(anneal(ctx, fmin(spare, ANNEALING), incumbent));
    return cut && !incumbent->stopped ? search_cut(ctx, cuts, incumbent) : MARGENT_OK;
}

/* A power of 2 near the mean size of the scores, or 1 if that is not small. */
static double unit_of(const mg_network *network)
{
    double sum = 0, count = 0;
    for (size_t c = 0; c < network->layout.cell_count; c++) {
        if (network->log[c] == -INFINITY || network->log[c] == 0) continue;
        sum += fabs(network->log[c]);
        count++;
    }
    return sum < SMALL_UNIT * count ? ldexp(1, ilogb(sum / count)) : 1;
}

margent_error mg_branch_and_cut(margent_context *ctx, const mg_network *network,
                                mg_cut_program *cuts, mg_best *best)
{
    mg_pool pool = {0};
    mg_network scaled = *network;
    double unit = unit_of(network);
    if (unit < 1) scaled.log = MG_NEW(&pool, double, network->layout.cell_count);
    mg_incumbent incumbent = {.network = &scaled,
                              .best = best,
                              .trial = MG_NEW(&pool, int, network->layout.variable_count)};
    margent_error err;
    MG_CHECK(mg_pool_check(ctx, &pool));
    for (size_t c = 0; unit < 1 && c < network->layout.cell_count; c++)
        scaled.log[c] = network->log[c] / unit;
    best->score /= unit;
    err = search(ctx, cuts, &incumbent);
    best->score *= unit;
    best->bound = fmax(best->bound * unit, best->score);
done:
    mg_rounder_free(&incumbent.rounder);
    mg_pool_free(&pool);
    return err;
}
