#include "numeric/interior.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double NOISE = 2e-16;      /* in an equation among probabilities */
static const double DUAL_NOISE = 5e-16; /* in a reduced cost, per unit of the largest price */
static const double MOST_WEIGHT = 1e12, WEIGHT_FALL = 1e3, WEIGHT_RISE = 10;
static const double SHORT_STEP = 0.1; /* after one, the predictor's second-order term is unsure */
static const double LEAST_MARGIN = 1e-3, MOST_MARGIN = 0.05; /* of the way to the boundary */
static const double CLIMB = 1.5;                             /* of the objective in a step */
enum { MOST_CENTRINGS = 2, MOST_REFINEMENTS = 3, MOST_TRIES = 9, MOST_CLIMBING_STEPS = 100 };

void mg_qp_close_column(mg_qp *qp, mg_amount amount)
{
    mg_sparse *matrix = &qp->matrix;
    size_t column = (size_t)matrix->column_count;
    if (!matrix->err) matrix->err = MG_RESERVE(matrix->ctx, qp->amounts, qp->capacity, column + 1);
    if (!matrix->err) qp->amounts[column] = amount;
    qp->curved |= amount.curvature > 0;
    mg_sparse_close(matrix);
}

void mg_qp_close_box(mg_qp *qp, mg_amount amount, double room, double product)
{
    amount.z = product / amount.x;
    mg_qp_close_column(qp, amount);
    double rest = room - amount.x;
    if (isinf(room)) return;
    mg_qp_close_column(qp, (mg_amount){.x = rest, .z = product / rest, .is_rest = true});
}

void mg_qp_raise(mg_qp *qp, int column, double x)
{
    mg_amount *a = &qp->amounts[column], *other = a->is_rest ? a - 1 : NULL;
    if (column + 1 < qp->matrix.column_count && a[1].is_rest) other = a + 1;
    if (other) x = fmax(a->x, fmin(x, (a->x + other->x) / 2));
    if (other) other->x -= x - a->x;
    a->x = x;
}

void mg_qp_free(mg_qp *qp)
{
    mg_sparse_free(&qp->matrix);
    free(qp->amounts);
    qp->amounts = NULL;
    qp->capacity = 0;
}

static size_t columns_of(const mg_interior *s)
{
    return (size_t)s->qp->matrix.column_count;
}

static bool has_rest(const mg_interior *s, size_t j)
{
    return j + 1 < columns_of(s) && s->qp->amounts[j + 1].is_rest;
}

static mg_direction new_direction(mg_interior *s)
{
    return (mg_direction){.x = MG_NEW(&s->pool, double, columns_of(s)),
                          .y = MG_NEW(&s->pool, double, (size_t)s->qp->row_count),
                          .z = MG_NEW(&s->pool, double, columns_of(s))};
}

static margent_error allocate(mg_interior *solver)
{
    const mg_qp *qp = solver->qp;
    solver->weights = MG_NEW(&solver->pool, double, columns_of(solver));
    solver->wanted = MG_NEW(&solver->pool, double, columns_of(solver));
    solver->dual_error = MG_NEW(&solver->pool, double, columns_of(solver));
    solver->error = MG_NEW(&solver->pool, double, (size_t)qp->row_count);
    solver->scratch = MG_NEW(&solver->pool, double, (size_t)qp->row_count);
    solver->direction = new_direction(solver);
    solver->trial = new_direction(solver);
    return mg_pool_check(solver->ctx, &solver->pool);
}

margent_error mg_interior_open(margent_context *ctx, mg_qp *qp, double most_work,
                               mg_interior *solver)
{
    *solver = (mg_interior){.ctx = ctx, .qp = qp};
    MG_TRY(qp->matrix.err);
    MG_TRY(mg_normal_open(ctx, &qp->matrix, qp->row_count, most_work, &solver->normal));
    return solver->normal.shape.work > most_work ? MARGENT_OK : allocate(solver);
}

margent_error mg_interior_renew(mg_interior *solver)
{
    MG_TRY(solver->qp->matrix.err);
    mg_pool_free(&solver->pool);
    MG_TRY(mg_normal_renew(solver->ctx, &solver->normal));
    return allocate(solver);
}

