#include "io/read/correlation.h"

#include <math.h>

#include "io/read/terms.h"

margent_error mg_given_shares(margent_context *ctx, const margent_problem *zone, const int *scope,
                              int arity, double *shares, double *reaches)
{
    const mg_layout *layout = &zone->layout;
    mg_targets targets = mg_problem_targets(zone);
    size_t cells = (size_t)mg_scope_cells(layout->states, scope, arity), open = arity ? cells : 0;
    for (size_t c = 0; c < cells; c++) shares[c] = arity ? NAN : 1;
    for (int t = 0; open && t < layout->table_count; t++) {
        const mg_table *table = &layout->tables[t];
        if (mg_is_moment(zone->tables[t].unit) || !mg_table_covers(layout, t, scope, arity))
            continue;
        mg_pool pool = {0};
        int *map = MG_NEW(&pool, int, table->cell_count);
        double *sums = MG_NEW(&pool, double, cells), *widths = MG_NEW(&pool, double, cells);
        if (!pool.failed) {
            mg_cell_map(layout->states, mg_scope(layout, t), table->arity, scope, arity, map);
            for (size_t i = 0; i < table->cell_count; i++) {
                mg_range ends = mg_ends(&targets, table->first_cell + i);
                sums[map[i]] += (ends.low + ends.high) / 2;
                widths[map[i]] += ends.high - ends.low;
            }
            for (size_t c = 0; c < cells; c++) {
                if (!isnan(shares[c]) || !isfinite(sums[c])) continue;
                shares[c] = sums[c];
                if (reaches) reaches[c] = widths[c] / 2;
                open--;
            }
        }
        margent_error err = mg_pool_check(ctx, &pool);
        mg_pool_free(&pool);
        MG_TRY(err);
    }
    return MARGENT_OK;
}

/* The means of X and of (X - centre)^2, or NaN, and how far rounding may have moved them. */
typedef struct spread {
    double mean, square, centre, variance;
    double mean_reach, square_reach, sd_reach;
    mg_range sds; /* once completed */
    bool completed;
} spread;

/* The mean of (X - centre)^power in a table, and how far the shares' reaches can move it. */
static double table_moment(const mg_term *term, int count, const double *shares, double centre,
                           int power, double *reach)
{
    const double *reaches = shares + count;
    double mass = 0, least = 0, sum = 0, moved = 0, most = 0;
    for (int i = 0; i < count; i++) {
        mass += shares[i];
        least += shares[i] - reaches[i];
        sum += shares[i] * pow(term->numbers[i] - centre, power);
    }
    for (int i = 0; i < count; i++) {
        double away = fabs(pow(term->numbers[i] - centre, power) - sum / mass);
        moved += reaches[i] * away;
        most = fmax(most, away);
    }
    *reach = least > 0 ? fmin(moved / least, most) : most;
    return sum / mass;
}

/* Fills in what no file of means gives: from a table of the variable, or as it has two values. */
static margent_error complete(margent_context *ctx, const margent_problem *zone,
                              const mg_term *term, spread *s)
{
    int count = zone->layout.states[term->variable];
    double *shares, low = INFINITY, high = -INFINITY;
    mg_pool pool = {0};
    s->completed = true;
    if (!(shares = MG_NEW(&pool, double, 2 * (size_t)count))) return mg_out_of_memory(ctx);
    margent_error err = mg_given_shares(ctx, zone, &term->variable, 1, shares, shares + count);
    for (int i = 0; i < count; i++) {
        low = fmin(low, term->numbers[i]);
        high = fmax(high, term->numbers[i]);
    }
    bool two = true;
    for (int i = 0; i < count; i++) two &= term->numbers[i] == low || term->numbers[i] == high;
    if (isnan(s->mean)) s->mean = table_moment(term, count, shares, 0, 1, &s->mean_reach);
    double m = s->mean, g = s->mean_reach, reach = 0; /* of the variance, but for g^2 */
    if (!isnan(s->square)) {
        if (s->sd_reach == 0) reach = s->square_reach + 2 * fabs(m - s->centre) * g;
    } else if (two) {
        s->centre = m;
        s->square = (m - low) * (high - m);
        reach = g * fabs(low + high - 2 * m);
    } else {
        s->centre = m;
        s->square = table_moment(term, count, shares, m, 2, &reach);
    }
    mg_pool_free(&pool);
    double variance = s->variance = s->square - pow(m - s->centre, 2);
    s->sds = (mg_range){fmax(sqrt(fmax(variance - reach - g * g, 0)) - s->sd_reach, 0),
                        sqrt(fmax(variance + reach, 0)) + s->sd_reach};
    return err;
}

static mg_range times(mg_range a, mg_range b)
{
    double p[] = {a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high};
    return (mg_range){fmin(fmin(p[0], p[1]), fmin(p[2], p[3])),
                      fmax(fmax(p[0], p[1]), fmax(p[2], p[3]))};
}

