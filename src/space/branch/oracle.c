#include "space/branch/oracle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/stop.h"
#include "network/chains/local_search.h"
#include "network/reduce/reduce.h"
#include "space/branch/searches.h"

static const double ANNEALING = 2e7;        /* nanoseconds for a first incumbent, at the most */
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
    int *assignment, *reduced, *trial;
    double began, proving; /* seconds */
    double next_proof;     /* the seconds that must be free for one to be tried */
} brancher;

static size_t row_bytes(const brancher *b)
{
    return (size_t)b->recent.width * sizeof(int);
}

/* If a linear program has to be given up, the bound from before the branching stands. */
static margent_error branch(margent_context *ctx, brancher *b, bool on_edges,
                            mg_incumbent *incumbent)
{
    double bound = incumbent->best->bound;
    margent_error err = on_edges ? mg_branch_on_edges(ctx, &b->cuts, incumbent)
                                 : mg_branch_on_states(ctx, incumbent);
    if (err == MARGENT_ERROR_STOPPED) incumbent->best->bound = bound;
    return mg_unless_stopped(err);
}

static margent_error search_cuts(margent_context *ctx, brancher *b, mg_incumbent *incumbent)
{
    MG_TRY(mg_cut_program_load(ctx, &b->cuts, incumbent->network, false));
    const mg_graph *graph = &b->cuts.ising.graph;
    double pairs = graph->vertex_count * (graph->vertex_count - 1.0) / 2;
    bool dense = graph->edge_count >= DENSE * pairs;
    if (dense && graph->vertex_count <= MOST_FOR_SPECTRUM)
        MG_TRY(mg_bound_by_spectrum(ctx, &b->cuts.ising, incumbent->best));
    if (dense && graph->vertex_count <= MG_MOST_DOLLS)
        return mg_search_dolls(ctx, &b->cuts.ising, incumbent);
    return branch(ctx, b, true, incumbent);
}

static void offer_known(const brancher *b, const mg_reduction *reduction, mg_incumbent *incumbent)
{
    for (int r = 0; r < reduction->network.layout.variable_count; r++) {
        int v = reduction->source_of[r];
        incumbent->trial[r] = 0;
        for (int s = 0; s < b->assignment[v]; s++)
            incumbent->trial[r] += mg_is_live(&reduction->domains, v, s);
    }
    mg_offer_trial(incumbent);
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

/* `best` has the score of the oracle's assignment, or -INFINITY if there is none yet. */
static margent_error prove(margent_context *ctx, brancher *b, const double *theta, mg_best *best)
{
    double unit = load(b, theta);
    mg_reduction reduction;
    mg_best found = {-INFINITY, 0, b->reduced};
    mg_incumbent incumbent = {.network = &reduction.network, .best = &found, .trial = b->trial};
    margent_error err;
    MG_CHECK(mg_reduce(ctx, &b->network, NULL, &reduction));
    best->bound = -INFINITY;
    if (reduction.impossible) goto done;
    if (reduction.network.layout.variable_count) {
        MG_CHECK(mg_rounder_init(ctx, &reduction.network, &incumbent.rounder));
        found.bound = mg_sum_of_maxima(&reduction.network);
        if (best->score > -INFINITY) offer_known(b, &reduction, &incumbent);
        bool as_cut =
            mg_is_binary_pairwise(&reduction.network.layout) && !incumbent.rounder.domains.any_zero;
        MG_CHECK(as_cut ? search_cuts(ctx, b, &incumbent) : branch(ctx, b, false, &incumbent));
    } else {
        found.score = 0;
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

static margent_error search(margent_context *ctx, brancher *b, const double *theta, mg_best *best)
{
    double sweeps = ANNEALING / WALKS / (b->annealer.gibbs.sweep_cost + 1);
    b->annealer.sweeps = (int)fmin(sweeps, fmin(MOST_SWEEPS, b->recent.width));
    MG_TRY(anneal(ctx, b, theta, -INFINITY, WALKS, best));
    return prove(ctx, b, theta, best);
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
