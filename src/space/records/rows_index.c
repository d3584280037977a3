#include "space/records/rows_index.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/incidence.h"
#include "base/threads.h"

enum {
    BLOCK = 2048,             /* rows whose scores stay in the first-level cache */
    MOST_BUNDLE_CELLS = 2048, /* and so does a bundle's table */
    ROWS_PER_BUNDLE_CELL = 64,
    LOOKUPS_PER_THREAD = 200000
};

/* The state of the greedy choice of bundles. */
typedef struct bundler {
    const mg_layout *layout;
    int *home;            /* -1 while a table has none */
    mg_incidence uses;    /* the tables of each variable */
    int *scope, arity;    /* of the growing bundle */
    bool *inside;         /* per variable */
    int *missing, *gain;  /* per table, its variables outside; per variable, the tables it closes */
    int *touched, length; /* the homeless tables that meet the bundle */
    double cells;
} bundler;

static void take_variable(bundler *b, int variable, int bundle)
{
    if (b->inside[variable]) return;
    b->inside[variable] = true;
    b->scope[b->arity++] = variable;
    b->cells *= b->layout->states[variable];
    for (int u = b->uses.start[variable]; u < b->uses.start[variable + 1]; u++) {
        int table = b->uses.tables[u];
        if (b->home[table] >= 0) continue;
        if (b->missing[table] == b->layout->tables[table].arity) b->touched[b->length++] = table;
        if (--b->missing[table] == 0) b->home[table] = bundle;
    }
}

static void take_table(bundler *b, int table, int bundle)
{
    for (int i = 0; i < b->layout->tables[table].arity; i++)
        take_variable(b, mg_scope(b->layout, table)[i], bundle);
    b->home[table] = bundle;
}

static int variable_outside(const bundler *b, int table)
{
    const int *scope = mg_scope(b->layout, table);
    while (b->inside[*scope]) scope++;
    return *scope;
}

/* The variable that brings in the most tables and keeps the bundle small, or -1. */
static int best_variable(bundler *b, double most_cells)
{
    int best = -1;
    for (int i = 0; i < b->length; i++) {
        if (b->missing[b->touched[i]] != 1) continue;
        int v = variable_outside(b, b->touched[i]);
        if (b->cells * b->layout->states[v] > most_cells) continue;
        b->gain[v]++;
        if (best < 0 || b->gain[v] > b->gain[best]) best = v;
    }
    for (int i = 0; i < b->length; i++)
        if (b->missing[b->touched[i]] == 1) b->gain[variable_outside(b, b->touched[i])] = 0;
    return best;
}

/* Grows a bundle from a table, before which every table has a home. */
static void grow_bundle(bundler *b, int table, int bundle, double most_cells)
{
    const mg_layout *layout = b->layout;
    b->arity = b->length = 0;
    b->cells = 1;
    take_table(b, table, bundle);
    while (table < layout->table_count) {
        int variable = best_variable(b, most_cells);
        while (table < layout->table_count && b->home[table] >= 0) table++;
        if (variable >= 0)
            take_variable(b, variable, bundle);
        else if (table < layout->table_count &&
                 b->cells * (double)layout->tables[table].cell_count <= most_cells)
            take_table(b, table, bundle);
        else
            break;
    }
    for (int i = 0; i < b->arity; i++) b->inside[b->scope[i]] = false;
    for (int i = 0; i < b->length; i++)
        b->missing[b->touched[i]] = layout->tables[b->touched[i]].arity;
}

static margent_error choose_bundles(margent_context *ctx, mg_row_index *index)
{
    margent_error err = MARGENT_OK;
    const mg_layout *layout = index->layout;
    size_t variables = (size_t)layout->variable_count, tables = (size_t)layout->table_count;
    double most_cells = fmin(MOST_BUNDLE_CELLS, (double)index->row_count / ROWS_PER_BUNDLE_CELL);
    mg_pool pool = {0};
    bundler b = {.layout = layout,
                 .home = index->home,
                 .scope = MG_NEW(&pool, int, variables),
                 .inside = MG_NEW(&pool, bool, variables),
                 .missing = MG_NEW(&pool, int, tables),
                 .gain = MG_NEW(&pool, int, variables),
                 .touched = MG_NEW(&pool, int, tables)};
    MG_CHECK(mg_pool_check(ctx, &pool));
    MG_CHECK(mg_layout_init(ctx, &index->bundles, layout->variable_count, layout->states));
    MG_CHECK(mg_incidence_build(ctx, layout, &pool, &b.uses));
    for (int t = 0; t < layout->table_count; t++) {
        b.home[t] = -1;
        b.missing[t] = layout->tables[t].arity;
    }
    for (int t = 0; t < layout->table_count; t++) {
        if (b.home[t] >= 0) continue;
        grow_bundle(&b, t, index->bundles.table_count, most_cells);
        MG_CHECK(mg_layout_add(ctx, &index->bundles, b.scope, b.arity));
    }
done:
    mg_pool_free(&pool);
    return err;
}

