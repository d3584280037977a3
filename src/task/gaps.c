#include "task/gaps.h"

#include <math.h>
#include <string.h>

#include "base/buckets.h"
#include "base/stop.h"
#include "space/open.h"
#include "task/fit/fit.h"

/* The fit is far more exact than any result, so that `verify` finds the same features. */
static const double FIT_TOLERANCE = 1e-13, MOST_MISS = 1e-9;

typedef struct spreader {
    margent_context *ctx;
    const margent_problem *problem;
    const int *const *rows;
    size_t count;
    mg_layout layout; /* the scopes, with one state for the kinds of record */
    double *shares;   /* per cell: a table that counts, made a distribution; otherwise NaN */
    double *stated;   /* the same, but NaN where that took a guess */
    mg_network joint;
    mg_network answered; /* rules out what no record may be spread to */
    int *assignment, *states;
    mg_pool pool;
} spreader;

bool mg_is_gap_cell(const margent_problem *problem, int table, size_t cell)
{
    const mg_layout *layout = &problem->layout;
    for (int i = layout->tables[table].arity - 1; i >= 0; i--) {
        int v = mg_scope(layout, table)[i];
        if (mg_is_gap(&problem->variables[v], (int)(cell % (size_t)layout->states[v]))) return true;
        cell /= (size_t)layout->states[v];
    }
    return false;
}

bool mg_spreads_records(const margent_problem *problem)
{
    for (int t = 0; problem->layout.features && t < problem->layout.table_count; t++)
        if (problem->tables[t].spreads) return true;
    return false;
}

double mg_cell_figure(const margent_problem *problem, size_t cell)
{
    mg_range ends = mg_given_ends(problem, cell);
    if (problem->printed && !isnan(problem->printed[cell]) && !mg_is_ratio(problem, cell))
        return problem->printed[cell];
    if (isfinite(ends.low) && isfinite(ends.high)) return (ends.low + ends.high) / 2;
    return isfinite(ends.low) ? ends.low : isfinite(ends.high) ? ends.high : NAN;
}

static bool counts(const spreader *s, int t)
{
    return !mg_is_moment(s->problem->tables[t].unit);
}

static bool has_gap(const spreader *s, int t, const int *row)
{
    for (int i = 0; i < s->layout.tables[t].arity; i++) {
        int v = mg_scope(&s->layout, t)[i];
        if (mg_is_gap(&s->problem->variables[v], row[v])) return true;
    }
    return false;
}

/* Unknown cells share what the others leave. */
static void complete_table(spreader *s, int t)
{
    size_t cells = s->layout.tables[t].cell_count, first = s->layout.tables[t].first_cell, open = 0;
    double *shares = s->shares + first, sum = 0;
    for (size_t i = 0; i < cells; i++) {
        shares[i] = counts(s, t)
                        ? mg_cell_figure(s->problem, s->problem->layout.tables[t].first_cell + i)
                        : NAN;
        if (shares[i] < 0) shares[i] = 0;
        open += isnan(shares[i]);
        sum += isnan(shares[i]) ? 0 : shares[i];
    }
    double mass = open || sum == 0 ? fmax(1, sum) : sum;
    for (size_t i = 0; i < cells; i++) {
        s->stated[first + i] = shares[i] /= mass;
        if (isnan(shares[i])) shares[i] = (1 - sum / mass) / (double)open;
    }
}

