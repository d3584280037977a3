#include "proof/screen.h"

#include <math.h>

#include "base/incidence.h"
#include "space/witness.h"

/* Comparing every two tables that overlap could take quadratic time. The solvers find whatever
 * the screen leaves, so it stops after this many cells, plus this many passes over them all. */
static const double FREE_WORK = 1e6, PASSES = 30;
enum { REMEMBERED = 32 };

/* What a plain table says of a cell of one of its margins. */
typedef struct event {
    mg_range ends;
    bool by_rest; /* the high end is what the table's other cells leave of the total */
    int table;
} event;

typedef struct screening {
    const mg_targets *targets;
    const mg_layout *layout;
    double tolerance;
    mg_pool *pool;
    mg_flaws *flaws;
    double gap;   /* of the worst flaw ... */
    bool by_rest; /* ... and how its lower table gave its high end */
    mg_incidence incidence;
    int *map, *scope; /* scratch: a place per cell of a table, and per variable */
    uint64_t *bit;    /* per variable, its bit in the table at hand, or 0 */
    event *events[3]; /* scratch: each a place per cell of a table */
} screening;

/* Records a flaw if its gap is more than the tolerance in each of `cells` cells. */
static bool note(screening *s, mg_flaw flaw, double cells)
{
    double gap = fmax(flaw.stated.low - flaw.allowed.high, flaw.allowed.low - flaw.stated.high);
    if (!(gap > s->tolerance * cells)) return false;
    bool listed = s->flaws->count < MG_LISTED_FLAWS;
    if (flaw.arity && (listed || gap > s->gap))
        flaw.scope = MG_COPY(s->pool, int, flaw.scope, (size_t)flaw.arity);
    if (listed) s->flaws->listed[s->flaws->count] = flaw;
    if (gap > s->gap) s->flaws->worst = flaw;
    s->gap = fmax(s->gap, gap);
    s->flaws->count++;
    return true;
}

/* The least and the most that an assignment adds to each cell. `seen` is zeroed scratch. */
static void find_extremes(const mg_layout *layout, mg_range *extremes, size_t *seen)
{
    const mg_features *f = layout->features;
    for (size_t c = 0; c < layout->cell_count; c++) extremes[c] = (mg_range){INFINITY, -INFINITY};
    for (size_t column = 0; f && column < f->sources.cell_count; column++) {
        const mg_entry *end = mg_column_end(&f->matrix, column);
        for (const mg_entry *e = mg_column_begin(&f->matrix, column); e < end; e++) {
            mg_range *own = &extremes[e->row];
            *own = (mg_range){fmin(own->low, e->value), fmax(own->high, e->value)};
            seen[e->row]++;
        }
    }
    for (int t = 0; t < layout->table_count; t++) {
        const mg_table *table = &layout->tables[t];
        for (size_t c = table->first_cell; c < table->first_cell + table->cell_count; c++) {
            if (!f || !f->derived[t]) /* a count that is too large is the total's flaw */
                extremes[c] = (mg_range){0, INFINITY};
            else if (seen[c] < f->sources.tables[f->source_of[t]].cell_count)
                extremes[c] = (mg_range){fmin(extremes[c].low, 0), fmax(extremes[c].high, 0)};
        }
    }
}

static void check_cell(screening *s, mg_flaw_kind kind, int table, size_t cell, mg_range each)
{
    size_t at = s->layout->tables[table].first_cell + cell;
    mg_range allowed = {-mg_reach(s->targets, -each.low), mg_reach(s->targets, each.high)};
    mg_flaw flaw = {kind, table, -1, mg_ends(s->targets, at), allowed, .cell = cell};
    if (note(s, flaw, 1) && s->flaws->marked) s->flaws->marked[at] = true;
}

