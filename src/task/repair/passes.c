/* The repair by passes of the oracle alone, which factors nothing: the proximal method of
 * multipliers (Rockafellar, 1976), with the relative entropy as the distance between witnesses.
 *
 * A round minimises `rate` times the penalties, plus the divergence from the last witness and a
 * like pull on the repaired cells. Its dual is smooth, and L-BFGS solves it. Each round adds about
 * `rate` times the optimal weights to the potentials, so what no closest repair uses dies out. */
#include <math.h>
#include <string.h>

#include "base/sum.h"
#include "base/vector.h"
#include "numeric/lbfgs.h"
#include "space/open.h"
#include "space/witness.h"
#include "task/repair/routes.h"

static const double GROWTH = 4, MOST_GROWTH = 1e10; /* of the rate: in a round, and in all */
static const double MOST_LEAP = 0.5; /* the divergence of a round's start from the last witness */
static const double GIVE = 3;        /* of a repaired cell, over that of the witness's */
static const double SMALL_CELL = 1e-3, SIGNED_SIZE = 0.2, DAMPING = 0.01;
static const double INEXACT = 0.03; /* a round's error, over how far it moves the cells */
static const double SOLVED = 1e-9, NEARLY_SOLVED = 5e-8; /* gaps, relative to the cost */
static const double STILL = 1e-6;                        /* a move, relative to the changes */
static const double NEAR_ROUNDING = 300, FIRST_REACH = 4, EASED = 0.9, LN_Z_NOISE = 1e-10;
static const double HELD_ERROR = 5e-13;
enum { REMEMBERED_STEPS = 10, MOST_TRIALS = 40, MOST_HALVINGS = 14 };
/* Steps that do not halve the error, near its rounding and far from it; and such rounds. */
enum { LAST_STEPS = 12, PATIENCE = 500, IDLE_ROUNDS = 25 };
/* After so many such rounds, their own errors may be what holds them up. */
enum { SLOW_ROUNDS = 10, MOST_EFFORT = 16 };

typedef struct point {
    double *shift;    /* of the potentials, from the round's start */
    double *cells;    /* the witness's, times its total */
    double *gradient; /* those less the repaired cells */
    double ln_z, total;
    double value, noise;
    double error, moved; /* sums over the cells: of the gradient, and of their moves in the round */
} point;

typedef struct outcome {
    double cost, changes; /* of the repaired cells: their penalties, and how far they miss */
    double lagrangian;    /* the cost, corrected to first order for the round's error */
    double witness_cost;  /* the penalties of the witness's own cells */
    double bound, noise;  /* what the weights prove of the least cost, and its rounding */
    double rounding;      /* of the cells */
    bool sharp;           /* the witness is near enough to keep the cells that are held */
} outcome;

typedef struct passes {
    mg_bracket *bracket;
    mg_space space; /* the targets', until refine() */
    mg_oracle *oracle;
    mg_rows refined;
    size_t count;
    mg_penalty *penalties; /* the bracket's, with a pull to the last repaired cells */
    double *weights;       /* the last round's, which are 0 on unknown cells */
    double *start, *theta; /* potentials: the round's first, and scratch */
    double *direction;
    point at, trial;
    point last, kept; /* witnesses, the last and the best, whose shifts are their potentials */
    double *folded;   /* the potentials that refine() put in the measure */
    double ln_z;      /* of the last witness, with the constants that `start` has lost */
    double rate, first_rate, last_rate;
    double rounding; /* of the error */
    double work_left;
    int effort; /* multiplies a round's patience, and divides its error */
    mg_lbfgs lbfgs;
    mg_pool pool;
} passes;

double mg_pass_work(const mg_bracket *bracket)
{
    const mg_oracle *oracle = bracket->oracle;
    const mg_space *space = &bracket->targets->space;
    if (!oracle->ops->partition || mg_space_is_opaque(space) || mg_space_is_bounded(space))
        return INFINITY;
    return oracle->cost + 2 * MG_DESCENT_CELL_COST * (double)bracket->layout->cell_count;
}

