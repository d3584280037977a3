/* What a repair changed most. */
#include "io/write/ranking.h"
#include "io/write/words.h"

enum { LISTED = 8 };

static void put_change(mg_writer *writer, const margent_result *result, size_t cell)
{
    const margent_problem *problem = result->problem;
    int table = problem->layout.table_count - 1;
    while (problem->layout.tables[table].first_cell > cell) table--;
    mg_range ends = mg_given_ends(problem, cell);
    double repaired = mg_repaired_value(result, cell, 1), given = mg_nearest(ends, repaired);
    if (fabs(repaired) < result->options.tolerance && fabs(repaired) < 1e-3 * fabs(given))
        repaired = 0;
    mg_put(writer, "    ");
    mg_put_cell(writer, problem, table, cell - problem->layout.tables[table].first_cell);
    mg_put(writer, ": ");
    mg_put_ends(writer, problem, table, ends, repaired);
    mg_put(writer, " becomes ");
    mg_put_amount(writer, problem, table, repaired, given);
    mg_put(writer, "\n");
}

void mg_put_changes(mg_writer *writer, const margent_result *result)
{
    const mg_layout *layout = &result->problem->layout;
    mg_ranking largest = {.limit = LISTED};
    size_t cells = 0, tables = 0;
    for (int t = 0; t < layout->table_count; t++) {
        size_t before = cells, first = layout->tables[t].first_cell;
        for (size_t cell = first; cell < first + layout->tables[t].cell_count; cell++) {
            double size = fabs(mg_change(result, cell));
            if (size == 0) continue;
            mg_rank(&largest, cell, size);
            cells++;
        }
        tables += cells > before;
    }
    if (!cells) return;
    mg_putf(writer, "  The %s changes %zu cell%s in %zu table%s%s:\n",
            result->status == MARGENT_UNDECIDED ? "best repair so far"
            : mg_smooths(&result->options)      ? "smoothing"
                                                : "repair",
            cells, mg_plural(cells), tables, mg_plural(tables),
            cells > LISTED ? ". The largest changes" : "");
    for (int i = 0; i < largest.count; i++) put_change(writer, result, largest.items[i]);
}
