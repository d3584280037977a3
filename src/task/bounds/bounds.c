/* Each range is closed from both sides: arithmetic and the duals of a linear program say what no
 * distribution can pass, and every solution of that program shows what one attains, for all cells
 * of a table at once. Where the program is a circulation, flows solve it. */
#include "task/bounds/bounds.h"

#include "base/stop.h"
#include "network/lookup.h"
#include "task/bounds/flow.h"
#include "task/bounds/program.h"
#include "task/bounds/whole.h"

static const double CLOSED = 1e-12;
static const double NO_WEIGHT = 1e-14; /* a dual this small is rounding */
static const double NO_MASS = 1e-15;

typedef struct ranges {
    margent_context *ctx;
    mg_asked asked;
    mg_ranges *found;     /* proved */
    double *least, *most; /* attained */
    double *cells;
    mg_end_proof proof;  /* the latest, with room for all cells */
    mg_end_proof **last; /* where the next is linked */
    mg_pool *pool;       /* of the proofs */
    double tolerance;
    double closed; /* sides that agree this well need no more work */
} ranges;

static double *end_of(const ranges *r, size_t cell, double sign)
{
    return sign > 0 ? &r->found->low[cell] : &r->found->high[cell];
}

/* Moves an end to what the latest proof shows. */
static margent_error keep_proof(ranges *r, double proved)
{
    mg_end_proof kept = r->proof;
    *end_of(r, kept.cell, kept.sign) = kept.sign * proved;
    kept.places = MG_COPY(r->pool, size_t, kept.places, kept.count);
    kept.weights = MG_COPY(r->pool, double, kept.weights, kept.count);
    *r->last = MG_COPY(r->pool, mg_end_proof, &kept, 1);
    MG_TRY(mg_pool_check(r->ctx, r->pool));
    r->last = &(*r->last)->next;
    return MARGENT_OK;
}

static bool is_open(const ranges *r, size_t cell, double sign, double slack)
{
    double low = r->found->low[cell], high = r->found->high[cell];
    if (high - low <= slack) return false;
    return (sign > 0 ? r->least[cell] - low : high - r->most[cell]) > slack;
}

static bool any_open(const ranges *r, size_t first, size_t count, double slack)
{
    for (size_t c = first; c < first + count; c++)
        if (is_open(r, c, 1, slack) || is_open(r, c, -1, slack)) return true;
    return false;
}

/* Sets the cell and the sign of the next proof, and says whether that end needs one. The maxima
 * come first, because their solutions show most of the minima to be 0. */
static bool aim(ranges *r, size_t first, size_t count, size_t step)
{
    r->proof.cell = first + (step < count ? step : step - count);
    r->proof.sign = step < count ? -1 : 1;
    return is_open(r, r->proof.cell, r->proof.sign, r->closed) &&
           !mg_progress(r->ctx, "bounds", (double)step, 2 * (double)count, NAN);
}

static margent_error close_by_flows(ranges *r, mg_flow *flow)
{
    for (size_t step = 0; step < 2 * r->asked.count; step++) {
        if (!aim(r, 0, r->asked.count, step)) continue;
        size_t cell = r->proof.cell;
        double sign = r->proof.sign;
        double least = mg_flow_minimise(flow, r->asked.first + cell, &r->proof);
        if (least > sign * *end_of(r, cell, sign) + NO_MASS) MG_TRY(keep_proof(r, least));
        (sign > 0 ? r->least : r->most)[cell] = sign * least;
    }
    return MARGENT_OK;
}

static void take_weights(ranges *r, const mg_range_program *program)
{
    mg_end_proof *proof = &r->proof;
    mg_range_program_weights(program, &r->asked.targets, proof->weights);
    proof->count = 0;
    for (size_t c = 0; c < r->asked.targets.layout->cell_count; c++) {
        if (fabs(proof->weights[c]) <= NO_WEIGHT) continue;
        proof->places[proof->count] = c;
        proof->weights[proof->count++] = proof->weights[c];
    }
}

static void record_solution(ranges *r, const mg_range_program *program, size_t first, size_t count)
{
    if (!mg_range_program_cells(program, r->cells)) return;
    for (size_t c = 0; c < count; c++) {
        r->least[first + c] = fmin(r->least[first + c], r->cells[c]);
        r->most[first + c] = fmax(r->most[first + c], r->cells[c]);
    }
}

