#include "task/repair/sieve.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/vector.h"

static const double SMALL_ROW = 0.01;       /* of its table's mean: the least mass that counts */
static const double SEPARATOR_SHARE = 0.25; /* of a table's row, in the usual cost and the sample */
static const double USELESS = 30, FADED = 0.2; /* times the usual cost, and the first mass */
/* A new column has this many times its cost and this share of the product, so that its mass upsets
 * the equations little. */
static const double WARY = 3, SEED = 0.1;
static const double OFF_THE_FACE = 0.01; /* a loss, where the gentlest slope is 1 */
static const double SMALL_FACE = 8;      /* cells for each of the tables' */

mg_sieve mg_sieve_new(const mg_tree_program *tree, mg_pool *pool)
{
    size_t cells = tree->plan.cliques.cell_count, largest = mg_largest_table(&tree->plan.cliques);
    return (mg_sieve){tree,
                      .mass = MG_NEW(pool, double, cells),
                      .first_mass = MG_NEW(pool, double, cells),
                      .cost = MG_NEW(pool, double, cells),
                      .usual = MG_NEW(pool, double, cells),
                      .loss = MG_NEW(pool, double, cells),
                      .kept = MG_NEW(pool, bool, cells),
                      .barred = MG_NEW(pool, bool, cells),
                      .marginals = MG_NEW(pool, double, tree->bracket->layout->cell_count),
                      .merit = MG_NEW(pool, double, cells),
                      .rows = MG_NEW(pool, double, largest),
                      .sent = MG_NEW(pool, double, tree->plan.separators.cell_count),
                      .map = MG_NEW(pool, int, largest),
                      .best = MG_NEW(pool, int, largest)};
}

/* Maps the clique's cells to those of a table within it. */
static const int *map_to(const mg_sieve *s, int clique, const mg_layout *layout, int table)
{
    const mg_layout *cliques = &s->tree->plan.cliques;
    mg_cell_map(cliques->states, mg_scope(cliques, clique), cliques->tables[clique].arity,
                mg_scope(layout, table), layout->tables[table].arity, s->map);
    return s->map;
}

/* Adds a table's or a separator's part to the usual costs of a clique, and `sign` times its prices
 * to the costs. The clique's cells that have a mass are listed in `best`. */
static void charge(const mg_sieve *s, int clique, size_t listed, const mg_layout *layout, int table,
                   double product, double sign, const double *prices)
{
    const mg_table *whole = &s->tree->plan.cliques.tables[clique], *part = &layout->tables[table];
    const int *map = map_to(s, clique, layout, table);
    double *cost = s->cost + whole->first_cell, *usual = s->usual + whole->first_cell;
    double *rows = s->rows, least = SMALL_ROW / (double)part->cell_count;
    mg_fill(rows, part->cell_count, 0);
    for (const int *c = s->best; c < s->best + listed; c++)
        rows[map[*c]] += s->mass[whole->first_cell + (size_t)*c];
    if (layout == s->tree->bracket->layout)
        memcpy(s->marginals + part->first_cell, rows, part->cell_count * sizeof *rows);
    for (size_t r = 0; r < part->cell_count; r++) rows[r] = product / (rows[r] + least);
    prices += part->first_cell;
    for (size_t c = 0; c < whole->cell_count; c++) {
        usual[c] += rows[map[c]];
        cost[c] += sign * prices[map[c]];
    }
}

/* A separator's cell in which nothing is kept has no row, so its price is free. It is set to give
 * the cells below it their usual costs on average or, if they have no mass, the cheapest none. */
static void charge_separator(const mg_sieve *s, int clique, double *prices)
{
    const mg_table *own = &s->tree->plan.cliques.tables[clique];
    const mg_table *given = &s->tree->plan.separators.tables[clique];
    size_t run = own->cell_count / given->cell_count, first = own->first_cell;
    for (size_t g = given->first_cell; g < given->first_cell + given->cell_count; g++) {
        if (!memchr(s->kept + first, true, run)) {
            double least = INFINITY, sum = 0, mass = 0;
            for (size_t c = first; c < first + run; c++) {
                if (s->cost[c] < least) least = s->cost[c];
                sum += s->mass[c] * (s->cost[c] - s->usual[c]);
                mass += s->mass[c];
            }
            prices[g] = mass > 0 ? sum / mass : least;
        }
        for (size_t end = first + run; first < end; first++) s->cost[first] -= prices[g];
    }
}

/* The least loss in each cell of a separator, as the clique on either side has it. */
static const int *least_losses(const mg_sieve *s, int clique, int separator, double *least)
{
    const mg_plan *plan = &s->tree->plan;
    const double *loss = s->loss + plan->cliques.tables[clique].first_cell;
    const int *map = map_to(s, clique, &plan->separators, separator);
    mg_fill(least, plan->separators.tables[separator].cell_count, INFINITY);
    for (size_t c = 0; c < plan->cliques.tables[clique].cell_count; c++)
        if (loss[c] < least[map[c]]) least[map[c]] = loss[c];
    return map;
}

