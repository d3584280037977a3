/* Feeds the least squares from a list of candidates. */
#include <gsl/gsl_sort_double.h>

#include "base/threads.h"
#include "task/support/nnls.h"

/* A long list is priced a window at a time: this many rows for each one offered. */
enum { WINDOW = 48, LOOKUPS_PER_PART = 500000 };

static double score_of(const double *residual, const int *cells, size_t tables)
{
    double sums[4] = {0}; /* several, so that the additions overlap */
    size_t t = 0;
    for (; t + 4 <= tables; t += 4)
        for (size_t i = 0; i < 4; i++) sums[i] += residual[cells[t + i]];
    for (; t < tables; t++) sums[0] += residual[cells[t]];
    return sums[0] + sums[1] + sums[2] + sums[3];
}

/* A window of candidates from `first` on, around the end of the list. */
typedef struct pricing {
    const mg_nnls *nnls;
    const mg_rows *rows;
    const int *cells;
    size_t first, window;
    double *scores;
    size_t parts;
} pricing;

static void score_part(void *data, size_t part, int seat)
{
    (void)seat;
    const pricing *p = data;
    size_t tables = p->nnls->tables;
    size_t end = mg_part_start(p->window, part + 1, p->parts);
    for (size_t i = mg_part_start(p->window, part, p->parts); i < end; i++) {
        size_t r = (p->first + i) % p->rows->count;
        p->scores[i] = tables ? score_of(p->nnls->residual, p->cells + r * tables, tables)
                              : mg_score(p->nnls->layout, p->nnls->residual, mg_row(p->rows, r));
    }
}

/* Lists the best of a window, and returns how many. */
static size_t price(int threads, const mg_nnls *nnls, const mg_rows *rows, const int *cells,
                    size_t first, size_t window, double *scores, size_t *chosen)
{
    size_t parts = 1 + window * (size_t)nnls->layout->table_count / LOOKUPS_PER_PART, helpful = 0;
    mg_parallel(threads, parts, score_part,
                &(pricing){nnls, rows, cells, first, window, scores, parts});
    for (size_t i = 0; i < window; i++) helpful += scores[i] > nnls->threshold;
    if (helpful > mg_nnls_batch(nnls)) helpful = mg_nnls_batch(nnls);
    gsl_sort_largest_index(chosen, helpful, scores, 1, window);
    for (size_t i = 0; i < helpful; i++) chosen[i] = (first + chosen[i]) % rows->count;
    return helpful;
}

margent_error mg_nnls_sift(margent_context *ctx, mg_nnls *nnls, const mg_rows *candidates,
                           double goal, int most_rounds)
{
    margent_error err = MARGENT_OK;
    mg_pool pool = {0};
    size_t count = candidates->count, tables = nnls->tables;
    MG_TRY(mg_require_memory(ctx, (double)count * (double)tables * sizeof(int), "a pool of rows"));
    int *cells = MG_NEW(&pool, int, (count * tables));
    double *scores = MG_NEW(&pool, double, count);
    size_t *chosen = MG_NEW(&pool, size_t, count);
    MG_CHECK(mg_pool_check(ctx, &pool));
    mg_nnls_locate(nnls, candidates, cells);

    size_t first = 0, in_vain = 0; /* rows priced since the last gain */
    while (most_rounds-- && in_vain < count && nnls->error > goal && !mg_should_stop(ctx)) {
        size_t window = WINDOW * mg_nnls_batch(nnls);
        if (window > count) window = count;
        size_t helpful =
            price(ctx->threads, nnls, candidates, cells, first, window, scores, chosen);
        double before = nnls->squares;
        if (helpful) MG_CHECK(mg_nnls_offer(ctx, nnls, candidates, cells, chosen, helpful));
        in_vain = nnls->squares < before * (1 - 1e-12) ? 0 : in_vain + window;
        first = (first + window) % count;
    }
done:
    mg_pool_free(&pool);
    return err;
}
