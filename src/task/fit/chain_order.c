/* Orders the tables by maximum cardinality search (Tarjan and Yannakakis, 1984), which finds a
 * decomposition if there is one. Ties go to the stronger dependence, as in a Chow-Liu tree. */
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/heap.h"
#include "base/incidence.h"
#include "task/fit/chain.h"

/* A table has under 2^52 cells, so a word has a bit for each variable with two or more states. */
enum { MOST_VARYING = 64, REMEMBERED = 32 };

typedef struct ordering {
    const mg_layout *layout; /* with the space's lookups */
    mg_layout known;         /* for its scopes alone: each table's known variables */
    size_t largest;          /* the most cells of a table or an overlap */
    mg_chain *chain;
    mg_pool *pool; /* the chain's */
    mg_incidence incidence;
    mg_heap heap;   /* of tables, by the most settled variables and then the most dependence */
    bool *placed;   /* per table */
    uint64_t *bit;  /* per variable, its bit in the table at hand, or 0 */
    bool *settled;  /* per variable */
    uint64_t *sets; /* the overlaps of the table at hand */
    int set_count;
} ordering;

static double surprise(double p)
{
    return p > 0 ? -p * log(p) : 0;
}

/* The table's total correlation: the entropies of its variables less its own. */
static double dependence(const mg_targets *targets, int table)
{
    const mg_layout *layout = targets->layout;
    const mg_table *shape = &layout->tables[table];
    if (shape->arity < 2) return 0;
    const double *p = targets->p + shape->first_cell;
    double sum = 0;
    size_t run = shape->cell_count;
    for (size_t c = 0; c < shape->cell_count; c++) sum -= surprise(p[c]);
    for (int i = 0; i < shape->arity; i++) {
        size_t period = run;
        run /= (size_t)layout->states[mg_scope(layout, table)[i]];
        for (size_t offset = 0; offset < period; offset += run) {
            double margin = 0;
            for (size_t first = offset; first < shape->cell_count; first += period)
                for (size_t c = 0; c < run; c++) margin += p[first + c];
            sum += surprise(margin);
        }
    }
    return sum;
}

/* Keeps only the sets that no other contains. */
static void note_overlap(ordering *s, uint64_t set)
{
    int kept = 0;
    for (int i = 0; i < s->set_count; i++)
        if (!(set & ~s->sets[i])) return;
    for (int i = 0; i < s->set_count; i++)
        if (s->sets[i] & ~set) s->sets[kept++] = s->sets[i];
    s->sets[kept] = set;
    s->set_count = kept + 1;
}

/* The busiest variable's tables are not searched: any overlap beyond that variable alone shows up
 * under another one. So a star of many tables takes linear time. */
static void find_overlaps(ordering *s, const int *settled, int count)
{
    uint64_t all = 0, noted[REMEMBERED] = {0}; /* by their remainders */
    int busiest = 0;
    for (int i = 0; i < count; i++) {
        all |= s->bit[settled[i]] = UINT64_C(1) << i;
        if (mg_degree(&s->incidence, settled[i]) > mg_degree(&s->incidence, settled[busiest]))
            busiest = i;
    }
    s->set_count = 0;
    note_overlap(s, count ? s->bit[settled[busiest]] : 0);
    for (int i = 0; i < count; i++) {
        const int *start = s->incidence.start + settled[i];
        for (int k = start[0]; i != busiest && k < start[1] && s->sets[0] != all; k++) {
            int other = s->incidence.tables[k];
            uint64_t set = 0, placed = -(uint64_t)s->placed[other];
            for (int j = 0; j < s->known.tables[other].arity; j++)
                set |= s->bit[mg_scope(&s->known, other)[j]] & placed;
            if (noted[set % REMEMBERED] != set) note_overlap(s, noted[set % REMEMBERED] = set);
        }
    }
    for (int i = 0; i < count; i++) s->bit[settled[i]] = 0;
}

/* A zone tells its region, so an overlap that has both goes by the zone alone. */
static int drop_implied(const mg_layout *layout, int *part, int arity)
{
    for (int l = layout->lookup_count - 1; l >= 0; l--) {
        int from = -1, to = -1;
        for (int i = 0; i < arity; i++) {
            if (part[i] == layout->lookups[l].from) from = i;
            if (part[i] == layout->lookups[l].to) to = i;
        }
        if (from >= 0 && to >= 0) part[to] = part[--arity];
    }
    return arity;
}

