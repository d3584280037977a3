#include "task/populate/goal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

margent_error mg_goal_init(margent_context *ctx, mg_goal *goal, const mg_layout *layout,
                           double total)
{
    *goal = (mg_goal){.total = total, .given = layout};
    goal->place = calloc(layout->cell_count + 1, sizeof *goal->place);
    if (!goal->place) return mg_out_of_memory(ctx);
    MG_TRY(mg_layout_init(ctx, &goal->layout, layout->variable_count, layout->states));
    for (int t = 0; t < layout->table_count; t++) {
        const mg_table *table = &layout->tables[t];
        if (mg_is_derived(layout, t)) continue;
        for (size_t c = 0; c < table->cell_count; c++)
            goal->place[table->first_cell + c] = goal->cell_count + c;
        MG_TRY(mg_goal_add(ctx, goal, mg_scope(layout, t), table->arity, NULL));
    }
    MG_TRY(mg_goal_add(ctx, goal, NULL, 0, &total));
    MG_TRY(MG_RESERVE(ctx, goal->ranges, goal->capacity, layout->cell_count + 1));
    for (int t = 0; t < layout->table_count; t++)
        for (size_t c = 0; mg_is_derived(layout, t) && c < layout->tables[t].cell_count; c++) {
            goal->place[layout->tables[t].first_cell + c] = goal->cell_count;
            goal->ranges[goal->cell_count++] = MG_ANY_VALUE;
        }
    return MARGENT_OK;
}

size_t mg_goal_entries(const mg_goal *goal, const int *assignment, mg_entry *entries)
{
    size_t count = goal->given->features ? mg_entries_of(goal->given, assignment, entries) : 0;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        size_t cell = goal->place[entries[i].row];
        if (cell >= goal->layout.cell_count)
            entries[kept++] = (mg_entry){(int)cell, entries[i].value};
    }
    return kept;
}

void mg_goal_free(mg_goal *goal)
{
    mg_layout_free(&goal->layout);
    free(goal->ranges);
    free(goal->place);
    *goal = (mg_goal){0};
}

margent_error mg_goal_add(margent_context *ctx, mg_goal *goal, const int *scope, int arity,
                          const double *counts)
{
    size_t first = goal->layout.cell_count;
    MG_TRY(mg_layout_add(ctx, &goal->layout, scope, arity));
    MG_TRY(MG_RESERVE(ctx, goal->ranges, goal->capacity, goal->layout.cell_count));
    goal->cell_count = goal->layout.cell_count;
    for (size_t c = 0; first + c < goal->layout.cell_count; c++)
        goal->ranges[first + c] =
            counts ? (mg_range){counts[c], counts[c]} : (mg_range){0, goal->total};
    return MARGENT_OK;
}

/* The table over exactly this scope, or the number of tables. */
static int find_table(const mg_layout *layout, const int *scope, int arity)
{
    int t = 0;
    while (t < layout->table_count &&
           (layout->tables[t].arity != arity ||
            memcmp(mg_scope(layout, t), scope, (size_t)arity * sizeof *scope) != 0))
        t++;
    return t;
}

margent_error mg_goal_add_margin(margent_context *ctx, mg_goal *goal, const mg_goal *source,
                                 int table, const int *scope, int arity)
{
    margent_error err = MARGENT_OK;
    int target = find_table(&goal->layout, scope, arity);
    if (target == goal->layout.table_count) MG_TRY(mg_goal_add(ctx, goal, scope, arity, NULL));
    const mg_table *from = &source->layout.tables[table], *to = &goal->layout.tables[target];
    mg_pool pool = {0};
    int *map = MG_NEW(&pool, int, from->cell_count);
    mg_range *sums = MG_NEW(&pool, mg_range, to->cell_count);
    MG_CHECK(mg_pool_check(ctx, &pool));
    mg_cell_map(goal->layout.states, mg_scope(&source->layout, table), from->arity, scope, arity,
                map);
    for (size_t c = 0; c < from->cell_count; c++) {
        sums[map[c]].low += source->ranges[from->first_cell + c].low;
        sums[map[c]].high += source->ranges[from->first_cell + c].high;
    }
    for (size_t c = 0; c < to->cell_count; c++) {
        mg_range *range = &goal->ranges[to->first_cell + c];
        *range = (mg_range){fmax(range->low, sums[c].low), fmin(range->high, sums[c].high)};
    }
done:
    mg_pool_free(&pool);
    return err;
}

static bool is_exact(const mg_goal *goal, const mg_table *table)
{
    double sum = 0;
    for (size_t c = table->first_cell; c < table->first_cell + table->cell_count; c++) {
        if (goal->ranges[c].low != goal->ranges[c].high) return false;
        sum += goal->ranges[c].low;
    }
    return sum == goal->total;
}

int mg_goal_largest_exact(const mg_goal *goal)
{
    const mg_table *tables = goal->layout.tables;
    int best = -1;
    for (int t = 0; t < goal->layout.table_count; t++)
        if ((best < 0 || tables[t].cell_count > tables[best].cell_count) &&
            is_exact(goal, &tables[t]))
            best = t;
    return best;
}