/* A pass over the rows. Part p has blocks p, p + parts, and so on. */
typedef struct pass {
    const mg_row_index *index;
    const mg_rows *rows;
    const double *given; /* per row: offsets or weights */
    double *scores, *largest;
} pass;

static size_t block_length(const mg_row_index *index, size_t first)
{
    return index->row_count - first < BLOCK ? index->row_count - first : BLOCK;
}

static const int *cells_in(const mg_row_index *index, int bundle)
{
    return index->row_cells + (size_t)bundle * index->row_count;
}

static void locate_block(const mg_row_index *index, const mg_rows *rows, size_t first)
{
    const mg_layout *bundles = &index->bundles;
    size_t end = first + block_length(index, first);
    for (int b = 0; b < bundles->table_count; b++) {
        int *cells = index->row_cells + (size_t)b * index->row_count;
        for (size_t r = first; r < end; r++)
            cells[r] = (int)mg_cell_of(bundles, b, mg_row(rows, r));
    }
}

static void locate_part(void *data, size_t part, int seat)
{
    (void)seat;
    const pass *p = data;
    for (size_t first = part * BLOCK; first < p->rows->count; first += p->index->parts * BLOCK)
        locate_block(p->index, p->rows, first);
}

static void locate_rows(margent_context *ctx, mg_row_index *index, const mg_rows *rows, int *maps)
{
    const mg_layout *layout = index->layout, *bundles = &index->bundles;
    for (int t = 0; t < layout->table_count; t++) {
        int b = index->home[t];
        mg_cell_map(layout->states, mg_scope(bundles, b), bundles->tables[b].arity,
                    mg_scope(layout, t), layout->tables[t].arity, maps);
        index->cell_map[t] = maps;
        maps += bundles->tables[b].cell_count;
    }
    mg_parallel(ctx->threads, index->parts, locate_part, &(pass){index, .rows = rows});
}

margent_error mg_row_index_build(margent_context *ctx, const mg_layout *layout, const mg_rows *rows,
                                 mg_row_index *index)
{
    *index = (mg_row_index){.layout = layout, .row_count = rows->count};
    index->home = MG_NEW(&index->pool, int, (size_t)layout->table_count);
    MG_TRY(mg_pool_check(ctx, &index->pool));
    MG_TRY(choose_bundles(ctx, index));

    size_t cells = index->bundles.cell_count, mapped = 0;
    size_t lookups = rows->count * (size_t)index->bundles.table_count;
    if (cells > INT_MAX)
        return mg_fail(ctx, MARGENT_ERROR_TOO_WIDE, "the tables have more than %d cells", INT_MAX);
    for (int t = 0; t < layout->table_count; t++)
        mapped += index->bundles.tables[index->home[t]].cell_count;
    index->parts = mg_part_count((double)lookups / (double)(LOOKUPS_PER_THREAD + cells));
    size_t sums = index->parts * cells;
    MG_TRY(mg_require_memory(ctx,
                             (double)((lookups + mapped) * sizeof(int) + sums * sizeof(double)),
                             "the index of the records"));
    int *maps = MG_NEW(&index->pool, int, mapped);
    index->cell_map = MG_NEW(&index->pool, int *, (size_t)layout->table_count);
    index->row_cells = MG_NEW(&index->pool, int, lookups);
    index->sums = MG_NEW(&index->pool, double, sums);
    MG_TRY(mg_pool_check(ctx, &index->pool));
    locate_rows(ctx, index, rows, maps);
    return MARGENT_OK;
}

void mg_row_index_free(mg_row_index *index)
{
    mg_layout_free(&index->bundles);
    mg_pool_free(&index->pool);
}