static margent_error convert(margent_context *ctx, const mg_plain *table, margent_problem *zone,
                             spread *const pair[2], size_t cell)
{
    double variances = 1, centre = 1;
    mg_range offsets = {1, 1};
    for (int i = 0; i < 2; i++) {
        const mg_term *term = &table->derived->terms[i];
        spread *s = pair[i];
        if (isnan(s->mean + s->square))
            return mg_fail_at(ctx, table->origin->path, table->derived->line,
                              "a correlation needs the %s of %s as one number; give it in a file "
                              "with the columns variable,mean,sd",
                              isnan(s->mean) ? "mean" : "sd", term->name);
        /* A negative variance is a conflict among the means, which the solvers will name. */
        variances *= fmax(s->variance, 0);
        double offset = s->mean - mg_centre_of(term, mg_centres_at(zone, cell));
        centre *= offset;
        offsets = times(offsets, (mg_range){offset - s->mean_reach, offset + s->mean_reach});
    }
    double unit = sqrt(variances);
    bool rounded = zone->printed && zone->sigma[cell] != 0;
    double given = table->printed ? *table->printed : *table->values;
    double value = table->derived->lower_half ? NAN : centre + given * unit;
    zone->p[cell] = rounded ? NAN : value;
    if (rounded) zone->printed[cell] = value;
    if (!table->ranges || (table->printed && !rounded)) return MARGENT_OK;
    mg_range r = *table->ranges;
    mg_range centres = rounded ? offsets : (mg_range){centre, centre};
    mg_range units = rounded ? times(pair[0]->sds, pair[1]->sds) : (mg_range){unit, unit};
    mg_range covariances = times(r, units);
    zone->ranges[cell] = (mg_range){isinf(r.low) ? r.low : centres.low + covariances.low,
                                    isinf(r.high) ? r.high : centres.high + covariances.high};
    if (zone->ranges[cell].low == zone->ranges[cell].high) {
        zone->p[cell] = zone->ranges[cell].low;
        zone->ranges[cell] = MG_ANY_VALUE;
        if (rounded) zone->printed[cell] = NAN;
    }
    return MARGENT_OK;
}

/* Takes the mean of a term or of its square from its cell, if that is one number as written. */
static void note_figure(const margent_problem *zone, const mg_derived *derived, size_t cell,
                        spread *s)
{
    bool rounded = zone->printed && !isnan(zone->printed[cell]);
    double value = rounded ? zone->printed[cell] : zone->p[cell];
    double reach = rounded ? derived->reach : 0;
    if (isnan(value)) return;
    double centre = mg_centre_of(derived->terms, mg_centres_at(zone, cell));
    if (derived->terms->power == 1) {
        s->mean = value + centre;
        s->mean_reach = reach;
    } else if (derived->terms->power == 2) {
        s->square = value;
        s->centre = centre;
        *(derived->is_sd ? &s->sd_reach : &s->square_reach) = reach;
    }
}

static margent_error visit_correlations(margent_context *ctx, const mg_draft *draft,
                                        margent_problem *zone, bool centring)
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
            derived->whole.power || (derived->term_count > 1 && !derived->is_correlation))
            continue;
        for (int i = 0, place; i < derived->term_count; i++) {
            int fresh = (int)names.count;
            MG_CHECK(mg_index_put(ctx, &names, 0, derived->terms[i].name, fresh, &place));
            pair[i] = &spreads[place];
            if (place == fresh) *pair[i] = (spread){.mean = NAN, .square = NAN};
        }
        size_t cell = layout->tables[t].first_cell;
        if (!derived->is_correlation) {
            if (pair[0]) note_figure(zone, derived, cell, pair[0]);
            continue;
        }
        if (!pair[0] || !pair[1]) continue;
        for (int i = 0; i < 2; i++) {
            if (!pair[i]->completed) MG_CHECK(complete(ctx, zone, &derived->terms[i], pair[i]));
            if (centring)
                zone->centres[cell].of[i] =
                    mg_centre_for(draft->settings, pair[i]->mean, sqrt(fmax(pair[i]->variance, 0)));
        }
        if (!centring) MG_CHECK(convert(ctx, &draft->tables[t], zone, pair, cell));
    }
done:
    mg_index_free(&names);
    mg_pool_free(&pool);
    return err;
}

margent_error mg_centre_correlations(margent_context *ctx, const mg_draft *draft)
{
    margent_problem *problem = draft->problem;
    if (!problem->zone_count) return visit_correlations(ctx, draft, problem, true);
    for (margent_problem *z = problem->zones; z < problem->zones + problem->zone_count; z++)
        if (z->total != 0 && !z->zone_fault) MG_TRY(visit_correlations(ctx, draft, z, true));
    return MARGENT_OK;
}

margent_error mg_convert_correlations(margent_context *ctx, const mg_draft *draft,
                                      margent_problem *zone)
{
    return visit_correlations(ctx, draft, zone, false);
}
