#include "task/conflict/conflict.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/incidence.h"
#include "proof/selection.h"
#include "task/inquiry.h"

static const double QUICK_CALL = 2e7;

typedef struct conflict_search {
    margent_context *ctx;
    const mg_targets *targets;
    margent_options options;
    double *weights;
    /* The tables that `weights` weighs, those nearest to the heart of the conflict first. */
    int *suspects, count;
    int *trial;
    double most_cost; /* of an oracle call, in nanoseconds; a dearer set of tables counts as too
                         wide */
    bool doubtful;    /* some set of tables was left undecided */
    bool too_wide;    /* the last one was */
    mg_pool pool;
} conflict_search;

static bool is_weighed(const conflict_search *s, int table)
{
    const mg_table *shape = &s->targets->layout->tables[table];
    for (size_t c = 0; c < shape->cell_count; c++)
        if (s->weights[shape->first_cell + c] != 0) return true;
    return false;
}

static void adopt(conflict_search *s, const mg_selection *part, const double *certificate)
{
    for (int i = 0; i < s->count; i++) {
        const mg_table *shape = &s->targets->layout->tables[s->suspects[i]];
        memset(s->weights + shape->first_cell, 0, shape->cell_count * sizeof *s->weights);
    }
    mg_selection_scatter(part, certificate, s->weights);
    int kept = 0;
    for (int i = 0; i < s->count; i++)
        if (is_weighed(s, s->suspects[i])) s->suspects[kept++] = s->suspects[i];
    s->count = kept;
}

/* Decides the suspects without those from `first` to before `end`. If the rest still conflict,
 * their certificate becomes the search's. */
static margent_error try_without(conflict_search *s, int first, int end, bool *conflicts)
{
    int count = 0;
    for (int i = 0; i < s->count; i++)
        if (i < first || i >= end) s->trial[count++] = s->suspects[i];
    *conflicts = false;
    if (count == 0) return MARGENT_OK;
    margent_error err = MARGENT_OK;
    mg_selection part;
    margent_context quiet;
    mg_context_fork(s->ctx, &quiet);
    mg_inquiry inquiry = {.ctx = &quiet, .options = s->options};
    MG_CHECK(mg_select(&quiet, s->targets, s->trial, count, &part));
    inquiry.targets = part.targets;
    MG_CHECK(mg_open_if_narrow(&quiet, &part.targets, MARGENT_INFERENCE_AUTO, &inquiry.oracle));
    if (inquiry.oracle && inquiry.oracle->cost > s->most_cost) {
        mg_oracle_free(inquiry.oracle);
        inquiry.oracle = NULL;
    }
    err = mg_inquiry_decide(&inquiry, MG_ANY_WITNESS);
    s->too_wide = err == MARGENT_ERROR_TOO_WIDE;
    if (s->too_wide) err = MARGENT_OK;
    *conflicts = !err && inquiry.verdict.status == MARGENT_INCONSISTENT;
    s->doubtful |= inquiry.verdict.status == MARGENT_UNDECIDED;
    if (*conflicts) adopt(s, &part, inquiry.proof.certificate);
done:
    mg_proof_free(&inquiry.proof);
    mg_oracle_free(inquiry.oracle);
    mg_selection_free(&part);
    return mg_context_join(&quiet, err);
}

/* The range of a table's weights; a constant on a whole table says nothing about a conflict. */
static double stake(const conflict_search *s, int table)
{
    const mg_table *shape = &s->targets->layout->tables[table];
    double least = INFINITY, most = -INFINITY;
    for (size_t c = shape->first_cell; c < shape->first_cell + shape->cell_count; c++) {
        least = fmin(least, s->weights[c]);
        most = fmax(most, s->weights[c]);
    }
    return most - least;
}

typedef struct ranking {
    double *pull; /* per variable not yet ranked: the stakes that tie it to the ranked ones */
    int *rank;    /* per variable, from 1 */
    int *frontier, frontier_count;
    double *stakes; /* per table; negative unless it is a suspect */
    int *place;     /* per table: the last rank among its variables */
    mg_incidence incidence;
} ranking;

static void rank_variable(const mg_layout *layout, ranking *r, int variable, int rank)
{
    r->rank[variable] = rank;
    for (int i = r->incidence.start[variable]; i < r->incidence.start[variable + 1]; i++) {
        int table = r->incidence.tables[i];
        if (r->stakes[table] < 0) continue;
        r->place[table] = rank;
        for (int j = 0; j < layout->tables[table].arity; j++) {
            int other = mg_scope(layout, table)[j];
            if (r->rank[other]) continue;
            if (r->pull[other] == 0) r->frontier[r->frontier_count++] = other;
            r->pull[other] += r->stakes[table] + 1e-300;
        }
    }
}

/* Takes the variable that is pulled hardest among the longest waiting, which keeps it linear. */
static int next_variable(ranking *r)
{
    enum { WINDOW = 64 };
    int best = 0;
    for (int i = 1; i < r->frontier_count && i < WINDOW; i++)
        if (r->pull[r->frontier[i]] > r->pull[r->frontier[best]]) best = i;
    int variable = r->frontier[best];
    r->frontier[best] = r->frontier[0];
    r->frontier++;
    r->frontier_count--;
    return variable;
}

