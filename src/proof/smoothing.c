#include "proof/smoothing.h"

#include "proof/verify.h"
#include "space/open.h"

/* The gap bounds the relative entropy to the best fit. It must be small in nats and in units of
 * chi-square, unless rounding allows no less. */
static const double MOST_GAP = 1e-6, MOST_CHI_SQUARE = 0.01, ROUNDING_GAP = 1e-10;
/* In standard errors: the share that a state gets whose estimate is 0. */
static const double FLOOR = 0.3;
static const double LEAST_SIGMA = 1e-12, SIGMA_OF_SHARES = 1e-4;

/* Sums over the tables, for one state of one variable. */
typedef struct estimate {
    double weighted, precision;
} estimate;

static void add_margins(const mg_smoothing *s, int table, double sigma_per_give,
                        estimate *const *estimates)
{
    const mg_layout *layout = s->targets.layout;
    const mg_table *shape = &layout->tables[table];
    const double *p = s->targets.p + shape->first_cell, *give = s->give + shape->first_cell;
    size_t run = shape->cell_count;
    for (int i = 0; i < shape->arity; i++) {
        int variable = mg_scope(layout, table)[i];
        size_t period = run;
        run /= (size_t)layout->states[variable];
        for (size_t state = 0; state * run < period; state++) {
            double sum = 0, variance = LEAST_SIGMA * LEAST_SIGMA;
            for (size_t first = state * run; first < shape->cell_count; first += period)
                for (size_t c = first; c < first + run; c++) {
                    sum += p[c];
                    variance += give[c] * sigma_per_give;
                }
            if (isnan(sum)) continue;
            estimates[variable][state].weighted += sum / variance;
            estimates[variable][state].precision += 1 / variance;
        }
    }
}

/* States that no table adds up share what the others leave. False if there are only such. */
static bool log_shares(const estimate *estimates, int states, double *logs)
{
    double rest = 1, variance = 0;
    int unknown = 0;
    for (int k = 0; k < states; k++) {
        unknown += estimates[k].precision == 0;
        if (estimates[k].precision == 0) continue;
        rest -= estimates[k].weighted / estimates[k].precision;
        variance += 1 / estimates[k].precision;
    }
    for (int k = 0; k < states && unknown < states; k++) {
        double precision = estimates[k].precision;
        double share = precision > 0 ? estimates[k].weighted / precision : rest / unknown;
        double floor = FLOOR * sqrt(precision > 0 ? 1 / precision : variance);
        logs[k] = log(floor) + asinh(share / (2 * floor)); /* the share, if far above the floor */
    }
    return unknown < states;
}

static margent_error add_independence(margent_context *ctx, mg_smoothing *s, double sigma_per_give)
{
    const mg_layout *layout = s->targets.layout;
    estimate **estimates = MG_NEW(&s->pool, estimate *, (size_t)layout->variable_count);
    int most = 1;
    for (int v = 0; estimates && v < layout->variable_count; v++) {
        estimates[v] = MG_NEW(&s->pool, estimate, (size_t)layout->states[v]);
        if (layout->states[v] > most) most = layout->states[v];
    }
    double *logs = MG_NEW(&s->pool, double, (size_t)most);
    MG_TRY(mg_pool_check(ctx, &s->pool));
    for (int t = 0; t < layout->table_count; t++)
        if (!mg_is_derived(layout, t)) add_margins(s, t, sigma_per_give, estimates);
    mg_layout bare = {.variable_count = layout->variable_count, .states = layout->states};
    MG_TRY(mg_network_init(ctx, &s->measure, &bare, NULL));
    MG_TRY(mg_network_append(ctx, &s->measure, s->targets.space.base));
    for (int v = 0; v < layout->variable_count; v++)
        if (log_shares(estimates[v], layout->states[v], logs))
            MG_TRY(mg_network_add(ctx, &s->measure, &v, 1, logs));
    if (s->measure.layout.table_count) s->targets.space.base = &s->measure;
    return MARGENT_OK;
}

margent_error mg_smoothing_open(margent_context *ctx, const mg_targets *targets, bool noisy,
                                bool has_prior, mg_smoothing *smoothing)
{
    bool counts = !isnan(targets->space.total);
    double people = counts ? targets->space.total : 1;
    *smoothing = (mg_smoothing){.targets = *targets, .people = people};
    smoothing->give = MG_NEW(&smoothing->pool, double, targets->layout->cell_count);
    MG_TRY(mg_pool_check(ctx, &smoothing->pool));
    for (size_t c = 0; c < targets->layout->cell_count; c++) {
        double sigma = noisy ? targets->sigma[c] : targets->sigma[c] / people;
        smoothing->give[c] = isnan(targets->p[c]) ? NAN : people * sigma * sigma;
    }
    if (has_prior || mg_space_is_opaque(&targets->space)) return MARGENT_OK;
    return add_independence(ctx, smoothing,
                            noisy || counts ? 1 / people : SIGMA_OF_SHARES * SIGMA_OF_SHARES);
}

void mg_smoothing_free(mg_smoothing *smoothing)
{
    mg_network_free(&smoothing->measure);
    mg_pool_free(&smoothing->pool);
}

double mg_most_smoothed_gap(const mg_smoothing *smoothing, double strength)
{
    return fmax(ROUNDING_GAP, fmin(MOST_GAP, MOST_CHI_SQUARE / (strength * smoothing->people)));
}

/* The gap is that of an exact fit to the witness's own cells, and a square for each that gives. */
margent_error mg_is_smoothed(margent_context *ctx, const mg_smoothing *smoothing, mg_oracle *oracle,
                             double strength, double tolerance, const mg_proof *proof,
                             double *cells, double *entropy, bool *holds)
{
    margent_error err = MARGENT_OK;
    mg_targets own = smoothing->targets;
    mg_pool pool = {0};
    mg_oracle *opened = NULL;
    mg_witness_facts facts;
    double *p = MG_COPY(&pool, double, own.p, own.layout->cell_count), squares = 0, terms = 0, gap;
    *holds = false;
    MG_CHECK(mg_pool_check(ctx, &pool));
    MG_CHECK(mg_examine_witness(ctx, &own, oracle, proof, cells, &facts));
    *entropy = facts.entropy;
    if (!facts.valid || !proof->multipliers || !(strength > 0)) goto done;
    for (size_t c = 0; c < own.layout->cell_count; c++) {
        double give = strength * smoothing->give[c];
        if (!(give > 0)) continue;
        squares += pow(cells[c] - p[c] + give * proof->multipliers[c], 2) / (2 * give);
        terms += fabs(proof->multipliers[c] * cells[c]);
        p[c] = cells[c];
    }
    own.p = p;
    if (!(mg_max_error(&own, cells) <= tolerance)) goto done;
    if (!oracle)
        MG_CHECK(mg_oracle_open(ctx, own.layout, &own.space, MARGENT_INFERENCE_AUTO, &opened));
    MG_CHECK(mg_duality_gap(ctx, &own, oracle ? oracle : opened, tolerance,
                            &(mg_primal){cells, 1, facts.divergence}, proof->multipliers, &gap,
                            NULL));
    /* A miss of many sigmas has a huge multiplier, which cancels against others, perhaps as large
     * again of held cells. The gap has their rounding, and is charged for it once more. The squares
     * tie these multipliers to the misses, so that inflated ones buy no room. */
    double most = mg_most_smoothed_gap(smoothing, strength) + 4 * MG_ROUNDING * terms;
    *holds = fabs(gap) + squares <= fmin(most, MOST_GAP);
done:
    mg_oracle_free(opened);
    mg_pool_free(&pool);
    return err;
}