void mg_interior_free(mg_interior *solver)
{
    mg_normal_free(&solver->normal);
    mg_pool_free(&solver->pool);
}

static double largest_of(int count, const double *values)
{
    double largest = 0;
    for (int i = 0; i < count; i++)
        if (!(fabs(values[i]) <= largest)) largest = isnan(values[i]) ? INFINITY : fabs(values[i]);
    return largest;
}

/* Knuth's two-sum: adds to a sum, and what rounding takes from it to its tail. */
static void add_exactly(double term, double *sum, double *tail)
{
    double before = *sum, taken = (*sum += term) - before;
    *tail += (before - (*sum - taken)) + (term - taken);
}

void mg_qp_add_to_b(mg_qp *qp, const mg_sparse *matrix, size_t column, double times)
{
    const mg_entry *end = mg_column_end(matrix, column);
    for (const mg_entry *e = mg_column_begin(matrix, column); e < end; e++)
        add_exactly(e->value * times, &qp->b[e->row], &qp->b_tail[e->row]);
}

/* b - A x in twice the working precision. Steps are corrections that are only as large as this
 * error, so the point can resolve changes that are far smaller than the probabilities. */
static void find_error(mg_interior *s)
{
    const mg_qp *qp = s->qp;
    double *tails = s->scratch;
    memcpy(s->error, qp->b, (size_t)qp->row_count * sizeof *s->error);
    memcpy(tails, qp->b_tail, (size_t)qp->row_count * sizeof *tails);
    for (size_t j = 0; j < columns_of(s); j++) {
        double x = qp->amounts[j].x, tail = qp->amounts[j].tail;
        const mg_entry *end = mg_column_end(&qp->matrix, j);
        for (const mg_entry *e = mg_column_begin(&qp->matrix, j); e < end; e++) {
            add_exactly(-e->value * x, &s->error[e->row], &tails[e->row]);
            tails[e->row] -= e->value * tail;
        }
    }
    for (int i = 0; i < qp->row_count; i++) s->error[i] += tails[i];
}

/* Dual errors that rounding explains count as none, or they would swamp the smallest z. */
static void measure(mg_interior *s)
{
    const mg_qp *qp = s->qp;
    find_error(s);
    s->price = largest_of(qp->row_count, qp->y);
    s->noise = DUAL_NOISE * s->price;
    s->gap = s->suboptimality = 0;
    s->objective = qp->offset;
    for (size_t j = 0; j < columns_of(s); j++) {
        const mg_amount *a = &qp->amounts[j];
        double error = a->cost + a->curvature * a->x - mg_column_dot(&qp->matrix, j, qp->y) - a->z;
        if (has_rest(s, j)) error += a[1].z;
        s->dual_error[j] = a->is_rest || fabs(error) <= s->noise + NOISE * a->z ? 0 : error;
        s->gap += a->x * a->z;
        s->suboptimality += fabs(a->x * s->dual_error[j]);
        s->objective += a->x * (a->cost + a->curvature * a->x / 2);
    }
    s->miss = largest_of(qp->row_count, s->error);
    s->suboptimality += s->gap + (s->miss > 3 * qp->grain ? s->miss * s->price : 0);
}

void mg_interior_start(mg_interior *solver)
{
    solver->signed_count = solver->steps = solver->idle_steps = 0;
    solver->cheapest = 0;
    for (size_t j = 0; j < columns_of(solver); j++) {
        const mg_amount *a = &solver->qp->amounts[j];
        solver->signed_count += !a->signless;
        if (a->cost > 0 && (solver->cheapest == 0 || a->cost < solver->cheapest))
            solver->cheapest = a->cost;
    }
    solver->stalled = false;
    solver->suboptimality_to_halve = INFINITY;
    solver->most_weight = MOST_WEIGHT;
    measure(solver);
}

/* What pushes x[j] up when y stands still. `wanted` is the change asked of x z. */
static double pull(const mg_interior *s, size_t j)
{
    const mg_amount *a = &s->qp->amounts[j];
    double down = has_rest(s, j) ? s->wanted[j + 1] / a[1].x : 0;
    return (a->signless ? 0 : s->wanted[j] / a->x) - down - s->dual_error[j];
}

