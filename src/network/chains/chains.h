/* Independent Gibbs chains on one network, and what their spread says about their error. */
#ifndef MG_NETWORK_CHAINS_CHAINS_H
#define MG_NETWORK_CHAINS_CHAINS_H

#include "network/chains/lanes.h"
#include "network/chains/tally.h"

enum { MG_CHAINS = 64 };

/* Each use of a seed has its own random numbers. */
typedef enum mg_chain_use { MG_CHAINS_FIT = 1, MG_CHAINS_ESTIMATE, MG_CHAINS_DRAW } mg_chain_use;

/* {0} may be freed. */
typedef struct mg_chains {
    mg_gibbs gibbs;
    mg_walker *walkers;
    mg_spins spins;
    mg_lanes *lanes;   /* per team, or NULL if the walkers go alone */
    size_t team;       /* how many chains move together */
    double sweep_cost; /* about how many nanoseconds, per chain */
    const mg_layout *wanted;
    int gap;        /* sweeps between two rows that are counted */
    size_t length;  /* rows that each chain has counted */
    double *counts; /* chains x wanted cells */
    int threads;
    mg_tally *tallies; /* per thread */
    size_t slice;      /* the most rows of a chain that wait to be counted */
    int *waiting;      /* threads x team x slice x variables */
    double *ones;      /* their weights */
    mg_pool pool;
} mg_chains;

/* Starts the chains at scattered, possible assignments. Borrows the network and `wanted`. */
margent_error mg_chains_init(margent_context *ctx, mg_chains *chains, const mg_network *network,
                             const mg_layout *wanted, uint64_t seed, mg_chain_use use);
void mg_chains_free(mg_chains *chains);

/* Takes in changes to the network's finite values and the walkers' states, and forgets the counts.
 */
void mg_chains_refresh(mg_chains *chains);
void mg_chains_forget(mg_chains *chains);

/* Sweeps every chain, without counting. */
void mg_chains_sweep(mg_chains *chains, long sweeps);

/* Counts `length` more rows of each chain, or fewer but at least one when stopped. If `kept` is
 * given, `keep` rows of each chain, spread over the run, replace its rows. It must have room. */
void mg_chains_run(margent_context *ctx, mg_chains *chains, size_t length, size_t keep,
                   mg_rows *kept);

/* About how many nanoseconds one more row of every chain takes on one core. */
double mg_chains_cost(const mg_chains *chains);

typedef struct mg_estimate {
    double *marginals;       /* the caller's array, a place per wanted cell */
    double *standard_errors; /* the same, or NULL */
    double standard_error;   /* the largest */
    /* Whether chains from scattered starts gave the same answer, within their own noise. If not,
     * the figures above mean little. */
    bool chains_agree;
} mg_estimate;

/* The usual aim for the largest standard error. */
#define MG_SAMPLING_PRECISION 5e-4

/* Fills the estimate from the counts, and returns how many counted rows are worth one independent
 * draw in the slowest cell. */
double mg_chains_summarise(const mg_chains *chains, mg_estimate *estimate);

/* Sets the gap so that sweeping and counting are in balance, given that figure. */
void mg_chains_space(mg_chains *chains, double rows_per_draw);

/* Runs the chains for longer and longer until they agree, or `budget` nanoseconds of work are
 * spent. Leaves the last run's counts, and returns mg_chains_summarise()'s figure for it. */
double mg_chains_run_in(margent_context *ctx, mg_chains *chains, double budget,
                        mg_estimate *estimate);

#endif
