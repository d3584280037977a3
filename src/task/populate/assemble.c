#include "task/populate/assemble.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/stop.h"

#include "base/cost.h"
#include "base/incidence.h"
#include "task/populate/round.h"

static bool has_variable(const mg_layout *layout, int table, int variable)
{
    for (int i = 0; i < layout->tables[table].arity; i++)
        if (mg_scope(layout, table)[i] == variable) return true;
    return false;
}

/* Adds what the whole goal says of the clique, through the tables on the variables that it brings
 * in. A table that reaches into later cliques counts too: they could not mend its margin. */
static margent_error add_margins(margent_context *ctx, mg_pool *pool, const mg_plan *plan,
                                 int clique, const mg_goal *whole, const mg_incidence *uses,
                                 mg_goal *goal)
{
    const mg_layout *cliques = &plan->cliques;
    int most = cliques->tables[clique].arity + cliques->lookup_count;
    int *known = MG_NEW(pool, int, (size_t)most), *shared = MG_NEW(pool, int, (size_t)most);
    MG_TRY(mg_pool_check(ctx, pool));
    for (int i = 0, count = mg_known_variables(cliques, clique, known); i < count; i++) {
        int variable = known[i];
        if (has_variable(&plan->separators, clique, mg_leader(cliques, variable))) continue;
        for (int u = uses->start[variable]; u < uses->start[variable + 1]; u++) {
            int table = uses->tables[u], arity = 0;
            for (int j = 0; j < whole->layout.tables[table].arity; j++) {
                int other = mg_scope(&whole->layout, table)[j];
                if (has_variable(cliques, clique, mg_leader(cliques, other)))
                    shared[arity++] = other;
            }
            MG_TRY(mg_goal_add_margin(ctx, goal, whole, table, shared, arity));
        }
    }
    return MARGENT_OK;
}

/* For each cell of a clique, its cell in the separator of `child`, which may be the clique. */
static margent_error map_to_separator(margent_context *ctx, mg_pool *pool, const mg_plan *plan,
                                      int clique, int child, int **map)
{
    *map = MG_NEW(pool, int, plan->cliques.tables[clique].cell_count);
    MG_TRY(mg_pool_check(ctx, pool));
    mg_cell_map(plan->cliques.states, mg_scope(&plan->cliques, clique),
                plan->cliques.tables[clique].arity, mg_scope(&plan->separators, child),
                plan->separators.tables[child].arity, *map);
    return MARGENT_OK;
}

static margent_error add_parent_counts(margent_context *ctx, mg_pool *pool, const mg_plan *plan,
                                       int clique, const double *counts, mg_goal *goal)
{
    const mg_table *parent = &plan->cliques.tables[plan->parent[clique]];
    const mg_table *separator = &plan->separators.tables[clique];
    int *map;
    double *sums = MG_NEW(pool, double, separator->cell_count);
    MG_TRY(map_to_separator(ctx, pool, plan, plan->parent[clique], clique, &map));
    for (size_t c = 0; c < parent->cell_count; c++) sums[map[c]] += counts[parent->first_cell + c];
    return mg_goal_add(ctx, goal, mg_scope(&plan->separators, clique), separator->arity, sums);
}

static margent_error round_clique(margent_context *ctx, const mg_pieces *pieces, int clique,
                                  const mg_goal *whole, const mg_incidence *uses, double effort,
                                  mg_random *random, double *counts)
{
    margent_error err = MARGENT_OK;
    const mg_plan *plan = &pieces->plan;
    mg_layout no_tables = {.variable_count = whole->layout.variable_count,
                           .states = whole->layout.states};
    mg_pool pool = {0};
    mg_goal goal = {0};
    MG_CHECK(mg_goal_init(ctx, &goal, &no_tables, whole->total));
    MG_CHECK(add_margins(ctx, &pool, plan, clique, whole, uses, &goal));
    int exact = goal.layout.table_count;
    if (plan->parent[clique] < 0)
        exact = mg_goal_largest_exact(&goal);
    else
        MG_CHECK(add_parent_counts(ctx, &pool, plan, clique, counts, &goal));
    /* A free table is kept near the fit, and there the children are likeliest to succeed. */
    for (size_t i = 0; i < mg_bucket_size(&pieces->children, (size_t)clique); i++) {
        int child = (int)mg_bucket(&pieces->children, (size_t)clique)[i];
        MG_CHECK(mg_goal_add(ctx, &goal, mg_scope(&plan->separators, child),
                             plan->separators.tables[child].arity, NULL));
    }
    err = mg_round_piece(ctx, pieces, clique, &goal, exact, effort, random,
                         counts + mg_first_entry(pieces, clique));
done:
    mg_goal_free(&goal);
    mg_pool_free(&pool);
    return err;
}