/* Derives the change in z from that in x, and how far both may go. */
static void complete(const mg_interior *s, mg_direction *d)
{
    double primal = 1e-3, dual = 1e-3; /* reciprocals */
    for (size_t j = 0; j < columns_of(s); j++) {
        const mg_amount *a = &s->qp->amounts[j];
        if (a->signless) continue;
        if (a->is_rest) d->x[j] = -d->x[j - 1];
        d->z[j] = (s->wanted[j] - a->z * d->x[j]) / a->x;
        if (-d->x[j] > primal * a->x) primal = -d->x[j] / a->x;
        if (-d->z[j] > dual * a->z) dual = -d->z[j] / a->z;
    }
    d->primal = 1 / primal;
    d->dual = 1 / dual;
}

/* Leaves in `scratch` the error in A x = b after a full step, and returns its size. */
static double miss_after(const mg_interior *s, const mg_direction *d)
{
    memcpy(s->scratch, s->error, (size_t)s->qp->row_count * sizeof *s->scratch);
    for (size_t j = 0; j < columns_of(s); j++)
        mg_column_add(&s->qp->matrix, j, -d->x[j], s->scratch);
    return largest_of(s->qp->row_count, s->scratch);
}

/* Changes y, and x with it, to remove the error in `scratch`. */
static void correct(const mg_interior *s, mg_direction *d)
{
    mg_normal_solve(&s->normal, s->scratch);
    for (int i = 0; i < s->qp->row_count; i++) d->y[i] += s->scratch[i];
    for (size_t j = 0; j < columns_of(s); j++)
        d->x[j] += s->weights[j] * mg_column_dot(&s->qp->matrix, j, s->scratch);
}

static void find_direction(const mg_interior *s, mg_direction *d)
{
    memset(d->y, 0, (size_t)s->qp->row_count * sizeof *d->y);
    for (size_t j = 0; j < columns_of(s); j++) d->x[j] = s->weights[j] * pull(s, j);
    miss_after(s, d);
    correct(s, d);
    complete(s, d);
}

static double product_after(const mg_interior *s, size_t j, double primal, double dual)
{
    const mg_amount *a = &s->qp->amounts[j];
    return (a->x + primal * s->direction.x[j]) * (a->z + dual * s->direction.z[j]);
}

/* A step straight to the optimum shows how much of the gap this one can hope to close. */
static double predict(mg_interior *s, double least_gap)
{
    const mg_amount *amounts = s->qp->amounts;
    mg_direction *d = &s->direction;
    for (size_t j = 0; j < columns_of(s); j++) s->wanted[j] = -amounts[j].x * amounts[j].z;
    find_direction(s, d);
    double gap = 0, primal = fmin(1, d->primal), dual = fmin(1, d->dual);
    for (size_t j = 0; j < columns_of(s); j++) gap += product_after(s, j, primal, dual);
    double share = fmin(1, gap / s->gap);
    double target = fmax(share * share * share * s->gap, least_gap) / s->signed_count;
    double trust = fmin(primal, dual) < SHORT_STEP ? primal * dual : 1;
    for (size_t j = 0; j < columns_of(s); j++) s->wanted[j] += target - trust * d->x[j] * d->z[j];
    return target;
}

static double progress_of(const mg_direction *d)
{
    return fmin(1, d->primal) * fmin(1, d->dual);
}

/* Asks the products that a longer step would leave far from the target to come nearer. */
static bool centre(mg_interior *s, double target)
{
    double primal = fmin(1, 1.3 * s->direction.primal + 0.2);
    double dual = fmin(1, 1.3 * s->direction.dual + 0.2);
    for (size_t j = 0; j < columns_of(s); j++) {
        double product = product_after(s, j, primal, dual);
        if (product < 0.1 * target) s->wanted[j] += 0.1 * target - product;
        if (product > 10 * target) s->wanted[j] += fmax(10 * target - product, -10 * target);
    }
    find_direction(s, &s->trial);
    if (progress_of(&s->trial) <= progress_of(&s->direction)) return false;
    mg_direction worse = s->direction;
    s->direction = s->trial;
    s->trial = worse;
    return true;
}