static void spread_to_bundles(mg_row_index *index, const double *theta)
{
    memset(index->sums, 0, index->bundles.cell_count * sizeof(double));
    for (int t = 0; t < index->layout->table_count; t++) {
        const mg_table *bundle = &index->bundles.tables[index->home[t]];
        const double *table = theta + index->layout->tables[t].first_cell;
        double *sums = index->sums + bundle->first_cell;
        for (size_t c = 0; c < bundle->cell_count; c++) sums[c] += table[index->cell_map[t][c]];
    }
}

static double score_block(const mg_row_index *index, size_t first, const double *offsets,
                          double *restrict scores)
{
    size_t end = first + block_length(index, first);
    const double *restrict sums = index->sums;
    for (size_t r = first; r < end; r++) scores[r] = offsets ? offsets[r] : 0;
    for (int b = 0; b < index->bundles.table_count; b++) {
        const int *cells = cells_in(index, b);
        for (size_t r = first; r < end; r++) scores[r] += sums[cells[r]];
    }
    double largest = -INFINITY;
    for (size_t r = first; r < end; r++) largest = scores[r] > largest ? scores[r] : largest;
    return largest;
}

static void score_part(void *data, size_t part, int seat)
{
    (void)seat;
    const pass *p = data;
    double largest = -INFINITY;
    for (size_t first = part * BLOCK; first < p->index->row_count; first += p->index->parts * BLOCK)
        largest = fmax(largest, score_block(p->index, first, p->given, p->scores));
    p->largest[part] = largest;
}

double mg_row_scores(margent_context *ctx, mg_row_index *index, const double *theta,
                     const double *offsets, double *scores)
{
    spread_to_bundles(index, theta);
    double largest[MG_MOST_PARTS] = {0};
    mg_parallel(ctx->threads, index->parts, score_part,
                &(pass){index, .given = offsets, .scores = scores, .largest = largest});
    for (size_t part = 1; part < index->parts; part++) largest[0] = fmax(largest[0], largest[part]);
    return largest[0];
}

static void sum_part(void *data, size_t part, int seat)
{
    (void)seat;
    const mg_row_index *index = ((const pass *)data)->index;
    const double *weights = ((const pass *)data)->given;
    double *restrict sums = index->sums + part * index->bundles.cell_count;
    memset(sums, 0, index->bundles.cell_count * sizeof *sums);
    for (size_t first = part * BLOCK; first < index->row_count; first += index->parts * BLOCK) {
        size_t end = first + block_length(index, first);
        for (int b = 0; b < index->bundles.table_count; b++) {
            const int *cells = cells_in(index, b);
            for (size_t r = first; r < end; r++) sums[cells[r]] += weights[r];
        }
    }
}

void mg_row_sums(margent_context *ctx, mg_row_index *index, const double *weights, double *cells)
{
    size_t count = index->parts, bundled = index->bundles.cell_count;
    mg_parallel(ctx->threads, count, sum_part, &(pass){index, .given = weights});
    for (size_t part = 1; part < count; part++)
        for (size_t c = 0; c < bundled; c++) index->sums[c] += index->sums[part * bundled + c];

    memset(cells, 0, index->layout->cell_count * sizeof *cells);
    for (int t = 0; t < index->layout->table_count; t++) {
        const mg_table *bundle = &index->bundles.tables[index->home[t]];
        const double *sums = index->sums + bundle->first_cell;
        double *table = cells + index->layout->tables[t].first_cell;
        for (size_t c = 0; c < bundle->cell_count; c++) table[index->cell_map[t][c]] += sums[c];
    }
}

static void raise_to(double *largest, double value)
{
    if (value > *largest) *largest = value;
}

void mg_row_maxima(mg_row_index *index, const double *scores, double *cells)
{
    for (size_t c = 0; c < index->bundles.cell_count; c++) index->sums[c] = -INFINITY;
    for (int b = 0; b < index->bundles.table_count; b++) {
        const int *located = cells_in(index, b);
        for (size_t r = 0; r < index->row_count; r++) raise_to(&index->sums[located[r]], scores[r]);
    }
    for (size_t c = 0; c < index->layout->cell_count; c++) cells[c] = -INFINITY;
    for (int t = 0; t < index->layout->table_count; t++) {
        const mg_table *bundle = &index->bundles.tables[index->home[t]];
        double *table = cells + index->layout->tables[t].first_cell;
        for (size_t c = 0; c < bundle->cell_count; c++)
            raise_to(&table[index->cell_map[t][c]], index->sums[bundle->first_cell + c]);
    }
}
