#include "proof/screen.h"

#include <math.h>
#include <stdlib.h>

#include "base/incidence.h"

/* Comparing every two tables that overlap could take quadratic time. The solvers find whatever
 * the screen leaves, so it stops after this many cells, plus this many passes over them all. */
static const double FREE_WORK = 1e6, PASSES = 30;

/* What a table says about the probability of an event: that it lies in [least, most]. */
typedef struct range {
    double least, most;
    bool exact; /* every cell of the event is known */
    int table;
} range;

/* Table `above` puts more on the event than table `below` allows. */
typedef struct disagreement {
    double gap;
    range above, below;
    int *scope, arity; /* the event is a cell of this scope */
    size_t cell;
} disagreement;

typedef struct screening {
    const mg_targets *targets;
    double tolerance;
    mg_incidence incidence;
    int *map, *scope; /* scratch: a place per cell of a table, and per variable */
    range *ranges[3]; /* scratch: each a place per cell of a table */
    disagreement worst;
} screening;

/* `scores` is -INFINITY on the cells that the space cannot reach. */
static bool find_bad_cell(const mg_targets *targets, const double *scores, double tolerance,
                          double *weights)
{
    size_t worst = 0;
    double gap = 0;
    for (size_t c = 0; c < targets->layout->cell_count; c++) {
        double excess = scores[c] == -INFINITY ? fabs(targets->p[c]) : -targets->p[c];
        if (!(excess > gap)) continue;
        gap = excess;
        worst = c;
    }
    if (gap > tolerance) weights[worst] = copysign(1, targets->p[worst]);
    return gap > tolerance;
}

static bool find_bad_total(const mg_targets *targets, double tolerance, double *weights)
{
    const mg_table *worst = NULL;
    double gap = 0;
    for (int t = 0; t < targets->layout->table_count; t++) {
        const mg_table *table = &targets->layout->tables[t];
        bool complete;
        double excess = mg_table_sum(targets, t, &complete) - 1;
        if (excess < 0 && !complete) continue;
        if (fabs(excess) <= fmax(fabs(gap), tolerance * (double)table->cell_count)) continue;
        gap = excess;
        worst = table;
    }
    for (size_t c = 0; worst && c < worst->cell_count; c++)
        if (!isnan(targets->p[worst->first_cell + c]))
            weights[worst->first_cell + c] = copysign(1, gap);
    return worst != NULL;
}

static void map_onto(screening *s, int table, const int *scope, int arity)
{
    const mg_layout *layout = s->targets->layout;
    mg_cell_map(layout->states, mg_scope(layout, table), layout->tables[table].arity, scope, arity,
                s->map);
}

/* The table's ranges for the cells of a scope within its own. Returns their number. */
static size_t margin_ranges(screening *s, int table, const int *scope, int arity, range *ranges)
{
    const mg_table *shape = &s->targets->layout->tables[table];
    const double *p = s->targets->p + shape->first_cell;
    size_t count = (size_t)mg_scope_cells(s->targets->layout->states, scope, arity);
    double known = 0;
    for (size_t e = 0; e < count; e++) ranges[e] = (range){0, 0, true, table};
    map_onto(s, table, scope, arity);
    for (size_t c = 0; c < shape->cell_count; c++) {
        if (isnan(p[c])) {
            ranges[s->map[c]].exact = false;
        } else {
            ranges[s->map[c]].least += p[c];
            known += p[c];
        }
    }
    for (size_t e = 0; e < count; e++)
        ranges[e].most = ranges[e].least + (ranges[e].exact ? 0 : 1 - known);
    return count;
}

static void compare(screening *s, range above, range below, const int *scope, int arity,
                    size_t cell)
{
    const mg_layout *layout = s->targets->layout;
    double gap = above.least - below.most;
    if (gap <= s->worst.gap || gap <= s->tolerance) return;
    double events = mg_scope_cells(layout->states, scope, arity);
    double weighed = (double)layout->tables[above.table].cell_count / events +
                     (double)layout->tables[below.table].cell_count / (below.exact ? events : 1);
    if (gap <= s->tolerance * weighed) return;
    s->worst = (disagreement){gap, above, below, s->worst.scope, arity, cell};
    for (int i = 0; i < arity; i++) s->worst.scope[i] = scope[i];
}

static void compare_one_way_margins(screening *s, int variable)
{
    range *own = s->ranges[0], *highest = s->ranges[1], *lowest = s->ranges[2];
    int first = s->incidence.start[variable], end = s->incidence.start[variable + 1];
    if (end - first < 2) return;
    size_t count = 0;
    for (int i = first; i < end; i++) {
        count = margin_ranges(s, s->incidence.tables[i], &variable, 1, own);
        for (size_t e = 0; e < count; e++) {
            if (i == first || own[e].least > highest[e].least) highest[e] = own[e];
            if (i == first || own[e].most < lowest[e].most) lowest[e] = own[e];
        }
    }
    for (size_t e = 0; e < count; e++) compare(s, highest[e], lowest[e], &variable, 1, e);
}

