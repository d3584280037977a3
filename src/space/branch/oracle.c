#include "space/branch/oracle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/stop.h"
#include "network/chains/local_search.h"
#include "network/elimination/order.h"
#include "network/reduce/reduce.h"
#include "space/branch/searches.h"

static const double ANNEALING = 2e7;    /* nanoseconds for an incumbent, at the most */
static const double FIRST_TRY = 1e8;    /* ... and of branching on states before a cut is sought */
static const double SHARE_OF_CUT = 0.1; /* of a cut's cost, which each of the two may take */
static const double SHARE_FOR_PROOFS = 0.2; /* of the time since the first call to `improving` */
static const double DENSE = 0.35;           /* the share of all pairs that are edges */
enum {
    WALKS = 32,
    MOST_SWEEPS = 256,
    SWEEPS_FOR_ROWS = 8,
    WALKS_PER_ROW = 2,
    MOST_FOR_SPECTRUM = 2000
};

typedef struct brancher {
    mg_oracle oracle;
    mg_network network; /* theta, scaled to suit the simplex method, then the base's zeros */
    mg_annealer annealer;
    mg_rows recent; /* good assignments of earlier calls, where walks start */
    mg_cut_program cuts;
    bool needs_cuts; /* an earlier call did, so branching on states is not tried first */
    int *assignment, *reduced, *trial;
    double began, proving; /* seconds */
    double next_proof;     /* the seconds that must be free for one to be tried */
} brancher;

static size_t row_bytes(const brancher *b)
{
    return (size_t)b->recent.width * sizeof(int);
}

/* Returns the power of 2 that theta was divided by. */
static double load(brancher *b, const double *theta)
{
    size_t cells = b->oracle.layout->cell_count;
    double sum = 0, count = 0;
    for (size_t c = 0; c < cells; c++) {
        if (!isfinite(theta[c]) || theta[c] == 0) continue;
        sum += fabs(theta[c]);
        count++;
    }
    double unit = sum > 0 ? ldexp(1, ilogb(fmin(sum / count, 1))) : 1;
    for (size_t c = 0; c < cells; c++) b->network.log[c] = theta[c] / unit;
    return unit;
}

static margent_error anneal(margent_context *ctx, brancher *b, const double *theta,
                            double threshold, size_t walks, mg_best *best)
{
    const mg_rows *found = &b->annealer.found;
    MG_TRY(mg_anneal(ctx, &b->annealer, theta, threshold, &b->recent, walks));
    for (size_t r = 0; r < found->count; r++) {
        if (!(found->weight[r] > best->score)) continue;
        best->score = found->weight[r];
        memcpy(b->assignment, mg_row(found, r), row_bytes(b));
    }
    return MARGENT_OK;
}

/* `known` has the score of the oracle's assignment, or -INFINITY if there is none yet. */
static void offer_known(const brancher *b, const mg_best *known, const mg_reduction *reduction,
                        mg_best *found)
{
    if (known->score == -INFINITY) return;
    const mg_network *network = &reduction->network;
    for (int r = 0; r < network->layout.variable_count; r++) {
        int v = reduction->source_of[r];
        b->trial[r] = 0;
        for (int s = 0; s < b->assignment[v]; s++)
            b->trial[r] += mg_is_live(&reduction->domains, v, s);
    }
    double score = mg_score(&network->layout, network->log, b->trial);
    if (!(score > found->score)) return;
    found->score = score;
    memcpy(found->assignment, b->trial, (size_t)network->layout.variable_count * sizeof(int));
}

static bool is_dense(const mg_layout *layout)
{
    double vertices = layout->variable_count + 1;
    return layout->table_count >= DENSE * vertices * (vertices - 1) / 2;
}

static bool is_cut(const mg_network *network)
{
    for (size_t c = 0; c < network->layout.cell_count; c++)
        if (network->log[c] == -INFINITY) return false;
    return mg_is_binary_pairwise(&network->layout);
}

/* A rough guess at the nanoseconds that a maximum cut takes by dolls or cycles, from spin glasses.
 * INFINITY where neither will do. */
static double cut_cost(const mg_layout *layout)
{
    if (!is_dense(layout)) return 100.0 * layout->table_count * layout->table_count;
    return layout->variable_count < MG_MOST_DOLLS ? 500 * exp2(layout->variable_count / 3.0)
                                                  : INFINITY;
}