/* Iterative refinement. Returns the error that a full step leaves in A x = b. */
static double refine(mg_interior *s, double allowed)
{
    mg_direction *d = &s->direction;
    double miss = miss_after(s, d), before = INFINITY;
    for (int round = 0; round < MOST_REFINEMENTS; round++) {
        if (miss <= allowed / 30 || miss > before / 2) break;
        for (size_t j = 0; j < columns_of(s); j++) {
            const mg_amount *a = &s->qp->amounts[j];
            s->wanted[j] = a->x * d->z[j] + a->z * d->x[j];
        }
        correct(s, d);
        complete(s, d);
        before = miss;
        miss = miss_after(s, d);
    }
    return miss;
}

static void advance(mg_interior *s, double primal, double dual)
{
    const mg_direction *d = &s->direction;
    for (size_t j = 0; j < columns_of(s); j++) {
        mg_amount *a = &s->qp->amounts[j];
        double tail = a->tail;
        a->tail = 0;
        add_exactly(primal * d->x[j], &a->x, &a->tail);
        add_exactly(tail, &a->x, &a->tail);
        a->z += dual * d->z[j];
    }
    for (int i = 0; i < s->qp->row_count; i++) s->qp->y[i] += dual * d->y[i];
}

/* Capping the weights is a proximal term: it holds x back, and leaves the optimum where it is.
 * A column with neither a bound nor a curvature is held back as much as a probability of 1. */
static double set_weights(mg_interior *s)
{
    double largest = 0, drag = 1 / s->most_weight;
    for (size_t j = 0; j < columns_of(s); j++) {
        const mg_amount *a = &s->qp->amounts[j];
        double barrier = !a->signless       ? a->z / a->x
                         : a->curvature > 0 ? 0
                                            : s->gap / s->signed_count;
        if (has_rest(s, j)) barrier += a[1].z / a[1].x;
        s->weights[j] = a->is_rest ? 0 : 1 / (a->curvature + barrier + drag);
        if (s->weights[j] > largest) largest = s->weights[j];
    }
    return largest;
}

/* False if rounding keeps the direction from satisfying the equations. */
static bool aim(mg_interior *s, double least_gap, double *target)
{
    *target = predict(s, least_gap);
    find_direction(s, &s->direction);
    for (int round = 0; round < MOST_CENTRINGS && progress_of(&s->direction) < 0.8; round++)
        if (!centre(s, *target)) break;
    double harmless = fmin(1e-6, 1e-2 * s->gap / fmax(s->price, s->cheapest));
    double allowed = fmax(s->qp->grain, fmax(s->miss / 10, harmless));
    return refine(s, allowed) <= allowed;
}

void mg_interior_step(mg_interior *s, double least_gap)
{
    double target = 0;
    for (int tries = 1;; tries++) {
        double largest = set_weights(s);
        s->stalled = tries > MOST_TRIES || !mg_normal_factor(s->ctx, &s->normal, s->weights);
        if (s->stalled) return;
        if (aim(s, least_gap, &target)) break;
        s->most_weight = largest / WEIGHT_FALL;
    }
    s->most_weight = fmin(MOST_WEIGHT, s->most_weight * WEIGHT_RISE);
    double keep = 1 - fmax(LEAST_MARGIN, fmin(MOST_MARGIN, target * s->signed_count / s->gap));
    double primal = fmin(1, keep * s->direction.primal), dual = fmin(1, keep * s->direction.dual);
    if (s->qp->curved) primal = dual = fmin(primal, dual);
    double before = s->suboptimality, objective = s->objective;
    advance(s, primal, dual);
    measure(s);
    s->steps++;
    s->idle_steps++;
    /* A point that spent its gap before it met the equations climbs back, and the suboptimality
     * that it had below the optimum is no mark to beat. */
    bool climbing = s->miss > 3 * s->qp->grain && s->steps < MOST_CLIMBING_STEPS && objective > 0 &&
                    s->objective > CLIMB * objective;
    if (climbing || s->suboptimality <= s->suboptimality_to_halve / 2) {
        s->suboptimality_to_halve = s->suboptimality;
        s->idle_steps = 0;
    }
    bool recovering = s->suboptimality < before / 2; /* from a step with a low cap */
    /* Steps that only stir the rounding end soon. */
    int patience = s->suboptimality_to_halve <= s->noise ? 3
                   : s->gap < 1e-3 * s->suboptimality    ? 12
                                                         : 30;
    s->stalled = !recovering && s->idle_steps >= patience;
}
