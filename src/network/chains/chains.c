#include "network/chains/chains.h"

#include <math.h>
#include <string.h>

#include "base/cost.h"
#include "base/threads.h"

enum {
    SCATTER_EFFORT = 11,
    FIRST_LENGTH = 128,
    /* Chains agree if each is worth this many independent draws in every cell. That is Gelman and
     * Rubin's test with a scale reduction of 1.01. */
    DRAWS_PER_CHAIN = 50,
    MOST_GAP = 1024
};

/* A rarer cell is a few visits by a few chains, which say nothing about mixing. Adding this much
 * to every cell's variance lets such a cell pass, unless a chain is stuck in it. */
static const double RARE = 2e-3;

/* Nanoseconds of work between two looks at the clock. */
static const double SLICE = 5e7;
static const double MOST_WAITING = 0x1p22; /* states, per thread */

/* A chain that finds no possible assignment by itself starts where another did. */
static margent_error scatter(margent_context *ctx, mg_chains *chains)
{
    const mg_gibbs *gibbs = &chains->gibbs;
    int possible = -1;
    for (int k = 0; k < MG_CHAINS; k++) {
        if (mg_walker_scatter(gibbs, &chains->walkers[k], SCATTER_EFFORT)) possible = k;
        if (possible < 0 && mg_should_stop(ctx))
            return mg_fail(ctx, MARGENT_ERROR_STOPPED, "stopped before the chains had a start");
    }
    if (possible < 0)
        return mg_fail(ctx, MARGENT_ERROR_INPUT,
                       "sampling found no assignment that the zeros and the evidence allow");
    for (int k = 0; k < MG_CHAINS; k++)
        if (!mg_walker_is_possible(gibbs, &chains->walkers[k]))
            mg_walker_place(gibbs, &chains->walkers[k], chains->walkers[possible].state);
    return MARGENT_OK;
}

static margent_error form_teams(margent_context *ctx, mg_chains *chains)
{
    const mg_network *network = chains->gibbs.network;
    chains->team = 1;
    chains->sweep_cost = chains->gibbs.sweep_cost;
    if (!mg_lanes_apply(&chains->gibbs)) return MARGENT_OK;
    chains->lanes = MG_NEW(&chains->pool, mg_lanes, MG_CHAINS / MG_LANES);
    for (int i = 0; chains->lanes && i < MG_CHAINS / MG_LANES; i++)
        chains->lanes[i].state =
            MG_NEW(&chains->pool, float, ((size_t)network->layout.variable_count * MG_LANES));
    MG_TRY(mg_spins_init(ctx, &chains->pool, network, &chains->spins));
    chains->team = MG_LANES;
    chains->sweep_cost = chains->spins.sweep_cost;
    return MARGENT_OK;
}

static margent_error prepare_counting(margent_context *ctx, mg_chains *chains)
{
    mg_pool *pool = &chains->pool;
    size_t cells = chains->wanted->cell_count, teams = MG_CHAINS / chains->team;
    size_t threads = (size_t)ctx->threads < teams ? (size_t)ctx->threads : teams;
    size_t per_row = chains->team * (size_t)chains->wanted->variable_count;
    MG_TRY(
        mg_require_memory(ctx, (double)cells * MG_CHAINS * sizeof(double), "the chains' counts"));
    chains->threads = (int)threads;
    chains->slice = (size_t)fmin(MG_TALLY_BLOCK, 1 + MOST_WAITING / (double)per_row);
    chains->counts = MG_NEW(pool, double, (cells * MG_CHAINS));
    chains->waiting = MG_NEW(pool, int, (threads * chains->slice * per_row));
    chains->ones = MG_NEW(pool, double, chains->slice);
    chains->tallies = MG_NEW(pool, mg_tally, threads);
    MG_TRY(mg_pool_check(ctx, pool));
    for (size_t r = 0; r < chains->slice; r++) chains->ones[r] = 1;
    for (size_t i = 0; i < threads; i++)
        MG_TRY(mg_tally_init(ctx, pool, chains->wanted, &chains->tallies[i]));
    return MARGENT_OK;
}

