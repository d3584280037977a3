#include "task/populate/exchange.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "task/populate/integer.h"
#include "task/populate/swaps.h"

enum { UNSEEN = -2, SHARED = -1 };
static const double PRICE_OF_HELD = 100; /* times that of the dearest other cell */
/* Look-ups without a gain: so many for each entry, and for the first entries more. */
static const double PATIENCE = 30, EARLY_PATIENCE = 2000, MOST_EARLY = 1e6;
static const double ITERATIONS_PER_EFFORT = 500;

typedef struct exchange {
    const mg_layout *layout;
    double total, effort;
    mg_random *random;
    mg_priced_cell *cells;
    double *fitted;  /* per cell, from the expected counts */
    int *owner;      /* per cell, the block that it is local to, SHARED or UNSEEN */
    size_t *reached; /* the cells that are not UNSEEN */
    size_t reached_count;
    mg_items rows, classes;
    int *block_of, *class_of; /* per row */
    size_t block_count;
    const mg_priced_cell *sizes; /* of the blocks; NULL if there is only one */
    mg_pool pool;
} exchange;

static void price_cells(exchange *x, const mg_goal *goal, const double *sigma)
{
    size_t count = x->layout->cell_count;
    mg_range sigmas = {INFINITY, 0};
    for (size_t c = 0; sigma && c < count; c++)
        if (sigma[c] > 0)
            sigmas = (mg_range){fmin(sigmas.low, sigma[c]), fmax(sigmas.high, sigma[c])};
    double held = sigmas.high > 0 ? PRICE_OF_HELD * sigmas.high / sigmas.low : 1;
    for (size_t c = 0; c < count; c++)
        x->cells[c] =
            (mg_priced_cell){.range = goal->ranges[goal->place[c]],
                             .price = sigma && sigma[c] > 0 ? sigmas.high / sigma[c] : held};
}

static margent_error list_entries(margent_context *ctx, exchange *x, const mg_rows *list)
{
    mg_entry *entries = MG_NEW(&x->pool, mg_entry, mg_most_entries(x->layout));
    MG_TRY(mg_pool_check(ctx, &x->pool));
    for (size_t r = 0; r < list->count; r++) {
        size_t count = mg_entries_of(x->layout, mg_row(list, r), entries);
        for (size_t i = 0; i < count; i++) {
            mg_range range = x->cells[entries[i].row].range;
            if (range.low > -INFINITY || range.high < INFINITY)
                mg_sparse_put(&x->rows.adds, entries[i].row, entries[i].value);
        }
        mg_sparse_close(&x->rows.adds);
        x->rows.expected[r] = x->total * list->weight[r];
    }
    MG_TRY(x->rows.adds.err);
    return mg_sparse_transpose(&x->rows.adds, x->layout->cell_count, 0, &x->rows.members);
}

/* Sets `block_of`, if every row adds 1 to one cell of the table and all of those are fixed. */
static bool divides(exchange *x, const mg_table *table, const double *sigma)
{
    const mg_sparse *members = &x->rows.members;
    double sum = 0;
    size_t placed = 0;
    for (size_t c = table->first_cell; c < table->first_cell + table->cell_count; c++) {
        mg_range range = x->cells[c].range;
        bool empty = mg_column_begin(members, c) == mg_column_end(members, c);
        if (empty) continue;
        if (range.low != range.high || (sigma && sigma[c] > 0)) return false;
        sum += range.low;
    }
    if (sum != x->total) return false;
    for (size_t r = 0; r < x->rows.count; r++) x->block_of[r] = UNSEEN;
    for (size_t b = 0; b < table->cell_count; b++) {
        size_t c = table->first_cell + b;
        for (const mg_entry *e = mg_column_begin(members, c); e < mg_column_end(members, c); e++) {
            if (e->value != 1 || x->block_of[e->row] != UNSEEN) return false;
            x->block_of[e->row] = (int)b;
            placed++;
        }
    }
    return placed == x->rows.count;
}