static margent_error search_cut(margent_context *ctx, brancher *b, mg_incumbent *incumbent)
{
    const mg_layout *layout = &incumbent->network->layout;
    double cost = cut_cost(layout), bound = incumbent->best->bound;
    if (cost < INFINITY && !b->needs_cuts) {
        mg_elimination order = {0};
        margent_error err = mg_find_order(ctx, layout, cost / MG_TREE_CELL_COST, &order);
        if (order.complete) cost = INFINITY;
        mg_elimination_free(&order);
        MG_TRY(mg_unless_stopped(err));
    }
    MG_TRY(mg_cut_program_load(ctx, &b->cuts, incumbent->network, false));
    if (is_dense(layout) && layout->variable_count < MOST_FOR_SPECTRUM)
        MG_TRY(mg_bound_by_spectrum(ctx, &b->cuts.ising, incumbent->best));
    if (cost == INFINITY) return mg_branch_on_states(ctx, INFINITY, incumbent);
    b->needs_cuts = true;
    MG_TRY(mg_rounder_init(ctx, incumbent->network, &incumbent->rounder));
    if (is_dense(layout)) return mg_search_dolls(ctx, &b->cuts.ising, incumbent);
    margent_error err = mg_branch_on_edges(ctx, &b->cuts, incumbent);
    /* If a linear program has to be given up, the bound from before the branching stands. */
    if (err == MARGENT_ERROR_STOPPED) incumbent->best->bound = bound;
    return mg_unless_stopped(err);
}

/* Branches on states, but on a maximum cut only briefly before its own methods take over. `best`
 * has the score of the oracle's assignment, before and after. */
static margent_error search(margent_context *ctx, brancher *b, const double *theta, mg_best *best)
{
    double unit = load(b, theta);
    mg_reduction reduction;
    const mg_network *network = &reduction.network;
    mg_best found = {-INFINITY, -INFINITY, b->reduced};
    mg_incumbent incumbent = {.network = network, .best = &found, .trial = b->trial};
    margent_error err;
    MG_CHECK(mg_reduce(ctx, &b->network, NULL, &reduction));
    if (!reduction.impossible) {
        bool cut = is_cut(network);
        double spare = cut ? fmin(SHARE_OF_CUT * cut_cost(&network->layout), FIRST_TRY) : INFINITY;
        found.bound = mg_sum_of_maxima(network);
        offer_known(b, best, &reduction, &found);
        MG_CHECK(mg_branch_on_states(ctx, cut && b->needs_cuts ? 0 : spare, &incumbent));
        if (!mg_is_tight(&found)) {
            double sweeps = fmin(spare, ANNEALING) / WALKS / (b->annealer.gibbs.sweep_cost + 1);
            b->annealer.sweeps = (int)fmin(sweeps, fmin(MOST_SWEEPS, b->recent.width));
            MG_CHECK(anneal(ctx, b, theta, -INFINITY, WALKS, best));
            offer_known(b, best, &reduction, &found);
            if (cut && !incumbent.stopped) MG_CHECK(search_cut(ctx, b, &incumbent));
        }
    }
    best->bound = unit * (found.bound + reduction.constant);
    if (found.score == -INFINITY) goto done;
    mg_restore_assignment(&reduction, b->reduced, b->assignment);
    best->score = mg_score(b->oracle.layout, theta, b->assignment);
    best->bound = best->score + unit * fmax(0, found.bound - found.score);
done:
    mg_rounder_free(&incumbent.rounder);
    mg_reduction_free(&reduction);
    return err;
}

static void hand_over(const brancher *b, mg_best *best)
{
    if (best->assignment && best->score > -INFINITY)
        memcpy(best->assignment, b->assignment, row_bytes(b));
}

static margent_error maximise(margent_context *ctx, mg_oracle *oracle, const double *theta,
                              mg_best *best)
{
    best->score = -INFINITY;
    MG_TRY(search(ctx, (brancher *)oracle, theta, best));
    hand_over((brancher *)oracle, best);
    return MARGENT_OK;
}