static bool must_end(const passes *s)
{
    return s->work_left <= 0 || mg_should_stop(s->bracket->ctx);
}

static double cost_at(const mg_penalty *penalty, double z)
{
    double beyond = fabs(z - mg_nearest(penalty->ends, z));
    return beyond * (penalty->slope + penalty->curvature * beyond / 2);
}

static mg_conjugate conjugate_at(const passes *s, const point *p, size_t cell)
{
    return mg_conjugate_of(&s->penalties[cell], s->weights[cell] + p->shift[cell] / s->rate);
}

/* Z is a long sum, whose rounding would hide the last digits of the gradient. A plain table's own
 * sum takes it out again. */
static void scale_cells(const mg_layout *layout, double total, double *cells)
{
    for (int t = 0; t < layout->table_count; t++) {
        double *own = cells + layout->tables[t].first_cell;
        size_t count = layout->tables[t].cell_count;
        mg_scale(own, count, mg_is_derived(layout, t) ? total : total / mg_sum_of(own, count));
    }
}

/* A total that may vary follows Z as far as it can. */
static margent_error evaluate(passes *s, point *p)
{
    const mg_bracket *b = s->bracket;
    for (size_t c = 0; c < s->count; c++) s->theta[c] = s->start[c] + p->shift[c];
    MG_TRY(mg_partition(b->ctx, s->oracle, s->theta, &p->ln_z, p->cells));
    s->work_left -= mg_pass_work(b);
    double rise = p->ln_z - s->ln_z, claim = 0, size = 0;
    p->total = mg_nearest(mg_totals(b->targets), s->last.total * exp(rise));
    p->error = p->moved = 0;
    scale_cells(b->layout, p->total, p->cells);
    for (size_t c = 0; c < s->count; c++) {
        if (!mg_is_known(b->targets, c)) continue;
        mg_conjugate at = conjugate_at(s, p, c);
        p->gradient[c] = p->cells[c] - at.z;
        p->error += fabs(p->gradient[c]);
        p->moved += fabs(at.z - s->penalties[c].centre);
        claim += at.claim;
        size += fabs(at.claim);
    }
    p->value = p->total > 0 ? p->total * (1 + rise - log(p->total / s->last.total)) : 0;
    p->value -= s->rate * claim;
    p->noise = LN_Z_NOISE + NEAR_ROUNDING * (s->rounding + DBL_EPSILON * s->rate * size);
    return MARGENT_OK;
}

static double size_of(const passes *s, size_t cell, double value)
{
    return mg_is_signed(s->bracket->layout, cell) ? SIGNED_SIZE : fmax(value, 0);
}

/* L-BFGS starts from the Hessian's diagonal. */
static void find_direction(passes *s)
{
    const point *at = &s->at;
    double damping = DAMPING * at->error / (double)s->count;
    for (size_t c = 0; c < s->count; c++) s->direction[c] = -at->gradient[c];
    mg_lbfgs_before(&s->lbfgs, s->direction);
    for (size_t c = 0; c < s->count; c++) {
        if (s->direction[c] == 0) continue;
        mg_conjugate repaired = conjugate_at(s, at, c);
        double size = size_of(s, c, fmax(at->cells[c], repaired.z));
        s->direction[c] /= size + repaired.give / s->rate + damping;
    }
    mg_lbfgs_after(&s->lbfgs, s->direction);
}

/* Wolfe's conditions. The dual is straight until a weight meets its slope, so steps also lengthen.
 * Near the end its fall is lost in rounding, and the slope alone tells. */