/* Returns how many cells are local. */
static size_t find_owners(exchange *x)
{
    const mg_sparse *members = &x->rows.members;
    size_t local = 0;
    x->reached_count = 0;
    for (size_t c = 0; c < x->layout->cell_count; c++) {
        const mg_entry *e = mg_column_begin(members, c), *end = mg_column_end(members, c);
        x->owner[c] = e < end ? x->block_of[e->row] : UNSEEN;
        if (e < end) x->reached[x->reached_count++] = c;
        while (e < end && x->block_of[e->row] == x->owner[c]) e++;
        if (e < end) x->owner[c] = SHARED;
        local += x->owner[c] >= 0;
    }
    return local;
}

/* Of the tables that divide the rows, takes the one that leaves the most cells local. */
static void find_blocks(exchange *x, const double *sigma)
{
    const mg_table *best = NULL;
    size_t most = 0;
    for (int t = 0; t < x->layout->table_count; t++) {
        const mg_table *table = &x->layout->tables[t];
        if (!divides(x, table, sigma)) continue;
        size_t local = find_owners(x);
        if (local <= most || local == x->reached_count) continue;
        best = table;
        most = local;
    }
    x->block_count = best ? best->cell_count : 1;
    if (best && divides(x, best, sigma))
        x->sizes = x->cells + best->first_cell;
    else
        memset(x->block_of, 0, x->rows.count * sizeof *x->block_of);
    find_owners(x);
}

/* Rows are told apart by a hash of their local entries. A collision would only cost the third pass
 * some work, since the cells are counted again from the rows. */
static margent_error number_classes(margent_context *ctx, exchange *x, size_t *class_of)
{
    const mg_sparse *adds = &x->rows.adds;
    mg_rows keys = {.width = 3};
    margent_error err = MARGENT_OK;
    for (size_t r = 0; !err && r < x->rows.count; r++) {
        mg_random hash = {0};
        for (const mg_entry *e = mg_column_begin(adds, r); e < mg_column_end(adds, r); e++) {
            if (x->owner[e->row] == SHARED) continue;
            double value = e->value;
            uint64_t bits;
            memcpy(&bits, &value, sizeof bits);
            hash.state = mg_random_bits(&hash) ^ bits;
            hash.state = mg_random_bits(&hash) ^ (uint64_t)e->row;
        }
        int key[] = {x->block_of[r], (int)(hash.state >> 33), (int)(hash.state & INT32_MAX)};
        err = mg_rows_add(ctx, &keys, key, 1);
    }
    if (!err) err = mg_rows_merge(ctx, &keys, class_of);
    x->classes.count = keys.count;
    mg_rows_free(&keys);
    return err;
}

static margent_error find_classes(margent_context *ctx, exchange *x)
{
    mg_items *rows = &x->rows, *classes = &x->classes;
    size_t *class_of = MG_NEW(&x->pool, size_t, rows->count);
    MG_TRY(mg_pool_check(ctx, &x->pool));
    MG_TRY(number_classes(ctx, x, class_of));
    int *block_of = MG_NEW(&x->pool, int, classes->count);
    classes->set_of = block_of;
    classes->expected = MG_NEW(&x->pool, double, classes->count);
    classes->people = MG_NEW(&x->pool, double, classes->count);
    MG_TRY(mg_pool_check(ctx, &x->pool));
    for (size_t r = 0; r < rows->count; r++) {
        x->class_of[r] = (int)class_of[r];
        classes->expected[class_of[r]] += rows->expected[r];
        if (x->class_of[r] < classes->adds.column_count) continue;
        block_of[class_of[r]] = x->block_of[r];
        for (const mg_entry *e = mg_column_begin(&rows->adds, r); e < mg_column_end(&rows->adds, r);
             e++)
            if (x->owner[e->row] != SHARED) mg_sparse_put(&classes->adds, e->row, e->value);
        mg_sparse_close(&classes->adds);
    }
    MG_TRY(classes->adds.err);
    MG_TRY(mg_sparse_transpose(&classes->adds, x->layout->cell_count, 0, &classes->members));
    return mg_buckets_build(ctx, &x->pool, block_of, classes->count, x->block_count,
                            &classes->sets);
}