/* Leaves no network if the tables conflict or are too wide. */
static margent_error fit_tables(spreader *s)
{
    mg_targets targets = {.layout = &s->layout, .p = s->stated};
    margent_options options = margent_options_default();
    mg_oracle *oracle = NULL;
    mg_proof fit = {0};
    double *cells = MG_NEW(&s->pool, double, s->layout.cell_count);
    double *sigma = MG_NEW(&s->pool, double, s->layout.cell_count);
    MG_TRY(mg_pool_check(s->ctx, &s->pool));
    for (size_t c = 0; c < s->layout.cell_count; c++) sigma[c] = 1;
    targets.sigma = sigma;
    options.tolerance = FIT_TOLERANCE;
    margent_error err;
    MG_CHECK(mg_oracle_open(s->ctx, &s->layout, NULL, MARGENT_INFERENCE_AUTO, &oracle));
    MG_CHECK(mg_fit(s->ctx, &targets, oracle, &options, NULL, &fit));
    if (fit.certificate || !mg_network_exists(&fit.network)) goto done;
    MG_CHECK(mg_network_marginals(s->ctx, &fit.network, &s->layout, NULL, cells));
    if (mg_max_error(&targets, cells) > MOST_MISS) goto done;
    s->joint = fit.network;
    fit.network = (mg_network){0};
done:
    mg_proof_free(&fit);
    mg_oracle_free(oracle);
    return err == MARGENT_ERROR_TOO_WIDE || err == MARGENT_ERROR_NUMERIC ? MARGENT_OK : err;
}

/* Takes `power` times the log of one variable's margin from a table's factor. */
static margent_error discount(spreader *s, int t, int v, double power)
{
    const mg_table *table = &s->layout.tables[t];
    int *state = MG_NEW(&s->pool, int, table->cell_count);
    double *margin = MG_NEW(&s->pool, double, s->layout.states[v]);
    MG_TRY(mg_pool_check(s->ctx, &s->pool));
    mg_cell_map(s->layout.states, mg_scope(&s->layout, t), table->arity, &v, 1, state);
    for (size_t i = 0; i < table->cell_count; i++)
        margin[state[i]] += s->shares[table->first_cell + i];
    for (size_t i = 0; i < table->cell_count; i++)
        if (margin[state[i]] > 0)
            s->joint.log[table->first_cell + i] -= power * log(margin[state[i]]);
    return MARGENT_OK;
}

/* Bethe's product of the tables, in which a variable's margin counts once. It is the fit where
 * tables form a tree through single variables, and it needs no agreement between them. */
static margent_error multiply_tables(spreader *s, const int *uses)
{
    MG_TRY(mg_network_init(s->ctx, &s->joint, &s->layout, NULL));
    for (int t = 0; t < s->layout.table_count; t++) {
        const mg_table *table = &s->layout.tables[t];
        if (!counts(s, t)) continue;
        for (size_t c = table->first_cell; c < table->first_cell + table->cell_count; c++)
            s->joint.log[c] = s->shares[c] > 0 ? log(s->shares[c]) : -INFINITY;
        for (int i = 0; i < table->arity; i++) {
            int v = mg_scope(&s->layout, t)[i];
            if (uses[v] > 1) MG_TRY(discount(s, t, v, 1 - 1.0 / uses[v]));
        }
    }
    return MARGENT_OK;
}

/* Nobody is spread to a cell that no respondent is in: they would have to fill it alone, which
 * takes all the weight of those who answered. */
static margent_error list_answered(spreader *s)
{
    MG_TRY(mg_network_init(s->ctx, &s->answered, &s->layout, NULL));
    for (int t = 0; t < s->layout.table_count; t++) {
        const mg_table *table = &s->layout.tables[t];
        bool any = false;
        for (size_t r = 0; counts(s, t) && r < s->count; r++) {
            if (!s->rows[r] || has_gap(s, t, s->rows[r])) continue;
            s->answered.log[mg_cell_of(&s->layout, t, s->rows[r])] = 1;
            any = true;
        }
        for (size_t i = 0; i < table->cell_count; i++) {
            double *entry = &s->answered.log[table->first_cell + i];
            mg_cell_states(&s->layout, t, i, s->assignment);
            *entry = has_gap(s, t, s->assignment) || (any && *entry == 0) ? -INFINITY : 0;
        }
    }
    return MARGENT_OK;
}

