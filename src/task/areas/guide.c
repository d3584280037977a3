#include "task/areas/guide.h"

#include <string.h>

#include "space/witness.h"
#include "task/areas/join.h"
#include "task/fit/descent.h"
#include "task/repair/repair.h"
#include "task/rounding.h"

/* Under a ridge a cell misses by its potential times the ridge times its softness, in people. */
static const double FIRST_RIDGE = 1, FALL = 10;
enum { RIDGES = 4, MOST_STEPS = 2000 };
static const double LEAST_SOFTNESS = 1e-2, HELD_SOFTNESS = 1e-4;
static const double ROUGH_ERROR = 0.5, FINE_ERROR = 4e-3; /* in people */
/* A cell that can only just be met has a potential of about the logarithm of the last ridge, and
 * one that cannot be met its reciprocal. */
static const double STRAINED = 15;
static const double FAR = 1e9;

bool mg_can_guide(const margent_problem *problem)
{
    return mg_is_joint(problem) && problem->distinct.count && !problem->ranges &&
           !mg_has_centres(problem);
}

static void set_ridge(const mg_targets *targets, double ridge, mg_penalty *penalties)
{
    size_t cells = targets->layout->cell_count;
    double largest = 0;
    for (size_t c = 0; c < cells; c++)
        if (mg_is_known(targets, c)) largest = fmax(largest, targets->sigma[c]);
    for (size_t c = 0; c < cells; c++) {
        double sigma = targets->sigma[c], p = isnan(targets->p[c]) ? 0 : targets->p[c];
        double softness = sigma > 0 ? fmax(LEAST_SOFTNESS, sigma / largest) : HELD_SOFTNESS;
        penalties[c] = (mg_penalty){{p, p}, .curvature = 1 / (ridge * softness), .centre = p};
    }
}

/* Newton's method under a falling ridge. The targets of the dual only say which cells are known:
 * with wide ranges, no cell is a hard zero and no conflict ends the descent. */
static margent_error fit_softly(const mg_inquiry *inquiry, double total, mg_pool *pool,
                                mg_hessian *hessian, mg_fitted *fitted)
{
    margent_context *ctx = inquiry->ctx;
    mg_targets wide = inquiry->targets;
    size_t cells = wide.layout->cell_count;
    mg_penalty *penalties = MG_NEW(pool, mg_penalty, cells);
    mg_range *ranges = MG_NEW(pool, mg_range, cells);
    double *unknown = MG_NEW(pool, double, cells);
    MG_TRY(mg_pool_check(ctx, pool));
    for (size_t c = 0; c < cells; c++) {
        ranges[c] = mg_is_known(&wide, c) ? (mg_range){-FAR, FAR} : MG_ANY_VALUE;
        unknown[c] = NAN;
    }
    wide.p = unknown;
    wide.ranges = ranges;
    mg_dual dual = {ctx,
                    &wide,
                    wide.layout,
                    inquiry->oracle,
                    .penalties = penalties,
                    .scale = {{1, 1}, INFINITY, .centre = 1}};
    mg_chain chain = {0};
    MG_TRY(mg_chain_build(ctx, &wide, pool, &chain));
    fitted->point = mg_point_new(&dual, pool);
    MG_TRY(mg_pool_check(ctx, pool));
    mg_descent descent = mg_descent_new(&dual, &chain, hessian, fitted, pool);
    MG_TRY(mg_pool_check(ctx, pool));
    for (int i = 0; i < RIDGES; i++) {
        mg_descent_end end;
        set_ridge(&inquiry->targets, FIRST_RIDGE / pow(FALL, i) / total, penalties);
        dual.tolerance = fmax(FINE_ERROR, ROUGH_ERROR / pow(FALL, i)) / total;
        MG_TRY(mg_point_evaluate(&dual, &fitted->point));
        mg_descent_restart(&descent);
        MG_TRY(mg_descend(&descent, MARGENT_METHOD_AUTO, MG_AIM_TOLERANCE, MOST_STEPS, &end));
    }
    return MARGENT_OK;
}

enum { IS_STRAINED = 1, IS_KEPT = 2 };