margent_error mg_round_pieces(margent_context *ctx, const mg_pieces *pieces, const mg_goal *goal,
                              double effort, mg_random *random, double *counts)
{
    memset(counts, 0, pieces->entry_count * sizeof *counts);
    if (pieces->listed)
        return mg_round_piece(ctx, pieces, 0, goal, mg_goal_largest_exact(goal), effort, random,
                              counts);
    mg_pool pool = {0};
    mg_incidence uses;
    margent_error err = mg_incidence_build(ctx, &goal->layout, &pool, &uses);
    for (int clique = pieces->count - 1; clique >= 0 && !err; clique--)
        err = round_clique(ctx, pieces, clique, goal, &uses, effort, random, counts);
    mg_pool_free(&pool);
    return err;
}

/* Deals the cells of one clique out to the rows so far. */
typedef struct dealer {
    const mg_layout *cliques;
    int clique;
    const double *counts; /* per cell of the clique */
    mg_rows *rows;
    mg_random *random;
    mg_pacer pacer;
    size_t *stack, height, capacity; /* rows that wait for a cell */
} dealer;

static margent_error push(margent_context *ctx, dealer *d, size_t row)
{
    MG_TRY(MG_RESERVE(ctx, d->stack, d->capacity, d->height + 1));
    d->stack[d->height++] = row;
    return MARGENT_OK;
}

static double people_in(const dealer *d, const size_t *cells, size_t count)
{
    double people = 0;
    for (size_t i = 0; i < count; i++) people += d->counts[cells[i]];
    return people;
}

/* Takes `wanted` of the `people` in the rows from stack[bottom] up, from each its share by
 * systematic sampling. Those who stay end at *middle, and those taken lie above them. */
static margent_error divide(margent_context *ctx, dealer *d, size_t bottom, double people,
                            double wanted, size_t *middle)
{
    size_t top = d->height;
    double share = wanted / people, carried = mg_random_uniform(d->random);
    *middle = bottom;
    for (size_t i = bottom; i < top; i++) {
        MG_TRY(mg_pace(&d->pacer, MG_DEAL_COST));
        size_t row = d->stack[i];
        double size = d->rows->weight[row];
        carried += share * size;
        people -= size;
        double taken = fmin(fmax(floor(carried), fmax(0, wanted - people)), fmin(size, wanted));
        carried -= taken;
        wanted -= taken;
        if (taken < size) d->stack[(*middle)++] = row;
        if (taken > 0 && taken < size) MG_TRY(mg_split_row(ctx, d->rows, &row, taken));
        if (taken > 0) MG_TRY(push(ctx, d, row));
    }
    size_t end = d->height;
    d->height = *middle;
    for (size_t i = top; i < end; i++) d->stack[d->height++] = d->stack[i];
    return MARGENT_OK;
}

/* Gives these cells to the rows from stack[bottom] up, which have as many people, and pops them. */
static margent_error deal(margent_context *ctx, dealer *d, size_t bottom, const size_t *cells,
                          size_t count)
{
    while (count > 1) {
        size_t half = count / 2, middle;
        MG_TRY(
            divide(ctx, d, bottom, people_in(d, cells, count), people_in(d, cells, half), &middle));
        MG_TRY(deal(ctx, d, middle, cells, half));
        cells += half;
        count -= half;
    }
    for (; d->height > bottom; d->height--)
        mg_cell_states(d->cliques, d->clique, *cells, mg_row(d->rows, d->stack[d->height - 1]));
    return MARGENT_OK;
}

