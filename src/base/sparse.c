#include "base/sparse.h"

#include <stdlib.h>

#include "base/memory.h"

enum { ENTRY_COST = 10 /* nanoseconds */, ENTRIES_PER_POLL = MG_POLL_INTERVAL / ENTRY_COST };

static bool has_room(mg_sparse *matrix, size_t more)
{
    size_t count = matrix->entry_count + more;
    if (!matrix->err && count > matrix->entry_capacity)
        matrix->err = MG_RESERVE(matrix->ctx, matrix->entries, matrix->entry_capacity, count);
    return !matrix->err;
}

void mg_sparse_put(mg_sparse *matrix, int row, double value)
{
    if (has_room(matrix, 1)) matrix->entries[matrix->entry_count++] = (mg_entry){row, value};
}

void mg_sparse_put_column(mg_sparse *matrix, const mg_sparse *source, size_t column, double times)
{
    const mg_entry *e = mg_column_begin(source, column), *end = mg_column_end(source, column);
    if (!has_room(matrix, (size_t)(end - e))) return;
    for (; e < end; e++)
        matrix->entries[matrix->entry_count++] = (mg_entry){e->row, times * e->value};
}

void mg_sparse_close(mg_sparse *matrix)
{
    size_t count = (size_t)matrix->column_count + 1;
    if (has_room(matrix, 1)) /* so that `entries` is never NULL */
        matrix->err = MG_RESERVE(matrix->ctx, matrix->ends, matrix->end_capacity, count);
    if (matrix->err) return;
    size_t before = matrix->column_count ? matrix->ends[matrix->column_count - 1] : 0;
    matrix->ends[matrix->column_count++] = matrix->entry_count;
    if (before / ENTRIES_PER_POLL != matrix->entry_count / ENTRIES_PER_POLL &&
        mg_should_stop(matrix->ctx))
        matrix->err = mg_stopped(matrix->ctx);
}

void mg_sparse_free(mg_sparse *matrix)
{
    free(matrix->ends);
    free(matrix->entries);
    *matrix = (mg_sparse){.ctx = matrix->ctx};
}

margent_error mg_sparse_transpose(const mg_sparse *matrix, size_t row_count, int first_row,
                                  mg_sparse *turned)
{
    MG_TRY(MG_RESERVE(turned->ctx, turned->ends, turned->end_capacity, row_count + 1));
    MG_TRY(
        MG_RESERVE(turned->ctx, turned->entries, turned->entry_capacity, matrix->entry_count + 1));
    turned->column_count = (int)row_count;
    turned->entry_count = matrix->entry_count;
    size_t *next = turned->ends; /* each column's start, which filling moves to its end */
    for (size_t i = 0; i <= row_count; i++) next[i] = 0;
    for (size_t e = 0; e < matrix->entry_count; e++) next[matrix->entries[e].row + 1]++;
    for (size_t i = 0; i < row_count; i++) next[i + 1] += next[i];
    mg_pacer pacer = {.ctx = turned->ctx};
    for (size_t j = 0; j < (size_t)matrix->column_count; j++) {
        const mg_entry *e = mg_column_begin(matrix, j), *end = mg_column_end(matrix, j);
        MG_TRY(mg_pace(&pacer, ENTRY_COST * (double)(end - e)));
        for (; e < end; e++)
            turned->entries[next[e->row]++] = (mg_entry){first_row + (int)j, e->value};
    }
    return MARGENT_OK;
}
