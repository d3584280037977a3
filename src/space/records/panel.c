#include "space/records/panel.h"

#include <math.h>
#include <stdlib.h>

#include "base/kernel/kernel.h"
#include "base/vector.h"
#include "numeric/dense.h"

/* Rows that stay in the cache between two products, and give BLAS long enough vectors. */
enum { BLOCK = 512 };
enum { LEAST_ROWS = 256, MOST_CELLS_PER_ENTRY = 3 };

static mg_panel block_at(const mg_panel *panel, size_t first)
{
    size_t left = panel->rows - first;
    return (mg_panel){left < BLOCK ? left : BLOCK, panel->cells,
                      panel->values + first * panel->cells};
}

/* The sparse map is applied once to each cell of the sources, so it is quick if they are few. */
mg_panel mg_panel_new(const mg_layout *layout, const mg_rows *rows, mg_pool *pool)
{
    mg_panel panel = {rows->count, layout->cell_count, NULL};
    if (!layout->features || panel.rows < LEAST_ROWS ||
        panel.rows * panel.cells > MOST_CELLS_PER_ENTRY * layout->features->matrix.entry_count)
        return panel;
    mg_entry *entries = MG_NEW(pool, mg_entry, mg_most_entries(layout));
    panel.values = MG_NEW(pool, double, (panel.rows * panel.cells));
    if (!entries || !panel.values) return panel;
    mg_prefer_huge_pages(panel.values, panel.rows * panel.cells * sizeof *panel.values);
    for (size_t r = 0; r < panel.rows; r++) {
        mg_panel block = block_at(&panel, r - r % BLOCK);
        size_t count = mg_entries_of(layout, mg_row(rows, r), entries);
        for (const mg_entry *e = entries; e < entries + count; e++)
            block.values[(size_t)e->row * block.rows + r % BLOCK] = e->value;
    }
    return panel;
}

bool mg_panel_takes(const mg_panel *panel, const double *theta)
{
    for (size_t c = 0; panel->values && c < panel->cells; c++)
        if (!isfinite(theta[c])) return false;
    return panel->values != NULL;
}

/* Column by column, as memory serves one long stream faster than dgemv's short ones. */
static void add_scores(mg_panel block, const double *theta, double *scores)
{
    for (size_t c = 0; c < block.cells; c++)
        cblas_daxpy((int)block.rows, theta[c], block.values + c * block.rows, 1, scores, 1);
}

static void add_sums(mg_panel block, const double *weights, double *cells)
{
    cblas_dgemv(CblasColMajor, CblasTrans, (int)block.rows, (int)block.cells, 1, block.values,
                (int)block.rows, weights, 1, 1, cells, 1);
}

double mg_panel_scores(const mg_panel *panel, const double *theta, const double *offsets,
                       double *scores)
{
    for (size_t r = 0; r < panel->rows; r++) scores[r] = offsets ? offsets[r] : 0;
    for (size_t first = 0; first < panel->rows; first += BLOCK)
        add_scores(block_at(panel, first), theta, scores + first);
    return mg_largest(scores, panel->rows);
}

void mg_panel_sums(const mg_panel *panel, const double *weights, double *cells)
{
    mg_fill(cells, panel->cells, 0);
    for (size_t first = 0; first < panel->rows; first += BLOCK)
        add_sums(block_at(panel, first), weights + first, cells);
}

/* The sums are relative to the largest score so far, and are rescaled when it rises. */
double mg_panel_partition(const mg_panel *panel, const double *theta, const double *log_measure,
                          double *marginals)
{
    double weights[BLOCK], largest = -INFINITY, total = 0;
    mg_fill(marginals, panel->cells, 0);
    for (size_t first = 0; first < panel->rows; first += BLOCK) {
        mg_panel block = block_at(panel, first);
        double top = mg_panel_scores(&block, theta, log_measure + first, weights), sum = 0;
        if (top == -INFINITY) continue;
        if (top > largest) {
            mg_scale(marginals, panel->cells, exp(largest - top));
            total *= exp(largest - top);
            largest = top;
        }
        for (size_t r = 0; r < block.rows; r++) weights[r] -= largest;
        MG_TUNED_KERNELS.exp(weights, block.rows);
#pragma omp simd reduction(+ : sum) simdlen(8)
        for (size_t r = 0; r < block.rows; r++) sum += weights[r];
        total += sum;
        add_sums(block, weights, marginals);
    }
    if (total > 0) mg_scale(marginals, panel->cells, 1 / total);
    return largest + log(total);
}

margent_error mg_panel_products(margent_context *ctx, const mg_panel *panel, const double *weights,
                                const size_t *cells, int count, double *sums, double *matrix)
{
    size_t size = (size_t)count;
    double *scaled, roots[BLOCK];
    MG_TRY(mg_doubles(ctx, BLOCK * size, &scaled));
    for (size_t first = 0; count && first < panel->rows; first += BLOCK) {
        mg_panel block = block_at(panel, first);
        for (size_t r = 0; r < block.rows; r++) roots[r] = sqrt(weights[first + r]);
        for (size_t i = 0; i < size; i++) {
            const double *column = block.values + cells[i] * block.rows;
            for (size_t r = 0; r < block.rows; r++) scaled[i * BLOCK + r] = roots[r] * column[r];
            sums[i] += mg_dot(block.rows, weights + first, column);
        }
        cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, count, (int)block.rows, 1, scaled,
                    BLOCK, 1, matrix, count);
    }
    free(scaled);
    return MARGENT_OK;
}
