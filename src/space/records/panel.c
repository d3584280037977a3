#include "space/records/panel.h"

#include <math.h>
#include <stdlib.h>

#include "base/kernel/kernel.h"
#include "base/vector.h"
#include "numeric/dense.h"

enum { BLOCK = 128 }; /* rows that stay in the cache between two products */
enum { LEAST_ROWS = 2 * BLOCK, MOST_CELLS_PER_ENTRY = 3 };

/* The sparse map is applied once to each cell of the sources, so it is quick if they are few. */
mg_panel mg_panel_new(const mg_layout *layout, const mg_rows *rows, mg_pool *pool)
{
    mg_panel panel = {rows->count, layout->cell_count, NULL};
    if (!layout->features || panel.rows < LEAST_ROWS ||
        panel.rows * panel.cells > MOST_CELLS_PER_ENTRY * layout->features->matrix.entry_count)
        return panel;
    panel.values = MG_NEW(pool, double, (panel.rows * panel.cells));
    if (!panel.values) return panel;
    mg_prefer_huge_pages(panel.values, panel.rows * panel.cells * sizeof *panel.values);
    for (size_t r = 0; r < panel.rows; r++)
        mg_add_assignment(layout, mg_row(rows, r), 1, panel.values + r * panel.cells);
    return panel;
}

bool mg_panel_takes(const mg_panel *panel, const double *theta)
{
    for (size_t c = 0; panel->values && c < panel->cells; c++)
        if (!isfinite(theta[c])) return false;
    return panel->values != NULL;
}

static mg_panel block_at(const mg_panel *panel, size_t first)
{
    size_t left = panel->rows - first;
    return (mg_panel){left < BLOCK ? left : BLOCK, panel->cells,
                      panel->values + first * panel->cells};
}

/* Adds the panel, or its transpose, times x to y. */
static void multiply(const mg_panel *panel, enum CBLAS_TRANSPOSE transpose, const double *x,
                     double *y)
{
    cblas_dgemv(CblasRowMajor, transpose, (int)panel->rows, (int)panel->cells, 1, panel->values,
                (int)panel->cells, x, 1, 1, y, 1);
}

double mg_panel_scores(const mg_panel *panel, const double *theta, const double *offsets,
                       double *scores)
{
    for (size_t r = 0; r < panel->rows; r++) scores[r] = offsets ? offsets[r] : 0;
    multiply(panel, CblasNoTrans, theta, scores);
    return mg_largest(scores, panel->rows);
}

void mg_panel_sums(const mg_panel *panel, const double *weights, double *cells)
{
    mg_fill(cells, panel->cells, 0);
    multiply(panel, CblasTrans, weights, cells);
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
        multiply(&block, CblasTrans, weights, marginals);
    }
    if (total > 0) mg_scale(marginals, panel->cells, 1 / total);
    return largest + log(total);
}

margent_error mg_panel_products(margent_context *ctx, const mg_panel *panel, const double *weights,
                                const size_t *cells, int count, double *sums, double *matrix)
{
    size_t size = (size_t)count;
    double *scaled;
    MG_TRY(mg_doubles(ctx, BLOCK * size, &scaled));
    for (size_t first = 0; count && first < panel->rows; first += BLOCK) {
        mg_panel block = block_at(panel, first);
        for (size_t r = 0; r < block.rows; r++) {
            double root = sqrt(weights[first + r]), *row = scaled + r * size;
            for (size_t i = 0; i < size; i++) {
                row[i] = root * block.values[r * block.cells + cells[i]];
                sums[i] += root * row[i];
            }
        }
        mg_add_products(1,
                        &(mg_rank_update){count, (int)block.rows, count, 1, scaled, matrix, true});
    }
    free(scaled);
    return MARGENT_OK;
}