static margent_error find_joint(spreader *s, const mg_layout *scopes)
{
    int variables = scopes->variable_count;
    int *uses = MG_NEW(&s->pool, int, variables);
    s->assignment = MG_NEW(&s->pool, int, variables);
    s->states = MG_COPY(&s->pool, int, scopes->states, (size_t)variables);
    s->shares = MG_NEW(&s->pool, double, scopes->cell_count);
    s->stated = MG_NEW(&s->pool, double, scopes->cell_count);
    MG_TRY(mg_pool_check(s->ctx, &s->pool));
    s->states[variables - 1] = 1;
    MG_TRY(mg_layout_init(s->ctx, &s->layout, variables, s->states));
    bool overlap = false;
    for (int t = 0; t < scopes->table_count; t++) {
        MG_TRY(mg_layout_add(s->ctx, &s->layout, mg_scope(scopes, t), scopes->tables[t].arity));
        complete_table(s, t);
        for (int i = 0; counts(s, t) && i < scopes->tables[t].arity; i++)
            overlap |= uses[mg_scope(scopes, t)[i]]++ > 0;
    }
    if (overlap) MG_TRY(fit_tables(s));
    if (!mg_network_exists(&s->joint)) MG_TRY(multiply_tables(s, uses));
    return list_answered(s);
}

/* Adds the part of each scope that has the variables which are `lacked`. */
static margent_error restrict_scopes(spreader *s, const mg_layout *scopes, const int *lacked,
                                     mg_layout *parts)
{
    for (int t = 0; t < scopes->table_count; t++) {
        int arity = 0;
        for (int i = 0; i < scopes->tables[t].arity; i++)
            if (lacked[mg_scope(scopes, t)[i]]) s->assignment[arity++] = mg_scope(scopes, t)[i];
        MG_TRY(mg_layout_add(s->ctx, parts, s->assignment, arity));
    }
    return MARGENT_OK;
}

/* A network's potentials given a row's answers, on the parts of its factors from `first` on. */
static void condition(spreader *s, const mg_network *network, const mg_layout *parts, int first,
                      const int *row, double *theta)
{
    memcpy(s->assignment, row, (size_t)parts->variable_count * sizeof *row);
    s->assignment[parts->variable_count - 1] = 0;
    for (int t = 0; t < network->layout.table_count; t++) {
        const mg_table *part = &parts->tables[first + t];
        for (size_t i = 0; i < part->cell_count; i++) {
            mg_cell_states(parts, first + t, i, s->assignment);
            theta[part->first_cell + i] =
                part->arity ? network->log[mg_cell_of(&network->layout, t, s->assignment)] : 0;
        }
    }
}

/* The last resort, where a row's answers rule out everything or its gaps are too wide to sum over:
 * each missing answer is independent, and any that was given is as likely as another. */
static void spread_evenly(spreader *s, const mg_layout *parts, double *chances)
{
    for (int t = 0; t < s->layout.table_count; t++) {
        double *own = chances + parts->tables[t].first_cell, sum = 0;
        memset(s->assignment, 0, (size_t)parts->variable_count * sizeof *s->assignment);
        for (size_t i = 0; i < parts->tables[t].cell_count; i++) {
            mg_cell_states(parts, t, i, s->assignment);
            sum += own[i] = !has_gap(s, t, s->assignment);
        }
        for (size_t i = 0; i < parts->tables[t].cell_count; i++) own[i] /= sum;
    }
}