static margent_error search_line(passes *s, double *reach, bool *moved)
{
    double slope = mg_dot(s->count, s->direction, s->at.gradient), size = 0;
    for (size_t c = 0; c < s->count; c++) size = fmax(size, fabs(s->direction[c]));
    double length = fmin(1, *reach / size), low = 0, high = INFINITY, low_slope = slope;
    *moved = false;
    for (int trial = 0; trial < MOST_TRIALS && slope < 0 && !must_end(s); trial++) {
        for (size_t c = 0; c < s->count; c++)
            s->trial.shift[c] = s->at.shift[c] + length * s->direction[c];
        MG_TRY(evaluate(s, &s->trial));
        double end_slope = mg_dot(s->count, s->direction, s->trial.gradient);
        double rise = s->trial.value - s->at.value;
        bool fell =
            end_slope <= 0 || (fabs(rise) > s->at.noise ? rise < 0 : end_slope <= -EASED * slope);
        *moved = fell && end_slope >= EASED * slope;
        if (*moved) break;
        *(fell ? &low : &high) = length;
        if (fell) low_slope = end_slope;
        double share = fell ? 0.5 : fmin(0.5, fmax(0.1, low_slope / (low_slope - end_slope)));
        length = isinf(high) ? GROWTH * length : low + share * (high - low);
    }
    if (!*moved) return MARGENT_OK;
    *reach = fmax(FIRST_REACH, 2 * length * size);
    mg_lbfgs_add(&s->lbfgs, s->direction, length, s->at.gradient, s->trial.gradient);
    point left = s->at;
    s->at = s->trial;
    s->trial = left;
    return MARGENT_OK;
}

/* Whether the value is below half the mark, which it then becomes. */
static bool halves(double value, double *mark)
{
    if (!(value < *mark / 2)) return false;
    *mark = value;
    return true;
}

static margent_error descend(passes *s, double inexact)
{
    double reach = FIRST_REACH, to_halve = s->at.error;
    for (int idle = 0; s->at.error > fmax(s->rounding, inexact * s->at.moved); idle++) {
        /* The error does not fall with every step, and the round must not end on a peak. */
        bool rounded = s->at.error <= fmin(2 * to_halve, NEAR_ROUNDING * s->rounding);
        if (idle >= s->effort * (rounded ? LAST_STEPS : PATIENCE)) break;
        bool moved = false;
        find_direction(s);
        MG_TRY(search_line(s, &reach, &moved));
        if (!moved && !s->lbfgs.count) break;
        if (!moved) s->lbfgs.count = 0;
        if (halves(s->at.error, &to_halve)) idle = 0;
    }
    return MARGENT_OK;
}

/* The round starts where the last weights would take it. A constant on a plain table changes
 * nothing, and is taken out so that it costs no digits. Sets *leap to the divergence. */
static margent_error start_round(passes *s, double *leap)
{
    const mg_layout *layout = s->bracket->layout;
    const point *last = &s->last;
    s->ln_z = last->ln_z;
    s->rounding = 0;
    for (int t = 0; t < layout->table_count; t++) {
        size_t first = layout->tables[t].first_cell, cells = layout->tables[t].cell_count;
        for (size_t c = first; c < first + cells; c++)
            s->start[c] = s->last.shift[c] + s->rate * s->weights[c];
        double mean = mg_is_derived(layout, t)
                          ? 0
                          : mg_dot(cells, s->start + first, last->cells + first) / last->total;
        s->ln_z -= mean;
        for (size_t c = first; c < first + cells; c++) {
            mg_penalty *penalty = &s->penalties[c];
            double size = size_of(s, c, fmax(last->cells[c], penalty->centre));
            penalty->pull = 1 / (s->rate * GIVE * (size + SMALL_CELL / (double)cells));
            s->start[c] -= mean;
            s->at.shift[c] = 0;
            s->rounding += DBL_EPSILON * size * (2 + fabs(s->start[c]) / 4);
        }
    }
    MG_TRY(evaluate(s, &s->at));
    *leap =
        s->at.ln_z - s->ln_z - s->rate * mg_dot(s->count, s->weights, last->cells) / last->total;
    return MARGENT_OK;
}

/* The rate falls until the start is near, and at worst the weights are forgotten. */
static margent_error solve_round(passes *s, double cost)
{
    double leap = 0;
    MG_TRY(start_round(s, &leap));
    while (!(leap <= fmin(MOST_LEAP, s->rate * cost) + s->at.noise)) {
        bool slowest = s->rate <= s->first_rate;
        if (slowest) memset(s->weights, 0, s->count * sizeof *s->weights);
        s->rate = fmax(s->first_rate, s->rate / 2);
        MG_TRY(start_round(s, &leap));
        if (slowest) break;
    }
    if (s->rate != s->last_rate) s->lbfgs.count = 0;
    s->last_rate = s->rate;
    return descend(s, INEXACT / s->effort);
}

