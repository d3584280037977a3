#include "io/read/array.h"

#include <math.h>

#include "io/read/cells.h"
#include "io/read/number.h"
#include "io/read/readers.h"

static const char *name_of(const margent_table *table)
{
    return table->name ? table->name : "an array";
}

static margent_error copy_labels(margent_context *ctx, mg_store *store, const margent_table *table,
                                 const char *const *labels, size_t count, const char *const **copy)
{
    const char **made;
    MG_TRY(MG_TAKE(ctx, store, made, count));
    for (size_t i = 0; i < count; i++) {
        const char *fault = labels[i] ? mg_label_fault(labels[i]) : "is missing";
        if (!fault && !mg_is_utf8(labels[i])) fault = "is not UTF-8";
        if (fault) return mg_fail_at(ctx, name_of(table), 0, "a label %s", fault);
        MG_TRY(mg_store_text(ctx, store, labels[i], &made[i]));
    }
    *copy = made;
    return MARGENT_OK;
}

static margent_error copy_numbers(margent_context *ctx, mg_store *store, const margent_table *table,
                                  const double *numbers, size_t count, const double **copy)
{
    if (!numbers) return MARGENT_OK;
    double *made;
    MG_TRY(MG_TAKE(ctx, store, made, count));
    for (size_t i = 0; i < count; i++) {
        if (fabs(numbers[i]) > MG_MOST_MAGNITUDE)
            return mg_fail_at(ctx, name_of(table), 0, "%g is beyond the limit of %g", numbers[i],
                              MG_MOST_MAGNITUDE);
        made[i] = numbers[i];
    }
    *copy = made;
    return MARGENT_OK;
}

static margent_error measure(margent_context *ctx, const margent_table *table, size_t *states,
                             size_t *cells)
{
    bool axes = table->variables && table->state_counts && table->states;
    if (table->arity < 0 || table->arity > MG_MOST_ARITY || (table->arity && !axes) ||
        !table->values || (unsigned)table->unit > MARGENT_PERCENT)
        return mg_fail(ctx, MARGENT_ERROR_USAGE,
                       "%s: a table needs a unit, values, and up to %d variables with their states",
                       name_of(table), MG_MOST_ARITY);
    *states = 0;
    *cells = 1;
    for (int i = 0; i < table->arity; i++) {
        int count = table->state_counts[i];
        if (count < 1 || count > MG_MOST_STATES)
            return mg_fail_at(ctx, name_of(table), 0, "a variable must have from 1 to %d states",
                              MG_MOST_STATES);
        *states += (size_t)count;
        *cells *= (size_t)count;
        if (*cells > MG_MOST_CELLS)
            return mg_fail_at(ctx, name_of(table), 0, "there are more cells than the limit of %d",
                              MG_MOST_CELLS);
    }
    return MARGENT_OK;
}

margent_error mg_array_copy(margent_context *ctx, mg_store *store, const margent_table *table,
                            bool borrow_values, margent_table **copy)
{
    size_t states, cells, arity = (size_t)table->arity;
    MG_TRY(measure(ctx, table, &states, &cells));
    margent_table *made;
    int *counts;
    MG_TRY(MG_TAKE(ctx, store, made, 1));
    MG_TRY(MG_TAKE(ctx, store, counts, arity));
    for (size_t i = 0; i < arity; i++) counts[i] = table->state_counts[i];
    *made = (margent_table){.arity = table->arity, .state_counts = counts, .unit = table->unit};
    if (table->name) MG_TRY(mg_store_text(ctx, store, table->name, &made->name));
    MG_TRY(copy_labels(ctx, store, table, table->variables, arity, &made->variables));
    MG_TRY(copy_labels(ctx, store, table, table->states, states, &made->states));
    made->values = table->values;
    if (!borrow_values)
        MG_TRY(copy_numbers(ctx, store, table, table->values, cells, &made->values));
    MG_TRY(copy_numbers(ctx, store, table, table->sigma, cells, &made->sigma));
    *copy = made;
    return MARGENT_OK;
}

margent_error mg_array_ranges(margent_context *ctx, mg_store *store, margent_table *copy,
                              const double *high, mg_range **ranges)
{
    if (!high) return mg_fail(ctx, MARGENT_ERROR_USAGE, "%s has no high ends", name_of(copy));
    size_t states, cells;
    MG_TRY(measure(ctx, copy, &states, &cells));
    MG_TRY(mg_open_ranges(ctx, store, cells, ranges));
    double *low = (double *)copy->values;
    for (size_t c = 0; c < cells; c++) {
        if (low[c] == high[c]) continue;
        (*ranges)[c] =
            (mg_range){isnan(low[c]) ? -INFINITY : low[c], isnan(high[c]) ? INFINITY : high[c]};
        const char *fault = mg_range_fault((*ranges)[c]);
        if (fault)
            return mg_fail_at(ctx, name_of(copy), 0, "the range %g to %g %s", low[c], high[c],
                              fault);
        low[c] = NAN;
    }
    return MARGENT_OK;
}

static margent_error check_distinct(margent_context *ctx, const margent_table *array,
                                    const mg_axis *axis)
{
    margent_error err = MARGENT_OK;
    mg_index index = {0};
    for (int s = 0, first = 0; s < axis->count && !err; s++) {
        err = mg_index_put(ctx, &index, 0, axis->labels[s], s, &first);
        if (!err && first != s)
            err = mg_fail_at(ctx, name_of(array), 0,
                             "%s has the state \"%s\" twice (letter case is ignored)", axis->name,
                             axis->labels[s]);
    }
    mg_index_free(&index);
    return err;
}

margent_error mg_read_array(margent_context *ctx, mg_draft *draft, const margent_table *array,
                            margent_role role, mg_range *ranges)
{
    static const mg_unit units[] = {[MARGENT_COUNT] = MG_UNIT_COUNT,
                                    [MARGENT_PROBABILITY] = MG_UNIT_PROBABILITY,
                                    [MARGENT_PERCENT] = MG_UNIT_PERCENT};
    mg_plain table = {.name = array->name,
                      .of_several = true,
                      .unit = units[array->unit],
                      .count = 1,
                      .values = (double *)array->values,
                      .sigma = (double *)array->sigma,
                      .ranges = ranges};
    mg_axis *axes;
    MG_TRY(mg_draft_origin(ctx, draft, name_of(array), role, &table.origin));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, axes, (size_t)array->arity));
    const char **states = (const char **)array->states;
    for (int i = 0; i < array->arity; states += array->state_counts[i++]) {
        axes[i] = (mg_axis){
            .name = array->variables[i], .labels = states, .count = array->state_counts[i]};
        table.count *= (size_t)axes[i].count;
        MG_TRY(check_distinct(ctx, array, &axes[i]));
    }
    MG_TRY(mg_plain_use_axes(ctx, draft, &table, axes, array->arity));
    MG_TRY(mg_draft_add_axes(ctx, draft, table.origin, axes, array->arity));
    return mg_draft_add_table(ctx, draft, &table);
}