static void link_table(ordering *s, int table)
{
    const mg_layout *layout = s->layout;
    const mg_table *shape = &layout->tables[table];
    const int *scope = mg_scope(&s->known, table);
    int settled[MOST_VARYING], part[MOST_VARYING], count = 0;
    for (int i = 0; i < s->known.tables[table].arity; i++)
        if (s->settled[scope[i]]) settled[count++] = scope[i];
    find_overlaps(s, settled, count);
    /* One block holds the overlaps and then their maps. */
    mg_overlap *overlaps = mg_pool_take(s->pool, (size_t)s->set_count,
                                        sizeof *overlaps + shape->cell_count * sizeof(int));
    if (!overlaps) return;
    int *map = (int *)(overlaps + s->set_count);
    for (int k = 0; k < s->set_count; k++, map += shape->cell_count) {
        int arity = 0;
        for (int i = 0; i < count; i++)
            if (s->sets[k] >> i & 1) part[arity++] = settled[i];
        arity = drop_implied(layout, part, arity);
        mg_known_cell_map(layout, table, part, arity, map);
        overlaps[k] = (mg_overlap){(size_t)mg_scope_cells(layout->states, part, arity), map};
        if (overlaps[k].cell_count > s->largest) s->largest = overlaps[k].cell_count;
    }
    s->chain->links[table] = (mg_link){true, s->set_count, overlaps};
    s->chain->decomposable &= s->set_count == 1;
}

static void settle_variables(ordering *s, int table)
{
    for (int i = 0; i < s->known.tables[table].arity; i++) {
        int variable = mg_scope(&s->known, table)[i];
        if (s->settled[variable] || s->layout->states[variable] == 1) continue;
        s->settled[variable] = true;
        for (int k = s->incidence.start[variable]; k < s->incidence.start[variable + 1]; k++) {
            int other = s->incidence.tables[k];
            if (s->placed[other] || !s->chain->links[other].complete) continue;
            mg_heap_entry entry = s->heap.entries[s->heap.place[other]];
            entry.key--;
            mg_heap_replace(&s->heap, (size_t)s->heap.place[other], entry);
        }
    }
}

static void order_tables(ordering *s)
{
    for (int t = 0; t < s->layout->table_count; t++) {
        s->chain->links[t].complete = mg_is_partition(s->chain->targets, t);
        s->chain->decomposable &= s->chain->links[t].complete;
        if (!s->chain->links[t].complete) continue;
        mg_heap_push(&s->heap, (mg_heap_entry){0, -dependence(s->chain->targets, t), t, t});
    }
    while (s->heap.count) {
        int table = mg_heap_pop(&s->heap).item;
        link_table(s, table);
        s->placed[table] = true;
        settle_variables(s, table);
    }
}

static margent_error list_known(margent_context *ctx, ordering *s, int *scope)
{
    const mg_layout *layout = s->layout;
    for (int v = 0; v < layout->variable_count; v++) scope[v] = 1 + (layout->states[v] > 1);
    MG_TRY(mg_layout_init(ctx, &s->known, layout->variable_count, scope));
    for (int t = 0; t < layout->table_count; t++)
        MG_TRY(mg_layout_add(ctx, &s->known, scope, mg_known_variables(layout, t, scope)));
    return MARGENT_OK;
}

margent_error mg_chain_build(margent_context *ctx, const mg_targets *targets, mg_pool *pool,
                             mg_chain *chain)
{
    mg_layout layout = *targets->layout;
    if (targets->space.base) {
        layout.lookups = targets->space.base->layout.lookups;
        layout.lookup_count = targets->space.base->layout.lookup_count;
    }
    size_t tables = (size_t)layout.table_count, variables = (size_t)layout.variable_count;
    *chain = (mg_chain){targets, MG_NEW(pool, mg_link, tables), true, NULL};
    mg_pool scratch = {0};
    ordering s = {
        .layout = &layout,
        .largest = mg_largest_table(&layout),
        .chain = chain,
        .pool = pool,
        .heap = {MG_NEW(&scratch, mg_heap_entry, tables), MG_NEW(&scratch, int, tables), 0},
        .placed = MG_NEW(&scratch, bool, tables),
        .bit = MG_NEW(&scratch, uint64_t, variables),
        .settled = MG_NEW(&scratch, bool, variables),
        .sets = MG_NEW(&scratch, uint64_t, tables + 1)};
    margent_error err = MARGENT_OK;
    int *scope = MG_NEW(&scratch, int, variables);
    MG_CHECK(mg_pool_check(ctx, &scratch));
    MG_CHECK(list_known(ctx, &s, scope));
    MG_CHECK(mg_incidence_build(ctx, &s.known, &scratch, &s.incidence));
    MG_CHECK(mg_pool_check(ctx, pool));
    order_tables(&s);
    chain->scratch = MG_NEW(pool, double, 3 * s.largest);
    err = mg_pool_check(ctx, pool);
done:
    mg_layout_free(&s.known);
    mg_pool_free(&scratch);
    return err;
}