/* A proof that runs out of its time is not tried again until twice as much is free. */
static margent_error prove_if_due(margent_context *ctx, brancher *b, const double *theta,
                                  mg_best *best)
{
    double now = mg_now(), spare = SHARE_FOR_PROOFS * (now - b->began) - b->proving;
    if (spare <= b->next_proof) return MARGENT_OK;
    margent_context brief;
    mg_context_fork(ctx, &brief);
    brief.deadline = fmin(brief.deadline, now + 2 * spare);
    margent_error err = search(&brief, b, theta, best);
    b->next_proof = mg_now() - now;
    b->proving += b->next_proof;
    return mg_context_join(&brief, err);
}

/* The new rows, topped up with as many of the earlier ones as there is room for. */
static margent_error remember(margent_context *ctx, brancher *b, const mg_rows *rows, size_t first,
                              size_t room)
{
    mg_random random = mg_random_new(0, b->annealer.walks);
    for (size_t r = first; r < rows->count; r++) {
        if (b->recent.count < room)
            MG_TRY(mg_rows_add(ctx, &b->recent, mg_row(rows, r), 1));
        else
            memcpy(mg_row(&b->recent, mg_random_below(&random, b->recent.count)), mg_row(rows, r),
                   row_bytes(b));
    }
    return MARGENT_OK;
}

static margent_error improving(margent_context *ctx, mg_oracle *oracle, const double *theta,
                               double threshold, size_t limit, mg_best *best, mg_rows *rows)
{
    brancher *b = (brancher *)oracle;
    if (b->began == 0) b->began = mg_now();
    *best = (mg_best){-INFINITY, INFINITY, best->assignment};
    b->annealer.sweeps = SWEEPS_FOR_ROWS;
    MG_TRY(anneal(ctx, b, theta, threshold, WALKS + WALKS_PER_ROW * limit, best));
    mg_rows found = b->annealer.found;
    b->annealer.found = (mg_rows){.width = found.width};
    size_t first = rows->count;
    margent_error err;
    MG_CHECK(found.count ? prove_if_due(ctx, b, theta, best) : search(ctx, b, theta, best));
    hand_over(b, best);
    if (!limit || !(best->score > threshold)) goto done;
    MG_CHECK(mg_rows_add(ctx, rows, b->assignment, best->score));
    for (size_t r = 0; r < found.count && rows->count - first < limit; r++)
        if (memcmp(mg_row(&found, r), b->assignment, row_bytes(b)) != 0)
            MG_CHECK(mg_rows_add(ctx, rows, mg_row(&found, r), found.weight[r]));
    err = remember(ctx, b, rows, first, 8 * limit);
done:
    mg_rows_free(&found);
    return err;
}

static void free_brancher(mg_oracle *oracle)
{
    brancher *b = (brancher *)oracle;
    mg_network_free(&b->network);
    mg_annealer_free(&b->annealer);
    mg_rows_free(&b->recent);
    mg_cut_program_free(&b->cuts);
}

static margent_error open_brancher(margent_context *ctx, const mg_network *base, brancher *b)
{
    const mg_layout *layout = b->oracle.layout;
    b->recent.width = layout->variable_count;
    b->assignment = MG_NEW(&b->oracle.pool, int, layout->variable_count);
    b->reduced = MG_NEW(&b->oracle.pool, int, layout->variable_count);
    b->trial = MG_NEW(&b->oracle.pool, int, layout->variable_count);
    MG_TRY(mg_pool_check(ctx, &b->oracle.pool));
    MG_TRY(mg_annealer_init(ctx, layout, base, 0, &b->annealer));
    b->oracle.cost = WALKS * SWEEPS_FOR_ROWS * b->annealer.gibbs.sweep_cost;
    return mg_network_init(ctx, &b->network, &b->annealer.network.layout, b->annealer.network.log);
}

margent_error mg_branch_oracle_new(margent_context *ctx, const mg_layout *layout,
                                   const mg_network *base, mg_oracle **oracle)
{
    static const mg_oracle_ops ops = {.name = "branch-and-cut",
                                      .maximise = maximise,
                                      .improving = improving,
                                      .free = free_brancher};
    brancher *b = mg_oracle_new(sizeof *b, layout, ops);
    if (!b) return mg_out_of_memory(ctx);
    return mg_oracle_done(&b->oracle, open_brancher(ctx, base, b), oracle);
}