/* Moves the pull to the repaired cells, and takes their penalties' slopes for the weights. */
static margent_error end_round(passes *s, outcome *o)
{
    mg_bracket *b = s->bracket;
    *o = (outcome){.rounding = s->rounding, .sharp = true};
    double heaviest = 0;
    for (size_t c = 0; c < s->count; c++) {
        s->last.shift[c] = s->start[c] + s->at.shift[c];
        s->last.cells[c] = s->at.cells[c];
        if (!mg_is_known(b->targets, c)) continue;
        mg_penalty *penalty = &s->penalties[c];
        double z = conjugate_at(s, &s->at, c).z, miss = z - mg_nearest(penalty->ends, z);
        double weight =
            s->weights[c] + s->at.shift[c] / s->rate + penalty->pull * (z - penalty->centre);
        /* A curvature would magnify the rounding of the miss. */
        if (miss != 0 && penalty->curvature == 0) weight = -copysign(penalty->slope, miss);
        s->weights[c] = mg_usable_weight(penalty->ends, weight);
        heaviest = fmax(heaviest, fabs(weight));
        penalty->centre = z;
        o->cost += cost_at(penalty, z);
        o->lagrangian += cost_at(penalty, z) - s->weights[c] * s->at.gradient[c];
        o->changes += fabs(miss);
        /* A held cell's slope is far above what its error is worth. */
        double cell = s->at.cells[c];
        double error = fmin(fabs(cell - z), fabs(cell - mg_nearest(penalty->ends, cell)));
        bool held = b->targets->sigma[c] == 0, kept = held && error <= HELD_ERROR;
        o->witness_cost +=
            kept ? cost_at(penalty, z) + fabs(weight) * error : cost_at(penalty, cell);
        o->sharp &= kept || !held;
        o->bound += s->weights[c] * z;
    }
    o->witness_cost += heaviest * s->rounding; /* so that none wins by its rounding */
    s->last.ln_z = s->at.ln_z;
    s->last.total = s->at.total;
    mg_best best = {0};
    MG_TRY(mg_maximise(b->ctx, b->oracle, s->weights, &best));
    o->bound += o->cost - mg_reach(b->targets, best.bound);
    o->noise = MG_ROUNDING * mg_claim_terms(b->targets, s->weights) / 2;
    return mg_offer_weights(b, s->weights, best.bound);
}

static void copy_witness(const passes *s, const point *from, point *to)
{
    memcpy(to->shift, from->shift, s->count * sizeof *to->shift);
    memcpy(to->cells, from->cells, s->count * sizeof *to->cells);
    to->total = from->total;
}

/* A higher rate hastens the rounds, but makes each harder and costs the potentials digits. */
static void adapt_rate(passes *s, bool slow)
{
    if (s->at.error > fmax(INEXACT * s->at.moved, NEAR_ROUNDING * s->rounding))
        s->rate = fmax(s->first_rate, s->rate / 2);
    else if (slow)
        s->rate = fmin(GROWTH * s->rate, MOST_GROWTH * s->first_rate);
}

/* The weights may need a far higher rate than the witness, which its rounding then spoils. So the
 * best witness and the best bound are taken from different rounds. */
