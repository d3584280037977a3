#include "base/features.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/buckets.h"

/* The rounding of a difference of values near 1, such as a number less its group's mean. To keep it
 * would let a cell of 0 rule out an assignment that lies at that mean. */
static const double NO_VALUE = 4 * DBL_EPSILON;

/* Derived tables of one variable share their source, so that a record's entries lie together. */
static margent_error list_sources(margent_context *ctx, const mg_layout *scopes, mg_pool *scratch,
                                  mg_features *f)
{
    int *shared = MG_NEW(scratch, int, scopes->variable_count); /* the source plus 1 */
    MG_TRY(mg_pool_check(ctx, scratch));
    MG_TRY(mg_layout_init(ctx, &f->sources, scopes->variable_count, scopes->states));
    for (int t = 0; t < scopes->table_count; t++) {
        int arity = scopes->tables[t].arity, own = 0;
        int *source = arity == 1 && f->derived[t] ? &shared[*mg_scope(scopes, t)] : &own;
        if (!*source) {
            MG_TRY(mg_layout_add(ctx, &f->sources, mg_scope(scopes, t), arity));
            *source = f->sources.table_count;
        }
        f->source_of[t] = *source - 1;
    }
    return MARGENT_OK;
}

margent_error mg_features_build(margent_context *ctx, const mg_layout *layout,
                                const mg_layout *scopes, const bool *derived, mg_derive_fn *derive,
                                const void *data, mg_features *f)
{
    margent_error err = MARGENT_OK;
    mg_pool scratch = {0};
    mg_buckets users;
    size_t tables = (size_t)layout->table_count;
    *f = (mg_features){.matrix.ctx = ctx};
    f->source_of = MG_NEW(&f->pool, int, tables);
    f->derived = MG_COPY(&f->pool, bool, derived, tables);
    f->is_signed = MG_NEW(&f->pool, bool, layout->cell_count);
    mg_entry *entries = MG_NEW(&scratch, mg_entry, layout->cell_count);
    MG_CHECK(mg_pool_check(ctx, &f->pool));
    MG_CHECK(list_sources(ctx, scopes, &scratch, f));
    MG_CHECK(mg_buckets_build(ctx, &scratch, f->source_of, tables, (size_t)f->sources.table_count,
                              &users));
    for (size_t s = 0; s < (size_t)f->sources.table_count; s++) {
        size_t longest = 0;
        for (size_t c = 0; c < f->sources.tables[s].cell_count && !f->matrix.err; c++) {
            size_t before = f->matrix.entry_count;
            for (size_t u = 0; u < mg_bucket_size(&users, s); u++) {
                int t = (int)mg_bucket(&users, s)[u];
                entries[0] = (mg_entry){(int)c, 1};
                size_t count = derived[t] ? derive(data, t, c, entries) : 1;
                for (size_t i = 0; i < count; i++) {
                    if (fabs(entries[i].value) <= NO_VALUE) continue;
                    int cell = (int)layout->tables[t].first_cell + entries[i].row;
                    f->is_signed[cell] |= entries[i].value < 0;
                    mg_sparse_put(&f->matrix, cell, entries[i].value);
                }
            }
            mg_sparse_close(&f->matrix);
            if (f->matrix.entry_count - before > longest) longest = f->matrix.entry_count - before;
        }
        f->most_entries += longest;
    }
    err = f->matrix.err;
done:
    f->matrix.ctx = NULL; /* the features outlive it */
    mg_pool_free(&scratch);
    return err;
}

void mg_features_free(mg_features *features)
{
    mg_layout_free(&features->sources);
    mg_sparse_free(&features->matrix);
    mg_pool_free(&features->pool);
}

void mg_source_potentials(const mg_layout *layout, const double *theta, double *potentials)
{
    const mg_features *f = layout->features;
    for (size_t s = 0; s < mg_sources(layout)->cell_count; s++)
        potentials[s] = f ? mg_column_dot(&f->matrix, s, theta) : theta[s];
}

void mg_derive_cells(const mg_layout *layout, const double *source_cells, double *cells)
{
    const mg_features *f = layout->features;
    for (size_t c = 0; c < layout->cell_count; c++) cells[c] = f ? 0 : source_cells[c];
    for (size_t s = 0; f && s < f->sources.cell_count; s++)
        mg_column_add(&f->matrix, s, source_cells[s], cells);
}

void mg_derive_maxima(const mg_layout *layout, const double *source_scores, double *scores)
{
    const mg_features *f = layout->features;
    for (size_t c = 0; c < layout->cell_count; c++) scores[c] = f ? -INFINITY : source_scores[c];
    for (size_t s = 0; f && s < f->sources.cell_count; s++)
        for (const mg_entry *e = mg_column_begin(&f->matrix, s); e < mg_column_end(&f->matrix, s);
             e++)
            scores[e->row] = fmax(scores[e->row], source_scores[s]);
}

size_t mg_entries_of(const mg_layout *layout, const int *assignment, mg_entry *entries)
{
    const mg_features *f = layout->features;
    size_t count = 0;
    for (int s = 0; s < mg_sources(layout)->table_count; s++) {
        size_t cell = mg_cell_of(mg_sources(layout), s, assignment);
        const mg_entry *first = f ? mg_column_begin(&f->matrix, cell) : &(mg_entry){(int)cell, 1};
        size_t length = f ? (size_t)(mg_column_end(&f->matrix, cell) - first) : 1;
        memcpy(entries + count, first, length * sizeof *entries);
        count += length;
    }
    return count;
}

void mg_add_assignment(const mg_layout *layout, const int *assignment, double times, double *cells)
{
    const mg_features *f = layout->features;
    for (int t = 0; !f && t < layout->table_count; t++)
        cells[mg_cell_of(layout, t, assignment)] += times;
    for (int s = 0; f && s < f->sources.table_count; s++)
        mg_column_add(&f->matrix, mg_cell_of(&f->sources, s, assignment), times, cells);
}

double mg_score(const mg_layout *layout, const double *values, const int *assignment)
{
    const mg_features *f = layout->features;
    double score = mg_keeps_lookups(layout, assignment) ? 0 : -INFINITY;
    for (int t = 0; !f && t < layout->table_count; t++)
        score += values[mg_cell_of(layout, t, assignment)];
    for (int s = 0; f && s < f->sources.table_count; s++)
        score += mg_column_dot(&f->matrix, mg_cell_of(&f->sources, s, assignment), values);
    return score;
}

bool mg_table_is_complete(const mg_layout *layout, const double *p, int table)
{
    const mg_table *shape = &layout->tables[table];
    for (size_t c = 0; c < shape->cell_count; c++)
        if (isnan(p[shape->first_cell + c])) return false;
    return !mg_is_derived(layout, table);
}
