#include "space/matrix/matrix.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "numeric/dense.h"

/* Beside a sum this large, nothing that underflowed can matter. */
static const double SAFE_SUM = 1e-150;

/* Each array has a place per row, and then one per column. */
typedef struct pass {
    const mg_matrix *matrix;
    double *scores, *factors, *sums;
    double shift; /* what was taken from the scores */
    double total;
    bool in_logs; /* the factors underflow, and are not used */
} pass;

/* The layout's cell for a row or a column, or SIZE_MAX if the table is not of that side. A table
 * without variables goes with the rows. */
static size_t cell_for(const mg_matrix *matrix, int t, int side, size_t i)
{
    const mg_table *table = &matrix->layout->tables[t];
    if (!table->arity) return side ? SIZE_MAX : table->first_cell;
    if (*mg_scope(matrix->layout, t) != matrix->variable[side]) return SIZE_MAX;
    return table->first_cell + (size_t)matrix->states[side][i];
}

/* The caller frees p->scores. */
static bool open_pass(const mg_matrix *matrix, const double *theta, pass *p)
{
    size_t count = matrix->size[0] + matrix->size[1];
    double *room = calloc(3 * count, sizeof *room);
    if (!room) return false;
    *p = (pass){matrix, room, room + count, .sums = room + 2 * count};
    for (int side = 0; side < 2; room += matrix->size[side++]) {
        double largest = -INFINITY;
        for (size_t i = 0; i < matrix->size[side]; i++) {
            for (int t = 0; t < matrix->layout->table_count; t++) {
                size_t cell = cell_for(matrix, t, side, i);
                if (cell != SIZE_MAX) room[i] += theta[cell];
            }
            largest = fmax(largest, room[i]);
        }
        if (largest == -INFINITY) largest = 0;
        for (size_t i = 0; i < matrix->size[side]; i++) room[count + i] = exp(room[i] -= largest);
        p->shift += largest;
    }
    return true;
}

/* Each row serves both products while it is in the cache. */
static void multiply(pass *p)
{
    size_t height = p->matrix->size[0], width = p->matrix->size[1];
    for (size_t i = 0; i < height; i++) {
        const double *row = p->matrix->values + i * width;
        p->sums[i] = p->factors[i] * cblas_ddot((int)width, row, 1, p->factors + height, 1);
        cblas_daxpy((int)width, p->factors[i], row, 1, p->sums + height, 1);
        p->total += p->sums[i];
    }
    for (size_t j = height; j < height + width; j++) p->sums[j] *= p->factors[j];
}

static double log_weight(const pass *p, size_t i, size_t j)
{
    const mg_matrix *matrix = p->matrix;
    return p->scores[i] + p->scores[matrix->size[0] + j] +
           log(matrix->values[i * matrix->size[1] + j]);
}

static void sum_in_logs(pass *p)
{
    size_t height = p->matrix->size[0], width = p->matrix->size[1];
    double largest = -INFINITY;
    p->in_logs = true;
    p->total = 0;
    memset(p->sums, 0, (height + width) * sizeof *p->sums);
    for (size_t i = 0; i < height; i++)
        for (size_t j = 0; j < width; j++) largest = fmax(largest, log_weight(p, i, j));
    if (largest == -INFINITY) return;
    p->shift += largest;
    for (size_t i = 0; i < height; i++) {
        p->scores[i] -= largest;
        for (size_t j = 0; j < width; j++) {
            double weight = exp(log_weight(p, i, j));
            p->sums[i] += weight;
            p->sums[height + j] += weight;
        }
        p->total += p->sums[i];
    }
}

static bool run_pass(const mg_matrix *matrix, const double *theta, pass *p)
{
    if (!open_pass(matrix, theta, p)) return false;
    multiply(p);
    if (p->total < SAFE_SUM) sum_in_logs(p);
    return true;
}

static bool partition(void *data, const double *theta, double *ln_z, double *marginals)
{
    const mg_matrix *matrix = data;
    pass p;
    if (!run_pass(matrix, theta, &p)) return false;
    *ln_z = p.shift + log(p.total);
    memset(marginals, 0, matrix->layout->cell_count * sizeof *marginals);
    const double *sums = p.sums;
    for (int side = 0; side < 2 && p.total > 0; sums += matrix->size[side++])
        for (int t = 0; t < matrix->layout->table_count; t++)
            for (size_t i = 0; i < matrix->size[side]; i++) {
                size_t cell = cell_for(matrix, t, side, i);
                if (cell != SIZE_MAX) marginals[cell] += sums[i] / p.total;
            }
    free(p.scores);
    return true;
}

static bool maximise(void *data, const double *theta, int *assignment)
{
    const mg_matrix *matrix = data;
    size_t height = matrix->size[0], width = matrix->size[1];
    double best = NAN;
    pass p;
    if (!open_pass(matrix, theta, &p)) return false;
    for (size_t i = 0; i < height; i++) {
        if (p.scores[i] <= best) continue; /* no column scores above 0 */
        for (size_t j = 0; j < width; j++) {
            double score = p.scores[i] + p.scores[height + j];
            if (score <= best || matrix->values[i * width + j] == 0) continue;
            best = score;
            assignment[matrix->variable[0]] = matrix->states[0][i];
            assignment[matrix->variable[1]] = matrix->states[1][j];
        }
    }
    free(p.scores);
    return true;
}

margent_oracle mg_matrix_oracle(mg_matrix *matrix)
{
    return (margent_oracle){.maximise = maximise, .partition = partition, .user = matrix};
}

bool mg_matrix_scale(const mg_matrix *matrix, const double *theta, double total, double *cells)
{
    size_t height = matrix->size[0], width = matrix->size[1];
    pass p;
    if (!run_pass(matrix, theta, &p)) return false;
    const double *across = p.factors + height, *row = matrix->values;
    double scale = total / p.total;
    for (size_t i = 0; i < height; i++, row += width, cells += width) {
        double factor = scale * p.factors[i];
        if (p.in_logs)
            for (size_t j = 0; j < width; j++) cells[j] = scale * exp(log_weight(&p, i, j));
        else
            for (size_t j = 0; j < width; j++) cells[j] = factor * (row[j] * across[j]);
    }
    free(p.scores);
    return true;
}
