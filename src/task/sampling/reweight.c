/* Maximises step . goal - ln sum_r exp(step(r)) - sum_c ridge_c step_c^2 / 2 by preconditioned
 * conjugate gradients. Along a direction only the rows' scores matter, so line searches are cheap.
 */
#include "task/sampling/reweight.h"

#include <math.h>
#include <string.h>

#include "base/threads.h"
#include "task/fit/dual.h"

/* Further directions would fit the draws' own noise. */
enum { MOST_DIRECTIONS = 8, MOST_DIAGONAL_DIRECTIONS = 32, MOST_TRIALS = 20 };
enum { LEAST_PART = 1024 }; /* draws */

/* The effective share of the draws that a step must keep. */
static const double LEAST_SHARE = 0.4;
/* The draws know the curvature only roughly, so this share of the squared error may remain. */
static const double ENOUGH = 0.02;
/* How far a cell within its range yields to its potential, in its variances. */
static const double GIVE = 8;
/* The mass that a noted mode is taken to have. It falls with the error, lest it
 * stall the last steps. */
static const double MOST_MODE_MASS = 1e-3, MASS_PER_SQUARED_ERROR = 10;

margent_error mg_reweighter_init(margent_context *ctx, mg_pool *pool, const mg_targets *targets,
                                 const double *theta, const double *marginals, size_t most_rows,
                                 mg_reweighter *reweighter)
{
    const mg_layout *layout = targets->layout, *sources = mg_sources(layout);
    size_t cells = layout->cell_count, parts = 1;
    while (parts < MG_MOST_PARTS && 2 * parts * LEAST_PART <= most_rows) parts *= 2;
    size_t threads = (size_t)ctx->threads < parts ? (size_t)ctx->threads : parts;
    *reweighter = (mg_reweighter){.targets = targets,
                                  .layout = layout,
                                  .sources = sources,
                                  .theta = theta,
                                  .marginals = marginals,
                                  .variance = MG_NEW(pool, double, cells),
                                  .source_cells = MG_NEW(pool, double, sources->cell_count),
                                  .threads = (int)threads,
                                  .parts = parts,
                                  .tallies = MG_NEW(pool, mg_tally, threads),
                                  .partial = MG_NEW(pool, double, (parts * sources->cell_count)),
                                  .start = MG_NEW(pool, double, cells),
                                  .ridge = MG_NEW(pool, double, cells),
                                  .error = MG_NEW(pool, double, cells),
                                  .scaled = MG_NEW(pool, double, cells),
                                  .former = MG_NEW(pool, double, cells),
                                  .direction = MG_NEW(pool, double, cells),
                                  .log_weight = MG_NEW(pool, double, most_rows),
                                  .slope = MG_NEW(pool, double, most_rows)};
    reweighter->modes = MG_NEW(pool, double, (MG_MOST_MODES * cells));
    reweighter->mode_steps = MG_NEW(pool, double, (MG_MOST_MODES * cells));
    MG_TRY(mg_pool_check(ctx, pool));
    for (size_t i = 0; i < threads; i++)
        MG_TRY(mg_tally_init(ctx, pool, sources, &reweighter->tallies[i]));
    return mg_metric_init(ctx, pool, sources, &reweighter->metric);
}

double mg_wanted_shift(const mg_reweighter *reweighter, size_t cell, double step)
{
    double marginal = reweighter->marginals[cell];
    if (reweighter->penalties)
        return mg_conjugate_of(&reweighter->penalties[cell], reweighter->theta[cell] + step).z -
               marginal;
    double yielded =
        marginal - GIVE * reweighter->variance[cell] * (reweighter->theta[cell] + step);
    return mg_nearest(mg_ends(reweighter->targets, cell), yielded) - marginal;
}

typedef struct pass {
    const mg_reweighter *w;
    const mg_rows *draws;
} pass;

static mg_rows share_of(const pass *p, size_t part, size_t *first)
{
    *first = mg_part_start(p->draws->count, part, p->w->parts);
    return (mg_rows){.width = p->draws->width,
                     .count = mg_part_start(p->draws->count, part + 1, p->w->parts) - *first,
                     .states = mg_row(p->draws, *first),
                     .weight = p->draws->weight + *first};
}

static void tabulate_part(void *data, size_t part, int seat)
{
    const mg_reweighter *w = ((const pass *)data)->w;
    size_t first;
    mg_rows rows = share_of(data, part, &first);
    mg_tally_add(&w->tallies[seat], &rows, w->partial + part * w->sources->cell_count);
}

