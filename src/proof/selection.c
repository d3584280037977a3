#include "proof/selection.h"

#include <math.h>
#include <stdlib.h>

#include "base/vector.h"

/* Sorts the list and drops repeats. */
static size_t make_distinct(int *list, size_t count)
{
    size_t kept = 0;
    qsort(list, count, sizeof *list, mg_compare_ints);
    for (size_t i = 0; i < count; i++)
        if (!kept || list[i] != list[kept - 1]) list[kept++] = list[i];
    return kept;
}

/* The selected tables of the whole problem, as the features' builder asks about them. */
typedef struct chosen {
    const mg_layout *whole;
    const int *tables;
} chosen;

static size_t copy_entries(const void *data, int table, size_t source_cell, mg_entry *entries)
{
    const chosen *part = data;
    const mg_features *f = part->whole->features;
    const mg_table *shape = &part->whole->tables[part->tables[table]];
    size_t column = f->sources.tables[f->source_of[part->tables[table]]].first_cell + source_cell;
    const mg_entry *e = mg_column_begin(&f->matrix, column),
                   *end = mg_column_end(&f->matrix, column);
    for (const mg_entry *above = end; e < above;) { /* bisects for the table's first */
        const mg_entry *middle = e + (above - e) / 2;
        if ((size_t)middle->row < shape->first_cell)
            e = middle + 1;
        else
            above = middle;
    }
    size_t count = 0;
    for (; e < end && (size_t)e->row < shape->first_cell + shape->cell_count; e++)
        entries[count++] = (mg_entry){e->row - (int)shape->first_cell, e->value};
    return count;
}

/* Renumbers the variables of a layout by their places in `used`, which is sorted. */
static void keep_variables(mg_layout *layout, const int *used, size_t count)
{
    for (size_t v = 0; v < count; v++) layout->states[v] = layout->states[used[v]];
    for (size_t i = 0; i < layout->scope_length; i++) {
        const int *found = bsearch(&layout->scopes[i], used, count, sizeof *used, mg_compare_ints);
        layout->scopes[i] = (int)(found - used);
    }
    layout->variable_count = (int)count;
}

static margent_error select_layout(margent_context *ctx, const mg_targets *targets,
                                   const int *tables, int count, mg_selection *selection)
{
    const mg_layout *whole = targets->layout, *sources = mg_sources(whole);
    mg_layout *layout = &selection->layout, scopes = {0};
    if (mg_space_is_opaque(&targets->space)) return mg_layout_copy(ctx, whole, layout);
    margent_error err = MARGENT_OK;
    bool *derived = MG_NEW(&selection->pool, bool, count), any_derived = false;
    MG_CHECK(mg_pool_check(ctx, &selection->pool));
    MG_CHECK(mg_layout_init(ctx, layout, whole->variable_count, whole->states));
    MG_CHECK(
        mg_layout_init(ctx, &scopes, whole->features ? whole->variable_count : 0, whole->states));
    for (int i = 0; i < count; i++) {
        MG_CHECK(
            mg_layout_add(ctx, layout, mg_scope(whole, tables[i]), whole->tables[tables[i]].arity));
        if (!whole->features) continue;
        int s = whole->features->source_of[tables[i]];
        any_derived |= derived[i] = mg_is_derived(whole, tables[i]);
        MG_CHECK(mg_layout_add(ctx, &scopes, mg_scope(sources, s), sources->tables[s].arity));
    }
    if (mg_space_is_plain(&targets->space)) {
        size_t length = layout->scope_length;
        int *used = MG_NEW(&selection->pool, int, length + scopes.scope_length);
        MG_CHECK(mg_pool_check(ctx, &selection->pool));
        for (size_t i = 0; i < length + scopes.scope_length; i++)
            used[i] = i < length ? layout->scopes[i] : scopes.scopes[i - length];
        length = make_distinct(used, length + scopes.scope_length);
        keep_variables(layout, used, length);
        if (any_derived) keep_variables(&scopes, used, length);
    }
    if (!any_derived) goto done;
    layout->features = &selection->features;
    err = mg_features_build(ctx, layout, &scopes, derived, copy_entries, &(chosen){whole, tables},
                            &selection->features);
done:
    mg_layout_free(&scopes);
    return err;
}

margent_error mg_select(margent_context *ctx, const mg_targets *whole, const int *tables, int count,
                        mg_selection *selection)
{
    *selection = (mg_selection){0};
    MG_TRY(select_layout(ctx, whole, tables, count, selection));
    size_t cells = selection->layout.cell_count;
    double *p = MG_NEW(&selection->pool, double, cells);
    double *sigma = MG_NEW(&selection->pool, double, cells);
    mg_range *ranges = whole->ranges ? MG_NEW(&selection->pool, mg_range, cells) : NULL;
    selection->source = MG_NEW(&selection->pool, size_t, cells);
    MG_TRY(mg_pool_check(ctx, &selection->pool));
    for (size_t c = 0; c < cells; c++) {
        p[c] = NAN;
        sigma[c] = 1;
        if (ranges) ranges[c] = MG_ANY_VALUE;
        selection->source[c] = c;
    }
    for (int i = 0; i < count; i++) {
        const mg_table *from = &whole->layout->tables[tables[i]];
        size_t to =
            selection->layout.tables[mg_space_is_opaque(&whole->space) ? tables[i] : i].first_cell;
        for (size_t c = 0; c < from->cell_count; c++) {
            p[to + c] = whole->p[from->first_cell + c];
            sigma[to + c] = whole->sigma[from->first_cell + c];
            if (ranges) ranges[to + c] = whole->ranges[from->first_cell + c];
            selection->source[to + c] = from->first_cell + c;
        }
    }
    selection->targets =
        (mg_targets){&selection->layout, p, sigma, whole->space, ranges, whole->totals};
    return MARGENT_OK;
}

void mg_selection_free(mg_selection *selection)
{
    mg_layout_free(&selection->layout);
    mg_features_free(&selection->features);
    mg_pool_free(&selection->pool);
}

void mg_selection_scatter(const mg_selection *selection, const double *values, double *whole)
{
    for (size_t c = 0; c < selection->layout.cell_count; c++)
        whole[selection->source[c]] = values[c];
}

int mg_weighed_tables(const mg_layout *layout, const double *weights, int *tables)
{
    int count = 0;
    for (int t = 0; t < layout->table_count; t++) {
        const double *own = weights + layout->tables[t].first_cell;
        size_t c = 0;
        while (c < layout->tables[t].cell_count && own[c] == 0) c++;
        if (c < layout->tables[t].cell_count) tables[count++] = t;
    }
    return count;
}