/* Shares `people` out among a set by systematic sampling. */
static void deal(exchange *x, mg_items *items, size_t set, double people)
{
    const size_t *members = mg_bucket(&items->sets, set);
    size_t size = mg_bucket_size(&items->sets, set);
    double mass = 0, passed = 0, dealt = 0, offset = mg_random_uniform(x->random);
    for (size_t i = 0; i < size; i++) mass += items->expected[members[i]];
    for (size_t i = 0; i < size; i++) {
        passed += items->expected[members[i]];
        double share = mass > 0 ? passed / mass : (double)(i + 1) / (double)size;
        double so_far = fmin(people, floor(people * share + offset));
        items->people[members[i]] = so_far - dealt;
        dealt = so_far;
    }
}

static void tabulate(exchange *x, const mg_items *items)
{
    for (size_t c = 0; c < x->layout->cell_count; c++)
        x->cells[c].value = mg_column_dot(&items->members, c, items->people);
}

/* Whole numbers seldom come closer than the fit does, so the search ends there. */
static margent_error mend(margent_context *ctx, exchange *x, mg_items *items, const size_t *cells,
                          size_t count)
{
    double enough = 0, entries = 0;
    for (size_t i = 0; i < count; i++) {
        const mg_priced_cell *cell = &x->cells[cells[i]];
        enough += cell->price * floor(mg_beyond(cell->range, x->fitted[cells[i]]) + 1e-6);
        entries += (double)(mg_column_end(&items->members, cells[i]) -
                            mg_column_begin(&items->members, cells[i]));
    }
    double patience = PATIENCE * entries + fmin(EARLY_PATIENCE * entries, MOST_EARLY);
    return mg_swap(ctx, &(mg_swap_search){items, x->cells, cells, count, enough,
                                          x->effort * patience, x->random});
}

static bool misses_any(const exchange *x, const size_t *cells, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (mg_beyond(x->cells[cells[i]].range, x->cells[cells[i]].value) > 0) return true;
    return false;
}

/* The cell's row lets it lie anywhere within its range that so many people can reach. */
static void add_cell_row(const exchange *x, mg_integer_program *program, size_t c, double people)
{
    const mg_sparse *members = &x->classes.members;
    double reach = 0;
    for (const mg_entry *e = mg_column_begin(members, c); e < mg_column_end(members, c); e++)
        reach = fmax(reach, people * fabs(e->value));
    double low = fmax(x->cells[c].range.low, -reach), high = fmin(x->cells[c].range.high, reach);
    int row = mg_integer_add_row(program);
    mg_integer_set_row(program, row, low);
    if (high > low) mg_integer_add_column(program, 0, high - low, false, 1, &row, &(double){-1});
}

/* Branch and bound on all blocks at once would not see that one of them fails by itself. */
static margent_error rule_out(margent_context *ctx, exchange *x, size_t block, const size_t *cells,
                              size_t count, bool *impossible)
{
    margent_error err = MARGENT_OK;
    const mg_sparse *adds = &x->classes.adds;
    double people = x->sizes[block].range.low, bound;
    mg_integer_program *program = NULL;
    int *rows = MG_NEW(&x->pool, int, count);
    double *values = MG_NEW(&x->pool, double, count);
    MG_TRY(mg_pool_check(ctx, &x->pool));
    MG_CHECK(mg_integer_new(ctx, count, &program));
    for (size_t i = 0; i < count; i++) {
        x->cells[cells[i]].place = i;
        add_cell_row(x, program, cells[i], people);
    }
    for (size_t i = 0; i < mg_bucket_size(&x->classes.sets, block); i++) {
        size_t k = mg_bucket(&x->classes.sets, block)[i];
        int length = 0;
        for (const mg_entry *e = mg_column_begin(adds, k); e < mg_column_end(adds, k); e++) {
            rows[length] = (int)x->cells[e->row].place;
            values[length++] = e->value;
        }
        mg_integer_add_column(program, 0, people, true, length, rows, values);
    }
    mg_lp_settings settings = {.dual = true,
                               .most_iterations =
                                   (int)fmin(ITERATIONS_PER_EFFORT * x->effort, INT_MAX),
                               .first_solution = true};
    const double *solution;
    MG_CHECK(mg_integer_solve(program, (mg_integer_search){settings, INFINITY, 0, 0}, &solution,
                              &bound));
    *impossible = !solution && bound == INFINITY;
done:
    mg_integer_free(program);
    return err;
}

