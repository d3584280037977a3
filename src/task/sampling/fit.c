/* Each round runs the chains, measures the network's cells and steps towards the known ones. All
 * counted rows measure the error; a sample of them stands in for the curvature. Runs grow longer
 * only once the error has sunk into their noise.
 *
 * Draws say nothing of the assignments far from them, where a step may raise a second mode, such as
 * all neurons firing. Chains that carry on from the last round would fall into it only many steps
 * later, and never climb out. So every round starts them from scattered assignments, which find
 * such a mode while the step that made it can still be taken back. */
#include "task/sampling/fit.h"

#include <math.h>
#include <string.h>

#include "network/chains/chains.h"
#include "network/lookup.h"
#include "task/sampling/reweight.h"

enum {
    FIRST_LENGTH = 128,
    MOST_KEPT = 1024, /* rows of each chain that are reweighted */
    PATIENCE = 24     /* rounds in which the error must fall by a tenth */
};

/* The fit's own noise is to be small beside that of the estimate which judges it. */
static const double AIM = MG_SAMPLING_PRECISION / 2;
/* The longest run, in estimated nanoseconds on one core. */
static const double RUN_BUDGET = 1e10;
/* Draws know least about the rare states where a step does most, so a full step overshoots. */
static const double STEP_SHARE = 0.8;
/* A step has raised another mode if the error grows by the first factor and the chains disagree, or
 * by the second when all have fallen in. */
static const double MOST_GROWTH = 2, SURE_GROWTH = 8;
static const double MOST_KEPT_STATES = 0x1p25;

typedef struct fitter {
    const mg_targets *targets;
    mg_ridge *ridge;
    mg_network network;
    mg_chains chains;
    mg_reweighter reweighter;
    mg_rows kept;
    size_t most_kept;
    double rows_per_draw;
    double step_share;
    int *starts;                                             /* chains x variables */
    mg_estimate estimate;                                    /* of the sources */
    double *theta, *marginals, *noise, *shift, *step, *best; /* per cell */
    mg_pool pool;
} fitter;

void mg_derive_squares(const mg_layout *layout, const double *values, double *cells)
{
    const mg_features *f = layout->features;
    for (size_t c = 0; c < layout->cell_count; c++) cells[c] = f ? 0 : values[c];
    for (size_t s = 0; f && s < f->sources.cell_count; s++)
        for (const mg_entry *e = mg_column_begin(&f->matrix, s); e < mg_column_end(&f->matrix, s);
             e++)
            cells[e->row] += e->value * e->value * values[s];
}

/* The mean-field fit: independent variables with the one-way margins of the complete tables. Each
 * variable's potential goes to the first such table. */
static margent_error start_at_mean_field(margent_context *ctx, fitter *f)
{
    const mg_layout *layout = f->targets->layout;
    const size_t *first_level = f->reweighter.metric.pairs.first_level;
    double *share = MG_NEW(&f->pool, double, first_level[layout->variable_count]);
    int *assignment = MG_NEW(&f->pool, int, (size_t)layout->variable_count);
    bool *placed = MG_NEW(&f->pool, bool, (size_t)layout->variable_count);
    MG_TRY(mg_pool_check(ctx, &f->pool));
    for (int t = 0; t < layout->table_count; t++) {
        const mg_table *table = &layout->tables[t];
        const double *p = f->targets->p + table->first_cell;
        double sum = mg_is_derived(layout, t) ? NAN : 0,
               *log_potential = f->theta + table->first_cell;
        for (size_t c = 0; c < table->cell_count; c++) sum += p[c];
        for (int k = 0; k < table->arity && !isnan(sum) && !f->targets->space.base; k++) {
            int v = mg_scope(layout, t)[k];
            if (placed[v]) continue;
            placed[v] = true;
            for (size_t c = 0; c < table->cell_count; c++) {
                mg_cell_states(layout, t, c, assignment);
                share[first_level[v] + (size_t)assignment[v]] += p[c];
            }
            for (size_t c = 0; c < table->cell_count; c++) {
                mg_cell_states(layout, t, c, assignment);
                log_potential[c] += log(fmax(share[first_level[v] + (size_t)assignment[v]], 1e-9));
            }
        }
    }
    return MARGENT_OK;
}

