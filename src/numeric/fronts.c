#include "numeric/fronts.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <suitesparse/amd.h>

#include "base/cost.h"
#include "numeric/dense.h"

typedef struct analysis {
    margent_context *ctx;
    const mg_sparse *matrix;
    mg_fronts *fronts;
    int size;
    mg_pacer pacer;
    mg_sparse by_row; /* its transpose */
    int *start;       /* per row, into `neighbours`: the pattern of A A' */
    int *neighbours;
    size_t capacity;
    int most_neighbours;  /* of a row that is not dense */
    int *place;           /* the inverse of the order */
    int *parent, *height; /* per column of the factor: its elimination tree, and its entries */
    int *front_of;
    int *mark;
    mg_pool pool;
} analysis;

static double assembly_work(const mg_sparse *matrix)
{
    double pairs = 0;
    for (size_t j = 0; j < (size_t)matrix->column_count; j++) {
        double count = (double)(mg_column_end(matrix, j) - mg_column_begin(matrix, j));
        pairs += count * (count + 1) / 2;
    }
    return MG_SCATTER_COST * pairs;
}

static void clear_marks(analysis *a)
{
    for (int i = 0; i < a->size; i++) a->mark[i] = -1;
}

/* Lists the rows that share a column with `row`, unsorted. */
static margent_error list_neighbours(analysis *a, int row)
{
    int count = 0, *list = a->neighbours + a->start[row];
    const mg_entry *last = mg_column_end(&a->by_row, (size_t)row);
    for (const mg_entry *own = mg_column_begin(&a->by_row, (size_t)row); own < last; own++) {
        size_t column = (size_t)own->row;
        const mg_entry *end = mg_column_end(a->matrix, column);
        MG_TRY(mg_pace(&a->pacer,
                       MG_MISS_COST +
                           MG_SCATTER_COST * (double)(end - mg_column_begin(a->matrix, column))));
        for (const mg_entry *e = mg_column_begin(a->matrix, column); e < end; e++) {
            if (a->mark[e->row] == row) continue;
            a->mark[e->row] = row;
            list[count++] = e->row;
        }
    }
    a->start[row + 1] = a->start[row] + count;
    return MARGENT_OK;
}

static margent_error find_pattern(analysis *a)
{
    clear_marks(a);
    for (int row = 0; row < a->size; row++) {
        size_t room = (size_t)a->start[row] + (size_t)a->size;
        if (room > INT_MAX / 4) return mg_out_of_memory(a->ctx);
        MG_TRY(MG_RESERVE(a->ctx, a->neighbours, a->capacity, room));
        MG_TRY(list_neighbours(a, row));
    }
    return MARGENT_OK;
}

static bool is_dense(const analysis *a, int row)
{
    return a->start[row + 1] - a->start[row] - 1 > a->most_neighbours;
}

/* AMD puts dense rows last, but spends seconds on them first and cannot be stopped. So it gets the
 * pattern without them. */
static margent_error find_order(analysis *a)
{
    a->most_neighbours = (int)fmax(16, AMD_DEFAULT_DENSE * sqrt(a->size));
    size_t entries = 0;
    for (int row = 0; row < a->size; row++)
        if (!is_dense(a, row)) entries += (size_t)(a->start[row + 1] - a->start[row]);
    int *start = a->height, *found = a->parent, *order = a->fronts->order;
    int *sparse = MG_NEW(&a->pool, int, entries), count = 0;
    MG_TRY(mg_pool_check(a->ctx, &a->pool));
    for (int row = 0; row < a->size; start[++row] = count)
        for (int n = a->start[row]; n < a->start[row + 1] && !is_dense(a, row); n++)
            if (!is_dense(a, a->neighbours[n])) sparse[count++] = a->neighbours[n];
    /* AMD takes its memory itself: at most this much for an unsorted pattern. */
    MG_TRY(mg_require_memory(a->ctx, (3.4 * count + 10.0 * a->size) * sizeof(int),
                             "the order of the repair's equations"));
    if (amd_order(a->size, start, sparse, found, NULL, NULL) < AMD_OK)
        return mg_out_of_memory(a->ctx);
    for (int k = 0; k < a->size; k++)
        if (!is_dense(a, found[k])) *order++ = found[k];
    for (int row = 0; row < a->size; row++)
        if (is_dense(a, row)) *order++ = row;
    return MARGENT_OK;
}

/* Finds the elimination tree and the columns' heights by following each row's entries up the tree.
 * Gives up once the factor proves to need more than `most_work`. */