/* `shares` has the cells of the space's own measure, or is NULL. */
static void check_cells(screening *s, const mg_range *extremes, const double *shares)
{
    for (int t = 0; t < s->layout->table_count; t++) {
        for (size_t i = 0; i < s->layout->tables[t].cell_count; i++) {
            size_t c = s->layout->tables[t].first_cell + i;
            bool empty = shares && shares[c] == 0 && !mg_is_signed(s->layout, c) &&
                         mg_ends(s->targets, c).low > 0;
            check_cell(s, empty ? MG_FLAW_EMPTY : MG_FLAW_CELL, t, i,
                       empty ? (mg_range){0, 0} : extremes[c]);
        }
    }
}

static void check_weights(screening *s, const double *shares)
{
    const mg_space *space = &s->targets->space;
    for (int t = 0; t < s->layout->table_count; t++) {
        for (size_t i = 0; i < s->layout->tables[t].cell_count; i++) {
            size_t c = s->layout->tables[t].first_cell + i;
            if (shares[c] > 0 && !mg_is_signed(s->layout, c))
                check_cell(s, MG_FLAW_WEIGHTS, t, i, mg_space_bounds(space, shares[c]));
        }
    }
}

static void map_onto(screening *s, int table, const int *scope, int arity)
{
    mg_cell_map(s->layout->states, mg_scope(s->layout, table), s->layout->tables[table].arity,
                scope, arity, s->map);
}

/* A range that reaches below 0 says no more than that a count is one. */
static double least_of(const mg_targets *targets, size_t cell)
{
    double p = targets->p[cell];
    return isnan(p) ? fmax(0, mg_ends(targets, cell).low) : p;
}

/* The table's events for the cells of a scope within its own. Returns their number. */
static size_t sum_events(screening *s, int table, const int *scope, int arity, event *events)
{
    const mg_table *shape = &s->layout->tables[table];
    size_t count = (size_t)mg_scope_cells(s->layout->states, scope, arity);
    double rest = mg_totals(s->targets).high;
    for (size_t e = 0; e < count; e++) events[e] = (event){.table = table};
    map_onto(s, table, scope, arity);
    for (size_t c = 0; c < shape->cell_count; c++) {
        double least = least_of(s->targets, shape->first_cell + c);
        events[s->map[c]].ends.low += least;
        events[s->map[c]].ends.high += mg_ends(s->targets, shape->first_cell + c).high;
        rest -= least;
    }
    for (size_t e = 0; arity && e < count; e++) {
        mg_range *ends = &events[e].ends;
        events[e].by_rest = ends->high > ends->low + fmax(rest, 0);
        if (events[e].by_rest) ends->high = ends->low + rest;
    }
    return count;
}

static void mark(screening *s, int table, const int *scope, int arity, const event *events)
{
    const mg_table *shape = &s->layout->tables[table];
    map_onto(s, table, scope, arity);
    for (size_t c = 0; c < shape->cell_count; c++)
        s->flaws->marked[shape->first_cell + c] |= events[s->map[c]].table < 0;
}

/* `above` may put more on a cell of the scope than `below` allows. */
static bool compare(screening *s, event above, event below, int *scope, int arity, size_t cell)
{
    if (above.ends.low - below.ends.high <= s->tolerance) return false;
    double events = mg_scope_cells(s->layout->states, scope, arity), gap = s->gap;
    double cells = (double)s->layout->tables[above.table].cell_count / events +
                   (double)s->layout->tables[below.table].cell_count / (below.by_rest ? 1 : events);
    bool found = note(s,
                      (mg_flaw){MG_FLAW_MARGIN, above.table, below.table, above.ends, below.ends,
                                scope, arity, cell},
                      cells);
    if (s->gap > gap) s->by_rest = below.by_rest;
    return found;
}

