/* Each range is closed from both sides: arithmetic and the duals of a linear program say what no
 * distribution can pass, and every solution of that program shows what one attains, for all cells
 * at once. */
#include "task/bounds/bounds.h"

#include <math.h>
#include <stdlib.h>

#include "base/incidence.h"
#include "task/bounds/program.h"

static const double CLOSED = 1e-12;
static const double NO_WEIGHT = 1e-14; /* a dual this small is rounding */

typedef struct ranges {
    size_t count;
    double *low, *high;   /* proved */
    double *least, *most; /* attained */
    double *cells;
    const mg_targets *targets;
    double *weights;     /* per cell of the margins; 0 between uses */
    mg_end_proof **last; /* where the next proof is linked */
    mg_pool *pool;       /* of the proofs */
    double closed;       /* sides that agree this well need no more work */
} ranges;

/* What one table says through the variables that it shares with the cross-classification. */
static margent_error apply_table(margent_context *ctx, const mg_targets *targets, int table,
                                 const margent_options *options, ranges *r)
{
    const mg_layout *layout = targets->layout;
    const mg_table *shape = &layout->tables[table];
    mg_pool pool = {0};
    int *shared = MG_NEW(&pool, int, options->over_count);
    int arity =
        shared ? mg_shared_variables(layout, table, options->over, options->over_count, shared) : 0;
    size_t groups = (size_t)mg_scope_cells(layout->states, shared, arity);
    int *from_table = MG_NEW(&pool, int, arity ? shape->cell_count : 0);
    int *from_over = MG_NEW(&pool, int, arity ? r->count : 0);
    double *known = MG_NEW(&pool, double, groups);
    bool *open = MG_NEW(&pool, bool, groups), complete;
    margent_error err = mg_pool_check(ctx, &pool);
    if (err || !arity) goto done;
    mg_cell_map(layout->states, mg_scope(layout, table), shape->arity, shared, arity, from_table);
    mg_cell_map(layout->states, options->over, options->over_count, shared, arity, from_over);
    for (size_t c = 0; c < shape->cell_count; c++) {
        double p = targets->p[shape->first_cell + c];
        open[from_table[c]] |= isnan(p);
        known[from_table[c]] += fmax(p, 0);
    }
    double rest = fmax(0, 1 - mg_table_sum(targets, table, &complete));
    for (size_t c = 0; c < r->count; c++) {
        int group = from_over[c];
        r->high[c] = fmin(r->high[c], known[group] + (open[group] ? rest : 0));
        if (arity == options->over_count) r->low[c] = fmax(r->low[c], known[group]);
    }
done:
    mg_pool_free(&pool);
    return err;
}

margent_error mg_bounds_by_arithmetic(margent_context *ctx, const mg_targets *targets,
                                      const margent_options *options, double *low, double *high)
{
    double cells = mg_scope_cells(targets->layout->states, options->over, options->over_count);
    ranges r = {.count = (size_t)cells, .low = low, .high = high};
    for (size_t c = 0; c < r.count; c++) {
        low[c] = 0;
        high[c] = 1;
    }
    for (int t = 0; t < targets->layout->table_count; t++)
        MG_TRY(apply_table(ctx, targets, t, options, &r));
    return MARGENT_OK;
}

static margent_error record_proof(margent_context *ctx, const mg_range_program *program,
                                  size_t cell, double sign, ranges *r)
{
    size_t cells = r->targets->layout->cell_count, count = 0;
    mg_range_program_weights(program, r->targets, r->weights);
    for (size_t c = 0; c < cells; c++) count += fabs(r->weights[c]) > NO_WEIGHT;
    mg_end_proof proof = {.cell = cell,
                          .sign = sign,
                          .places = MG_NEW(r->pool, size_t, count),
                          .weights = MG_NEW(r->pool, double, count)};
    MG_TRY(mg_pool_check(ctx, r->pool));
    for (size_t c = 0; c < cells; c++) {
        if (fabs(r->weights[c]) > NO_WEIGHT) {
            proof.places[proof.count] = c;
            proof.weights[proof.count++] = r->weights[c];
        }
        r->weights[c] = 0;
    }
    *r->last = MG_COPY(r->pool, mg_end_proof, &proof, 1);
    MG_TRY(mg_pool_check(ctx, r->pool));
    r->last = &(*r->last)->next;
    return MARGENT_OK;
}

