#include "network/chains/lanes.h"

#include <math.h>
#include <string.h>

/* Thresholds stay within 17 of 0, so log odds beyond this never lose. */
static const double CERTAIN = 20;

bool mg_lanes_apply(const mg_gibbs *gibbs)
{
    const mg_layout *layout = &gibbs->network->layout;
    for (int v = 0; v < layout->variable_count; v++)
        if (layout->states[v] != 2) return false;
    for (int t = 0; t < layout->table_count; t++)
        if (layout->tables[t].arity > 2) return false;
    return gibbs->rigid_count == 0;
}

margent_error mg_spins_init(margent_context *ctx, mg_pool *pool, const mg_network *network,
                            mg_spins *spins)
{
    const mg_layout *layout = &network->layout;
    *spins = (mg_spins){.network = network,
                        .bias = MG_NEW(pool, float, (size_t)layout->variable_count),
                        .neighbour = MG_NEW(pool, int, layout->scope_length),
                        .weight = MG_NEW(pool, float, layout->scope_length),
                        .sweep_cost = layout->variable_count + (double)layout->scope_length / 32};
    MG_TRY(mg_pool_check(ctx, pool));
    MG_TRY(mg_incidence_build(ctx, layout, pool, &spins->incidence));
    mg_spins_refresh(spins);
    return MARGENT_OK;
}

/* What a table adds to a variable's log odds when the table's other variable is in state `other`.
 * Zeros give plus or minus `certain`, or 0 where no possible assignment has that state. */
static double log_odds(const mg_network *network, int table, int variable, int other,
                       double certain)
{
    const mg_table *shape = &network->layout.tables[table];
    const double *log = network->log + shape->first_cell;
    double odds = shape->arity == 1 ? log[1] - log[0]
                  : mg_scope(&network->layout, table)[0] == variable
                      ? log[2 + other] - log[other]
                      : log[2 * other + 1] - log[2 * other];
    return isnan(odds) ? 0 : isinf(odds) ? copysign(certain, odds) : odds;
}

void mg_spins_refresh(mg_spins *spins)
{
    const mg_network *network = spins->network;
    const int *start = spins->incidence.start, *tables = spins->incidence.tables;
    for (int v = 0; v < network->layout.variable_count; v++) {
        /* No larger than it must be, because it costs the other terms their last digits. */
        double certain = CERTAIN, bias = 0;
        for (int i = start[v]; i < start[v + 1]; i++)
            certain += fmax(fabs(log_odds(network, tables[i], v, 0, 0)),
                            fabs(log_odds(network, tables[i], v, 1, 0)));
        for (int i = start[v]; i < start[v + 1]; i++) {
            const int *scope = mg_scope(&network->layout, tables[i]);
            double at_zero = log_odds(network, tables[i], v, 0, certain);
            bias += at_zero;
            spins->weight[i] = (float)(log_odds(network, tables[i], v, 1, certain) - at_zero);
            int last = scope[network->layout.tables[tables[i]].arity - 1];
            spins->neighbour[i] = MG_LANES * (scope[0] == v ? last : scope[0]);
        }
        spins->bias[v] = (float)bias;
    }
}

void mg_lanes_load(const mg_spins *spins, mg_walker *walkers, mg_lanes *lanes)
{
    for (int k = 0; k < MG_LANES; k++) {
        for (int i = 0; i < 4; i++)
            lanes->random[i][k] = (uint32_t)mg_random_bits(&walkers[k].random);
        for (int v = 0; v < spins->network->layout.variable_count; v++)
            lanes->state[v * MG_LANES + k] = (float)walkers[k].state[v];
    }
}

/* Blackman and Vigna's xoshiro128+. */
static inline uint32_t next_bits(uint32_t s[4][MG_LANES], int k)
{
    uint32_t bits = s[0][k] + s[3][k], shifted = s[1][k] << 9;
    s[2][k] ^= s[0][k];
    s[3][k] ^= s[1][k];
    s[1][k] ^= s[2][k];
    s[0][k] ^= s[3][k];
    s[2][k] ^= shifted;
    s[3][k] = s[3][k] << 11 | s[3][k] >> 21;
    return bits;
}

/* The logit of a uniform number. The logarithm is the series of 2 atanh on a mantissa within a
 * factor sqrt 2 of 1, which is good to 1e-7 and needs no call. */
static inline float threshold_of(uint32_t bits)
{
    float odd = (float)(int32_t)(bits >> 8 | 1), odds = odd / (0x1p24F - odd), mantissa;
    int32_t pattern;
    memcpy(&pattern, &odds, sizeof pattern);
    int32_t exponent = (pattern - 0x3f3504f3) >> 23;
    pattern -= exponent * (1 << 23);
    memcpy(&mantissa, &pattern, sizeof mantissa);
    float z = (mantissa - 1) / (mantissa + 1), zz = z * z;
    return z * (2 + zz * (2.0F / 3 + zz * (2.0F / 5 + zz * (2.0F / 7)))) +
           (float)M_LN2 * (float)exponent;
}

/* As many lanes as one register holds. */
typedef float part __attribute__((vector_size(MG_VECTOR_BYTES), may_alias));
enum { PARTS = MG_LANES * sizeof(float) / sizeof(part) };

/* Adds the weights of the variable's neighbours in state 1, in two runs so that additions overlap.
 */
static inline void add_neighbours(const mg_spins *spins, const float *state, int variable,
                                  part *odds)
{
    part even[PARTS] = {0}, odd[PARTS] = {0};
    int i = spins->incidence.start[variable], end = spins->incidence.start[variable + 1];
    for (; i < end; i += 2) {
        const part *first = (const part *)(state + spins->neighbour[i]);
        for (int p = 0; p < PARTS; p++) even[p] += spins->weight[i] * first[p];
        if (i + 1 == end) break;
        const part *second = (const part *)(state + spins->neighbour[i + 1]);
        for (int p = 0; p < PARTS; p++) odd[p] += spins->weight[i + 1] * second[p];
    }
    for (int p = 0; p < PARTS; p++) odds[p] = even[p] + odd[p] + spins->bias[variable];
}

MG_VECTORISED_WIDELY
static void sweep(const mg_spins *spins, mg_lanes *lanes, long sweeps)
{
    mg_lanes own = *lanes;
    while (sweeps--) {
        for (int v = 0; v < spins->network->layout.variable_count; v++) {
            _Alignas(part) float odds[MG_LANES];
            add_neighbours(spins, own.state, v, (part *)odds);
#pragma omp simd
            for (int k = 0; k < MG_LANES; k++)
                own.state[v * MG_LANES + k] =
                    odds[k] > threshold_of(next_bits(own.random, k)) ? 1.0F : 0.0F;
        }
    }
    *lanes = own;
}

void mg_lanes_sweep(const mg_spins *spins, mg_lanes *lanes, long sweeps, mg_walker *walkers)
{
    sweep(spins, lanes, sweeps);
    int variables = spins->network->layout.variable_count;
    for (int k = 0; k < MG_LANES; k++)
        for (int v = 0; v < variables; v++)
            walkers[k].state[v] = (int)lanes->state[v * MG_LANES + k];
}
