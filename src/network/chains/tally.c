#include "network/chains/tally.h"

#include <math.h>
#include <string.h>

#include "numeric/dense.h"

/* BLAS handles about this many matrix entries while a plain loop handles one table. */
enum { ENTRIES_PER_TABLE = 64 };

margent_error mg_tally_init(margent_context *ctx, mg_pool *pool, const mg_layout *layout,
                            mg_tally *tally)
{
    *tally = (mg_tally){0};
    mg_pairs *pairs = &tally->pairs;
    MG_TRY(mg_pairs_init(ctx, pool, layout, pairs));
    pairs->dense =
        pairs->table_count > 1 && mg_pairs_entries(pairs) <= ENTRIES_PER_TABLE * pairs->table_count;
    tally->columns = MG_NEW(pool, int, (size_t)layout->variable_count *MG_TALLY_BLOCK);
    tally->cell = MG_NEW(pool, int, MG_TALLY_BLOCK);
    if (pairs->dense) {
        tally->marks = MG_NEW(pool, float, pairs->levels *MG_TALLY_BLOCK);
        tally->fields = MG_NEW(pool, float, pairs->levels *MG_TALLY_BLOCK);
        tally->single = MG_NEW(pool, float, mg_pairs_entries(pairs));
        tally->matrix = MG_NEW(pool, double, mg_pairs_entries(pairs));
        tally->covered = MG_NEW(pool, double, layout->cell_count);
    }
    return mg_pool_check(ctx, pool);
}

double mg_tally_cost(const mg_tally *tally)
{
    const mg_pairs *pairs = &tally->pairs;
    double cost = pairs->layout->table_count + pairs->layout->variable_count;
    if (!pairs->dense) return cost;
    return cost - (double)pairs->table_count + (double)mg_pairs_entries(pairs) / ENTRIES_PER_TABLE;
}

/* Takes in the block that starts at row `first` and returns its size. A mark is the square root of
 * the row's weight if `weighted`, so that products of marks are weights. */
static size_t load_block(mg_tally *tally, const mg_rows *rows, size_t first, bool weighted)
{
    const mg_pairs *pairs = &tally->pairs;
    size_t count = rows->count - first < MG_TALLY_BLOCK ? rows->count - first : MG_TALLY_BLOCK;
    size_t width = (size_t)rows->width;
    if (!pairs->dense || pairs->table_count < (size_t)pairs->layout->table_count)
        for (size_t r = 0; r < count; r++)
            for (size_t v = 0; v < width; v++)
                tally->columns[v * MG_TALLY_BLOCK + r] = mg_row(rows, first + r)[v];
    if (!pairs->dense) return count;
    memset(tally->marks, 0, count * pairs->levels * sizeof *tally->marks);
    for (size_t r = 0; r < count; r++) {
        float *marks = tally->marks + r * pairs->levels;
        float mark = weighted ? (float)sqrt(rows->weight[first + r]) : 1;
        const int *row = mg_row(rows, first + r);
        for (size_t v = 0; v < width; v++) marks[pairs->first_level[v] + (size_t)row[v]] = mark;
    }
    return count;
}

/* Finds each row's cell, counted from the table's first. */
MG_VECTORISED static void locate(mg_tally *tally, int table, size_t count)
{
    const mg_layout *layout = tally->pairs.layout;
    int *restrict cell = tally->cell;
    memset(cell, 0, count * sizeof *cell);
    for (int i = 0; i < layout->tables[table].arity; i++) {
        int v = mg_scope(layout, table)[i], states = layout->states[v];
        const int *column = tally->columns + (size_t)v * MG_TALLY_BLOCK;
        for (size_t r = 0; r < count; r++) cell[r] = cell[r] * states + column[r];
    }
}

void mg_tally_add(mg_tally *tally, const mg_rows *rows, double *cells)
{
    const mg_pairs *pairs = &tally->pairs;
    const mg_layout *layout = pairs->layout;
    int levels = (int)pairs->levels;
    for (size_t first = 0; first < rows->count; first += MG_TALLY_BLOCK) {
        size_t count = load_block(tally, rows, first, true);
        if (pairs->dense)
            cblas_ssyrk(CblasRowMajor, CblasLower, CblasTrans, levels, (int)count, 1, tally->marks,
                        levels, first ? 1 : 0, tally->single, levels);
        for (int t = 0; t < layout->table_count; t++) {
            if (mg_pairs_cover(pairs, t)) continue;
            locate(tally, t, count);
            double *table = cells + layout->tables[t].first_cell;
            for (size_t r = 0; r < count; r++) table[tally->cell[r]] += rows->weight[first + r];
        }
    }
    if (!pairs->dense || !rows->count) return;
    for (size_t e = 0; e < mg_pairs_entries(pairs); e++) tally->matrix[e] = tally->single[e];
    mg_pairs_gather(pairs, tally->matrix, tally->covered);
    for (size_t c = 0; c < layout->cell_count; c++) cells[c] += tally->covered[c];
}

static void score_pairs(mg_tally *tally, size_t count, double *scores)
{
    size_t levels = tally->pairs.levels;
    int n = (int)levels;
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)count, n, n, 1, tally->marks, n,
                tally->single, n, 0, tally->fields, n);
    for (size_t r = 0; r < count; r++)
        scores[r] = cblas_sdot(n, tally->marks + r * levels, 1, tally->fields + r * levels, 1) / 2;
}

void mg_tally_scores(mg_tally *tally, const mg_rows *rows, const double *values, double *scores)
{
    const mg_pairs *pairs = &tally->pairs;
    const mg_layout *layout = pairs->layout;
    memset(scores, 0, rows->count * sizeof *scores);
    mg_pairs_spread(pairs, values, tally->matrix);
    for (size_t e = 0; pairs->dense && e < mg_pairs_entries(pairs); e++)
        tally->single[e] = (float)tally->matrix[e];
    for (size_t first = 0; first < rows->count; first += MG_TALLY_BLOCK) {
        size_t count = load_block(tally, rows, first, false);
        if (pairs->dense) score_pairs(tally, count, scores + first);
        for (int t = 0; t < layout->table_count; t++) {
            if (mg_pairs_cover(pairs, t)) continue;
            locate(tally, t, count);
            const double *table = values + layout->tables[t].first_cell;
            for (size_t r = 0; r < count; r++) scores[first + r] += table[tally->cell[r]];
        }
    }
}
