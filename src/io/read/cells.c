#include "io/read/cells.h"

#include <math.h>

#include "io/read/areas.h"

margent_error mg_plain_scope(margent_context *ctx, const mg_draft *draft, const mg_plain *table,
                             int scope[static MG_MOST_ARITY], int *arity, double *cells)
{
    *arity = 0;
    for (int i = 0; i < table->arity; i++) {
        int variable = table->axes[i]->variable;
        for (int j = 0; j < i; j++)
            if (table->axes[j]->variable == variable)
                return mg_fail_at(ctx, table->origin->path, 0, "two columns or axes are called %s",
                                  table->axes[i]->name);
        if (variable != MG_ZONE) scope[(*arity)++] = variable;
    }
    *cells = mg_scope_cells(draft->problem->layout.states, scope, *arity);
    return MARGENT_OK;
}

size_t mg_plain_cell(const mg_draft *draft, const mg_plain *table, size_t row, size_t zone_stride)
{
    size_t cell = 0, stride = 1, rest = row;
    for (int i = table->arity - 1; i >= 0; i--) {
        const mg_axis *axis = table->axes[i];
        size_t label = table->labels ? (size_t)table->labels[row * (size_t)table->arity + (size_t)i]
                                     : rest % (size_t)axis->count;
        rest /= (size_t)axis->count;
        size_t state = (size_t)axis->state_of[label];
        if (axis->variable == MG_ZONE) {
            cell += state * zone_stride;
        } else {
            cell += state * stride;
            stride *= (size_t)draft->problem->layout.states[axis->variable];
        }
    }
    return cell;
}

margent_error mg_fail_twice(margent_context *ctx, const mg_plain *table, size_t row, size_t earlier)
{
    mg_phrase cell = {0};
    for (int i = 0; i < table->arity; i++) {
        const mg_axis *axis = table->axes[i];
        mg_phrase_add(&cell, "%s%s = %s", i ? ", " : "the cell ", axis->name,
                      axis->labels[table->labels[row * (size_t)table->arity + (size_t)i]]);
    }
    return mg_fail_at(ctx, table->origin->path, table->lines[row],
                      "%s is given twice, first on line %u%s",
                      table->arity ? cell.text : "the total", table->lines[earlier],
                      table->origin->role == MARGENT_PRIOR
                          ? "; if these are records, name their weights with `weight=`"
                      : table->arity ? "; if these are records, give them to `fit()` as `data=`"
                                     : "");
}

margent_error mg_require_cells(margent_context *ctx, const mg_plain *table, double cells)
{
    if (cells <= MG_MOST_CELLS) return MARGENT_OK;
    return mg_fail_at(ctx, table->origin->path, 0,
                      "its variables bring the number of cells to %.3g, past the limit of %d",
                      cells, MG_MOST_CELLS);
}

static margent_error add_to_layout(margent_context *ctx, mg_draft *draft, const mg_plain *table)
{
    mg_layout *layout = &draft->problem->layout;
    int scope[MG_MOST_ARITY], arity;
    double cells;
    MG_TRY(mg_plain_scope(ctx, draft, table, scope, &arity, &cells));
    const char *by = draft->settings->by;
    bool for_all_zones = table->derived && table->derived->is_correlation;
    if (by && arity == table->arity && !for_all_zones)
        return mg_fail_at(ctx, table->origin->path, 0,
                          "a table has no column \"%s\", which `by=` needs. To give every zone its "
                          "pattern, pass the file as `prior=`. If it is for larger areas, "
                          "give the area of each %s in an `areas=` file",
                          by, by);
    MG_TRY(mg_require_cells(ctx, table,
                            ((double)layout->cell_count + cells) * (double)draft->zone_count));
    return mg_layout_add(ctx, layout, scope, arity);
}

/* A count that is left out is 0, and small counts have the small errors. So it gets the table's
 * least positive sigma; or 0 if all are held. */
static margent_error find_left_out_sigma(margent_context *ctx, const mg_plain *table, double *sigma)
{
    double least = INFINITY;
    bool all_given = table->sigma != NULL;
    for (size_t r = 0; table->sigma && r < table->count; r++) {
        double given = table->sigma[r];
        if (given < 0 || given > MG_MOST_MAGNITUDE)
            return mg_fail_at(ctx, table->origin->path, table->lines ? table->lines[r] : 0,
                              "sigma is %g, but a standard error must be from 0 to %g", given,
                              MG_MOST_MAGNITUDE);
        if (given > 0) least = fmin(least, given);
        if (isnan(given) && !isnan(table->values[r])) all_given = false;
    }
    *sigma = least < INFINITY ? least : all_given ? 0 : NAN;
    return MARGENT_OK;
}