static margent_error iterate(passes *s, outcome *best, bool *solved)
{
    mg_bracket *b = s->bracket;
    outcome o = {0};
    double bound = 0, to_halve = INFINITY, cost_to_halve = INFINITY, last_unrest = INFINITY;
    bool rested = false;
    for (int idle = 0; idle < IDLE_ROUNDS && !must_end(s); idle++) {
        MG_TRY(solve_round(s, o.cost));
        MG_TRY(end_round(s, &o));
        bool rising = o.bound > bound + SOLVED * o.cost;
        bound = fmax(bound, o.bound);
        double rounding = NEAR_ROUNDING * s->rounding;
        bool still = s->at.error <= rounding && s->at.moved <= fmax(STILL * o.changes, rounding);
        bool met = mg_max_error(b->targets, s->last.cells) <= b->grain ||
                   (still && o.cost <= b->negligible);
        if (met || !rested || o.witness_cost < best->witness_cost) {
            copy_witness(s, &s->last, &s->kept);
            *best = o;
            rested = still;
        }
        double gap = best->lagrangian - bound - best->noise;
        b->shortfall = gap > 0 && !met ? fmin(1, gap / best->cost) : 0;
        *solved = met || (rested && b->shortfall <= NEARLY_SOLVED);
        bool polished = s->at.error <= s->rounding || s->at.error > INEXACT * s->at.moved;
        bool enough = idle >= IDLE_ROUNDS / 2 ||
                      (polished && !rising && b->shortfall <= SOLVED && best->sharp);
        if (met || (*solved && enough) || mg_bracket_progress(b)) break;
        double unrest = b->shortfall + s->at.moved / fmax(o.changes, rounding);
        adapt_rate(s, !*solved && unrest > last_unrest / 10);
        last_unrest = unrest;
        if (!*solved && idle >= SLOW_ROUNDS && s->effort < MOST_EFFORT) s->effort *= 2;
        if (halves(unrest, &to_halve)) idle = 0;
        if (halves(o.cost, &cost_to_halve)) idle = 0;
    }
    if (rested) copy_witness(s, &s->kept, &s->last);
    return MARGENT_OK;
}

/* Large potentials leave the cells a few digits short. A listed space can take the witness for its
 * measure, and the optimum is then found again from potentials of 0, at the gentlest rate. */
static margent_error refine(passes *s, outcome *o)
{
    mg_bracket *b = s->bracket;
    double leap = 0;
    MG_TRY(mg_space_witness(b->ctx, &s->space, s->oracle, s->last.shift, NULL, &s->refined));
    mg_rows_drop_empty(&s->refined);
    s->space = (mg_space){.records = &s->refined};
    MG_TRY(mg_oracle_open(b->ctx, b->layout, &s->space, MARGENT_INFERENCE_AUTO, &s->oracle));
    memcpy(s->folded, s->last.shift, s->count * sizeof *s->folded);
    memset(s->last.shift, 0, s->count * sizeof *s->last.shift);
    for (size_t c = 0; c < s->count; c++) s->penalties[c].centre = s->last.cells[c];
    s->last.ln_z = 0;
    s->rate = s->first_rate;
    s->lbfgs.count = 0;
    MG_TRY(start_round(s, &leap));
    MG_TRY(descend(s, 0));
    return end_round(s, o);
}

/* Takes a constant from each plain table: the value of its unknown cells, or else the mean. */
static void level_tables(const passes *s, double *values)
{
    const mg_layout *layout = s->bracket->layout;
    for (int t = 0; t < layout->table_count; t++) {
        if (mg_is_derived(layout, t)) continue;
        size_t first = layout->tables[t].first_cell, cells = layout->tables[t].cell_count;
        double level = mg_dot(cells, values + first, s->last.cells + first) / s->last.total;
        for (size_t c = first; c < first + cells; c++)
            if (!mg_is_known(s->bracket->targets, c)) level = values[c];
        for (size_t c = first; c < first + cells; c++) values[c] -= level;
    }
}

/* The witness is already the fit of its own cells. They often lie on many faces at once, which a
 * fit that starts afresh cannot reach without a Hessian. Its potentials are mostly a large multiple
 * of the certificate, which would cost the fit's proof its digits, and is halved while it may be.
 */