static margent_error measure_columns(analysis *a, double most_work, bool *affordable)
{
    const int *order = a->fronts->order;
    double products = 0;
    for (int k = 0; k < a->size; k++) a->place[order[k]] = k;
    for (int k = 0; k < a->size && MG_PRODUCT_COST * products <= most_work; k++) {
        MG_TRY(mg_pace(&a->pacer, MG_SCATTER_COST * k));
        a->parent[k] = -1;
        a->height[k] = 1;
        a->mark[k] = k;
        for (int n = a->start[order[k]]; n < a->start[order[k] + 1]; n++)
            for (int j = a->place[a->neighbours[n]]; j < k && a->mark[j] != k; j = a->parent[j]) {
                if (a->parent[j] < 0) a->parent[j] = k;
                products += a->height[j]++;
                a->mark[j] = k;
            }
    }
    *affordable = MG_PRODUCT_COST * products <= most_work;
    return MARGENT_OK;
}

/* Clearing and handing on the border, a few solves, and the products. */
static double front_work(double width, double border)
{
    double height = width + border;
    return MG_SCATTER_COST * (100 + height * width + border * border / 2) +
           MG_PRODUCT_COST * width * (width * width / 6 + height * border / 2);
}

/* A front joins that of its parent column if the zeros cost less than its own border would. Leaves
 * in `front_of` the last column of each column's front, and in `width` that front's columns. */
static void group_columns(analysis *a, int *width)
{
    for (int k = 0; k < a->size; k++) width[k] = 1;
    for (int k = 0; k < a->size; k++) {
        int above = a->parent[k], border = above < 0 ? 0 : a->height[above] - 1;
        bool joins = above >= 0 &&
                     front_work(width[k] + width[above], border) <=
                         front_work(width[k], a->height[k] - 1) + front_work(width[above], border);
        a->front_of[k] = joins ? above : k;
        if (joins) width[above] += width[k];
    }
    for (int k = a->size - 1; k >= 0; k--) a->front_of[k] = a->front_of[a->front_of[k]];
}

static void permute(int *values, const int *to, int count, int *scratch)
{
    for (int i = 0; i < count; i++) scratch[to[i]] = values[i];
    memcpy(values, scratch, (size_t)count * sizeof *values);
}

/* Renumbers the columns so that each front is a run, and each subtree of fronts a run that ends
 * with its root. A front's last column keeps its height. */
static void order_by_subtree(analysis *a, const int *width, int *own_free)
{
    int *below = a->mark, *to = a->place, free_root = a->size - 1;
    const int *last = a->front_of;
    memset(below, 0, (size_t)a->size * sizeof *below);
    for (int k = 0; k < a->size; k++)
        if (last[k] == k && a->parent[k] >= 0) below[last[a->parent[k]]] += below[k] + width[k];
    /* From here `below` has the last free place for the subtrees under a front. */
    for (int k = a->size - 1; k >= 0; k--) {
        if (last[k] == k) {
            int *free_place = a->parent[k] < 0 ? &free_root : &below[last[a->parent[k]]];
            own_free[k] = *free_place;
            *free_place -= below[k] + width[k];
            below[k] = own_free[k] - width[k];
        }
        to[k] = own_free[last[k]]--;
        if (a->parent[k] >= 0) a->parent[k] = to[a->parent[k]];
    }
    for (int k = 0; k < a->size; k++) a->front_of[k] = last[k] == k ? width[k] : 0;
    int *lists[] = {a->parent, a->height, a->front_of, a->fronts->order};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        permute(lists[i], to, a->size, a->mark);
}

/* `front_of` comes with the width at each front's last column, and 0 elsewhere. */
static void list_fronts(analysis *a)
{
    mg_fronts *fronts = a->fronts;
    for (int k = 0; k < a->size; k++) {
        int width = a->front_of[k];
        a->front_of[k] = fronts->count;
        if (width)
            fronts->fronts[fronts->count++] = (mg_front){
                .first = k + 1 - width, .width = width, .height = width + a->height[k] - 1};
    }
}

static margent_error link_fronts(analysis *a)
{
    mg_fronts *fronts = a->fronts;
    size_t total = 0;
    for (int f = 0; f < fronts->count; f++) total += (size_t)fronts->fronts[f].height;
    int *lists = MG_NEW(&fronts->pool, int, 2 * total);
    MG_TRY(mg_pool_check(a->ctx, &fronts->pool));
    for (mg_front *front = fronts->fronts; front < fronts->fronts + fronts->count; front++) {
        int above = a->parent[front->first + front->width - 1];
        front->parent = above < 0 ? -1 : a->front_of[above];
        front->rows = lists;
        front->in_parent = lists + front->height;
        lists += 2 * (size_t)front->height;
        fronts->factor_size += (double)front->width * front->height;
        fronts->work += front_work(front->width, front->height - front->width);
    }
    return MARGENT_OK;
}

