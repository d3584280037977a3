#include "network/chains/gibbs.h"

#include <math.h>
#include <string.h>

enum { ENTRIES_PER_CELL = 16, MOST_CLIMBS = 100, MOST_PROPOSALS = 64 };

/* Times the largest value in the network. */
static const double PENALTY = 1e5;

static void forget_covered_tables(mg_gibbs *gibbs)
{
    mg_incidence *incidence = &gibbs->incidence;
    int kept = 0, from = 0;
    for (int v = 0; v < gibbs->network->layout.variable_count; v++) {
        for (; from < incidence->start[v + 1]; from++)
            if (!mg_pairs_cover(&gibbs->pairs, incidence->tables[from]))
                incidence->tables[kept++] = incidence->tables[from];
        incidence->start[v + 1] = kept;
    }
    const mg_pairs *pairs = &gibbs->pairs;
    double variables = gibbs->network->layout.variable_count, levels = (double)pairs->levels;
    gibbs->sweep_cost = 8 * levels + 5 * kept + (pairs->dense ? variables * levels / 16 : 0);
}

margent_error mg_gibbs_init(margent_context *ctx, mg_pool *pool, const mg_network *network,
                            mg_gibbs *gibbs)
{
    const mg_layout *layout = &network->layout;
    *gibbs = (mg_gibbs){.network = network};
    mg_pairs *pairs = &gibbs->pairs;
    MG_TRY(mg_pairs_init(ctx, pool, layout, pairs));
    pairs->dense = mg_pairs_entries(pairs) < ENTRIES_PER_CELL * pairs->cell_count;
    MG_TRY(mg_incidence_build(ctx, layout, pool, &gibbs->incidence));
    gibbs->log = MG_NEW(pool, double, layout->cell_count);
    gibbs->coupling = MG_NEW(pool, double, pairs->dense ? mg_pairs_entries(pairs) : 0);
    gibbs->rigid = MG_NEW(pool, int, (size_t)layout->table_count);
    MG_TRY(mg_pool_check(ctx, pool));
    forget_covered_tables(gibbs);
    mg_gibbs_refresh(gibbs);
    return MARGENT_OK;
}

void mg_gibbs_refresh(mg_gibbs *gibbs)
{
    const mg_layout *layout = &gibbs->network->layout;
    const double *log = gibbs->network->log;
    double largest = 1;
    for (size_t c = 0; c < layout->cell_count; c++)
        if (isfinite(log[c]) && fabs(log[c]) > largest) largest = fabs(log[c]);
    gibbs->penalty = PENALTY * largest;
    gibbs->rigid_count = 0;
    for (int t = 0; t < layout->table_count; t++) {
        const mg_table *table = &layout->tables[t];
        size_t zeros = 0;
        for (size_t c = table->first_cell; c < table->first_cell + table->cell_count; c++) {
            zeros += log[c] == -INFINITY;
            gibbs->log[c] = log[c] == -INFINITY ? -gibbs->penalty : log[c];
        }
        if (table->arity > 1 && 2 * zeros >= table->cell_count)
            gibbs->rigid[gibbs->rigid_count++] = t;
    }
    mg_pairs_spread(&gibbs->pairs, gibbs->log, gibbs->coupling);
}

margent_error mg_walkers_new(margent_context *ctx, mg_pool *pool, const mg_gibbs *gibbs,
                             size_t count, mg_walker **walkers)
{
    size_t variables = (size_t)gibbs->network->layout.variable_count;
    *walkers = MG_NEW(pool, mg_walker, count);
    for (size_t w = 0; *walkers && w < count; w++)
        (*walkers)[w] = (mg_walker){.state = MG_NEW(pool, int, variables),
                                    .field = MG_NEW(pool, double, gibbs->pairs.levels),
                                    .scores = MG_NEW(pool, double, gibbs->pairs.levels),
                                    .other = MG_NEW(pool, int, variables)};
    return mg_pool_check(ctx, pool);
}

static const double *couplings_of(const mg_gibbs *gibbs, int variable, int state)
{
    const mg_pairs *pairs = &gibbs->pairs;
    return gibbs->coupling + (pairs->first_level[variable] + (size_t)state) * pairs->levels;
}

void mg_walker_place(const mg_gibbs *gibbs, mg_walker *walker, const int *assignment)
{
    int variables = gibbs->network->layout.variable_count;
    memmove(walker->state, assignment, (size_t)variables * sizeof *assignment);
    if (!gibbs->pairs.dense) return;
    memset(walker->field, 0, gibbs->pairs.levels * sizeof *walker->field);
    for (int v = 0; v < variables; v++) {
        const double *couplings = couplings_of(gibbs, v, walker->state[v]);
        for (size_t l = 0; l < gibbs->pairs.levels; l++) walker->field[l] += couplings[l];
    }
}

MG_VECTORISED_WIDELY
static void exchange(double *restrict field, const double *gained, const double *lost,
                     size_t levels)
{
    for (size_t l = 0; l < levels; l++) field[l] += gained[l] - lost[l];
}

static void move(const mg_gibbs *gibbs, mg_walker *walker, int variable, int state)
{
    if (state == walker->state[variable]) return;
    if (gibbs->pairs.dense)
        exchange(walker->field, couplings_of(gibbs, variable, state),
                 couplings_of(gibbs, variable, walker->state[variable]), gibbs->pairs.levels);
    walker->state[variable] = state;
}