margent_error mg_chains_init(margent_context *ctx, mg_chains *chains, const mg_network *network,
                             const mg_layout *wanted, uint64_t seed, mg_chain_use use)
{
    *chains = (mg_chains){.wanted = wanted, .gap = 1};
    MG_TRY(mg_gibbs_init(ctx, &chains->pool, network, &chains->gibbs));
    MG_TRY(mg_walkers_new(ctx, &chains->pool, &chains->gibbs, MG_CHAINS, &chains->walkers));
    MG_TRY(form_teams(ctx, chains));
    MG_TRY(prepare_counting(ctx, chains));
    for (int k = 0; k < MG_CHAINS; k++)
        chains->walkers[k].random = mg_random_new(seed, ((uint64_t)use << 56) + (uint64_t)k);
    MG_TRY(scatter(ctx, chains));
    mg_chains_refresh(chains);
    return MARGENT_OK;
}

void mg_chains_free(mg_chains *chains)
{
    mg_pool_free(&chains->pool);
}

void mg_chains_forget(mg_chains *chains)
{
    memset(chains->counts, 0, chains->wanted->cell_count * MG_CHAINS * sizeof *chains->counts);
    chains->length = 0;
}

void mg_chains_refresh(mg_chains *chains)
{
    mg_chains_forget(chains);
    if (chains->lanes) {
        mg_spins_refresh(&chains->spins);
        for (int k = 0; k < MG_CHAINS; k += MG_LANES)
            mg_lanes_load(&chains->spins, &chains->walkers[k], &chains->lanes[k / MG_LANES]);
    } else {
        mg_gibbs_refresh(&chains->gibbs);
        for (int k = 0; k < MG_CHAINS; k++)
            mg_walker_place(&chains->gibbs, &chains->walkers[k], chains->walkers[k].state);
    }
}

double mg_chains_cost(const mg_chains *chains)
{
    return MG_CHAINS * (chains->gap * chains->sweep_cost + mg_tally_cost(chains->tallies));
}

/* Sweeps the team that starts at chain `k`. */
static void sweep_team(mg_chains *chains, size_t k, long sweeps)
{
    if (chains->lanes)
        mg_lanes_sweep(&chains->spins, &chains->lanes[k / MG_LANES], sweeps, &chains->walkers[k]);
    else
        while (sweeps--) mg_walker_sweep(&chains->gibbs, &chains->walkers[k], 1);
}

/* Rows `first` to `end` of a run. Every `stride`-th goes to `kept`, chain beside chain. */
typedef struct stretch {
    mg_chains *chains;
    size_t first, end, stride;
    mg_rows *kept;
} stretch;

static void sweep_only(void *data, size_t team, int seat)
{
    (void)seat;
    const stretch *s = data;
    sweep_team(s->chains, team * s->chains->team, (long)s->end);
}

void mg_chains_sweep(mg_chains *chains, long sweeps)
{
    bool heavy = MG_CHAINS * (double)sweeps * chains->sweep_cost > 2 * MG_THREAD_COST;
    mg_parallel(heavy ? chains->threads : 1, MG_CHAINS / chains->team, sweep_only,
                &(stretch){chains, .end = (size_t)sweeps});
}