/* `marks` has a place for each level and zone. This is that of the area which a cell is of. */
static char *mark_of(const margent_problem *problem, char *marks, int table, size_t cell)
{
    const int *areas = problem->layout.states + mg_zone_variable(problem);
    int level = problem->tables[table].level;
    return marks + (size_t)level * (size_t)areas[0] +
           cell * (size_t)areas[level] / problem->layout.tables[table].cell_count;
}

/* Leaves in `p` the cells of each zone or area that has a strained one, and of all within it. False
 * if there are none. */
static bool keep_strained(const margent_problem *problem, const double *theta, char *marks,
                          double *p)
{
    const mg_layout *layout = &problem->layout;
    int zone = mg_zone_variable(problem), top = mg_tying_level(problem);
    bool any = false;
    /* Held totals take up the constant that strained zones add to all, so they get more room. */
    for (int t = 0; t < layout->table_count; t++)
        for (size_t i = 0, c = layout->tables[t].first_cell; i < layout->tables[t].cell_count;
             i++, c++)
            if (fabs(theta[c]) * (problem->sigma[c] > 0 ? 1 : HELD_SOFTNESS) > STRAINED)
                *mark_of(problem, marks, t, i) = IS_STRAINED;
    for (size_t r = 0; r < problem->distinct.count; r++) {
        bool within = false;
        for (int l = top; l >= 0; l--) {
            char *mark = marks + (size_t)l * (size_t)layout->states[zone] +
                         mg_row(&problem->distinct, r)[zone + l];
            any |= within |= *mark & IS_STRAINED;
            if (within) *mark |= IS_KEPT;
        }
    }
    for (int t = 0; t < layout->table_count; t++)
        for (size_t i = 0; i < layout->tables[t].cell_count; i++)
            if (!*mark_of(problem, marks, t, i)) p[layout->tables[t].first_cell + i] = NAN;
    return any;
}

/* The repair of some cells bounds that of all, and the cells that are met with ease add nothing. */
static margent_error bound_distance(mg_inquiry *inquiry, const margent_problem *problem,
                                    const double *theta, mg_pool *pool)
{
    mg_targets part = inquiry->targets;
    size_t cells = part.layout->cell_count;
    double *p = MG_COPY(pool, double, part.p, cells);
    size_t zones = (size_t)part.layout->states[mg_zone_variable(problem)];
    char *marks = MG_NEW(pool, char, ((size_t)problem->level_count * zones));
    MG_TRY(mg_pool_check(inquiry->ctx, pool));
    if (!keep_strained(problem, theta, marks, p)) return MARGENT_OK;
    part.p = p;
    margent_options options = inquiry->options;
    options.ties = MARGENT_TIES_ANY;
    mg_proof proof = {0};
    margent_error err = mg_repair(inquiry->ctx, &part, inquiry->oracle, &options, &proof);
    inquiry->proof.certificate = proof.certificate;
    proof.certificate = NULL;
    mg_proof_free(&proof);
    return err;
}

margent_error mg_guide(mg_inquiry *inquiry, const margent_problem *problem, double *cells)
{
    margent_context *ctx = inquiry->ctx;
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    mg_fitted fitted = {0};
    mg_hessian hessian = {.is_sparse = true};
    mg_proof *proof = &inquiry->proof;
    MG_CHECK(fit_softly(inquiry, problem->total, &pool, &hessian, &fitted));
    MG_CHECK(mg_space_witness(ctx, &inquiry->targets.space, inquiry->oracle, fitted.point.theta,
                              &proof->network, &proof->rows));
    mg_rows_drop_empty(&proof->rows);
    proof->method = fitted.method;
    memcpy(cells, fitted.point.marginals, problem->layout.cell_count * sizeof *cells);
    mg_keep_ranges(&inquiry->targets, cells);
    for (size_t c = 0; c < problem->layout.cell_count; c++)
        if (problem->sigma[c] == 0) cells[c] = problem->p[c];
    MG_CHECK(bound_distance(inquiry, problem, fitted.point.theta, &pool));
    inquiry->verdict = (mg_verdict){MARGENT_UNDECIDED, NAN, NAN, NAN, {0}};
    err = mg_examine_certificate(ctx, &inquiry->targets, inquiry->oracle, &inquiry->options,
                                 proof->certificate, &inquiry->verdict.certificate);
done:
    mg_hessian_free(&hessian);
    mg_fitted_free(&fitted);
    mg_pool_free(&pool);
    return err;
}
