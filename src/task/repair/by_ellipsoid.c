/* The paper's algorithm. The ellipsoid method solves (D-close), with a MAP computation as its
 * separation oracle; the primal program is then solved over the assignments that the cuts named. */
#include <math.h>

#include "numeric/ellipsoid.h"
#include "space/records/rows.h"
#include "task/repair/routes.h"

/* Values are scaled so that their rounding is what the ellipsoid takes it for. */
static const double VALUE_SCALE = 100, GAP = 1e-12;
enum { FIRST_MERGE = 1024, CUTS_PER_REPORT = 256 };

/* A coordinate is a known cell's weight, scaled so that some optimum has it within [-1, 1]. */
typedef struct dual {
    mg_bracket *bracket;
    int dimension;
    size_t *cell;
    double *scale;
    double *weights, *slopes; /* per cell */
    mg_best best;
    mg_rows named;
    size_t next_merge;
} dual;

/* A weight also keeps away from an open end. */
static bool cut_by_box(const dual *d, const double *point, mg_cut *cut)
{
    int worst = -1;
    cut->value = 0;
    for (int i = 0; i < d->dimension; i++) {
        bool usable = mg_usable_weight(d->bracket->penalties[d->cell[i]].ends, point[i]) != 0;
        if (fabs(point[i]) - usable > cut->value) cut->value = fabs(point[worst = i]) - usable;
    }
    if (worst < 0) return false;
    for (int i = 0; i < d->dimension; i++) cut->normal[i] = i == worst ? copysign(1, point[i]) : 0;
    cut->kind = MG_CUT_CONSTRAINT;
    return true;
}

static margent_error note_assignment(dual *d)
{
    MG_TRY(mg_rows_add(d->bracket->ctx, &d->named, d->best.assignment, 1));
    if (d->named.count < d->next_merge) return MARGENT_OK;
    MG_TRY(mg_rows_merge(d->bracket->ctx, &d->named, NULL));
    d->next_merge = FIRST_MERGE + 2 * d->named.count;
    return MARGENT_OK;
}

/* The function is what the space can reach, less the conjugates of the penalties. */
static void cut_by_value(const dual *d, mg_cut *cut)
{
    double value = 0, total = mg_best_total(d->bracket->targets, d->best.bound);
    for (int i = 0; i < d->dimension; i++) {
        size_t c = d->cell[i];
        mg_conjugate at = mg_conjugate_of(&d->bracket->penalties[c], d->weights[c]);
        value += d->weights[c] * total * d->slopes[c] - at.claim;
        cut->normal[i] = VALUE_SCALE * d->scale[i] * (total * d->slopes[c] - at.z);
    }
    cut->kind = MG_CUT_OBJECTIVE;
    cut->value = VALUE_SCALE * value;
}

static margent_error separate(void *user, const double *point, const mg_ellipsoid_bounds *bounds,
                              mg_cut *cut)
{
    dual *d = user;
    mg_bracket *bracket = d->bracket;
    if (cut_by_box(d, point, cut)) return MARGENT_OK;
    for (int i = 0; i < d->dimension; i++) d->weights[d->cell[i]] = d->scale[i] * point[i];
    MG_TRY(mg_extreme_point(bracket->ctx, bracket->oracle, d->weights, &d->best, d->slopes));
    cut->kind = MG_CUT_DONE;
    if (isinf(d->best.score)) return MARGENT_OK;
    MG_TRY(note_assignment(d));
    MG_TRY(mg_offer_weights(bracket, d->weights, d->best.bound));
    if (bounds->cuts % CUTS_PER_REPORT || !mg_bracket_progress(bracket)) cut_by_value(d, cut);
    return MARGENT_OK;
}

static margent_error solve_dual(dual *d, double *point)
{
    const mg_bracket *bracket = d->bracket;
    for (size_t c = 0; c < bracket->layout->cell_count; c++) {
        mg_penalty penalty = bracket->penalties[c];
        if (!mg_is_known(bracket->targets, c)) continue;
        double most_change = fabs(mg_nearest(penalty.ends, 0)) + mg_totals(bracket->targets).high;
        d->cell[d->dimension] = c;
        d->scale[d->dimension++] = penalty.slope + penalty.curvature * most_change;
    }
    double radius = sqrt(d->dimension) + 1;
    mg_ellipsoid_problem problem = {d->dimension, radius, radius, GAP, separate, d};
    mg_ellipsoid_bounds bounds;
    MG_TRY(mg_ellipsoid_minimise(bracket->ctx, &problem, point, &bounds));
    return mg_rows_merge(bracket->ctx, &d->named, NULL);
}

/* The same repair in the space of the named assignments. Bounded weights need all their records. */
static margent_error solve_reduced(mg_bracket *bracket, const mg_rows *named)
{
    if (mg_has_bounded_weights(bracket)) return mg_repair_on_records(bracket);
    mg_bracket reduced = *bracket;
    mg_proof proof = {0};
    mg_rows columns = {.width = named->width};
    mg_pool pool = {0};
    margent_error err = MARGENT_OK;
    reduced.oracle = NULL;
    MG_CHECK(mg_bracket_restart(&reduced, &pool, &proof));
    MG_CHECK(mg_rows_oracle_new(bracket->ctx, bracket->layout, &(mg_space){.records = named},
                                &reduced.oracle));
    MG_CHECK(mg_repair_by_columns(&reduced, &columns));
    for (size_t r = 0; r < proof.rows.count; r++) proof.rows.weight[r] *= mg_proof_total(&proof);
    MG_CHECK(mg_offer_rows(bracket, &proof.rows));
    if (proof.certificate) err = mg_try_weights(bracket, proof.certificate);
done:
    mg_oracle_free(reduced.oracle);
    mg_rows_free(&columns);
    mg_proof_free(&proof);
    mg_pool_free(&pool);
    return err;
}

margent_error mg_repair_by_ellipsoid(mg_bracket *bracket)
{
    size_t count = bracket->layout->cell_count;
    int width = bracket->layout->variable_count;
    mg_pool pool = {0};
    dual d = {.bracket = bracket,
              .cell = MG_NEW(&pool, size_t, count),
              .scale = MG_NEW(&pool, double, count),
              .weights = MG_NEW(&pool, double, count),
              .slopes = MG_NEW(&pool, double, count),
              .best.assignment = MG_NEW(&pool, int, (size_t)width),
              .named.width = width};
    double *point = MG_NEW(&pool, double, count);
    margent_error err = mg_pool_check(bracket->ctx, &pool);
    if (!err) err = solve_dual(&d, point);
    if (!err && d.named.count) err = solve_reduced(bracket, &d.named);
    mg_rows_free(&d.named);
    mg_pool_free(&pool);
    return err;
}