static void add_losses(const mg_sieve *s, int clique, int separator, const double *losses)
{
    const mg_table *shape = &s->tree->plan.cliques.tables[clique];
    const int *map = map_to(s, clique, &s->tree->plan.separators, separator);
    for (size_t c = 0; c < shape->cell_count; c++) s->loss[shape->first_cell + c] += losses[map[c]];
}

/* Min-sum messages, up the tree and down again. */
static void find_losses(const mg_sieve *s)
{
    const mg_plan *plan = &s->tree->plan;
    const mg_table *separators = plan->separators.tables;
    memcpy(s->loss, s->cost, plan->cliques.cell_count * sizeof *s->loss);
    for (int k = 0; k < plan->cliques.table_count; k++) {
        if (plan->parent[k] < 0) continue;
        least_losses(s, k, k, s->sent + separators[k].first_cell);
        add_losses(s, plan->parent[k], k, s->sent + separators[k].first_cell);
    }
    for (int k = plan->cliques.table_count - 1; k >= 0; k--) {
        if (plan->parent[k] < 0) continue;
        least_losses(s, plan->parent[k], k, s->rows);
        for (size_t g = 0; g < separators[k].cell_count; g++)
            s->rows[g] -= s->sent[separators[k].first_cell + g];
        add_losses(s, k, k, s->rows);
    }
}

void mg_sieve_price(mg_sieve *sieve, const double *weights, double product, double *prices)
{
    const mg_tree_program *t = sieve->tree;
    const mg_layout *cliques = &t->plan.cliques, *separators = &t->plan.separators;
    mg_fill(sieve->cost, cliques->cell_count, 0);
    mg_fill(sieve->usual, cliques->cell_count, 0);
    for (int k = 0; k < cliques->table_count; k++) {
        const size_t *tenants = mg_bucket(&t->tenants, (size_t)k);
        const size_t *children = mg_bucket(&t->children, (size_t)k);
        size_t listed = 0;
        for (size_t c = 0; c < cliques->tables[k].cell_count; c++)
            if (sieve->mass[cliques->tables[k].first_cell + c] > 0) sieve->best[listed++] = (int)c;
        for (size_t i = 0; i < mg_bucket_size(&t->tenants, (size_t)k); i++)
            charge(sieve, k, listed, t->bracket->layout, (int)tenants[i], product, -1, weights);
        for (size_t i = 0; i < mg_bucket_size(&t->children, (size_t)k); i++)
            charge(sieve, k, listed, separators, (int)children[i], SEPARATOR_SHARE * product, 1,
                   prices);
        charge(sieve, k, listed, separators, k, SEPARATOR_SHARE * product, 0, prices);
        charge_separator(sieve, k, prices);
    }
    find_losses(sieve);
}

/* Where one clique keeps a cell of the separator and the other none, keeps the other's best. */
static void answer(const mg_sieve *s, int separator, int from, int to)
{
    enum { UNANSWERED = -1, SETTLED = -2 };
    const mg_layout *cliques = &s->tree->plan.cliques, *separators = &s->tree->plan.separators;
    size_t count = separators->tables[separator].cell_count;
    const int *map = map_to(s, from, separators, separator);
    for (size_t g = 0; g < count; g++) s->best[g] = SETTLED;
    for (size_t c = 0; c < cliques->tables[from].cell_count; c++)
        if (s->kept[cliques->tables[from].first_cell + c]) s->best[map[c]] = UNANSWERED;
    map = map_to(s, to, separators, separator);
    bool *kept = s->kept + cliques->tables[to].first_cell;
    const double *merit = s->merit + cliques->tables[to].first_cell;
    for (size_t c = 0; c < cliques->tables[to].cell_count; c++) {
        int *best = &s->best[map[c]];
        if (kept[c]) *best = SETTLED;
        if (*best == UNANSWERED || (*best >= 0 && merit[c] > merit[*best])) *best = (int)c;
    }
    for (size_t g = 0; g < count; g++)
        if (s->best[g] >= 0) kept[s->best[g]] = true;
}

/* So that each kept cell is part of a whole assignment. */
static void connect_cells(const mg_sieve *s)
{
    const int *parent = s->tree->plan.parent, count = s->tree->plan.cliques.table_count;
    for (int k = 0; k < count; k++)
        if (parent[k] >= 0) answer(s, k, k, parent[k]);
    for (int k = count - 1; k >= 0; k--)
        if (parent[k] >= 0) answer(s, k, parent[k], k);
}

