#include "numeric/dense.h"

#include <math.h>
#include <stddef.h>

#include "base/stop.h"
#include "base/threads.h"

enum { WHOLE = 512, PANEL = 256, PIVOTED_PANEL = 64, STRIP = 256 }; /* rows or columns */

/* Fortran's upper triangle, column-major, is our lower one. The last argument is a text's length.
 */
void dpotrf_(const char *uplo, const int *n, double *a, const int *lda, int *info, size_t length);

static double *at(double *a, int n, int row, int column)
{
    return a + (size_t)row * (size_t)n + column;
}

/* The rows of an update before `end`. */
typedef struct strips {
    const mg_rank_update *update;
    int end;
} strips;

/* Strips are counted from the last row, so that the largest tasks come first. */
static void update_strip(void *data, size_t strip, int seat)
{
    (void)seat;
    const strips *s = data;
    const mg_rank_update *u = s->update;
    int end = s->end - (int)strip * STRIP, rows = end < STRIP ? end : STRIP, row = end - rows;
    enum CBLAS_TRANSPOSE side = u->transposed ? CblasTrans : CblasNoTrans;
    const double *own = u->a + (size_t)row * (size_t)(u->transposed ? 1 : u->stride);
    if (row)
        cblas_dgemm(CblasRowMajor, side, u->transposed ? CblasNoTrans : CblasTrans, rows, row,
                    u->depth, u->scale, own, u->stride, u->a, u->stride, 1,
                    at(u->c, u->stride, row, 0), u->stride);
    cblas_dsyrk(CblasRowMajor, CblasLower, side, rows, u->depth, u->scale, own, u->stride, 1,
                at(u->c, u->stride, row, row), u->stride);
}

static void update_rows(int threads, const mg_rank_update *update, int first, int end)
{
    mg_parallel(threads, (size_t)(end - first + STRIP - 1) / STRIP, update_strip,
                &(strips){update, end});
}

void mg_add_products(int threads, const mg_rank_update *update)
{
    update_rows(threads, update, 0, update->n);
}

/* Takes the products of L's columns `first` to `end` - 1 from what is still to be factored. */
static bool update_rest(mg_pacer *pacer, int n, double *a, int first, int end)
{
    mg_rank_update rest = {n - end, end - first, n, -1, at(a, n, end, first), at(a, n, end, end),
                           false};
    int threads = pacer->ctx ? pacer->ctx->threads : 1, per_poll = 2 * threads * STRIP;
    for (int last = rest.n; last > 0; last -= per_poll) {
        int rows = last < per_poll ? last : per_poll;
        update_rows(threads, &rest, last - rows, last);
        double products = rows * (last - rows / 2.0) * rest.depth;
        if (pacer->ctx && mg_pace(pacer, MG_PRODUCT_COST * products)) return false;
    }
    return true;
}

bool mg_cholesky_until(margent_context *ctx, int n, double *a)
{
    mg_pacer pacer = {.ctx = ctx};
    for (int first = 0, width, info = 0; first < n; first += width) {
        width = n - first <= WHOLE ? n - first : PANEL;
        dpotrf_("U", &width, at(a, n, first, first), &n, &info, 1);
        int end = first + width;
        if (info || end == n) return !info;
        cblas_dtrsm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, n - end, width,
                    1, at(a, n, first, first), n, at(a, n, end, first), n);
        if (!update_rest(&pacer, n, a, first, end)) return false;
    }
    return true;
}

bool mg_cholesky(int n, double *a)
{
    return mg_cholesky_until(NULL, n, a);
}

void mg_cholesky_solve(int n, const double *l, double *b)
{
    if (!n) return;
    cblas_dtrsv(CblasRowMajor, CblasLower, CblasNoTrans, CblasNonUnit, n, l, n, b, 1);
    cblas_dtrsv(CblasRowMajor, CblasLower, CblasTrans, CblasNonUnit, n, l, n, b, 1);
}

/* Exchanges rows and columns j < p. */
static void exchange(int n, double *a, int j, int p)
{
    cblas_dswap(1, at(a, n, j, j), 1, at(a, n, p, p), 1);
    cblas_dswap(j, at(a, n, j, 0), 1, at(a, n, p, 0), 1);
    cblas_dswap(p - j - 1, at(a, n, j + 1, j), n, at(a, n, p, j + 1), 1);
    if (p + 1 < n) cblas_dswap(n - p - 1, at(a, n, p + 1, j), n, at(a, n, p + 1, p), n);
}

/* By panels, as in LAPACK's dpstrf, which cannot be stopped. */
int mg_cholesky_pivoted(margent_context *ctx, int n, double *a, int *pivots, double tolerance,
                        double *scratch)
{
    mg_pacer pacer = {.ctx = ctx};
    double *left = scratch; /* the diagonal, less the squares of the columns so far */
    for (int i = 0; i < n; i++) pivots[i] = i;
    for (int j = 0, first = 0; j < n; j++) {
        if (j % PIVOTED_PANEL == 0) {
            if (j && !update_rest(&pacer, n, a, first, j)) return 0;
            first = j;
            cblas_dcopy(n - j, at(a, n, j, j), n + 1, left + j, 1);
        }
        int p = j;
        for (int i = j + 1; i < n; i++)
            if (left[i] > left[p]) p = i;
        if (!(left[p] > tolerance)) return j;
        double root = sqrt(left[p]);
        if (p > j) exchange(n, a, j, p);
        left[p] = left[j];
        int row = pivots[p];
        pivots[p] = pivots[j];
        pivots[j] = row;
        *at(a, n, j, j) = root;
        if (j > first && j + 1 < n)
            cblas_dgemv(CblasRowMajor, CblasNoTrans, n - j - 1, j - first, -1,
                        at(a, n, j + 1, first), n, at(a, n, j, first), 1, 1, at(a, n, j + 1, j), n);
        for (int i = j + 1; i < n; i++) {
            double entry = *at(a, n, i, j) /= root;
            left[i] -= entry * entry;
        }
    }
    return n;
}