/* Returns the work done. */
static double compare_shared_margin(screening *s, int table, int other)
{
    const mg_layout *layout = s->targets->layout;
    int arity = mg_shared_variables(layout, other, mg_scope(layout, table),
                                    layout->tables[table].arity, s->scope);
    if (arity < 2) return 1;
    size_t count = margin_ranges(s, table, s->scope, arity, s->ranges[0]);
    margin_ranges(s, other, s->scope, arity, s->ranges[1]);
    for (size_t e = 0; e < count; e++) {
        compare(s, s->ranges[0][e], s->ranges[1][e], s->scope, arity, e);
        compare(s, s->ranges[1][e], s->ranges[0][e], s->scope, arity, e);
    }
    return (double)(layout->tables[table].cell_count + layout->tables[other].cell_count);
}

/* A table that shares two variables with this one shares one that is not the busiest. */
static double compare_with_earlier_tables(screening *s, int table)
{
    const mg_incidence *incidence = &s->incidence;
    const int *scope = mg_scope(s->targets->layout, table);
    int arity = s->targets->layout->tables[table].arity, busiest = 0;
    double work = 0;
    for (int i = 1; i < arity; i++)
        if (mg_degree(incidence, scope[i]) > mg_degree(incidence, scope[busiest])) busiest = i;
    for (int i = 0; i < arity; i++)
        for (int j = incidence->start[scope[i]]; i != busiest && incidence->tables[j] < table; j++)
            work += compare_shared_margin(s, table, incidence->tables[j]);
    return work;
}

static void weigh_event(screening *s, int table, bool inside, double weight, double *weights)
{
    const mg_table *shape = &s->targets->layout->tables[table];
    map_onto(s, table, s->worst.scope, s->worst.arity);
    for (size_t c = 0; c < shape->cell_count; c++)
        if (((size_t)s->map[c] == s->worst.cell) == inside &&
            !isnan(s->targets->p[shape->first_cell + c]))
            weights[shape->first_cell + c] += weight;
}

static margent_error find_bad_margin(margent_context *ctx, screening *s, mg_pool *pool,
                                     double *weights, bool *found)
{
    const mg_layout *layout = s->targets->layout;
    size_t largest = 0;
    for (int t = 0; t < layout->table_count; t++)
        if (layout->tables[t].cell_count > largest) largest = layout->tables[t].cell_count;
    s->map = MG_NEW(pool, int, largest);
    s->scope = MG_NEW(pool, int, layout->variable_count);
    s->worst.scope = MG_NEW(pool, int, layout->variable_count);
    for (int i = 0; i < 3; i++) s->ranges[i] = MG_NEW(pool, range, largest);
    MG_TRY(mg_pool_check(ctx, pool));
    MG_TRY(mg_incidence_build(ctx, layout, pool, &s->incidence));
    for (int v = 0; v < layout->variable_count; v++) compare_one_way_margins(s, v);
    double work = s->worst.gap > 0 ? 0 : FREE_WORK + PASSES * (double)layout->cell_count;
    for (int t = 0; t < layout->table_count && work > 0; t++)
        work -= compare_with_earlier_tables(s, t);
    *found = s->worst.gap > 0;
    if (!*found) return MARGENT_OK;
    bool exact = s->worst.below.exact;
    weigh_event(s, s->worst.above.table, true, 1, weights);
    weigh_event(s, s->worst.below.table, exact, exact ? -1 : 1, weights);
    return MARGENT_OK;
}

margent_error mg_screen(margent_context *ctx, const mg_targets *targets, mg_oracle *oracle,
                        double tolerance, mg_flaw *flaw, double **certificate)
{
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    double *weights = NULL, *scores = MG_NEW(&pool, double, targets->layout->cell_count);
    *flaw = MG_FLAW_NONE;
    if (targets->layout->features || !mg_total_is_fixed(targets)) goto done;
    MG_CHECK(mg_pool_check(ctx, &pool));
    MG_CHECK(mg_doubles(ctx, targets->layout->cell_count, &weights));
    if ((targets->space.base || targets->space.records) && oracle && oracle->ops->max_marginals)
        MG_CHECK(mg_max_marginals(ctx, oracle, weights, scores));
    if (find_bad_cell(targets, scores, tolerance, weights)) {
        *flaw = MG_FLAW_CELL;
    } else if (find_bad_total(targets, tolerance, weights)) {
        *flaw = MG_FLAW_TOTAL;
    } else {
        screening s = {.targets = targets, .tolerance = tolerance};
        bool found = false;
        MG_CHECK(find_bad_margin(ctx, &s, &pool, weights, &found));
        if (found) *flaw = MG_FLAW_MARGIN;
    }
    if (*flaw) {
        *certificate = weights;
        weights = NULL;
    }
done:
    free(weights);
    mg_pool_free(&pool);
    return err;
}