/* Systematic sampling, by each cell's shares of the masses of its rows. */
static void sample(mg_sieve *s, double product)
{
    size_t cells = s->tree->plan.cliques.cell_count;
    double due = 0;
    for (size_t c = 0; c < cells; c++) {
        s->merit[c] = s->barred[c] ? -1 : MG_KEPT_PER_ROW * s->mass[c] * s->usual[c] / product;
        if (s->barred[c]) continue;
        due += fmin(1, s->merit[c]);
        s->kept[c] |= due >= 1;
        due -= due >= 1;
    }
    connect_cells(s);
    for (size_t c = 0; c < cells; c++) {
        double share = !s->kept[c] ? 0 : s->mass[c] > 0 ? 1 : SEED;
        s->cost[c] = fmax(s->cost[c], s->usual[c]);
        if (s->merit[c] < 1) s->mass[c] = share * product / MG_KEPT_PER_ROW / s->cost[c];
    }
}

void mg_sieve_sample(mg_sieve *s, double product)
{
    sample(s, product);
    memcpy(s->first_mass, s->mass, s->tree->plan.cliques.cell_count * sizeof *s->mass);
}

void mg_sieve_sample_face(mg_sieve *s, double product)
{
    const mg_layout *cliques = &s->tree->plan.cliques;
    double on_face = 0;
    for (const mg_table *k = cliques->tables; k < cliques->tables + cliques->table_count; k++) {
        double least = INFINITY;
        for (size_t c = k->first_cell; c < k->first_cell + k->cell_count; c++)
            least = fmin(least, s->loss[c]);
        for (size_t c = k->first_cell; c < k->first_cell + k->cell_count; c++) {
            s->barred[c] = s->loss[c] > least + OFF_THE_FACE;
            on_face += !s->barred[c];
        }
    }
    bool small = on_face <= SMALL_FACE * (double)s->tree->bracket->layout->cell_count;
    for (size_t c = 0; c < cliques->cell_count; c++) s->kept[c] = small && !s->barred[c];
    sample(s, product);
}

/* A low cost alone may only show that a separator's price is not settled. */
static bool is_wanted(const mg_sieve *s, size_t c, double noise)
{
    return s->cost[c] < -noise && s->loss[c] < s->usual[c] && !s->kept[c] && !s->barred[c];
}

/* A cell with no first mass stays, so none is dropped twice. */
static bool is_useless(const mg_sieve *s, size_t c)
{
    return s->kept[c] && s->cost[c] > USELESS * s->usual[c] &&
           s->mass[c] < FADED * s->first_mass[c];
}

mg_sifting mg_sieve_survey(const mg_sieve *s, double noise)
{
    mg_sifting found = {0};
    size_t kept = 0;
    for (size_t c = 0; c < s->tree->plan.cliques.cell_count; c++) {
        kept += s->kept[c];
        found.useless += is_useless(s, c);
        if (!is_wanted(s, c, noise)) continue;
        found.urgency =
            fmax(found.urgency, fmin(-s->cost[c], 2 * s->usual[c] - s->loss[c]) / s->usual[c]);
        found.excess = fmax(found.excess, -s->loss[c]);
    }
    found.useless /= (double)kept;
    return found;
}

void mg_sieve_revise(mg_sieve *s, double product, double rise, double noise)
{
    size_t cells = s->tree->plan.cliques.cell_count, count = 0;
    size_t most = s->tree->bracket->layout->cell_count;
    for (size_t c = 0; c < cells; c++)
        if (is_wanted(s, c, noise)) s->merit[count++] = s->cost[c] / s->usual[c];
    qsort(s->merit, count, sizeof *s->merit, mg_compare_doubles);
    double limit = count > most ? s->merit[most] : INFINITY;
    for (size_t c = 0; c < cells; c++) {
        s->merit[c] = -s->cost[c] / s->usual[c];
        s->kept[c] =
            is_wanted(s, c, noise) ? -s->merit[c] <= limit : s->kept[c] && !is_useless(s, c);
    }
    connect_cells(s);
    for (size_t c = 0; c < cells; c++) {
        if (!s->kept[c]) s->mass[c] = s->first_mass[c] = 0;
        if (!s->kept[c]) continue;
        double usual = WARY * rise * s->usual[c], share = rise * product / MG_KEPT_PER_ROW;
        if (s->mass[c] == 0) {
            s->cost[c] = fmax(WARY * fabs(s->cost[c]), usual);
            s->mass[c] = SEED * share / s->cost[c];
        } else if (rise > 1) {
            s->mass[c] = fmax(s->mass[c], share / fmax(s->cost[c], usual));
            s->cost[c] = fmax(s->cost[c], share / s->mass[c]);
        }
    }
}
