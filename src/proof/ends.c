#include "proof/ends.h"

#include "base/incidence.h"
#include "space/open.h"

/* An end moves with each cell by that cell's weight, and the cells hold only to the tolerance. The
 * cap keeps inflated weights from buying room. */
static const double MOST_LEVERAGE = 100, ROUNDING = 1e-13;

static size_t copy_entries(const void *data, int table, size_t source_cell, mg_entry *entries)
{
    const mg_layout *layout = data;
    const mg_features *f = layout->features;
    size_t column = f->sources.tables[f->source_of[table]].first_cell + source_cell, count = 0;
    const mg_entry *end = mg_column_end(&f->matrix, column);
    for (const mg_entry *e = mg_column_begin(&f->matrix, column); e < end; e++) {
        size_t cell = (size_t)e->row - layout->tables[table].first_cell;
        if (cell < layout->tables[table].cell_count)
            entries[count++] = (mg_entry){(int)cell, e->value};
    }
    return count;
}

static margent_error extend_features(margent_context *ctx, const mg_layout *given, mg_asked *asked)
{
    margent_error err = MARGENT_OK;
    mg_layout *layout = &asked->layout, scopes = {0};
    bool *derived = MG_NEW(&asked->pool, bool, layout->table_count);
    MG_TRY(mg_pool_check(ctx, &asked->pool));
    MG_CHECK(mg_layout_init(ctx, &scopes, layout->variable_count, layout->states));
    for (int t = 0; t < layout->table_count; t++) {
        derived[t] = t < given->table_count && mg_is_derived(given, t);
        const mg_layout *from = derived[t] ? mg_sources(given) : layout;
        int source = derived[t] ? given->features->source_of[t] : t;
        MG_CHECK(mg_layout_add(ctx, &scopes, mg_scope(from, source), from->tables[source].arity));
    }
    layout->features = &asked->features;
    err = mg_features_build(ctx, layout, &scopes, derived, copy_entries, given, &asked->features);
done:
    mg_layout_free(&scopes);
    return err;
}

margent_error mg_ask(margent_context *ctx, const mg_targets *targets, const int *over,
                     int over_count, mg_asked *asked)
{
    const mg_layout *given = targets->layout;
    *asked = (mg_asked){.targets = *targets, .count = given->cell_count};
    if (!over_count) return MARGENT_OK;
    MG_TRY(mg_layout_copy(ctx, given, &asked->layout));
    MG_TRY(mg_layout_add(ctx, &asked->layout, over, over_count));
    if (given->features) MG_TRY(extend_features(ctx, given, asked));
    size_t cells = asked->layout.cell_count;
    double *p = MG_NEW(&asked->pool, double, cells);
    mg_range *ranges = MG_NEW(&asked->pool, mg_range, cells);
    MG_TRY(mg_pool_check(ctx, &asked->pool));
    asked->first_table = given->table_count;
    asked->first = given->cell_count;
    asked->count = cells - asked->first;
    for (size_t c = 0; c < cells; c++) {
        p[c] = c < asked->first ? targets->p[c] : NAN;
        ranges[c] = c < asked->first && isnan(p[c]) ? mg_ends(targets, c) : MG_ANY_VALUE;
    }
    /* Sigmas play no part in a range, so any array of that length will do. */
    asked->targets = (mg_targets){&asked->layout, p, p, targets->space, ranges, targets->totals};
    return MARGENT_OK;
}

void mg_asked_free(mg_asked *asked)
{
    mg_layout_free(&asked->layout);
    mg_features_free(&asked->features);
    mg_pool_free(&asked->pool);
}

/* What one plain table says of another, through the variables that they share. */
static margent_error apply_table(margent_context *ctx, const mg_targets *targets, int table,
                                 int wanted, int *shared, double *low, double *high)
{
    const mg_layout *layout = targets->layout;
    const mg_table *from = &layout->tables[table], *to = &layout->tables[wanted];
    int arity = mg_shared_variables(layout, table, mg_scope(layout, wanted), to->arity, shared);
    if (!arity || mg_is_derived(layout, table)) return MARGENT_OK;
    mg_pool pool = {0};
    int *from_group = MG_NEW(&pool, int, from->cell_count);
    int *to_group = MG_NEW(&pool, int, to->cell_count);
    mg_range *sums = MG_NEW(&pool, mg_range, (size_t)mg_scope_cells(layout->states, shared, arity));
    margent_error err = mg_pool_check(ctx, &pool);
    if (err) goto done;
    mg_cell_map(layout->states, mg_scope(layout, table), from->arity, shared, arity, from_group);
    mg_cell_map(layout->states, mg_scope(layout, wanted), to->arity, shared, arity, to_group);
    double rest = mg_totals(targets).high;
    for (size_t c = 0; c < from->cell_count; c++) {
        mg_range ends = mg_ends(targets, from->first_cell + c);
        sums[from_group[c]].low += fmax(ends.low, 0);
        sums[from_group[c]].high += fmax(ends.high, 0);
        rest -= fmax(ends.low, 0);
    }
    for (size_t c = 0; c < to->cell_count; c++) {
        mg_range sum = sums[to_group[c]];
        high[c] = fmin(high[c], fmin(sum.high, sum.low + fmax(rest, 0)));
        if (arity == to->arity) low[c] = fmax(low[c], sum.low);
    }
done:
    mg_pool_free(&pool);
    return err;
}