static void run_team(void *data, size_t team, int seat)
{
    const stretch *s = data;
    mg_chains *chains = s->chains;
    mg_rows *kept = s->kept;
    size_t k = team * chains->team, first = s->first, end = s->end, stride = s->stride;
    size_t thread = (size_t)seat, count = end - first;
    size_t width = (size_t)chains->wanted->variable_count, room = chains->slice * width;
    int *waiting = chains->waiting + thread * chains->team * room;
    for (size_t i = first; i < end; i++) {
        sweep_team(chains, k, chains->gap);
        size_t place = i / stride * MG_CHAINS + k;
        bool keep = kept && i % stride == 0 && place < kept->count;
        for (size_t j = 0; j < chains->team; j++) {
            const int *state = chains->walkers[k + j].state;
            memcpy(waiting + j * room + (i - first) * width, state, width * sizeof *state);
            if (keep) memcpy(mg_row(kept, place + j), state, width * sizeof *state);
        }
    }
    for (size_t j = 0; j < chains->team; j++) {
        mg_rows rows = {(int)width, count, waiting + j * room, .weight = chains->ones};
        mg_tally_add(&chains->tallies[thread], &rows,
                     chains->counts + (k + j) * chains->wanted->cell_count);
    }
}

void mg_chains_run(margent_context *ctx, mg_chains *chains, size_t length, size_t keep,
                   mg_rows *kept)
{
    double cost = mg_chains_cost(chains);
    size_t slice = (size_t)fmin((double)chains->slice, 1 + SLICE / cost), done = 0;
    size_t stride = keep && keep < length ? length / keep : 1;
    if (kept) kept->count = keep * MG_CHAINS;
    do {
        size_t end = done + slice < length ? done + slice : length;
        bool heavy = cost * (double)(end - done) > 2 * MG_THREAD_COST;
        mg_parallel(heavy ? chains->threads : 1, MG_CHAINS / chains->team, run_team,
                    &(stretch){chains, done, end, stride, kept});
        done = end;
    } while (done < length && !mg_should_stop(ctx));
    chains->length += done;
    if (kept && done / stride < keep) kept->count = done / stride * MG_CHAINS;
}

double mg_chains_summarise(const mg_chains *chains, mg_estimate *estimate)
{
    size_t cells = chains->wanted->cell_count;
    double length = (double)chains->length, rows_per_draw = 1;
    estimate->standard_error = 0;
    for (size_t c = 0; c < cells; c++) {
        double mean = 0, spread = 0;
        for (size_t k = 0; k < MG_CHAINS; k++) mean += chains->counts[k * cells + c];
        mean /= length * MG_CHAINS;
        for (size_t k = 0; k < MG_CHAINS; k++)
            spread += pow(chains->counts[k * cells + c] / length - mean, 2) / (MG_CHAINS - 1);
        double standard_error = sqrt(spread / MG_CHAINS);
        estimate->marginals[c] = mean;
        if (estimate->standard_errors) estimate->standard_errors[c] = standard_error;
        estimate->standard_error = fmax(estimate->standard_error, standard_error);
        rows_per_draw = fmax(rows_per_draw, length * spread / (mean * (1 - mean) + RARE));
    }
    estimate->chains_agree = length >= DRAWS_PER_CHAIN * rows_per_draw;
    return rows_per_draw;
}

/* The work per independent draw is least near the geometric mean of the two time scales. */
void mg_chains_space(mg_chains *chains, double rows_per_draw)
{
    double sweeps_per_draw = chains->gap * (rows_per_draw - 1) / 2;
    double sweeps_per_count = mg_tally_cost(chains->tallies) / (chains->sweep_cost + 1);
    double gap = cbrt(sweeps_per_draw * sweeps_per_draw * sweeps_per_count);
    chains->gap = (int)fmin(MOST_GAP, fmax(1, gap));
}

double mg_chains_run_in(margent_context *ctx, mg_chains *chains, double budget,
                        mg_estimate *estimate)
{
    mg_chains_run(ctx, chains, FIRST_LENGTH / 2, 0, NULL);
    for (size_t length = FIRST_LENGTH;; length *= 2) {
        mg_chains_forget(chains);
        mg_chains_run(ctx, chains, length, 0, NULL);
        double rows_per_draw = mg_chains_summarise(chains, estimate);
        bool spent = 4 * (double)length * mg_chains_cost(chains) > budget;
        if (estimate->chains_agree || spent ||
            mg_progress(ctx, "running chains in", NAN, NAN, estimate->standard_error))
            return rows_per_draw;
    }
}
