#include "space/branch/oracle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "network/chains/local_search.h"
#include "network/reduce/reduce.h"
#include "space/branch/search.h"

static const double SHARE_FOR_PROOFS = 0.2; /* of the time since the first call to `improving` */
static const double LONG_SEARCH = 0.1;      /* seconds */
enum { WALKS = 32, SWEEPS = 8, WALKS_PER_ROW = 2, MOST_FINDINGS = 16 };

/* What a long search proved. */
typedef struct finding {
    double *theta;
    double bound;
} finding;

typedef struct brancher {
    mg_oracle oracle;
    mg_network network; /* theta, then the base's zeros */
    mg_annealer annealer;
    mg_rows recent; /* good assignments of earlier calls, where walks start */
    mg_cut_program cuts;
    int *assignment, *reduced;
    double began, proving;           /* seconds */
    double next_proof;               /* the seconds that must be free for one to be tried */
    finding findings[MOST_FINDINGS]; /* the latest, in a ring */
    int next_finding;
} brancher;

static size_t row_bytes(const brancher *b)
{
    return (size_t)b->recent.width * sizeof(int);
}

/* A certificate is checked again after a stop, with no time to repeat a long search. So the same
 * potentials keep the bound that they had. */
static margent_error recall_bound(margent_context *ctx, brancher *b, const double *theta,
                                  double seconds, mg_best *best)
{
    size_t cells = b->oracle.layout->cell_count;
    for (const finding *f = b->findings; f < b->findings + MOST_FINDINGS && f->theta; f++)
        if (!memcmp(f->theta, theta, cells * sizeof *theta))
            best->bound = fmax(best->score, fmin(best->bound, f->bound));
    if (seconds < LONG_SEARCH) return MARGENT_OK;
    finding *own = &b->findings[b->next_finding];
    if (!own->theta) MG_TRY(mg_doubles(ctx, cells, &own->theta));
    memcpy(own->theta, theta, cells * sizeof *theta);
    own->bound = best->bound;
    b->next_finding = (b->next_finding + 1) % MOST_FINDINGS;
    return MARGENT_OK;
}

/* `best` has the score of the oracle's assignment, before and after, or -INFINITY if there is none.
 */
static margent_error search(margent_context *ctx, brancher *b, const double *theta, mg_best *best)
{
    mg_reduction reduction;
    const mg_network *network = &reduction.network;
    mg_best found = {.score = -INFINITY, .assignment = b->reduced};
    double began = mg_now();
    memcpy(b->network.log, theta, b->oracle.layout->cell_count * sizeof *theta);
    margent_error err;
    MG_CHECK(mg_reduce(ctx, &b->network, NULL, &reduction));
    best->bound = -INFINITY;
    if (reduction.impossible) goto done;
    if (best->score > -INFINITY) {
        mg_reduce_assignment(&reduction, b->assignment, b->reduced);
        found.score = mg_score(&network->layout, network->log, b->reduced);
    }
    MG_CHECK(mg_branch_and_cut(ctx, network, &b->cuts, &found));
    best->bound = found.bound + reduction.constant;
    if (found.score == -INFINITY) goto done;
    mg_restore_assignment(&reduction, b->reduced, b->assignment);
    best->score = mg_score(b->oracle.layout, theta, b->assignment);
    best->bound = best->score + (found.bound - found.score);
done:
    mg_reduction_free(&reduction);
    return err ? err : recall_bound(ctx, b, theta, mg_now() - began, best);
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
    MG_TRY(
        mg_anneal(ctx, &b->annealer, theta, threshold, &b->recent, WALKS + WALKS_PER_ROW * limit));
    mg_keep_best_found(&b->annealer, &best->score, b->assignment);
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
    for (int i = 0; i < MOST_FINDINGS; i++) free(b->findings[i].theta);
}

static margent_error open_brancher(margent_context *ctx, const mg_network *base, brancher *b)
{
    const mg_layout *layout = b->oracle.layout;
    b->recent.width = layout->variable_count;
    b->assignment = MG_NEW(&b->oracle.pool, int, layout->variable_count);
    b->reduced = MG_NEW(&b->oracle.pool, int, layout->variable_count);
    MG_TRY(mg_pool_check(ctx, &b->oracle.pool));
    MG_TRY(mg_annealer_init(ctx, layout, base, 0, &b->annealer));
    b->annealer.sweeps = SWEEPS;
    b->oracle.cost = WALKS * SWEEPS * b->annealer.gibbs.sweep_cost;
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