static margent_error open_fitter(margent_context *ctx, fitter *f, uint64_t seed)
{
    const mg_layout *layout = f->targets->layout;
    const mg_layout *sources = mg_sources(layout);
    size_t cells = layout->cell_count;
    double most_kept = MOST_KEPT_STATES / MG_CHAINS / (layout->variable_count + 1);
    f->most_kept = (size_t)fmax(FIRST_LENGTH, fmin(MOST_KEPT, most_kept));
    f->estimate.marginals = MG_NEW(&f->pool, double, sources->cell_count);
    f->estimate.standard_errors = MG_NEW(&f->pool, double, sources->cell_count);
    f->theta = MG_NEW(&f->pool, double, cells);
    f->marginals = MG_NEW(&f->pool, double, cells);
    f->noise = MG_NEW(&f->pool, double, cells);
    f->shift = MG_NEW(&f->pool, double, cells);
    f->step = MG_NEW(&f->pool, double, cells);
    f->best = MG_NEW(&f->pool, double, cells);
    f->starts = MG_NEW(&f->pool, int, (size_t)MG_CHAINS *(size_t)layout->variable_count);
    MG_TRY(mg_reweighter_init(ctx, &f->pool, f->targets, f->theta, f->marginals,
                              f->most_kept * MG_CHAINS, &f->reweighter));
    if (f->ridge) f->reweighter.penalties = f->ridge->penalties;
    MG_TRY(mg_rows_reserve(ctx, &f->kept, f->most_kept * MG_CHAINS));
    MG_TRY(mg_network_init(ctx, &f->network, sources, NULL));
    MG_TRY(mg_append_as_tables(ctx, &f->network, f->targets->space.base));
    MG_TRY(start_at_mean_field(ctx, f));
    for (size_t c = 0; c < cells; c++)
        if (mg_is_zero(f->targets, c)) f->theta[c] = -INFINITY;
    mg_source_potentials(layout, f->theta, f->network.log);
    memcpy(f->best, f->theta, cells * sizeof *f->best);
    MG_TRY(mg_chains_init(ctx, &f->chains, &f->network, sources, seed, MG_CHAINS_FIT));
    size_t width = (size_t)layout->variable_count;
    for (size_t k = 0; k < MG_CHAINS; k++)
        memcpy(f->starts + k * width, f->chains.walkers[k].state, width * sizeof(int));
    return MARGENT_OK;
}

/* Passes potentials among the tables until what they ask for agrees. The network stays the same. */
static void settle_gauge(fitter *f)
{
    size_t cells = f->targets->layout->cell_count;
    for (size_t c = 0; c < cells; c++)
        f->shift[c] = mg_is_known(f->targets, c) ? mg_wanted_shift(&f->reweighter, c, 0) : 0;
    mg_gauge_before(&f->ridge->gauge, f->shift);
    memset(f->shift, 0, cells * sizeof *f->shift);
    mg_gauge_after(&f->ridge->gauge, f->targets, f->shift);
    for (size_t c = 0; c < cells; c++) f->theta[c] += f->shift[c];
}

/* The l2 norms, over the known cells, of the error and of its standard error. */
typedef struct reading {
    double error, noise;
    double largest; /* error in a cell */
} reading;

static reading measure(margent_context *ctx, fitter *f, size_t length)
{
    const mg_layout *layout = f->targets->layout;
    size_t width = (size_t)f->kept.width;
    mg_source_potentials(layout, f->theta, f->network.log);
    for (size_t k = 0; k < MG_CHAINS; k++)
        memcpy(f->chains.walkers[k].state, f->starts + k * width, width * sizeof(int));
    mg_chains_refresh(&f->chains);
    mg_chains_run(ctx, &f->chains, length / 4 < MOST_KEPT ? length / 4 : MOST_KEPT, 0, NULL);
    mg_chains_forget(&f->chains);
    mg_chains_run(ctx, &f->chains, length, length < f->most_kept ? length : f->most_kept, &f->kept);
    f->rows_per_draw = mg_chains_summarise(&f->chains, &f->estimate);
    double *variance = f->reweighter.variance, *errors = f->estimate.standard_errors;
    for (size_t s = 0; s < mg_sources(layout)->cell_count; s++) errors[s] *= errors[s];
    mg_derive_cells(layout, f->estimate.marginals, f->marginals);
    mg_derive_squares(layout, f->estimate.marginals, variance);
    mg_derive_squares(layout, errors, f->noise);
    if (f->ridge) settle_gauge(f);
    reading now = {0};
    for (size_t c = 0; c < layout->cell_count; c++) {
        variance[c] += 1 / (double)f->kept.count - f->marginals[c] * f->marginals[c];
        f->shift[c] = mg_is_known(f->targets, c) ? mg_wanted_shift(&f->reweighter, c, 0) : NAN;
        if (isnan(f->shift[c])) continue;
        now.error = hypot(now.error, f->shift[c]);
        now.largest = fmax(now.largest, fabs(f->shift[c]));
        now.noise = hypot(now.noise, sqrt(f->noise[c]));
    }
    return now;
}