static margent_error round_blocks(margent_context *ctx, exchange *x, bool *impossible)
{
    mg_buckets local;
    MG_TRY(
        mg_buckets_build(ctx, &x->pool, x->owner, x->layout->cell_count, x->block_count, &local));
    for (size_t b = 0; b < x->block_count; b++)
        deal(x, &x->classes, b, x->sizes ? x->sizes[b].range.low : x->total);
    tabulate(x, &x->classes);
    for (size_t b = 0; b < x->block_count; b++) {
        const size_t *cells = mg_bucket(&local, b), count = mg_bucket_size(&local, b);
        MG_TRY(mend(ctx, x, &x->classes, cells, count));
        if (impossible && !*impossible && x->sizes && misses_any(x, cells, count))
            MG_TRY(rule_out(ctx, x, b, cells, count, impossible));
    }
    return MARGENT_OK;
}

static margent_error mend_shared(margent_context *ctx, exchange *x)
{
    mg_items *rows = &x->rows;
    size_t *shared = MG_NEW(&x->pool, size_t, x->reached_count), count = 0;
    rows->set_of = x->class_of;
    MG_TRY(
        mg_buckets_build(ctx, &x->pool, x->class_of, rows->count, x->classes.count, &rows->sets));
    for (size_t k = 0; k < x->classes.count; k++) deal(x, rows, k, x->classes.people[k]);
    tabulate(x, rows);
    for (size_t i = 0; i < x->reached_count; i++)
        if (x->owner[x->reached[i]] == SHARED) shared[count++] = x->reached[i];
    /* A swap within a class takes from its local cells what it gives them, so they are set aside.
     */
    mg_priced_cell *kept = MG_NEW(&x->pool, mg_priced_cell, x->layout->cell_count);
    MG_TRY(mg_pool_check(ctx, &x->pool));
    memcpy(kept, x->cells, x->layout->cell_count * sizeof *kept);
    for (size_t c = 0; c < x->layout->cell_count; c++)
        if (x->owner[c] >= 0) x->cells[c].range = MG_ANY_VALUE;
    MG_TRY(mend(ctx, x, rows, shared, count));
    memcpy(x->cells, kept, x->layout->cell_count * sizeof *kept);
    tabulate(x, rows);

    if (!misses_any(x, shared, count)) return MARGENT_OK;
    rows->set_of = x->block_of;
    MG_TRY(mg_buckets_build(ctx, &x->pool, x->block_of, rows->count, x->block_count, &rows->sets));
    return mend(ctx, x, rows, x->reached, x->reached_count);
}

margent_error mg_round_by_exchange(margent_context *ctx, const mg_rows *list, const mg_goal *goal,
                                   const double *sigma, double effort, mg_random *random,
                                   double *counts, bool *impossible)
{
    margent_error err = MARGENT_OK;
    size_t cells = goal->given->cell_count;
    exchange x = {.layout = goal->given, .total = goal->total, .effort = effort, .random = random};
    x.rows = x.classes = (mg_items){.adds.ctx = ctx, .members.ctx = ctx};
    x.rows.count = list->count;
    x.rows.people = counts;
    x.rows.expected = MG_NEW(&x.pool, double, list->count);
    x.block_of = MG_NEW(&x.pool, int, list->count);
    x.class_of = MG_NEW(&x.pool, int, list->count);
    x.cells = MG_NEW(&x.pool, mg_priced_cell, cells);
    x.fitted = MG_NEW(&x.pool, double, cells);
    x.owner = MG_NEW(&x.pool, int, cells);
    x.reached = MG_NEW(&x.pool, size_t, cells);
    MG_CHECK(mg_pool_check(ctx, &x.pool));
    price_cells(&x, goal, sigma);
    MG_CHECK(list_entries(ctx, &x, list));
    for (size_t c = 0; c < cells; c++)
        x.fitted[c] = mg_column_dot(&x.rows.members, c, x.rows.expected);
    find_blocks(&x, sigma);
    MG_CHECK(find_classes(ctx, &x));
    MG_CHECK(round_blocks(ctx, &x, impossible));
    MG_CHECK(mend_shared(ctx, &x));
done:
    mg_sparse_free(&x.rows.adds);
    mg_sparse_free(&x.rows.members);
    mg_sparse_free(&x.classes.adds);
    mg_sparse_free(&x.classes.members);
    mg_pool_free(&x.pool);
    return err;
}