margent_error mg_ends_by_arithmetic(margent_context *ctx, const mg_asked *asked, double *low,
                                    double *high)
{
    const mg_targets *targets = &asked->targets;
    const mg_layout *layout = targets->layout;
    mg_pool pool = {0};
    int *shared = MG_NEW(&pool, int, layout->variable_count);
    margent_error err = mg_pool_check(ctx, &pool);
    for (int t = asked->first_table; !err && t < layout->table_count; t++) {
        size_t first = layout->tables[t].first_cell - asked->first;
        bool plain = !mg_is_derived(layout, t), open = false;
        for (size_t i = first; i < first + layout->tables[t].cell_count; i++) {
            mg_range ends = mg_ends(targets, asked->first + i);
            low[i] = mg_is_signed(layout, asked->first + i) ? ends.low : fmax(ends.low, 0);
            high[i] = plain ? fmin(ends.high, mg_totals(targets).high) : ends.high;
            open |= low[i] < high[i];
        }
        for (int other = 0; !err && plain && open && other < layout->table_count; other++)
            err = apply_table(ctx, targets, other, t, shared, low + first, high + first);
    }
    mg_pool_free(&pool);
    return err;
}

typedef struct examiner {
    const mg_asked *asked;
    double tolerance;
    mg_oracle *oracle;
    double *theta;
} examiner;

/* *end is NaN if the weights are unsound. */
static margent_error prove_end(margent_context *ctx, examiner *e, const mg_end_proof *proof,
                               double *end, double *allowance)
{
    const mg_targets *targets = &e->asked->targets;
    double claimed = 0, size = 0, largest = 0;
    for (size_t c = 0; c < targets->layout->cell_count; c++)
        e->theta[c] = mg_is_zero(targets, c) ? -INFINITY : 0;
    e->theta[e->asked->first + proof->cell] -= proof->sign;
    for (size_t i = 0; i < proof->count; i++) {
        double weight = proof->weights[i];
        mg_range ends = mg_ends(targets, proof->places[i]);
        e->theta[proof->places[i]] += weight;
        claimed += weight * (weight > 0 ? ends.low : ends.high);
        size += fabs(weight);
        largest = fmax(largest, fabs(weight));
    }
    *end = NAN;
    *allowance = ROUNDING + e->tolerance * fmin(1 + size, MOST_LEVERAGE);
    if (!isfinite(claimed) || DBL_EPSILON * largest > *allowance) return MARGENT_OK;
    mg_best best = {0};
    MG_TRY(mg_maximise(ctx, e->oracle, e->theta, &best));
    if (mg_should_stop(ctx))
        return mg_fail(ctx, MARGENT_ERROR_STOPPED, "stopped before every range was checked");
    *end = proof->sign * (claimed - mg_reach(targets, best.bound));
    return MARGENT_OK;
}

margent_error mg_count_false_ends(margent_context *ctx, const mg_asked *asked, const double *ends,
                                  const mg_end_proof *proofs, double tolerance, size_t *count)
{
    const mg_targets *targets = &asked->targets;
    margent_error err = MARGENT_OK;
    size_t cells = asked->count;
    mg_pool pool = {0};
    examiner e = {asked, tolerance, NULL, MG_NEW(&pool, double, targets->layout->cell_count)};
    double *proved = MG_NEW(&pool, double, 2 * cells);
    double *allowances = MG_NEW(&pool, double, 2 * cells);
    MG_CHECK(mg_pool_check(ctx, &pool));
    MG_CHECK(mg_ends_by_arithmetic(ctx, asked, proved, proved + cells));
    if (proofs)
        MG_CHECK(mg_map_oracle_open(ctx, targets->layout, &targets->space, MARGENT_INFERENCE_AUTO,
                                    &e.oracle));
    for (const mg_end_proof *proof = proofs; proof; proof = proof->next) {
        size_t i = proof->cell + (proof->sign > 0 ? 0 : cells);
        MG_CHECK(prove_end(ctx, &e, proof, &proved[i], &allowances[i]));
    }
    *count = 0;
    for (size_t i = 0; i < 2 * cells; i++) {
        if (isnan(ends[i])) continue;
        /* Ends that cross, as they may within the tolerance, are written as equal. */
        if (i < cells && proved[i] > proved[cells + i]) proved[i] = proved[cells + i];
        double allowance = fmax(allowances[i], i < cells ? allowances[cells + i] : 0);
        *count += !(fabs(ends[i] - proved[i]) <= fmax(allowance, 2 * tolerance));
    }
done:
    mg_oracle_free(e.oracle);
    mg_pool_free(&pool);
    return err;
}