static double gradient_along_step(const fitter *f)
{
    double sum = 0;
    for (size_t c = 0; c < f->targets->layout->cell_count; c++)
        if (!isnan(f->shift[c])) sum += f->shift[c] * f->step[c];
    return sum;
}

/* Returns false if the draws could not carry the whole step. */
static bool advance(margent_context *ctx, fitter *f, double damping)
{
    int gap = f->chains.gap;
    mg_chains_space(&f->chains, f->rows_per_draw);
    if (f->chains.gap > 2 * gap) f->chains.gap = 2 * gap;
    bool complete = mg_reweight(ctx, &f->reweighter, &f->kept, f->shift, damping, f->step);
    for (size_t c = 0; c < f->targets->layout->cell_count; c++)
        f->theta[c] += f->step[c] *= f->step_share;
    return complete;
}

static void take_back(fitter *f, double share)
{
    for (size_t c = 0; c < f->targets->layout->cell_count; c++) {
        f->theta[c] -= share * f->step[c];
        f->step[c] *= 1 - share;
    }
}

static void run_rounds(margent_context *ctx, fitter *f)
{
    size_t bytes = f->targets->layout->cell_count * sizeof *f->best, length = FIRST_LENGTH;
    double least = INFINITY, milestone = INFINITY, rise = 0, caution = 1, former = INFINITY;
    for (int idle = 0; idle < PATIENCE; idle++) {
        reading now = measure(ctx, f, length);
        double error = f->ridge ? now.largest : mg_max_error(f->targets, f->marginals);
        if (mg_progress(ctx, "sampling", NAN, NAN, error)) break;
        double misfit = hypot(now.error, now.noise);
        if (misfit < least) memcpy(f->best, f->theta, bytes);
        least = fmin(least, misfit);
        if (misfit < 0.9 * milestone) {
            milestone = misfit;
            idle = 0;
        }
        if (misfit > (f->estimate.chains_agree ? SURE_GROWTH : MOST_GROWTH) * former) {
            mg_reweighter_note_mode(&f->reweighter, f->shift);
            take_back(f, 1);
            rise = 0;
            f->step_share /= 2;
            former *= 2; /* lest one lucky reading bar all others */
            continue;
        }
        if (gradient_along_step(f) < -rise) { /* the step went more than twice too far */
            take_back(f, 0.5);
            rise /= 2;
            caution *= 2;
            continue;
        }
        if (rise > 0) f->step_share = fmin(STEP_SHARE, 2 * f->step_share);
        bool complete = advance(ctx, f, caution * error), in_noise = now.error <= 3 * now.noise;
        rise = gradient_along_step(f);
        former = misfit;
        double longest = fmax(FIRST_LENGTH, RUN_BUDGET / mg_chains_cost(&f->chains));
        double needed = fmin(longest, (double)length * pow(f->estimate.standard_error / AIM, 2));
        if (in_noise && complete && needed <= 1.5 * (double)length) return;
        if (in_noise)
            length = (size_t)fmax(FIRST_LENGTH, fmin(needed, 4 * (double)length));
        else if (idle > 2 && length < f->most_kept)
            length *= 2;
    }
    memcpy(f->theta, f->best, bytes);
}

margent_error mg_fit_by_sampling(margent_context *ctx, const mg_targets *targets, mg_ridge *ridge,
                                 const margent_options *options, mg_proof *proof)
{
    if (!mg_space_is_network(&targets->space))
        return mg_fail(ctx, MARGENT_ERROR_USAGE,
                       "sampling does not apply to records or to a user's oracle, whose fit is "
                       "exact: leave the method automatic");
    if (!mg_total_is_fixed(targets))
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "sampling needs an exact total; give `total=`");
    margent_error err;
    fitter f = {.targets = targets,
                .ridge = ridge,
                .step_share = STEP_SHARE,
                .kept.width = targets->layout->variable_count};
    MG_CHECK(open_fitter(ctx, &f, options->seed));
    run_rounds(ctx, &f);
    mg_source_potentials(targets->layout, f.theta, f.network.log);
    mg_proof_drop_witness(proof);
    proof->network = f.network;
    proof->method = "sampling";
    f.network = (mg_network){0};
    if (!ridge) goto done;
    MG_CHECK(mg_doubles(ctx, targets->layout->cell_count, &proof->multipliers));
    memcpy(proof->multipliers, f.theta, targets->layout->cell_count * sizeof *f.theta);
done:
    mg_chains_free(&f.chains);
    mg_network_free(&f.network);
    mg_rows_free(&f.kept);
    mg_pool_free(&f.pool);
    return err;
}