margent_error mg_scatter(margent_context *ctx, const mg_draft *draft, const mg_plain *table,
                         size_t zones, size_t stride, size_t cells, double *values)
{
    for (size_t z = 0; z < zones; z++)
        for (size_t c = z * stride; c < z * stride + cells; c++) values[c] = MG_LEFT_OUT;
    for (size_t r = 0; r < table->count; r++) {
        size_t c = mg_plain_cell(draft, table, r, stride), earlier = 0;
        if (values[c] != MG_LEFT_OUT) {
            while (mg_plain_cell(draft, table, earlier, stride) != c) earlier++;
            return mg_fail_twice(ctx, table, r, earlier);
        }
        values[c] = table->values[r];
    }
    return MARGENT_OK;
}

margent_error mg_open_ranges(margent_context *ctx, mg_store *store, size_t count, mg_range **ranges)
{
    MG_TRY(MG_TAKE(ctx, store, *ranges, count));
    for (size_t c = 0; c < count; c++) (*ranges)[c] = MG_ANY_VALUE;
    return MARGENT_OK;
}

margent_error mg_need_ranges(margent_context *ctx, mg_draft *draft)
{
    margent_problem *problem = draft->problem;
    if (problem->ranges) return MARGENT_OK;
    return mg_open_ranges(ctx, &draft->kept, problem->layout.cell_count * draft->zone_count,
                          &problem->ranges);
}

static margent_error fill_table(margent_context *ctx, mg_draft *draft, int t)
{
    const mg_plain *table = &draft->tables[t];
    const mg_layout *layout = &draft->problem->layout;
    size_t stride = layout->cell_count, cells = layout->tables[t].cell_count;
    double *p = draft->problem->p + layout->tables[t].first_cell;
    double *sigma = draft->problem->sigma + layout->tables[t].first_cell, left_out_sigma;
    MG_TRY(find_left_out_sigma(ctx, table, &left_out_sigma));
    MG_TRY(mg_scatter(ctx, draft, table, draft->zone_count, stride, cells, p));
    int level = draft->problem->tables[t].level;
    bool complete = table->unit == MG_UNIT_COUNT && !table->is_margin && !table->is_control;
    for (size_t z = 0; z < draft->zone_count; z++) {
        bool keeps =
            !level || draft->problem->levels[level].first_zone[mg_areas_of(draft, z)[level]] == z;
        for (size_t c = z * stride; c < z * stride + cells; c++) {
            sigma[c] = left_out_sigma;
            if (p[c] == MG_LEFT_OUT) p[c] = complete && keeps ? 0 : NAN;
        }
    }
    for (size_t r = 0; table->sigma && r < table->count; r++)
        if (!isnan(table->sigma[r]) || !mg_plain_is_ranged(table, r))
            sigma[mg_plain_cell(draft, table, r, stride)] = table->sigma[r];
    if (!table->ranges) return MARGENT_OK;
    MG_TRY(mg_need_ranges(ctx, draft));
    mg_range *ranges = draft->problem->ranges + layout->tables[t].first_cell;
    for (size_t r = 0; r < table->count; r++)
        ranges[mg_plain_cell(draft, table, r, stride)] = table->ranges[r];
    return MARGENT_OK;
}

static mg_table_info describe(const mg_plain *table)
{
    const mg_derived *derived = table->derived;
    mg_table_info info = {.unit = table->unit,
                          .of_persons = derived && derived->of_persons,
                          .is_control = table->is_control};
    if (table->is_control) info.where = derived ? derived->where : "";
    for (int i = 0; i < table->arity; i++) info.level += table->axes[i]->level;
    return info;
}

margent_error mg_place_tables(margent_context *ctx, mg_draft *draft)
{
    margent_problem *problem = draft->problem;
    for (size_t t = 0; t < draft->table_count && draft->tables[t].origin->role == MARGENT_TABLES;
         t++)
        MG_TRY(add_to_layout(ctx, draft, &draft->tables[t]));
    size_t cells = problem->layout.cell_count * draft->zone_count;
    MG_TRY(MG_TAKE(ctx, &draft->kept, problem->p, cells));
    MG_TRY(MG_TAKE(ctx, &draft->kept, problem->sigma, cells));
    MG_TRY(MG_TAKE(ctx, &draft->kept, problem->tables, (size_t)problem->layout.table_count));
    for (int t = 0; t < problem->layout.table_count; t++) {
        problem->tables[t] = describe(&draft->tables[t]);
        MG_TRY(fill_table(ctx, draft, t));
    }
    return MARGENT_OK;
}