static void tabulate(mg_reweighter *w, const mg_rows *draws, double *cells)
{
    size_t count = w->sources->cell_count;
    memset(w->partial, 0, w->parts * count * sizeof *cells);
    mg_parallel(w->threads, w->parts, tabulate_part, &(pass){w, draws});
    for (size_t i = 1; i < w->parts; i++)
        for (size_t c = 0; c < count; c++) w->partial[c] += w->partial[i * count + c];
    mg_derive_cells(w->layout, w->partial, cells);
}

static void score_part(void *data, size_t part, int seat)
{
    const mg_reweighter *w = ((const pass *)data)->w;
    size_t first;
    mg_rows rows = share_of(data, part, &first);
    mg_tally_scores(&w->tallies[seat], &rows, w->source_cells, w->slope + first);
}

static void score_direction(mg_reweighter *w, const mg_rows *draws)
{
    mg_source_potentials(w->layout, w->direction, w->source_cells);
    mg_parallel(w->threads, w->parts, score_part, &(pass){w, draws});
}

/* The weights some way along the direction. */
typedef struct trial {
    double mean, variance; /* of the rows' slopes */
    double share;          /* the effective share of the draws */
} trial;

static trial try_length(const mg_reweighter *w, mg_rows *draws, double length)
{
    double peak = -INFINITY, total = 0, squares = 0;
    trial at = {0};
    for (size_t r = 0; r < draws->count; r++) {
        draws->weight[r] = w->log_weight[r] + length * w->slope[r];
        if (draws->weight[r] > peak) peak = draws->weight[r];
    }
    for (size_t r = 0; r < draws->count; r++)
        total += draws->weight[r] = exp(draws->weight[r] - peak);
    for (size_t r = 0; r < draws->count; r++) {
        draws->weight[r] /= total;
        squares += draws->weight[r] * draws->weight[r];
        at.mean += draws->weight[r] * w->slope[r];
    }
    for (size_t r = 0; r < draws->count; r++)
        at.variance += draws->weight[r] * pow(w->slope[r] - at.mean, 2);
    at.share = 1 / (squares * (double)draws->count);
    return at;
}

/* Newton's method, kept within a bracket. Leaves the weights at the length that it returns. */
static double search_line(const mg_reweighter *w, mg_rows *draws, bool *cut_short)
{
    double rise = 0, stiffness = 0, low = 0, high = INFINITY, length = 0;
    for (size_t c = 0; c < w->layout->cell_count; c++) {
        rise += w->direction[c] * w->error[c];
        stiffness += w->ridge[c] * w->direction[c] * w->direction[c];
    }
    for (size_t m = 0; m < w->mode_count && m < MG_MOST_MODES; m++) {
        size_t cells = w->layout->cell_count;
        stiffness += w->mode_mass * pow(mg_dot(cells, w->modes + m * cells, w->direction), 2);
    }
    trial origin = try_length(w, draws, 0), at = origin;
    for (int trials = 0; rise > 0 && trials < MOST_TRIALS && low < 0.9 * high; trials++) {
        double left = rise - (at.mean - origin.mean) - length * stiffness;
        for (size_t c = 0; w->targets->ranges && c < w->layout->cell_count; c++)
            left +=
                w->direction[c] * (mg_wanted_shift(w, c, w->taken[c] + length * w->direction[c]) -
                                   mg_wanted_shift(w, c, w->taken[c]));
        bool trusted = at.share >= LEAST_SHARE;
        if (trusted && fabs(left) < 0.05 * rise) {
            *cut_short = false;
            return length;
        }
        if (trusted && left > 0) {
            low = length;
        } else {
            high = length;
            *cut_short = !trusted;
        }
        length += left / (at.variance + stiffness);
        if (!(length > low && length < high)) length = low ? sqrt(low * high) : high / 3;
        at = try_length(w, draws, length);
    }
    try_length(w, draws, low);
    return low;
}

/* Turns the draws' cells, in `error`, into the gradient. A table's gradient sums to 0 over all its
 * cells, which its free cells, if any, see to; a constant added to a table changes nothing, and so
 * the free cells' common step can be taken out again afterwards. */
static void find_error(mg_reweighter *w, const double *shift, const double *step)
{
    for (size_t c = 0; c < w->layout->cell_count; c++)
        w->error[c] = isnan(shift[c]) ? 0
                                      : w->start[c] + mg_wanted_shift(w, c, step[c]) - w->error[c] -
                                            w->ridge[c] * step[c];
    for (size_t m = 0; m < w->mode_count && m < MG_MOST_MODES; m++) {
        size_t cells = w->layout->cell_count;
        const double *mode = w->modes + m * cells;
        double pull = w->mode_mass * mg_dot(cells, mode, step);
        for (size_t c = 0; c < cells; c++) w->error[c] -= pull * mode[c];
    }
}