static margent_error leave_potentials(passes *s)
{
    const mg_bracket *b = s->bracket;
    MG_TRY(mg_doubles(b->ctx, s->count, &b->proof->multipliers));
    double *theta = b->proof->multipliers, *face = s->direction, along = 0, squares = 0, ln_z;
    for (size_t c = 0; c < s->count; c++) theta[c] = s->folded[c] + s->last.shift[c];
    level_tables(s, theta);
    if (!b->proof->certificate) return MARGENT_OK;
    memcpy(face, b->proof->certificate, s->count * sizeof *face);
    level_tables(s, face);
    for (size_t c = 0; c < s->count; c++) {
        along += fabs(s->last.cells[c]) * face[c] * theta[c];
        squares += fabs(s->last.cells[c]) * face[c] * face[c];
    }
    for (int halvings = 1; halvings <= MOST_HALVINGS && squares > 0; halvings++) {
        double cut = ldexp(along / squares, -halvings), moved = 0;
        for (size_t c = 0; c < s->count; c++) s->theta[c] = theta[c] - cut * face[c];
        MG_TRY(mg_partition(b->ctx, b->oracle, s->theta, &ln_z, s->trial.cells));
        for (size_t c = 0; c < s->count; c++)
            moved += fabs(s->trial.cells[c] * s->last.total - s->last.cells[c]);
        if (!(moved <= STILL)) break;
        memcpy(theta, s->theta, s->count * sizeof *theta);
    }
    return MARGENT_OK;
}

static margent_error offer(passes *s)
{
    mg_bracket *b = s->bracket;
    mg_proof witness = {.total = s->last.total};
    margent_error err = mg_space_witness(b->ctx, &s->space, s->oracle, s->last.shift,
                                         &witness.network, &witness.rows);
    mg_rows_drop_empty(&witness.rows);
    if (!err) mg_offer_witness(b, &witness, s->last.cells);
    mg_proof_free(&witness);
    return !err && b->took_latest && mg_space_is_listed(&s->space) ? leave_potentials(s) : err;
}

static double *new_cells(passes *s)
{
    return MG_NEW(&s->pool, double, s->count);
}

static margent_error run(passes *s, bool *solved)
{
    mg_bracket *b = s->bracket;
    s->penalties = MG_NEW(&s->pool, mg_penalty, s->count);
    s->weights = new_cells(s);
    s->start = new_cells(s);
    s->theta = new_cells(s);
    s->folded = new_cells(s);
    s->direction = new_cells(s);
    s->last = (point){.shift = new_cells(s), .cells = new_cells(s), .total = 1};
    s->kept = (point){.shift = new_cells(s), .cells = new_cells(s)};
    s->at = (point){.shift = new_cells(s), .cells = new_cells(s), .gradient = new_cells(s)};
    s->trial = (point){.shift = new_cells(s), .cells = new_cells(s), .gradient = new_cells(s)};
    s->lbfgs = mg_lbfgs_new(s->count, REMEMBERED_STEPS, &s->pool);
    MG_TRY(mg_pool_check(b->ctx, &s->pool));
    MG_TRY(mg_partition(b->ctx, s->oracle, s->last.shift, &s->last.ln_z, s->last.cells));
    if (!isfinite(s->last.ln_z)) return MARGENT_OK;
    for (size_t c = 0; c < s->count; c++) {
        s->penalties[c] = b->penalties[c];
        s->penalties[c].centre = mg_nearest(b->penalties[c].ends, s->last.cells[c]);
    }
    /* At this rate, a change as large as a usual cell has a potential of 1. */
    s->rate = s->first_rate =
        b->norm == MARGENT_NORM_L1 ? 1 : (double)s->count / b->layout->table_count;
    outcome best = {0};
    MG_TRY(iterate(s, &best, solved));
    if (*solved && mg_space_is_listed(&s->space) && (best.rounding > b->grain || !best.sharp))
        MG_TRY(refine(s, &best));
    MG_TRY(offer(s));
    *solved = *solved && (best.sharp || (b->took_latest && mg_keeps_held_cells(b)));
    return MARGENT_OK;
}

margent_error mg_repair_by_passes(mg_bracket *bracket, double most_work, bool *solved)
{
    passes s = {.bracket = bracket,
                .space = bracket->targets->space,
                .oracle = bracket->oracle,
                .count = bracket->layout->cell_count,
                .work_left = most_work,
                .effort = 1};
    *solved = false;
    margent_error err = mg_unless_stopped(run(&s, solved));
    if (s.oracle != bracket->oracle) mg_oracle_free(s.oracle);
    mg_rows_free(&s.refined);
    mg_pool_free(&s.pool);
    return err;
}
