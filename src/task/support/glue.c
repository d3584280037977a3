/* Peels rows off a junction tree. A row picks a cell with mass in every clique, from the roots
 * down, and takes the least of their masses from each. What remains still agrees on the separators,
 * and has at least one more empty cell. */
#include "task/support/glue.h"

#include <math.h>

/* Peeling the heaviest row each time takes about this many rows per cell of the largest clique. */
enum { ROWS_PER_CELL = 20 };

/* The cliques' positive cells, grouped by the separator cell that they fall in. */
typedef struct groups {
    size_t *first, *end; /* per separator cell, a range of entries; `first` skips emptied ones */
    int *cell;           /* per entry, counted from its clique's first */
    double *mass;        /* per entry */
    mg_pool pool;
} groups;

typedef struct peeler {
    const mg_plan *plan;
    groups groups;
    size_t *picked; /* per clique, an entry */
    int *assignment;
    /* For the heaviest row only. */
    double *reach; /* per entry, the heaviest row of its clique's subtree that goes through it */
    double *best;  /* per separator cell, the same */
    int *link;     /* for each clique in turn, the separator cell of each entry of its parent */
} peeler;

static void map_to_separator(const mg_plan *plan, int clique, int separator, int *map)
{
    mg_cell_map(plan->cliques.states, mg_scope(&plan->cliques, clique),
                plan->cliques.tables[clique].arity, mg_scope(&plan->separators, separator),
                plan->separators.tables[separator].arity, map);
}

static size_t positive_cells(const double *mass, size_t count)
{
    size_t positive = 0;
    for (size_t c = 0; c < count; c++) positive += mass[c] > 0;
    return positive;
}

static margent_error group_cells(margent_context *ctx, const mg_plan *plan, const double *mass,
                                 groups *g)
{
    size_t entries = positive_cells(mass, plan->cliques.cell_count), placed = 0;
    g->first = MG_NEW(&g->pool, size_t, plan->separators.cell_count + 1);
    g->end = MG_NEW(&g->pool, size_t, plan->separators.cell_count);
    g->cell = MG_NEW(&g->pool, int, entries);
    g->mass = MG_NEW(&g->pool, double, entries);
    int *map = MG_NEW(&g->pool, int, mg_largest_table(&plan->cliques));
    MG_TRY(mg_pool_check(ctx, &g->pool));
    for (int q = 0; q < plan->cliques.table_count; q++) {
        const mg_table *clique = &plan->cliques.tables[q], *separator = &plan->separators.tables[q];
        const double *own = mass + clique->first_cell;
        size_t *first = g->first + separator->first_cell, *end = g->end + separator->first_cell;
        map_to_separator(plan, q, q, map);
        for (size_t c = 0; c < clique->cell_count; c++) end[map[c]] += own[c] > 0;
        for (size_t s = 0; s < separator->cell_count; s++) {
            first[s] = placed;
            placed += end[s];
            end[s] = first[s];
        }
        for (size_t c = 0; c < clique->cell_count; c++) {
            if (!(own[c] > 0)) continue;
            g->cell[end[map[c]]] = (int)c;
            g->mass[end[map[c]]++] = own[c];
        }
    }
    g->first[plan->separators.cell_count] = placed;
    return MARGENT_OK;
}

margent_error mg_glued_count(margent_context *ctx, const mg_plan *plan, const double *mass,
                             size_t *count)
{
    groups g = {0};
    margent_error err = group_cells(ctx, plan, mass, &g);
    *count = 1;
    for (size_t s = 0; !err && s < plan->separators.cell_count; s++)
        if (g.end[s] > g.first[s]) *count += g.end[s] - g.first[s] - 1;
    mg_pool_free(&g.pool);
    return err;
}

bool mg_glue_is_short(const mg_plan *plan, size_t most)
{
    return ROWS_PER_CELL * mg_largest_table(&plan->cliques) <= most;
}

/* Valid while no `first` has moved. */
static size_t first_entry(const peeler *p, int clique)
{
    const mg_layout *separators = &p->plan->separators;
    bool past = clique == separators->table_count;
    return p->groups.first[past ? separators->cell_count : separators->tables[clique].first_cell];
}