/* Compares the plain ones of some tables, which all have the scope. NULL is every table. */
static void compare_tables(screening *s, const int *tables, int count, int *scope, int arity)
{
    event *own = s->events[0], *highest = s->events[1], *lowest = s->events[2];
    size_t cells = 0, before = s->flaws->count;
    for (int i = 0, seen = 0; i < count && count > 1; i++) {
        int table = tables ? tables[i] : i;
        if (mg_is_derived(s->layout, table)) continue;
        cells = sum_events(s, table, scope, arity, own);
        for (size_t e = 0; e < cells; e++) {
            if (!seen || own[e].ends.low > highest[e].ends.low) highest[e] = own[e];
            if (!seen || own[e].ends.high < lowest[e].ends.high) lowest[e] = own[e];
        }
        seen++;
    }
    size_t widest = 0;
    for (size_t e = 0; e < cells; e++) {
        if (compare(s, highest[e], lowest[e], scope, arity, e)) own[e].table = -1;
        if (highest[e].ends.low - lowest[e].ends.high >
            highest[widest].ends.low - lowest[widest].ends.high + s->tolerance)
            widest = e;
    }
    /* Under noise the tables disagree nearly everywhere, and only the widest gap stands out. */
    size_t found = s->flaws->count - before;
    for (size_t e = 0; 4 * found > 3 * cells && e < cells; e++) own[e].table = e == widest ? -1 : 0;
    for (int i = 0; s->flaws->marked && found && i < count; i++)
        if (!mg_is_derived(s->layout, tables ? tables[i] : i))
            mark(s, tables ? tables[i] : i, scope, arity, own);
}

/* A table that shares two variables with this one shares one that is not the busiest. A complete
 * table speaks for all earlier ones that share the same variables, since it has been compared with
 * them. Returns the work done. */
static double compare_with_earlier_tables(screening *s, int table)
{
    const mg_layout *layout = s->layout;
    const mg_incidence *incidence = &s->incidence;
    const int *scope = mg_scope(layout, table);
    int arity = layout->tables[table].arity, busiest = 0;
    uint64_t agreed[REMEMBERED] = {0}; /* sets of variables, by their remainders */
    double work = 0;
    for (int i = 0, bits = 0; i < arity; i++) {
        if (mg_degree(incidence, scope[i]) > mg_degree(incidence, scope[busiest])) busiest = i;
        if (layout->states[scope[i]] > 1) s->bit[scope[i]] = UINT64_C(1) << bits++;
    }
    for (int i = 0; i < arity; i++) {
        for (int j = incidence->start[scope[i]]; i != busiest && incidence->tables[j] < table;
             j++) {
            int other = incidence->tables[j];
            uint64_t set = 0;
            for (int k = 0; k < layout->tables[other].arity; k++)
                set |= s->bit[mg_scope(layout, other)[k]];
            work++;
            if (!(set & (set - 1)) | (agreed[set % REMEMBERED] == set)) continue;
            int shared = mg_shared_variables(layout, other, scope, arity, s->scope);
            compare_tables(s, (int[]){other, table}, 2, s->scope, shared);
            if (s->flaws->count) return INFINITY;
            if (mg_table_is_complete(layout, s->targets->p, other)) agreed[set % REMEMBERED] = set;
            work += (double)(layout->tables[table].cell_count + layout->tables[other].cell_count);
        }
    }
    for (int i = 0; i < arity; i++) s->bit[scope[i]] = 0;
    return work;
}

static void check_totals(screening *s)
{
    for (int t = 0; t < s->layout->table_count; t++) {
        const mg_table *table = &s->layout->tables[t];
        if (mg_is_derived(s->layout, t)) continue;
        sum_events(s, t, s->scope, 0, s->events[0]);
        mg_flaw flaw = {MG_FLAW_TOTAL, t, -1, s->events[0]->ends, .allowed = mg_totals(s->targets)};
        note(s, flaw, (double)table->cell_count);
    }
}