void mg_reweighter_note_mode(mg_reweighter *reweighter, const double *shift)
{
    size_t cells = reweighter->layout->cell_count;
    double *mode = reweighter->modes + reweighter->mode_count++ % MG_MOST_MODES * cells;
    double size = mg_largest_size(cells, shift);
    for (size_t c = 0; c < cells; c++) mode[c] = isnan(shift[c]) ? 0 : shift[c] / size;
}

/* The metric, with the first `modes` added to the covariance by Sherman and Morrison's formula. */
static void precondition(mg_reweighter *w, size_t modes, const double *error, double *step)
{
    size_t cells = w->layout->cell_count;
    /* The metric knows only plain tables, and not the sums that ranges let drift. */
    bool derived = w->layout->features;
    if (!derived) mg_metric_apply(&w->metric, error, step);
    for (size_t c = 0; (derived || w->targets->ranges) && c < cells; c++)
        step[c] = (derived ? 0 : step[c]) + error[c] / (w->variance[c] + w->ridge[c]) /
                                                (derived ? 1 : w->layout->table_count);
    for (size_t m = 0; m < modes && m < MG_MOST_MODES; m++) {
        const double *mode = w->modes + m * cells, *mode_step = w->mode_steps + m * cells;
        double share =
            mg_dot(cells, mode_step, error) / (1 / w->mode_mass + mg_dot(cells, mode_step, mode));
        for (size_t c = 0; c < cells; c++) step[c] -= share * mode_step[c];
    }
}

/* Polak and Ribiere's direction. Returns the squared size of the error. */
static double turn(mg_reweighter *w, const double *shift, double former_size)
{
    size_t cells = w->layout->cell_count;
    memcpy(w->former, w->scaled, cells * sizeof *w->former);
    precondition(w, w->mode_count, w->error, w->scaled);
    double size = 0, overlap = 0;
    for (size_t c = 0; c < cells; c++) {
        if (isnan(shift[c])) w->scaled[c] = 0;
        size += w->error[c] * w->scaled[c];
        overlap += w->error[c] * w->former[c];
    }
    double carry = former_size > 0 ? fmax(0, (size - overlap) / former_size) : 0;
    for (size_t c = 0; c < cells; c++) w->direction[c] = w->scaled[c] + carry * w->direction[c];
    return size;
}

bool mg_reweight(margent_context *ctx, mg_reweighter *reweighter, mg_rows *draws,
                 const double *shift, double damping, double *step)
{
    mg_reweighter *w = reweighter;
    size_t cells = w->layout->cell_count;
    double one_draw = 1 / (double)draws->count, first_size = 0, size = 0;
    memset(step, 0, cells * sizeof *step);
    memset(w->log_weight, 0, draws->count * sizeof *w->log_weight);
    for (size_t r = 0; r < draws->count; r++) draws->weight[r] = one_draw;
    tabulate(w, draws, w->start);
    w->mode_mass = fmin(MOST_MODE_MASS, MASS_PER_SQUARED_ERROR * damping * damping);
    /* The draws cannot say how a cell responds that few of them fall in: keep its step near 1. */
    for (size_t c = 0; c < cells; c++) {
        double seen = w->layout->features ? w->variance[c] : w->start[c];
        w->ridge[c] = isnan(shift[c]) ? 0 : 2 * one_draw + fmax(0, fabs(shift[c]) - seen);
    }
    if (!w->layout->features) mg_metric_set(&w->metric, w->start, 16 * one_draw + damping);
    for (size_t m = 0; m < w->mode_count && m < MG_MOST_MODES; m++)
        precondition(w, m, w->modes + m * cells, w->mode_steps + m * cells);
    memcpy(w->error, w->start, cells * sizeof *w->error);

    bool cut_short = false;
    int most = mg_targets_are_plain(w->targets) ? MOST_DIRECTIONS : MOST_DIAGONAL_DIRECTIONS;
    w->taken = step;
    for (int i = 0; i < most && !cut_short && !mg_should_stop(ctx); i++) {
        if (i) tabulate(w, draws, w->error);
        find_error(w, shift, step);
        size = turn(w, shift, size);
        if (!i) first_size = size;
        if (size <= ENOUGH * first_size) break;
        score_direction(w, draws);
        double length = search_line(w, draws, &cut_short);
        for (size_t c = 0; c < cells; c++) step[c] += length * w->direction[c];
        for (size_t r = 0; r < draws->count; r++) w->log_weight[r] += length * w->slope[r];
    }
    return !cut_short;
}