/* The score of each state of a variable beside the other variables' states, up to a constant. */
static inline double *score_states(const mg_gibbs *gibbs, mg_walker *walker, int variable)
{
    const mg_layout *layout = &gibbs->network->layout;
    const mg_incidence *incidence = &gibbs->incidence;
    const double *field = walker->field + gibbs->pairs.first_level[variable];
    double *scores = walker->scores;
    size_t states = (size_t)layout->states[variable];
    for (size_t s = 0; s < states; s++) scores[s] = field[s];
    for (int i = incidence->start[variable]; i < incidence->start[variable + 1]; i++) {
        const mg_table *table = &layout->tables[incidence->tables[i]];
        const int *scope = layout->scopes + table->first_variable;
        size_t cell = 0, stride = 0;
        for (int k = 0; k < table->arity; k++) {
            size_t size = (size_t)layout->states[scope[k]], own = scope[k] == variable;
            cell = cell * size + (own ? 0 : (size_t)walker->state[scope[k]]);
            stride = stride * size + own;
        }
        const double *log = gibbs->log + table->first_cell + cell;
        for (size_t s = 0; s < states; s++) scores[s] += log[s * stride];
    }
    return scores;
}

static int best_state(const double *scores, int states)
{
    int best = 0;
    for (int s = 1; s < states; s++)
        if (scores[s] > scores[best]) best = s;
    return best;
}

/* Single precision is ample for odds, and the clamp keeps off the slow path for underflow. */
static double odds(double log_odds)
{
    return log_odds < -80 ? 0 : expf((float)(log_odds < 80 ? log_odds : 80));
}

static int draw_state(double *scores, int states, double beta, mg_random *random)
{
    double uniform = 1 - mg_random_uniform(random); /* never 0, which would ignore the odds */
    if (states == 2) {
        double ratio = odds(beta * (scores[1] - scores[0]));
        return uniform * (1 + ratio) <= ratio;
    }
    double peak = scores[best_state(scores, states)], total = 0;
    for (int s = 0; s < states; s++) scores[s] = total += odds(beta * (scores[s] - peak));
    int state = 0;
    while (scores[state] < uniform * total) state++;
    return state;
}

/* Moves the table's variables to their states in `to`, leaves their former states there, and
 * returns the gain in score. */
static double swap_states(const mg_gibbs *gibbs, mg_walker *walker, int table, int *to)
{
    const mg_layout *layout = &gibbs->network->layout;
    double gain = 0;
    for (int k = 0; k < layout->tables[table].arity; k++) {
        int v = mg_scope(layout, table)[k], former = walker->state[v];
        const double *scores = score_states(gibbs, walker, v);
        gain += scores[to[v]] - scores[former];
        move(gibbs, walker, v, to[v]);
        to[v] = former;
    }
    return gain;
}

/* A Metropolis step to a cell drawn evenly from those that the table allows. */
static void jump(const mg_gibbs *gibbs, mg_walker *walker, int table, double beta)
{
    const mg_layout *layout = &gibbs->network->layout;
    const mg_table *shape = &layout->tables[table];
    for (int tries = 0; tries < MOST_PROPOSALS; tries++) {
        size_t cell = mg_random_below(&walker->random, shape->cell_count);
        if (gibbs->network->log[shape->first_cell + cell] == -INFINITY) continue;
        mg_cell_states(layout, table, cell, walker->other);
        double gain = swap_states(gibbs, walker, table, walker->other);
        if (gain < 0 && mg_random_uniform(&walker->random) >= odds(beta * gain))
            swap_states(gibbs, walker, table, walker->other);
        return;
    }
}

void mg_walker_sweep(const mg_gibbs *gibbs, mg_walker *walker, double beta)
{
    const mg_layout *layout = &gibbs->network->layout;
    mg_random random = walker->random; /* walkers on other threads share its cache line */
    for (int v = 0; v < layout->variable_count; v++) {
        double *scores = score_states(gibbs, walker, v);
        move(gibbs, walker, v, draw_state(scores, layout->states[v], beta, &random));
    }
    walker->random = random;
    for (int i = 0; i < gibbs->rigid_count; i++) jump(gibbs, walker, gibbs->rigid[i], beta);
}

void mg_walker_climb(const mg_gibbs *gibbs, mg_walker *walker)
{
    const mg_layout *layout = &gibbs->network->layout;
    bool moved = true;
    for (int climb = 0; moved && climb < MOST_CLIMBS; climb++) {
        moved = false;
        for (int v = 0; v < layout->variable_count; v++) {
            const double *scores = score_states(gibbs, walker, v);
            int best = best_state(scores, layout->states[v]);
            if (scores[best] <= scores[walker->state[v]]) continue;
            move(gibbs, walker, v, best);
            moved = true;
        }
    }
}

bool mg_walker_is_possible(const mg_gibbs *gibbs, const mg_walker *walker)
{
    return mg_score(&gibbs->network->layout, gibbs->network->log, walker->state) > -INFINITY;
}

bool mg_walker_scatter(const mg_gibbs *gibbs, mg_walker *walker, int effort)
{
    const mg_layout *layout = &gibbs->network->layout;
    for (int v = 0; v < layout->variable_count; v++)
        walker->state[v] = (int)mg_random_below(&walker->random, (size_t)layout->states[v]);
    mg_walker_place(gibbs, walker, walker->state);
    /* So hot that only the penalties count, at 0 to 12 nats each. */
    for (int sweeps = 4; !mg_walker_is_possible(gibbs, walker); sweeps *= 2) {
        if (sweeps > 1 << effort) return false;
        for (int s = 1; s <= sweeps; s++)
            mg_walker_sweep(gibbs, walker, 12.0 * s / sweeps / gibbs->penalty);
    }
    return true;
}