static void record_solution(const mg_range_program *program, ranges *r)
{
    if (!mg_range_program_cells(program, r->cells)) return;
    for (size_t c = 0; c < r->count; c++) {
        r->least[c] = fmin(r->least[c], r->cells[c]);
        r->most[c] = fmax(r->most[c], r->cells[c]);
    }
}

static bool is_open(const ranges *r, size_t cell, double sign, double slack)
{
    if (r->high[cell] - r->low[cell] <= slack) return false;
    return (sign > 0 ? r->least[cell] - r->low[cell] : r->high[cell] - r->most[cell]) > slack;
}

static size_t count_open(const ranges *r, double slack)
{
    size_t open = 0;
    for (size_t c = 0; c < r->count; c++)
        open += (size_t)is_open(r, c, 1, slack) + (size_t)is_open(r, c, -1, slack);
    return open;
}

/* The maxima come first, because their solutions show most of the minima to be 0. */
static margent_error close_ranges(margent_context *ctx, mg_range_program *program, ranges *r)
{
    record_solution(program, r);
    for (size_t step = 0; step < 2 * r->count; step++) {
        size_t cell = step % r->count;
        double sign = step < r->count ? -1 : 1, *side = sign > 0 ? r->low : r->high;
        if (!is_open(r, cell, sign, r->closed)) continue;
        if (mg_progress(ctx, "bounds", (double)step, 2 * (double)r->count, NAN)) break;
        double proved = sign * side[cell];
        MG_TRY(mg_range_program_minimise(program, cell, sign, &proved));
        if (proved > sign * side[cell]) MG_TRY(record_proof(ctx, program, cell, sign, r));
        side[cell] = sign * proved;
        record_solution(program, r);
    }
    return MARGENT_OK;
}

static margent_error solve_programs(margent_context *ctx, const mg_targets *targets,
                                    const margent_options *options, ranges *r)
{
    margent_error err = MARGENT_OK;
    mg_blocks blocks = {0};
    mg_range_program *program = NULL;
    bool found;
    MG_CHECK(mg_blocks_build(ctx, targets, options->over, options->over_count, &blocks));
    MG_CHECK(mg_range_program_new(ctx, &blocks, &targets->space, &program));
    MG_CHECK(mg_range_program_start(program, options->tolerance, &found));
    if (found) MG_CHECK(close_ranges(ctx, program, r));
done:
    mg_range_program_free(program);
    mg_blocks_free(&blocks);
    return err;
}

margent_error mg_bounds(margent_context *ctx, const mg_targets *targets,
                        const margent_options *options, mg_pool *pool, mg_ranges *found)
{
    margent_error err = MARGENT_OK;
    mg_pool scratch = {0};
    size_t count =
        (size_t)mg_scope_cells(targets->layout->states, options->over, options->over_count);
    double *low = MG_NEW(pool, double, count), *high = MG_NEW(pool, double, count);
    MG_TRY(mg_pool_check(ctx, pool));
    *found = (mg_ranges){.low = low, .high = high};
    ranges r = {.count = count,
                .closed = fmin(CLOSED, options->tolerance / 2),
                .low = low,
                .high = high,
                .least = MG_NEW(&scratch, double, count),
                .most = MG_NEW(&scratch, double, count),
                .cells = MG_NEW(&scratch, double, count),
                .targets = targets,
                .weights = MG_NEW(&scratch, double, targets->layout->cell_count),
                .last = &found->proofs,
                .pool = pool};
    MG_CHECK(mg_pool_check(ctx, &scratch));
    for (size_t c = 0; c < count; c++) {
        r.least[c] = INFINITY;
        r.most[c] = -INFINITY;
    }
    MG_CHECK(mg_bounds_by_arithmetic(ctx, targets, options, low, high));
    if (count_open(&r, r.closed)) MG_CHECK(solve_programs(ctx, targets, options, &r));
    found->sharp = !count_open(&r, options->tolerance);
    for (size_t c = 0; c < count; c++) { /* rounding must not show as mass, or cross the sides */
        if (high[c] < 1e-15) high[c] = 0;
        if (low[c] < 1e-15) low[c] = 0;
        low[c] = fmin(low[c], high[c]);
    }
done:
    mg_pool_free(&scratch);
    return err;
}