static margent_error close_by_program(ranges *r, int table)
{
    const mg_table *shape = &r->asked.targets.layout->tables[table];
    size_t first = shape->first_cell - r->asked.first, count = shape->cell_count;
    if (!any_open(r, first, count, r->closed) || mg_should_stop(r->ctx)) return MARGENT_OK;
    margent_error err = MARGENT_OK;
    mg_blocks blocks = {0};
    mg_range_program *program = NULL;
    bool started;
    MG_CHECK(mg_blocks_build(r->ctx, &r->asked.targets, table, &blocks));
    MG_CHECK(mg_range_program_new(r->ctx, &blocks, &program));
    /* A row may stand for many cells, each of which may miss by the tolerance. */
    double most_miss = r->tolerance * (double)(1 + mg_known_cells(&r->asked.targets));
    MG_CHECK(mg_range_program_start(program, most_miss, &started));
    if (started) record_solution(r, program, first, count);
    for (size_t step = 0; started && step < 2 * count; step++) {
        if (!aim(r, first, count, step)) continue;
        double known = r->proof.sign * *end_of(r, r->proof.cell, r->proof.sign), proved = known;
        MG_CHECK(mg_range_program_minimise(program, r->proof.cell - first, r->proof.sign, &proved));
        record_solution(r, program, first, count);
        if (!(proved > known)) continue;
        take_weights(r, program);
        MG_CHECK(keep_proof(r, proved));
    }
done:
    mg_range_program_free(program);
    mg_blocks_free(&blocks);
    return err;
}

/* A circulation with whole ends has whole extremes, so it needs no integer program. */
static margent_error close_ranges(ranges *r, double people)
{
    margent_error err = MARGENT_OK;
    mg_flow *flow = NULL;
    MG_CHECK(mg_flow_new(r->ctx, &r->asked.targets, people, &flow));
    bool flows = flow && mg_flow_start(flow) <= (people > 0 ? 0 : r->tolerance);
    if (flows) MG_CHECK(close_by_flows(r, flow));
    r->found->empty = flow && !flows && people > 0 && !mg_should_stop(r->ctx);
    if (r->found->empty) goto done;
    for (int t = r->asked.first_table; !flows && t < r->asked.targets.layout->table_count; t++)
        MG_CHECK(close_by_program(r, t));
    r->found->sharp = !any_open(r, 0, r->asked.count, r->tolerance);
    if (people > 0 && !flows)
        MG_CHECK(mg_narrow_to_whole(r->ctx, &r->asked, people, r->tolerance, r->found));
    if (people > 0) r->found->proofs = NULL;
done:
    mg_flow_free(flow);
    return err;
}

margent_error mg_bounds(margent_context *ctx, const mg_targets *targets, double total,
                        const margent_options *options, mg_pool *pool, mg_ranges *found)
{
    margent_error err = MARGENT_OK;
    mg_pool scratch = {0};
    ranges r = {.ctx = ctx,
                .found = found,
                .last = &found->proofs,
                .pool = pool,
                .tolerance = options->tolerance,
                .closed = fmin(CLOSED, options->tolerance / 2)};
    mg_network plain = {0};
    MG_CHECK(mg_ask(ctx, targets, options->over, options->over_count, &r.asked));
    MG_CHECK(mg_spell_out(ctx, &r.asked.targets.space.base, &plain));
    size_t count = r.asked.count, cells = r.asked.targets.layout->cell_count;
    double *low = MG_NEW(pool, double, count), *high = MG_NEW(pool, double, count);
    *found = (mg_ranges){.low = low, .high = high};
    r.least = MG_NEW(&scratch, double, count);
    r.most = MG_NEW(&scratch, double, count);
    r.cells = MG_NEW(&scratch, double, count);
    r.proof.places = MG_NEW(&scratch, size_t, cells);
    r.proof.weights = MG_NEW(&scratch, double, cells);
    MG_CHECK(mg_pool_check(ctx, pool));
    MG_CHECK(mg_pool_check(ctx, &scratch));
    for (size_t c = 0; c < count; c++) {
        r.least[c] = INFINITY;
        r.most[c] = -INFINITY;
    }
    MG_CHECK(mg_ends_by_arithmetic(ctx, &r.asked, low, high));
    MG_CHECK(close_ranges(&r, options->whole ? total : 0));
    for (size_t c = 0; c < count; c++) { /* rounding must not show as mass, or cross the sides */
        bool is_signed = mg_is_signed(r.asked.targets.layout, r.asked.first + c);
        if ((is_signed ? fabs(high[c]) : high[c]) < NO_MASS) high[c] = 0;
        if ((is_signed ? fabs(low[c]) : low[c]) < NO_MASS) low[c] = 0;
        low[c] = fmin(low[c], high[c]);
    }
done:
    mg_asked_free(&r.asked);
    mg_network_free(&plain);
    mg_pool_free(&scratch);
    return err;
}