static void check_margins(screening *s)
{
    if (!mg_total_is_fixed(s->targets))
        compare_tables(s, NULL, s->layout->table_count, s->scope, 0);
    if (s->flaws->count) return;
    for (int v = 0; v < s->layout->variable_count; v++)
        compare_tables(s, mg_tables_with(&s->incidence, v), mg_degree(&s->incidence, v), &v, 1);
    double work = s->flaws->count ? 0 : FREE_WORK + PASSES * (double)s->layout->cell_count;
    for (int t = 0; t < s->layout->table_count && work > 0; t++)
        work -= compare_with_earlier_tables(s, t);
}

/* Weighs the table's cells inside the worst flaw's event, or those outside it. */
static void weigh_event(screening *s, int table, bool inside, double weight, double *weights)
{
    const mg_flaw *flaw = &s->flaws->worst;
    const mg_table *shape = &s->layout->tables[table];
    map_onto(s, table, flaw->arity ? flaw->scope : s->scope, flaw->arity);
    for (size_t i = 0, c = shape->first_cell; i < shape->cell_count; i++, c++)
        if (((size_t)s->map[i] == flaw->cell) == inside &&
            (weight < 0 || least_of(s->targets, c) == mg_ends(s->targets, c).low))
            weights[c] += weight;
}

static void certify(screening *s, double *weights)
{
    const mg_flaw *flaw = &s->flaws->worst;
    double sign = flaw->stated.low > flaw->allowed.high ? 1 : -1;
    if (flaw->kind == MG_FLAW_MARGIN || flaw->kind == MG_FLAW_TOTAL)
        weigh_event(s, flaw->table, true, sign, weights);
    else
        weights[s->layout->tables[flaw->table].first_cell + flaw->cell] = sign;
    if (flaw->kind == MG_FLAW_MARGIN)
        weigh_event(s, flaw->other, !s->by_rest, s->by_rest ? 1 : -1, weights);
}

margent_error mg_screen(margent_context *ctx, const mg_targets *targets, mg_oracle *oracle,
                        double tolerance, mg_pool *pool, mg_flaws *flaws, double **certificate)
{
    const mg_layout *layout = targets->layout;
    size_t cells = layout->cell_count, largest = 0;
    screening s = {targets, layout, tolerance, pool, .flaws = flaws};
    margent_error err = MARGENT_OK;
    mg_pool scratch = {0};
    for (int t = 0; t < layout->table_count; t++)
        if (layout->tables[t].cell_count > largest) largest = layout->tables[t].cell_count;
    bool measured = mg_space_has_prior(&targets->space) && oracle && oracle->ops->partition;
    double *theta = MG_NEW(&scratch, double, measured ? cells : 0), ln_z;
    double *shares = measured ? MG_NEW(&scratch, double, cells) : NULL;
    mg_range *extremes = MG_NEW(&scratch, mg_range, cells);
    size_t *seen = MG_NEW(&scratch, size_t, layout->features ? cells : 0);
    s.map = MG_NEW(&scratch, int, largest);
    s.scope = MG_NEW(&scratch, int, layout->variable_count);
    s.bit = MG_NEW(&scratch, uint64_t, layout->variable_count);
    for (int i = 0; i < 3; i++) s.events[i] = MG_NEW(&scratch, event, largest);
    MG_CHECK(mg_pool_check(ctx, &scratch));
    MG_CHECK(mg_incidence_build(ctx, layout, &scratch, &s.incidence));
    if (measured) MG_CHECK(mg_partition(ctx, oracle, theta, &ln_z, shares));
    find_extremes(layout, extremes, seen);
    check_cells(&s, extremes, shares);
    if (!flaws->count) check_totals(&s);
    if (!flaws->count && shares && mg_space_is_bounded(&targets->space)) check_weights(&s, shares);
    if (!flaws->count) check_margins(&s);
    MG_CHECK(mg_pool_check(ctx, pool));
    if (!flaws->count || !certificate) goto done;
    MG_CHECK(mg_doubles(ctx, cells, certificate));
    certify(&s, *certificate);
done:
    mg_pool_free(&scratch);
    return err;
}