/* Appends row k to a front and to its ancestors, up to the front where k is eliminated. */
static void spread_row(analysis *a, int k, int f, int *filled)
{
    for (; a->mark[f] != k; f = a->fronts->fronts[f].parent) {
        mg_front *front = &a->fronts->fronts[f];
        int above = front->parent;
        a->mark[f] = k;
        front->in_parent[filled[f] - front->width] = filled[above] - (a->mark[above] == k);
        front->rows[filled[f]++] = k;
    }
}

static margent_error list_rows(analysis *a)
{
    const mg_sparse *matrix = a->matrix;
    mg_fronts *fronts = a->fronts;
    size_t columns = (size_t)matrix->column_count;
    int *filled = MG_NEW(&a->pool, int, (size_t)fronts->count);
    int *owner = MG_NEW(&a->pool, int, columns);
    size_t *next = MG_NEW(&a->pool, size_t, columns);
    MG_TRY(mg_pool_check(a->ctx, &a->pool));
    for (size_t j = 0; j < columns; j++) {
        owner[j] = -1;
        next[j] = j ? matrix->ends[j - 1] : 0;
    }
    clear_marks(a);
    for (int k = 0; k < a->size; k++) {
        int own = a->front_of[k];
        a->mark[own] = k;
        fronts->fronts[own].rows[filled[own]++] = k;
        size_t row = (size_t)fronts->order[k];
        for (const mg_entry *e = mg_column_begin(&a->by_row, row);
             e < mg_column_end(&a->by_row, row); e++) {
            MG_TRY(mg_pace(&a->pacer, MG_MISS_COST));
            int j = e->row;
            if (owner[j] < 0) owner[j] = own;
            spread_row(a, k, owner[j], filled);
            fronts->entries[next[j]++] = (mg_entry){filled[owner[j]] - 1, e->value};
        }
    }
    return mg_buckets_build(a->ctx, &fronts->pool, owner, columns, (size_t)fronts->count,
                            &fronts->columns);
}

static margent_error analyse(analysis *a, const int *order, double most_work)
{
    mg_fronts *fronts = a->fronts;
    MG_TRY(mg_pool_check(a->ctx, &a->pool));
    MG_TRY(mg_pool_check(a->ctx, &fronts->pool));
    MG_TRY(mg_sparse_transpose(a->matrix, (size_t)a->size, 0, &a->by_row));
    MG_TRY(find_pattern(a));
    if (order)
        memcpy(fronts->order, order, (size_t)a->size * sizeof *order);
    else
        MG_TRY(find_order(a));
    bool affordable;
    MG_TRY(measure_columns(a, most_work, &affordable));
    if (!affordable) return MARGENT_OK;
    int *width = MG_NEW(&a->pool, int, 2 * (size_t)a->size);
    MG_TRY(mg_pool_check(a->ctx, &a->pool));
    group_columns(a, width);
    order_by_subtree(a, width, width + a->size);
    list_fronts(a);
    fronts->work = assembly_work(a->matrix);
    MG_TRY(link_fronts(a));
    return list_rows(a);
}

margent_error mg_fronts_build(margent_context *ctx, const mg_sparse *matrix, int row_count,
                              const int *order, double most_work, mg_fronts *fronts)
{
    size_t size = (size_t)row_count;
    *fronts = (mg_fronts){.row_count = row_count, .work = INFINITY};
    if (assembly_work(matrix) > most_work) return MARGENT_OK;
    fronts->order = MG_NEW(&fronts->pool, int, size);
    fronts->fronts = MG_NEW(&fronts->pool, mg_front, size);
    fronts->entries = MG_NEW(&fronts->pool, mg_entry, matrix->entry_count);
    analysis a = {.ctx = ctx, .matrix = matrix, .fronts = fronts, .size = row_count};
    a.pacer.ctx = a.by_row.ctx = ctx;
    int **per_row[] = {&a.start, &a.place, &a.parent, &a.height, &a.front_of, &a.mark};
    for (size_t i = 0; i < sizeof per_row / sizeof *per_row; i++)
        *per_row[i] = MG_NEW(&a.pool, int, size + 1);
    margent_error err = analyse(&a, order, most_work);
    free(a.neighbours);
    mg_sparse_free(&a.by_row);
    mg_pool_free(&a.pool);
    return err;
}

void mg_fronts_free(mg_fronts *fronts)
{
    mg_pool_free(&fronts->pool);
}
