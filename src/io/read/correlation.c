#include "io/read/correlation.h"

#include <math.h>

static bool covers(const mg_layout *layout, int table, const int *scope, int arity)
{
    int found = 0;
    for (int i = 0; i < layout->tables[table].arity; i++)
        for (int k = 0; k < arity; k++) found += mg_scope(layout, table)[i] == scope[k];
    return found == arity;
}

margent_error mg_given_shares(margent_context *ctx, const margent_problem *zone, const int *scope,
                              int arity, double *shares)
{
    const mg_layout *layout = &zone->layout;
    mg_targets targets = mg_problem_targets(zone);
    size_t cells = (size_t)mg_scope_cells(layout->states, scope, arity), open = arity ? cells : 0;
    for (size_t c = 0; c < cells; c++) shares[c] = arity ? NAN : 1;
    for (int t = 0; open && t < layout->table_count; t++) {
        const mg_table *table = &layout->tables[t];
        if (mg_is_moment(zone->tables[t].unit) || !covers(layout, t, scope, arity)) continue;
        mg_pool pool = {0};
        int *map = MG_NEW(&pool, int, table->cell_count);
        double *sums = MG_NEW(&pool, double, cells);
        if (!pool.failed) {
            mg_cell_map(layout->states, mg_scope(layout, t), table->arity, scope, arity, map);
            for (size_t i = 0; i < table->cell_count; i++) {
                mg_range ends = mg_ends(&targets, table->first_cell + i);
                sums[map[i]] += (ends.low + ends.high) / 2;
            }
            for (size_t c = 0; c < cells; c++) {
                if (!isnan(shares[c]) || !isfinite(sums[c])) continue;
                shares[c] = sums[c];
                open--;
            }
        }
        margent_error err = mg_pool_check(ctx, &pool);
        mg_pool_free(&pool);
        MG_TRY(err);
    }
    return MARGENT_OK;
}

/* The means of a term and of its square, or NaN. */
typedef struct spread {
    double mean, square;
    bool completed;
} spread;

/* Fills in what no file of means gives: from a table of the variable, or as it has two values. */
static margent_error complete(margent_context *ctx, const margent_problem *zone,
                              const mg_term *term, spread *s)
{
    int count = zone->layout.states[term->variable];
    double *shares, mass = 0, sum = 0, squares = 0, low = INFINITY, high = -INFINITY;
    mg_pool pool = {0};
    s->completed = true;
    if (!(shares = MG_NEW(&pool, double, (size_t)count))) return mg_out_of_memory(ctx);
    margent_error err = mg_given_shares(ctx, zone, &term->variable, 1, shares);
    for (int i = 0; i < count; i++) {
        double x = term->numbers[i];
        mass += shares[i];
        sum += shares[i] * x;
        squares += shares[i] * x * x;
        low = fmin(low, x);
        high = fmax(high, x);
    }
    mg_pool_free(&pool);
    bool two = true;
    for (int i = 0; i < count; i++) two &= term->numbers[i] == low || term->numbers[i] == high;
    if (isnan(s->mean)) s->mean = sum / mass;
    if (isnan(s->square)) s->square = two ? s->mean * (low + high) - low * high : squares / mass;
    return err;
}

static margent_error convert(margent_context *ctx, const mg_plain *table, margent_problem *zone,
                             spread *const pair[2], size_t cell)
{
    double variances = 1;
    for (int i = 0; i < 2; i++) {
        const mg_term *term = &table->derived->terms[i];
        spread *s = pair[i];
        if (!s->completed) MG_TRY(complete(ctx, zone, term, s));
        if (isnan(s->mean + s->square))
            return mg_fail_at(ctx, table->origin->path, table->derived->line,
                              "a correlation needs the %s of %s as one number; give it in a file "
                              "with the columns variable,mean,sd",
                              isnan(s->mean) ? "mean" : "sd", term->name);
        /* A negative variance is a conflict among the means, which the solvers will name. */
        variances *= fmax(s->square - s->mean * s->mean, 0);
    }
    double centre = pair[0]->mean * pair[1]->mean, unit = sqrt(variances);
    zone->p[cell] = centre + *table->values * unit;
    if (!table->ranges) return MARGENT_OK;
    mg_range r = *table->ranges;
    zone->ranges[cell] = (mg_range){isinf(r.low) ? r.low : centre + r.low * unit,
                                    isinf(r.high) ? r.high : centre + r.high * unit};
    if (zone->ranges[cell].low == zone->ranges[cell].high) {
        zone->p[cell] = zone->ranges[cell].low;
        zone->ranges[cell] = MG_ANY_VALUE;
    }
    return MARGENT_OK;
}

margent_error mg_convert_correlations(margent_context *ctx, const mg_draft *draft,
                                      margent_problem *zone)
{
    const mg_layout *layout = &zone->layout;
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    mg_index names = {0};
    spread *spreads = MG_NEW(&pool, spread, 2 * (size_t)layout->table_count), *pair[2] = {0};
    MG_CHECK(mg_pool_check(ctx, &pool));
    /* Files of means come before those of correlations. */
    for (int t = 0; t < layout->table_count; t++) {
        const mg_derived *derived = draft->tables[t].derived;
        if (draft->tables[t].unit != MG_UNIT_MEAN || layout->tables[t].arity ||
            (derived->term_count > 1 && !derived->is_correlation))
            continue;
        for (int i = 0, place; i < derived->term_count; i++) {
            int fresh = (int)names.count;
            MG_CHECK(mg_index_put(ctx, &names, 0, derived->terms[i].name, fresh, &place));
            pair[i] = &spreads[place];
            if (place == fresh) *pair[i] = (spread){.mean = NAN, .square = NAN};
        }
        size_t cell = layout->tables[t].first_cell;
        if (derived->is_correlation)
            MG_CHECK(convert(ctx, &draft->tables[t], zone, pair, cell));
        else if (pair[0] && derived->terms->power <= 2 && !isnan(zone->p[cell]))
            *(derived->terms->power == 1 ? &pair[0]->mean : &pair[0]->square) = zone->p[cell];
    }
done:
    mg_index_free(&names);
    mg_pool_free(&pool);
    return err;
}
