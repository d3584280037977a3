#include "base/rows.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/features.h"

enum { BLOCK = 64 };

static size_t row_bytes(const mg_rows *rows)
{
    return (size_t)rows->width * sizeof(int);
}

margent_error mg_rows_reserve(margent_context *ctx, mg_rows *rows, size_t count)
{
    MG_TRY(MG_RESERVE(ctx, rows->states, rows->state_capacity, count * (size_t)rows->width));
    return MG_RESERVE(ctx, rows->weight, rows->weight_capacity, count);
}

margent_error mg_rows_add(margent_context *ctx, mg_rows *rows, const int *assignment, double weight)
{
    MG_TRY(mg_rows_reserve(ctx, rows, rows->count + 1));
    memcpy(mg_row(rows, rows->count), assignment, row_bytes(rows));
    rows->weight[rows->count++] = weight;
    return MARGENT_OK;
}

void mg_rows_free(mg_rows *rows)
{
    free(rows->states);
    free(rows->weight);
    *rows = (mg_rows){.width = rows->width};
}

static void move_row(mg_rows *rows, size_t from, size_t to)
{
    if (from == to) return;
    memcpy(mg_row(rows, to), mg_row(rows, from), row_bytes(rows));
    rows->weight[to] = rows->weight[from];
}

void mg_rows_drop_empty(mg_rows *rows)
{
    size_t kept = 0;
    for (size_t r = 0; r < rows->count; r++)
        if (rows->weight[r] > 0) move_row(rows, r, kept++);
    rows->count = kept;
}

static uint64_t hash_row(const int *row, int width)
{
    uint64_t hash = 0;
    for (int v = 0; v < width; v++)
        hash = ((hash ^ hash >> 29) + (uint64_t)row[v] + 1) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

margent_error mg_rows_merge(margent_context *ctx, mg_rows *rows, size_t *merged_into)
{
    size_t size = 4, kept = 0;
    while (size < 2 * rows->count) size *= 2;
    /* A slot has a kept row's index plus one, and above that the rest of its hash. Slots, and then
     * their rows, are fetched some rows ahead, since among many rows each is a cache miss. */
    enum { AHEAD = 16 };
    uint64_t *slots = calloc(size, sizeof *slots), hashes[AHEAD] = {0}, low = size - 1;
    if (!slots) return mg_out_of_memory(ctx);
    mg_prefer_huge_pages(slots, size * sizeof *slots);
    for (size_t next = 0; next < rows->count + AHEAD; next++) {
        uint64_t hash = hashes[next % AHEAD];
        if (next < rows->count) {
            hashes[next % AHEAD] = hash_row(mg_row(rows, next), rows->width);
            __builtin_prefetch(&slots[hashes[next % AHEAD] & low]);
        }
        uint64_t soon = slots[hashes[(next + AHEAD / 2) % AHEAD] & low];
        if (soon) __builtin_prefetch(mg_row(rows, (soon & low) - 1));
        if (next < AHEAD) continue;
        size_t r = next - AHEAD, at = hash & low;
        while (slots[at] &&
               ((slots[at] ^ hash) > low ||
                memcmp(mg_row(rows, (slots[at] & low) - 1), mg_row(rows, r), row_bytes(rows)) != 0))
            at = (at + 1) & low;
        if (slots[at]) {
            rows->weight[(slots[at] & low) - 1] += rows->weight[r];
        } else {
            move_row(rows, r, kept);
            slots[at] = (hash & ~low) | ++kept;
        }
        if (merged_into) merged_into[r] = (slots[at] & low) - 1;
    }
    rows->count = kept;
    free(slots);
    return MARGENT_OK;
}

static int compare_rows(const void *left, const void *right, void *data)
{
    const mg_rows *rows = data;
    const int *a = mg_row(rows, *(const size_t *)left), *b = mg_row(rows, *(const size_t *)right);
    for (int v = 0; v < rows->width; v++)
        if (a[v] != b[v]) return a[v] < b[v] ? -1 : 1;
    return 0;
}

margent_error mg_rows_sort(margent_context *ctx, mg_rows *rows)
{
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    mg_rows sorted = {.width = rows->width};
    size_t *order = MG_NEW(&pool, size_t, rows->count);
    MG_CHECK(mg_pool_check(ctx, &pool));
    MG_CHECK(mg_rows_reserve(ctx, &sorted, rows->count));
    for (size_t r = 0; r < rows->count; r++) order[r] = r;
    qsort_r(order, rows->count, sizeof *order, compare_rows, rows);
    for (size_t r = 0; r < rows->count; r++)
        MG_CHECK(mg_rows_add(ctx, &sorted, mg_row(rows, order[r]), rows->weight[order[r]]));
    mg_rows_free(rows);
    *rows = sorted;
    sorted = (mg_rows){0};
done:
    mg_rows_free(&sorted);
    mg_pool_free(&pool);
    return err;
}

/* Takes a block of rows one variable at a time, so that the scope is read once for all. */
static void tabulate_plain(const mg_rows *rows, size_t first, size_t count, const mg_layout *layout,
                           double *cells)
{
    size_t places[BLOCK], width = (size_t)rows->width;
    for (int t = 0; t < layout->table_count; t++) {
        memset(places, 0, count * sizeof *places);
        for (int i = 0; i < layout->tables[t].arity; i++) {
            const int *states = mg_row(rows, first) + mg_scope(layout, t)[i];
            size_t size = (size_t)layout->states[mg_scope(layout, t)[i]];
            for (size_t r = 0; r < count; r++)
                places[r] = places[r] * size + (size_t)states[r * width];
        }
        double *table = cells + layout->tables[t].first_cell;
        for (size_t r = 0; r < count; r++) table[places[r]] += rows->weight[first + r];
    }
}

void mg_rows_tabulate(const mg_rows *rows, const mg_layout *layout, double *cells)
{
    memset(cells, 0, layout->cell_count * sizeof *cells);
    for (size_t r = 0; layout->features && r < rows->count; r++)
        mg_add_assignment(layout, mg_row(rows, r), rows->weight[r], cells);
    for (size_t r = 0; !layout->features && r < rows->count; r += BLOCK)
        tabulate_plain(rows, r, rows->count - r < BLOCK ? rows->count - r : BLOCK, layout, cells);
}