/* The rows that lack the same variables share a junction tree, over those variables alone. */
static margent_error spread_pattern(spreader *s, const int *lacked, const mg_buckets *members,
                                    size_t pattern, mg_gaps *gaps)
{
    margent_error err;
    mg_layout *parts = &gaps->patterns[pattern];
    mg_oracle *oracle = NULL;
    mg_pool pool = {0};
    for (int v = 0; v < s->layout.variable_count; v++)
        s->states[v] = lacked[v] ? s->layout.states[v] : 1;
    MG_TRY(mg_layout_init(s->ctx, parts, s->layout.variable_count, s->states));
    MG_TRY(restrict_scopes(s, &s->layout, lacked, parts));
    size_t wanted = parts->cell_count, count = mg_bucket_size(members, pattern);
    MG_TRY(restrict_scopes(s, &s->joint.layout, lacked, parts));
    double *theta = MG_NEW(&pool, double, parts->cell_count);
    double *marginals = MG_NEW(&pool, double, parts->cell_count);
    double *chances = MG_NEW(&gaps->pool, double, wanted *count);
    MG_CHECK(mg_pool_check(s->ctx, &pool));
    MG_CHECK(mg_pool_check(s->ctx, &gaps->pool));
    err = mg_oracle_open(s->ctx, parts, NULL, MARGENT_INFERENCE_AUTO, &oracle);
    if (err == MARGENT_ERROR_TOO_WIDE) err = MARGENT_OK;
    for (size_t m = 0; !err && m < count; m++, chances += wanted) {
        size_t r = mg_bucket(members, pattern)[m];
        double ln_z = -INFINITY;
        condition(s, &s->answered, parts, 0, s->rows[r], theta);
        condition(s, &s->joint, parts, s->layout.table_count, s->rows[r], theta);
        if (oracle) MG_CHECK(mg_partition(s->ctx, oracle, theta, &ln_z, marginals));
        if (ln_z == -INFINITY) spread_evenly(s, parts, marginals);
        memcpy(chances, marginals, wanted * sizeof *chances);
        gaps->lacking[r] = parts;
        gaps->chances[r] = chances;
        if (mg_should_stop(s->ctx))
            err = mg_fail(s->ctx, MARGENT_ERROR_STOPPED, "stopped while spreading missing answers");
    }
done:
    mg_oracle_free(oracle);
    mg_pool_free(&pool);
    return err;
}

/* `patterns` gets each set of lacked variables once, and first the empty one. */
static margent_error find_patterns(spreader *s, mg_rows *patterns, mg_buckets *members)
{
    size_t *merged = MG_NEW(&s->pool, size_t, s->count + 1);
    int *pattern_of = MG_NEW(&s->pool, int, s->count);
    MG_TRY(mg_pool_check(s->ctx, &s->pool));
    MG_TRY(mg_rows_reserve(s->ctx, patterns, s->count + 1));
    for (size_t r = 0; r <= s->count; r++) {
        const int *row = r ? s->rows[r - 1] : NULL;
        int *lacked = mg_row(patterns, patterns->count++);
        for (int v = 0; v < patterns->width; v++)
            lacked[v] = row && mg_is_gap(&s->problem->variables[v], row[v]);
        patterns->weight[r] = 1;
    }
    MG_TRY(mg_rows_merge(s->ctx, patterns, merged));
    for (size_t r = 0; r < s->count; r++) pattern_of[r] = (int)merged[r + 1];
    return mg_buckets_build(s->ctx, &s->pool, pattern_of, s->count, patterns->count, members);
}

margent_error mg_gaps_spread(margent_context *ctx, const margent_problem *problem,
                             const mg_layout *scopes, const int *const *rows, size_t count,
                             mg_gaps *gaps)
{
    margent_error err;
    spreader s = {.ctx = ctx, .problem = problem, .rows = rows, .count = count};
    mg_rows patterns = {.width = scopes->variable_count};
    mg_buckets members;
    *gaps = (mg_gaps){0};
    MG_CHECK(find_patterns(&s, &patterns, &members));
    if (patterns.count == 1) goto done;
    gaps->lacking = MG_NEW(&gaps->pool, const mg_layout *, count);
    gaps->chances = MG_NEW(&gaps->pool, const double *, count);
    gaps->patterns = MG_NEW(&gaps->pool, mg_layout, patterns.count);
    MG_CHECK(mg_pool_check(ctx, &gaps->pool));
    gaps->pattern_count = patterns.count;
    MG_CHECK(find_joint(&s, scopes));
    for (size_t p = 1; p < patterns.count; p++)
        MG_CHECK(spread_pattern(&s, mg_row(&patterns, p), &members, p, gaps));
done:
    mg_rows_free(&patterns);
    mg_layout_free(&s.layout);
    mg_network_free(&s.joint);
    mg_network_free(&s.answered);
    mg_pool_free(&s.pool);
    return err;
}

void mg_gaps_free(mg_gaps *gaps)
{
    for (size_t p = 0; p < gaps->pattern_count; p++) mg_layout_free(&gaps->patterns[p]);
    mg_pool_free(&gaps->pool);
    *gaps = (mg_gaps){0};
}
