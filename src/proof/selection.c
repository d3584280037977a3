#include "proof/selection.h"

#include <math.h>
#include <stdlib.h>

static int compare_ints(const void *left, const void *right)
{
    int a = *(const int *)left, b = *(const int *)right;
    return (a > b) - (a < b);
}

/* Sorts the list and drops repeats. */
static size_t make_distinct(int *list, size_t count)
{
    size_t kept = 0;
    qsort(list, count, sizeof *list, compare_ints);
    for (size_t i = 0; i < count; i++)
        if (!kept || list[i] != list[kept - 1]) list[kept++] = list[i];
    return kept;
}

static margent_error add_tables(margent_context *ctx, const mg_layout *whole, const int *tables,
                                int count, mg_layout *layout)
{
    MG_TRY(mg_layout_init(ctx, layout, whole->variable_count, whole->states));
    for (int i = 0; i < count; i++)
        MG_TRY(
            mg_layout_add(ctx, layout, mg_scope(whole, tables[i]), whole->tables[tables[i]].arity));
    return MARGENT_OK;
}

static margent_error drop_unused_variables(margent_context *ctx, mg_selection *selection)
{
    mg_layout *layout = &selection->layout;
    int *used = MG_COPY(&selection->pool, int, layout->scopes, layout->scope_length);
    if (!used) return mg_out_of_memory(ctx);
    size_t count = make_distinct(used, layout->scope_length);
    for (size_t v = 0; v < count; v++) layout->states[v] = layout->states[used[v]];
    for (size_t i = 0; i < layout->scope_length; i++) {
        const int *found = bsearch(&layout->scopes[i], used, count, sizeof *used, compare_ints);
        layout->scopes[i] = (int)(found - used);
    }
    layout->variable_count = (int)count;
    return MARGENT_OK;
}

static margent_error select_layout(margent_context *ctx, const mg_targets *whole, const int *tables,
                                   int count, mg_selection *selection)
{
    if (whole->space.user) return mg_layout_copy(ctx, whole->layout, &selection->layout);
    MG_TRY(add_tables(ctx, whole->layout, tables, count, &selection->layout));
    if (whole->space.base || whole->space.records) return MARGENT_OK;
    return drop_unused_variables(ctx, selection);
}

margent_error mg_select(margent_context *ctx, const mg_targets *whole, const int *tables, int count,
                        mg_selection *selection)
{
    *selection = (mg_selection){0};
    MG_TRY(select_layout(ctx, whole, tables, count, selection));
    size_t cells = selection->layout.cell_count;
    double *p = MG_NEW(&selection->pool, double, cells);
    double *sigma = MG_NEW(&selection->pool, double, cells);
    selection->source = MG_NEW(&selection->pool, size_t, cells);
    MG_TRY(mg_pool_check(ctx, &selection->pool));
    for (size_t c = 0; c < cells; c++) {
        p[c] = NAN;
        sigma[c] = 1;
        selection->source[c] = c;
    }
    for (int i = 0; i < count; i++) {
        const mg_table *from = &whole->layout->tables[tables[i]];
        size_t to = selection->layout.tables[whole->space.user ? tables[i] : i].first_cell;
        for (size_t c = 0; c < from->cell_count; c++) {
            p[to + c] = whole->p[from->first_cell + c];
            sigma[to + c] = whole->sigma[from->first_cell + c];
            selection->source[to + c] = from->first_cell + c;
        }
    }
    selection->targets = (mg_targets){&selection->layout, p, sigma, whole->space};
    return MARGENT_OK;
}

void mg_selection_free(mg_selection *selection)
{
    mg_layout_free(&selection->layout);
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