static int compare_places(const void *left, const void *right, void *data)
{
    const ranking *r = data;
    int a = *(const int *)left, b = *(const int *)right;
    if (r->place[a] != r->place[b]) return r->place[a] < r->place[b] ? -1 : 1;
    if (r->stakes[a] != r->stakes[b]) return r->stakes[a] > r->stakes[b] ? -1 : 1;
    return a < b ? -1 : 1;
}

/* Grows a set of variables from the table with most at stake, and orders the suspects so that the
 * first of them are always all the tables within such a set. */
static margent_error order_suspects(conflict_search *s, mg_pool *pool)
{
    const mg_layout *layout = s->targets->layout;
    ranking r = {.pull = MG_NEW(pool, double, layout->variable_count),
                 .rank = MG_NEW(pool, int, layout->variable_count),
                 .frontier = MG_NEW(pool, int, layout->variable_count),
                 .stakes = MG_NEW(pool, double, layout->table_count),
                 .place = MG_NEW(pool, int, layout->table_count)};
    MG_TRY(mg_pool_check(s->ctx, pool));
    MG_TRY(mg_incidence_build(s->ctx, layout, pool, &r.incidence));
    for (int t = 0; t < layout->table_count; t++) r.stakes[t] = -1;
    for (int i = 0; i < s->count; i++) r.stakes[s->suspects[i]] = stake(s, s->suspects[i]);
    qsort_r(s->suspects, (size_t)s->count, sizeof *s->suspects, compare_places, &r);
    int ranked = 0;
    for (int i = 0; i < s->count; i++) {
        if (r.place[s->suspects[i]] || !layout->tables[s->suspects[i]].arity) continue;
        rank_variable(layout, &r, mg_scope(layout, s->suspects[i])[0], ++ranked);
        while (r.frontier_count) rank_variable(layout, &r, next_variable(&r), ++ranked);
    }
    qsort_r(s->suspects, (size_t)s->count, sizeof *s->suspects, compare_places, &r);
    return MARGENT_OK;
}

/* Small sets are cheap to decide, so look for the conflict among ever more of the first suspects.
 */
static margent_error localise(conflict_search *s)
{
    for (bool found = true; found && s->count > 2;) {
        mg_pool pool = {0};
        margent_error err = order_suspects(s, &pool);
        mg_pool_free(&pool);
        MG_TRY(err);
        found = false;
        for (int kept = 3; !found && 3 * kept <= 2 * s->count && !mg_should_stop(s->ctx); kept *= 2)
            MG_TRY(try_without(s, kept, s->count, &found));
    }
    return MARGENT_OK;
}

/* Drops suspects from the far end, in runs that double while that works. A table that cannot go
 * alone is in every conflict among the suspects, so the last `needed` always stay the last. */
static margent_error prune(conflict_search *s, bool *irreducible)
{
    int needed = 0, run = 1;
    s->doubtful = false;
    while (needed < s->count && !mg_progress(s->ctx, "conflict", needed, s->count, NAN)) {
        int end = s->count - needed;
        bool conflicts;
        if (run > end) run = end;
        MG_TRY(try_without(s, end - run, end, &conflicts));
        if (s->too_wide && run == 1) break; /* so would most of the others be */
        if (!conflicts && run == 1) needed++;
        run = conflicts ? 2 * run : 1;
    }
    *irreducible = (needed >= s->count || s->count == 1) && !s->doubtful;
    return MARGENT_OK;
}

static margent_error open_search(margent_context *ctx, const mg_targets *targets,
                                 const margent_options *options, double *weights,
                                 conflict_search *s)
{
    *s = (conflict_search){.ctx = ctx,
                           .targets = targets,
                           .options = *options,
                           .weights = weights,
                           .most_cost = INFINITY};
    if (options->method != MARGENT_METHOD_ELLIPSOID) s->options.method = MARGENT_METHOD_AUTO;
    s->options.inference = MARGENT_INFERENCE_AUTO;
    s->suspects = MG_NEW(&s->pool, int, targets->layout->table_count);
    s->trial = MG_NEW(&s->pool, int, targets->layout->table_count);
    MG_TRY(mg_pool_check(ctx, &s->pool));
    s->count = mg_weighed_tables(targets->layout, weights, s->suspects);
    return MARGENT_OK;
}

margent_error mg_narrow_conflict(margent_context *ctx, const mg_targets *targets,
                                 const margent_options *options, double *weights, bool *irreducible)
{
    conflict_search s;
    margent_error err = open_search(ctx, targets, options, weights, &s);
    if (!err) err = localise(&s);
    if (!err) err = prune(&s, irreducible);
    mg_pool_free(&s.pool);
    return err;
}

margent_error mg_seek_local_conflict(margent_context *ctx, const mg_targets *targets,
                                     const margent_options *options, double *weights)
{
    conflict_search s;
    margent_error err = open_search(ctx, targets, options, weights, &s);
    s.most_cost = QUICK_CALL;
    if (!err) err = localise(&s);
    mg_pool_free(&s.pool);
    return err;
}