/* In their own order, rows would alternate with a variable, and so would the systematic sample. */
static margent_error push_shuffled(margent_context *ctx, dealer *d, const size_t *rows,
                                   size_t count)
{
    for (size_t i = 0; i < count; i++) {
        MG_TRY(mg_pace(&d->pacer, MG_DEAL_COST));
        MG_TRY(push(ctx, d, rows[i]));
        size_t place = mg_random_below(d->random, i + 1);
        d->stack[i] = d->stack[place];
        d->stack[place] = rows[i];
    }
    return MARGENT_OK;
}

static margent_error join_clique(margent_context *ctx, const mg_plan *plan, dealer *d)
{
    margent_error err = MARGENT_OK;
    const mg_table *separator = &plan->separators.tables[d->clique];
    size_t size = plan->cliques.tables[d->clique].cell_count;
    mg_pool pool = {0};
    mg_buckets cells, rows;
    int *cell_keys, *row_keys = MG_NEW(&pool, int, d->rows->count);
    MG_CHECK(map_to_separator(ctx, &pool, plan, d->clique, d->clique, &cell_keys));
    for (size_t c = 0; c < size; c++)
        if (d->counts[c] == 0) cell_keys[c] = -1;
    for (size_t r = 0; r < d->rows->count; r++)
        row_keys[r] = (int)(mg_cell_of(&plan->separators, d->clique, mg_row(d->rows, r)) -
                            separator->first_cell);
    MG_CHECK(mg_buckets_build(ctx, &pool, cell_keys, size, separator->cell_count, &cells));
    MG_CHECK(mg_buckets_build(ctx, &pool, row_keys, d->rows->count, separator->cell_count, &rows));
    for (size_t s = 0; s < separator->cell_count; s++) {
        MG_CHECK(push_shuffled(ctx, d, mg_bucket(&rows, s), mg_bucket_size(&rows, s)));
        MG_CHECK(deal(ctx, d, 0, mg_bucket(&cells, s), mg_bucket_size(&cells, s)));
    }
done:
    mg_pool_free(&pool);
    return err;
}

static margent_error copy_list(margent_context *ctx, const mg_rows *list, const double *counts,
                               mg_rows *rows)
{
    for (size_t r = 0; r < list->count; r++)
        if (counts[r] > 0) MG_TRY(mg_rows_add(ctx, rows, mg_row(list, r), counts[r]));
    return MARGENT_OK;
}

margent_error mg_join_pieces(margent_context *ctx, const mg_pieces *pieces, const double *counts,
                             double total, mg_random *random, mg_rows *rows)
{
    if (pieces->listed) return copy_list(ctx, &pieces->list, counts, rows);
    MG_TRY(mg_rows_reserve(ctx, rows, 1));
    memset(rows->states, 0, (size_t)rows->width * sizeof *rows->states);
    rows->weight[rows->count++] = total;
    margent_error err = MARGENT_OK;
    dealer d = {
        .cliques = &pieces->plan.cliques, .rows = rows, .random = random, .pacer = {ctx, true, 0}};
    for (d.clique = pieces->count - 1; d.clique >= 0 && !err; d.clique--) {
        d.counts = counts + mg_first_entry(pieces, d.clique);
        err = join_clique(ctx, &pieces->plan, &d);
    }
    free(d.stack);
    return err;
}

margent_error mg_split_row(margent_context *ctx, mg_rows *rows, size_t *row, double people)
{
    MG_TRY(mg_rows_reserve(ctx, rows, rows->count + 1));
    memcpy(mg_row(rows, rows->count), mg_row(rows, *row), (size_t)rows->width * sizeof(int));
    rows->weight[*row] -= people;
    rows->weight[rows->count] = people;
    *row = rows->count++;
    return MARGENT_OK;
}
