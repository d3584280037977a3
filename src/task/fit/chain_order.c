/* Orders the tables by maximum cardinality search (Tarjan and Yannakakis, 1984), which finds a
 * decomposition if there is one. Ties go to the stronger dependence, as in a Chow-Liu tree. */
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/incidence.h"
#include "task/fit/chain.h"

/* A table has under 2^52 cells, so a word has a bit for each variable with two or more states. */
enum { MOST_VARYING = 64 };

typedef struct candidate {
    int settled; /* how many of its variables earlier tables have */
    int table;
    double strength;
} candidate;

typedef struct search {
    const mg_layout *layout;
    mg_chain *chain;
    mg_pool *pool; /* the chain's */
    mg_incidence incidence;
    candidate *latest; /* per table */
    candidate *heap;   /* a table enters again whenever one of its variables is settled */
    size_t heap_count;
    bool *placed;   /* per table */
    uint64_t *bit;  /* per variable, its bit in the table at hand, or 0 */
    bool *settled;  /* per variable */
    uint64_t *sets; /* the overlaps of the table at hand */
    int set_count;
} search;

static bool precedes(const candidate *a, const candidate *b)
{
    if (a->settled != b->settled) return a->settled > b->settled;
    return a->strength != b->strength ? a->strength > b->strength : a->table < b->table;
}

static void push(search *s, candidate entry)
{
    size_t at = s->heap_count++;
    for (; at && precedes(&entry, &s->heap[(at - 1) / 2]); at = (at - 1) / 2)
        s->heap[at] = s->heap[(at - 1) / 2];
    s->heap[at] = entry;
}

static int pop(search *s)
{
    int table = s->heap[0].table;
    candidate last = s->heap[--s->heap_count];
    size_t at = 0;
    for (size_t child = 1; child < s->heap_count; at = child, child = 2 * at + 1) {
        if (child + 1 < s->heap_count && precedes(&s->heap[child + 1], &s->heap[child])) child++;
        if (!precedes(&s->heap[child], &last)) break;
        s->heap[at] = s->heap[child];
    }
    s->heap[at] = last;
    return table;
}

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
static void note_overlap(search *s, uint64_t set)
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
static void find_overlaps(search *s, const int *settled, int count)
{
    uint64_t all = 0;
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
            if (!s->placed[other]) continue;
            uint64_t set = 0;
            for (int j = 0; j < s->layout->tables[other].arity; j++)
                set |= s->bit[mg_scope(s->layout, other)[j]];
            note_overlap(s, set);
        }
    }
    for (int i = 0; i < count; i++) s->bit[settled[i]] = 0;
}

static void link_table(search *s, int table)
{
    const mg_layout *layout = s->layout;
    const mg_table *shape = &layout->tables[table];
    const int *scope = mg_scope(layout, table);
    int settled[MOST_VARYING], part[MOST_VARYING], count = 0;
    for (int i = 0; i < shape->arity; i++)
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
        mg_cell_map(layout->states, scope, shape->arity, part, arity, map);
        overlaps[k] = (mg_overlap){(size_t)mg_scope_cells(layout->states, part, arity), map};
    }
    s->chain->links[table] = (mg_link){true, s->set_count, overlaps};
    s->chain->decomposable &= s->set_count == 1;
}

static void settle_variables(search *s, int table)
{
    for (int i = 0; i < s->layout->tables[table].arity; i++) {
        int variable = mg_scope(s->layout, table)[i];
        if (s->settled[variable] || s->layout->states[variable] == 1) continue;
        s->settled[variable] = true;
        for (int k = s->incidence.start[variable]; k < s->incidence.start[variable + 1]; k++) {
            int other = s->incidence.tables[k];
            if (s->placed[other] || !s->chain->links[other].complete) continue;
            s->latest[other].settled++;
            push(s, s->latest[other]);
        }
    }
}

static void order_tables(search *s)
{
    for (int t = 0; t < s->layout->table_count; t++) {
        s->chain->links[t].complete = mg_is_partition(s->chain->targets, t);
        s->chain->decomposable &= s->chain->links[t].complete;
        if (!s->chain->links[t].complete) continue;
        s->latest[t] = (candidate){0, t, dependence(s->chain->targets, t)};
        push(s, s->latest[t]);
    }
    while (s->heap_count) {
        int table = pop(s);
        if (s->placed[table]) continue;
        link_table(s, table);
        s->placed[table] = true;
        settle_variables(s, table);
    }
}

margent_error mg_chain_build(margent_context *ctx, const mg_targets *targets, mg_pool *pool,
                             mg_chain *chain)
{
    const mg_layout *layout = targets->layout;
    size_t tables = (size_t)layout->table_count, variables = (size_t)layout->variable_count;
    size_t largest = 0;
    for (size_t t = 0; t < tables; t++)
        if (layout->tables[t].cell_count > largest) largest = layout->tables[t].cell_count;
    *chain =
        (mg_chain){targets, MG_NEW(pool, mg_link, tables), true, MG_NEW(pool, double, 3 * largest)};
    mg_pool scratch = {0};
    search s = {.layout = layout,
                .chain = chain,
                .pool = pool,
                .latest = MG_NEW(&scratch, candidate, tables),
                .heap = MG_NEW(&scratch, candidate, tables + layout->scope_length),
                .placed = MG_NEW(&scratch, bool, tables),
                .bit = MG_NEW(&scratch, uint64_t, variables),
                .settled = MG_NEW(&scratch, bool, variables),
                .sets = MG_NEW(&scratch, uint64_t, tables + 1)};
    margent_error err = MARGENT_OK;
    MG_CHECK(mg_incidence_build(ctx, layout, &scratch, &s.incidence));
    MG_CHECK(mg_pool_check(ctx, &scratch));
    MG_CHECK(mg_pool_check(ctx, pool));
    order_tables(&s);
    err = mg_pool_check(ctx, pool);
done:
    mg_pool_free(&scratch);
    return err;
}