static margent_error link_cliques(margent_context *ctx, peeler *p)
{
    const mg_plan *plan = p->plan;
    mg_pool *pool = &p->groups.pool;
    size_t links = 0;
    for (int q = 0; q < plan->cliques.table_count; q++)
        if (plan->parent[q] >= 0)
            links += first_entry(p, plan->parent[q] + 1) - first_entry(p, plan->parent[q]);
    p->reach = MG_NEW(pool, double, first_entry(p, plan->cliques.table_count));
    p->best = MG_NEW(pool, double, plan->separators.cell_count);
    p->link = MG_NEW(pool, int, links);
    int *map = MG_NEW(pool, int, mg_largest_table(&plan->cliques)), *link = p->link;
    MG_TRY(mg_pool_check(ctx, pool));
    for (int q = 0; q < plan->cliques.table_count; q++) {
        int parent = plan->parent[q];
        if (parent < 0) continue;
        map_to_separator(plan, parent, q, map);
        for (size_t e = first_entry(p, parent); e < first_entry(p, parent + 1); e++)
            *link++ = map[p->groups.cell[e]];
    }
    return MARGENT_OK;
}

/* One pass from the leaves up finds the row whose least mass is greatest. */
static void find_heaviest(peeler *p)
{
    const mg_plan *plan = p->plan;
    const groups *g = &p->groups;
    const int *link = p->link;
    double *reach = p->reach;
    size_t entries = first_entry(p, plan->cliques.table_count);
    for (size_t e = 0; e < entries; e++) reach[e] = g->mass[e];
    for (int q = 0; q < plan->cliques.table_count; q++) {
        const mg_table *separator = &plan->separators.tables[q];
        size_t first = separator->first_cell;
        for (size_t s = first; s < first + separator->cell_count; s++) {
            double best = 0;
            for (size_t e = g->first[s]; e < g->end[s]; e++)
                best = reach[e] > best ? reach[e] : best;
            p->best[s] = best;
        }
        if (plan->parent[q] < 0) continue;
        size_t end = first_entry(p, plan->parent[q] + 1);
        for (size_t e = first_entry(p, plan->parent[q]); e < end; e++) {
            double below = p->best[first + (size_t)*link++];
            reach[e] = below < reach[e] ? below : reach[e];
        }
    }
}

/* The entry to use in a group, or the group's end if it has no mass. */
static size_t pick(peeler *p, size_t group)
{
    groups *g = &p->groups;
    size_t e = g->first[group];
    if (p->reach) {
        if (!(p->best[group] > 0)) return g->end[group];
        while (p->reach[e] < p->best[group]) e++;
        return e;
    }
    while (e < g->end[group] && !(g->mass[e] > 0)) e++;
    return g->first[group] = e;
}

/* Picks a row and gives its weight. Returns false when a root is empty. */
static bool pick_row(peeler *p, double *weight)
{
    const mg_plan *plan = p->plan;
    groups *g = &p->groups;
    if (p->reach) find_heaviest(p);
    *weight = 1;
    for (int q = plan->cliques.table_count - 1; q >= 0; q--) {
        size_t group = mg_cell_of(&plan->separators, q, p->assignment), e = pick(p, group);
        if (e == g->end[group]) {
            if (plan->parent[q] < 0) return false;
            g->mass[p->picked[plan->parent[q]]] = *weight = 0; /* it was rounding error */
            return true;
        }
        p->picked[q] = e;
        mg_cell_states(&plan->cliques, q, (size_t)g->cell[e], p->assignment);
        if (g->mass[e] < *weight) *weight = g->mass[e];
    }
    return true;
}

margent_error mg_glue(margent_context *ctx, const mg_plan *plan, const double *mass, double slack,
                      mg_rows *rows)
{
    margent_error err;
    peeler p = {.plan = plan};
    size_t most;
    p.picked = MG_NEW(&p.groups.pool, size_t, (size_t)plan->cliques.table_count);
    p.assignment = MG_NEW(&p.groups.pool, int, (size_t)rows->width);
    MG_CHECK(group_cells(ctx, plan, mass, &p.groups));
    MG_CHECK(mg_glued_count(ctx, plan, mass, &most));
    if (mg_glue_is_short(plan, most)) MG_CHECK(link_cliques(ctx, &p));

    double left = 1, weight, dust = slack / (double)most;
    while (left > slack && !mg_progress(ctx, "gluing rows", NAN, NAN, left) &&
           pick_row(&p, &weight)) {
        for (int q = 0; q < plan->cliques.table_count; q++) p.groups.mass[p.picked[q]] -= weight;
        if (weight > dust) MG_CHECK(mg_rows_add(ctx, rows, p.assignment, weight));
        left -= weight;
    }
done:
    mg_pool_free(&p.groups.pool);
    return err;
}
